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
