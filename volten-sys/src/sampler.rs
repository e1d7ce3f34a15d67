//! Samplers.

use std::sync::Arc;

use ash::vk;

use crate::{Device, Result};

/// How a kernel reads an image between and beyond its pixels. Coordinates run from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    is_linear: bool,
    edge: Edge,
}

/// What lies outside an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Edge {
    /// Its nearest pixel.
    Clamp,
    /// The image again.
    Repeat,
    /// Its mirror image.
    Mirror,
    /// Zero in each channel that it has.
    Zero,
}

impl Sampler {
    /// The nearest pixel of the nearest mip level, with [`Edge::Clamp`].
    pub const NEAREST: Self = Self { is_linear: false, edge: Edge::Clamp };

    /// A blend of the nearest pixels along each axis, and of the two nearest mip levels, with
    /// [`Edge::Clamp`].
    pub const LINEAR: Self = Self { is_linear: true, edge: Edge::Clamp };

    /// The same, with another edge.
    #[must_use]
    pub const fn edge(self, edge: Edge) -> Self {
        Self { edge, ..self }
    }

    /// What lies outside the image.
    pub const fn address_mode(self) -> Edge {
        self.edge
    }

    /// Whether it blends pixels, which needs [`ImageUse::Linear`](crate::ImageUse::Linear).
    pub const fn is_linear(self) -> bool {
        self.is_linear
    }
}

/// A `VkSampler` for each [`Sampler`].
#[derive(Debug)]
pub struct Samplers {
    /// By whether it is linear, then by edge.
    raw: [[vk::Sampler; 4]; 2],
    device: Arc<Device>,
}

impl Samplers {
    /// Makes them.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        use vk::SamplerAddressMode as Mode;
        let edges =
            [Mode::CLAMP_TO_EDGE, Mode::REPEAT, Mode::MIRRORED_REPEAT, Mode::CLAMP_TO_BORDER];
        let mut samplers = Self { raw: Default::default(), device: device.clone() };
        let filters = [
            (vk::Filter::NEAREST, vk::SamplerMipmapMode::NEAREST),
            (vk::Filter::LINEAR, vk::SamplerMipmapMode::LINEAR),
        ];
        for (row, (filter, between_levels)) in samplers.raw.iter_mut().zip(filters) {
            for (raw, edge) in row.iter_mut().zip(edges) {
                let info = vk::SamplerCreateInfo::default()
                    .mag_filter(filter)
                    .min_filter(filter)
                    .address_mode_u(edge)
                    .address_mode_v(edge)
                    .address_mode_w(edge)
                    .mipmap_mode(between_levels)
                    .max_lod(vk::LOD_CLAMP_NONE);
                // SAFETY: `info` is valid.
                *raw = device.call("vkCreateSampler", || unsafe {
                    device.raw().create_sampler(&info, None)
                })?;
            }
        }
        Ok(samplers)
    }

    /// The handle for `sampler`. It stays this object's to destroy.
    #[inline]
    pub fn raw(&self, sampler: Sampler) -> vk::Sampler {
        self.raw[usize::from(sampler.is_linear)][sampler.edge as usize]
    }
}

impl Drop for Samplers {
    fn drop(&mut self) {
        for &raw in self.raw.as_flattened() {
            // SAFETY: it is ours or null, and `Device::submit` forbids a drop while it is in use.
            unsafe { self.device.raw().destroy_sampler(raw, None) };
        }
    }
}
