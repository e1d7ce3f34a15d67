//! The built-in kernels of volten, as the bytes that `volten::Kernel::from_bytes` loads.
//!
//! The sources are in `glsl/`, or are templates in volten. Their compiled form is committed in
//! `compiled/`, so that using them takes no shader compiler. `cargo xtask shaders` updates it.

#![no_std]

#[doc(hidden)]
pub mod instances;
#[doc(hidden)]
pub mod product;
mod released;

pub use released::*;

/// Turns counts that are on the device into the sizes of a dispatch, and clamps them. Run it with
/// one thread.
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

/// Gives each kernel of a source its constant. The source documents the arguments.
macro_rules! kernels {
    ($($source:literal { $($name:ident = $file:literal,)* })*) => {$($(
        #[doc = concat!("Compiled from `glsl/", $source, "`.")]
        pub const $name: &[u8] = include_bytes!($file);
    )*)*};
}

/// The kernels of volten's runtime. Not part of the API.
#[doc(hidden)]
pub mod runtime {
    kernels! {
        "words.comp" {
            WORDS_COPY = "../compiled/words_copy.kernel",
            WORDS_FILL = "../compiled/words_fill.kernel",
        }
        "count_step.comp" {
            COUNT_STEP = "../compiled/count_step.kernel",
        }
        "size_dispatch.comp" {
            SIZE_DISPATCH = "../compiled/size_dispatch.kernel",
        }
    }
}

kernels! {
    "clear.comp" {
        CLEAR = "../compiled/clear.kernel",
    }
    "sort/count.comp" {
        SORT_COUNT_32 = "../compiled/sort_count_32.kernel",
        SORT_COUNT_64 = "../compiled/sort_count_64.kernel",
    }
    "sort/sweep.comp" {
        SORT_SWEEP_32 = "../compiled/sort_sweep_32.kernel",
        SORT_SWEEP_32_PAIRS = "../compiled/sort_sweep_32_pairs.kernel",
        SORT_SWEEP_32_PAIRS_WIDE = "../compiled/sort_sweep_32_pairs_wide.kernel",
        SORT_SWEEP_32_WIDE = "../compiled/sort_sweep_32_wide.kernel",
        SORT_SWEEP_64 = "../compiled/sort_sweep_64.kernel",
        SORT_SWEEP_64_PAIRS = "../compiled/sort_sweep_64_pairs.kernel",
        SORT_SWEEP_64_PAIRS_WIDE = "../compiled/sort_sweep_64_pairs_wide.kernel",
        SORT_SWEEP_64_WIDE = "../compiled/sort_sweep_64_wide.kernel",
    }
    "sort/portable.comp" {
        SORT_PORTABLE_KEYS = "../compiled/sort_portable_keys.kernel",
        SORT_PORTABLE_PAIRS = "../compiled/sort_portable_pairs.kernel",
    }
    "transpose.comp" {
        TRANSPOSE_GATHER = "../compiled/transpose_gather.kernel",
        TRANSPOSE_TILED = "../compiled/transpose_tiled.kernel",
    }
    "random.comp" {
        RANDOM_BITS = "../compiled/random_bits.kernel",
        RANDOM_NORMAL = "../compiled/random_normal.kernel",
        RANDOM_UNIFORM = "../compiled/random_uniform.kernel",
    }
}

/// The source of the random-number functions, in GLSL.
pub const PHILOX_GLSL: &str = include_str!("../include/philox.glsl");

/// The same in WGSL.
pub const PHILOX_WGSL: &str = include_str!("../include/philox.wgsl");
