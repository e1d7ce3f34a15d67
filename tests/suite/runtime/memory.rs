//! Memory stays bounded, and running out of it is an error that loses nothing.

use volten::{Error, Fallback, args};
use volten_tests::{gpu, gpu_with};

use super::{add_in_place, shader};

const MIB: usize = 1 << 20;

#[test]
fn a_loop_of_buffers_that_never_waits_levels_off() {
    let (gpu, add) = (gpu(), add_in_place());
    let mut most = 0;
    for _ in 0..20_000 {
        let mut buffer = gpu.zeros::<u32>(200 << 8).unwrap();
        gpu.run(&add, args! { data: &mut buffer, k: 1u32 }.threads(1)).unwrap();
        let stats = gpu.stats();
        most = most.max(stats.bytes_reserved + stats.bytes_staging);
    }
    assert!(most < 80 * MIB as u64, "{most}");
    assert_eq!(gpu.stats().bytes_in_use, 0);
}

#[test]
fn a_loop_of_ever_larger_uploads_levels_off() {
    let gpu = gpu_with(|builder| builder.fallback(Fallback::Staging));
    let data = vec![1u8; 24 * MIB];
    for len in (MIB..=data.len()).step_by(MIB / 3) {
        drop(gpu.upload(&data[..len]).unwrap());
        let stats = gpu.stats();
        assert!(stats.bytes_reserved.max(stats.bytes_staging) < 160 * MIB as u64, "{stats:?}");
    }
    gpu.trim().unwrap();
    assert_eq!((gpu.stats().bytes_reserved, gpu.stats().bytes_staging), (0, 0));
}

#[test]
fn a_loop_of_kernels_that_never_waits_keeps_no_dead_pipeline() {
    let gpu = gpu();
    let mut data = gpu.zeros::<u32>(1).unwrap();
    for k in 0..500 {
        let declaration = "@group(0) @binding(0) var<storage, read_write> data: u32;";
        let kernel = shader(declaration, &format!("if i == 0u {{ data += {k}u; }}"));
        gpu.run(&kernel, args! { data: &mut data }).unwrap();
        assert_eq!(gpu.stats().pipelines, 1);
    }
    assert_eq!(data.read().unwrap(), [(0..500).sum::<u32>()]);
    assert_eq!(gpu.stats().pipelines, 0);
}

#[test]
fn descriptor_pools_take_ten_thousand_different_bindings() {
    let (gpu, add) =
        (gpu_with(|builder| builder.fallback(Fallback::DescriptorPools)), add_in_place());
    let stride = gpu.device().limits.storage_alignment as usize / 4;
    let mut buffers: Vec<_> = (0..100).map(|_| gpu.zeros::<u32>(100 * stride).unwrap()).collect();
    for i in 0..10_000 {
        let slot = buffers[i % 100].slice_mut(i / 100 * stride..i / 100 * stride + 1);
        gpu.run(&add, args! { data: slot, k: i as u32 }).unwrap();
    }
    for (buffer, first) in buffers.iter().zip(0..) {
        assert!(
            buffer.read().unwrap().into_iter().step_by(stride).eq((first..10_000).step_by(100))
        );
    }
}

#[test]
fn memory_that_goes_unused_returns_to_the_driver() {
    let gpu = gpu();
    drop(gpu.zeros::<u32>(MIB).unwrap());
    let reserved_after_three_waits = |milliseconds_each| {
        gpu.faults().step_clock(std::time::Duration::from_millis(milliseconds_each));
        (0..3).try_for_each(|_| gpu.wait()).unwrap();
        gpu.stats().bytes_reserved
    };
    assert!(reserved_after_three_waits(400) >= 4 * MIB as u64);
    assert_eq!(reserved_after_three_waits(2000), 0);
}

#[test]
fn an_impossible_size_is_refused() {
    let gpu = gpu();
    let heap = gpu.device().limits.memory_bytes as usize;
    for len in [heap / 4 + 1, isize::MAX as usize / 4, usize::MAX / 4 + 1, usize::MAX] {
        assert!(matches!(gpu.zeros::<u32>(len), Err(Error::OutOfMemory { .. })), "{len}");
    }
    assert_eq!((gpu.stats().submissions, gpu.stats().bytes_reserved), (0, 0));
    assert_eq!(gpu.zeros::<u32>(1).unwrap().read().unwrap(), [0]);
}

#[test]
fn the_budget_bounds_memory_and_all_of_it_can_be_used() {
    const BUDGET: usize = 21 * MIB + 256;
    let (gpu, add) = (gpu_with(|builder| builder.memory_budget(BUDGET as u64)), add_in_place());
    let kept = gpu.upload(&[7u32]).unwrap();
    // Each fits only once the one before has finished and been freed.
    for mib in [12, 21, 15, 21, 21] {
        let mut buffer = gpu.zeros::<u32>(mib * MIB / 4).unwrap();
        gpu.run(&add, args! { data: &mut buffer, k: 1u32 }.threads(1)).unwrap();
        let error = gpu.zeros::<u8>(10 * MIB).unwrap_err();
        assert!(
            matches!(error, Error::OutOfMemory { .. }) && error.to_string().contains("budget"),
            "{error}"
        );
        assert!(gpu.stats().bytes_reserved <= BUDGET as u64);
        assert_eq!(gpu.stats().bytes_in_use, (mib * MIB + 4) as u64);
    }
    assert_eq!(kept.read().unwrap(), [7]);
}
