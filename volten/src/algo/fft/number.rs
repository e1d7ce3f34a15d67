//! The types that are transformed, and complex arithmetic for the kernels.

use std::ops::{Add, Mul, Neg, Sub};

use crate::Element;

/// An element type that [`fft`](super::fft()) takes and returns: `f32`, `f64`, or a [`Complex`] of those.
///
/// Only volten implements it.
#[expect(private_bounds, reason = "this seals the trait")]
pub trait FftElement: Element + Parts<<Self as FftElement>::Real> {
    /// `f32` or `f64`.
    type Real: FftElement<Real = Self::Real> + Float;
}

/// A complex number: `[f32; 2]` or `[f64; 2]` with the real part first, or with the feature `num-complex-0_4`
/// that crate's `Complex32` or `Complex64`.
///
/// Only volten implements it.
pub trait Complex: FftElement {}

#[crate::function]
pub(super) trait Float:
    Element + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Neg<Output = Self>
{
    /// How many terms the sine and cosine series need for angles up to π / 4.
    const TERMS: usize;

    /// On a device `value` must be a constant.
    fn of(value: f64) -> Self;

    fn whole(value: i32) -> Self;
}

#[crate::function]
pub(super) trait Parts<T> {
    fn parts(self) -> Z<T>;

    /// A real number takes the real part.
    fn from_parts(z: Z<T>) -> Self;
}

macro_rules! floats {
    ($($ty:ty: $terms:literal),*) => {$(
        #[crate::function]
        impl Float for $ty {
            const TERMS: usize = $terms;

            fn of(value: f64) -> Self {
                value as $ty
            }

            fn whole(value: i32) -> Self {
                value as $ty
            }
        }

        impl FftElement for $ty {
            type Real = Self;
        }

        #[crate::function]
        impl Parts<$ty> for $ty {
            fn parts(self) -> Z<$ty> {
                Z { re: self, im: 0.0 }
            }

            fn from_parts(z: Z<$ty>) -> Self {
                z.re
            }
        }

        impl FftElement for [$ty; 2] {
            type Real = $ty;
        }

        impl Complex for [$ty; 2] {}

        #[cfg(feature = "num-complex-0_4")]
        impl FftElement for num_complex::Complex<$ty> {
            type Real = $ty;
        }

        #[cfg(feature = "num-complex-0_4")]
        impl Complex for num_complex::Complex<$ty> {}
    )*};
}

floats!(f32: 5, f64: 9);

#[crate::function]
impl<T: Float> Parts<T> for [T; 2] {
    fn parts(self) -> Z<T> {
        Z { re: self[0], im: self[1] }
    }

    fn from_parts(z: Z<T>) -> Self {
        [z.re, z.im]
    }
}

#[cfg(feature = "num-complex-0_4")]
#[crate::function]
impl<T: Float> Parts<T> for num_complex::Complex<T> {
    fn parts(self) -> Z<T> {
        Z { re: self.re, im: self.im }
    }

    fn from_parts(z: Z<T>) -> Self {
        Self { re: z.re, im: z.im }
    }
}

/// A complex number in a kernel.
#[derive(Clone, Copy)]
pub(super) struct Z<T> {
    pub re: T,
    pub im: T,
}

#[crate::function]
impl<T: Float> Z<T> {
    pub(super) fn zero() -> Self {
        Self { re: T::of(0.0), im: T::of(0.0) }
    }

    pub(super) fn conj(self) -> Self {
        Self { re: self.re, im: -self.im }
    }

    /// Times −i.
    pub(super) fn quarter_turn(self) -> Self {
        Self { re: self.im, im: -self.re }
    }

    pub(super) fn scaled(self, factor: T) -> Self {
        Self { re: self.re * factor, im: self.im * factor }
    }
}

#[crate::function]
impl<T: Float> Add for Z<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

#[crate::function]
impl<T: Float> Sub for Z<T> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

#[crate::function]
impl<T: Float> Mul for Z<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self {
            re: self.re * other.re - self.im * other.im,
            im: self.re * other.im + self.im * other.re,
        }
    }
}
