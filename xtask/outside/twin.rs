//! The README's example, with its two kernels precompiled.

mod kernels {
    include!("../compiled/kernels.rs");
}

fn main() -> volten::Result<()> {
    let gpu = volten::Gpu::new()?;
    let input = gpu.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
    let (mut doubled, mut result) = (gpu.zeros(4)?, gpu.zeros(4)?);
    kernels::Double { x: &input, result: &mut doubled }.run(&gpu, 4)?;
    kernels::Add { x: &doubled, k: 10.0, result: &mut result }.run(&gpu, 4)?;
    drop(doubled);
    assert_eq!(result.read()?, [12.0, 14.0, 16.0, 18.0]);
    Ok(())
}
