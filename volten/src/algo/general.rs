//! Reductions and scans with the user's operator.
//!
//! Each thread takes a run of neighbouring elements, so an operator need not commute. The runs depend on
//! the length alone, so floats are joined in the same order in every run.

use super::check::checked_len;
use super::location::here;
use crate::rust::{Closure, Thread, workgroup};
use crate::{Buffer, Element, Recorder, Result, Slice};

/// The threads of a workgroup, which every device allows.
const THREADS: usize = 128;
/// The elements of a thread.
const RUN: usize = 8;

/// The elements of `input` joined by `op` in their order, as a buffer of one element.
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
/// If `input` is over the device's storage range, shared memory has no room for 128 elements, `op` does
/// what the device cannot, or memory runs out.
#[track_caller]
pub fn reduce<'a, 'b, T: Element, R: Recorder>(
    r: &R,
    input: impl Into<Slice<'a, T, R>>,
    identity: T,
    op: impl Closure<'b, (T, T), T, R>,
) -> Result<Buffer<T, R>> {
    here(|| {
        let input = input.into();
        if checked_len::<T>(r, "reduce", "input", input.len())? == 0 {
            return r.upload(&[identity]);
        }
        let mut totals = tile_totals(r, input, identity, &op)?;
        while totals.len() > 1 {
            totals = tile_totals(r, totals.as_slice(), identity, &op)?;
        }
        Ok(totals)
    })
}

/// For each element of `input`, it and all before it joined by `op`, as in [`reduce`]. The result has
/// the shape of `input`.
///
/// ```
/// use volten::{algo, closure};
///
/// let gpu = volten::Gpu::new()?;
/// let numbers = gpu.upload(&[3u32, 1, 4, 1])?;
/// assert_eq!(algo::scan(&gpu, &numbers, 0, closure!(|a, b| a.max(b)))?.read()?, [3, 3, 4, 4]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If `input` is over the device's storage range, shared memory has no room for 128 elements, `op` does
/// what the device cannot, or memory runs out.
#[track_caller]
pub fn scan<'a, 'b, T: Element, R: Recorder>(
    r: &R,
    input: impl Into<Slice<'a, T, R>>,
    identity: T,
    op: impl Closure<'b, (T, T), T, R>,
) -> Result<Buffer<T, R>> {
    here(|| {
        let input = input.into();
        checked_len::<T>(r, "scan", "input", input.len())?;
        running_totals(r, input, identity, &op)
    })
}

/// Whole workgroups for so many elements.
fn threads(len: usize) -> usize {
    len.div_ceil(RUN).next_multiple_of(THREADS)
}

fn tile_totals<'a, T: Element, R: Recorder>(
    r: &R,
    items: Slice<'_, T, R>,
    identity: T,
    op: &impl Closure<'a, (T, T), T, R>,
) -> Result<Buffer<T, R>> {
    // SAFETY: each workgroup writes its total.
    let mut totals = unsafe { r.uninit(threads(items.len()) / THREADS) }?;
    reduce_tiles::run(r, threads(items.len()), items, identity, op, &mut totals)?;
    Ok(totals)
}

fn running_totals<'a, T: Element, R: Recorder>(
    r: &R,
    items: Slice<'_, T, R>,
    identity: T,
    op: &impl Closure<'a, (T, T), T, R>,
) -> Result<Buffer<T, R>> {
    let earlier = match items.len() > THREADS * RUN {
        true => {
            Some(running_totals(r, tile_totals(r, items, identity, op)?.as_slice(), identity, op)?)
        }
        false => None,
    };
    // SAFETY: each thread writes the whole of its run.
    let mut totals = unsafe { r.uninit(items.len()) }?.with_shape(items.shape())?;
    // The first tile reads nothing of those before it.
    let earlier = earlier.as_ref().map_or(items, Buffer::as_slice);
    scan_tiles::run(r, threads(items.len()), items, earlier, identity, op, &mut totals)?;
    Ok(totals)
}

/// The elements of a thread, with `identity` for those past the end.
#[crate::function]
fn run_of<T: Copy>(thread: Thread, items: &[T], identity: T) -> [T; RUN] {
    std::array::from_fn(|at| items.get(thread.x() * RUN + at).copied().unwrap_or(identity))
}

#[crate::kernel(workgroup_size = [THREADS as u32, 1, 1])]
fn reduce_tiles<T: Element>(
    thread: Thread,
    items: &[T],
    identity: T,
    op: impl Fn(T, T) -> T,
    totals: &mut [T],
) {
    let own = run_of(thread, items, identity).into_iter().fold(identity, &op);
    let total = workgroup::reduce(own, identity, &op);
    if thread.local_index() == 0 {
        totals[thread.workgroup_id()[0]] = total;
    }
}

/// `earlier` has the running total at the end of each tile.
#[crate::kernel(workgroup_size = [THREADS as u32, 1, 1])]
fn scan_tiles<T: Element>(
    thread: Thread,
    items: &[T],
    earlier: &[T],
    identity: T,
    op: impl Fn(T, T) -> T,
    totals: &mut [T],
) {
    let (run, tile) = (run_of(thread, items, identity), thread.workgroup_id()[0]);
    let before = workgroup::exclusive_scan(run.into_iter().fold(identity, &op), identity, &op);
    let mut total = if tile > 0 { op(earlier[tile - 1], before) } else { before };
    for (at, item) in (thread.x() * RUN..).zip(run) {
        total = op(total, item);
        if at < totals.len() {
            totals[at] = total;
        }
    }
}
