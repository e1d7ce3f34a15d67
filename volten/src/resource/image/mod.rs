//! Images, owned and ordered as buffers are.
//!
//! To the layers below, an image is memory whose bytes are the packed rows of each of its levels.

#[cfg(feature = "image-0_25")]
mod dynamic;
mod host;
mod level;
mod pixels;
mod sampler;

use std::fmt;

use bytemuck::Pod;
use volten_types::{Format, ImageDesc};

use crate::bind::Borrowed;
use crate::device::Sampler;
use crate::error::{Error, Result, here};
use crate::ir::{FirstWriter, Memory, Operation, checked_image};
use crate::resource::buffer::{Buffer, Slice, SliceMut};
use crate::resource::gpu::Gpu;
use crate::resource::recorder::Recorder;

pub(crate) use level::Visible;
pub use level::{Level, LevelMut};
pub use sampler::Sampled;

/// A picture, layers of pictures or a volume on the device, with one or more mip levels. Like a [`Buffer`], it may be dropped at any time: work that is already
/// queued on it still runs.
///
/// On the host and in buffers its pixels lie row by row, top first, with no gaps, and each layer or
/// slice follows the one before. Their type `T` is a pixel, such as `[u8; 4]`, or a part of one, such as
/// `u8`. Its reads, writes and copies are of level 0, and [`Self::level`] reaches the others.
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
        let (view, owner) =
            (self.memory.view(self.image_desc.size().into()), self.memory.backend.id());
        Borrowed { view, owner, is_mutable, image_desc: Some(self.image_desc) }
    }

    /// A new image of any dimension whose bytes are all zero. `recorder` is a `Gpu` or a plan's builder.
    ///
    /// ```
    /// use volten::{Format, Gpu, Image, ImageDesc};
    ///
    /// let volume = Image::new(&Gpu::new()?, ImageDesc::volume(Format::R8, [8, 4, 2]).with_all_levels())?;
    /// assert_eq!(volume.level(2)?.shape().dims(), [2, 1, 1]);
    /// # Ok::<(), volten::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a side is 0 or over the limit `max_image_size`, `max_volume_size` or `max_image_layers`, it has no
    /// level or more than its size allows, memory runs out or the device is lost.
    #[track_caller]
    pub fn new(recorder: &R, desc: ImageDesc) -> Result<Self> {
        here(|| {
            let desc = checked_image(desc, &recorder.info().limits)?;
            let mut image =
                Self::from_memory(Memory::unwritten(recorder, desc, FirstWriter::Device)?);
            image.clear([0.0; 4]).map(|()| image)
        })
    }

    /// A new image of any dimension whose level 0 holds a copy of `pixels`. Its other levels are zero.
    ///
    /// # Errors
    ///
    /// If `desc` is empty, over a limit or has a wrong number of levels, `pixels` has another length or a
    /// type that does not suit the format, memory runs out or the device is lost.
    #[track_caller]
    pub fn upload<T: Pod>(recorder: &R, desc: ImageDesc, pixels: &[T]) -> Result<Self> {
        here(|| {
            let checked = checked_image(desc, &recorder.info().limits)?;
            pixels::check_len::<T>(desc.level(0), "an image of that size", pixels.len())?;
            let mut image =
                Self::from_memory(Memory::unwritten(recorder, checked, FirstWriter::Host)?);
            if desc.levels() > 1 {
                image.clear([0.0; 4])?;
            }
            image.write(pixels).map(|()| image)
        })
    }

    /// Its format, its size on all three axes, and its number of levels.
    #[inline]
    pub fn desc(&self) -> ImageDesc {
        self.image_desc
    }

    /// How it stores a pixel.
    #[inline]
    pub fn format(&self) -> Format {
        self.image_desc.format()
    }

    /// Its width and height.
    #[inline]
    pub fn size(&self) -> [usize; 2] {
        let [width, height, _] = self.image_desc.size();
        [width, height]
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
        Sampled { image: self.visible(), sampler }
    }

    /// Replaces its pixels. Work queued earlier still sees the old ones.
    ///
    /// # Errors
    ///
    /// [`Error::Image`] if `T` does not suit its format. Also if `pixels` has another length, memory runs
    /// out, a wait for staging memory times out or the device is lost.
    #[track_caller]
    pub fn write<T: Pod>(&mut self, pixels: &[T]) -> Result<()> {
        self.first_level_mut().write(pixels)
    }

    /// Sets every pixel of every level to `colour`, as a kernel would. An integer format takes each number
    /// as Rust's `as` would.
    ///
    /// # Errors
    ///
    /// If memory runs out or the device is lost.
    #[track_caller]
    pub fn fill(&mut self, colour: [f32; 4]) -> Result<()> {
        here(|| self.clear(colour.map(f64::from)))
    }

    /// The same with integers, not all of which an `f32` holds. A channel takes the nearest that it can store.
    ///
    /// # Errors
    ///
    /// [`Error::Image`] unless its format is one of integers. Also if memory runs out or the device is lost.
    #[track_caller]
    pub fn fill_integers(&mut self, channels: [i64; 4]) -> Result<()> {
        here(|| match self.format() {
            format if format.is_integer() => self.clear(channels.map(|it| it as f64)),
            format => Err(Error::image(format!("{format} is no format of integers; use `fill`"))),
        })
    }

    fn clear(&mut self, colour: [f64; 4]) -> Result<()> {
        let (to, colour) = (self.memory.region(), pixels::clear_value(self.format(), colour));
        self.memory.backend.perform(Operation::Clear { to, colour })
    }

    /// A new image with the same pixels in every level. The copy is made on the device.
    ///
    /// # Errors
    ///
    /// If memory runs out or the device is lost.
    #[track_caller]
    pub fn try_clone(&self) -> Result<Self> {
        here(|| self.memory.duplicate().map(Self::from_memory))
    }

    /// A new buffer with its pixels, and with a row and a slice of its shape for each of the image's.
    ///
    /// # Errors
    ///
    /// [`Error::Image`] if `T` does not suit its format. Also if memory runs out or the device is
    /// lost.
    #[track_caller]
    pub fn to_buffer<T: Pod>(&self) -> Result<Buffer<T, R>> {
        self.first_level().to_buffer()
    }

    /// Replaces its pixels with the contents of a buffer or a slice.
    ///
    /// # Errors
    ///
    /// If `T` does not suit its format, the buffer has another length or belongs to another `Gpu`, memory
    /// runs out or the device is lost.
    #[track_caller]
    pub fn copy_from<'a, T: Pod>(&mut self, from: impl Into<Slice<'a, T, R>>) -> Result<()> {
        self.first_level_mut().copy_from(from)
    }

    /// Copies its pixels to a buffer or a slice.
    ///
    /// # Errors
    ///
    /// If `T` does not suit its format, the buffer has another length or belongs to another `Gpu`, memory
    /// runs out or the device is lost.
    #[track_caller]
    pub fn copy_to<'a, T: Pod>(&self, to: impl Into<SliceMut<'a, T, R>>) -> Result<()> {
        self.first_level().copy_to(to)
    }
}

impl<R: Recorder> fmt::Debug for Image<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image<{}>[{}]", self.format(), self.image_desc)
    }
}
