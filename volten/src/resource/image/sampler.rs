//! Ways of reading an image.

use std::fmt;

use crate::device::Edge;
use crate::resource::gpu::Gpu;
use crate::resource::image::Image;
use crate::resource::recorder::Recorder;

/// How a kernel reads an image between and beyond its pixels. Coordinates run from 0 to 1.
///
/// It is a plain value: there is nothing to make or to keep alive.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Sampler(pub(crate) volten_sys::Sampler);

impl Sampler {
    /// The nearest pixel, with [`Edge::Clamp`].
    pub const NEAREST: Self = Self(volten_sys::Sampler::NEAREST);

    /// A blend of the four nearest pixels, with [`Edge::Clamp`].
    pub const LINEAR: Self = Self(volten_sys::Sampler::LINEAR);

    /// The same, with another edge.
    #[must_use]
    pub const fn edge(self, edge: Edge) -> Self {
        Self(self.0.edge(edge))
    }
}

impl fmt::Debug for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An image with a sampler, for GLSL's `sampler2D`. [`Image::sampled`] makes one.
#[derive(Clone, Debug)]
pub struct Sampled<'a, R: Recorder = Gpu> {
    pub(crate) image: &'a Image<R>,
    pub(crate) sampler: Sampler,
}

impl<R: Recorder> Copy for Sampled<'_, R> {}
