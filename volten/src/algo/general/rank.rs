//! Compares values by their bits, which needs no feature for their types and flushes nothing.

use super::super::number::{Kind, Ordered};
use super::super::sort::Order;
use crate::rust::support::templates::zip_words;

/// A number's place in the order of a sort, high word first. A short number's is in the top bits.
pub(super) type Rank = (u32, u32);

const SIGN: u32 = 1 << 31;

/// The bits that [`rank`] flips for an order.
pub(super) fn flip_for(order: Order) -> u32 {
    if order == Order::Descending { !0 } else { 0 }
}

#[crate::function]
pub(super) fn is_same<T: Copy>(a: T, b: T) -> bool {
    let mut differences = 0;
    zip_words(a, b, |a, b| {
        differences |= a ^ b;
        a
    });
    differences == 0
}

/// A number's bits, placed as a rank's are.
#[crate::function]
pub(super) fn bits<K: Ordered>(number: K) -> (u32, u32) {
    let (mut high, mut low) = (0, 0);
    zip_words(number, number, |word, _| {
        (high, low) = (word, high);
        word
    });
    match const { size_of::<K>() } {
        8 => (high, low),
        bytes => (high << (32 - 8 * bytes), 0),
    }
}

/// Floats rank as by `total_cmp`.
#[crate::function]
pub(super) fn rank<K: Ordered>(number: K, flip: u32) -> Rank {
    let (high, low) = bits(number);
    let turn =
        if const { matches!(K::KIND, Kind::Floating) } { (high as i32 >> 31) as u32 } else { 0 };
    let sign = if const { matches!(K::KIND, Kind::Unsigned) } { 0 } else { SIGN };
    let low = if const { size_of::<K>() == 8 } { low ^ turn ^ flip } else { 0 };
    (high ^ (turn | sign) ^ flip, low)
}

#[crate::function]
fn is_number<K: Ordered>(number: K) -> bool {
    let (high, low) = bits(number);
    let is_float = const { matches!(K::KIND, Kind::Floating) };
    !is_float || (high & !SIGN, low) <= (K::INFINITY, 0)
}

/// Whether `a` is more extreme than `b`, which any number is than a NaN.
#[crate::function]
pub(super) fn beats<K: Ordered>(a: K, b: K, flip: u32) -> bool {
    is_number(a) & (!is_number(b) | (rank(a, flip) < rank(b, flip)))
}
