//! Moves elements by their indices.

use std::ops::Range;

use super::super::location::here;
use crate::algo_support::Length;
use crate::rust::support::templates::{Items, borrowed};
use crate::rust::{Elements, Row, Thread};
use crate::{Buffer, Recorder, Result, closure};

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

/// The element of `source` at each of `indices`, in the shape of those. An index past the end gives zero.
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
        let both = (borrowed(&values, None), borrowed(&indices, None));
        let count = Length::of(r, ["scatter", "values and indices"], &both)?;
        let len = Length::of(r, ["scatter", "target"], &target)?;
        scatter_items::<T>::run(r, count.threads(), &values, &indices, &len, &mut target)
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
        count.threads(),
        source,
        len,
        indices,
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
    copy_items::<T>::run(r, len.threads(), input, &mut T::writer(&mut all))?;
    Ok(all)
}

#[crate::kernel]
pub(super) fn copy_items<T: Row>(
    thread: Thread,
    #[items(All)] input: &Items<T>,
    #[items] copy: &mut Items<T>,
) {
    copy.set(thread.index(), input.get(thread.index()));
}

#[crate::kernel]
fn gather_items<T: Row>(
    thread: Thread,
    #[items] source: &Items<T>,
    len: usize,
    #[items] indices: &Items<u32>,
    zero: T,
    #[items] gathered: &mut Items<T>,
) {
    let index = indices.get(thread.index()) as usize;
    gathered.set(thread.index(), if index < len { source.get(index) } else { zero });
}

#[crate::kernel]
fn scatter_items<T: Row>(
    thread: Thread,
    #[items] values: &Items<T>,
    #[items] indices: &Items<u32>,
    len: usize,
    #[items] target: &mut Items<T>,
) {
    let (index, value) = (indices.get(thread.index()) as usize, values.get(thread.index()));
    if index < len {
        target.set(index, value);
    }
}
