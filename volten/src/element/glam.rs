//! glam's types as elements.

use glam::{
    DMat2, DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, Mat2, Mat3, Mat3A, Mat4,
    Quat, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4,
};
use volten_types::Scalar;

use super::{Element, Form, Layout, Matrix, Vector};

const NUMBER: &Form = &Form::Number;
const XY: &Form = &Form::Fields(&[("x", NUMBER), ("y", NUMBER)]);
const XYZ: &Form = &Form::Fields(&[("x", NUMBER), ("y", NUMBER), ("z", NUMBER)]);
const XYZW: &Form = &Form::Fields(&[("x", NUMBER), ("y", NUMBER), ("z", NUMBER), ("w", NUMBER)]);
const AXES_2: &Form = &Form::Fields(&[("x_axis", XY), ("y_axis", XY)]);
const AXES_3: &Form = &Form::Fields(&[("x_axis", XYZ), ("y_axis", XYZ), ("z_axis", XYZ)]);
const AXES_4: &Form =
    &Form::Fields(&[("x_axis", XYZW), ("y_axis", XYZW), ("z_axis", XYZW), ("w_axis", XYZW)]);

macro_rules! same_layout {
    ($form:ident: $($ty:ty => $twin:ty),*) => {$(
        impl Element for $ty {
            const LAYOUT: &'static Layout = <$twin>::LAYOUT;
            const FORM: &'static Form = $form;
        }
    )*};
}

same_layout!(XY: Vec2 => Vector<f32, 2>, DVec2 => Vector<f64, 2>);
same_layout!(XY: IVec2 => Vector<i32, 2>, UVec2 => Vector<u32, 2>);
same_layout!(XYZ: Vec3 => Vector<f32, 3>, Vec3A => Vector<f32, 3>, DVec3 => Vector<f64, 3>);
same_layout!(XYZ: IVec3 => Vector<i32, 3>, UVec3 => Vector<u32, 3>);
same_layout!(XYZW: Vec4 => Vector<f32, 4>, DVec4 => Vector<f64, 4>);
same_layout!(XYZW: IVec4 => Vector<i32, 4>, UVec4 => Vector<u32, 4>);
same_layout!(XYZW: Quat => Vector<f32, 4>, DQuat => Vector<f64, 4>);
same_layout!(AXES_2: Mat2 => Matrix<f32, 2, 2>, DMat2 => Matrix<f64, 2, 2>);
same_layout!(AXES_3: Mat3 => Matrix<f32, 3, 3>, DMat3 => Matrix<f64, 3, 3>);
same_layout!(AXES_4: Mat4 => Matrix<f32, 4, 4>, DMat4 => Matrix<f64, 4, 4>);

impl Element for Mat3A {
    const LAYOUT: &'static Layout = &Layout::Matrix(Scalar::F32, [3, 3], 16);
    const FORM: &'static Form = AXES_3;
}
