//! Host memory that the device copies from and to directly.
//!
//! A slice of it is handed out only after all its transfers have finished, and its borrow prevents any
//! new transfer that would conflict.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;
use volten_compiler::interface::Access;

use super::check_fit;
use crate::error::{Error, Result, here};
use crate::ir::{Region, bytes_of};
use crate::resource::gpu::{Completion, Gpu};
use crate::runtime::{Side, Staging};

/// Pinned host memory, to fill and read in place. Transfers from and to it run at the speed of the
/// bus, with no copy on the host, and long ones overlap kernels.
///
/// ```
/// let gpu = volten::Gpu::new()?;
/// let (mut host, mut buffer) = (gpu.host_buffer::<u32>(3)?, gpu.zeros(3)?);
/// host.as_mut_slice()?.copy_from_slice(&[1, 2, 3]);
/// buffer.write_from_host(&host)?;
/// buffer.slice_mut(..1).fill(7)?;
/// buffer.read_to_host(&mut host)?;
/// assert_eq!(host.as_slice()?, [7, 2, 3]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// It may be dropped at any time: transfers that are queued still run.
pub struct HostBuffer<T> {
    staging: Staging,
    len: usize,
    elements: PhantomData<[T]>,
}

impl<T: Pod> HostBuffer<T> {
    pub(crate) fn new(gpu: &Gpu, len: usize) -> Result<Self> {
        const ALIGNMENT: usize = volten_sys::Buffer::MAPPED_ALIGNMENT;
        const { assert!(align_of::<T>() <= ALIGNMENT, "pinned memory is aligned to 64 bytes") };
        let staging = Staging::pinned(gpu.context().clone(), bytes_of::<T>(len)?)?;
        Ok(Self { staging, len, elements: PhantomData })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Waits for its transfers, and borrows the elements.
    ///
    /// # Errors
    ///
    /// If the wait times out or the device is lost.
    #[track_caller]
    pub fn as_slice(&self) -> Result<&[T]> {
        here(|| {
            self.wait_later()?.wait()?;
            // SAFETY: no transfer is pending.
            unsafe { self.staging.hand_to(Side::Host, Access::Read) }?;
            // SAFETY: the memory is aligned and initialised, and any bytes are a `T`. No transfer is
            // pending, and one that writes would need `&mut self`.
            Ok(unsafe { std::slice::from_raw_parts(self.staging.start.as_ptr().cast(), self.len) })
        })
    }

    /// Waits for its transfers, and borrows the elements for writing.
    ///
    /// # Errors
    ///
    /// If the wait times out or the device is lost.
    #[track_caller]
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        here(|| {
            self.wait_later()?.wait()?;
            // SAFETY: no transfer is pending.
            unsafe { self.staging.hand_to(Side::Host, Access::Write) }?;
            // SAFETY: as above, and no transfer at all can be queued while `self` is borrowed.
            Ok(unsafe {
                std::slice::from_raw_parts_mut(self.staging.start.as_ptr().cast(), self.len)
            })
        })
    }

    /// Submits its transfers, and returns a `Completion` for them. Once that is ready, `as_slice`
    /// and `as_mut_slice` do not wait.
    ///
    /// # Errors
    ///
    /// If memory runs out, in which case the work stays queued, or the device is lost.
    #[track_caller]
    pub fn wait_later(&self) -> Result<Completion> {
        Ok(Completion::new(&self.staging.context, here(|| self.staging.last_use())?))
    }

    /// `to` is borrowed exclusively, and is a whole number of `T`s.
    pub(crate) fn send(&self, gpu: &Gpu, to: Region) -> Result<()> {
        self.check(gpu, "a write", to)?;
        // SAFETY: the host writes only through `&mut self`.
        unsafe { self.staging.hand_to(Side::Device, Access::Read) }?;
        if self.is_empty() { Ok(()) } else { gpu.context().copy(self.staging.region, to) }
    }

    pub(crate) fn receive(&mut self, gpu: &Gpu, from: Region) -> Result<()> {
        self.check(gpu, "a read", from)?;
        // SAFETY: no slice of it is borrowed.
        unsafe { self.staging.hand_to(Side::Device, Access::Write) }?;
        gpu.context().fetch(from, self.staging.region).map(drop)
    }

    fn check(&self, gpu: &Gpu, operation: &'static str, other: Region) -> Result<()> {
        if !Arc::ptr_eq(gpu.context(), &self.staging.context) {
            return Err(Error::foreign(operation, "host"));
        }
        check_fit::<T>(operation, gpu, other, self.len)
    }
}

impl<T> fmt::Debug for HostBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HostBuffer<{}>[{}]", std::any::type_name::<T>(), self.len)
    }
}
