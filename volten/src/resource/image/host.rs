//! Moving an image's pixels to and from the host.

use bytemuck::Pod;

use super::Image;
use crate::error::{Result, here};
use crate::resource::buffer::{HostBuffer, Readback, readback};

impl Image {
    /// Waits for the work queued so far, and returns the pixels.
    ///
    /// # Errors
    ///
    /// [`Error::Image`](crate::Error::Image) if `T` does not suit its format, and as for
    /// [`Buffer::read`](crate::Buffer::read).
    #[track_caller]
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        here(|| {
            self.image_desc.count::<T>()?;
            readback::read(&self.memory.backend, self.memory.region())
        })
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
            self.image_desc.count::<T>()?;
            readback::read_into(&self.memory.backend, self.memory.region(), out)
        })
    }

    /// As [`Buffer::read_later`](crate::Buffer::read_later).
    ///
    /// # Errors
    ///
    /// If `T` does not suit its format, memory runs out or the device is lost.
    #[track_caller]
    pub fn read_later<T: Pod>(&self) -> Result<Readback<T>> {
        here(|| self.image_desc.count::<T>())?;
        Readback::new(&self.memory.backend, self.memory.region())
    }

    /// As [`Buffer::write_from_host`](crate::Buffer::write_from_host).
    ///
    /// # Errors
    ///
    /// If `T` does not suit its format, `host` has another length or belongs to another `Gpu`, or the
    /// device is lost. If memory runs out, the copy may stay queued.
    #[track_caller]
    pub fn write_from_host<T: Pod>(&mut self, host: &HostBuffer<T>) -> Result<()> {
        here(|| {
            self.image_desc.count::<T>()?;
            host.send(&self.memory.backend, self.memory.region())
        })
    }

    /// As [`Buffer::read_to_host`](crate::Buffer::read_to_host).
    ///
    /// # Errors
    ///
    /// If `T` does not suit its format, `host` has another length or belongs to another `Gpu`, or the
    /// device is lost. If memory runs out, the copy may stay queued.
    #[track_caller]
    pub fn read_to_host<T: Pod>(&self, host: &mut HostBuffer<T>) -> Result<()> {
        here(|| {
            self.image_desc.count::<T>()?;
            host.receive(&self.memory.backend, self.memory.region())
        })
    }
}
