//! Typed memory on the device, owned and borrowed as a `Vec` is.
//!
//! `&` reads and `&mut` writes, so the borrow checker rules out an operation that writes what it
//! also reads. Every byte of a buffer has been written by its owner.

mod content;
mod host;
mod methods;
mod readable;
pub(crate) mod readback;
mod slice;

use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;

use crate::error::{Error, Result, here};
use crate::ir::{Backend, FirstWriter, Memory, Region, bytes_of};
use crate::report::Caller;
use crate::resource::gpu::Gpu;
use crate::resource::recorder::Recorder;
use crate::shape::Shape;

pub(crate) use content::copy;
pub use host::HostBuffer;
pub(crate) use readable::read_all;
pub use readable::{ReadSink, Readable, SnapshotSource};
pub use readback::Readback;
pub use slice::{Slice, SliceMut};

/// An array on the device. It owns its memory as a `Vec` does, and may be dropped at any time:
/// work that is already queued on it still runs.
///
/// ```
/// let gpu = volten::Gpu::new()?;
/// let mut buffer = gpu.upload(&[1u32, 2, 3, 4])?;
/// buffer.slice_mut(1..3).write(&[20, 30])?;
/// assert_eq!(buffer.read()?, [1, 20, 30, 4]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// `R` is the [`Recorder`] that it belongs to: a [`Gpu`], except inside a plan.
pub struct Buffer<T, R: Recorder = Gpu> {
    memory: Memory<R>,
    shape: Shape,
    element: PhantomData<fn() -> T>,
}

impl<T, R: Recorder> Buffer<T, R> {
    /// `memory` holds `shape.count()` elements.
    #[inline]
    pub(crate) fn from_memory(memory: Memory<R>, shape: Shape) -> Self {
        Self { memory, shape, element: PhantomData }
    }

    pub(crate) fn into_parts(self) -> (Memory<R>, Shape) {
        (self.memory, self.shape)
    }

    /// All of it, for reading, with its shape.
    #[inline]
    pub fn as_slice(&self) -> Slice<'_, T, R> {
        Slice::whole(&self.memory, self.shape)
    }

    /// All of it, for writing, with its shape.
    #[inline]
    pub fn as_mut_slice(&mut self) -> SliceMut<'_, T, R> {
        SliceMut::new(self.as_slice())
    }

    /// Names it in errors, profiles, memory reports, explanations of plans and Vulkan tools.
    pub fn set_label(&mut self, label: &str) {
        self.memory.backend.set_label(self.memory.id, label.into());
    }

    /// As [`Self::set_label`], but takes and returns the buffer.
    #[must_use]
    pub fn with_label(mut self, label: &str) -> Self {
        self.set_label(label);
        self
    }

    /// Changes its shape to another with as many elements. No data moves.
    ///
    /// # Errors
    ///
    /// [`Error::Length`] if the shape has another number of elements.
    #[track_caller]
    pub fn reshape(&mut self, shape: impl Into<Shape>) -> Result<()> {
        here(|| {
            let shape = shape.into();
            check_length("a new shape", self.shape.count(), shape.count())?;
            self.shape = shape;
            Ok(())
        })
    }

    /// As [`Self::reshape`], but takes and returns the buffer.
    ///
    /// # Errors
    ///
    /// [`Error::Length`] if the shape has another number of elements.
    #[track_caller]
    pub fn with_shape(mut self, shape: impl Into<Shape>) -> Result<Self> {
        self.reshape(shape).map(|()| self)
    }
}

impl<T: Pod, R: Recorder> Buffer<T, R> {
    pub(crate) fn upload(recorder: &R, data: &[T]) -> Result<Self> {
        let memory = Memory::new(recorder, bytes_of::<T>(data.len())?, FirstWriter::Host)?;
        let mut buffer = Self::from_memory(memory, data.len().into());
        buffer.write(data).map(|()| buffer)
    }

    pub(crate) fn zeros(recorder: &R, len: usize) -> Result<Self> {
        Ok(Self::from_memory(Memory::zeroed(recorder, bytes_of::<T>(len)?)?, len.into()))
    }

    /// The same bytes as elements of `U`, whose size divides that of `T`. The shape stays if the
    /// sizes are equal, and otherwise has one dimension. [`Slice::cast`] takes any size.
    pub fn cast<U: Pod>(self) -> Buffer<U, R> {
        const { assert!(size_of::<T>().is_multiple_of(size_of::<U>()), "`U` must divide `T`") };
        Buffer::from_memory(self.memory, slice::recast::<T, U>(self.shape))
    }

    /// A new buffer with the same contents and shape. The copy is made on the device.
    ///
    /// # Errors
    ///
    /// If memory runs out or the device is lost.
    #[track_caller]
    pub fn try_clone(&self) -> Result<Self> {
        self.as_slice().to_buffer()
    }
}

impl<T, R: Recorder> fmt::Debug for Buffer<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer<{}>[{}]", std::any::type_name::<T>(), self.shape)
    }
}

/// Checks that `found` `T`s fill `region`, which is `backend`'s.
pub(crate) fn check_fit<T>(
    operation: &'static str,
    backend: &impl Backend,
    region: Region,
    found: usize,
) -> Result<()> {
    check_length(operation, region.bytes as usize / size_of::<T>(), found)
        .map_err(|error| error.about(backend.label(region.memory)))
}

pub(crate) fn check_length(operation: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found {
        Ok(())
    } else {
        Err(Error::Length { operation, expected, found, label: None, at: Caller::default() })
    }
}
