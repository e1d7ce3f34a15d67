//! Two chained value kernels: double, then add ten. The data stays on the device between them.

use volten::{Gpu, Kernel, args};

fn main() -> anyhow::Result<()> {
    // Prints volten's warnings, such as that of a driver which cuts loops short.
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("volten=warn"));
    let gpu = Gpu::new()?;

    let double = Kernel::builder().each::<f32>("x").returns::<f32>().wgsl("return x * 2.0;")?;
    let add = Kernel::builder()
        .each::<f32>("x")
        .scalar::<f32>("k")
        .returns::<f32>()
        .wgsl("return x + k;")?;

    let input = gpu.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
    let doubled = gpu.call::<f32>(&double, args! { x: &input })?;
    let result = gpu.call::<f32>(&add, args! { x: &doubled, k: 10.0f32 })?;
    drop(doubled); // Safe while the work is pending.

    println!("device: {}", gpu.device());
    println!("{:?} × 2 + 10 = {:?}", input.read()?, result.read()?);
    Ok(())
}
