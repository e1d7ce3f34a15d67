//! Timeouts and a lost device.

use std::time::Duration;

use volten::{Error, args};
use volten_sys::Fault;
use volten_tests::{TestGpu, gpu, gpu_with};

use super::{add, add_in_place};

/// A `Gpu` whose waits never block.
fn impatient() -> TestGpu {
    gpu_with(|builder| builder.wait_timeout(Duration::ZERO))
}

/// Repeats what has timed out.
fn patiently<T>(mut attempt: impl FnMut() -> volten::Result<T>) -> T {
    loop {
        match attempt() {
            Err(Error::Timeout { .. }) => std::thread::sleep(Duration::from_millis(1)),
            result => return result.unwrap(),
        }
    }
}

#[test]
fn a_timeout_is_not_completion() {
    let (gpu, add) = (impatient(), add());
    gpu.faults().stall_fences(true);
    let x = gpu.upload(&[1u32; 1000]).unwrap();
    let result = gpu.call::<u32>(&add, args! { x: &x, k: 1u32 }).unwrap();
    let snapshot = result.read_later().unwrap();
    drop(x);
    let reserved = gpu.stats().bytes_reserved;
    for attempt in [gpu.wait(), gpu.trim(), result.read().map(drop), snapshot.wait().map(drop)] {
        assert!(matches!(attempt, Err(Error::Timeout { .. })), "{attempt:?}");
    }
    assert_eq!(gpu.stats().bytes_reserved, reserved, "the dropped buffer is still parked");

    gpu.faults().stall_fences(false);
    assert_eq!(patiently(|| snapshot.wait()), [2; 1000]);
    patiently(|| gpu.trim());
    assert!(gpu.stats().bytes_reserved < reserved);
}

#[test]
fn work_in_flight_is_bounded() {
    let (gpu, add) = (impatient(), add_in_place());
    let mut data = gpu.zeros::<u32>(1).unwrap();
    gpu.faults().stall_fences(true);
    let mut step = || gpu.run(&add, args! { data: &mut data, k: 1u32 }).and_then(|()| gpu.flush());
    let accepted = (0..1000).take_while(|_| step().is_ok()).count() as u32;
    assert!(matches!(step(), Err(Error::Timeout { .. })) && accepted > 16, "{accepted}");
    gpu.faults().stall_fences(false);
    let snapshot = patiently(|| data.read_later());
    assert_eq!(patiently(|| snapshot.wait()), [accepted]);
}

#[test]
fn a_read_waits_for_nothing_queued_after_it() {
    let (gpu, add) = (gpu(), add_in_place());
    let mut data = gpu.zeros::<u32>(1).unwrap();
    let snapshot = data.read_later().unwrap();
    gpu.run(&add, args! { data: &mut data, k: 1u32 }).unwrap();
    let submissions = gpu.stats().submissions;
    assert_eq!(snapshot.wait().unwrap(), [0]);
    assert_eq!(gpu.stats().submissions, submissions, "the later dispatch was not even submitted");
}

#[test]
fn after_a_lost_device_every_call_says_so() {
    let (gpu, add) = (gpu(), add());
    let mut x = gpu.upload(&[1u32]).unwrap();
    let result = gpu.call::<u32>(&add, args! { x: &x, k: 1u32 }).unwrap();
    let snapshot = result.read_later().unwrap();
    let reserved = gpu.stats().bytes_reserved;
    gpu.faults().fail_after(0, Fault::DeviceLost);
    assert!(matches!(gpu.wait(), Err(Error::DeviceLost)));
    gpu.faults().cancel();

    let attempts = [
        result.read().map(drop),
        snapshot.wait().map(drop),
        snapshot.is_ready().map(drop),
        x.write(&[2]),
        gpu.call::<u32>(&add, args! { x: &x, k: 1u32 }).map(drop),
        gpu.zeros::<u32>(1).map(drop),
        gpu.flush(),
        gpu.trim(),
    ];
    assert!(
        attempts.iter().all(|attempt| matches!(attempt, Err(Error::DeviceLost))),
        "{attempts:?}"
    );
    drop((x, result));
    assert_eq!(gpu.stats().bytes_reserved, reserved);
}

#[test]
fn a_call_on_an_unaligned_slice_is_queued_whole_or_not_at_all() {
    let (gpu, add) = (impatient(), add_in_place());
    let mut data = gpu.zeros::<u32>(2).unwrap();
    gpu.faults().stall_fences(true);
    (0..127)
        .try_for_each(|_| {
            gpu.copy(&gpu.zeros::<u32>(1)?, data.slice_mut(..1)).and_then(|()| gpu.flush())
        })
        .unwrap();
    // Enough work to fill a batch, so that the dispatch itself reaches the bound.
    let work = gpu.device().limits.max_submission_work;
    let mut run = || gpu.run(&add, args! { data: data.slice_mut(1..), k: 1u32 }.work(work));
    run().unwrap();
    assert!(matches!(run(), Err(Error::Timeout { .. })));
    gpu.faults().stall_fences(false);
    let snapshot = patiently(|| data.read_later());
    assert_eq!((patiently(|| snapshot.wait()), gpu.stats().dispatches), (vec![0, 1], 1));
}
