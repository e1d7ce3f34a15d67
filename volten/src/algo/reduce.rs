//! Sums, dot products, minima and maxima. A slice runs on a precompiled instance of the template for
//! `reduce`.

use std::ops::Range;

use super::check::{checked_len, same_len};
use super::fit::Fit;
#[cfg(feature = "rust")]
use super::general::numbers;
use super::number::{Bits, Lanes, Number, Ordered, Summand, ranking};
use super::path::Path;
use super::sort::Order;
use super::spans::{Launch, Rows};
use crate::algo_support::{Length, Source, here, is_same_slice};
use crate::{Args, Buffer, Element, Kernel, Recorder, Result, Slice, args};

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
        _: &str,
        input: Slice<'_, T, R>,
        order: Order,
    ) -> Result<Buffer<T, R>> {
        if input.is_empty() {
            return r.zeros(0);
        }
        let (items, ranking) = (input.cast::<T::Bits>()?, ranking::<T>(order == Order::Descending));
        let best = reduce::<T::Bits, T::Bits, T::Bits, R>(
            r,
            T::Bits::extreme(Path::of(r.device()))?,
            items.len(),
            &|part| {
                args! { input: items.slice(part), ranking, ranking_: ranking, identity: T::Bits::LAST[0] }
            },
        );
        Ok(best?.cast())
    }
}

/// The sum of `input`, as a buffer of one element. Integers wrap around, and `f16`s are added as
/// `f32`s. Floats produce the same bits in every run on one device.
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
/// If the device lacks the type, the device cannot run a closure in `input`, or memory runs out.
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
/// If their lengths differ, only `b` is `Counted`, the device lacks the type, the device cannot run a
/// closure in an input, or memory runs out.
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
    let (path, identity) = (Path::of(r.device()), T::zeroed());
    // With one load an element, a plan can change the slice in place on its way in.
    if is_same_slice(a, b) {
        return reduce::<T, T, T, R>(
            r,
            T::squares(path)?,
            a.len(),
            &|part| args! { input: a.slice(part), identity },
        );
    }
    reduce::<T, T, T, R>(r, T::dot(path)?, a.len(), &|part| {
        args! { first: a.slice(part.clone()), second: b.slice(part), identity }
    })
}

fn add_up<T: Summand, R: Recorder>(r: &R, items: Slice<'_, T, R>) -> Result<Buffer<T, R>> {
    let (kernel, identity) = (T::sum(Path::of(r.device()))?, T::zeroed());
    reduce::<T, T, T, R>(
        r,
        kernel,
        items.len(),
        &|part| args! { input: items.slice(part), identity },
    )
}

/// Runs an instance that reduces `len` items of type `I` as `T`s, and returns a `U`. `own` supplies the
/// instance's own arguments for a part of the items.
fn reduce<'a, I, T, U: Element, R: Recorder>(
    r: &R,
    kernel: &Kernel,
    len: usize,
    own: &dyn Fn(Range<usize>) -> Args<'a, R>,
) -> Result<Buffer<U, R>> {
    // SAFETY: a thread writes it.
    let mut result = unsafe { r.uninit(1) }?;
    let (len, sizes) = (Length::new(len, None), [size_of::<T>() / 4, size_of::<I>()]);
    Rows::one(&len).reduce(
        r,
        Fit::of::<T>(r),
        sizes,
        &mut |Launch { part, groups, layout, state, .. }| {
            let len = part.len() as u32;
            let args = own(part).set("len", len).set("layout", layout).set("state", state);
            r.run(kernel, args.set("results", &mut result).groups(groups).work(u64::from(len) + 1))
        },
    )?;
    Ok(result)
}

/// The least element of `input`, as a buffer of one element, or of none if `input` is empty.
///
/// As with [`f32::min`], it is a NaN only if all elements are. −0.0 is less than 0.0. For a `Counted`
/// that turns out to be empty it is a NaN, or the greatest integer.
///
/// # Errors
///
/// If the device lacks the type, the device cannot run a closure in `input`, or memory runs out.
#[track_caller]
pub fn min<'a, T: Reducible, R: Recorder>(
    r: &R,
    input: impl Source<'a, T, R>,
) -> Result<Buffer<T, R>> {
    here(|| extreme(r, "min", input, Order::Ascending))
}

/// The greatest element of `input`, as a buffer of one element, or of none if `input` is empty. It
/// is a NaN only if all elements are, and 0.0 is greater than −0.0. For a `Counted` that turns out
/// to be empty it is a NaN, or the least integer.
///
/// # Errors
///
/// If the device lacks the type, the device cannot run a closure in `input`, or memory runs out.
#[track_caller]
pub fn max<'a, T: Reducible, R: Recorder>(
    r: &R,
    input: impl Source<'a, T, R>,
) -> Result<Buffer<T, R>> {
    here(|| extreme(r, "max", input, Order::Descending))
}

/// The index of the first element that is the [`min`] of `input`, as a buffer of one element, or of
/// none if `input` is empty. For a `Counted` that turns out to be empty it is `u32::MAX`.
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
/// If `input` is over the [limit](super#limits), the device lacks the type, the device cannot run a
/// closure in `input`, or memory runs out.
#[track_caller]
pub fn argmin<'a, T: Number, R: Recorder>(
    r: &R,
    input: impl Source<'a, T, R>,
) -> Result<Buffer<u32, R>> {
    here(|| place_of_extreme(r, "argmin", input, Order::Ascending))
}

/// As [`argmin`], but the index of the first element that is the [`max`].
///
/// # Errors
///
/// If `input` is over the [limit](super#limits), the device lacks the type, the device cannot run a
/// closure in `input`, or memory runs out.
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
        |input| place_in_slice(r, operation, input, order),
        #[cfg(feature = "rust")]
        |input| numbers::place_of_extreme(r, operation, input, order),
    )
}

fn place_in_slice<T: Number, R: Recorder>(
    r: &R,
    operation: &str,
    input: Slice<'_, T, R>,
    order: Order,
) -> Result<Buffer<u32, R>> {
    if checked_len::<T>(r, operation, "input", input.len())? == 0 {
        return r.zeros(0);
    }
    let (items, ranking) = (input.cast::<T::Bits>()?, ranking::<T>(order == Order::Descending));
    let kernel = T::Bits::place_of_extreme(Path::of(r.device()))?;
    reduce::<T::Bits, (T::Bits, u32), u32, R>(r, kernel, items.len(), &|part| {
        let (identity, second) = (T::Bits::LAST[0], part.start as u32);
        args! { first: items.slice(part), second, ranking, identity, identity_: u32::MAX }
    })
}
