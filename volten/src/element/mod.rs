//! Rust types that know their shader type.
//!
//! A [`Layout`] says where the host keeps each number. Shaders are made to fit it, never the other
//! way round.

#[cfg(feature = "glam-0_34")]
mod glam;
mod linear;

use bytemuck::Pod;
use volten_types::{Form, Layout, Scalar};

pub use linear::{Matrix, Vector};

/// Plain data that knows its shader type.
///
/// | Rust | Shader |
/// |---|---|
/// | `u8` to `u64`, `i8` to `i64`, `f32`, `f64` | the same number (WGSL has no 8-bit ones) |
/// | `half::f16`, with feature `half-2` | `f16`, `float16_t` |
/// | `[T; N]` | an array, with no padding |
/// | [`Vector`], [`Matrix`] | a vector, a matrix |
/// | glam's vectors, `Quat` and matrices, with feature `glam-0_34` | a vector, a matrix |
/// | a struct with `#[derive(Element)]` | a struct of the same name and fields |
///
/// The shader reads each number where Rust put it, so a struct needs no padding for its sake.
///
/// Only volten and its macros implement it. Its items are hidden, and are not part of the API.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no shader type",
    note = "use a number of a fixed size, an array, `volten::Vector`, `volten::Matrix`, or a \
            struct with `#[derive(Element)]`"
)]
pub trait Element: Pod {
    /// Where each number of the type lies.
    #[doc(hidden)]
    const LAYOUT: &'static Layout;

    /// How Rust code reaches those numbers.
    #[doc(hidden)]
    const FORM: &'static Form = &Form::Number;
}

/// An element that is one number.
pub trait Number: Element {
    /// Its type.
    const SCALAR: Scalar;
}

/// The layout of `T` if it is a common one of volten's own element types, for code that knows only
/// that `T` is `Pod`. Folds to a constant in an optimised build.
#[inline]
pub(crate) fn known_layout<T: Pod>() -> Option<&'static Layout> {
    use std::any::TypeId;
    macro_rules! find {
        ($($ty:ty),*) => {$(
            if TypeId::of::<T>() == TypeId::of::<$ty>() {
                return Some(<$ty>::LAYOUT);
            }
        )*};
    }
    macro_rules! find_groups {
        ($($ty:ty),*) => {$(
            find!([$ty; 2], [$ty; 3], [$ty; 4], Vector<$ty, 2>, Vector<$ty, 3>, Vector<$ty, 4>);
        )*};
    }
    find!(f32, u32, i32, f64, u64, i64, u16, i16, u8, i8);
    #[cfg(feature = "half-2")]
    find!(half::f16);
    find_groups!(f32, u32, i32);
    #[cfg(feature = "glam-0_34")]
    {
        use ::glam::{IVec2, IVec3, IVec4, Mat4, Quat, UVec2, UVec3, UVec4, Vec2, Vec3, Vec4};
        find!(Vec2, Vec3, Vec4, Quat, Mat4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4);
    }
    None
}

macro_rules! numbers {
    ($($ty:ty => $scalar:ident),*) => {$(
        impl Element for $ty {
            const LAYOUT: &'static Layout = &Layout::Scalar(Scalar::$scalar);
        }

        impl Number for $ty {
            const SCALAR: Scalar = Scalar::$scalar;
        }
    )*};
}

numbers!(u8 => U8, i8 => I8, u16 => U16, i16 => I16, u32 => U32, i32 => I32);
numbers!(u64 => U64, i64 => I64, f32 => F32, f64 => F64);
#[cfg(feature = "half-2")]
numbers!(half::f16 => F16);

/// Shaders see its bits, as a `u16`. Rust kernels convert it with `from_f32` and `to_f32`, and have no arithmetic on it.
#[cfg(feature = "half-2")]
impl Element for half::bf16 {
    const LAYOUT: &'static Layout = u16::LAYOUT;
    const FORM: &'static Form = &Form::Wrapper("0", &Form::Number);
}

/// Shaders see a vector of the real part and the imaginary one.
#[cfg(feature = "num-complex-0_4")]
impl<T: Number> Element for num_complex::Complex<T> {
    const LAYOUT: &'static Layout = &Layout::Vector(T::SCALAR, 2);
    const FORM: &'static Form = &Form::Fields(&[("re", &Form::Number), ("im", &Form::Number)]);
}

impl<T: Element, const N: usize> Element for [T; N] {
    const LAYOUT: &'static Layout = {
        assert!(size_of::<Self>() <= u32::MAX as usize, "an element must be smaller than 4 GiB");
        &Layout::Array(T::LAYOUT, N as u32, size_of::<T>() as u32)
    };
    const FORM: &'static Form = &Form::Array(T::FORM, N as u32);
}
