//! Compares values by their bits, which needs no feature for their types and flushes nothing.

use super::super::number::{Ordered, Ranking, ranking};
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

/// `a < b`, with no branch.
#[crate::function]
pub(super) fn is_before(a: Rank, b: Rank) -> bool {
    (a.0 < b.0) | (a.0 == b.0) & (a.1 < b.1)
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
    let (high, low) = rank_by(number, const { ranking::<K>(false) });
    (high ^ flip, if const { size_of::<K>() == 8 } { low ^ flip } else { 0 })
}

#[crate::function]
pub(super) fn rank_by<K: Ordered>(number: K, [turned, top, rest, _]: Ranking) -> Rank {
    let (high, low) = bits(number);
    let turn = (high as i32 >> 31) as u32 & turned;
    (high ^ turn & !SIGN ^ top, if const { size_of::<K>() == 8 } { low ^ turn ^ rest } else { 0 })
}

#[crate::function]
fn is_number<K: Ordered>(number: K, [.., infinity]: Ranking) -> bool {
    let (high, low) = bits(number);
    !is_before((infinity, 0), (high & !SIGN, low))
}

/// Whether `a` is more extreme than `b`, which any number is than a NaN.
#[crate::function]
pub(super) fn beats<K: Ordered>(a: K, b: K, flip: u32) -> bool {
    let own = const { ranking::<K>(false) };
    is_number(a, own) & (!is_number(b, own) | is_before(rank(a, flip), rank(b, flip)))
}

/// The number of 32 or 64 bits that has these, of the type of `model`.
#[crate::function]
fn from_bits<B: Ordered>((high, low): (u32, u32), model: B) -> B {
    let mut next = if const { size_of::<B>() == 8 } { low } else { high };
    zip_words(model, model, |_, _| {
        let word = next;
        next = high;
        word
    })
}

/// A number's rank as a `B` like `model`, which is unsigned and as long. That of a NaN is the last.
#[crate::function]
pub(super) fn key<K: Ordered, B: Ordered>(number: K, ranking: Ranking, model: B) -> B {
    let ((high, low), nan) =
        (rank_by(number, ranking), (is_number(number, ranking) as u32).wrapping_sub(1));
    from_bits((high | nan, low | nan), model)
}

/// The bits of the number whose [`key`] this is.
#[crate::function]
pub(super) fn from_key<B: Ordered>(key: B, [turned, top, rest, _]: Ranking) -> B {
    let (high, low) = bits(key);
    let turn = ((high ^ top) as i32 >> 31) as u32 & turned;
    from_bits((high ^ top ^ turn & !SIGN, low ^ rest ^ turn), key)
}

/// The lesser of two keys that each have an index. A tie goes to the lower index.
#[crate::function]
pub(super) fn lesser<B: Ordered>(a: (B, u32), b: (B, u32)) -> (B, u32) {
    if is_before(bits(b.0), bits(a.0)) | is_same(a.0, b.0) & (b.1 < a.1) { b } else { a }
}
