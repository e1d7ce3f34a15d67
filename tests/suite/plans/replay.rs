//! Running a job again.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::{Pod, Zeroable};
use volten::{Handle, Kernel, Param, Plan, Recorder, args};
use volten_tests::gpu;

use super::{ADD, APPEND, Words, add};

/// `x + k + 1`, through a temporary.
fn shift() -> Plan<(Words, Param<u32>), Words> {
    Plan::new(|p, (x, k): (Words, Param<u32>)| {
        let mut shifted = p.call::<u32>(&ADD, args! { x: &x, k: &k })?;
        p.copy(&shifted.try_clone()?, &mut shifted)?;
        add(p, &shifted, 1)
    })
}

#[test]
fn scratch_that_atomics_update_starts_afresh_each_time() {
    let gpu = gpu();
    let count = Kernel::builder().input::<u32>("x").output::<u32>("bins").threads("x");
    let count = count.wgsl("fn main(gid: vec3u) { atomicAdd(&bins[x[gid.x] % 2u], 1u); }").unwrap();
    let plan = Plan::new(move |p, x: Words| {
        let mut bins = p.upload(&[100u32, 200])?;
        let mut zeroed = p.zeros::<u32>(2)?;
        p.run(&count, args! { x: &x, bins: &mut bins })?;
        p.run(&count, args! { x: &x, bins: &mut zeroed })?;
        Ok([add(p, &bins, 0)?, add(p, &zeroed, 0)?])
    });
    let (mut job, x) = (plan.job(&gpu), gpu.upload(&(0..1001).collect::<Vec<u32>>()).unwrap());
    for _ in 0..3 {
        assert_eq!(gpu.read(&job.run(&x).unwrap()).unwrap(), [[601, 700], [501, 500]]);
    }
}

#[test]
fn branches_that_only_share_a_buffer_keep_program_order() {
    let gpu = gpu();
    let plan = Plan::new(|p, mut shared: Words| {
        let mut seen = Vec::new();
        for k in 1..=3u32 {
            // The deeper the branch, the earlier it comes, so data flow alone would reverse them.
            let digit = p.repeat(6 - 2 * k as usize, p.upload(&[k])?, |x| x.try_clone())?;
            p.run(&APPEND, args! { x: &mut shared, k: &digit })?;
            seen.push(add(p, &shared, 0)?);
        }
        Ok(seen)
    });
    let mut shared = gpu.zeros::<u32>(1).unwrap();
    let seen = plan.job(&gpu).run(&mut shared).unwrap();
    assert_eq!(gpu.read(&(seen, shared)).unwrap(), (vec![vec![1], vec![12], vec![123]], vec![123]));
}

#[test]
fn run_wait_and_read_do_the_work_once() {
    let gpu = gpu();
    let plan = Plan::new(|p, mut x: Words| {
        p.run(&APPEND, args! { x: &mut x, k: 7u32 })?;
        Ok((add(p, &x, 1)?, add(p, &x, 2)?))
    });
    let mut x = gpu.zeros::<u32>(1).unwrap();
    let outputs = plan.job(&gpu).run(&mut x).unwrap();
    gpu.wait().unwrap();
    let before = gpu.stats().submissions;
    assert_eq!(gpu.read(&(&outputs, &x)).unwrap(), ((vec![8], vec![9]), vec![7]));
    assert_eq!((gpu.stats().submissions - before, gpu.stats().dispatches), (1, 3));
}

#[test]
fn a_kept_result_is_never_overwritten_and_runs_overlap_with_eager_calls() {
    let gpu = gpu();
    let (mut job, mut x) = (shift().job(&gpu), gpu.zeros::<u32>(300).unwrap());
    let mut kept = Vec::new();
    for round in 0..40u32 {
        x.fill(round).unwrap();
        let result = job.run((&x, round * 100)).unwrap();
        gpu.run(&APPEND, args! { x: &mut x, k: 9u32 }).unwrap();
        kept.push((add(&*gpu, &result, 1).unwrap(), result));
    }
    drop(job);
    for ((next, result), round) in gpu.read(&kept).unwrap().into_iter().zip(0..) {
        assert_eq!((result, next), (vec![round * 101 + 1; 300], vec![round * 101 + 2; 300]));
    }
}

#[test]
fn new_contents_and_scalars_need_no_new_recording() {
    let gpu = gpu();
    // Other blocks of the output's size are waiting in the cache.
    drop((0..20).map(|_| gpu.zeros::<u32>(2).unwrap()).collect::<Vec<_>>());
    let (mut job, mut x) = (shift().job(&gpu), gpu.zeros::<u32>(2).unwrap());
    let snapshots = (0..10).map(|round| {
        x.write(&[round, 0]).unwrap();
        job.run((&x, round / 2)).unwrap().read_later().unwrap()
    });
    for (snapshot, round) in snapshots.collect::<Vec<_>>().iter().zip(0..) {
        assert_eq!(snapshot.wait().unwrap(), [round + round / 2 + 1, round / 2 + 1]);
    }
    assert_eq!(gpu.stats().recordings, 1);
}

