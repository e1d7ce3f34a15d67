//! Two-dimensional images, owned and ordered as buffers are.
//!
//! To the layers below, an image is memory whose bytes are its rows, packed and top first.

#[cfg(feature = "image-0_25")]
mod dynamic;
mod host;
mod pixels;
mod sampler;

use std::borrow::Cow;
use std::fmt;

use bytemuck::Pod;
use volten_types::Format;

use crate::bind::Borrowed;
use crate::device::Sampler;
use crate::error::{Error, Result, here};
use crate::ir::{COPY_ALIGNMENT, FirstWriter, ImageDesc, Memory, Operation, Region, ResourceDesc};
use crate::resource::buffer::{Buffer, Slice, SliceMut};
use crate::resource::gpu::Gpu;
use crate::resource::recorder::Recorder;

pub use sampler::Sampled;

/// A picture on the device. Like a [`Buffer`], it may be dropped at any time: work that is already
/// queued on it still runs.
///
/// On the host and in buffers its pixels lie row by row, top first, with no gaps. Their type `T` is
/// a pixel, such as `[u8; 4]`, or a part of one, such as `u8`.
///
/// ```
/// use volten::{Format, Gpu};
///
/// let gpu = Gpu::new()?;
/// let mut image = gpu.upload_image(Format::R8, [2, 2], &[1u8, 2, 3, 4])?;
/// let before = image.to_buffer::<u8>()?;
/// image.fill([1.0; 4])?;
/// assert_eq!((before.read()?, image.read::<u8>()?), (vec![1, 2, 3, 4], vec![255; 4]));
/// # Ok::<(), volten::Error>(())
/// ```
pub struct Image<R: Recorder = Gpu> {
    memory: Memory<R>,
    image_desc: ImageDesc,
}

impl<R: Recorder> Image<R> {
    pub(crate) fn from_memory(memory: Memory<R>) -> Self {
        Self { image_desc: memory.image_desc.expect("the memory is an image"), memory }
    }

    pub(crate) fn into_memory(self) -> Memory<R> {
        self.memory
    }

    #[inline]
    pub(crate) fn memory(&self) -> &Memory<R> {
        &self.memory
    }

    #[inline]
    pub(crate) fn borrowed(&self, is_mutable: bool) -> Borrowed {
        let (view, owner) = (self.memory.view(self.size().into()), self.memory.backend.id());
        Borrowed { view, owner, is_mutable, image_desc: Some(self.image_desc) }
    }

    pub(crate) fn zeros(recorder: &R, format: Format, size: [usize; 2]) -> Result<Self> {
        let desc = ResourceDesc::Image(ImageDesc::checked(format, size, &recorder.info().limits)?);
        let mut image = Self::from_memory(Memory::unwritten(recorder, desc, FirstWriter::Device)?);
        image.fill([0.0; 4]).map(|()| image)
    }

    pub(crate) fn upload<T: Pod>(
        recorder: &R,
        format: Format,
        size: [usize; 2],
        pixels: &[T],
    ) -> Result<Self> {
        let image_desc = ImageDesc::checked(format, size, &recorder.info().limits)?;
        image_desc.holds::<T>("an image of that size", pixels.len())?;
        let memory =
            Memory::unwritten(recorder, ResourceDesc::Image(image_desc), FirstWriter::Host)?;
        let mut image = Self::from_memory(memory);
        image.write(pixels).map(|()| image)
    }

    /// How it stores a pixel.
    #[inline]
    pub fn format(&self) -> Format {
        self.image_desc.format
    }

    /// Its width and height.
    #[inline]
    pub fn size(&self) -> [usize; 2] {
        self.image_desc.size.map(|side| side as usize)
    }

    /// Names it in errors, profiles, memory reports, explanations of plans and Vulkan tools.
    pub fn set_label(&mut self, label: &str) {
        self.memory.backend.set_label(self.memory.id, label.into());
    }

    /// [`Self::set_label`], for one that has just been made.
    #[must_use]
    pub fn with_label(mut self, label: &str) -> Self {
        self.set_label(label);
        self
    }

