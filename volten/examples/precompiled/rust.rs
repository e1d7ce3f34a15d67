//! Runs a kernel that `build.rs` has written in Rust. The program links no front end.

use volten::{Gpu, Kernel, args};

fn main() -> volten::Result<()> {
    // SAFETY: `build.rs` saved a kernel there.
    let double =
        unsafe { Kernel::from_bytes(include_bytes!(concat!(env!("OUT_DIR"), "/double"))) }?;

    let gpu = Gpu::new()?;
    let doubled = gpu.call::<u32>(&double, args! { x: &gpu.upload(&[1u32, 6, 27])? })?;
    println!("{:?}", doubled.read()?);
    Ok(())
}
