//! Moves elements by their indices.

use std::ops::Range;

use super::quads::each;
use crate::algo_support::{Length, here};
use crate::rust::support::templates::Items;
use crate::rust::{Elements, Row, Thread};
use crate::{Buffer, Recorder, Result, closure};

pub(super) const THREADS: usize = 128;
/// The elements that a thread moves.
const BATCH: usize = 4;

/// A buffer of the numbers in `range`. An algorithm or a map can take the range itself, which needs no
/// memory.
///
/// ```
/// let gpu = volten::Gpu::new()?;
/// assert_eq!(volten::algo::iota(&gpu, 3..6)?.read()?, [3, 4, 5]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If memory runs out, or the result is over the storage range of a device that has no addresses.
#[track_caller]
pub fn iota<R: Recorder>(r: &R, range: Range<u32>) -> Result<Buffer<u32, R>> {
    r.map(range, closure!(|number| number))
}

/// The element of `source` at each of `indices`, in the shape of those. An index past the end returns zero.
///
/// ```
/// let gpu = volten::Gpu::new()?;
/// let (source, indices) = (gpu.upload(&[10, 20, 30])?, gpu.upload(&[2, 0, 7])?);
/// assert_eq!(volten::algo::gather(&gpu, &source, &indices)?.read()?, [30, 10, 0]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If an argument has over `u32::MAX` elements or columns of different shapes, a closure does what the
/// device cannot, or memory runs out.
#[track_caller]
pub fn gather<I: Elements<R, Item = u32>, T: Row, R: Recorder>(
    r: &R,
    source: impl Elements<R, Item = T>,
    indices: I,
) -> Result<I::Output<T>> {
    here(|| {
        let len = Length::of(r, ["gather", "source"], &source)?;
        let count = Length::of(r, ["gather", "indices"], &indices)?;
        Ok(indices.output::<T>(gathered(r, (&source, &len), (&indices, &count))?, &count))
    })
}

/// Writes each of `values` to `target`, at its index in `indices`. An index past the end writes nothing.
/// Where an index repeats, each number of the element there is that of any of its values.
///
/// ```
/// let gpu = volten::Gpu::new()?;
/// let (values, indices) = (gpu.upload(&[10, 20, 30])?, gpu.upload(&[2, 0, 7])?);
/// let mut target = gpu.upload(&[-1; 3])?;
/// volten::algo::scatter(&gpu, &values, &indices, &mut target)?;
/// assert_eq!(target.read()?, [20, -1, 10]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If `values` and `indices` differ in shape, an argument has over `u32::MAX` elements, a closure does
/// what the device cannot, or memory runs out.
#[track_caller]
pub fn scatter<T: Row, R: Recorder>(
    r: &R,
    values: impl Elements<R, Item = T>,
    indices: impl Elements<R, Item = u32>,
    mut target: impl Elements<R, Item = T::Mut>,
) -> Result<()> {
    here(|| {
        let count = Length::of_both(r, ["scatter", "values and indices"], &values, &indices)?;
        let len = Length::of(r, ["scatter", "target"], &target)?;
        scatter_items::<T>::run(r, threads(&count), &values, &indices, &count, &len, &mut target)
    })
}

pub(super) fn gathered<T: Row, R: Recorder>(
    r: &R,
    (source, len): (&impl Elements<R, Item = T>, &Length<R>),
    (indices, count): (&impl Elements<R, Item = u32>, &Length<R>),
) -> Result<T::Buffers<R>> {
    // SAFETY: a thread writes each element that counts.
    let mut all = unsafe { T::uninit(r, count.shape()) }?;
    gather_items::run(
        r,
        threads(count),
        source,
        len,
        indices,
        count,
        T::zero(),
        &mut T::writer(&mut all),
    )?;
    Ok(all)
}

/// Writes elements to buffers of their own.
pub(super) fn stored<T: Row, R: Recorder>(
    r: &R,
    input: &impl Elements<R, Item = T>,
    len: &Length<R>,
) -> Result<T::Buffers<R>> {
    // SAFETY: a thread writes each element that counts.
    let mut all = unsafe { T::uninit(r, len.shape()) }?;
    copy_items::<T>::run(r, threads(len), input, len, &mut T::writer(&mut all))?;
    Ok(all)
}

/// The threads that [`moves`] needs.
pub(super) fn threads(len: &Length<impl Recorder>) -> usize {
    len.capacity().div_ceil(BATCH * THREADS) * THREADS
}

/// Tells `store` what `load` returns for each of the thread's indices below `len`. A whole batch is in flight at once.
#[crate::function]
pub(super) fn moves<T: Copy>(
    thread: Thread,
    len: usize,
    load: impl Fn(usize) -> T,
    mut store: impl FnMut(usize, T),
) {
    let first = thread.workgroup_id()[0] * (BATCH * THREADS);
    let (left, own) = (len.saturating_sub(first), thread.local_index());
    if own < left {
        let offsets: [usize; BATCH] = std::array::from_fn(|at| own + at * THREADS);
        each(offsets.map(|it| load(first + it.min(left - 1))), |at, value| {
            if offsets[at] < left {
                store(first + offsets[at], value);
            }
        });
    }
}

#[crate::kernel(workgroup_size = [THREADS as u32, 1, 1])]
pub(super) fn copy_items<T: Row>(
    thread: Thread,
    #[items(All)] input: &Items<T>,
    len: usize,
    #[items] copy: &mut Items<T>,
) {
    moves(thread, len, |at| input.get(at), |at, item| copy.set(at, item));
}

#[crate::kernel(workgroup_size = [THREADS as u32, 1, 1])]
fn gather_items<T: Row>(
    thread: Thread,
    #[items] source: &Items<T>,
    len: usize,
    #[items] indices: &Items<u32>,
    count: usize,
    zero: T,
    #[items] gathered: &mut Items<T>,
) {
    if len == 0 {
        return moves(thread, count, |_| zero, |at, item| gathered.set(at, item));
    }
    // A branch round a load would keep the next from starting.
    let load = |at: usize| {
        let index = indices.get(at) as usize;
        (source.get(index.min(len - 1)), index < len)
    };
    moves(thread, count, load, |at, (item, is_found)| {
        gathered.set(at, if is_found { item } else { zero })
    });
}

#[crate::kernel(workgroup_size = [THREADS as u32, 1, 1])]
fn scatter_items<T: Row>(
    thread: Thread,
    #[items] values: &Items<T>,
    #[items] indices: &Items<u32>,
    count: usize,
    len: usize,
    #[items] target: &mut Items<T>,
) {
    moves(
        thread,
        count,
        |at| (indices.get(at) as usize, values.get(at)),
        |_, (index, value)| {
            if index < len {
                target.set(index, value);
            }
        },
    );
}
