//! Moving an image's pixels to and from the host.

use bytemuck::Pod;

use super::Image;
use crate::error::Result;
use crate::resource::buffer::{HostBuffer, Readback, readback};

impl Image {
    /// Waits for the work queued so far, and gives the pixels.
    ///
    /// # Errors
    ///
    /// [`Error::Image`](crate::Error::Image) if `T` does not suit its format, and as for
    /// [`Buffer::read`](crate::Buffer::read).
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        self.image_desc.count::<T>()?;
        readback::read(&self.memory.backend, self.memory.region())
    }

    /// Waits for the work queued so far, and copies the pixels to `out`.
    ///
    /// # Errors
    ///
    /// If `out` has another length, and as for [`Self::read`].
    pub fn read_into<T: Pod>(&self, out: &mut [T]) -> Result<()> {
        self.image_desc.count::<T>()?;
        readback::read_into(&self.memory.backend, self.memory.region(), out)
    }

    /// As [`Buffer::read_later`](crate::Buffer::read_later).
    ///
    /// # Errors
    ///
    /// As there, and if `T` does not suit its format.
    pub fn read_later<T: Pod>(&self) -> Result<Readback<T>> {
        self.image_desc.count::<T>()?;
        Readback::new(&self.memory.backend, self.memory.region())
    }

    /// As [`Buffer::write_from_host`](crate::Buffer::write_from_host).
    ///
    /// # Errors
    ///
    /// As there, and if `T` does not suit its format.
    pub fn write_from_host<T: Pod>(&mut self, host: &HostBuffer<T>) -> Result<()> {
        self.image_desc.count::<T>()?;
        host.send(&self.memory.backend, self.memory.region())
    }

    /// As [`Buffer::read_to_host`](crate::Buffer::read_to_host).
    ///
    /// # Errors
    ///
    /// As there, and if `T` does not suit its format.
    pub fn read_to_host<T: Pod>(&self, host: &mut HostBuffer<T>) -> Result<()> {
        self.image_desc.count::<T>()?;
        host.receive(&self.memory.backend, self.memory.region())
    }
}
