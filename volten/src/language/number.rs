//! The number types of atomics and subgroup operations.

use std::ops::{Add, BitAnd, BitOr, BitXor, Sub};

use crate::element::Element;

/// A number of 32 or 64 bits. Only volten implements it.
#[expect(private_bounds, reason = "this seals the trait")]
pub trait Primitive: Element + PartialOrd + Arithmetic {}

/// An integer of 32 or 64 bits. Only volten implements it.
pub trait Integer:
    Primitive + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
{
}

/// What a device does with a number, for the CPU.
pub(super) trait Arithmetic {
    const ONE: Self;

    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn least(self, other: Self) -> Self;
    fn greatest(self, other: Self) -> Self;
}

macro_rules! numbers {
    ($plus:ident, $minus:ident: $($ty:ident)*) => {$(
        impl Primitive for $ty {}

        impl Arithmetic for $ty {
            const ONE: Self = 1 as Self;

            fn plus(self, other: Self) -> Self {
                self.$plus(other)
            }

            fn minus(self, other: Self) -> Self {
                self.$minus(other)
            }

            fn least(self, other: Self) -> Self {
                self.min(other)
            }

            fn greatest(self, other: Self) -> Self {
                self.max(other)
            }
        }
    )*};
}

numbers!(wrapping_add, wrapping_sub: u32 i32 u64 i64);
numbers!(add, sub: f32 f64);

impl Integer for u32 {}
impl Integer for i32 {}
impl Integer for u64 {}
impl Integer for i64 {}
