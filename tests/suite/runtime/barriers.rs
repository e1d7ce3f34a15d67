//! Where barriers go, and that the validation layer would notice a missing one.

use volten::args;
use volten_tests::gpu;

use super::{add, add_in_place, twice};

#[test]
fn a_barrier_stands_at_each_hazard_and_nowhere_else() {
    let (gpu, twice) = (gpu(), twice());
    let [mut a, mut b, mut c] = [(); 3].map(|()| gpu.zeros::<u32>(256).unwrap());
    gpu.wait().unwrap();
    macro_rules! expect {
        ($count:literal, $input:expr => $output:expr, $why:literal) => {
            let before = gpu.stats().barriers;
            gpu.run(&twice, args! { input: $input, output: $output }).unwrap();
            assert_eq!(gpu.stats().barriers - before, $count, $why);
        };
    }
    expect!(0, &a => &mut b, "all is settled");
    expect!(0, &a => &mut c, "two reads");
    expect!(1, &b => &mut a, "one barrier serves a read after a write and a write after a read");
    expect!(0, &b => &mut c, "that barrier served `c` too");
    gpu.flush().unwrap();
    expect!(1, &b => c.slice_mut(..128), "a submission's end is no barrier");
    expect!(0, &b => c.slice_mut(128..), "the halves do not overlap");
    // A slice that starts where no binding can would be copied first.
    let start = 128 - (gpu.device().limits.storage_alignment as usize / 4).max(4);
    expect!(1, c.slice(start..132) => &mut a, "this slice overlaps both");
    gpu.wait().unwrap();
    expect!(0, &a => &mut c, "a wait settles all before it");
}

#[test]
fn results_that_are_dropped_at_once_cost_few_barriers() {
    let (gpu, add) = (gpu(), add());
    let x = gpu.zeros::<u32>(1024).unwrap();
    for k in 0..1000u32 {
        gpu.call::<u32>(&add, args! { x: &x, k: k }).unwrap();
    }
    assert!(gpu.stats().barriers <= 3, "{:?}", gpu.stats());
}

#[test]
fn work_is_submitted_as_recording_goes_and_runs_once() {
    let (gpu, add) = (gpu(), add_in_place());
    let mut data = gpu.zeros::<u32>(4).unwrap();
    for _ in 0..300 {
        gpu.run(&add, args! { data: &mut data, k: 1u32 }).unwrap();
    }
    assert!((2..10).contains(&gpu.stats().submissions), "{:?}", gpu.stats());
    gpu.flush().unwrap();
    let submissions = gpu.stats().submissions;
    gpu.flush().and(gpu.wait()).and(gpu.wait()).unwrap();
    assert_eq!((gpu.stats().submissions, gpu.stats().dispatches), (submissions, 300));
    assert_eq!(data.read().unwrap(), [300; 4]);
}

#[test]
fn without_barriers_the_layer_objects() {
    for across_submissions in [false, true] {
        let ((gpu, messages), twice) = (gpu().split(), twice());
        let [a, mut b, mut c] = [(); 3].map(|()| gpu.zeros::<u32>(256).unwrap());
        gpu.wait().unwrap();
        // SAFETY: no result is trusted, and no address depends on one.
        unsafe { gpu.faults().drop_barriers() };
        // Seeing a fence signal would order the two dispatches, and rightly silence the layer.
        gpu.faults().stall_fences(true);
        gpu.run(&twice, args! { input: &a, output: &mut b }).unwrap();
        if across_submissions {
            gpu.flush().unwrap();
        }
        gpu.run(&twice, args! { input: &b, output: &mut c }).unwrap();
        gpu.flush().unwrap();
        let messages = messages.take();
        assert!(
            messages.iter().any(|text| text.contains("READ_AFTER_WRITE")),
            "{across_submissions}: {messages:?}"
        );
        assert_eq!(gpu.stats().validation_errors, messages.len() as u64);
    }
}

#[test]
fn a_buffer_that_is_bound_and_never_touched_is_no_hazard() {
    let builder = volten::Kernel::builder().output::<u32>("idle").input::<u32>("unread");
    let builder = builder.output::<u32>("counts").threads("counts");
    let gpu = gpu();
    for kernel in crate::builder::both(
        &builder,
        "fn main() { counts[gid.x] = arrayLength(&idle); }",
        "void main() { counts[gid.x] = 1 << 18; }",
    ) {
        let [mut idle, unread, mut counts] =
            [1 << 18, 1 << 18, 2].map(|len| gpu.zeros::<u32>(len).unwrap());
        for _ in 0..2 {
            let args = args! { idle: &mut idle, unread: &unread, counts: &mut counts };
            gpu.run(&kernel, args).unwrap();
            idle.fill(1).unwrap();
            gpu.copy(idle.slice(..2), &mut counts).unwrap();
        }
        gpu.run(&kernel, args! { idle: &mut idle, unread: &unread, counts: &mut counts }).unwrap();
        assert_eq!(counts.read().unwrap(), [1 << 18; 2]);
    }
}
