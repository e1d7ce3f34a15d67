//! Sums, dot products and extremes.
//!
//! Workgroups reduce spans, and one more reduces their results. The spans depend on the length
//! alone, so floats are added in the same order in every run.

use std::ops::Range;

use super::check::{checked_len, parts_of, same_len};
#[cfg(feature = "rust")]
use super::general::numbers;
use super::grid::Spans;
use super::location::here;
use super::number::{Bits, Kind, Lanes, Number, Summand};
use super::path::Path;
use super::sort::Order;
use crate::algo_support::Source;
use crate::{Buffer, Element, Recorder, Result, Slice, SliceMut, args};

/// Enough workgroups to keep a large device evenly busy, and few enough for one to finish.
const MOST_SPANS: u32 = 1024;

/// What [`sum`], [`min`] and [`max`] take: a [`Number`], and with the feature `rust` also `half::f16`, and
/// a [`Vector`](crate::Vector) or one of glam's vectors, lane by lane.
#[expect(private_bounds, reason = "this seals the trait")]
pub trait Reducible: Element + Reduces {}

pub(super) trait Reduces: Lanes {
    fn sum<R: Recorder>(r: &R, input: Slice<'_, Self, R>) -> Result<Buffer<Self, R>>;

    /// The element that comes first in `order`.
    fn extreme<R: Recorder>(
        r: &R,
        operation: &str,
        input: Slice<'_, Self, R>,
        order: Order,
    ) -> Result<Buffer<Self, R>>;
}

impl<T: Number> Reducible for T {}

impl<T: Number> Reduces for T {
    fn sum<R: Recorder>(r: &R, input: Slice<'_, T, R>) -> Result<Buffer<T, R>> {
        Ok(add_up::<T::Summand, R>(r, input.cast()?)?.cast())
    }

    fn extreme<R: Recorder>(
        r: &R,
        operation: &str,
        input: Slice<'_, T, R>,
        order: Order,
    ) -> Result<Buffer<T, R>> {
        let parts = parts_of::<T>(r, input.len());
        if parts.len() == 1 {
            return Ok(winner(r, operation, input, order)?.0);
        }
        let mut best = r.zeros(parts.len())?;
        for (index, part) in parts.into_iter().enumerate() {
            let (found, _) = winner(r, operation, input.slice(part), order)?;
            r.copy(&found, best.slice_mut(index..=index))?;
        }
        Ok(winner(r, operation, best.as_slice(), order)?.0)
    }
}

/// The sum of `input`, as a buffer of one element. Integers wrap round, and `f16`s are added as `f32`s.
/// Floats give the same bits in every run on one device.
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
/// If the device lacks the type, a closure in `input` does what the device cannot, or memory runs out.
#[track_caller]
pub fn sum<'a, T: Reducible, R: Recorder>(
    r: &R,
    input: impl Source<'a, T, R>,
) -> Result<Buffer<T, R>> {
    here(|| {
        input.either(
            |input| T::sum(r, input),
            #[cfg(feature = "rust")]
            |input| numbers::sum(r, "sum", &input),
        )
    })
}

/// The sum of the products of `a` and `b`, element by element, added as [`sum`] adds.
///
/// # Errors
///
/// If their lengths differ, only `b` is `Counted`, and as for [`sum`].
#[track_caller]
pub fn dot<'a, 'b, T: Number, R: Recorder>(
    r: &R,
    a: impl Source<'a, T, R>,
    b: impl Source<'b, T, R>,
) -> Result<Buffer<T, R>> {
    here(|| {
        a.either_with(
            b,
            |a, b| {
                b.either(
                    |b| Ok(dot_slices::<T::Summand, R>(r, a.cast()?, b.cast()?)?.cast()),
                    #[cfg(feature = "rust")]
                    |b| numbers::dot(r, a, b),
                )
            },
            #[cfg(feature = "rust")]
            |a, b| numbers::dot(r, a, b.into_elements()),
        )
    })
}

fn dot_slices<T: Summand, R: Recorder>(
    r: &R,
    a: Slice<'_, T, R>,
    b: Slice<'_, T, R>,
) -> Result<Buffer<T, R>> {
    same_len("dot", ("a", a.len()), ("b", b.len()))?;
    let kernel = T::dot(Path::of(r.device()))?;
    sum_parts(r, a.len(), |part, spans, sums| {
        spans.run(r, kernel, args! { items: a.slice(part.clone()), factors: b.slice(part), sums })
    })
}