    /// Itself with a sampler, for a shader that takes the two as one argument.
    pub fn sampled(&self, sampler: Sampler) -> Sampled<'_, R> {
        Sampled { image: self, sampler }
    }

    /// Replaces its pixels. Work queued earlier still sees the old ones.
    ///
    /// # Errors
    ///
    /// [`Error::Image`] if `T` does not suit its format. Also if `pixels` has another length, memory runs
    /// out, a wait for staging memory times out or the device is lost.
    #[track_caller]
    pub fn write<T: Pod>(&mut self, pixels: &[T]) -> Result<()> {
        here(|| {
            self.holds::<T>("a write", pixels.len())?;
            self.memory.backend.perform(Operation::Write {
                to: self.memory.region(),
                bytes: Cow::Borrowed(bytemuck::cast_slice(pixels)),
            })
        })
    }

    /// Sets every pixel to `colour`, as a kernel would.
    ///
    /// # Errors
    ///
    /// If memory runs out or the device is lost.
    #[track_caller]
    pub fn fill(&mut self, colour: [f32; 4]) -> Result<()> {
        here(|| {
            self.memory.backend.perform(Operation::Clear {
                to: self.memory.region(),
                colour: pixels::stored(self.format(), colour),
            })
        })
    }

    /// A new image with the same pixels. The copy is made on the device.
    ///
    /// # Errors
    ///
    /// If memory runs out or the device is lost.
    #[track_caller]
    pub fn try_clone(&self) -> Result<Self> {
        here(|| self.memory.duplicate().map(Self::from_memory))
    }

    /// A new buffer with its pixels, and with a row of its shape for each of the image's.
    ///
    /// # Errors
    ///
    /// [`Error::Image`] if `T` does not suit its format. Also if memory runs out or the device is
    /// lost.
    #[track_caller]
    pub fn to_buffer<T: Pod>(&self) -> Result<Buffer<T, R>> {
        here(|| {
            let (len, height) = (self.image_desc.count::<T>()?, self.size()[1]);
            let memory = Memory::copy_of(&self.memory.backend, self.memory.region())?;
            Ok(Buffer::from_memory(memory, [len / height, height].into()))
        })
    }

    /// Replaces its pixels with the contents of a buffer or a slice.
    ///
    /// # Errors
    ///
    /// If `T` does not suit its format, the buffer has another length or belongs to another `Gpu`, memory
    /// runs out or the device is lost.
    #[track_caller]
    pub fn copy_from<'a, T: Pod>(&mut self, from: impl Into<Slice<'a, T, R>>) -> Result<()> {
        here(|| {
            let from = from.into();
            self.check_copy(from, "from")?;
            self.copy(from.region(), self.memory.region())
        })
    }

    /// Copies its pixels to a buffer or a slice.
    ///
    /// # Errors
    ///
    /// If `T` does not suit its format, the buffer has another length or belongs to another `Gpu`, memory
    /// runs out or the device is lost.
    #[track_caller]
    pub fn copy_to<'a, T: Pod>(&self, to: impl Into<SliceMut<'a, T, R>>) -> Result<()> {
        here(|| {
            let to = Slice::from(to.into());
            self.check_copy(to, "to")?;
            self.copy(self.memory.region(), to.region())
        })
    }

    /// Copies between it and a buffer, through a new one if the buffer's side is not aligned.
    fn copy(&self, from: Region, to: Region) -> Result<()> {
        let backend = &self.memory.backend;
        if [from, to].iter().all(|side| side.offset.is_multiple_of(COPY_ALIGNMENT)) {
            return backend.perform(Operation::Copy { from, to });
        }
        backend.perform(Operation::Copy { from: Memory::copy_of(backend, from)?.region(), to })
    }

    fn check_copy<T: Pod>(&self, other: Slice<'_, T, R>, name: &str) -> Result<()> {
        if other.recorder().id() != self.memory.backend.id() {
            return Err(Error::foreign("copy", name));
        }
        self.holds::<T>("a copy", other.len())
    }

    fn holds<T: Pod>(&self, operation: &'static str, len: usize) -> Result<()> {
        let Memory { backend, id, .. } = &self.memory;
        self.image_desc.holds::<T>(operation, len).map_err(|error| error.about(backend.label(*id)))
    }
}

impl<R: Recorder> fmt::Debug for Image<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [width, height] = self.size();
        write!(f, "Image<{}>[{width}×{height}]", self.format())
    }
}
