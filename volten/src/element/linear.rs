//! Vectors and matrices that need no other crate. They carry numbers and do no arithmetic.

use std::ops::{Index, IndexMut};

use bytemuck::{Pod, Zeroable};

use super::{Element, Form, Layout, Number};

/// Two, three or four numbers that a shader sees as a vector. It has no padding: a
/// `Vector<f32, 3>` is a `vec3f` of 12 bytes.
///
/// ```
/// let up = volten::Vector([0.0f32, 1.0, 0.0]);
/// assert_eq!((up[1], size_of_val(&up)), (1.0, 12));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
#[allow(clippy::exhaustive_structs)] // Its layout is its purpose.
pub struct Vector<T, const N: usize>(pub [T; N]);

/// `C` columns of `R` floats that a shader sees as a matrix, such as WGSL's `matCxR<f32>`. `C` and
/// `R` are each two, three or four. It has no padding.
///
/// ```
/// let mut shear = volten::Matrix([[1.0f32, 0.0], [0.0, 1.0]]);
/// shear[1][0] = 0.5; // the column, then the row
/// assert_eq!(shear.0, [[1.0, 0.0], [0.5, 1.0]]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
#[allow(clippy::exhaustive_structs)] // Its layout is its purpose.
pub struct Matrix<T, const C: usize, const R: usize>(pub [[T; R]; C]);

macro_rules! wrapper {
    ($name:ident<$($size:ident),*> of $array:ty) => {
        // SAFETY: it is a transparent wrapper of an array of `Zeroable` values.
        unsafe impl<T: Zeroable, $(const $size: usize),*> Zeroable for $name<T, $($size),*> {}

        // SAFETY: it is a transparent wrapper of an array of `Pod` values.
        unsafe impl<T: Pod, $(const $size: usize),*> Pod for $name<T, $($size),*> {}

        impl<T: Zeroable, $(const $size: usize),*> Default for $name<T, $($size),*> {
            fn default() -> Self {
                Self::zeroed()
            }
        }

        impl<T, $(const $size: usize),*> From<$array> for $name<T, $($size),*> {
            fn from(array: $array) -> Self {
                Self(array)
            }
        }

        impl<T, $(const $size: usize),*> From<$name<T, $($size),*>> for $array {
            fn from(value: $name<T, $($size),*>) -> Self {
                value.0
            }
        }

        impl<T, $(const $size: usize),*> Index<usize> for $name<T, $($size),*> {
            type Output = <$array as Index<usize>>::Output;

            fn index(&self, index: usize) -> &Self::Output {
                &self.0[index]
            }
        }

        impl<T, $(const $size: usize),*> IndexMut<usize> for $name<T, $($size),*> {
            fn index_mut(&mut self, index: usize) -> &mut Self::Output {
                &mut self.0[index]
            }
        }
    };
}

wrapper!(Vector<N> of [T; N]);
wrapper!(Matrix<C, R> of [[T; R]; C]);

impl<T: Number, const N: usize> Element for Vector<T, N> {
    const LAYOUT: &'static Layout = {
        assert!(matches!(N, 2..=4), "a `Vector` has 2, 3 or 4 numbers; use an array");
        &Layout::Vector(T::SCALAR, N as u32)
    };
    const FORM: &'static Form = &Form::Wrapper("0", <[T; N]>::FORM);
}

macro_rules! matrices {
    ($($ty:ty),*) => {$(
        impl<const C: usize, const R: usize> Element for Matrix<$ty, C, R> {
            const LAYOUT: &'static Layout = {
                assert!(
                    matches!((C, R), (2..=4, 2..=4)),
                    "a `Matrix` has 2, 3 or 4 columns and rows; use an array"
                );
                let stride = size_of::<[$ty; R]>() as u32;
                &Layout::Matrix(<$ty>::SCALAR, [C as u32, R as u32], stride)
            };
            const FORM: &'static Form = &Form::Wrapper("0", <[[$ty; R]; C]>::FORM);
        }
    )*};
}

matrices!(f32, f64);
#[cfg(feature = "half-2")]
matrices!(half::f16);
