//! Plans, each form of `ports!`, and iteration.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use volten::{
    Buffer, Explanation, Finished, Format, Handle, ImageHandle, Job, Kernel, LazyKernel, Param,
    Plan, Planner, Recorder, Until, algo, args,
};

use crate::support::{Outcome, add, gpu};

volten::ports! {
    /// Attributes, visibility and several structs at once.
    #[derive(Debug)]
    pub struct In {
        /// A field's own attribute.
        pub x: Handle<u32>,
        pub(crate) k: Param<u32>,
    }

    struct Out { sum: Handle<u32>, parts: Vec<Handle<u32>> }
}

volten::ports!(
    pub(crate) struct Nested {
        inner: In,
        picture: ImageHandle,
    }
);

#[test]
fn a_job_replays_with_new_values_and_explains_itself() -> Outcome {
    type Ports = (Handle<u32>, Param<u32>);
    let (gpu, add) = (gpu()?, add()?);
    let plan: Plan<Ports, Handle<u32>> = Plan::new(move |p: &Planner, (x, k): Ports| {
        p.call::<u32>(&add, args! { x: &x, k: 7u32 })?;
        let once = p.call::<u32>(&add, args! { x: &x, k: &k })?.with_label("once");
        p.call::<u32>(&add, args! { x: &once, k: &*k })
    });
    let mut job: Job<Ports, Handle<u32>> = plan.clone().named("twice").job(&gpu);
    let x = gpu.upload(&[1u32, 2])?;
    let first: Buffer<u32> = job.run((&x, 10))?;
    assert_eq!(job.run((&x, &gpu.upload(&[100])?))?.read()?, [201, 202]);
    assert_eq!(job.run((x.slice(1..), x.slice(..1)))?.read()?, [4]);
    assert_eq!(first.read()?, [21, 22]);

    let explanation: Explanation = job.explain((&x, 0))?;
    assert_eq!(explanation.dispatches(), 1);
    assert!(explanation.pruned() >= 1 && explanation.barriers() <= explanation.levels());
    assert!(explanation.temporary_bytes() < 1 << 20);
    assert!(explanation.to_dot().contains("digraph") && explanation.to_string().contains("twice"));
    Ok(())
}

#[test]
fn structs_name_the_ports_of_nested_plans() -> Outcome {
    let (gpu, add) = (gpu()?, add()?);
    let inner = Plan::new(move |p, In { x, k }: In| {
        let sum = p.call::<u32>(&add, args! { x: &x, k: &k })?;
        Ok(Out { parts: vec![sum.slice(..1).to_buffer()?, sum.slice(1..).to_buffer()?], sum })
    });
    let outer = Plan::new(move |p, Nested { inner: In { x, k }, picture }: Nested| {
        Ok((p.apply(&inner, In { x: &x, k: &k })?, picture.try_clone()?))
    });
    let (x, picture) = (gpu.upload(&[1u32, 2])?, gpu.upload_image(Format::R8, [1, 1], &[9u8])?);
    let outputs = outer.job(&gpu).run(Nested { inner: In { x: &x, k: 10 }, picture: &picture })?;
    let (Out { sum, parts }, pixels): (Out<Vec<u32>, Vec<Vec<u32>>>, _) = gpu.read(&outputs)?;
    assert_eq!((sum, parts, pixels), (vec![11, 12], vec![vec![11], vec![12]], vec![9]));
    Ok(())
}

#[test]
fn a_plan_writes_the_inputs_that_are_lent_for_it() -> Outcome {
    let gpu = gpu()?;
    let plan =
        Plan::new(|p, (from, [mut to], mut image): (Vec<Handle<u32>>, [_; 1], ImageHandle)| {
            let to: &mut Handle<u32> = &mut to;
            p.copy(&from[1], to)?;
            image.fill([1.0; 4])
        });
    let (a, b, mut to) = (gpu.upload(&[1u32])?, gpu.upload(&[2u32])?, gpu.zeros::<u32>(2)?);
    let mut image = gpu.image(Format::Rgba8, [1, 1])?;
    plan.job(&gpu).run((vec![&a, &b], [to.slice_mut(1..)], &mut image))?;
    assert_eq!((to.read()?, image.read::<u8>()?), (vec![0, 2], vec![255; 4]));
    Ok(())
}

/// Uses each safe method of `Recorder`.
fn record<R: Recorder>(r: &R) -> volten::Result<[Buffer<u32, R>; 2]> {
    assert!(r.device().limits.max_workgroup_threads >= 128);
    let (add, mut x) = (add()?, r.zeros::<u32>(2)?);
    r.copy(&r.upload(&[1u32, 2])?, &mut x)?;
    let x = r.repeat(3, x, |x| r.call::<u32>(&add, args! { x, k: 10u32 }))?;
    let x = r.ping_pong(3, x, |x, result| r.run(&add, args! { x, k: 100u32, result }))?;

    let sum = Kernel::builder().each_pixel("a").each_pixel("b").returns_image(Format::Rgba8);
    let a = r.image(Format::Rgba8, [1, 1])?;
    let b = r.upload_image(Format::Rgba8, [1, 1], &[[255u8, 0, 0, 255]])?;
    let sum = r.call_image(&sum.wgsl("return a + b;")?, args! { a: &a, b: &b })?;
    Ok([x, sum.to_buffer()?])
}

#[test]
fn one_function_serves_eagerly_and_in_a_plan() -> Outcome {
    let gpu = gpu()?;
    for outputs in [record(&*gpu)?, Plan::new(|p, ()| record(p)).job(&gpu).run(())?] {
        assert_eq!(gpu.read(&outputs)?, [vec![331, 332], vec![0xff00_00ff]]);
    }
    Ok(())
}

#[test]
fn a_step_repeats_until_its_measure_passes() -> Outcome {
    let (gpu, add) = (gpu()?, add()?);
    let step = |x: &Buffer<u32>| {
        let next = gpu.call::<u32>(&add, args! { x, k: 1u32 })?;
        let largest = algo::max(&*gpu, &next)?;
        Ok((next, largest))
    };
    let until = Until::new(100, |largest: &[u32]| largest[0] >= 5).every(2);
    let end: Finished<Buffer<u32>> = gpu.repeat_until(gpu.upload(&[0, 2])?, until, step)?;
    assert_eq!((end.passed, end.steps, end.state.read()?), (true, 4, vec![4, 6]));
    let end = gpu.repeat_until(end.state, Until::new(3, |_: &[u32]| false), step)?;
    assert_eq!((end.passed, end.steps), (false, 3));
    Ok(())
}

#[test]
fn a_lazy_kernel_is_made_once_for_a_device() -> Outcome {
    let (gpu, made) = (gpu()?, Arc::new(AtomicU32::new(0)));
    let count = made.clone();
    let lazy = LazyKernel::new(move |_| {
        count.fetch_add(1, Ordering::Relaxed);
        add()
    });
    assert_eq!(made.load(Ordering::Relaxed), 0);
    for lazy in [lazy.clone(), lazy] {
        assert_eq!(lazy.get(gpu.device())?.name(), "add");
    }
    assert_eq!(made.load(Ordering::Relaxed), 1);
    Ok(())
}
