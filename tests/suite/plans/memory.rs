//! A plan works wherever the same eager calls do, in about their memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use volten::algo::{self, Order};
use volten::{Buffer, Error, Format, Gpu, Kernel, Plan, Recorder, Result, args, closure};
use volten_tests::{TestGpu, gpu, gpu_with};

use super::loops::ballast;
use super::{APPEND, Words, add};

const MIB: usize = 1 << 20;
const VARIABLES: usize = 6;

fn with_budget(bytes: usize) -> TestGpu {
    gpu_with(|builder| builder.memory_budget(bytes as u64))
}

fn plus<R: Recorder>(r: &R, a: &Buffer<u32, R>, b: &Buffer<u32, R>) -> Result<Buffer<u32, R>> {
    r.map((a, b), closure!(|(a, b): (u32, u32)| a.wrapping_add(b)))
}

/// Sets a variable, from itself and another.
#[derive(Clone, Copy, Debug)]
enum Action {
    Random(usize),
    Upload(usize),
    /// Adds noise so many times.
    Accumulate(u64),
    /// Adds the sums of so many new buffers of a length, all alive at once.
    Crowd(u64, usize),
    Mix,
    Scan,
    Sum,
    Sort,
    /// Changes the input.
    Feed,
}

type Step = (Action, usize, usize);

fn step() -> impl Strategy<Value = Step> {
    let len = || prop::sample::select(vec![1, 77, 2000, 5001, 16_384, 40_000]);
    let action = prop_oneof![
        3 => len().prop_map(Action::Random),
        1 => len().prop_map(Action::Upload),
        2 => (1..12u64).prop_map(Action::Accumulate),
        1 => (2..9u64, len()).prop_map(|(count, len)| Action::Crowd(count, len)),
        4 => Just(Action::Mix),
        2 => Just(Action::Scan),
        2 => Just(Action::Sum),
        1 => Just(Action::Sort),
        1 => Just(Action::Feed),
    ];
    (action, 0..VARIABLES, 0..VARIABLES)
}

/// `look` is called wherever the most may be alive.
fn perform<R: Recorder>(
    r: &R,
    steps: &[Step],
    input: &mut Buffer<u32, R>,
    look: &dyn Fn(),
) -> Result<Vec<Buffer<u32, R>>> {
    let mix = |a: &Buffer<u32, R>, b: &Buffer<u32, R>| {
        r.map(
            (a, 0..a.len() as u32),
            closure!(|(a, at): (u32, u32)| a ^ b[at as usize % b.len()] >> 1),
        )
    };
    let mut variables =
        (0..VARIABLES as u32).map(|k| add(r, input, k)).collect::<Result<Vec<_>>>()?;
    for (&(action, to, from), seed) in steps.iter().zip(0u64..) {
        let new = match action {
            Action::Random(len) => algo::random_bits(r, seed, len)?,
            Action::Upload(len) => {
                r.upload(&Vec::from_iter(seed as u32..(seed as u32 + len as u32)))?
            }
            Action::Accumulate(times) => {
                (0..times).try_fold(add(r, &variables[from], 1)?, |sum, time| {
                    plus(r, &sum, &algo::random_bits(r, time, sum.len())?).inspect(|_| look())
                })?
            }
            Action::Crowd(count, len) => {
                let all = (0..count)
                    .map(|it| algo::random_bits(r, it, len))
                    .collect::<Result<Vec<_>>>()?;
                all.iter().try_fold(algo::sum(r, &variables[from])?, |sum, it| {
                    plus(r, &sum, &algo::sum(r, it)?).inspect(|_| look())
                })?
            }
            Action::Mix => mix(&variables[to], &variables[from])?,
            Action::Scan => algo::inclusive_scan(r, &variables[from])?,
            Action::Sum => algo::sum(r, &variables[from])?,
            Action::Sort => {
                algo::sort(r, &mut variables[to], Order::Ascending)?;
                continue;
            }
            Action::Feed => {
                r.copy(&mix(input, &variables[from])?, &mut *input)?;
                continue;
            }
        };
        look();
        variables[to] = new;
    }
    Ok(variables)
}

