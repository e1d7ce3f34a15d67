//! Reduces all the elements.

use super::super::spans::Rows;
use super::fit::divisible_length;
use super::rows::reduce_rows;
use crate::algo_support::here;
use crate::rust::{Closure, Elements, Row};
use crate::{Recorder, Result};

/// The elements of `input` joined by `op` in their order, as a buffer of one element, or for a tuple as
/// one such buffer for each field.
///
/// `op` must be associative, and need not commute. `identity` is what `op` leaves any value unchanged
/// with, and the result for no elements. Floats give the same bits in every run on one device.
///
/// ```
/// use volten::{algo, closure};
///
/// let gpu = volten::Gpu::new()?;
/// let numbers = gpu.upload(&[1.5f32, 4.0, 0.5])?;
/// assert_eq!(algo::reduce(&gpu, &numbers, 1.0, closure!(|a, b| a * b))?.read()?, [3.0]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If the columns of `input` differ in shape, `op` does what the device cannot, shared memory has no room
/// for the elements, or memory runs out.
#[track_caller]
pub fn reduce<'a, T: Row, R: Recorder>(
    r: &R,
    input: impl Elements<R, Item = T>,
    identity: T,
    op: impl Closure<'a, (T, T), T, R>,
) -> Result<T::Buffers<R>> {
    here(|| {
        let len = divisible_length(r, ["reduce", "input"], &input)?;
        reduce_rows(r, &input, (Rows::one(&len), 1.into()), identity, &op)
    })
}
