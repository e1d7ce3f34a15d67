//! `f32` and `f64`.
//!
//! A device has `exp`, `ln`, `sin` and their like for `f32` alone, so those of `f64` are in
//! [`double`]. The rest is built on them, with the special values that Vulkan leaves open.

use std::f64::consts;
use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

use volten_macros::twin;

use super::double::{self, EXPONENTIAL, HYPERBOLIC_ARCTANGENT, polynomial};
use super::integer::{IntegerMethods, power};
use super::{cast, traits};

/// What generic code needs of a float. A shadow does not import it, so its names hide none of the user's.
pub trait Float:
    Copy
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + Neg<Output = Self>
{
    type Bits: IntegerMethods;
    const IS_DOUBLE: bool;
    const SIGN: Self::Bits;
}

impl Float for f32 {
    type Bits = u32;
    const IS_DOUBLE: bool = false;
    const SIGN: u32 = 1 << 31;
}

impl Float for f64 {
    type Bits = u64;
    const IS_DOUBLE: bool = true;
    const SIGN: u64 = 1 << 63;
}

impl FloatMethods for f32 {}
impl FloatMethods for f64 {}

/// A constant of either type. Any other `value` would make code on `f32` need a device with `f64`.
#[twin]
pub(super) fn real<T>(value: f64) -> T {
    cast(value)
}

/// The nearest whole number.
#[twin]
pub(super) fn nearest<T>(value: T) -> T {
    intrinsic!(Math(Math::RoundEven), value)
}

/// `value.exp() / 2`, where that alone is finite.
#[twin]
fn half_exp<T: FloatMethods>(value: T) -> T {
    (value - real(1.0)).exp() * real(const { consts::E / 2.0 })
}

#[twin]
pub trait FloatMethods: Float {
    fn abs(self) -> Self {
        intrinsic!(Math(Math::Abs), self)
    }

    fn floor(self) -> Self {
        intrinsic!(Math(Math::Floor), self)
    }

    fn ceil(self) -> Self {
        intrinsic!(Math(Math::Ceil), self)
    }

    fn trunc(self) -> Self {
        intrinsic!(Math(Math::Trunc), self)
    }

    fn round_ties_even(self) -> Self {
        let near = nearest(self);
        // Mesa 22.3 rounds the ties of an `f64` towards zero on a CPU without AVX-512.
        let is_tie = Self::IS_DOUBLE && (self - near).abs() == real(0.5);
        if is_tie { real::<Self>(2.0) * nearest(self * real(0.5)) } else { near }
    }

    fn round(self) -> Self {
        let whole = self.trunc();
        let away = whole + if self < real(0.0) { real(-1.0) } else { real(1.0) };
        if (self - whole).abs() >= real(0.5) { away } else { whole }
    }

