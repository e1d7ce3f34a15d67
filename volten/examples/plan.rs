//! Double, then add ten, as a plan that fuses the two. A second plan looks at the device first.

use volten::{Feature, Gpu, Handle, Param, Plan, Recorder, closure};

#[volten::kernel]
fn double(#[each] x: f32) -> f32 {
    x * 2.0
}

#[volten::kernel]
fn add(#[each] x: f32, k: f32) -> f32 {
    x + k
}

fn main() -> anyhow::Result<()> {
    let double_then_add =
        Plan::new(|p, (x, k): (Handle<f32>, Param<f32>)| add::call(p, &double::call(p, &x)?, &k));
    // The builder runs when a job first does, and sees that job's device.
    let device_aware = Plan::new(|p, (x, k): (Handle<f32>, Param<f32>)| {
        if p.device().has(Feature::F64) {
            p.map(&x, closure!(|x| (f64::from(x) * 2.0 + f64::from(k)) as f32))
        } else {
            p.map(&x, closure!(|x| add(double(x), k)))
        }
    });

    let (gpu, numbers) = (Gpu::new()?, [1.0, 2.0, 3.0, 4.0]);
    let (input, expected) = (gpu.upload(&numbers)?, numbers.map(|x| add(double(x), 10.0)));
    for plan in [double_then_add.named("double, then add"), device_aware.named("device-aware")] {
        let mut job = plan.job(&gpu);
        let found = job.run((&input, 10.0))?.read()?;
        anyhow::ensure!(found == expected, "the GPU has {found:?}, and the CPU {expected:?}");
        println!("{}{found:?}, as on the CPU\n", job.explain((&input, 10.0))?);
    }
    Ok(())
}
