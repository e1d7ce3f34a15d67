//! glam's operators and conversions.

use glam::{
    BVec2, BVec3, BVec3A, BVec4, BVec4A, DMat2, DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, IVec2,
    IVec3, IVec4, Mat2, Mat3, Mat3A, Mat4, Quat, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4,
};
use volten_compiler::rust::Operation;
use volten_macros::twin;

use super::matrix::{product, transform};
use super::quaternion::QuaternionMethods;
use super::vector::{convert, lane};
use super::{Lanes, regroup};
use crate::language::library::foreign::{function, multiply, operators};
use crate::language::operators::{Operator, op, primitives};
use crate::language::slots::never;

primitives!(true: Vec2, Vec3, Vec3A, Vec4, DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4);
primitives!(true: BVec2, BVec3, BVec3A, BVec4, BVec4A);

#[twin]
fn compose<Q: QuaternionMethods>(a: Q, b: Q) -> Q {
    a.mul_quat(b)
}

#[twin]
fn rotate<Q: QuaternionMethods, V: Lanes>(rotation: Q, point: V) -> V {
    regroup(rotation.mul_vec3(regroup(point)))
}

/// Matrices and quaternions: their numbers, how they multiply, and what they act on and how.
macro_rules! algebras {
    ($($ty:ty: $lane:ty, $product:ident, $action:ident($($vector:ty),*);)*) => {$(
        operators!(Add AddAssign Sub SubAssign Neg PartialEq: $ty, $ty => Operation::Lanes);
        operators!(Mul MulAssign Div DivAssign: $ty, $lane => Operation::Lanes);
        operators!(Mul: $lane, $ty => Operation::Lanes);
        operators!(Mul: $ty, $ty => function(|| $product::<$ty>::on_device(never(), never())));
        operators!(MulAssign: $ty, $ty => function(|| multiply::<$ty>::on_device(never(), never())));
        $(operators!(Mul: $ty, $vector => function(|| $action::<$ty, $vector>::on_device(never(), never())));)*
    )*};
}

algebras! {
    Quat: f32, compose, rotate(Vec3, Vec3A);
    DQuat: f64, compose, rotate(DVec3);
    Mat2: f32, product, transform(Vec2);
    Mat3: f32, product, transform(Vec3, Vec3A);
    Mat3A: f32, product, transform(Vec3, Vec3A);
    Mat4: f32, product, transform(Vec4);
    DMat2: f64, product, transform(DVec2);
    DMat3: f64, product, transform(DVec3);
    DMat4: f64, product, transform(DVec4);
}

/// `From`, by the same numbers in the same order.
macro_rules! regroups {
    ($($to:ty: $($from:ty),*;)*) => {$($(
        operators!(@exactly From: $to, $from => function(|| regroup::<$to, _, $from>::on_device(never())));
    )*)*};
}

macro_rules! vectors {
    ($($ty:ty: $tuple:ty $(, $parts:ty)*;)*) => {$(
        operators!(@exactly Index: $ty, usize => function(|| lane::<$ty>::on_device(never(), 0)));
        regroups! {
            $ty: <$ty as Lanes>::Array, $tuple $(, $parts)*;
            <$ty as Lanes>::Array: $ty;
            $tuple: $ty;
        }
    )*};
}

macro_rules! families {
    ($($lane:ty: $two:ty, $three:ty, $four:ty;)*) => {$(
        vectors! {
            $two: ($lane, $lane);
            $three: ($lane, $lane, $lane), ($two, $lane);
            $four: ($lane, $lane, $lane, $lane), ($three, $lane), ($lane, $three), ($two, $two), ($two, $lane, $lane);
        }
    )*};
}

families! {
    f32: Vec2, Vec3, Vec4;
    f64: DVec2, DVec3, DVec4;
    i32: IVec2, IVec3, IVec4;
    u32: UVec2, UVec3, UVec4;
}
vectors!(Vec3A: (f32, f32, f32), (Vec2, f32), Vec3;);
regroups! {
    Vec3: Vec3A;
    Vec4: (Vec3A, f32), Quat;
    DVec4: DQuat;
    [f32; 4]: Quat;
    [f64; 4]: DQuat;
    Mat3: Mat3A;
    Mat3A: Mat3;
}

/// `From`, by widening each number.
macro_rules! widens {
    ($($to:ty: $($from:ty),*;)*) => {$($(
        operators!(@exactly From: $to, $from => function(|| convert::<$from, $to>::on_device(never())));
    )*)*};
}

widens!(DVec2: Vec2, IVec2, UVec2; DVec3: Vec3, IVec3, UVec3; DVec4: Vec4, IVec4, UVec4;);
