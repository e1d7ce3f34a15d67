//! Loops inside a plan: long ones, and those that the device ends.

use std::sync::Arc;

use volten::{Buffer, Error, Format, Gpu, Plan, Planner, Recorder, Result, algo, args, closure};
use volten_tests::{gpu, gpu_with};

use super::{ADD, APPEND, Words, add, shift, shift_on_cpu};

/// How many operations a plan keeps.
fn kept(explanation: &volten::Explanation) -> usize {
    explanation.to_string().lines().filter(|line| line.contains("] -> [")).count()
}

#[test]
fn a_long_repeat_keeps_only_a_few_steps_and_fuses_those() -> Result<()> {
    let gpu = gpu();
    let mut job = Plan::new(|p, x: Words| p.repeat(100_003, x, |x| add(p, x, 2))).job(&gpu);
    let x = gpu.upload(&[1, 5])?;
    let explanation = job.explain(&x)?;
    assert!(kept(&explanation) < 30 && explanation.dispatches() < 4000, "{explanation}");
    let before = gpu.stats().dispatches;
    assert_eq!(job.run(&x)?.read()?, [200_007, 200_011]);
    assert_eq!(gpu.stats().dispatches - before, explanation.dispatches() as u64);
    Ok(())
}

#[test]
fn steps_that_differ_do_just_what_they_say() -> Result<()> {
    let (gpu, first) = (gpu(), vec![1, 2, 3]);
    let x = gpu.upload(&first)?;
    // In the first steps, in the first pass, in the second, at the start of a later one, and at the end.
    for odd in [0, 1, 100, 300, 500, 4200 - 264, 4199, usize::MAX] {
        let k = move |step| if step == odd { 9 } else { 1 };
        let plan = Plan::new(move |p, x: Words| {
            let (mut steps, mut saved) = (0.., Vec::new());
            let last = p.repeat(4200, x, |x| {
                let step = steps.next().unwrap();
                saved.extend((step == odd).then(|| shift(p, x, 0)).transpose()?);
                shift(p, x, k(step))
            })?;
            Ok((last, saved))
        });
        let after = |steps| (0..steps).fold(first.clone(), |x, step| shift_on_cpu(x, k(step)));
        let saved = Vec::from_iter((odd < 4200).then(|| shift_on_cpu(after(odd), 0)));
        let mut job = plan.job(&gpu);
        assert_eq!(gpu.read(&job.run(&x)?)?, (after(4200), saved), "{odd}");
        let explanation = job.explain(&x)?;
        assert!(explanation.temporary_bytes() <= 1024, "{odd}: {}", explanation.temporary_bytes());
        assert!(
            (1..3000).contains(&odd) || kept(&explanation) < 1100,
            "{odd}: {}",
            kept(&explanation)
        );
    }
    Ok(())
}

#[test]
fn a_loop_may_upload_nest_take_turns_and_run_step_by_step() -> Result<()> {
    fn work<R: Recorder>(
        r: &R,
        x: &Buffer<u32, R>,
        inner: impl Fn(&Buffer<u32, R>) -> Result<Buffer<u32, R>>,
    ) -> Result<Buffer<u32, R>> {
        let mut total = r.zeros::<u32>(1)?;
        let state = r.repeat(701, (x.try_clone()?, x.try_clone()?), |(old, new)| {
            let (table, _unused) = (r.upload(&[5u32, 7])?, shift(r, old, 0)?);
            let mixed =
                r.map((old, new), closure!(|(a, b): (u32, u32)| a ^ b ^ table[b as usize % 2]))?;
            r.update((&mut total, &algo::max(r, &mixed)?), closure!(|(total, it)| *total ^= it))?;
            Ok((new.try_clone()?, r.repeat(2, mixed, &inner)?))
        })?;
        let turned = r.ping_pong(2101, state.1, |from, to| r.copy(&shift(r, from, 3)?, to))?;
        r.map(&turned, closure!(|it| it ^ total[0]))
    }

    let gpu = gpu_with(|builder| builder.memory_budget(1 << 20));
    let x = gpu.upload(&Vec::from_iter(0..500))?;
    let expected = work(&*gpu, &x, |x| shift(&*gpu, x, 1))?.read()?;
    let inner = Plan::new(|p, x: Words| shift(p, &x, 1));
    let plan = Plan::new(move |p, x: Words| work(p, &x, |x| p.apply(&inner, x)));
    let explanation = plan.job(&gpu).explain(&x)?;
    assert_eq!(explanation.to_string().matches("loop of levels").count(), 2, "{explanation}");
    assert!(plan.job(&gpu).run(&x)?.read()? == expected);

    let before = gpu.trim().map(|()| gpu.stats())?;
    let _ballast = ballast(&gpu, (1 << 20) - before.bytes_reserved as usize - 8 * 2048)?;
    assert!(plan.job(&gpu).run(&x)?.read()? == expected);
    assert_eq!(gpu.stats().recordings, before.recordings);
    Ok(())
}

