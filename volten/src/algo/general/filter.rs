//! Keeps some of the elements, in their order and in one pass.

use std::sync::Arc;

use super::compact::{Place, Stripe, compact};
use super::fit::{Fit, fitted, length_of, threads};
use super::look_back::{Settings, Tile, cover};
use super::rank::is_same;
use crate::algo_support::{Length, here};
use crate::rust::support::templates::Items;
use crate::rust::{Atomic, Closure, Elements, Row, Thread, Threads};
use crate::{Buffer, Recorder, Result};

/// The elements of `input` for which `keep` is true, in their order. A tuple of columns returns a tuple of
/// [`Counted`](crate::Counted)s, which share their count.
///
/// ```
/// use volten::{algo, closure};
///
/// let gpu = volten::Gpu::new()?;
/// let (ages, ids) = (gpu.upload(&[31u32, 12, 45])?, gpu.upload(&[100u32, 101, 102])?);
/// let (ages, ids) = algo::filter(&gpu, (&ages, &ids), closure!(|(age, _)| age >= 18))?;
/// assert_eq!((ages.read()?, ids.read()?), (vec![31, 45], vec![100, 102]));
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If `input` is over the [limit](crate::algo#limits) or has columns of different shapes, a closure does
/// what the device cannot, or memory runs out.
#[track_caller]
#[doc(alias("copy_if", "compact"))]
pub fn filter<'a, T: Row, R: Recorder>(
    r: &R,
    input: impl Elements<R, Item = T>,
    keep: impl Closure<'a, (T,), bool, R>,
) -> Result<T::Counted<R>> {
    here(|| {
        let (len, fit) = (length_of(r, ["filter", "input"], &input)?, Fit::of::<T>(r));
        // SAFETY: the kernel writes all that the count lets anyone see.
        let mut all = unsafe { T::uninit(r, len.capacity().into()) }?;
        let count = count_kept(r, &len, fit, &mut |threads, count, state, settings| {
            let kept = &mut T::writer(&mut all);
            fitted!(
                fit::<T>,
                filter_tiles::<T>::run(
                    r, threads, &input, &len, &keep, kept, count, state, settings
                )
            )
        })?;
        Ok(T::counted(all, &Arc::new(count)))
    })
}

/// What [`filter`] keeps, and what it leaves out. Both are in their order.
///
/// ```
/// use volten::{algo, closure};
///
/// let gpu = volten::Gpu::new()?;
/// let (even, odd) = algo::partition(&gpu, 0..5, closure!(|x| x % 2 == 0))?;
/// assert_eq!((even.read()?, odd.read()?), (vec![0, 2, 4], vec![1, 3]));
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If `input` is over the [limit](crate::algo#limits) or has columns of different shapes, a closure does
/// what the device cannot, or memory runs out.
#[track_caller]
pub fn partition<'a, T: Row, R: Recorder>(
    r: &R,
    input: impl Elements<R, Item = T>,
    keep: impl Closure<'a, (T,), bool, R>,
) -> Result<(T::Counted<R>, T::Counted<R>)> {
    here(|| {
        let (len, fit) = (length_of(r, ["partition", "input"], &input)?, Fit::of::<T>(r));
        // SAFETY: the kernel writes all that the counts let anyone see.
        let mut all = unsafe { <(T, T)>::uninit(r, len.capacity().into()) }?;
        let count = count_kept(r, &len, fit, &mut |threads, count, state, settings| {
            let (kept, rest) = (&mut T::writer(&mut all.0), &mut T::writer(&mut all.1));
            fitted!(
                fit::<T>,
                partition_tiles::<T>::run(
                    r, threads, &input, &len, &keep, kept, rest, count, state, settings
                )
            )
        })?;
        let left = count_rest::call(r, &count, &len)?;
        Ok((T::counted(all.0, &Arc::new(count)), T::counted(all.1, &Arc::new(left))))
    })
}

