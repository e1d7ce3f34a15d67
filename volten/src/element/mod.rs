//! Rust types that know their shader type.

mod layout;

use bytemuck::Pod;

pub use layout::{FieldLayout, Layout};

/// Plain data that knows its shader type.
pub trait Element: Pod {
    /// Where each number of the type lies.
    #[doc(hidden)]
    const LAYOUT: &'static Layout;
}

/// The layout of `T` if it is one of volten's own element types, for code that knows only that
/// `T` is `Pod`. Folds to a constant in an optimised build.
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
    find!(f32, u32, i32, f64, u64, i64, u16, i16, u8, i8);
    None
}

macro_rules! scalars {
    ($($ty:ty => $scalar:ident),*) => {$(
        impl Element for $ty {
            const LAYOUT: &'static Layout = &Layout::Scalar(crate::types::Scalar::$scalar);
        }
    )*};
}

scalars!(u8 => U8, i8 => I8, u16 => U16, i16 => I16, u32 => U32, i32 => I32);
scalars!(u64 => U64, i64 => I64, f32 => F32, f64 => F64);

impl<T: Element, const N: usize> Element for [T; N] {
    const LAYOUT: &'static Layout =
        &Layout::Array { element: T::LAYOUT, len: N as u32, stride: size_of::<T>() as u32 };
}

/// What `volten` exports from this module.
pub(crate) mod exports {
    pub use super::Element;
}

/// What the derive macro needs, as `volten::__private`.
pub(crate) mod private {
    pub use super::{FieldLayout, Layout};
    pub use crate::types::Scalar;
}
