//! The formats of images.

use std::fmt;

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
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
