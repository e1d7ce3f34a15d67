//! The formats of images.

use std::fmt;

use crate::scalar::Scalar;

macro_rules! formats {
    ($($(#[$doc:meta])* $name:ident: [$stored:ident; $channels:literal] as $sampled:ident,)*) => {
        /// How an image stores a pixel. A kernel sees four numbers, with 0 for a colour that the format
        /// lacks and 1 for a missing alpha. They are `u32`s if the format's name ends in `U`, `i32`s if it
        /// ends in `I`, and otherwise `f32`s.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Format {
            $($(#[$doc])* $name,)*
        }

        impl Format {
            /// Every format, in the order of its discriminant. Later releases may add more.
            pub const fn all() -> &'static [Self] {
                &[$(Self::$name),*]
            }

            /// How many numbers a pixel stores: 1, 2 or 4.
            #[inline]
            pub const fn channels(self) -> usize {
                match self {
                    $(Self::$name => $channels,)*
                }
            }

            /// The type in which a channel is stored.
            #[doc(hidden)]
            #[inline]
            pub const fn stored_type(self) -> Scalar {
                match self {
                    $(Self::$name => Scalar::$stored,)*
                }
            }

            /// The type in which a kernel sees a channel.
            #[doc(hidden)]
            #[inline]
            pub const fn sampled_type(self) -> Scalar {
                match self {
                    $(Self::$name => Scalar::$sampled,)*
                }
            }
        }
    };
}

formats! {
    /// Four bytes, each standing for 0 to 1.
    Rgba8: [U8; 4] as F32,
    /// Four bytes: colours in the sRGB encoding, and a linear alpha.
    Srgba8: [U8; 4] as F32,
    /// One byte, standing for 0 to 1.
    R8: [U8; 1] as F32,
    /// One `f32`.
    R32F: [F32; 1] as F32,
    /// Four 16-bit floats.
    Rgba16F: [F16; 4] as F32,
    /// Four `f32`s.
    Rgba32F: [F32; 4] as F32,
    /// Two bytes, each standing for 0 to 1.
    Rg8: [U8; 2] as F32,
    /// `Rgba8` with blue first in memory. Kernels still see red first.
    Bgra8: [U8; 4] as F32,
    /// `Srgba8` with blue first in memory.
    Sbgra8: [U8; 4] as F32,
    /// One 16-bit float.
    R16F: [F16; 1] as F32,
    /// Two 16-bit floats.
    Rg16F: [F16; 2] as F32,
    /// Two `f32`s.
    Rg32F: [F32; 2] as F32,
    /// One `u8`.
    R8U: [U8; 1] as U32,
    /// Two `u8`s.
    Rg8U: [U8; 2] as U32,
    /// Four `u8`s.
    Rgba8U: [U8; 4] as U32,
    /// One `u16`.
    R16U: [U16; 1] as U32,
    /// Two `u16`s.
    Rg16U: [U16; 2] as U32,
    /// Four `u16`s.
    Rgba16U: [U16; 4] as U32,
    /// One `u32`.
    R32U: [U32; 1] as U32,
    /// Two `u32`s.
    Rg32U: [U32; 2] as U32,
    /// Four `u32`s.
    Rgba32U: [U32; 4] as U32,
    /// One `i8`.
    R8I: [I8; 1] as I32,
    /// Two `i8`s.
    Rg8I: [I8; 2] as I32,
    /// Four `i8`s.
    Rgba8I: [I8; 4] as I32,
    /// One `i16`.
    R16I: [I16; 1] as I32,
    /// Two `i16`s.
    Rg16I: [I16; 2] as I32,
    /// Four `i16`s.
    Rgba16I: [I16; 4] as I32,
    /// One `i32`.
    R32I: [I32; 1] as I32,
    /// Two `i32`s.
    Rg32I: [I32; 2] as I32,
    /// Four `i32`s.
    Rgba32I: [I32; 4] as I32,
}

impl Format {
    /// The six formats of version 0.1, all of which a kernel sees as floats.
    #[deprecated(note = "it lacks the later formats; use `Format::all()`")]
    pub const ALL: &[Self] =
        &[Self::Rgba8, Self::Srgba8, Self::R8, Self::R32F, Self::Rgba16F, Self::Rgba32F];

    /// The size of one pixel.
    #[inline]
    pub const fn pixel_bytes(self) -> usize {
        self.channels() * self.stored_type().size() as usize
    }

    /// Whether a kernel sees its channels as integers.
    #[inline]
    pub const fn is_integer(self) -> bool {
        !matches!(self.sampled_type(), Scalar::F32)
    }

    /// Whether its colours are stored in the sRGB encoding.
    pub const fn is_srgb(self) -> bool {
        matches!(self, Self::Srgba8 | Self::Sbgra8)
    }

    /// Whether blue comes first in memory.
    #[doc(hidden)]
    pub const fn is_bgra(self) -> bool {
        matches!(self.without_srgb(), Self::Bgra8)
    }

    /// The format that has the same bytes and no sRGB encoding.
    #[doc(hidden)]
    #[inline]
    pub const fn without_srgb(self) -> Self {
        match self {
            Self::Srgba8 => Self::Rgba8,
            Self::Sbgra8 => Self::Bgra8,
            _ => self,
        }
    }

    /// The least and the greatest value of a channel, if it is an integer.
    #[doc(hidden)]
    pub const fn integer_range(self) -> Option<[i64; 2]> {
        let count = 1i64 << (8 * self.stored_type().size());
        match self.sampled_type() {
            Scalar::U32 => Some([0, count - 1]),
            Scalar::I32 => Some([-count / 2, count / 2 - 1]),
            _ => None,
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
