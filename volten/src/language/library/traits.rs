//! `Clone`, `Ord` and `PartialOrd`, and indexing of volten's vectors and matrices.

use std::cmp::Ordering;

use volten_macros::twin;

use super::functions;
use crate::element::{Matrix, Vector};

#[twin]
pub trait CloneMethods: Copy {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Copy> CloneMethods for T {}

#[twin]
pub trait OrdMethods: Ord + Sized {
    fn min(self, other: Self) -> Self {
        functions::min(self, other)
    }

    fn max(self, other: Self) -> Self {
        functions::max(self, other)
    }

    fn clamp(self, min: Self, max: Self) -> Self {
        clamp(self, min, max)
    }

    fn cmp(&self, other: &Self) -> Ordering {
        if *self < *other {
            Ordering::Less
        } else if *other < *self {
            Ordering::Greater
        } else {
            Ordering::Equal
        }
    }
}

impl<T: Ord> OrdMethods for T {}

#[twin]
pub(super) fn clamp<T: PartialOrd>(value: T, min: T, max: T) -> T {
    assert!(min <= max, "assertion failed: min <= max");
    let raised = if value < min { min } else { value };
    if raised > max { max } else { raised }
}

#[twin]
pub trait PartialOrdMethods: PartialOrd + Sized {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (*self <= *other, *self >= *other) {
            (true, true) => Some(Ordering::Equal),
            (true, false) => Some(Ordering::Less),
            (false, true) => Some(Ordering::Greater),
            (false, false) => None,
        }
    }
}

impl<T: PartialOrd> PartialOrdMethods for T {}

macro_rules! indices {
    ($([$($size:ident)*] $ty:ident => $item:ty;)*) => {$(
        #[twin]
        impl<T, $(const $size: usize),*> Index<usize> for $ty<T, $($size),*> {
            fn index(&self, index: usize) -> &$item {
                &self.0[index]
            }
        }
    )*};
}

indices! {
    [N] Vector => T;
    [C R] Matrix => [T; R];
}
