//! What all vectors have, those of integers, and masks.

use glam::{
    BVec2, BVec3, BVec3A, BVec4, BVec4A, DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3,
    UVec4, Vec2, Vec3, Vec3A, Vec4,
};
use volten_compiler::rust::Constant;
use volten_macros::twin;

use super::super::integer::IntegerMethods;
use super::super::{cast, same};
use super::{Lanes, Signed, Vector, Vector2, Vector3, Vector4, each, fold, numbers, regroup, zip};
use crate::language::constants::{Other, ToConstant};

/// The fields that a vector may have.
struct Fields<T> {
    x: T,
    y: T,
    z: T,
    w: T,
}

/// `vector[index]`.
#[twin]
pub(super) fn lane<V: Vector>(vector: &V, index: usize) -> &V::Lane {
    let fields: &Fields<V::Lane> = same(vector);
    match index {
        0 => &fields.x,
        1 => &fields.y,
        2 if V::LEN > 2 => &fields.z,
        3 if V::LEN > 3 => &fields.w,
        _ => panic!("index out of bounds: the len is {} but the index is {index}", V::LEN),
    }
}

/// A vector of the function's result for each index.
#[twin]
pub(super) fn from_fn<V: Vector>(function: impl Fn(usize) -> V::Lane) -> V {
    let indices: V = regroup([0, 1, 2, 3]);
    intrinsic!(Lanes, function, indices)
}

#[twin]
fn with<V: Vector>(vector: V, index: usize, value: V::Lane) -> V {
    from_fn(|at| if at == index { value } else { *lane(&vector, at) })
}

/// `as`, for each number.
#[twin]
pub(super) fn convert<A: Lanes, B: Lanes>(vector: A) -> B {
    each(vector, |it| cast::<_, B::Lane>(it))
}

#[twin]
pub trait VectorMethods: Vector {
    fn splat(value: Self::Lane) -> Self {
        regroup([value; 4])
    }

    fn from_array(array: Self::Array) -> Self {
        regroup(array)
    }

    fn to_array(&self) -> Self::Array {
        regroup(*self)
    }

    fn from_slice(slice: &[Self::Lane]) -> Self {
        from_fn(|at| slice[at])
    }

    fn map(self, function: impl FnMut(Self::Lane) -> Self::Lane) -> Self {
        each(regroup::<Self, _, _>(self), function)
    }

    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self {
        intrinsic!(
            Lanes,
            |test: bool, yes: u32, no: u32| if test { yes } else { no },
            mask,
            yes,
            no
        )
    }

    fn with_x(self, x: Self::Lane) -> Self {
        with(self, 0, x)
    }

    fn with_y(self, y: Self::Lane) -> Self {
        with(self, 1, y)
    }

    fn dot(self, other: Self) -> Self::Lane {
        (self * other).element_sum()
    }

    fn length_squared(self) -> Self::Lane {
        self.dot(self)
    }

    fn min(self, other: Self) -> Self {
        zip(self, other, |a, b| if a < b { a } else { b })
    }

    fn max(self, other: Self) -> Self {
        zip(self, other, |a, b| if a > b { a } else { b })
    }

    fn clamp(self, min: Self, max: Self) -> Self {
        self.max(min).min(max)
    }

    fn min_element(self) -> Self::Lane {
        fold(self, |a: Self::Lane, b| if a < b { a } else { b })
    }

    fn max_element(self) -> Self::Lane {
        fold(self, |a: Self::Lane, b| if a > b { a } else { b })
    }

    fn element_sum(self) -> Self::Lane {
        fold(self, |a: Self::Lane, b| a + b)
    }

    fn element_product(self) -> Self::Lane {
        fold(self, |a: Self::Lane, b| a * b)
    }

    fn cmpeq(self, other: Self) -> Self::Mask {
        zip(self, other, |a, b| a == b)
    }

    fn cmpne(self, other: Self) -> Self::Mask {
        zip(self, other, |a, b| a != b)
    }

    fn cmplt(self, other: Self) -> Self::Mask {
        zip(self, other, |a, b| a < b)
    }

    fn cmple(self, other: Self) -> Self::Mask {
        zip(self, other, |a, b| a <= b)
    }

    fn cmpgt(self, other: Self) -> Self::Mask {
        other.cmplt(self)
    }

    fn cmpge(self, other: Self) -> Self::Mask {
        other.cmple(self)
    }
}

impl<V: Vector> VectorMethods for V {}

#[twin]
pub trait Vector2Methods: VectorMethods {
    fn new(x: Self::Lane, y: Self::Lane) -> Self {
        regroup([x, y])
    }

    fn extend(self, z: Self::Lane) -> Vector3<Self> {
        regroup((self, z))
    }

    fn as_vec2(self) -> Vec2 {
        convert(self)
    }

    fn as_dvec2(self) -> DVec2 {
        convert(self)
    }

    fn as_ivec2(self) -> IVec2 {
        convert(self)
    }

    fn as_uvec2(self) -> UVec2 {
        convert(self)
    }
}

#[twin]
pub trait Vector3Methods: VectorMethods {
    fn new(x: Self::Lane, y: Self::Lane, z: Self::Lane) -> Self {
        regroup([x, y, z])
    }

    fn extend(self, w: Self::Lane) -> Vector4<Self> {
        regroup((self, w))
    }

    fn truncate(self) -> Vector2<Self> {
        regroup(self)
    }

    fn with_z(self, z: Self::Lane) -> Self {
        with(self, 2, z)
    }