/// The first element of each run of equal neighbours. Elements are equal if their bits are. Sort them
/// first to have each only once.
///
/// ```
/// let gpu = volten::Gpu::new()?;
/// assert_eq!(volten::algo::unique(&gpu, &gpu.upload(&[4, 4, 9, 4])?)?.read()?, [4, 9, 4]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If `input` is over the [limit](crate::algo#limits) or has columns of different shapes, a closure does
/// what the device cannot, or memory runs out.
#[track_caller]
#[doc(alias("dedup"))]
pub fn unique<T: Row, R: Recorder>(
    r: &R,
    input: impl Elements<R, Item = T>,
) -> Result<T::Counted<R>> {
    here(|| {
        let (len, fit) = (length_of(r, ["unique", "input"], &input)?, Fit::of::<T>(r));
        // SAFETY: the kernel writes all that the count lets anyone see.
        let mut all = unsafe { T::uninit(r, len.capacity().into()) }?;
        let count = count_kept(r, &len, fit, &mut |threads, count, state, settings| {
            let kept = &mut T::writer(&mut all);
            fitted!(
                fit::<T>,
                unique_tiles::<T>::run(r, threads, &input, &len, kept, count, state, settings)
            )
        })?;
        Ok(T::counted(all, &Arc::new(count)))
    })
}

/// Runs a kernel, given its threads, the buffer for its count, and what [`Tile::take`] needs.
type Launch<'a, R> = dyn FnMut(Threads<'_, R>, &mut Buffer<u32, R>, &mut Buffer<u32, R>, Settings) -> Result<()>
    + 'a;

fn count_kept<R: Recorder>(
    r: &R,
    len: &Length<R>,
    fit: Fit,
    launch: &mut Launch<'_, R>,
) -> Result<Buffer<u32, R>> {
    // SAFETY: the tile that has the end writes it.
    let mut count = unsafe { r.uninit(1) }?;
    cover::<u32, R>(r, fit, len.capacity().max(1), &mut |threads, state, settings| {
        launch(threads, &mut count, state, settings)
    })?;
    Ok(count)
}

#[crate::kernel]
fn count_rest(#[each] kept: u32, len: usize) -> u32 {
    len as u32 - kept
}

#[crate::function]
fn judge<T: Copy>(input: &Items<T>, stripe: Stripe, keep: impl Fn(T) -> bool) -> [(T, bool); 4] {
    stripe.indices().map(|index| input.get(index)).map(|item| (item, keep(item)))
}

#[crate::kernel(workgroup_size = [threads::<T>(TUNED), 1, 1])]
#[expect(clippy::too_many_arguments, reason = "a kernel takes each buffer and closure by itself")]
fn filter_tiles<T: Row, const TUNED: bool, const ROWS: usize>(
    thread: Thread,
    #[items(All)] input: &Items<T>,
    len: usize,
    keep: impl Fn(T) -> bool,
    #[items] kept: &mut Items<T>,
    count: &mut [u32],
    state: &[Atomic<u32>],
    settings: Settings,
) {
    let place = |Place { rank, is_kept, .. }, item| {
        if is_kept {
            kept.set(rank, item);
        }
    };
    let tile = Tile::take(thread, TUNED, state, settings);
    compact::<T, ROWS>(tile, len, |stripe| judge(input, stripe, &keep), place, count);
}

#[crate::kernel(workgroup_size = [threads::<T>(TUNED), 1, 1])]
#[expect(clippy::too_many_arguments, reason = "a kernel takes each buffer and closure by itself")]
fn partition_tiles<T: Row, const TUNED: bool, const ROWS: usize>(
    thread: Thread,
    #[items(All)] input: &Items<T>,
    len: usize,
    keep: impl Fn(T) -> bool,
    #[items] kept: &mut Items<T>,
    #[items] rest: &mut Items<T>,
    count: &mut [u32],
    state: &[Atomic<u32>],
    settings: Settings,
) {
    let place = |Place { rank, is_kept, is_real }, item| {
        if is_kept {
            kept.set(rank, item);
        } else if is_real {
            rest.set(rank, item);
        }
    };
    let tile = Tile::take(thread, TUNED, state, settings);
    compact::<T, ROWS>(tile, len, |stripe| judge(input, stripe, &keep), place, count);
}

#[crate::kernel(workgroup_size = [threads::<T>(TUNED), 1, 1])]
fn unique_tiles<T: Row, const TUNED: bool, const ROWS: usize>(
    thread: Thread,
    #[items(All)] input: &Items<T>,
    len: usize,
    #[items] kept: &mut Items<T>,
    count: &mut [u32],
    state: &[Atomic<u32>],
    settings: Settings,
) {
    let fetch = |stripe: Stripe| {
        stripe.indices().map(|index| {
            let item = input.get(index);
            (item, (index == 0) | !is_same(input.get(index.max(1) - 1), item))
        })
    };
    let place = |Place { rank, is_kept, .. }, item| {
        if is_kept {
            kept.set(rank, item);
        }
    };
    compact::<T, ROWS>(Tile::take(thread, TUNED, state, settings), len, fetch, place, count);
}
