//! `half::f16`, whose operators are built in.

use half::f16;
use volten_macros::twin;

use super::{cast, traits};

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
