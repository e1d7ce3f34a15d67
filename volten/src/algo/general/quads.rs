//! Four neighbouring items, which a thread loads at once.

use crate::rust::support::templates::Items;
use crate::rust::unroll;

/// Visits the items in order. It is no loop, so they can stay in registers.
#[crate::function]
pub(super) fn each<T: Copy, const N: usize>(items: [T; N], mut visit: impl FnMut(usize, T)) {
    unroll(N, |at| visit(at, items[at]));
}

#[crate::function]
pub(super) fn join<T: Copy>([a, b, c, d]: [T; 4], op: impl Fn(T, T) -> T) -> T {
    op(op(a, b), op(c, d))
}

/// The quad of this index among `len` items. Unless `is_whole`, the last item stands for those past it.
#[crate::function]
pub(super) fn load<T: Copy>(items: &Items<T>, quad: usize, is_whole: bool, len: usize) -> [T; 4] {
    if is_whole {
        items.quad(quad)
    } else {
        std::array::from_fn(|at| items.get((4 * quad + at).min(len - 1)))
    }
}

/// Writes as much of a quad as lies among `len` items, which is all if `is_whole`.
#[crate::function]
pub(super) fn store<T: Copy>(
    items: &mut Items<T>,
    (quad, is_whole, len): (usize, bool, usize),
    four: [T; 4],
) {
    if is_whole {
        items.set_quad(quad, four);
    } else {
        each(four, |at, item| {
            if 4 * quad + at < len {
                items.set(4 * quad + at, item);
            }
        });
    }
}

/// A bit for each, the first lowest.
#[crate::function]
pub(super) fn as_bits([a, b, c, d]: [bool; 4]) -> u32 {
    a as u32 | (b as u32) << 1 | (c as u32) << 2 | (d as u32) << 3
}
