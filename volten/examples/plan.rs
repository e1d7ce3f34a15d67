//! Double, then add ten, as a plan. A second plan looks at the device first.

use volten::{Feature, Gpu, Handle, Kernel, Plan, Recorder, args};

fn main() -> anyhow::Result<()> {
    let of_x = || Kernel::builder().each::<f32>("x").returns::<f32>();
    let double = of_x().name("double").wgsl("return x * 2.0;")?;
    let add = of_x().name("add").scalar::<f32>("k").wgsl("return x + k;")?;

    let double_then_add = Plan::new(move |p, x: Handle<f32>| {
        let doubled = p.call::<f32>(&double, args! { x: &x })?;
        p.call::<f32>(&add, args! { x: &doubled, k: 10.0f32 })
    });
    // The builder runs when a job first does, and sees that job's device.
    let device_aware = Plan::new(move |p, x: Handle<f32>| {
        let kernel = match p.device().has(Feature::F16) {
            true => of_x().name("in f16").wgsl("enable f16; return f32(f16(x) * 2h + 10h);"),
            false => of_x().name("in f32").wgsl("return x * 2.0 + 10.0;"),
        };
        p.call::<f32>(&kernel?, args! { x: &x })
    });

    let gpu = Gpu::new()?;
    let input = gpu.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
    for plan in [double_then_add.named("double, then add"), device_aware.named("device-aware")] {
        let mut job = plan.job(&gpu);
        let result = job.run(&input)?.read()?;
        anyhow::ensure!(result == [12.0, 14.0, 16.0, 18.0], "a wrong result: {result:?}");
        println!("{}{result:?}\n", job.explain(&input)?);
    }
    Ok(())
}
