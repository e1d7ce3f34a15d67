//! Moving an image's pixels to and from the host.

use bytemuck::Pod;

use super::{Image, Level};
use crate::error::{Result, here};
use crate::resource::buffer::{HostBuffer, Readback, readback};

impl Image {
    /// Waits for the work queued so far, and returns the pixels.
    ///
    /// # Errors
    ///
    /// [`Error::Image`](crate::Error::Image) if `T` does not suit its format. Also if memory runs out, the
    /// wait times out or the device is lost.
    #[track_caller]
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        self.first_level().read()
    }

    /// Waits for the work queued so far, and copies the pixels to `out`.
    ///
    /// # Errors
    ///
    /// If `out` has another length, `T` does not suit its format, memory runs out, the wait times out or
    /// the device is lost.
    #[track_caller]
    pub fn read_into<T: Pod>(&self, out: &mut [T]) -> Result<()> {
        here(|| {
            readback::read_into(&self.memory.backend, self.first_level().region_of::<T>()?, out)
        })
    }

    /// As [`Buffer::read_later`](crate::Buffer::read_later).
    ///
    /// # Errors
    ///
    /// If `T` does not suit its format, memory runs out or the device is lost.
    #[track_caller]
    pub fn read_later<T: Pod>(&self) -> Result<Readback<T>> {
        Readback::new(&self.memory.backend, here(|| self.first_level().region_of::<T>())?)
    }

    /// As [`Buffer::write_from_host`](crate::Buffer::write_from_host).
    ///
    /// # Errors
    ///
    /// If `T` does not suit its format, `host` has another length or belongs to another `Gpu`, or the
    /// device is lost. If memory runs out, the copy may stay queued.
    #[track_caller]
    pub fn write_from_host<T: Pod>(&mut self, host: &HostBuffer<T>) -> Result<()> {
        here(|| host.send(&self.memory.backend, self.first_level().region_of::<T>()?))
    }

    /// As [`Buffer::read_to_host`](crate::Buffer::read_to_host).
    ///
    /// # Errors
    ///
    /// If `T` does not suit its format, `host` has another length or belongs to another `Gpu`, or the
    /// device is lost. If memory runs out, the copy may stay queued.
    #[track_caller]
    pub fn read_to_host<T: Pod>(&self, host: &mut HostBuffer<T>) -> Result<()> {
        here(|| host.receive(&self.memory.backend, self.first_level().region_of::<T>()?))
    }
}

impl Level<'_> {
    /// Waits for the work queued so far, and returns the pixels.
    ///
    /// # Errors
    ///
    /// [`Error::Image`](crate::Error::Image) if `T` does not suit its format. Also if memory runs out, the
    /// wait times out or the device is lost.
    #[track_caller]
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        here(|| readback::read(self.recorder(), self.region_of::<T>()?))
    }
}
