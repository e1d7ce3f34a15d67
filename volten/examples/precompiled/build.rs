fn main() -> Result<(), Box<dyn std::error::Error>> {
    volten::build::Build::new().source("shaders").build_script();

    // The rest is for a kernel in Rust.
    #[volten::kernel]
    fn double(#[each] x: u32) -> u32 {
        2 * x
    }
    Ok(std::fs::write(std::env::var("OUT_DIR")? + "/double", double::kernel()?.to_bytes())?)
}
