//! What can go wrong in a plan is an error, after which the `Gpu` and the job still work.

use std::sync::{Arc, Mutex, OnceLock};

use volten::{ArgumentProblem as Problem, Error, Kernel, Param, Plan, Recorder, args};
use volten_sys::Fault;
use volten_tests::gpu;

use super::{ADD, APPEND, Words, add};
use crate::runtime::blames;

#[test]
fn a_builder_that_fails_or_panics_is_tried_again_next_time() {
    let gpu = gpu();
    let plan = Plan::new(|p, x: Words| {
        assert!(x.len() != 1, "one is too few");
        p.call::<u32>(&ADD, args! { x: &x, k: x.slice(2..) })
    });
    let mut job = plan.named("fussy").job(&gpu);
    let mut run = |len| job.run(&gpu.upload(&vec![1; len]).unwrap());
    for _ in 0..2 {
        assert_eq!(
            run(1).unwrap_err().with_location(None).to_string(),
            "plan `fussy`: its builder panicked: one is too few"
        );
        blames(run(2), "k", Problem::Size);
        assert_eq!(run(3).unwrap().read().unwrap(), [2; 3]);
    }
}

#[test]
fn shapes_that_do_not_match_are_an_error() {
    let gpu = gpu();
    let sum = Kernel::builder()
        .each::<u32>("a")
        .each::<u32>("b")
        .returns::<u32>()
        .wgsl("return a + b;")
        .unwrap();
    let plan = Plan::new(move |p, [a, b]: [Words; 2]| p.call::<u32>(&sum, args! { a: &a, b: &b }));
    let (two, three) = (gpu.zeros(2).unwrap(), gpu.zeros(3).unwrap());
    assert!(matches!(plan.job(&gpu).run([&two, &three]), Err(Error::Threads { .. })));
}

#[test]
fn a_handle_is_of_no_use_outside_its_plan() {
    let gpu = gpu();
    let (x, leaked) = (gpu.upload(&[1]).unwrap(), Arc::new(Mutex::new(Vec::<Words>::new())));
    let (sink, source, last) = (leaked.clone(), leaked.clone(), leaked.clone());
    let leak = Plan::new(move |p, x: Words| {
        add(p, &x, 1).map(|sum| sink.lock().unwrap().extend([sum, x]))
    });
    leak.job(&gpu).run(&x).unwrap();

    assert!(matches!(leaked.lock().unwrap()[0].fill(1), Err(Error::Plan { .. })));
    let uses = Plan::new(move |p, ()| add(p, &source.lock().unwrap()[0], 1));
    blames(uses.job(&gpu).run(()), "x", Problem::Foreign);
    let returns = Plan::new(move |_, ()| Ok(last.lock().unwrap().remove(0)));
    blames(returns.job(&gpu).run(()), "output 0", Problem::Foreign);
    assert_eq!(add(&*gpu, &x, 1).unwrap().read().unwrap(), [2]);
}

#[test]
fn an_input_must_be_this_gpus_and_lent_for_what_the_plan_does() {
    let (gpu, other) = (gpu(), gpu());
    let append =
        Plan::new(|p, (k, mut x): (Param<u32>, Words)| p.run(&APPEND, args! { x: &mut x, k: &k }));
    let mut x = gpu.upload(&[1]).unwrap();
    blames(append.job(&gpu).run((1, &x)), "input 1", Problem::ReadOnly);
    blames(append.job(&other).run((1, &mut x)), "input 1", Problem::Foreign);
    blames(append.job(&gpu).run((&gpu.zeros::<u32>(2).unwrap(), &mut x)), "k", Problem::Size);
    blames(other.read(&[&x]), "0", Problem::Foreign);
    let outer = Plan::new(move |p, x: Words| p.apply(&append, (1, &x)));
    blames(outer.job(&gpu).run(&mut x), "an input", Problem::ReadOnly);
    assert_eq!(x.read().unwrap(), [1]);
}

#[test]
fn a_plan_that_applies_itself_without_end_is_an_error() {
    static ENDLESS: OnceLock<Plan<(), ()>> = OnceLock::new();
    let plan = ENDLESS.get_or_init(|| Plan::new(|p, ()| p.apply(ENDLESS.wait(), ())));
    assert!(matches!(plan.job(&gpu()).run(()), Err(Error::Plan { .. })));
}

#[test]
fn whichever_call_runs_out_of_memory_a_run_happens_once_or_not_at_all() {
    let (gpu, mut failures) = (gpu(), 0);
    let plan = Plan::new(|p, (mut x, k): (Words, Param<u32>)| {
        p.run(&APPEND, args! { x: &mut x, k: &k })?;
        add(p, &x.try_clone()?, 1)
    });
    for calls in 0..40 {
        gpu.trim().unwrap();
        let (mut job, mut x) = (plan.job(&gpu), gpu.upload(&[1]).unwrap());
        gpu.faults().fail_after(calls, Fault::OutOfHostMemory);
        let result = job.run((&mut x, 2)).unwrap_or_else(|error| {
            assert!(matches!(error, Error::OutOfMemory { .. }), "{error}");
            failures += 1;
            job.run((&mut x, 2)).unwrap()
        });
        gpu.faults().cancel();
        assert_eq!(gpu.read(&[result, x]).unwrap(), [[13], [12]]);
    }
    assert!(failures >= 4, "{failures}");
}

#[test]
fn a_builder_can_give_an_error_of_its_own() {
    let gpu = gpu();
    let plan = Plan::new(
        |_, x: Words| if x.len() == 2 { Ok(x) } else { Err(Error::other("a pair, please")) },
    );
    let (mut job, x) = (plan.job(&gpu), gpu.upload(&[1, 2, 3]).unwrap());
    assert_eq!(job.run(&x).unwrap_err().to_string(), "a pair, please");
    assert_eq!(job.run(x.slice(1..)).unwrap().read().unwrap(), [2, 3]);
}

#[test]
fn a_handle_that_a_nested_plan_keeps_cannot_alias_a_write() {
    let (gpu, kept) = (gpu(), Arc::new(Mutex::new(None)));
    let keeper = kept.clone();
    let inner = Plan::new(move |_, x: Words| {
        *keeper.lock().unwrap() = Some(x);
        Ok(())
    });
    let reverse = Kernel::builder().input::<u32>("x").returns::<u32>();
    let reverse = reverse.wgsl("return x[3u - gid.x];").unwrap();
    let outer = |way| {
        let (inner, kept, reverse) = (inner.clone(), kept.clone(), reverse.clone());
        Plan::new(move |p, mut x: Words| {
            p.apply(&inner, &x)?;
            let twin = kept.lock().unwrap().take().unwrap();
            match way {
                0 => p.run(&reverse, args! { x: &twin, result: &mut x }),
                1 => p.copy(twin.slice(..3), x.slice_mut(1..)),
                _ => p.copy(twin.slice(..2), x.slice_mut(2..)),
            }
        })
        .job(&gpu)
    };
    let mut x = gpu.upload(&[1u32, 2, 3, 4]).unwrap();
    for way in 0..2 {
        assert!(matches!(outer(way).run(&mut x), Err(Error::Plan { .. })), "{way}");
    }
    assert_eq!(x.read().unwrap(), [1, 2, 3, 4]);
    outer(2).run(&mut x).unwrap();
    assert_eq!(x.read().unwrap(), [1, 2, 1, 2], "parts that do not overlap are no fault");
}
