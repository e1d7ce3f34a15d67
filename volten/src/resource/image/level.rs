//! Single mip levels, which are to an image what slices are to a buffer.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use bytemuck::Pod;
use volten_types::ImageDesc;

use super::{Image, Sampled, pixels};
use crate::bind::Borrowed;
use crate::device::Sampler;
use crate::error::{Error, Result, here};
use crate::ir::{COPY_ALIGNMENT, Memory, Operation, Region, View};
use crate::resource::buffer::{Buffer, Slice, SliceMut};
use crate::resource::gpu::Gpu;
use crate::resource::recorder::Recorder;
use crate::shape::Shape;

/// One mip level of an [`Image`], to read. A kernel takes it as an image that has one level.
// It is not `Clone`, so that none outlives a borrow of the `LevelMut` that it came from.
pub struct Level<'a, R: Recorder = Gpu> {
    image: &'a Image<R>,
    index: usize,
}

/// One mip level of an [`Image`], to write. It has the methods of a [`Level`] too.
pub struct LevelMut<'a, R: Recorder = Gpu>(Level<'a, R>);

/// The levels that a kernel may read: all of an image's, or one.
#[derive(Clone)]
pub(crate) struct Visible<'a, R: Recorder> {
    image: &'a Image<R>,
    only: Option<usize>,
}

impl<R: Recorder> Copy for Visible<'_, R> {}

impl<R: Recorder> Visible<'_, R> {
    pub(crate) fn borrowed(self) -> Borrowed {
        match self.only {
            Some(index) => Level { image: self.image, index }.borrowed(false),
            None => self.image.borrowed(false),
        }
    }
}

impl<R: Recorder> Image<R> {
    pub(crate) fn visible(&self) -> Visible<'_, R> {
        Visible { image: self, only: None }
    }

    /// One mip level, to read.
    ///
    /// # Errors
    ///
    /// [`Error::Image`] if it has no such level.
    #[track_caller]
    pub fn level(&self, index: usize) -> Result<Level<'_, R>> {
        here(|| match self.image_desc.levels() {
            levels if index < levels => Ok(Level { image: self, index }),
            levels => Err(Error::image(format!(
                "{self:?} has no level {index}; its last is {}",
                levels - 1
            ))),
        })
    }

    /// One mip level, to write.
    ///
    /// # Errors
    ///
    /// [`Error::Image`] if it has no such level.
    #[track_caller]
    pub fn level_mut(&mut self, index: usize) -> Result<LevelMut<'_, R>> {
        self.level(index).map(LevelMut)
    }

    /// Every mip level from 0 on, so that one call can read one and write another.
    pub fn levels_mut(
        &mut self,
    ) -> impl ExactSizeIterator<Item = LevelMut<'_, R>> + DoubleEndedIterator {
        let image = &*self;
        (0..image.image_desc.levels()).map(move |index| LevelMut(Level { image, index }))
    }

    pub(crate) fn first_level(&self) -> Level<'_, R> {
        Level { image: self, index: 0 }
    }

    pub(super) fn first_level_mut(&mut self) -> LevelMut<'_, R> {
        LevelMut(self.first_level())
    }
}

impl<R: Recorder> Level<'_, R> {
    fn desc(&self) -> ImageDesc {
        self.image.image_desc.level(self.index)
    }

    pub(super) fn recorder(&self) -> &R {
        &self.image.memory.backend
    }

    fn region(&self) -> Region {
        let bytes = self.image.image_desc.level_bytes(self.index);
        self.image.memory.region().part(bytes.start, bytes.end - bytes.start)
    }

    /// Its region, if `T`s can stand for its pixels.
    pub(super) fn region_of<T: Pod>(&self) -> Result<Region> {
        pixels::count::<T>(self.desc()).map(|_| self.region())
    }

    pub(crate) fn borrowed(&self, is_mutable: bool) -> Borrowed {
        let view = View { region: self.region(), shape: self.shape(), is_tail: true };
        Borrowed { view, owner: self.recorder().id(), is_mutable, image_desc: Some(self.desc()) }
    }

    pub(crate) fn visible(&self) -> Visible<'_, R> {
        Visible { image: self.image, only: Some(self.index) }
    }

    /// Itself with a sampler, for a shader that takes the two as one argument.
    pub fn sampled(&self, sampler: Sampler) -> Sampled<'_, R> {
        Sampled { image: self.visible(), sampler }
    }

    /// Its width, its height, and its depth or number of layers.
    pub fn shape(&self) -> Shape {
        self.desc().size().into()
    }

    /// A new buffer with its pixels, and with a row and a slice of its shape for each of the level's.
    ///
    /// # Errors
    ///
    /// [`Error::Image`] if `T` does not suit its format. Also if memory runs out or the device is lost.
    #[track_caller]
    pub fn to_buffer<T: Pod>(&self) -> Result<Buffer<T, R>> {
        here(|| {
            let (len, [_, height, depth]) = (pixels::count::<T>(self.desc())?, self.desc().size());
            let memory = Memory::copy_of(self.recorder(), self.region())?;
            Ok(Buffer::from_memory(memory, [len / height / depth, height, depth].into()))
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
            self.copy(self.region(), to.region(), to.region())
        })
    }

    /// Copies between it and the region `buffer`, through a new one if that is not aligned.
    fn copy(&self, from: Region, to: Region, buffer: Region) -> Result<()> {
        let backend = self.recorder();
        if buffer.offset.is_multiple_of(COPY_ALIGNMENT) {
            return backend.perform(Operation::Copy { from, to });
        }
        backend.perform(Operation::Copy { from: Memory::copy_of(backend, from)?.region(), to })
    }

    fn check_copy<T: Pod>(&self, other: Slice<'_, T, R>, name: &str) -> Result<()> {
        if other.recorder().id() != self.recorder().id() {
            return Err(Error::foreign("copy", name));
        }
        self.check_len::<T>("a copy", other.len())
    }

    fn check_len<T: Pod>(&self, operation: &'static str, len: usize) -> Result<()> {
        let label = || self.recorder().label(self.image.memory.id);
        pixels::check_len::<T>(self.desc(), operation, len).map_err(|error| error.about(label()))
    }
}

impl<R: Recorder> LevelMut<'_, R> {
    /// Replaces its pixels. Work queued earlier still sees the old ones.
    ///
    /// # Errors
    ///
    /// [`Error::Image`] if `T` does not suit its format. Also if `pixels` has another length, memory runs
    /// out, a wait for staging memory times out or the device is lost.
    #[track_caller]
    pub fn write<T: Pod>(&mut self, pixels: &[T]) -> Result<()> {
        here(|| {
            self.check_len::<T>("a write", pixels.len())?;
            let bytes = Cow::Borrowed(bytemuck::cast_slice(pixels));
            self.recorder().perform(Operation::Write { to: self.region(), bytes })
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
            self.copy(from.region(), self.region(), from.region())
        })
    }
}

impl<'a, R: Recorder> Deref for LevelMut<'a, R> {
    type Target = Level<'a, R>;

    fn deref(&self) -> &Level<'a, R> {
        &self.0
    }
}

impl<R: Recorder> fmt::Debug for Level<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}, level {}", self.image, self.index)
    }
}

impl<R: Recorder> fmt::Debug for Visible<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.only {
            Some(index) => Level { image: self.image, index }.fmt(f),
            None => self.image.fmt(f),
        }
    }
}

impl<R: Recorder> fmt::Debug for LevelMut<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
