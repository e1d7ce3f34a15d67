//! `half::f16`, whose operators are built in, and `half::bf16`, which is only converted.

use half::{bf16, f16};
use volten_macros::twin;

use super::{cast, same, traits};

#[twin]
pub trait HalfMethods: PartialOrd + Sized {
    fn from_f32(value: f32) -> Self {
        cast(value)
    }

    fn from_f64(value: f64) -> Self {
        cast(value)
    }

    fn to_f32(self) -> f32 {
        cast(self)
    }

    fn to_f64(self) -> f64 {
        cast(self)
    }

    fn from_bits(bits: u16) -> Self {
        intrinsic!(Bitcast, bits)
    }

    fn to_bits(self) -> u16 {
        intrinsic!(Bitcast, self)
    }

    fn is_nan(self) -> bool {
        intrinsic!(Math(Math::IsNan), self)
    }

    fn is_finite(self) -> bool {
        self.to_f32().is_finite()
    }

    fn is_infinite(self) -> bool {
        self.to_f32().is_infinite()
    }

    fn min(self, other: Self) -> Self {
        intrinsic!(Math(Math::Min), self, other)
    }

    fn max(self, other: Self) -> Self {
        intrinsic!(Math(Math::Max), self, other)
    }

    fn clamp(self, min: Self, max: Self) -> Self {
        traits::clamp(self, min, max)
    }
}

impl HalfMethods for f16 {}

/// What a `bf16` is to a device.
struct Bits(u16);

#[twin]
pub trait BfloatMethods: Sized {
    /// It rounds to the nearest, and a tie to an even one.
    fn from_f32(value: f32) -> Self {
        let bits = value.to_bits();
        let rounded =
            if value.is_nan() { bits | 1 << 22 } else { bits + 0x7fff + (bits >> 16 & 1) };
        Self::from_bits((rounded >> 16) as u16)
    }

    fn to_f32(self) -> f32 {
        f32::from_bits((self.to_bits() as u32) << 16)
    }

    fn from_bits(bits: u16) -> Self {
        same(Bits(bits))
    }

    fn to_bits(self) -> u16 {
        same::<Self, Bits>(self).0
    }
}

impl BfloatMethods for bf16 {}