    fn fract(self) -> Self {
        self - self.trunc()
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

    fn midpoint(self, other: Self) -> Self {
        self * real(0.5) + other * real(0.5)
    }

    fn mul_add(self, factor: Self, term: Self) -> Self {
        intrinsic!(Math(Math::Fma), self, factor, term)
    }

    fn recip(self) -> Self {
        real::<Self>(1.0) / self
    }

    fn rem_euclid(self, other: Self) -> Self {
        let rest = self % other;
        if rest < real(0.0) { rest + other.abs() } else { rest }
    }

    fn div_euclid(self, other: Self) -> Self {
        // A device's quotient can fall just short of a whole number that the CPU's reaches.
        let rough = self / other;
        let fine = (-rough).mul_add(other, self).mul_add(other.recip(), rough);
        let whole = Self::trunc(if fine.is_finite() { fine } else { rough });
        if self % other < real(0.0) { whole - other.signum() } else { whole }
    }

    fn to_bits(self) -> Self::Bits {
        intrinsic!(Bitcast, self)
    }

    fn from_bits(bits: Self::Bits) -> Self {
        intrinsic!(Bitcast, bits)
    }

    fn is_nan(self) -> bool {
        intrinsic!(Math(Math::IsNan), self)
    }

    fn is_finite(self) -> bool {
        self.abs() < real(f64::INFINITY)
    }

    fn is_infinite(self) -> bool {
        self.abs() == real(f64::INFINITY)
    }

    fn is_sign_negative(self) -> bool {
        self.to_bits() >= Self::SIGN
    }

    fn is_sign_positive(self) -> bool {
        !self.is_sign_negative()
    }

    fn copysign(self, sign: Self) -> Self {
        Self::from_bits(self.to_bits() & !Self::SIGN | sign.to_bits() & Self::SIGN)
    }

    fn signum(self) -> Self {
        if self.is_nan() { self } else { real::<Self>(1.0).copysign(self) }
    }

    fn total_cmp(&self, other: &Self) -> std::cmp::Ordering {
        let key = |it: Self| {
            if it.is_sign_negative() { !it.to_bits() } else { it.to_bits() | Self::SIGN }
        };
        key(*self).cmp(&key(*other))
    }

    fn to_radians(self) -> Self {
        self * real(const { consts::PI / 180.0 })
    }

    fn to_degrees(self) -> Self {
        self * real(const { 180.0 / consts::PI })
    }

    fn sqrt(self) -> Self {
        intrinsic!(Math(Math::Sqrt), self)
    }

    fn cbrt(self) -> Self {
        let root = (self.abs().log2() * real(const { 1.0 / 3.0 })).exp2();
        let better = (root + root + self.abs() / (root * root)) * real(const { 1.0 / 3.0 });
        if (self != real(0.0)) & self.is_finite() { better.copysign(self) } else { self }
    }

    fn hypot(self, other: Self) -> Self {
        let (long, short) = (self.abs().max(other.abs()), self.abs().min(other.abs()));
        let (ratio, sum) = (short / long, self.abs() + other.abs());
        let length = long * (real::<Self>(1.0) + ratio * ratio).sqrt();
        let special = if long.is_infinite() { long } else { sum };
        if (long > real(0.0)) & long.is_finite() & !sum.is_nan() { length } else { special }
    }

    fn powi(self, exponent: i32) -> Self {
        let size = power(self, exponent.unsigned_abs());
        if exponent < 0 { size.recip() } else { size }
    }

    fn powf(self, exponent: Self) -> Self {
        let (zero, one, base): (Self, Self, _) = (real(0.0), real(1.0), self.abs());
        let size: Self = if Self::IS_DOUBLE {
            (exponent * base.ln()).exp()
        } else {
            intrinsic!(Math(Math::Pow), base, exponent)
        };
        let of_zero = if exponent < zero { real(f64::INFINITY) } else { zero };
        let size = if base == zero { of_zero } else { size };
        let size = if base == one { one } else { size };
        let size = if base.is_nan() | exponent.is_nan() { real(f64::NAN) } else { size };
        let (is_whole, half) = (exponent == exponent.trunc(), exponent * real(0.5));
        let signed = if is_whole & (half != half.trunc()) { size.copysign(self) } else { size };
        let signed =
            if (self < zero) & self.is_finite() & !is_whole { real(f64::NAN) } else { signed };
        if (exponent == zero) | (self == one) { one } else { signed }
    }

    fn exp(self) -> Self {
        if Self::IS_DOUBLE {
            cast(double::exp(cast(self)))
        } else {
            intrinsic!(Math(Math::Exp), self)
        }
    }

    fn exp2(self) -> Self {
        if Self::IS_DOUBLE {
            cast(double::exp2(cast(self)))
        } else {
            intrinsic!(Math(Math::Exp2), self)
        }
    }

    fn exp_m1(self) -> Self {
        if self.abs() < real(0.35) {
            self * polynomial(self, EXPONENTIAL)
        } else {
            self.exp() - real(1.0)
        }
    }

    fn ln(self) -> Self {
        if Self::IS_DOUBLE {
            cast(double::ln(cast(self)))
        } else {
            intrinsic!(Math(Math::Log), self)
        }
    }

    fn log2(self) -> Self {
        if Self::IS_DOUBLE {
            cast(double::log2(cast(self)))
        } else {
            intrinsic!(Math(Math::Log2), self)
        }
    }

    fn log10(self) -> Self {
        self.log2() * real(consts::LOG10_2)
    }

    fn log(self, base: Self) -> Self {
        self.log2() / base.log2()
    }

    fn ln_1p(self) -> Self {
        let ratio = self / (self + real(2.0));
        if ratio.abs() < real(0.17) {
            (ratio + ratio) * polynomial(ratio * ratio, HYPERBOLIC_ARCTANGENT)
        } else {
            (self + real(1.0)).ln()
        }
    }

    fn sin(self) -> Self {
        if Self::IS_DOUBLE {
            cast(double::sine(cast(self), 0))
        } else {
            intrinsic!(Math(Math::Sin), self)
        }
    }

    fn cos(self) -> Self {
        if Self::IS_DOUBLE {
            cast(double::sine(cast(self), 1))
        } else {
            intrinsic!(Math(Math::Cos), self)
        }
    }

    fn sin_cos(self) -> (Self, Self) {
        (self.sin(), self.cos())
    }

    fn tan(self) -> Self {
        if Self::IS_DOUBLE { self.sin() / self.cos() } else { intrinsic!(Math(Math::Tan), self) }
    }

    fn asin(self) -> Self {
        self.atan2(((real::<Self>(1.0) - self) * (self + real(1.0))).sqrt())
    }

    fn acos(self) -> Self {
        ((real::<Self>(1.0) - self) * (self + real(1.0))).sqrt().atan2(self)
    }

    fn atan(self) -> Self {
        if Self::IS_DOUBLE {
            cast(double::atan(cast(self)))
        } else {
            intrinsic!(Math(Math::Atan), self)
        }
    }

    fn atan2(self, other: Self) -> Self {
        let (y, x) = (self.abs(), other.abs());
        let ratio = x.min(y) / x.max(y);
        let if_equal = if x == real(0.0) { real(0.0) } else { real(1.0) };
        let angle = Self::atan(if x == y { if_equal } else { ratio });
        let (steep, sum) = (real::<Self>(consts::FRAC_PI_2) - angle, x + y);
        let angle = if y > x { steep } else { angle };
        let behind = real::<Self>(consts::PI) - angle;
        let angle = Self::copysign(if other.is_sign_negative() { behind } else { angle }, self);
        if sum.is_nan() { sum } else { angle }
    }

    fn sinh(self) -> Self {
        let grown = self.abs().exp_m1();
        let size = if grown.is_infinite() {
            half_exp(self.abs())
        } else {
            (grown + grown / (grown + real(1.0))) * real(0.5)
        };
        size.copysign(self)
    }

    fn cosh(self) -> Self {
        let sum = self.exp() + (-self).exp();
        if sum.is_infinite() { half_exp(self.abs()) } else { sum * real(0.5) }
    }

    fn tanh(self) -> Self {
        let grown = (self.abs() * real(2.0)).exp_m1();
        let size = grown / (grown + real(2.0));
        Self::copysign(if self.abs() > real(20.0) { real(1.0) } else { size }, self)
    }

    fn asinh(self) -> Self {
        let (size, inverse) = (self.abs(), self.abs().recip());
        (size + size / (inverse.hypot(real(1.0)) + inverse)).ln_1p().copysign(self)
    }

    fn acosh(self) -> Self {
        let over = self - real(1.0);
        (over + over.sqrt() * (self + real(1.0)).sqrt()).ln_1p()
    }

    fn atanh(self) -> Self {
        (self.ln_1p() - (-self).ln_1p()) * real(0.5)
    }
}
