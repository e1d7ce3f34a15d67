//! Sums, dot products and extremes.
//!
//! Workgroups reduce spans, and one more reduces their results. The spans depend on the length
//! alone, so floats are added in the same order in every run.

use super::check::{checked_len, same_len};
use super::grid::Spans;
use super::location::here;
use super::number::{Bits, Kind, Number, Summand};
use super::path::Path;
use super::sort::Order;
use crate::{Buffer, Recorder, Result, Slice, args};

/// Enough workgroups to keep a large device evenly busy, and few enough for one to finish.
const MOST_SPANS: u32 = 1024;

/// The sum of `input`, as a buffer of one element. Integers wrap round. Floats give the same bits
/// in every run on one device.
///
/// ```
/// let gpu = volten::Gpu::new()?;
/// let numbers = gpu.upload(&[1.5f32, 2.0, -0.5])?;
/// assert_eq!(volten::algo::sum(&gpu, &numbers)?.read()?, [3.0]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If `input` is over the device's storage range, the device lacks its type, or memory runs out.
#[track_caller]
pub fn sum<'a, T: Number, R: Recorder>(
    r: &R,
    input: impl Into<Slice<'a, T, R>>,
) -> Result<Buffer<T, R>> {
    here(|| {
        let input = input.into();
        checked_len::<T>(r, "sum", "input", input.len())?;
        Ok(add_up::<T::Summand, R>(r, input.cast()?)?.cast())
    })
}

/// The sum of the products of `a` and `b`, element by element, added as [`sum`] adds.
///
/// # Errors
///
/// If their lengths differ, and as for [`sum`].
#[track_caller]
pub fn dot<'a, 'b, T: Number, R: Recorder>(
    r: &R,
    a: impl Into<Slice<'a, T, R>>,
    b: impl Into<Slice<'b, T, R>>,
) -> Result<Buffer<T, R>> {
    here(|| {
        let (a, b) = (a.into().cast::<T::Summand>()?, b.into().cast::<T::Summand>()?);
        same_len("dot", ("a", a.len()), ("b", b.len()))?;
        let spans = Spans::new(checked_len::<T>(r, "dot", "a", a.len())?, MOST_SPANS);
        // SAFETY: each workgroup writes its sum.
        let mut sums = unsafe { r.uninit::<T::Summand>(spans.count() as usize) }?;
        let kernel = T::Summand::dot(Path::of(r.device()))?;
        spans.run(r, kernel, args! { items: a, factors: b, sums: &mut sums })?;
        Ok(finish_sum(r, sums)?.cast())
    })
}

fn add_up<T: Summand, R: Recorder>(r: &R, items: Slice<'_, T, R>) -> Result<Buffer<T, R>> {
    let spans = Spans::new(items.len() as u32, MOST_SPANS);
    // SAFETY: each workgroup writes its sum.
    let mut sums = unsafe { r.uninit(spans.count() as usize) }?;
    spans.run(r, T::sum(Path::of(r.device()))?, args! { items: items, sums: &mut sums })?;
    finish_sum(r, sums)
}

fn finish_sum<T: Summand, R: Recorder>(r: &R, sums: Buffer<T, R>) -> Result<Buffer<T, R>> {
    if sums.len() == 1 { Ok(sums) } else { add_up(r, sums.as_slice()) }
}

/// The least element of `input`, as a buffer of one element, or of none if `input` is empty.
///
/// As with [`f32::min`], it is a NaN only if all elements are. −0.0 is less than 0.0.
///
/// # Errors
///
/// As for [`sum`].
#[track_caller]
pub fn min<'a, T: Number, R: Recorder>(
    r: &R,
    input: impl Into<Slice<'a, T, R>>,
) -> Result<Buffer<T, R>> {
    here(|| Ok(extreme(r, "min", input.into(), Order::Ascending)?.0))
}

/// The greatest element of `input`, by the rules of [`min`].
///
/// # Errors
///
/// As for [`sum`].
#[track_caller]
pub fn max<'a, T: Number, R: Recorder>(
    r: &R,
    input: impl Into<Slice<'a, T, R>>,
) -> Result<Buffer<T, R>> {
    here(|| Ok(extreme(r, "max", input.into(), Order::Descending)?.0))
}

/// The index of the first element that is the [`min`] of `input`, as a buffer of one element, or
/// of none if `input` is empty.
///
/// ```
/// let gpu = volten::Gpu::new()?;
/// let costs = gpu.upload(&[f32::NAN, 7.0, 2.0, 2.0])?;
/// assert_eq!(volten::algo::argmin(&gpu, &costs)?.read()?, [2]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// As for [`sum`].
#[track_caller]
pub fn argmin<'a, T: Number, R: Recorder>(
    r: &R,
    input: impl Into<Slice<'a, T, R>>,
) -> Result<Buffer<u32, R>> {
    here(|| Ok(extreme(r, "argmin", input.into(), Order::Ascending)?.1))
}

/// As [`argmin`], for the [`max`].
///
/// # Errors
///
/// As for [`sum`].
#[track_caller]
pub fn argmax<'a, T: Number, R: Recorder>(
    r: &R,
    input: impl Into<Slice<'a, T, R>>,
) -> Result<Buffer<u32, R>> {
    here(|| Ok(extreme(r, "argmax", input.into(), Order::Descending)?.1))
}

/// Elements, and their indices in the input.
type Winners<T, R> = (Buffer<T, R>, Buffer<u32, R>);

/// The element that comes first in `order`.
fn extreme<T: Number, R: Recorder>(
    r: &R,
    operation: &str,
    input: Slice<'_, T, R>,
    order: Order,
) -> Result<Winners<T, R>> {
    if checked_len::<T>(r, operation, "input", input.len())? == 0 {
        return Ok((r.zeros(0)?, r.zeros(0)?));
    }
    let mut best = knock_out::<T::Bits, R>(r, input.cast()?, None, T::KIND, order)?;
    while best.0.len() > 1 {
        best = knock_out(r, best.0.as_slice(), Some(best.1.as_slice()), T::KIND, order)?;
    }
    Ok((best.0.cast(), best.1))
}

/// The winner of each span. `origins` has the index of each item, unless they are the input.
fn knock_out<B: Bits, R: Recorder>(
    r: &R,
    items: Slice<'_, B, R>,
    origins: Option<Slice<'_, u32, R>>,
    kind: Kind,
    order: Order,
) -> Result<Winners<B, R>> {
    let spans = Spans::new(items.len() as u32, MOST_SPANS);
    let count = spans.count() as usize;
    // SAFETY: each workgroup writes its winner and its index.
    let (mut winners, mut indices) = unsafe { (r.uninit(count)?, r.uninit(count)?) };
    let args = args! {
        items: items,
        origins: origins.unwrap_or(items.cast()?),
        renumber: u32::from(origins.is_some()),
        kind: kind as u32,
        descending: u32::from(order == Order::Descending),
        winners: &mut winners,
        indices: &mut indices,
    };
    spans.run(r, B::extreme(Path::of(r.device()))?, args)?;
    Ok((winners, indices))
}
