//! The types that the primitives take, and the kernels for each.
//!
//! Kernels are found through traits, so a program links only those of the types that it uses.

use super::built_in::{Loaded, built_in, by_path};
use super::path::Path;
use super::tuning::Width;
use crate::Element;

/// A number that can be reduced, scanned and sorted: `u32`, `i32`, `f32`, `u64`, `i64` or `f64`.
#[cfg(feature = "rust")]
#[expect(private_bounds, reason = "this seals the trait")]
pub trait Number: Element + Encoding + crate::rust::Primitive {}

/// A number that can be reduced, scanned and sorted: `u32`, `i32`, `f32`, `u64`, `i64` or `f64`.
#[cfg(not(feature = "rust"))]
#[expect(private_bounds, reason = "this seals the trait")]
pub trait Number: Element + Encoding {}

/// How bits are to be ordered: `kind` in `order.glsl`.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Unsigned,
    Signed,
    Floating,
}

/// The masks that turn a number's bits into an unsigned key that sorts in some order: the bits to flip if its
/// sign is set, those that are always flipped in its top word and in any other word, and the top word of its
/// largest magnitude that is not a NaN.
pub(super) type Ranking = [u32; 4];

pub(super) const fn ranking<T: Ordered>(is_descending: bool) -> Ranking {
    let flip = if is_descending { !0 } else { 0 };
    match T::KIND {
        Kind::Unsigned => [0, flip, flip, !0],
        Kind::Signed => [0, 1 << 31 ^ flip, flip, !0],
        Kind::Floating => [!0, 1 << 31 ^ flip, flip, T::INFINITY],
    }
}

/// How a number is compared.
pub(super) trait Ordered: Element {
    const KIND: Kind;
    /// The value that comes last in ascending order, and in descending order.
    const LAST: [Self; 2];
    /// The top 32 bits of a float's infinity.
    const INFINITY: u32;
    /// The type in which it is added up.
    type Wide: Element;
}

/// A number, or a vector of them.
pub(super) trait Lanes: Element {
    type Lane: Ordered;
    /// The same with each lane's `Wide`.
    type Wide: Element;
}

/// The types as which kernels see a number.
pub(super) trait Encoding: Ordered {
    /// A type that adds and multiplies to the same bits.
    type Summand: Summand;
    /// The unsigned type of the same size.
    type Bits: Bits;
}

pub(super) trait Summand: Element {
    fn sum(path: Path) -> Loaded;
    fn squares(path: Path) -> Loaded;
    fn dot(path: Path) -> Loaded;
    fn scan(path: Path) -> Loaded;
}

pub(super) trait Bits: Ordered {
    fn extreme(path: Path) -> Loaded;
    fn place_of_extreme(path: Path) -> Loaded;
    fn sort_count() -> Loaded;
    /// The kernel for a pass over keys alone, and the keys in its tile.
    fn sweep(width: Width) -> (Loaded, u32);
    /// The same for keys with values.
    fn sweep_pairs(width: Width) -> (Loaded, u32);
}

macro_rules! numbers {
    ($($ty:ty: $summand:ty, $bits:ty;)*) => {$(
        impl Number for $ty {}

        impl Encoding for $ty {
            type Summand = $summand;
            type Bits = $bits;
        }
    )*};
}

numbers! {
    u32: u32, u32;
    i32: u32, u32;
    f32: f32, u32;
    u64: u64, u64;
    i64: u64, u64;
    f64: f64, u64;
}

macro_rules! ordered {
    ($($ty:ty: $kind:ident, $last:expr, $infinity:literal, $wide:ty;)*) => {$(
        impl Ordered for $ty {
            const KIND: Kind = Kind::$kind;
            const LAST: [Self; 2] = $last;
            const INFINITY: u32 = $infinity;
            type Wide = $wide;
        }
    )*};
}

