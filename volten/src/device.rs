//! What a device is and does, as plain data. The layers that hold no Vulkan object take it from here.

pub use volten_sys::{
    DeviceInfo, DeviceKind, Edge, ImageUse, Limits, MatrixElement, MatrixShape, Vendor,
    WorkgroupMatrices,
};
pub(crate) use volten_sys::{Sampler as SamplerDesc, Stage, Stages};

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

    /// The same sampler, with another edge mode.
    #[must_use]
    pub const fn edge(self, edge: Edge) -> Self {
        Self(self.0.edge(edge))
    }
}

impl std::fmt::Debug for Sampler {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}
