//! Two chained kernels: double, then add ten. The data stays on the device between them.

use volten::Gpu;

#[volten::kernel]
fn double(#[each] x: f32) -> f32 {
    x * 2.0
}

#[volten::kernel]
fn add(#[each] x: f32, k: f32) -> f32 {
    x + k
}

fn main() -> anyhow::Result<()> {
    // Prints volten's warnings, such as that of a driver which cuts loops short.
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("volten=warn"));
    let gpu = Gpu::new()?;

    let input = [1.0, 2.0, 3.0, 4.0];
    let doubled = double::call(&gpu, &gpu.upload(&input)?)?;
    let result = add::call(&gpu, &doubled, 10.0)?;
    drop(doubled); // Safe while the work is pending.

    let (found, expected) = (result.read()?, input.map(|x| add(double(x), 10.0)));
    anyhow::ensure!(found == expected, "the GPU has {found:?}, and the CPU {expected:?}");
    println!("device: {}", gpu.device());
    println!("{input:?} × 2 + 10 = {found:?}, as on the CPU");
    Ok(())
}
