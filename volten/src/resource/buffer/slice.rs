//! Borrowed parts of a buffer.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use bytemuck::Pod;

use super::{Buffer, check_length};
use crate::bind::Borrowed;
use crate::error::{Error, Result, here};
use crate::ir::{Memory, Region, View};
use crate::report::Caller;
use crate::resource::gpu::Gpu;
use crate::resource::recorder::Recorder;
use crate::shape::Shape;

/// Part of a [`Buffer`], borrowed for reading. It may start and end at any element.
pub struct Slice<'a, T, R: Recorder = Gpu> {
    memory: &'a Memory<R>,
    /// In bytes.
    start: usize,
    shape: Shape,
    element: PhantomData<fn() -> T>,
}

/// Part of a [`Buffer`], borrowed for writing and reading. It may start and end at any element.
pub struct SliceMut<'a, T, R: Recorder = Gpu>(Slice<'a, T, R>);

impl<'a, T, R: Recorder> Slice<'a, T, R> {
    #[inline]
    pub(super) fn whole(memory: &'a Memory<R>, shape: Shape) -> Self {
        Self { memory, start: 0, shape, element: PhantomData }
    }

    #[inline]
    pub(crate) fn recorder(&self) -> &'a R {
        &self.memory.backend
    }

    #[inline]
    pub(crate) fn region(&self) -> Region {
        let [x, y, z] = self.shape.dims();
        // The product is the size of memory that exists, unless a later factor is 0.
        let bytes = size_of::<T>().wrapping_mul(x).wrapping_mul(y).wrapping_mul(z);
        self.memory.region().part(self.start as u64, bytes as u64)
    }

    #[inline]
    pub(crate) fn borrowed(&self, is_mutable: bool) -> Borrowed {
        let region = self.region();
        let view =
            View { region, shape: self.shape, is_tail: region.range().end == self.memory.bytes };
        Borrowed { view, owner: self.recorder().id(), is_mutable, image_desc: None }
    }

    #[inline]
    pub(super) fn extent(&self) -> Shape {
        self.shape
    }

    #[inline]
    pub(crate) fn as_slice(&self) -> Self {
        *self
    }

    /// The elements in `range`, in one dimension.
    ///
    /// # Panics
    ///
    /// If the range is reversed or ends past the end.
    #[inline]
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Self {
        let range = resolve(range, self.shape.count());
        Self {
            start: self.start + range.start * size_of::<T>(),
            shape: range.len().into(),
            ..*self
        }
    }

    /// The same elements in another shape.
    ///
    /// # Errors
    ///
    /// [`Error::Length`](crate::Error::Length) if the shape has another number of elements.
    #[track_caller]
    pub fn with_shape(self, shape: impl Into<Shape>) -> Result<Self> {
        here(|| {
            let shape = shape.into();
            check_length("a new shape", self.shape.count(), shape.count())?;
            Ok(Self { shape, ..self })
        })
    }

    /// A new buffer with the same contents and shape. The copy is made on the device.
    ///
    /// # Errors
    ///
    /// If memory runs out or the device is lost.
    #[track_caller]
    pub fn to_buffer(self) -> Result<Buffer<T, R>> {
        here(|| {
            Ok(Buffer::from_memory(Memory::copy_of(self.recorder(), self.region())?, self.shape))
        })
    }
}

impl<'a, T: Pod, R: Recorder> Slice<'a, T, R> {
    /// The same bytes as elements of `U`. The shape stays if the two types are of one size, and
    /// otherwise has one dimension.
    ///
    /// # Errors
    ///
    /// [`Error::Cast`] if the bytes are not a whole number of `U`s.
    #[track_caller]
    pub fn cast<U: Pod>(self) -> Result<Slice<'a, U, R>> {
        here(|| {
            let (bytes, size) = (self.region().bytes as usize, size_of::<U>());
            if bytes.checked_rem(size) != Some(0) {
                return Err(Error::Cast {
                    bytes,
                    name: std::any::type_name::<U>(),
                    size,
                    at: Caller::default(),
                });
            }
            let shape = recast::<T, U>(self.shape);
            Ok(Slice { memory: self.memory, start: self.start, shape, element: PhantomData })
        })
    }
}

impl<'a, T: Pod, R: Recorder> SliceMut<'a, T, R> {
    /// The same bytes as elements of `U`, as [`Slice::cast`] returns them.
    ///
    /// # Errors
    ///
    /// [`Error::Cast`] if the bytes are not a whole number of `U`s.
    #[track_caller]
    pub fn cast<U: Pod>(self) -> Result<SliceMut<'a, U, R>> {
        self.0.cast().map(SliceMut)
    }
}

/// The shape that the bytes of `T`s in `shape` have as `U`s, of which they are a whole number.
pub(super) fn recast<T, U>(shape: Shape) -> Shape {
    match size_of::<T>() == size_of::<U>() {
        true => shape,
        false => (shape.count() * size_of::<T>() / size_of::<U>()).into(),
    }
}

impl<'a, T, R: Recorder> SliceMut<'a, T, R> {
    /// The caller has borrowed the elements of `slice` exclusively for `'a`.
    #[inline]
    pub(super) fn new(slice: Slice<'a, T, R>) -> Self {
        Self(slice)
    }

    /// All of it, for reading.
    #[inline]
    pub fn as_slice(&self) -> Slice<'_, T, R> {
        self.0
    }

    /// All of it, reborrowed for a shorter time.
    #[inline]
    pub fn as_mut_slice(&mut self) -> SliceMut<'_, T, R> {
        SliceMut(self.0)
    }

    /// The same elements in another shape.
    ///
    /// # Errors
    ///
    /// [`Error::Length`](crate::Error::Length) if the shape has another number of elements.
    #[track_caller]
    pub fn with_shape(self, shape: impl Into<Shape>) -> Result<Self> {
        self.0.with_shape(shape).map(Self)
    }
}

#[inline]
#[track_caller]
fn resolve(range: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    assert!(start <= end && end <= len, "range {start}..{end} is out of range for {len} elements");
    start..end
}

impl<T, R: Recorder> Clone for Slice<'_, T, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, R: Recorder> Copy for Slice<'_, T, R> {}

impl<'a, T, R: Recorder> From<&'a Buffer<T, R>> for Slice<'a, T, R> {
    #[inline]
    fn from(buffer: &'a Buffer<T, R>) -> Self {
        buffer.as_slice()
    }
}

impl<'a, T, R: Recorder> From<SliceMut<'a, T, R>> for Slice<'a, T, R> {
    #[inline]
    fn from(slice: SliceMut<'a, T, R>) -> Self {
        slice.0
    }
}

impl<'a, T, R: Recorder> From<&'a mut Buffer<T, R>> for SliceMut<'a, T, R> {
    #[inline]
    fn from(buffer: &'a mut Buffer<T, R>) -> Self {
        buffer.as_mut_slice()
    }
}

impl<T, R: Recorder> fmt::Debug for Slice<'_, T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Slice<{}>[{} from byte {}]", std::any::type_name::<T>(), self.shape, self.start)
    }
}

impl<T, R: Recorder> fmt::Debug for SliceMut<'_, T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SliceMut").field(&self.0).finish()
    }
}