#[test]
fn random_programs_run_wherever_their_eager_calls_do() {
    let (gpu, [unrecorded, fused]) = (gpu(), [0, 0].map(AtomicU32::new));
    let config = Config {
        cases: 16,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 40,
        ..Config::default()
    };
    let budget = 2 * MIB;
    let tight = with_budget(budget);
    let outcome = TestRunner::new(config).run(&prop::collection::vec(step(), 5..25), |steps| {
        let first = Vec::from_iter(0..300);
        let eagerly = |gpu: &Gpu, look: &dyn Fn()| -> Result<_> {
            let mut input = gpu.upload(&first)?;
            let outputs = perform(gpu, &steps, &mut input, look)?;
            gpu.read(&(outputs, input))
        };
        let peak = std::cell::Cell::new(0);
        let expected = eagerly(&gpu, &|| peak.set(gpu.stats().bytes_in_use.max(peak.get())))?;
        let program = steps.clone();
        let plan = Plan::new(move |p, mut input: Words| perform(p, &program, &mut input, &|| ()));

        // With room to spare, and with no more than eager calls turn out to need.
        let mut room = peak.get() as usize / 256 * 256;
        let ballast = |room: usize| ballast(&tight, budget - room);
        while ballast(room).and_then(|_held| eagerly(&tight, &|| ())).is_err() {
            room += (room / 16).next_multiple_of(256);
        }
        let uploads =
            steps.iter().map(|it| if let Action::Upload(len) = it.0 { 4 * len + 256 } else { 0 });
        let allowed = room + budget / 8 + uploads.sum::<usize>();
        for room in [(room + room / 8).next_multiple_of(256), budget] {
            let (_held, mut input, mut job) =
                (ballast(room)?, tight.upload(&first)?, plan.job(&tight));
            let (before, explanation) = (tight.stats(), job.explain(&mut input)?.to_string());
            let outputs = job.run(&mut input)?;
            let after = tight.stats();
            prop_assert!(tight.read(&(outputs, input))? == expected, "{}", explanation);
            unrecorded.fetch_add((after.recordings == before.recordings).into(), Ordering::Relaxed);
            fused.fetch_add((!explanation.contains("fused: 0")).into(), Ordering::Relaxed);
            let taken = after.bytes_in_use.saturating_sub(before.bytes_in_use) as usize;
            prop_assert!(taken <= allowed, "it holds {} bytes:\n{}", taken, explanation);
        }
        Ok(())
    });
    outcome.unwrap();
    let [unrecorded, fused] = [unrecorded, fused].map(AtomicU32::into_inner);
    assert!(
        (4..=24).contains(&unrecorded) && fused >= 16,
        "{unrecorded} ran step by step, and {fused} fused"
    );
}

#[test]
fn an_accumulator_does_not_keep_all_that_it_adds() -> Result<()> {
    fn work<R: Recorder>(r: &R, x: &Buffer<u32, R>) -> Result<Buffer<u32, R>> {
        (0..28).try_fold(x.try_clone()?, |sum, seed| {
            plus(r, &sum, &algo::random_bits(r, seed, x.len())?)
        })
    }
    let gpu = with_budget(16 * MIB);
    let (x, mut job) = (gpu.zeros(MIB / 4)?, Plan::new(|p, x| work(p, &x)).job(&gpu));
    let explanation = job.explain(&x)?;
    assert!(explanation.temporary_bytes() <= 4 * MIB as u64, "{explanation}");
    assert!(explanation.to_string().contains("too much memory alive"), "{explanation}");
    assert!(job.run(&x)?.read()? == work(&*gpu, &x)?.read()?);
    assert_eq!(gpu.stats().recordings, 1);
    Ok(())
}

#[test]
fn independent_work_overlaps_only_as_far_as_the_budget_allows() -> Result<()> {
    let plan = Plan::new(|p, ()| {
        Result::<Vec<_>>::from_iter(
            (0..30).map(|seed| algo::max(p, &algo::random_bits(p, seed, MIB / 16)?)),
        )
    });
    let (ample, tight) = (gpu(), with_budget(4 * MIB));
    let [mut wide, mut narrow] = [&ample, &tight].map(|gpu| plan.job(gpu));
    assert!(wide.explain(())?.levels() <= 4 && narrow.explain(())?.temporary_bytes() <= MIB as u64);
    assert_eq!(tight.read(&narrow.run(())?)?, ample.read(&wide.run(())?)?);
    assert_eq!(tight.stats().recordings, 1);
    Ok(())
}

/// Needs so many MiB for a temporary as its input has elements.
fn hungry() -> Plan<Words, Words> {
    Plan::new(|p, x: Words| {
        let mut large = p.zeros::<u32>(x.len() * MIB / 4)?;
        p.run(&APPEND, args! { x: &mut large, k: 5u32 }.threads(1))?;
        large.slice(..1).to_buffer()
    })
}

