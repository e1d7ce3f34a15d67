//! Small dependent steps that run in one workgroup.

use volten::{Buffer, Feature, Handle, Plan, Recorder, Result, algo, closure};
use volten_tests::gpu;

use super::{Words, shift, shift_on_cpu};

pub(super) const NEEDED: [Feature; 3] =
    [Feature::DeviceAddress, Feature::Int64, Feature::MemoryModel];

pub(super) fn has_sequence(explanation: &impl ToString) -> bool {
    explanation.to_string().contains("run in one workgroup")
}

#[test]
fn a_chain_of_stencils_needs_no_pipeline_barrier_unless_it_is_wide() -> Result<()> {
    let gpu = gpu();
    if !gpu.supports(&NEEDED) {
        return Ok(());
    }
    let plan = Plan::new(|p, x: Words| (0..20).try_fold(x, |x, k| shift(p, &x, k)));
    let mut job = plan.job(&gpu);
    for (len, is_small) in [(1, true), (63, true), (1000, true), (1025, true), (100_000, false)] {
        // Each run has other buffers.
        for start in [0, 7] {
            let first = Vec::from_iter(start..start + len);
            let x = gpu.upload(&first)?;
            let explanation = job.explain(&x)?;
            let has_barriers = explanation.barriers() > 0;
            assert_eq!((has_sequence(&explanation), has_barriers), (is_small, !is_small), "{len}");
            assert!(job.run(&x)?.read()? == (0..20).fold(first, shift_on_cpu), "{len}");
        }
    }
    let x = gpu.upload(&[1, 2, 3])?;
    assert!(!has_sequence(&plan.without_fusion().job(&gpu).explain(&x)?));
    Ok(())
}

#[test]
fn a_step_still_cannot_leave_its_buffers() -> Result<()> {
    #[volten::kernel]
    fn stray(thread: volten::rust::Thread, from: &[u32], to: &[volten::rust::Atomic<u32>]) {
        to[3 * thread.x()].store(from[2 * thread.x()] + 1);
    }

    fn work<R: Recorder>(r: &R, x: &Buffer<u32, R>) -> Result<Buffer<u32, R>> {
        r.repeat(12, x.try_clone()?, |x| {
            let mut y = shift(r, x, 1)?;
            stray::run(r, 100, x.slice(64..70), y.slice_mut(..10)).map(|()| y)
        })
    }

    let gpu = gpu();
    let x = gpu.upload(&Vec::from_iter(0..400))?;
    let mut job = Plan::new(|p, x: Words| work(p, &x)).job(&gpu);
    assert!(!gpu.supports(&NEEDED) || has_sequence(&job.explain(&x)?));
    assert_eq!(job.run(&x)?.read()?, work(&*gpu, &x)?.read()?);
    Ok(())
}

#[test]
fn reductions_among_the_steps_round_as_they_do_eagerly() -> Result<()> {
    fn smooth<R: Recorder>(r: &R, x: &Buffer<f32, R>) -> Result<Buffer<f32, R>> {
        r.repeat(10, x.try_clone()?, |x| {
            let y = r.generate(x.len(), closure!(|at| x[at] + x[(at + 1) % x.len()]))?;
            let (total, most) = (algo::dot(r, &y, x)?, algo::max(r, &y)?);
            r.map(&y, closure!(|it| if it < most[0] { it * 0.25 } else { total[0].min(1e3) }))
        })
    }

    let gpu = gpu();
    let mut job = Plan::new(|p, x: Handle<f32>| smooth(p, &x)).job(&gpu);
    for len in [1, 250, 500] {
        let x = gpu.upload(&Vec::from_iter((0..len).map(|at| 1.0 / (at as f32 + 3.0))))?;
        let explanation = job.explain(&x)?;
        assert!(!gpu.supports(&NEEDED) || has_sequence(&explanation), "{explanation}");
        assert_eq!(job.run(&x)?.read()?, smooth(&*gpu, &x)?.read()?, "{len}");
    }
    Ok(())
}

#[test]
fn a_loop_in_one_workgroup_ends_at_the_step_where_its_condition_holds() -> Result<()> {
    let gpu = gpu();
    let plan = Plan::new(|p, (mut x, mut left): (Words, Words)| {
        p.loop_until(300, || {
            let next = shift(p, &shift(p, &x, 1)?, 2)?;
            p.update((&mut x, &next), closure!(|(x, next)| *x = next))?;
            p.update(&mut left, closure!(|it| *it -= 1))?;
            p.map(&left, closure!(|it| u32::from(it == 0)))
        })
    });
    let mut job = plan.job(&gpu);
    for steps in [1, 2, 37, 300] {
        let first = Vec::from_iter(0..200);
        let (mut x, mut left) = (gpu.upload(&first)?, gpu.upload(&[steps])?);
        let explanation = job.explain((&mut x, &mut left))?;
        assert!(!gpu.supports(&NEEDED) || has_sequence(&explanation), "{explanation}");
        job.run((&mut x, &mut left))?;
        let right = (0..steps).flat_map(|_| [1, 2]).fold(first, shift_on_cpu);
        assert_eq!((x.read()?, left.read()?), (right, vec![0]), "{steps}");
    }
    Ok(())
}
