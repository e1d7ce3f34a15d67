fn unmarked(x: u32) -> u32 {
    x
}

struct Plain;

impl Plain {
    fn unmarked(&self) -> u32 {
        1
    }
}

#[volten::function]
fn calls_a_function(x: u32) -> u32 {
    unmarked(x) + 1
}

#[volten::function]
fn calls_a_method(x: u32) -> u32 {
    Plain.unmarked() + x
}

#[volten::function]
fn allocates(x: u32) -> u32 {
    vec![x, x][0]
}

#[volten::function]
fn collects(x: u32) -> usize {
    (0..x).collect::<Vec<_>>().len()
}

#[volten::function]
fn recurses(x: u32) -> u32 {
    if x == 0 { 1 } else { x * recurses(x - 1) }
}

#[volten::function]
fn dispatches(function: &dyn Fn() -> u32) -> u32 {
    function()
}

#[volten::function]
fn has_text() -> usize {
    "text".len()
}

#[volten::function]
fn tries(x: Result<u32, ()>) -> Result<u32, ()> {
    Ok(x? + 1)
}

// A mistake in a helper draws no error from its callers.
#[volten::kernel]
fn calls_them(#[each] x: u32) -> u32 {
    calls_a_function(x) + allocates(x) + recurses(x)
}

fn main() {}