#[test]
fn inputs_that_a_loop_drops_are_not_its_temporaries() -> Result<()> {
    let gpu = gpu();
    let delay = Plan::new(|p, mut line: [Words; 3]| {
        p.repeat(4226, (), |()| {
            line[0] = add(p, &line[0], 1)?;
            line.rotate_left(1);
            Ok(())
        })?;
        Ok(line)
    });
    let inputs = [0, 10_000, 20_000].map(|it| gpu.upload(&[7, it]).unwrap());
    let lasts = |outputs: [Buffer<u32>; 3]| outputs.map(|it| it.read().unwrap().pop().unwrap());
    assert_eq!(lasts(delay.job(&gpu).run(&inputs)?), [21_408, 1409, 11_409]);
    let outer = Plan::new(move |p, line: [Words; 3]| {
        p.apply(&delay, line.each_ref().map(|it| it.slice(1..)))
    });
    assert_eq!(lasts(outer.job(&gpu).run(&inputs)?), [21_408, 1409, 11_409]);
    Ok(())
}

#[test]
fn state_that_only_the_next_step_reads_is_stored() -> Result<()> {
    let gpu = gpu();
    for is_reduced in [false, true] {
        let plan = Plan::new(move |p, mut total: Words| {
            let mut y = p.zeros::<u32>(1)?;
            p.loop_until(9, || {
                p.update(
                    (&mut y, &mut total),
                    closure!(|(y, total)| (*total, *y) = (*total + *y, 0)),
                )?;
                p.run(&ADD, args! { x: &total, k: 1u32, result: &mut y })?;
                let reduced = is_reduced.then(|| algo::max(p, &y)).transpose()?;
                p.map(reduced.as_ref().unwrap_or(&y), closure!(|y| u32::from(y > 50)))
            })
        });
        let mut total = gpu.zeros(1)?;
        assert_eq!((plan.job(&gpu).run(&mut total)?.read()?, total.read()?), (vec![7], vec![63]));
    }
    Ok(())
}

/// Takes just so many bytes.
pub(super) fn ballast(gpu: &Gpu, bytes: usize) -> Result<Vec<Buffer<u8>>> {
    gpu.wait().and_then(|()| gpu.trim())?;
    (8..32)
        .map(|bit| bytes & 1 << bit)
        .filter(|&size| size > 0)
        .map(|size| gpu.zeros(size))
        .collect()
}

/// Counts `left` down, and changes the rest of the state in every way that a step can.
fn count_down<R: Recorder>(
    r: &R,
    at_most: usize,
    state: &mut [Buffer<u32, R>; 4],
) -> Result<Buffer<u32, R>> {
    let [left, digits, copied, filled] = state;
    r.loop_until(at_most, || {
        r.update(&mut *left, closure!(|it| *it -= 1))?;
        r.run(&APPEND, args! { x: digits.slice_mut(1..), k: &*left }.threads_from(&*left))?;
        r.copy(&shift(r, copied, 1)?, &mut *copied)?;
        r.copy(&*left, copied.slice_mut(3..4))?;
        let mut bytes = filled.slice_mut(..).cast::<u8>()?;
        bytes.slice_mut(1..2).fill(4)?;
        bytes.slice_mut(2..3).write(&[6])?;
        r.update(&mut *filled, closure!(|it| *it += 0x0101_0101))?;
        r.map(&*left, closure!(|it| u32::from(it == 0)))
    })
}

