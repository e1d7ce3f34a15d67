//! The built-in kernels of volten, as the bytes that `volten::Kernel::from_bytes` loads.
//!
//! The sources are in `glsl/`. Their compiled form is committed in `compiled/`, so that using them
//! takes no shader compiler. `cargo xtask shaders` brings it up to date.

#![no_std]

/// Turns counts that are on the device into the sizes of a dispatch. Run it with one thread.
///
/// | Argument | Type | Meaning |
/// |---|---|---|
/// | `counts` | `[u32]`, read | The count on each axis |
/// | `sizes` | `[u32]`, written | Workgroups at `0..3`, and threads at `stride..stride + 3` |
/// | `per_group` | `[u32; 3]` | The threads that one workgroup covers on each axis |
/// | `max_groups` | `[u32; 3]` | The most workgroups on each axis |
/// | `unit` | `[u32; 3]` | The threads that one count stands for: `per_group`, or 1 |
/// | `axes` | `u32` | How many of `counts` to read, from 1 to 3. The others count as 1 |
/// | `linear` | `u32` | Unless 0, all threads lie in a row along x |
/// | `stride` | `u32` | Where the thread counts go, 3 or more |
///
/// The arithmetic saturates. The workgroups are clamped to `max_groups`, and the threads to what
/// those workgroups cover: on each axis, or if `linear`, in their product.
pub const INDIRECT: &[u8] = include_bytes!("../compiled/indirect.kernel");

// Matrix products. `glsl/matmul/_product.glsl` describes the arguments that they share.

/// Adds up the parts of a product that was split along K.
pub const MATMUL_ADD: &[u8] = include_bytes!("../compiled/matmul_add.kernel");

/// Multiplies `f32` with a thread for each element of the result.
pub const MATMUL_DIRECT_F32: &[u8] = include_bytes!("../compiled/matmul_direct_f32.kernel");

/// Multiplies `f32` in small tiles.
pub const MATMUL_TILED_SMALL_F32: &[u8] =
    include_bytes!("../compiled/matmul_tiled_small_f32.kernel");

/// Multiplies `f32` in large tiles.
pub const MATMUL_TILED_LARGE_F32: &[u8] =
    include_bytes!("../compiled/matmul_tiled_large_f32.kernel");

/// Multiplies `f16` with a thread for each element of the result.
pub const MATMUL_DIRECT_F16: &[u8] = include_bytes!("../compiled/matmul_direct_f16.kernel");

/// Multiplies `f16` in small tiles.
pub const MATMUL_TILED_SMALL_F16: &[u8] =
    include_bytes!("../compiled/matmul_tiled_small_f16.kernel");

/// Multiplies `f16` in large tiles.
pub const MATMUL_TILED_LARGE_F16: &[u8] =
    include_bytes!("../compiled/matmul_tiled_large_f16.kernel");

/// Multiplies `f16` on 16×16 cooperative matrices, with subgroups of up to 32.
pub const MATMUL_SUBGROUP_16_BY_32: &[u8] =
    include_bytes!("../compiled/cooperative/matmul_subgroup_16_by_32.kernel");

/// Multiplies `f16` on 16×16 cooperative matrices, with subgroups of up to 64.
pub const MATMUL_SUBGROUP_16_BY_64: &[u8] =
    include_bytes!("../compiled/cooperative/matmul_subgroup_16_by_64.kernel");

/// Multiplies `f16` on 8×8 cooperative matrices, with subgroups of up to 8.
pub const MATMUL_SUBGROUP_8_BY_8: &[u8] =
    include_bytes!("../compiled/cooperative/matmul_subgroup_8_by_8.kernel");

/// Multiplies `f16` on workgroup matrices, with neither factor transposed.
pub const MATMUL_WORKGROUP_NN: &[u8] =
    include_bytes!("../compiled/cooperative/matmul_workgroup_nn.kernel");

/// Multiplies `f16` on workgroup matrices, with B transposed.
pub const MATMUL_WORKGROUP_NT: &[u8] =
    include_bytes!("../compiled/cooperative/matmul_workgroup_nt.kernel");

/// Multiplies `f16` on workgroup matrices, with A transposed.
pub const MATMUL_WORKGROUP_TN: &[u8] =
    include_bytes!("../compiled/cooperative/matmul_workgroup_tn.kernel");

/// Multiplies `f16` on workgroup matrices, with both factors transposed.
pub const MATMUL_WORKGROUP_TT: &[u8] =
    include_bytes!("../compiled/cooperative/matmul_workgroup_tt.kernel");

/// Transposes matrices of 4-byte elements.
pub const TRANSPOSE_TILED: &[u8] = include_bytes!("../compiled/transpose_tiled.kernel");

/// Transposes matrices of any element.
pub const TRANSPOSE_GATHER: &[u8] = include_bytes!("../compiled/transpose_gather.kernel");

/// Fills a buffer with random words.
pub const RANDOM_BITS: &[u8] = include_bytes!("../compiled/random_bits.kernel");

/// Fills a buffer with uniform floats.
pub const RANDOM_UNIFORM: &[u8] = include_bytes!("../compiled/random_uniform.kernel");

/// Fills a buffer with normal floats.
pub const RANDOM_NORMAL: &[u8] = include_bytes!("../compiled/random_normal.kernel");

/// The source of the random-number functions, in GLSL.
pub const PHILOX_GLSL: &str = include_str!("../include/philox.glsl");

/// The same in WGSL.
pub const PHILOX_WGSL: &str = include_str!("../include/philox.wgsl");
