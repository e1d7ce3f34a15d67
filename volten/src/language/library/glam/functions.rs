//! `vec3(x, y, z)` and its like.

use glam::{
    DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4,
};
use volten_macros::twin;

use super::regroup;

macro_rules! constructors {
    ($lane:ty: $($name:ident($($number:ident)*) -> $ty:ty),*) => {$(
        #[twin]
        pub fn $name($($number: $lane),*) -> $ty {
            regroup([$($number),*])
        }
    )*};
}

constructors!(f32: vec2(x y) -> Vec2, vec3(x y z) -> Vec3, vec3a(x y z) -> Vec3A, vec4(x y z w) -> Vec4);
constructors!(f64: dvec2(x y) -> DVec2, dvec3(x y z) -> DVec3, dvec4(x y z w) -> DVec4);
constructors!(i32: ivec2(x y) -> IVec2, ivec3(x y z) -> IVec3, ivec4(x y z w) -> IVec4);
constructors!(u32: uvec2(x y) -> UVec2, uvec3(x y z) -> UVec3, uvec4(x y z w) -> UVec4);
