//! The algorithms that take closures, with operators that do not commute.

mod along;
mod counted;
mod filter;
mod flat;
mod languages;
mod moves;
mod numbers;
mod runs;
mod sort;

use std::fmt::Debug;

use volten::Element;

use super::numbers::random;

/// The items in a tile of each template, portable and tuned.
const TILES: [usize; 5] = [128, 256, 2048, 4096, 8192];

#[volten::function]
trait Monoid: Element {
    /// `self`, and then `next`.
    fn then(self, next: Self) -> Self;
}

/// Values that lose nothing when they are joined, so that each and its place show in a result.
trait Sample: Monoid + Debug {
    fn identity() -> Self;
    fn from_word(bits: u64) -> Self;

    fn many(len: usize) -> Vec<Self> {
        random(len, len as u64, Self::from_word)
    }

    fn total(items: impl IntoIterator<Item = Self>) -> Self {
        items.into_iter().fold(Self::identity(), Self::then)
    }

    /// The totals before each item, and that after the last.
    fn running(items: &[Self]) -> Vec<Self> {
        let mut totals = vec![Self::identity()];
        items.iter().for_each(|&it| totals.push(totals[totals.len() - 1].then(it)));
        totals
    }
}

/// The map `x * a + b` on 16 bits, with `a` in the low half.
#[volten::function]
impl Monoid for u32 {
    fn then(self, next: Self) -> Self {
        let product = (self & 0xffff).wrapping_mul(next) & 0xffff;
        product | (self >> 16).wrapping_mul(next).wrapping_add(next >> 16) << 16
    }
}

impl Sample for u32 {
    fn identity() -> Self {
        1
    }

    fn from_word(bits: u64) -> Self {
        bits as u32 | 1
    }
}

/// The same on 8 bits.
#[volten::function]
impl Monoid for [u8; 2] {
    fn then(self, [a, b]: Self) -> Self {
        [self[0].wrapping_mul(a), self[1].wrapping_mul(a).wrapping_add(b)]
    }
}

impl Sample for [u8; 2] {
    fn identity() -> Self {
        [1, 0]
    }

    fn from_word(bits: u64) -> Self {
        [bits as u8 | 1, (bits >> 8) as u8]
    }
}

/// Several such maps, side by side.
#[volten::function]
impl<const N: usize> Monoid for [u32; N] {
    fn then(self, next: Self) -> Self {
        std::array::from_fn(|at| self[at].then(next[at]))
    }
}

impl<const N: usize> Sample for [u32; N] {
    fn identity() -> Self {
        [1; N]
    }

    fn from_word(bits: u64) -> Self {
        std::array::from_fn(|at| u32::from_word(bits.rotate_right(7 * at as u32)))
    }
}

/// The lengths of runs that add up to about `len`, of each sort, with its name.
fn run_lengths(len: usize) -> Vec<(&'static str, Vec<usize>)> {
    let fill = |seed, length: fn(u64) -> usize| {
        let (mut sum, lengths) = (0, random(len + 1, seed, length));
        let fits = |it: &usize| {
            sum += it;
            sum - it < len
        };
        lengths.into_iter().take_while(fits).collect()
    };
    vec![
        ("none", vec![]),
        ("one", vec![len]),
        ("ones", vec![1; len]),
        ("short", fill(1, |bits| bits as usize % 9)),
        ("whole tiles", vec![2048, 0, 2048, 4096, 1024]),
        ("mixed", fill(2, |bits| (bits >> 8) as usize % (1 << (bits % 14)))),
        (
            "mostly empty",
            [vec![0; 5000], vec![3, len], vec![0; 3000], vec![1], vec![0; 9]].concat(),
        ),
    ]
}

fn offsets_of(first: usize, lengths: &[usize]) -> Vec<u32> {
    let mut offsets = vec![first as u32];
    lengths.iter().for_each(|&len| offsets.push(offsets[offsets.len() - 1] + len as u32));
    offsets
}
