//! Images as the inputs, temporaries and outputs of plans.

use volten::{ArgumentProblem, Format, Handle, ImageHandle, Param, Plan, Recorder, Result, args};
use volten_tests::gpu;

use super::{STEP, STEP_IN_PLACE, step};
use crate::runtime::blames;

#[test]
fn a_chain_replays_in_one_temporary_and_keeps_earlier_results() -> Result<()> {
    let gpu = gpu();
    let plan = Plan::new(|p, (image, k): (ImageHandle, Param<f32>)| {
        let _unused = step(p, &image, 9.0)?;
        p.repeat(5, image, |image| p.call_image(&STEP, args! { p: image, k: &k }))
    });
    let mut job = plan.without_fusion().job(&gpu);
    let mut image = gpu.upload_image(Format::R32F, [1, 3], &[0.0f32, 1.0, 2.0])?;
    let explanation = job.explain((&image, 0.0))?;
    assert_eq!((explanation.pruned(), explanation.temporary_bytes()), (1, 12), "{explanation}");
    let first = job.run((&image, 1.0))?;
    image.fill([1.0; 4])?;
    for k in [0.0, 1.0, 2.0] {
        assert_eq!(job.run((&image, k))?.read::<f32>()?, [32.0 + 31.0 * k; 3]);
    }
    assert_eq!(gpu.stats().recordings, 2);
    assert_eq!(first.read::<f32>()?, [31.0, 63.0, 95.0]);
    let other = gpu.upload_image(Format::Rgba32F, [1, 3], &[[2.0f32; 4]; 3])?;
    assert_eq!(job.run((&other, 0.0))?.read::<f32>()?, [64.0; 3]);
    Ok(())
}

#[test]
fn images_and_buffers_convert_nest_and_are_cleared_on_each_run() -> Result<()> {
    let gpu = gpu();
    let bump = Plan::new(|p, mut image: ImageHandle| {
        p.run(&STEP_IN_PLACE, args! { p: &mut image, k: 1.0f32 }).map(|()| image)
    });
    let plan = Plan::new(move |p, (values, mut canvas): (Handle<f32>, ImageHandle)| {
        let mut scratch = p.image(Format::R32F, [2, 1])?;
        let ones = p.apply(&bump, &mut scratch)?;
        canvas.copy_from(&values)?;
        p.apply(&bump, &mut canvas)?;
        let constant = p.upload_image(Format::R32F, [2, 1], &[5.0f32, 6.0])?;
        Ok((step(p, &constant, 0.0)?.to_buffer::<f32>()?, ones))
    });
    let (mut job, mut canvas) = (plan.job(&gpu), gpu.image(Format::R32F, [2, 1])?);
    let values = gpu.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
    for start in 0..3 {
        let (buffer, ones) = job.run((values.slice(start..start + 2), &mut canvas))?;
        assert_eq!((buffer.read()?, ones.read::<f32>()?), (vec![10.0, 12.0], vec![1.0; 2]));
        assert_eq!(canvas.read::<f32>()?, [3.0, 5.0].map(|c| c + 2.0 * start as f32));
    }
    blames(job.run((values.slice(..2), &canvas)), "input 1", ArgumentProblem::ReadOnly);
    Ok(())
}
