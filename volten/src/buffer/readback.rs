//! Bringing a buffer's contents to the host.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use bytemuck::Pod;

use super::{Slice, check_length};
use crate::stream::Snapshot;
use crate::{Error, Result};

/// The contents that a buffer had at one point of the stream, on their way to the host.
///
/// It borrows nothing: the buffer may be written or dropped meanwhile.
///
/// ```
/// let gpu = volten::Gpu::new()?;
/// let mut buffer = gpu.upload(&[1u32, 2])?;
/// let before = buffer.read_later()?;
/// buffer.fill(0)?;
/// assert_eq!(before.wait()?, [1, 2]);
/// # Ok::<(), volten::Error>(())
/// ```
#[must_use = "a snapshot is of no use unless it is waited for"]
pub struct Readback<T> {
    snapshot: Snapshot,
    len: usize,
    element: PhantomData<fn() -> T>,
}

impl<T: Pod> Readback<T> {
    pub(super) fn new(slice: Slice<'_, T>) -> Result<Self> {
        let snapshot = Snapshot::take(slice.recorder().context(), slice.region())?;
        Ok(Self::of(snapshot))
    }

    pub(super) fn of(snapshot: Snapshot) -> Self {
        Self { len: snapshot.bytes as usize / size_of::<T>(), snapshot, element: PhantomData }
    }

    /// Whether [`Self::wait`] would return at once.
    ///
    /// # Errors
    ///
    /// If the device is lost.
    pub fn is_ready(&self) -> Result<bool> {
        self.snapshot.is_ready()
    }

    /// Waits for the snapshot, and for nothing that was queued after it. It can be called again,
    /// such as after a timeout.
    ///
    /// # Errors
    ///
    /// If the host runs out of memory, the wait times out or the device is lost.
    pub fn wait(&self) -> Result<Vec<T>> {
        // SAFETY: `Snapshot::read` fills all of `bytes` if it succeeds.
        unsafe { collect(self.len, |bytes| self.snapshot.read(bytes)) }
    }
}

impl<T> fmt::Debug for Readback<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Readback<{}>[{}]", std::any::type_name::<T>(), self.len)
    }
}

pub(super) fn read<T: Pod>(slice: Slice<'_, T>) -> Result<Vec<T>> {
    // SAFETY: `Context::read` fills all of `bytes` if it succeeds.
    unsafe { collect(slice.len(), |bytes| slice.recorder().context().read(slice.region(), bytes)) }
}

pub(super) fn read_into<T: Pod>(slice: Slice<'_, T>, out: &mut [T]) -> Result<()> {
    check_length("a read", slice.len(), out.len())?;
    // SAFETY: `Context::read` writes only initialised bytes, and any bytes are a valid `T`.
    let bytes =
        unsafe { std::slice::from_raw_parts_mut(out.as_mut_ptr().cast(), size_of_val(out)) };
    slice.recorder().context().read(slice.region(), bytes)
}

/// A vector of `len` elements that `fill` writes, without zeroing them first.
///
/// # Safety
///
/// If `fill` succeeds, it has initialised every byte.
unsafe fn collect<T: Pod>(
    len: usize,
    fill: impl FnOnce(&mut [MaybeUninit<u8>]) -> Result<()>,
) -> Result<Vec<T>> {
    let mut out = Vec::<T>::new();
    out.try_reserve_exact(len).map_err(|_| Error::OutOfMemory {
        reason: format!("the host has no room for {} bytes", len * size_of::<T>()),
    })?;
    // SAFETY: the vector has room for `len` elements.
    fill(unsafe { std::slice::from_raw_parts_mut(out.as_mut_ptr().cast(), len * size_of::<T>()) })?;
    // SAFETY: `fill` has written them, and any bytes are a valid `T`.
    unsafe { out.set_len(len) };
    Ok(out)
}
