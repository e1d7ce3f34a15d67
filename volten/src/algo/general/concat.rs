//! Puts one input after another, where only the device may know their lengths.

use std::sync::Arc;

use super::super::check::countable;
use super::fit::length_of;
use super::gather::{THREADS, moves, threads};
use crate::algo_support::{Length, here};
use crate::rust::support::templates::Items;
use crate::rust::{Elements, Row, Thread};
use crate::{Buffer, Recorder, Result};

/// The elements of `first` and then those of `second`, in a [`Counted`](crate::Counted) that has room for
/// `capacity`. It also returns a buffer with the number of elements that did not fit, which are the last.
///
/// With [`filter`](super::filter()), which keeps the capacity, that is a list that grows and shrinks with no
/// read.
///
/// ```
/// use volten::{algo, closure};
///
/// let gpu = volten::Gpu::new()?;
/// let alive = algo::filter(&gpu, &gpu.upload(&[3u32, 0, 5])?, closure!(|life| life > 0))?;
/// let (all, left_out) = algo::concat(&gpu, &alive, 7..10, 4)?;
/// assert_eq!((all.read()?, left_out.read()?), (vec![3, 5, 7, 8], vec![1]));
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If the columns of an input differ in shape, an input or `capacity` is over the [limit](crate::algo#limits),
/// a closure does what the device cannot, or memory runs out.
#[doc(alias("append", "extend", "chain"))]
#[track_caller]
pub fn concat<T: Row, R: Recorder>(
    r: &R,
    first: impl Elements<R, Item = T>,
    second: impl Elements<R, Item = T>,
    capacity: usize,
) -> Result<(T::Counted<R>, Buffer<u32, R>)> {
    here(|| {
        let start = length_of(r, ["concat", "first"], &first)?;
        let more = length_of(r, ["concat", "second"], &second)?;
        countable(["concat", "capacity"], capacity)?;
        let mut left_out = r.zeros(1)?;
        let count = Arc::new(count_fitting::call(r, &start, &more, capacity, &mut left_out)?);
        let len = Length::new(capacity, Some(count.clone()));
        // SAFETY: a thread writes each element that counts.
        let mut all = unsafe { T::uninit(r, len.shape()) }?;
        concat_items::<T>::run(
            r,
            threads(&len),
            &first,
            &start,
            &second,
            &len,
            &mut T::writer(&mut all),
        )?;
        Ok((T::counted(all, &count), left_out))
    })
}

#[crate::kernel]
fn count_fitting(first: usize, second: usize, capacity: usize, #[each] left_out: &mut u32) -> u32 {
    let kept = first.min(capacity);
    let added = second.min(capacity - kept);
    *left_out = ((first - kept) as u32).saturating_add((second - added) as u32);
    (kept + added) as u32
}

#[crate::kernel(workgroup_size = [THREADS as u32, 1, 1])]
fn concat_items<T: Row>(
    thread: Thread,
    #[items] first: &Items<T>,
    start: usize,
    #[items] second: &Items<T>,
    len: usize,
    #[items] all: &mut Items<T>,
) {
    let load = |at: usize| if at < start { first.get(at) } else { second.get(at - start) };
    moves(thread, len, load, |at, item| all.set(at, item));
}