ordered! {
    u32: Unsigned, [Self::MAX, Self::MIN], 0, Self;
    i32: Signed, [Self::MAX, Self::MIN], 0, Self;
    f32: Floating, [Self::NAN; 2], 0x7f80_0000, Self;
    u64: Unsigned, [Self::MAX, Self::MIN], 0, Self;
    i64: Signed, [Self::MAX, Self::MIN], 0, Self;
    f64: Floating, [Self::NAN; 2], 0x7ff0_0000, Self;
}

#[cfg(feature = "half-2")]
ordered! { half::f16: Floating, [Self::NAN; 2], 0x7c00_0000, f32; }

impl<T: Ordered> Lanes for T {
    type Lane = T;
    type Wide = T::Wide;
}

/// Defines functions that return a variant of `sweep.comp` with its `THREADS * ITEMS`.
macro_rules! by_width {
    ($($name:ident: $wide:ident = $wide_tile:expr, $narrow:ident = $narrow_tile:expr;)*) => {$(
        fn $name(width: Width) -> (Loaded, u32) {
            match width {
                Width::Wide => (built_in!($wide), $wide_tile),
                Width::Narrow => (built_in!($narrow), $narrow_tile),
            }
        }
    )*};
}

impl Summand for u32 {
    by_path! {
        sum: SUM_U32, SUM_U32_PORTABLE, Once: "input";
        squares: SUM_SQUARES_U32, SUM_SQUARES_U32_PORTABLE, Once: "input";
        dot: DOT_U32, DOT_U32_PORTABLE, Once: "first", "second";
        scan: SCAN_U32, SCAN_U32_PORTABLE, All: "input";
    }
}

impl Summand for f32 {
    by_path! {
        sum: SUM_F32, SUM_F32_PORTABLE, Once: "input";
        squares: SUM_SQUARES_F32, SUM_SQUARES_F32_PORTABLE, Once: "input";
        dot: DOT_F32, DOT_F32_PORTABLE, Once: "first", "second";
        scan: SCAN_F32, SCAN_F32_PORTABLE, All: "input";
    }
}

impl Summand for u64 {
    by_path! {
        sum: SUM_U64, SUM_U64_PORTABLE, Once: "input";
        squares: SUM_SQUARES_U64, SUM_SQUARES_U64_PORTABLE, Once: "input";
        dot: DOT_U64, DOT_U64_PORTABLE, Once: "first", "second";
        scan: SCAN_U64, SCAN_U64_PORTABLE, All: "input";
    }
}

impl Summand for f64 {
    by_path! {
        sum: SUM_F64, SUM_F64_PORTABLE, Once: "input";
        squares: SUM_SQUARES_F64, SUM_SQUARES_F64_PORTABLE, Once: "input";
        dot: DOT_F64, DOT_F64_PORTABLE, Once: "first", "second";
        scan: SCAN_F64, SCAN_F64_PORTABLE, All: "input";
    }
}

impl Bits for u32 {
    by_path! {
        extreme: EXTREME_U32, EXTREME_U32_PORTABLE, Once: "input";
        place_of_extreme: ARG_EXTREME_U32, ARG_EXTREME_U32_PORTABLE, Once: "first";
    }

    fn sort_count() -> Loaded {
        built_in!(SORT_COUNT_32)
    }

    by_width! {
        sweep: SORT_SWEEP_32_WIDE = 256 * 38, SORT_SWEEP_32 = 256 * 12;
        sweep_pairs: SORT_SWEEP_32_PAIRS_WIDE = 384 * 22, SORT_SWEEP_32_PAIRS = 256 * 12;
    }
}

impl Bits for u64 {
    by_path! {
        extreme: EXTREME_U64, EXTREME_U64_PORTABLE, Once: "input";
        place_of_extreme: ARG_EXTREME_U64, ARG_EXTREME_U64_PORTABLE, Once: "first";
    }

    fn sort_count() -> Loaded {
        built_in!(SORT_COUNT_64)
    }

    by_width! {
        sweep: SORT_SWEEP_64_WIDE = 256 * 19, SORT_SWEEP_64 = 256 * 6;
        sweep_pairs: SORT_SWEEP_64_PAIRS_WIDE = 256 * 19, SORT_SWEEP_64_PAIRS = 256 * 6;
    }
}