fn add_up<T: Summand, R: Recorder>(r: &R, items: Slice<'_, T, R>) -> Result<Buffer<T, R>> {
    let kernel = T::sum(Path::of(r.device()))?;
    sum_parts(r, items.len(), |part, spans, sums| {
        spans.run(r, kernel, args! { items: items.slice(part), sums })
    })
}

/// Has `sum_spans` write the sums of the spans of each part of `len` elements, and adds those up.
fn sum_parts<T: Summand, R: Recorder>(
    r: &R,
    len: usize,
    sum_spans: impl Fn(Range<usize>, Spans, SliceMut<'_, T, R>) -> Result<()>,
) -> Result<Buffer<T, R>> {
    let (parts, spans) = (parts_of::<T>(r, len), |len| Spans::new(len as u32, MOST_SPANS));
    // SAFETY: each workgroup writes its sum.
    let mut sums =
        unsafe { r.uninit(parts.iter().map(|it| spans(it.len()).count() as usize).sum()) }?;
    let mut first = 0;
    for part in parts {
        let spans = spans(part.len());
        let end = first + spans.count() as usize;
        sum_spans(part, spans, sums.slice_mut(std::mem::replace(&mut first, end)..end))?;
    }
    if sums.len() == 1 { Ok(sums) } else { add_up(r, sums.as_slice()) }
}

/// The least element of `input`, as a buffer of one element, or of none if `input` is empty.
///
/// As with [`f32::min`], it is a NaN only if all elements are. −0.0 is less than 0.0. A `Counted` that
/// turns out to be empty gives a NaN, or the greatest integer.
///
/// # Errors
///
/// As for [`sum`].
#[track_caller]
pub fn min<'a, T: Reducible, R: Recorder>(
    r: &R,
    input: impl Source<'a, T, R>,
) -> Result<Buffer<T, R>> {
    here(|| extreme(r, "min", input, Order::Ascending))
}

/// The greatest element of `input`, by the rules of [`min`], turned round.
///
/// # Errors
///
/// As for [`sum`].
#[track_caller]
pub fn max<'a, T: Reducible, R: Recorder>(
    r: &R,
    input: impl Source<'a, T, R>,
) -> Result<Buffer<T, R>> {
    here(|| extreme(r, "max", input, Order::Descending))
}

/// The index of the first element that is the [`min`] of `input`, as a buffer of one element, or
/// of none if `input` is empty. A `Counted` that turns out to be empty gives `u32::MAX`.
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
/// If `input` is over the [limit](super#limits), and as for [`sum`].
#[track_caller]
pub fn argmin<'a, T: Number, R: Recorder>(
    r: &R,
    input: impl Source<'a, T, R>,
) -> Result<Buffer<u32, R>> {
    here(|| place_of_extreme(r, "argmin", input, Order::Ascending))
}

/// As [`argmin`], for the [`max`].
///
/// # Errors
///
/// If `input` is over the [limit](super#limits), and as for [`sum`].
#[track_caller]
pub fn argmax<'a, T: Number, R: Recorder>(
    r: &R,
    input: impl Source<'a, T, R>,
) -> Result<Buffer<u32, R>> {
    here(|| place_of_extreme(r, "argmax", input, Order::Descending))
}

fn extreme<'a, T: Reducible, R: Recorder>(
    r: &R,
    operation: &str,
    input: impl Source<'a, T, R>,
    order: Order,
) -> Result<Buffer<T, R>> {
    input.either(
        |input| T::extreme(r, operation, input, order),
        #[cfg(feature = "rust")]
        |input| numbers::extreme(r, operation, &input, order),
    )
}

fn place_of_extreme<'a, T: Number, R: Recorder>(
    r: &R,
    operation: &str,
    input: impl Source<'a, T, R>,
    order: Order,
) -> Result<Buffer<u32, R>> {
    input.either(
        |input| Ok(winner(r, operation, input, order)?.1),
        #[cfg(feature = "rust")]
        |input| numbers::place_of_extreme(r, operation, input, order),
    )
}

/// Elements, and their indices in the input.
type Winners<T, R> = (Buffer<T, R>, Buffer<u32, R>);

/// The element that comes first in `order`.
fn winner<T: Number, R: Recorder>(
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
    // SAFETY: it is not read.
    let none = unsafe { r.uninit(1) }?;
    let args = args! {
        items: items,
        origins: origins.unwrap_or(none.as_slice()),
        renumber: u32::from(origins.is_some()),
        kind: kind as u32,
        descending: u32::from(order == Order::Descending),
        winners: &mut winners,
        indices: &mut indices,
    };
    spans.run(r, B::extreme(Path::of(r.device()))?, args)?;
    Ok((winners, indices))
}
