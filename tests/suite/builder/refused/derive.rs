use volten::Element;

#[derive(Clone, Copy, Element)]
enum Choice {
    Only,
}

#[derive(Clone, Copy, Element)]
struct Empty;

fn main() {}