#[test]
fn temporaries_give_way_to_other_shapes_other_jobs_and_eager_calls() -> Result<()> {
    let gpu = with_budget(4 * MIB);
    let mut jobs = [hungry().job(&gpu), hungry().job(&gpu)];
    for (job, mib) in [(0, 1), (0, 2), (0, 3), (1, 3), (0, 3), (1, 1)] {
        let before = gpu.stats().recordings;
        assert_eq!(jobs[job].run(&gpu.zeros(mib)?)?.read()?, [5]);
        assert!(
            gpu.stats().bytes_in_use >= (mib * MIB) as u64 && gpu.stats().recordings <= before + 1
        );
    }
    let mut all = gpu.zeros::<u32>(MIB / 4 * 7 / 2)?;
    assert!(matches!(jobs[1].run(&gpu.zeros(1)?), Err(Error::OutOfMemory { .. })));
    all.fill(9)?;
    drop(all);
    assert_eq!(jobs[1].run(&gpu.zeros(1)?)?.read()?, [5]);
    Ok(())
}

#[test]
fn a_run_that_cannot_end_does_not_begin() -> Result<()> {
    let (gpu, inner) = (with_budget(MIB), hungry());
    let plan = Plan::new(move |p, mut x: Words| {
        p.run(&APPEND, args! { x: &mut x, k: 2u32 })?;
        p.apply(&inner, &x)
    });
    let mut x = gpu.upload(&[1])?;
    assert!(matches!(plan.job(&gpu).run(&mut x), Err(Error::OutOfMemory { .. })));
    assert_eq!(x.read()?, [1]);
    Ok(())
}

#[test]
fn temporaries_that_cannot_share_are_taken_one_at_a_time() -> Result<()> {
    let gpu = with_budget(2 * MIB);
    let plan = Plan::new(|p, x: Words| {
        let mut sum = add(p, &add(p, &x, 1)?, 2)?;
        for width in 200..240 {
            let mut image = p.image(Format::R32F, [width, 200])?;
            image.fill([width as f32; 4])?;
            let texture = &image;
            let read = closure!(|(sum, k): (u32, u32)| sum + k + texture.load([0, 0])[0] as u32);
            sum = p.map((&sum, &p.upload(&[width as u32])?), read)?;
        }
        Ok(sum)
    });
    let (mut job, x) = (plan.job(&gpu), gpu.upload(&[0])?);
    let explanation = job.explain(&x)?.to_string();
    assert!(
        explanation.contains("step by step") && explanation.contains("is fused"),
        "{explanation}"
    );
    for _ in 0..2 {
        assert_eq!(job.run(&x)?.read()?, [3 + 2 * (200..240).sum::<u32>()]);
    }
    assert_eq!(gpu.stats().recordings, 0);
    Ok(())
}

#[test]
fn a_table_is_kept_once_and_other_constants_within_a_bound() -> Result<()> {
    let (gpu, builds) = (gpu(), Arc::new(AtomicU32::new(0)));
    let x = gpu.upload(&[3u32; 24])?;
    for (is_shared, rebuilds) in [(true, 0), (false, 1)] {
        let counter = builds.clone();
        let plan = Plan::new(move |p, x: Words| {
            counter.fetch_add(1, Ordering::Relaxed);
            algo::gather(p, &p.upload(&vec![if is_shared { 1 } else { x.len() as u32 }; MIB])?, &x)
        });
        let mut job = plan.job(&gpu);
        for len in 1..=24 {
            assert_eq!(
                job.run(x.slice(..len))?.read()?,
                vec![if is_shared { 1 } else { len as u32 }; len]
            );
        }
        assert_eq!(gpu.stats().bytes_in_use / MIB as u64, if is_shared { 4 } else { 16 });
        builds.store(0, Ordering::Relaxed);
        [1, 20].into_iter().try_for_each(|len| job.explain(x.slice(..len)).map(drop))?;
        assert_eq!(builds.load(Ordering::Relaxed), rebuilds);
    }
    Ok(())
}

#[test]
fn fusion_stops_where_the_scalars_grow_too_large() -> Result<()> {
    let gpu = gpu();
    let builder = Kernel::builder().each::<u32>("x").scalar::<[[u32; 4]; 32]>("w").returns::<u32>();
    let kernel = builder.wgsl("return x + w[31][3];")?;
    let plan = Plan::new(move |p, x: Words| {
        p.repeat(12, x, |x| p.call(&kernel, args! { x, w: [[1u32; 4]; 32] }))
    });
    let (mut job, x) = (plan.job(&gpu), gpu.upload(&[0])?);
    let explanation = job.explain(&x)?;
    assert_eq!((explanation.dispatches(), job.run(&x)?.read()?), (2, vec![12]), "{explanation}");
    Ok(())
}
