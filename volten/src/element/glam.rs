//! glam's types as elements.

use glam::{Mat2, Mat3, Mat3A, Mat4, Quat, Vec2, Vec3, Vec3A, Vec4};

use super::{Element, Layout, Matrix, Vector};
use crate::types::Scalar;

macro_rules! same_layout {
    ($($ty:ty => $twin:ty),*) => {$(
        impl Element for $ty {
            const LAYOUT: &'static Layout = <$twin>::LAYOUT;
        }
    )*};
}

same_layout!(Vec2 => Vector<f32, 2>, Vec3 => Vector<f32, 3>, Vec3A => Vector<f32, 3>);
same_layout!(Vec4 => Vector<f32, 4>, Quat => Vector<f32, 4>);
same_layout!(Mat2 => Matrix<f32, 2, 2>, Mat3 => Matrix<f32, 3, 3>, Mat4 => Matrix<f32, 4, 4>);

impl Element for Mat3A {
    const LAYOUT: &'static Layout =
        &Layout::Matrix { scalar: Scalar::F32, columns: 3, rows: 3, stride: 16 };
}
