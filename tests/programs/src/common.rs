//! The functions that every program may call.
#![allow(dead_code, reason = "a few programs need not call them all")]

#[volten::function]
pub(crate) fn mix(hash: u32, word: u32) -> u32 {
    (hash ^ word).wrapping_mul(0x9e37_79b1).rotate_left(13) + 1
}

/// Shows when an operand is evaluated.
#[volten::function]
pub(crate) fn note(word: u32, hash: &mut u32) -> u32 {
    *hash = mix(*hash, word);
    word
}

#[volten::function]
pub(crate) fn pick<'a, T>(first: bool, a: &'a T, b: &'a T) -> &'a T {
    if first { a } else { b }
}

#[volten::function]
pub(crate) fn pick_mut<'a, T>(first: bool, a: &'a mut T, b: &'a mut T) -> &'a mut T {
    if first {
        return a;
    }
    b
}
