//! Twins for the free functions of other crates, which the macros know by name.

use volten_macros::twin;

#[cfg(feature = "glam-0_34")]
pub use super::glam::functions::*;

#[twin]
pub fn min<T: Ord>(a: T, b: T) -> T {
    if b < a { b } else { a }
}

#[twin]
pub fn max<T: Ord>(a: T, b: T) -> T {
    if b < a { a } else { b }
}

#[twin]
pub fn replace<T>(place: &mut T, value: T) -> T {
    let old = *place;
    *place = value;
    old
}

#[twin]
pub fn swap<T>(a: &mut T, b: &mut T) {
    (*a, *b) = (*b, *a);
}

#[twin]
pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(element: F) -> [T; N] {
    intrinsic!(FromFn, N, element)
}
