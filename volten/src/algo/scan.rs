//! Running sums.

#[cfg(feature = "rust")]
use super::general::numbers;
use super::number::Number;
use super::running::scan;
use crate::algo_support::{Source, here};
use crate::{Buffer, Recorder, Result};

/// For each element of `input`, the sum of it and all before it. The result has the shape of
/// `input`. Integers wrap around. Floats produce the same bits in every run on one device.
///
/// ```
/// let gpu = volten::Gpu::new()?;
/// let counts = gpu.upload(&[3u32, 1, 4])?;
/// assert_eq!(volten::algo::inclusive_scan(&gpu, &counts)?.read()?, [3, 4, 8]);
/// assert_eq!(volten::algo::exclusive_scan(&gpu, &counts)?.read()?, [0, 3, 4]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If `input` is `Counted` (use `scan` for that), the device lacks the type, the device cannot run a
/// closure in `input`, or memory runs out.
#[track_caller]
pub fn inclusive_scan<'a, T: Number, R: Recorder>(
    r: &R,
    input: impl Source<'a, T, R>,
) -> Result<Buffer<T, R>> {
    here(|| running_sums(r, "inclusive_scan", input, true))
}

/// As [`inclusive_scan`], but each sum leaves out the element itself, so the first is zero.
///
/// # Errors
///
/// If `input` is `Counted` (use `scan` for that), the device lacks the type, the device cannot run a
/// closure in `input`, or memory runs out.
#[track_caller]
pub fn exclusive_scan<'a, T: Number, R: Recorder>(
    r: &R,
    input: impl Source<'a, T, R>,
) -> Result<Buffer<T, R>> {
    here(|| running_sums(r, "exclusive_scan", input, false))
}

#[cfg_attr(not(feature = "rust"), expect(unused_variables, reason = "a slice cannot be at fault"))]
fn running_sums<'a, T: Number, R: Recorder>(
    r: &R,
    operation: &str,
    input: impl Source<'a, T, R>,
    is_inclusive: bool,
) -> Result<Buffer<T, R>> {
    input.either(
        |input| Ok(scan::<T::Summand, R>(r, input.cast()?, is_inclusive)?.cast()),
        #[cfg(feature = "rust")]
        |input| numbers::running_sums(r, operation, &input, is_inclusive),
    )
}
