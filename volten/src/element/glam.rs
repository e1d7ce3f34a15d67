//! glam's types as elements.

use glam::{
    DMat2, DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, Mat2, Mat3, Mat3A, Mat4,
    Quat, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4,
};
use volten_types::Scalar;

use super::{Element, Layout, Matrix, Vector};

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
same_layout!(IVec2 => Vector<i32, 2>, IVec3 => Vector<i32, 3>, IVec4 => Vector<i32, 4>);
same_layout!(UVec2 => Vector<u32, 2>, UVec3 => Vector<u32, 3>, UVec4 => Vector<u32, 4>);
same_layout!(DVec2 => Vector<f64, 2>, DVec3 => Vector<f64, 3>, DVec4 => Vector<f64, 4>);
same_layout!(DQuat => Vector<f64, 4>);
same_layout!(DMat2 => Matrix<f64, 2, 2>, DMat3 => Matrix<f64, 3, 3>, DMat4 => Matrix<f64, 4, 4>);

impl Element for Mat3A {
    const LAYOUT: &'static Layout = &Layout::Matrix(Scalar::F32, [3, 3], 16);
}
