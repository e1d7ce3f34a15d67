//! Runs a kernel that `build.rs` has written in Rust. The program links no front end.

use volten::{Gpu, Kernel, args};

fn main() -> volten::Result<()> {
    // SAFETY: `build.rs` saved a kernel there.
    let collatz =
        unsafe { Kernel::from_bytes(include_bytes!(concat!(env!("OUT_DIR"), "/collatz"))) }?;

    let gpu = Gpu::new()?;
    let steps = gpu.call::<u32>(&collatz, args! { start: &gpu.upload(&[1u32, 6, 27])? })?;
    println!("{:?}", steps.read()?);
    Ok(())
}
