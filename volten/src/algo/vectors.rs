//! What `sum`, `min` and `max` take besides numbers: `f16`, and vectors, lane by lane.

use super::general::numbers::{extreme, sum};
use super::number::{Lanes, Ordered};
use super::reduce::{Reduces, Reducible};
use super::sort::Order;
use crate::{Buffer, Element, Recorder, Result, Slice, Vector};

macro_rules! reducible {
    ([$($generics:tt)*] $ty:ty $(where $($bounds:tt)*)?) => {
        impl<$($generics)*> Reducible for $ty $(where $($bounds)*)? {}

        impl<$($generics)*> Reduces for $ty $(where $($bounds)*)? {
            fn sum<R: Recorder>(r: &R, input: Slice<'_, Self, R>) -> Result<Buffer<Self, R>> {
                sum(r, "sum", &input)
            }

            fn extreme<R: Recorder>(
                r: &R,
                operation: &str,
                input: Slice<'_, Self, R>,
                order: Order,
            ) -> Result<Buffer<Self, R>> {
                extreme(r, operation, &input, order)
            }
        }
    };
}

#[cfg(feature = "half-2")]
reducible!([] half::f16);

reducible!([T, const N: usize] Vector<T, N> where Self: Lanes);

impl<T: Ordered, const N: usize> Lanes for Vector<T, N>
where
    Self: Element,
    Vector<T::Wide, N>: Element,
{
    type Lane = T;
    type Wide = Vector<T::Wide, N>;
}

#[cfg(feature = "glam-0_34")]
macro_rules! glam_vectors {
    ($($lane:ty: $($name:ident)*;)*) => {$($(
        impl Lanes for glam::$name {
            type Lane = $lane;
            type Wide = Self;
        }

        reducible!([] glam::$name);
    )*)*};
}

#[cfg(feature = "glam-0_34")]
glam_vectors! {
    f32: Vec2 Vec3 Vec3A Vec4;
    f64: DVec2 DVec3 DVec4;
    i32: IVec2 IVec3 IVec4;
    u32: UVec2 UVec3 UVec4;
}
