//! The formats of images, as plain data.

use std::fmt;

use ash::vk;

/// How an image stores a pixel. A kernel sees four floats, with 0 for a colour that the format
/// lacks and 1 for a missing alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Format {
    /// Four bytes, each standing for 0 to 1.
    Rgba8,
    /// Four bytes: colours in the sRGB encoding, and a linear alpha.
    Srgba8,
    /// One byte, standing for 0 to 1.
    R8,
    /// One `f32`.
    R32F,
    /// Four 16-bit floats.
    Rgba16F,
    /// Four `f32`s.
    Rgba32F,
}

impl Format {
    /// Every format, in the order of its discriminant.
    pub const ALL: &[Self] =
        &[Self::Rgba8, Self::Srgba8, Self::R8, Self::R32F, Self::Rgba16F, Self::Rgba32F];

    /// The size of one pixel.
    pub const fn pixel_bytes(self) -> usize {
        match self {
            Self::R8 => 1,
            Self::Rgba8 | Self::Srgba8 | Self::R32F => 4,
            Self::Rgba16F => 8,
            Self::Rgba32F => 16,
        }
    }

    pub(crate) fn raw(self) -> vk::Format {
        match self {
            Self::Rgba8 => vk::Format::R8G8B8A8_UNORM,
            Self::Srgba8 => vk::Format::R8G8B8A8_SRGB,
            Self::R8 => vk::Format::R8_UNORM,
            Self::R32F => vk::Format::R32_SFLOAT,
            Self::Rgba16F => vk::Format::R16G16B16A16_SFLOAT,
            Self::Rgba32F => vk::Format::R32G32B32A32_SFLOAT,
        }
    }

    /// The format of the image itself, and of its storage view.
    pub(crate) fn stored(self) -> vk::Format {
        if self == Self::Srgba8 { Self::Rgba8.raw() } else { self.raw() }
    }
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
            those_with(Format::stored, vk::FormatFeatureFlags::STORAGE_IMAGE),
            those_with(Format::raw, vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR),
        ])
    }

    #[inline]
    pub(crate) fn supports(self, format: Format, purpose: ImageUse) -> bool {
        self.0[purpose as usize] >> format as u32 & 1 == 1
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
