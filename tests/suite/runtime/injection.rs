//! One program, with each of its fallible Vulkan calls failing in turn.
//!
//! The validation layer objects to freeing what is in use, and lists what leaks when the device goes.

use std::sync::LazyLock;
use std::time::Duration;

use volten::{
    DeviceKind, Error, Fallback, Format, Gpu, Handle, Kernel, Plan, Recorder, Result, Vendor, args,
};
use volten_sys::{Fault, Faults};
use volten_tests::{Messages, TestGpu, gpu, gpu_with};

use super::add_in_place;

/// Enough for the transfer queue.
const LONG: usize = 1 << 18;

/// One `Gpu` after another runs these.
static KERNELS: LazyLock<[Kernel; 2]> = LazyLock::new(kernels);

fn kernels() -> [Kernel; 2] {
    let double = Kernel::builder().each_pixel("p").returns_image(Format::R32F);
    [add_in_place(), double.wgsl("return p * 2.0;").unwrap()]
}

fn open(timeout: Duration) -> TestGpu {
    // A wait that polled would make any number of calls.
    gpu_with(|builder| {
        let builder = builder.fallback(Fallback::Staging).fallback(Fallback::DescriptorPools);
        builder.spin(Duration::ZERO).wait_timeout(timeout)
    })
}

/// Tries each step again for as long as `recover` says so, and checks every result.
fn program(
    gpu: &Gpu,
    [add, double]: &[Kernel; 2],
    mut recover: impl FnMut(Error) -> Result<()>,
) -> Result<()> {
    macro_rules! step {
        ($attempt:expr) => {
            loop {
                match $attempt {
                    Ok(value) => break value,
                    Err(error) => recover(error)?,
                }
            }
        };
    }
    let mut data = step!(gpu.upload(&[1u32; 8]));
    step!(gpu.run(add, args! { data: &mut data, k: 1u32 }));
    let (mut host, mut long) = (step!(gpu.host_buffer::<u32>(LONG)), step!(gpu.zeros::<u32>(LONG)));
    step!(host.as_mut_slice().map(|words| words.fill(7)));
    let profiler = step!(gpu.profiler());
    step!(long.write_from_host(&host));
    step!(gpu.copy(long.slice(..2), data.slice_mut(1..3)));
    drop((long, host));
    let kernel = add.clone();
    let plan = Plan::new(move |p, x: Handle<u32>| {
        let mut copy = x.try_clone()?;
        p.run(&kernel, args! { data: &mut copy, k: 10u32 })?;
        copy.slice(..4).to_buffer()
    });
    let mut job = plan.job(gpu);
    let result = step!(job.run(&data));
    let image = step!(gpu.upload_image(Format::R32F, [2, 1], &[1.0f32, 2.0]));
    let doubled = step!(gpu.call_image(double, args! { p: &image }));
    drop((job, image));
    let mut reads = (step!(result.read_later()), step!(doubled.read_later::<f32>()));
    assert_eq!(step!(pollster::block_on(&mut reads.0)), [12, 17, 17, 12]);
    assert_eq!(step!(reads.1.wait()), [2.0, 4.0]);
    let events = step!(profiler.profile()).events().to_vec();
    assert_eq!(events.iter().filter(|event| event.plan.is_some()).count(), 3, "the job ran once");
    let last = step!(data.read_later());
    assert_eq!(step!(last.wait()), [2, 7, 7, 2, 2, 2, 2, 2]);
    Ok(())
}

/// Every call on a software device, and a sample of them on a GPU, where each round is slow.
fn turns() -> impl Iterator<Item = u64> {
    (0..).step_by(if gpu().device().kind == DeviceKind::Software { 1 } else { 7 })
}

/// Gives the number of rounds in which the user saw the fault.
fn survive(fault: Fault, timeout: Duration, is_expected: fn(&Error) -> bool) -> usize {
    let (gpu, mut seen) = (open(timeout), 0);
    let settle = || gpu.wait_later().and_then(|end| end.wait_timeout(Duration::MAX)).unwrap();
    let kept = gpu.upload(&[5u32; 3]).unwrap();
    for calls in turns() {
        // With new kernels and nothing cached, a round makes every sort of object.
        let kernels = kernels();
        settle();
        gpu.trim().unwrap();
        gpu.faults().fail_after(calls, fault);
        let mut errors = 0;
        let recover = |error| {
            assert!(is_expected(&error), "call {calls}: {error}");
            errors += 1;
            gpu.faults().stall_fences(false);
            Ok(())
        };
        program(&gpu, &kernels, recover).unwrap();
        assert!(
            errors <= 1 || fault == Fault::Stall,
            "call {calls}: one fault gave {errors} errors"
        );
        seen += errors.min(1);
        assert_eq!(gpu.stats().bytes_in_use, 12, "call {calls}");
        // In this order, since the thread that wakes futures may still run into the fault.
        let is_last = gpu.faults().cancel();
        gpu.faults().stall_fences(false);
        if is_last {
            break;
        }
    }
    assert_eq!(kept.read_later().unwrap().wait_timeout(Duration::MAX).unwrap(), [5; 3]);
    drop(kept);
    settle();
    gpu.trim().unwrap();
    let stats = gpu.stats();
    assert_eq!([stats.bytes_reserved, stats.bytes_staging, stats.bytes_pinned], [0; 3]);
    // volten's own kernels for copies and fills live on.
    assert_eq!(stats.pipelines, if gpu.device().vendor == Vendor::Nvidia { 2 } else { 0 });
    seen
}

#[test]
fn after_any_call_runs_out_of_memory_nothing_is_lost_or_repeated() {
    for fault in [Fault::OutOfHostMemory, Fault::OutOfDeviceMemory] {
        assert!(
            survive(fault, Duration::MAX, |error| matches!(error, Error::OutOfMemory { .. })) > 5
        );
    }
}

#[test]
fn after_a_timeout_at_any_point_the_work_still_finishes() {
    assert!(
        survive(Fault::Stall, Duration::from_millis(5), |error| matches!(
            error,
            Error::Timeout { .. }
        )) > 5
    );
}

#[test]
fn a_device_lost_at_any_call_is_reported_and_a_new_one_works() {
    for calls in turns() {
        let gpu = open(Duration::MAX);
        let mut earlier = gpu.zeros::<u32>(1).unwrap();
        let future = earlier.read_later().unwrap();
        gpu.faults().fail_after(calls, Fault::DeviceLost);
        let Err(error) = program(&gpu, &KERNELS, Err) else {
            return assert!(calls > 50, "{calls}");
        };
        let later = [Err(error), pollster::block_on(future).map(drop), earlier.fill(1), gpu.wait()];
        assert!(
            later.iter().all(|it| matches!(it, Err(Error::DeviceLost))),
            "call {calls}: {later:?}"
        );
    }
}

#[test]
fn a_device_that_fails_to_open_leaves_nothing_behind() {
    let messages = Messages::default();
    for calls in 0.. {
        Faults::fail_while_opening(calls, Fault::OutOfHostMemory);
        match messages.builder().build() {
            Err(error) => {
                assert!(matches!(error, Error::OutOfMemory { .. }), "call {calls}: {error}")
            }
            Ok(gpu) => return assert!(gpu.faults().cancel() && calls > 10, "{calls}"),
        }
    }
}
