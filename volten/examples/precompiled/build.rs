#[volten::kernel]
fn collatz(#[each] start: u32) -> u32 {
    let (mut number, mut steps) = (start, 0);
    while number > 1 {
        number = if number.is_multiple_of(2) { number / 2 } else { 3 * number + 1 };
        steps += 1;
    }
    steps
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    volten::build::Build::new().source("shaders").build_script();
    Ok(std::fs::write(std::env::var("OUT_DIR")? + "/collatz", collatz::kernel()?.to_bytes())?)
}
