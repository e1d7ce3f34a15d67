//! Vulkan's names for the formats of images, and what a device can do with each.

use ash::vk;
use volten_types::Format;

/// The format in which an image is sampled.
pub(crate) fn sampled(format: Format) -> vk::Format {
    const RAW: [vk::Format; Format::ALL.len()] = [
        vk::Format::R8G8B8A8_UNORM,
        vk::Format::R8G8B8A8_SRGB,
        vk::Format::R8_UNORM,
        vk::Format::R32_SFLOAT,
        vk::Format::R16G16B16A16_SFLOAT,
        vk::Format::R32G32B32A32_SFLOAT,
    ];
    RAW[format as usize]
}

/// The format of the image itself, and of its storage view.
pub(crate) fn stored(format: Format) -> vk::Format {
    sampled(if format == Format::Srgba8 { Format::Rgba8 } else { format })
}

/// What not every device can do with every [`Format`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ImageUse {
    /// Binding it as a storage image. Only `R8` may lack that.
    Storage,
    /// Sampling it with [`Sampler::LINEAR`](crate::Sampler::LINEAR). Only the formats of `f32`s may
    /// lack that.
    Linear,
}

/// For each use, the set of formats that a device supports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FormatTable([u32; 2]);

impl FormatTable {
    pub(crate) fn new(features: impl Fn(vk::Format) -> vk::FormatFeatureFlags) -> Self {
        let those_with = |raw: fn(Format) -> vk::Format, flag| {
            let formats =
                Format::ALL.iter().filter(|&&format| features(raw(format)).contains(flag));
            formats.map(|&format| 1 << format as u32).sum()
        };
        Self([
            those_with(stored, vk::FormatFeatureFlags::STORAGE_IMAGE),
            those_with(sampled, vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR),
        ])
    }

    #[inline]
    pub(crate) fn supports(self, format: Format, purpose: ImageUse) -> bool {
        self.0[purpose as usize] >> format as u32 & 1 == 1
    }
}
