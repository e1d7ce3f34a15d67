//! Nor may one closure call either of two.

use volten::rust::Closure;

fn either<'a>(
    first: bool,
    f: impl Closure<'a, (u32,), u32>,
    g: impl Closure<'a, (u32,), u32>,
) -> impl Closure<'a, (u32,), u32> {
    move |arguments, call: &mut _| if first { f(arguments, call) } else { g(arguments, call) }
}

fn main() {}
