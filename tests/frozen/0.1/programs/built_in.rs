//! The kernels and the sources that volten-shaders exports.

use volten::{Kernel, args};

use crate::support::{Outcome, gpu};

#[test]
fn every_kernel_loads() -> Outcome {
    for bytes in KERNELS {
        // SAFETY: volten saved them.
        assert!(!unsafe { Kernel::from_bytes(bytes) }?.name().is_empty());
    }
    Ok(())
}

#[test]
fn indirect_turns_counts_into_sizes() -> Outcome {
    let gpu = gpu()?;
    // SAFETY: volten saved it.
    let kernel = unsafe { Kernel::from_bytes(volten_shaders::INDIRECT) }?;
    let (counts, mut sizes) = (gpu.upload(&[10u32, 3])?, gpu.zeros::<u32>(6)?);
    let args = args! {
        counts: &counts,
        sizes: &mut sizes,
        per_group: [4u32, 1, 1],
        max_groups: [100u32, 2, 100],
        unit: [1u32; 3],
        axes: 2u32,
        linear: 0u32,
        stride: 3u32,
    };
    gpu.run(&kernel, args.threads(1))?;
    assert_eq!(sizes.read()?, [3, 2, 1, 10, 2, 1]);
    Ok(())
}

#[test]
fn the_generators_sources_are_voltens() {
    let sources: [&str; 2] = [volten_shaders::PHILOX_GLSL, volten_shaders::PHILOX_WGSL];
    assert_eq!(sources, [volten::algo::PHILOX_GLSL, volten::algo::PHILOX_WGSL]);
}

const KERNELS: &[&[u8]] = &[
    volten_shaders::CLEAR,
    volten_shaders::EXTREME_32,
    volten_shaders::EXTREME_32_PORTABLE,
    volten_shaders::EXTREME_64,
    volten_shaders::EXTREME_64_PORTABLE,
    volten_shaders::HISTOGRAM_LARGE,
    volten_shaders::HISTOGRAM_PORTABLE,
    volten_shaders::INDIRECT,
    volten_shaders::MATMUL_ADD,
    volten_shaders::MATMUL_DIRECT_F16,
    volten_shaders::MATMUL_DIRECT_F32,
    volten_shaders::MATMUL_PIPELINED_16_NN,
    volten_shaders::MATMUL_PIPELINED_16_NT,
    volten_shaders::MATMUL_PIPELINED_16_TN,
    volten_shaders::MATMUL_PIPELINED_16_TT,
    volten_shaders::MATMUL_PIPELINED_8_NN,
    volten_shaders::MATMUL_PIPELINED_8_NT,
    volten_shaders::MATMUL_PIPELINED_8_TN,
    volten_shaders::MATMUL_PIPELINED_8_TT,
    volten_shaders::MATMUL_SUBGROUP_16_BY_32,
    volten_shaders::MATMUL_SUBGROUP_16_BY_64,
    volten_shaders::MATMUL_SUBGROUP_8_BY_8,
    volten_shaders::MATMUL_TILED_LARGE_F16,
    volten_shaders::MATMUL_TILED_LARGE_F32,
    volten_shaders::MATMUL_TILED_SMALL_F16,
    volten_shaders::MATMUL_TILED_SMALL_F32,
    volten_shaders::MATMUL_WORKGROUP_NN,
    volten_shaders::MATMUL_WORKGROUP_NT,
    volten_shaders::MATMUL_WORKGROUP_TN,
    volten_shaders::MATMUL_WORKGROUP_TT,
    volten_shaders::RANDOM_BITS,
    volten_shaders::RANDOM_NORMAL,
    volten_shaders::RANDOM_UNIFORM,
    volten_shaders::SCAN_F32,
    volten_shaders::SCAN_F32_PORTABLE,
    volten_shaders::SCAN_F64,
    volten_shaders::SCAN_F64_PORTABLE,
    volten_shaders::SCAN_U32,
    volten_shaders::SCAN_U32_PORTABLE,
    volten_shaders::SCAN_U64,
    volten_shaders::SCAN_U64_PORTABLE,
    volten_shaders::SELECT_U32,
    volten_shaders::SELECT_U32_PORTABLE,
    volten_shaders::SELECT_U8,
    volten_shaders::SELECT_U8_PORTABLE,
    volten_shaders::SORT_COUNT_32,
    volten_shaders::SORT_COUNT_64,
    volten_shaders::SORT_PORTABLE_KEYS,
    volten_shaders::SORT_PORTABLE_PAIRS,
    volten_shaders::SORT_SWEEP_32,
    volten_shaders::SORT_SWEEP_32_PAIRS,
    volten_shaders::SORT_SWEEP_32_PAIRS_WIDE,
    volten_shaders::SORT_SWEEP_32_WIDE,
    volten_shaders::SORT_SWEEP_64,
    volten_shaders::SORT_SWEEP_64_PAIRS,
    volten_shaders::SORT_SWEEP_64_PAIRS_WIDE,
    volten_shaders::SORT_SWEEP_64_WIDE,
    volten_shaders::SUM_DOT_F32,
    volten_shaders::SUM_DOT_F32_PORTABLE,
    volten_shaders::SUM_DOT_F64,
    volten_shaders::SUM_DOT_F64_PORTABLE,
    volten_shaders::SUM_DOT_U32,
    volten_shaders::SUM_DOT_U32_PORTABLE,
    volten_shaders::SUM_DOT_U64,
    volten_shaders::SUM_DOT_U64_PORTABLE,
    volten_shaders::SUM_F32,
    volten_shaders::SUM_F32_PORTABLE,
    volten_shaders::SUM_F64,
    volten_shaders::SUM_F64_PORTABLE,
    volten_shaders::SUM_U32,
    volten_shaders::SUM_U32_PORTABLE,
    volten_shaders::SUM_U64,
    volten_shaders::SUM_U64_PORTABLE,
    volten_shaders::TRANSPOSE_GATHER,
    volten_shaders::TRANSPOSE_TILED,
];
