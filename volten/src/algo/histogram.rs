//! Counts numbers into bins of equal width.

use std::fmt::Debug;
use std::ops::{Bound, RangeBounds};

use super::built_in::{Loaded, built_in, by_path};
use super::check::wrong_size;
use super::counting::{Binning, SIZES, count_in_spans};
use super::number::{Number, ranking};
use super::path::Path;
use crate::algo_support::{Length, Source, here};
use crate::{Buffer, Recorder, Result, Slice, args};

/// A number that [`histogram`] can count: `u32`, `i32` or `f32`.
#[expect(private_bounds, reason = "this seals the trait")]
pub trait Binnable: Number + Divide {}

/// The parts of a [`Binning`] that depend on the range.
struct Bins {
    first: u32,
    last: u32,
    scale: [u32; 3],
}

trait Divide: Debug {
    /// What a range must be.
    const EXPECTED: &str;

    fn divide(start: Bound<&Self>, end: Bound<&Self>, bins: u32) -> Option<Bins>;
}

/// How many elements of `input` lie in each of `bins` equal parts of `range`. Those outside it, and
/// NaNs, are not counted.
///
/// Integers are binned exactly. A float's bin is computed in `f32`, so one that is within rounding
/// of an edge between two bins may count in either.
///
/// ```
/// let gpu = volten::Gpu::new()?;
/// let ages = gpu.upload(&[4u32, 31, 38, 70, 120])?;
/// assert_eq!(volten::algo::histogram(&gpu, &ages, 4, 0..100)?.read()?, [1, 2, 1, 0]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If there are no bins, `range` is empty or, for floats, not finite, the counts are over the
/// device's storage range, or memory runs out.
#[track_caller]
pub fn histogram<'a, T: Binnable, R: Recorder>(
    r: &R,
    input: impl Source<'a, T, R>,
    bins: usize,
    range: impl RangeBounds<T>,
) -> Result<Buffer<u32, R>> {
    here(|| {
        let mistake = |name, reason| wrong_size("histogram", name, reason);
        let most = r.device().limits.max_storage_range / 4;
        if !(1..=most).contains(&(bins as u64)) {
            return Err(mistake("bins", format!("expected 1 to {most} bins, got {bins}")));
        }
        let (bins, start, end) = (bins as u32, range.start_bound(), range.end_bound());
        let Bins { first, last, scale } = T::divide(start, end, bins).ok_or_else(|| {
            mistake("range", format!("expected {}, got one from {start:?} to {end:?}", T::EXPECTED))
        })?;
        let binning: Binning = [first, last, bins, scale[0], scale[1], scale[2]];
        let ranking = ranking::<T>(false);
        let count_slice = |input: Slice<'a, T, R>| {
            by_path! { kernel: HISTOGRAM, HISTOGRAM_PORTABLE, Once: "input"; }
            let (items, path) = (input.cast::<u32>()?, Path::of(r.device()));
            let (len, sizes) = (
                Length::new(items.len(), None),
                [bins as usize, path.pick(SIZES[0].0, SIZES[1].0)],
            );
            count_in_spans(r, (&len, 4), sizes, &mut |part, _, [threads, span], counts| {
                let (len, span, input) = (part.len() as u32, span as u32, items.slice(part));
                r.run(
                    kernel(path)?,
                    args! { input, binning, ranking, len, span, counts }.threads(threads),
                )
            })
        };
        input.either(
            count_slice,
            #[cfg(feature = "rust")]
            |input| super::general::bins::histogram(r, input, binning, ranking),
        )
    })
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Binnable for $ty {}

        impl Divide for $ty {
            const EXPECTED: &str = "a range that is not empty";

            fn divide(start: Bound<&Self>, end: Bound<&Self>, bins: u32) -> Option<Bins> {
                let resolve = |bound: Bound<&Self>, inwards: i64, widest: Self| match bound {
                    Bound::Included(&value) => i64::from(value),
                    Bound::Excluded(&value) => i64::from(value) + inwards,
                    Bound::Unbounded => widest.into(),
                };
                divide_integers(resolve(start, 1, Self::MIN), resolve(end, -1, Self::MAX), bins)
            }
        }
    )*};
}

integers!(u32, i32);

fn divide_integers(first: i64, last: i64, bins: u32) -> Option<Bins> {
    let width = u128::try_from(last - first).ok()? + 1;
    // The scale is too large by less than 2⁻⁶⁴, so a product is off by less than 1 / `width`, and
    // never by a whole bin.
    let scale = (u128::from(bins) << 64).div_ceil(width);
    let scale = [64, 32, 0].map(|shift| (scale >> shift) as u32);
    Some(Bins { first: first as u32, last: last as u32, scale })
}

impl Binnable for f32 {}

impl Divide for f32 {
    const EXPECTED: &str =
        "a rising range whose width an `f32` can hold, in bins that are 3e-39 to 8e37 wide";

    fn divide(start: Bound<&Self>, end: Bound<&Self>, bins: u32) -> Option<Bins> {
        // The kernel tells the two zeros apart, so an end that is zero must include both.
        let (low, first) = match start {
            Bound::Included(&low) => (low, if low == 0.0 { -0.0 } else { low }),
            Bound::Excluded(&low) => (low, low.next_up()),
            Bound::Unbounded => return None,
        };
        let (high, last) = match end {
            Bound::Included(&high) => (high, if high == 0.0 { 0.0 } else { high }),
            Bound::Excluded(&high) => (high, high.next_down()),
            Bound::Unbounded => return None,
        };
        // Rounding up puts a number that is just on an edge in the bin that starts there.
        let exact = f64::from(bins) / f64::from(high - low);
        let near = exact as f32;
        let scale = if f64::from(near) < exact { near.next_up() } else { near };
        (first <= last && scale.is_normal()).then(|| Bins {
            first: first.to_bits(),
            last: last.to_bits(),
            scale: [scale.to_bits(), 0, 0],
        })
    }
}
