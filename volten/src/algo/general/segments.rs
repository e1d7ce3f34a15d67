//! Reduces and scans the segments between offsets.
//!
//! For a scan, an index tells where in the offsets each block of items starts, so a thread searches only its block's.
//! No search leaves the offsets, whatever they hold.

use super::super::check::{countable, wrong_size};
use super::fit::{fitted, length_of, threads};
use super::look_back::{Settings, Tile, cover};
use super::ranges::reduce_ranges;
use super::runs::{Run, fit_runs, scan_runs};
use super::scan::Scan;
use super::search::partition_point;
use crate::algo_support::{Length, here};
use crate::rust::support::templates::Items;
use crate::rust::{Atomic, Closure, Elements, Row, Thread};
use crate::{Buffer, Recorder, Result, Slice};

/// The items in a block of the index.
const BLOCK: usize = 1024;

/// The elements of each segment of `input` joined by `op`, as in [`reduce`](super::reduce()).
///
/// Segment `i` has the elements from `offsets[i]` to before `offsets[i + 1]`, so there is one result fewer
/// than there are offsets. That of an empty segment is `identity`. An offset past the end stands for the
/// end. A segment whose offsets decrease is empty.
///
/// ```
/// use volten::{algo, closure};
///
/// let gpu = volten::Gpu::new()?;
/// let (values, offsets) = (gpu.upload(&[1, 2, 3, 4, 5])?, gpu.upload(&[0, 2, 2, 5])?);
/// let sums = algo::reduce_segments(&gpu, &values, &offsets, 0, closure!(|a, b| a + b))?;
/// assert_eq!(sums.read()?, [3, 0, 12]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If there are no offsets, an argument is over the [limit](crate::algo#limits), a closure does what the
/// device cannot, or memory runs out.
#[track_caller]
pub fn reduce_segments<'a, 'b, T: Row, R: Recorder>(
    r: &R,
    input: impl Elements<R, Item = T>,
    offsets: impl Into<Slice<'a, u32, R>>,
    identity: T,
    op: impl Closure<'b, (T, T), T, R>,
) -> Result<T::Buffers<R>> {
    here(|| {
        let (len, offsets) = (length_of(r, ["reduce_segments", "input"], &input)?, offsets.into());
        check_offsets("reduce_segments", offsets)?;
        reduce_ranges(r, (&input, &len), offsets, identity, &op)
    })
}

/// As [`scan`](super::scan()), but it starts afresh at each of `offsets`, which are as for
/// [`reduce_segments`]. The elements before the first offset are a segment too, as are those from the
/// last. If offsets decrease, it may start afresh elsewhere.
///
/// ```
/// use volten::algo::{self, Scan};
///
/// let gpu = volten::Gpu::new()?;
/// let (values, offsets) = (gpu.upload(&[1, 2, 3, 4, 5])?, gpu.upload(&[0, 2, 5])?);
/// let add = volten::closure!(|a, b| a + b);
/// let sums = algo::scan_segments(&gpu, &values, &offsets, Scan::Exclusive, 0, add)?;
/// assert_eq!(sums.read()?, [0, 1, 0, 3, 7]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If there are no offsets, an argument is over the [limit](crate::algo#limits), a closure does what the
/// device cannot, or memory runs out.
#[track_caller]
pub fn scan_segments<'a, 'b, I: Elements<R, Item = T>, T: Row, R: Recorder>(
    r: &R,
    input: I,
    offsets: impl Into<Slice<'a, u32, R>>,
    kind: Scan,
    identity: T,
    op: impl Closure<'b, (T, T), T, R>,
) -> Result<I::Output<T>> {
    here(|| {
        let (len, offsets) = (length_of(r, ["scan_segments", "input"], &input)?, offsets.into());
        let (index, fit) = (index(r, "scan_segments", offsets, &len)?, fit_runs::<T>(r));
        let is_inclusive = kind == Scan::Inclusive;
        // SAFETY: each tile writes all its totals.
        let mut all = unsafe { T::uninit(r, len.shape()) }?;
        cover::<Run<T>, R>(r, fit, len.capacity(), &mut |threads, state, settings| {
            let totals = &mut T::writer(&mut all);
            fitted!(
                fit::<T>,
                scan_segmented::<T>::run(
                    r,
                    threads,
                    &input,
                    &len,
                    offsets,
                    &index,
                    is_inclusive,
                    identity,
                    &op,
                    totals,
                    state,
                    settings
                )
            )
        })?;
        Ok(input.output::<T>(all, &len))
    })
}

pub(super) fn check_offsets<R: Recorder>(
    operation: &str,
    offsets: Slice<'_, u32, R>,
) -> Result<()> {
    if countable([operation, "offsets"], offsets.len())? > 0 {
        return Ok(());
    }
    let reason = "expected one offset more than there are segments, and got none".into();
    Err(wrong_size(operation, "offsets", reason))
}

/// For each block, and for one after the block of the end, how many offsets are before it.
fn index<R: Recorder>(
    r: &R,
    operation: &str,
    offsets: Slice<'_, u32, R>,
    len: &Length<R>,
) -> Result<Buffer<u32, R>> {
    check_offsets(operation, offsets)?;
    index_blocks::call(r, len.capacity() / BLOCK + 2, offsets, len)
}

#[crate::kernel]
fn index_blocks(thread: Thread, offsets: &[u32], len: usize) -> u32 {
    let is_before = |at: usize| (offsets[at] as usize).min(len) < thread.x() * BLOCK;
    partition_point(0, offsets.len(), is_before) as u32
}

/// Where the offsets of a quad's block start and end.
#[crate::function]
fn fetch(index: &[u32], quad: usize, len: usize) -> [usize; 2] {
    let block = (4 * quad).min(len) / BLOCK;
    [index[block] as usize, index[block + 1] as usize]
}

#[crate::function]
fn heads(offsets: &[u32], quad: usize, [start, end]: [usize; 2], len: usize) -> u32 {
    let is_before = |at: usize, position: usize| (offsets[at] as usize).min(len) < position;
    let mut next = partition_point(start, end, |at| is_before(at, 4 * quad));
    let mut heads = 0;
    for _ in 0..4 {
        if next >= end || !is_before(next, 4 * quad + 4) {
            break;
        }
        let position = (offsets[next] as usize).min(len);
        next += 1;
        if next < end && is_before(next, position + 1) {
            next = partition_point(next + 1, end, |at| is_before(at, position + 1));
        }
        heads |= ((position / 4 == quad) as u32) << (position % 4);
    }
    heads
}

#[crate::kernel(workgroup_size = [threads::<Run<T>>(TUNED), 1, 1])]
#[expect(clippy::too_many_arguments, reason = "a kernel takes each buffer and closure by itself")]
fn scan_segmented<T: Row, const TUNED: bool, const ROWS: usize>(
    thread: Thread,
    #[items(All)] input: &Items<T>,
    len: usize,
    offsets: &[u32],
    index: &[u32],
    is_inclusive: bool,
    identity: T,
    op: impl Fn(T, T) -> T,
    #[items] totals: &mut Items<T>,
    state: &[Atomic<u32>],
    settings: Settings,
) {
    scan_runs::<[usize; 2], T, ROWS>(
        Tile::take(thread, TUNED, state, settings),
        (input, len, is_inclusive),
        (identity, op),
        (|quad, _| fetch(index, quad, len), |quad, it, _| heads(offsets, quad, it, len)),
        totals,
    );
}
