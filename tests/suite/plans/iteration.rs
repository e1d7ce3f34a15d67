//! Steps that repeat.

use volten::{Buffer, Kernel, Plan, Recorder, Result, Until, args};
use volten_tests::gpu;

use super::{Words, add};

#[test]
fn ping_pong_gives_the_same_eagerly_and_in_a_plan() {
    fn rotate<R: Recorder>(r: &R, x: Buffer<u32, R>, steps: usize) -> Result<Buffer<u32, R>> {
        let kernel = Kernel::builder().input::<u32>("old").output::<u32>("fresh").threads("old");
        let kernel = kernel.wgsl(
            "fn main(gid: vec3u) { if gid.x < 4u { fresh[gid.x] = old[(gid.x + 1u) % 4u]; } }",
        )?;
        r.ping_pong(steps, x, |from, to| r.run(&kernel, args! { old: from, fresh: to }))
    }
    let gpu = gpu();
    let x = gpu.upload(&[0, 1, 2, 3, 99]).unwrap();
    for (steps, expected) in [(0, [0, 1, 2, 3, 99]), (5, [1, 2, 3, 0, 99]), (6, [2, 3, 0, 1, 99])] {
        let planned = Plan::new(move |p, x: Words| rotate(p, x.try_clone()?, steps))
            .job(&gpu)
            .run(&x)
            .unwrap();
        let eager = rotate(&*gpu, x.try_clone().unwrap(), steps).unwrap();
        assert_eq!(gpu.read(&[planned, eager]).unwrap(), [expected; 2]);
    }
}

#[test]
fn feeding_the_output_back_settles_on_two_recordings() {
    let gpu = gpu();
    let mut job = Plan::new(|p, x: Words| add(p, &x, 1)).job(&gpu);
    let last = gpu.repeat(200, gpu.zeros(10).unwrap(), |x| job.run(x)).unwrap();
    assert_eq!(last.read().unwrap(), [200; 10]);
    assert_eq!(gpu.stats().recordings, 2);
}

#[test]
fn iteration_ends_at_the_first_test_that_passes_or_at_the_limit() {
    let gpu = gpu();
    let mut job = Plan::new(|p, x: Words| Ok((add(p, &x, 1)?, add(p, &x, 1)?))).job(&gpu);
    // The goal, how often to test and at most how long; then the steps and whether it passed.
    let cases = [
        (10, 1, 99, 10, true),
        (10, 4, 99, 12, true),
        (10, 4, 10, 10, true),
        (10, 4, 9, 9, false),
        (0, 4, 0, 0, false),
        (500, 7, 999, 504, true),
    ];
    for (goal, every, at_most, steps, passed) in cases {
        let until = Until::new(at_most, |count: &[u32]| count[0] >= goal).every(every);
        let finished = gpu.repeat_until(gpu.zeros(1).unwrap(), until, |x| job.run(x)).unwrap();
        assert_eq!((finished.steps, finished.passed), (steps, passed));
        assert_eq!(finished.state.read().unwrap(), [steps as u32]);
    }
    assert!(gpu.stats().recordings < 40, "{:?}", gpu.stats());
}
