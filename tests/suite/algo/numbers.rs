//! Input for the primitives, and what their references need to know about each type.

use std::cmp::Ordering;
use std::fmt::Debug;

use bytemuck::Pod;
use volten::algo::Number;

pub(super) trait Sample: Number + Debug {
    /// The ends of its range, and every other special value.
    const EXTREMES: &[Self];

    fn from_word(bits: u64) -> Self;
    /// A number whose sums and products are exact in any order: integers wrap, and floats are small.
    fn exact(bits: u64) -> Self;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn order(&self, other: &Self) -> Ordering;
    fn is_number(self) -> bool;
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Sample for $ty {
            const EXTREMES: &[Self] = &[Self::MIN, Self::MIN + 1, !0, 0, 1, Self::MAX - 1, Self::MAX];

            fn from_word(bits: u64) -> Self { bits as Self }
            fn exact(bits: u64) -> Self { bits as Self }
            fn plus(self, other: Self) -> Self { self.wrapping_add(other) }
            fn times(self, other: Self) -> Self { self.wrapping_mul(other) }
            fn order(&self, other: &Self) -> Ordering { self.cmp(other) }
            fn is_number(self) -> bool { true }
        }
    )*};
}

macro_rules! floats {
    ($($ty:ty),*) => {$(
        impl Sample for $ty {
            const EXTREMES: &[Self] = &[
                Self::from_bits(!0), -Self::NAN, Self::NEG_INFINITY, Self::MIN, -0.0, 0.0,
                Self::from_bits(1), Self::MAX, Self::INFINITY, Self::NAN, Self::from_bits(!0 >> 1),
            ];

            fn from_word(bits: u64) -> Self { Self::from_bits(bits as _) }
            fn exact(bits: u64) -> Self { (bits % 7) as Self - 3.0 }
            fn plus(self, other: Self) -> Self { self + other }
            fn times(self, other: Self) -> Self { self * other }
            fn order(&self, other: &Self) -> Ordering { self.total_cmp(other) }
            fn is_number(self) -> bool { !self.is_nan() }
        }
    )*};
}

integers!(u32, i32, u64, i64);
floats!(f32, f64);

/// What `value` makes of seeded random words.
pub(super) fn random<T>(len: usize, seed: u64, value: impl Fn(u64) -> T) -> Vec<T> {
    let stir = |x: u64| (x ^ x >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (1..=len as u64).map(|i| value(stir(stir(stir(i + (seed << 32)))).rotate_left(32))).collect()
}

/// Numbers from -1 to 1 whose sums round.
pub(super) fn fractions(len: usize, seed: u64) -> Vec<f32> {
    random(len, seed, |bits| (bits as i32) as f32 / 2f32.powi(31))
}

/// Input of each sort, with its name.
pub(super) fn patterns<T: Sample>(len: usize) -> Vec<(String, Vec<T>)> {
    let any = random(len, 1, T::from_word);
    let mut sorted = any.clone();
    sorted.sort_by(T::order);
    let mut all = vec![
        ("random".into(), any),
        ("reversed".into(), sorted.iter().rev().copied().collect()),
        ("sorted".into(), sorted),
        ("sparse".into(), random(len, 2, |bits| T::from_word(bits & 0x0100_0003_0007_0001))),
        ("extreme".into(), random(len, 3, |bits| T::EXTREMES[bits as usize % T::EXTREMES.len()])),
    ];
    let ends = [T::EXTREMES[0], T::EXTREMES[T::EXTREMES.len() - 1]];
    all.extend(ends.map(|value| (format!("all {value:?}"), vec![value; len])));
    all
}

/// The shortest lengths, those on either side of each of `tiles`, and one of several tiles.
pub(super) fn lengths(tiles: &[usize]) -> Vec<usize> {
    let edges = tiles.iter().flat_map(|&tile| [tile - 1, tile, tile + 1]);
    (0..6).chain(edges).chain(tiles.iter().max().map(|tile| 3 * tile + 70)).collect()
}

/// Compares bits, and names the first element that differs.
#[track_caller]
pub(super) fn assert_same<T: Pod + Debug>(got: &[T], expected: &[T], case: &str) {
    let case = format!("{case}, {} of {}", expected.len(), std::any::type_name::<T>());
    assert_eq!(got.len(), expected.len(), "{case}");
    if bytemuck::cast_slice::<T, u8>(got) != bytemuck::cast_slice::<T, u8>(expected) {
        let differs = |&i: &usize| bytemuck::bytes_of(&got[i]) != bytemuck::bytes_of(&expected[i]);
        let at = (0..got.len()).find(differs).unwrap();
        panic!("{case}: element {at} is {:?}, not {:?}", got[at], expected[at]);
    }
}