#[test]
fn a_loop_ends_at_the_very_step_at_which_its_condition_holds() -> Result<()> {
    for is_checked in [false, true] {
        let gpu = &*gpu_with(|builder| builder.checked(is_checked).memory_budget(1 << 20));
        let state = |left| {
            [vec![left], vec![0; 50], vec![1, 2, 3, 4, 5], vec![0]]
                .map(|it| gpu.upload(&it).unwrap())
        };
        for at_most in [0, 1, 7, 40, u32::MAX as usize] {
            let mut job =
                Plan::new(move |p, mut state: [Words; 4]| count_down(p, at_most, &mut state))
                    .job(gpu);
            for left in [1, 2, 7, 33] {
                let (mut eager, mut planned) = (state(left), state(left));
                let steps = [count_down(gpu, at_most, &mut eager)?, job.run(&mut planned)?];
                assert_eq!(gpu.read(&steps)?, [[left.min(at_most as u32)]; 2]);
                assert_eq!(gpu.read(&planned)?, gpu.read(&eager)?, "{left} of {at_most}");
            }
        }
    }
    Ok(())
}

#[test]
#[cfg(target_pointer_width = "64")]
fn more_steps_than_the_count_can_hold_are_refused() {
    let gpu = gpu();
    let result = gpu.loop_until(1 << 32, || gpu.upload(&[1]));
    assert!(
        matches!(result, Err(volten::Error::Limit { needed: 0x1_0000_0000, .. })),
        "{result:?}"
    );
}

#[test]
fn a_loop_that_ends_early_runs_step_by_step_where_memory_is_short() -> Result<()> {
    let gpu = gpu_with(|builder| builder.memory_budget(1 << 20));
    let plan = Plan::new(|p, mut x: Words| {
        p.loop_until(100, || {
            let sums = [1, 2, 3].map(|seed| {
                algo::random_bits(p, seed, 8192).and_then(|it| algo::argmin(p, it.slice(..1)))
            });
            for zero in sums {
                p.update((&mut x, &zero?), closure!(|(x, zero)| *x += zero + 1))?;
            }
            p.map(&x, closure!(|x| u32::from(x >= 10)))
        })
    });
    let (_ballast, mut x) = (ballast(&gpu, (1 << 20) - (40 << 10))?, gpu.zeros(1)?);
    assert_eq!((plan.job(&gpu).run(&mut x)?.read()?, x.read()?), (vec![4], vec![12]));
    assert_eq!(gpu.stats().recordings, 0);
    Ok(())
}

#[test]
fn a_step_that_cannot_be_repeated_on_the_device_is_an_error() -> Result<()> {
    type Step = fn(&Planner, &mut [Words; 2]) -> Result<()>;
    let cases: [(Step, &str); 4] = [
        (|p, [a, _]| add(p, a, 1).map(|new| *a = new), "keeps a buffer"),
        (
            |p, all| p.run(&APPEND, args! { x: &mut all[0], k: 1u32 }).map(|()| all.swap(0, 1)),
            "other calls",
        ),
        (|p, _| p.loop_until(2, || p.zeros(1)).map(drop), "another in it"),
        (|p, [a, _]| p.run(&APPEND, args! { x: a }), "`k`"),
    ];
    let gpu = gpu();
    for (step, expected) in cases {
        let plan = Plan::new(move |p, ()| {
            let mut state = [p.zeros(1)?, p.zeros(1)?];
            p.loop_until(9, || step(p, &mut state).and_then(|()| p.zeros(1)))
        });
        let error = plan.job(&gpu).run(()).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
    let keeps_late = Plan::new(|p, ()| {
        let mut made = Vec::new();
        p.loop_until(9, || {
            made.push(Some(p.zeros::<u32>(1)?).filter(|_| !made.is_empty()));
            p.zeros(1)
        })
    });
    assert!(keeps_late.job(&gpu).run(()).is_err_and(|error| error.to_string().contains("keeps")));
    let clears = Plan::new(|p, ()| {
        let mut image = p.image(Format::R8, [1, 1])?;
        p.loop_until(9, || image.fill([1.0; 4]).and_then(|()| p.zeros(1)))
    });
    assert!(clears.job(&gpu).run(()).is_err_and(|error| error.to_string().contains("image")));
    assert!(matches!(gpu.loop_until(9, || gpu.zeros(2)), Err(Error::Argument { .. })));

    // A step may capture, and a loop that nothing needs is dropped.
    let one = Arc::new(gpu.upload(&[1u32])?);
    let plan = Plan::new(move |p, ()| {
        p.loop_until(u32::MAX as usize, || p.zeros(1))?;
        p.loop_until(9, || p.capture(&one))
    });
    assert_eq!(plan.job(&gpu).run(())?.read()?, [1]);
    Ok(())
}
