//! The README's example, in WGSL. Its kernels read the same in GLSL.

use volten::{Gpu, Kernel, args};

fn main() -> volten::Result<()> {
    let of_x = || Kernel::builder().each::<f32>("x").returns::<f32>();
    let double = of_x().wgsl("return x * 2.0;")?;
    let add = of_x().scalar::<f32>("k").wgsl("return x + k;")?;

    let gpu = Gpu::new()?;
    let input = gpu.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
    let doubled = gpu.call::<f32>(&double, args! { x: &input })?; // stays on the device
    let result = gpu.call::<f32>(&add, args! { x: &doubled, k: 10.0f32 })?;
    drop(doubled); // safe while work is pending
    assert_eq!(result.read()?, [12.0, 14.0, 16.0, 18.0]);
    Ok(())
}
