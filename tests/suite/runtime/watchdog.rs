//! No submission is long enough for a watchdog to reset the device.

use volten::{Error, Gpu, Handle, Kernel, Plan, Recorder, Result, algo, args};
use volten_tests::gpu_with;

use super::add;

/// What `work` returns, and the submissions that it takes.
fn counting<T>(gpu: &Gpu, work: impl FnOnce() -> Result<T>) -> Result<(T, u64)> {
    gpu.wait()?;
    let before = gpu.stats().submissions;
    let result = work()?;
    gpu.wait()?;
    Ok((result, gpu.stats().submissions - before))
}

#[test]
fn a_long_call_is_split_and_no_thread_can_tell() -> Result<()> {
    let gpu = gpu_with(|builder| builder.max_submission_work(1000));
    let short = Kernel::builder().output::<u32>("seen").workgroup_size([4, 2, 1]).wgsl(
        "fn main(gid: vec3u, wid: vec3u, nwg: vec3u) {
            atomicAdd(&seen[gid.x + 13u * (gid.y + 5u * gid.z)], 1u + wid.x + 10u * nwg.y + 100u * wid.z);
        }",
    )?;
    let mut seen = gpu.zeros::<u32>(13 * 5 * 3)?;
    let args = args! { seen: &mut seen }.threads([13, 5, 3]).work(5000);
    assert!(counting(&gpu, || gpu.run(&short, args))?.1 >= 3);
    assert!(seen.read()?.into_iter().eq((0..195).map(|i| 31 + i % 13 / 4 + i / 65 * 100)));

    let x = gpu.upload(&(0..100_001).collect::<Vec<u32>>())?;
    let args = args! { x: &x, k: 1u32 }.work(7000);
    let (sums, submissions) = counting(&gpu, || gpu.call::<u32>(&add(), args))?;
    assert!(submissions >= 4 && sums.read()?.into_iter().eq(1..100_002), "{submissions}");
    Ok(())
}

#[test]
fn products_are_split_and_kept_apart_eagerly_and_in_plans() -> Result<()> {
    const SIDE: usize = 260;
    const WORK: u64 = 2 * (SIDE as u64).pow(3);
    let values: Vec<_> = (0..SIDE * SIDE).map(|i| (i % 7) as f32).collect();
    let element = |i: usize| -> f32 {
        (0..SIDE).map(|k| values[i / SIDE * SIDE + k] * values[k * SIDE + i % SIDE]).sum()
    };
    let right: Vec<_> = (0..SIDE * SIDE).map(element).collect();
    fn thrice<R: Recorder>(r: &R, a: &Buffer<R>) -> Result<(Buffer<R>, Buffer<R>, Buffer<R>)> {
        Ok((algo::matmul(r, a, a)?, algo::matmul(r, a, a)?, algo::matmul(r, a, a)?))
    }
    type Buffer<R> = volten::Buffer<f32, R>;

    for (most, fewest) in [(WORK, 3), (WORK / 4, 6)] {
        let gpu = gpu_with(|builder| builder.max_submission_work(most));
        let a = gpu.upload(&values)?.with_shape([SIDE; 2])?;
        let mut job = Plan::new(|p, a: Handle<f32>| thrice(p, &a)).job(&gpu);
        let eager = counting(&gpu, || thrice(&*gpu, &a))?;
        let replays = [counting(&gpu, || job.run(&a))?, counting(&gpu, || job.run(&a))?];
        for ((first, _, last), submissions) in replays.into_iter().chain([eager]) {
            assert!(submissions >= fewest, "{submissions} submissions for {most}");
            assert!(first.read()? == right && last.read()? == right);
        }
    }
    Ok(())
}

#[test]
fn a_replay_of_many_dispatches_is_split() -> Result<()> {
    const STEPS: u32 = 600;
    let gpu = gpu_with(|builder| builder.max_submission_work(1 << 28));
    let bump = Kernel::builder().output::<u32>("x").wgsl("fn main() { x[0] += 1u; }")?;
    let plan = Plan::new(move |p, mut x: Handle<u32>| {
        (0..STEPS).try_for_each(|_| p.run(&bump, args! { x: &mut x }))
    });
    let (mut job, mut x) = (plan.job(&gpu), gpu.zeros::<u32>(1)?);
    assert!(counting(&gpu, || job.run(&mut x))?.1 > 1);
    assert_eq!(x.read()?, [STEPS]);
    Ok(())
}

#[test]
fn large_calls_share_submissions_only_if_their_work_is_known() -> Result<()> {
    const LEN: usize = 1 << 21;
    const CALLS: u32 = 12;
    let bump = |code| Kernel::builder().each_mut::<u32>("x").scalar::<u32>("n").wgsl(code);
    let straight = bump("x += n;")?;
    let looping = bump("for (var i = 0u; i < n; i++) { x += 1u; }")?;
    // A straight call counts as about 2³⁰ operations.
    for (kernel, stated, limit, expected) in [
        (&straight, 0, 1 << 39, 2..=2),
        (&straight, 0, 1 << 31, 6..=12),
        (&looping, 0, u64::MAX, 3..=3),
        (&looping, 1 << 30, 1 << 39, 2..=2),
        // The first is long enough to start at once.
        (&looping, 1 << 36, 1 << 39, 3..=3),
    ] {
        let gpu = gpu_with(|builder| builder.max_submission_work(limit));
        let mut x = gpu.zeros::<u32>(LEN)?;
        let call = |_| gpu.run(kernel, args! { x: &mut x, n: 2u32 }.work(stated));
        let ((), submissions) = counting(&gpu, || (0..CALLS).try_for_each(call))?;
        assert!(expected.contains(&submissions), "{submissions} for {stated} of {limit}");
        assert!(x.read()?.iter().all(|&it| it == 2 * CALLS));
    }
    Ok(())
}

#[test]
fn a_lost_device_points_to_the_watchdog() {
    assert!(Error::DeviceLost.to_string().contains("watchdog"));
}
