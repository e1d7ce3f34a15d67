//! glam's vectors, masks, quaternions and matrices.
//!
//! A device holds each as a struct of its numbers, so one generic twin serves every size and type.

mod float;
pub(super) mod functions;
mod matrix;
mod operators;
mod quaternion;
mod swizzle;
mod vector;

use std::ops::{Add, Div, Mul, Neg, Sub};

use glam::{
    BVec2, BVec3, BVec3A, BVec4, BVec4A, DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, IVec2, IVec3,
    IVec4, Mat3, Mat4, Quat, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4,
};
use volten_macros::twin;

use self::matrix::{Matrix3Methods, MatrixMethods};
use self::vector::{Vector3Methods, VectorMethods};
use super::float::FloatMethods;
use crate::element::Element;
use crate::language::constants::ToConstant;
use crate::language::operators::{Operator, op};

/// The traits, for a shadow to import.
pub(super) mod methods {
    pub use super::float::{
        FloatVector2Methods as _, FloatVector3Methods as _, FloatVectorMethods as _,
    };
    pub use super::matrix::{
        Matrix2Methods as _, Matrix3Methods as _, Matrix4Methods as _, MatrixMethods as _,
        RotationMethods as _,
    };
    pub use super::quaternion::QuaternionMethods as _;
    pub use super::swizzle::SwizzleMethods as _;
    pub use super::vector::{
        IntegerVectorMethods as _, Mask2Methods as _, Mask3Methods as _, Mask4Methods as _,
        MaskMethods as _, SignedVector2Methods as _, SignedVectorMethods as _, Vector2Methods as _,
        Vector3Methods as _, Vector4Methods as _, VectorMethods as _,
    };
}

macro_rules! alias {
    ($(#[$doc:meta])* $name:ident $(<$other:ident>)?: $($bounds:tt)*) => {
        $(#[$doc])*
        pub trait $name $(<$other>)?: $($bounds)* {}

        impl<T $(, $other)?> $name $(<$other>)? for T where Self: $($bounds)* {}
    };
}

alias! {
    /// Has the four operators with a `B` on its right, on a device too.
    Arithmetic<B>: Add<B, Output = Self> + Sub<B, Output = Self> + Mul<B, Output = Self>
        + Div<B, Output = Self> + Operator<op::Add, B> + Operator<op::Sub, B> + Operator<op::Mul, B>
        + Operator<op::Div, B> + Sized
}

alias! {
    /// Has `-`, on a device too.
    Signed: Neg<Output = Self> + Operator<op::Neg, Self> + Sized
}

/// A number that glam has vectors of.
pub trait Lane: Element + PartialOrd + Arithmetic<Self> {
    type Vector2: VectorMethods<Lane = Self>;
    type Vector3: Vector3Methods<Lane = Self>;
    type Vector4: VectorMethods<Lane = Self>;
}

/// One that it has quaternions and matrices of too.
pub trait Real:
    Lane<Vector2: Signed, Vector3: Signed, Vector4: Signed> + FloatMethods + Signed
{
    type Quaternion: quaternion::QuaternionMethods<Lane = Self>;
    type Matrix3: Matrix3Methods<Lane = Self>;
    type Matrix4: MatrixMethods<Lane = Self>;
}

/// A vector, a quaternion or a matrix.
pub trait Lanes: Element + Default {
    type Lane: Lane;
    /// All its numbers.
    type Array: Element + Default;
}

/// What generic code needs of a vector. A shadow does not import it, so its names hide none of the user's.
pub trait Vector: Lanes + Arithmetic<Self> + Arithmetic<<Self as Lanes>::Lane> {
    type Mask: vector::MaskMethods;
    /// What a swizzle with three letters returns.
    type Swizzled3: Vector<Lane = Self::Lane>;
    const LEN: usize;
}

macro_rules! vectors {
    ($($lane:ty: $two:ty, $three:ty, $four:ty, $mask:ty;)*) => {$(
        impl Lane for $lane {
            type Vector2 = $two;
            type Vector3 = $three;
            type Vector4 = $four;
        }

        vectors!(@one $two, $lane, 2, BVec2, $three, Vector2Methods);
        vectors!(@one $three, $lane, 3, BVec3, $three, Vector3Methods);
        vectors!(@one $four, $lane, 4, $mask, $three, Vector4Methods);
    )*};
    (@one $ty:ty, $lane:ty, $len:literal, $mask:ty, $three:ty, $methods:ident) => {
        impl Lanes for $ty {
            type Lane = $lane;
            type Array = [$lane; $len];
        }

        impl Vector for $ty {
            type Mask = $mask;
            type Swizzled3 = $three;
            const LEN: usize = $len;
        }

        impl vector::$methods for $ty {}
    };
}

vectors! {
    f32: Vec2, Vec3, Vec4, BVec4A;
    f64: DVec2, DVec3, DVec4, BVec4;
    i32: IVec2, IVec3, IVec4, BVec4;
    u32: UVec2, UVec3, UVec4, BVec4;
}
vectors!(@one Vec3A, f32, 3, BVec3A, Vec3A, Vector3Methods);

impl Real for f32 {
    type Quaternion = Quat;
    type Matrix3 = Mat3;
    type Matrix4 = Mat4;
}

impl Real for f64 {
    type Quaternion = DQuat;
    type Matrix3 = DMat3;
    type Matrix4 = DMat4;
}

type Vector2<T> = <<T as Lanes>::Lane as Lane>::Vector2;
type Vector3<T> = <<T as Lanes>::Lane as Lane>::Vector3;
type Vector4<T> = <<T as Lanes>::Lane as Lane>::Vector4;

/// A `B` of the first numbers in `parts`, however they are grouped there.
#[twin]
fn regroup<B: Default + ToConstant<M>, M, A>(parts: A) -> B {
    intrinsic!(Regroup, B::default(), parts)
}

/// The first numbers of `value`.
#[twin]
fn numbers<T: Lanes, const N: usize>(value: T) -> [T::Lane; N] {
    intrinsic!(Regroup, [0; N], value)
}

/// The function's result for each number of `value`.
#[twin]
fn each<T: Lanes, O, B>(value: T, function: impl FnMut(T::Lane) -> O) -> B {
    intrinsic!(Lanes, function, value)
}

/// The same, for the numbers at each index in two values. One number stands for all.
#[twin]
fn zip<T: Lanes, U, O, B>(a: T, b: U, function: impl Fn(T::Lane, T::Lane) -> O) -> B {
    intrinsic!(Lanes, function, a, b)
}

/// The numbers of `value`, joined.
#[twin]
fn fold<T, L>(value: T, join: impl Fn(L, L) -> L) -> L {
    intrinsic!(FoldLanes, join, value)
}

/// Whether `test` holds for the numbers at each index in two values.
#[twin]
fn all<T: Lanes>(a: T, b: T, test: impl Fn(T::Lane, T::Lane) -> bool) -> bool {
    fold::<T, bool>(zip(a, b, test), |a, b| a & b)
}
