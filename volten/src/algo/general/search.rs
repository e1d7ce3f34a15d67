//! Binary search, for many needles at once.

use super::super::number::Number;
use super::rank::rank;
use crate::algo_support::{Length, here};
use crate::rust::support::templates::Items;
use crate::rust::{Elements, Thread};
use crate::{Recorder, Result};

/// For each of `needles`, how many elements of `sorted` are less, which is where the first equal one is.
///
/// `sorted` is in the ascending order of [`sort`](crate::algo::sort). If it is not, each result is some
/// number up to its length.
///
/// ```
/// use volten::algo;
///
/// let gpu = volten::Gpu::new()?;
/// let (sorted, needles) = (gpu.upload(&[2, 5, 5, 9])?, gpu.upload(&[5, 0, 10])?);
/// assert_eq!(algo::lower_bound(&gpu, &sorted, &needles)?.read()?, [1, 0, 4]);
/// assert_eq!(algo::upper_bound(&gpu, &sorted, &needles)?.read()?, [3, 0, 4]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If an argument has over `u32::MAX` elements, a closure does what the device cannot, the device lacks
/// the type, or memory runs out.
#[track_caller]
#[doc(alias("searchsorted"))]
pub fn lower_bound<I: Elements<R, Item = K>, K: Number, R: Recorder>(
    r: &R,
    sorted: impl Elements<R, Item = K>,
    needles: I,
) -> Result<I::Output<u32>> {
    here(|| search(r, "lower_bound", &sorted, &needles, false))
}

/// As [`lower_bound`], but it counts the equal elements too.
///
/// # Errors
///
/// If an argument has over `u32::MAX` elements, a closure does what the device cannot, the device lacks
/// the type, or memory runs out.
#[track_caller]
pub fn upper_bound<I: Elements<R, Item = K>, K: Number, R: Recorder>(
    r: &R,
    sorted: impl Elements<R, Item = K>,
    needles: I,
) -> Result<I::Output<u32>> {
    here(|| search(r, "upper_bound", &sorted, &needles, true))
}

fn search<I: Elements<R, Item = K>, K: Number, R: Recorder>(
    r: &R,
    operation: &str,
    sorted: &impl Elements<R, Item = K>,
    needles: &I,
    counts_equal: bool,
) -> Result<I::Output<u32>> {
    let len = Length::of(r, [operation, "sorted"], sorted)?;
    let count = Length::of(r, [operation, "needles"], needles)?;
    // SAFETY: a thread writes each element that counts.
    let mut places = unsafe { r.uninit(count.capacity()) }?.with_shape(count.shape())?;
    find::<K>::run(r, count.threads(), sorted, &len, needles, counts_equal, &mut places)?;
    Ok(needles.output::<u32>(places, &count))
}

#[crate::kernel]
fn find<K: Number>(
    thread: Thread,
    #[items] sorted: &Items<K>,
    len: usize,
    #[items] needles: &Items<K>,
    counts_equal: bool,
) -> u32 {
    let needle = rank(needles.get(thread.index()), 0);
    let is_before = |at: usize| {
        let own = rank(sorted.get(at), 0);
        (own < needle) | counts_equal & (own == needle)
    };
    partition_point(0, len, is_before) as u32
}

/// The first index from `start` for which `is_before` is false, or `end`. It asks about no other.
#[crate::function]
pub(super) fn partition_point(
    start: usize,
    end: usize,
    is_before: impl Fn(usize) -> bool,
) -> usize {
    let (mut first, mut len) = (start, end.saturating_sub(start));
    for _ in 0..32 {
        if len == 0 {
            break;
        }
        let half = len / 2;
        (first, len) = if is_before(first + half) {
            (first + half + 1, len - half - 1)
        } else {
            (first, half)
        };
    }
    first
}