#[test]
fn the_builder_runs_lazily_and_once_for_each_shape() {
    let (gpu, builds) = (gpu(), Arc::new(AtomicUsize::new(0)));
    let counter = builds.clone();
    let plan = Plan::new(move |p, x: Words| {
        counter.fetch_add(1, Ordering::Relaxed);
        add(p, &x, x.shape().dims()[0] as u32)
    });
    let mut job = plan.job(&gpu);
    assert_eq!(builds.load(Ordering::Relaxed), 0);
    let shapes = [[6, 1], [3, 2], [2, 3], [1, 6], [0, 1], [7, 1]];
    for [width, height] in shapes.into_iter().cycle().take(shapes.len() * 2) {
        let x = gpu.zeros::<u32>(width * height).unwrap().with_shape([width, height]).unwrap();
        let result = job.run(&x).unwrap();
        assert_eq!(
            (result.shape(), result.read().unwrap()),
            (x.shape(), vec![width as u32; x.len()])
        );
    }
    assert_eq!(builds.load(Ordering::Relaxed), shapes.len());
}

#[test]
fn a_job_holds_no_users_buffer_and_gives_its_own_back() {
    let gpu = gpu();
    let mut job = shift().job(&gpu);
    job.run((&gpu.zeros::<u32>(1000).unwrap(), 1)).unwrap();
    let temporaries = job.explain((&gpu.zeros::<u32>(1000).unwrap(), 1)).unwrap().temporary_bytes();
    assert_eq!(gpu.stats().bytes_in_use, temporaries + 4);
    // The blocks that its recording names are destroyed, and others take their ids.
    gpu.trim().unwrap();
    assert_eq!(job.run((&gpu.upload(&[5; 1000]).unwrap(), 1)).unwrap().read().unwrap(), [7; 1000]);
    job.run((&gpu.zeros::<u32>(1000).unwrap(), 2)).unwrap();
    drop(job);
    assert_eq!(gpu.stats().bytes_in_use, 0);
    assert_eq!(gpu.zeros::<u32>(1000).unwrap().read().unwrap(), [0; 1000]);
}

#[test]
fn slices_anywhere_can_be_inputs_and_a_scalar_can_stay_on_the_device() {
    let gpu = gpu();
    let plan =
        Plan::new(|p, (mut x, k): (Words, Param<u32>)| p.run(&APPEND, args! { x: &mut x, k: &k }));
    let (mut job, mut x) = (plan.job(&gpu), gpu.upload(&[1u32; 70]).unwrap());
    let digits = add(&*gpu, &gpu.upload(&[1, 2]).unwrap(), 1).unwrap();
    job.run((x.slice_mut(1..3), digits.slice(1..))).unwrap();
    job.run((x.slice_mut(64..66), digits.slice(..1))).unwrap();
    let mut expected = [1; 70];
    expected[1..3].fill(13);
    expected[64..66].fill(12);
    assert_eq!(x.read().unwrap(), expected);
}

#[test]
fn parameters_feed_uniform_blocks_and_push_constants() {
    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(C)]
    struct Line {
        slope: f32,
        offset: f32,
    }
    let gpu = gpu();
    for space in ["@group(0) @binding(1) var<uniform>", "var<immediate>"] {
        let source = format!(
            "struct Line {{ slope: f32, offset: f32 }} {space} line: Line;
             @group(0) @binding(0) var<storage, read_write> x: array<f32>;
             @compute @workgroup_size(1) fn main() {{ x[0] = x[0] * line.slope + line.offset; }}"
        );
        let kernel = Kernel::wgsl(&source).unwrap();
        let plan = Plan::new(move |p, (mut x, line): (Handle<f32>, Param<Line>)| {
            p.run(&kernel, args! { x: &mut x, line: &line })?;
            p.run(&kernel, args! { x: &mut x, slope: -1.0f32, offset: 0.5f32 })
        });
        let (mut job, mut x) = (plan.job(&gpu), gpu.upload(&[1.0f32]).unwrap());
        job.run((&mut x, Line { slope: 2.0, offset: 3.0 })).unwrap();
        job.run((&mut x, Line { slope: 4.0, offset: 1.0 })).unwrap();
        assert_eq!(x.read().unwrap(), [17.5]);
    }
}

#[test]
fn one_kernel_sizes_the_next_on_each_run() {
    let gpu = gpu();
    let plan = Plan::new(|p, count: Param<u32>| {
        let (count, mut x) = (add(p, &count, 1)?, p.zeros::<u32>(5)?);
        p.run(&APPEND, args! { x: &mut x, k: 1u32 }.threads_from(&count)).map(|()| x)
    });
    let mut job = plan.job(&gpu);
    let results = [3, u32::MAX, 0].map(|count| job.run(count).unwrap());
    assert_eq!(gpu.read(&results).unwrap(), [[1, 1, 1, 1, 0], [0; 5], [1, 0, 0, 0, 0]]);
}

#[test]
fn a_job_forgets_only_the_shapes_that_it_has_not_met_for_long() {
    let (gpu, builds) = (gpu(), std::sync::Arc::new(std::sync::atomic::AtomicU32::new(0)));
    let count = || builds.load(std::sync::atomic::Ordering::Relaxed);
    let counter = builds.clone();
    let mut job = Plan::new(move |_, _: Words| {
        counter.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        Ok(())
    })
    .job(&gpu);
    let data = gpu.zeros::<u32>(300).unwrap();
    (1..300).flat_map(|len| [0, len]).for_each(|len| job.run(data.slice(..len)).unwrap());
    assert_eq!(count(), 300);
    job.run(data.slice(..1)).unwrap();
    assert_eq!(count(), 301);
}