    fn cross(self, other: Self) -> Self {
        let ([a, b, c], [x, y, z]) = (numbers(self), numbers(other));
        regroup([b * z - c * y, c * x - a * z, a * y - b * x])
    }

    fn as_vec3(self) -> Vec3 {
        convert(self)
    }

    fn as_vec3a(self) -> Vec3A {
        convert(self)
    }

    fn as_dvec3(self) -> DVec3 {
        convert(self)
    }

    fn as_ivec3(self) -> IVec3 {
        convert(self)
    }

    fn as_uvec3(self) -> UVec3 {
        convert(self)
    }
}

#[twin]
pub trait Vector4Methods: VectorMethods {
    fn new(x: Self::Lane, y: Self::Lane, z: Self::Lane, w: Self::Lane) -> Self {
        regroup([x, y, z, w])
    }

    fn truncate(self) -> Vector3<Self> {
        regroup(self)
    }

    fn with_z(self, z: Self::Lane) -> Self {
        with(self, 2, z)
    }

    fn with_w(self, w: Self::Lane) -> Self {
        with(self, 3, w)
    }

    fn as_vec4(self) -> Vec4 {
        convert(self)
    }

    fn as_dvec4(self) -> DVec4 {
        convert(self)
    }

    fn as_ivec4(self) -> IVec4 {
        convert(self)
    }

    fn as_uvec4(self) -> UVec4 {
        convert(self)
    }
}

#[twin]
pub trait IntegerVectorMethods: VectorMethods<Lane: IntegerMethods> {
    fn wrapping_add(self, other: Self) -> Self {
        self + other
    }

    fn wrapping_sub(self, other: Self) -> Self {
        self - other
    }

    fn wrapping_mul(self, other: Self) -> Self {
        self * other
    }

    fn saturating_add(self, other: Self) -> Self {
        zip(self, other, |a, b| a.saturating_add(b))
    }

    fn saturating_sub(self, other: Self) -> Self {
        zip(self, other, |a, b| a.saturating_sub(b))
    }

    fn manhattan_distance(self, other: Self) -> u32 {
        fold::<Self, u32>(zip(self, other, |a, b| a.abs_diff(b)), |a, b| a + b)
    }

    fn chebyshev_distance(self, other: Self) -> u32 {
        fold::<Self, u32>(zip(self, other, |a, b| a.abs_diff(b)), |a, b| a.max(b))
    }
}

impl<V: Vector<Lane: IntegerMethods>> IntegerVectorMethods for V {}

#[twin]
pub trait SignedVectorMethods: VectorMethods<Lane = i32> {
    fn abs(self) -> Self {
        each(self, |it| it.abs())
    }

    fn signum(self) -> Self {
        each(self, |it| it.signum())
    }

    fn distance_squared(self, other: Self) -> i32 {
        (self - other).length_squared()
    }

    fn div_euclid(self, other: Self) -> Self {
        zip(self, other, |a, b| a.div_euclid(b))
    }

    fn rem_euclid(self, other: Self) -> Self {
        zip(self, other, |a, b| a.rem_euclid(b))
    }
}

impl<V: Vector<Lane = i32>> SignedVectorMethods for V {}

#[twin]
pub trait SignedVector2Methods: Vector2Methods<Lane: Signed> {
    fn perp(self) -> Self {
        let [x, y] = numbers(self);
        regroup([-y, x])
    }

    fn perp_dot(self, other: Self) -> Self::Lane {
        self.perp().dot(other)
    }

    fn rotate(self, other: Self) -> Self {
        let [x, y] = numbers(self);
        other * x + other.perp() * y
    }
}

impl<V: Vector2Methods<Lane: Signed>> SignedVector2Methods for V {}

#[twin]
pub trait MaskMethods: Copy + Default + ToConstant<Other<()>> {
    fn splat(value: bool) -> Self {
        regroup([value; 4])
    }

    fn any(self) -> bool {
        fold(self, |a: bool, b| a | b)
    }

    fn all(self) -> bool {
        fold(self, |a: bool, b| a & b)
    }

    fn bitmask(self) -> u32 {
        let bits: Self = regroup([1u32, 2, 4, 8]);
        let set: Self =
            intrinsic!(Lanes, |it: bool, bit: u32| if it { bit } else { 0 }, self, bits);
        fold(set, |a: u32, b| a | b)
    }

    fn test(self, index: usize) -> bool {
        assert!(Self::splat(true).bitmask() >> index.min(4) != 0, "index out of bounds");
        self.bitmask() >> index & 1 != 0
    }
}

macro_rules! masks {
    ($($methods:ident($($lane:ident)*): $len:literal, $($ty:ty),*;)*) => {$(
        #[twin]
        pub trait $methods: MaskMethods {
            fn new($($lane: bool),*) -> Self {
                regroup([$($lane),*])
            }
        }

        masks!(@each $methods, $len, $($ty),*);
    )*};
    (@each $methods:ident, $len:literal, $($ty:ty),*) => {$(
        impl MaskMethods for $ty {}
        impl $methods for $ty {}

        impl ToConstant<Other<()>> for $ty {
            fn to_constant(&self) -> Constant {
                let lanes = <[bool; $len]>::from(*self).map(Constant::Bool);
                Constant::Struct(["x", "y", "z", "w"].into_iter().zip(lanes).collect())
            }
        }
    )*};
}

masks! {
    Mask2Methods(x y): 2, BVec2;
    Mask3Methods(x y z): 3, BVec3, BVec3A;
    Mask4Methods(x y z w): 4, BVec4, BVec4A;
}
