//! Bringing a buffer's contents to the host.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::pin::Pin;
use std::task::{self, Poll};
use std::time::Duration;

use bytemuck::Pod;

use super::check_fit;
use crate::error::{Error, Result, here};
use crate::ir::Region;
use crate::report::Caller;
use crate::resource::gpu::{Completion, Gpu};
use crate::runtime::Snapshot;

/// The contents that a buffer had at one point of the stream, on their way to the host.
///
/// It borrows nothing: the buffer may be written or dropped meanwhile. Wait for it, or `.await` it
/// on any executor.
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
    done: Completion,
    len: usize,
    element: PhantomData<fn() -> T>,
}

impl<T: Pod> Readback<T> {
    #[track_caller]
    pub(crate) fn new(gpu: &Gpu, region: Region) -> Result<Self> {
        Ok(Self::of(here(|| Snapshot::take(gpu.context(), region))?))
    }

    #[track_caller]
    pub(super) fn of(snapshot: Snapshot) -> Self {
        let len = snapshot.staging.region.bytes as usize / size_of::<T>();
        let done = Completion::new(&snapshot.staging.context, snapshot.ticket);
        Self { snapshot, done, len, element: PhantomData }
    }

    /// Whether [`Self::wait`] would return at once.
    ///
    /// # Errors
    ///
    /// If the device is lost.
    #[track_caller]
    pub fn is_ready(&self) -> Result<bool> {
        self.done.is_ready()
    }

    /// Waits for the snapshot, and for nothing that was queued after it. It can be called again,
    /// such as after a timeout.
    ///
    /// # Errors
    ///
    /// If the host runs out of memory, the wait times out or the device is lost.
    #[track_caller]
    pub fn wait(&self) -> Result<Vec<T>> {
        here(|| {
            // SAFETY: `Snapshot::read` fills all of `bytes` if it succeeds.
            unsafe { collect(self.len, |bytes| self.snapshot.read(bytes)) }
        })
    }

    /// As [`Self::wait`], with this timeout in place of the `Gpu`'s.
    ///
    /// # Errors
    ///
    /// If the host runs out of memory, the wait times out or the device is lost.
    #[track_caller]
    pub fn wait_timeout(&self, timeout: Duration) -> Result<Vec<T>> {
        here(|| self.done.wait_timeout(timeout).and_then(|()| self.wait()))
    }
}

impl<T: Pod> Future for Readback<T> {
    type Output = Result<Vec<T>>;

    fn poll(mut self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.done)
            .poll(task)
            .map(|done| done.and_then(|()| self.wait()))
            .map_err(|error| error.or_at(self.done.made_at))
    }
}

impl<T> fmt::Debug for Readback<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Readback<{}>[{}]", std::any::type_name::<T>(), self.len)
    }
}

/// `region` is borrowed, and is a whole number of `T`s.
pub(crate) fn read<T: Pod>(gpu: &Gpu, region: Region) -> Result<Vec<T>> {
    let len = region.bytes as usize / size_of::<T>();
    // SAFETY: `Context::read` fills all of `bytes` if it succeeds.
    unsafe { collect(len, |bytes| gpu.context().read(region, bytes)) }
}

pub(crate) fn read_into<T: Pod>(gpu: &Gpu, region: Region, out: &mut [T]) -> Result<()> {
    check_fit::<T>("a read", gpu, region, out.len())?;
    // SAFETY: `Context::read` writes only initialised bytes, and any bytes are a valid `T`.
    let bytes =
        unsafe { std::slice::from_raw_parts_mut(out.as_mut_ptr().cast(), size_of_val(out)) };
    gpu.context().read(region, bytes)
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
        at: Caller::default(),
    })?;
    // SAFETY: the vector has room for `len` elements.
    fill(unsafe { std::slice::from_raw_parts_mut(out.as_mut_ptr().cast(), len * size_of::<T>()) })?;
    // SAFETY: `fill` has written them, and any bytes are a valid `T`.
    unsafe { out.set_len(len) };
    Ok(out)
}
