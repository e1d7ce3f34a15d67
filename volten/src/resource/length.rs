//! How many elements a call has, on the host or on the device.

use std::sync::Arc;

use crate::resource::buffer::Buffer;
use crate::resource::recorder::Recorder;
use crate::shape::Shape;

/// A buffer of one number, which never changes, so that equally long buffers can share it.
pub(crate) type Count<R> = Arc<Buffer<u32, R>>;

/// A shape, and perhaps a count on the device. With a count, only that many elements are valid.
#[derive(Clone, Debug)]
pub struct Length<R: Recorder> {
    shape: Shape,
    count: Option<Count<R>>,
}

impl<R: Recorder> Length<R> {
    /// `count`, if there is one, is at most the shape's number of elements.
    #[inline]
    pub fn new(shape: impl Into<Shape>, count: Option<Count<R>>) -> Self {
        Self { shape: shape.into(), count }
    }

    /// The shape of its buffers.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The most elements that it can stand for.
    pub fn capacity(&self) -> usize {
        self.shape.count()
    }

    /// Their number, if that is on the device.
    pub fn count(&self) -> Option<&Count<R>> {
        self.count.as_ref()
    }
}
