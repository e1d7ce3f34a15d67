//! An image with the way to read it.

use crate::device::Sampler;
use crate::resource::gpu::Gpu;
use crate::resource::image::Visible;
use crate::resource::recorder::Recorder;

/// An image with a sampler, for GLSL's `sampler2D`. [`Image::sampled`](crate::Image::sampled) makes one.
#[derive(Clone, Debug)]
pub struct Sampled<'a, R: Recorder = Gpu> {
    pub(crate) image: Visible<'a, R>,
    pub(crate) sampler: Sampler,
}

impl<R: Recorder> Copy for Sampled<'_, R> {}
