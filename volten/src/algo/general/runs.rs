//! Reduces and scans runs of neighbouring items, as one scan over all of them. Tiles take equal shares of
//! the items, so the lengths of the runs do not matter.
//!
//! A position's *heads* are the runs that start there, of which all but the last are empty.

use super::look_back::Tile;
use super::quads::{each, load, store};
use super::tile::scan_tile;
use crate::rust::support::templates::Items;

/// The heads at some positions, and the total of their items from the last of those on.
pub(super) type Run<T> = (u32, T);

#[crate::function]
fn scan_heads<F: Copy, T: Copy, K: Copy, const ROWS: usize>(
    tile: Tile<'_>,
    (items, len, end): (&Items<T>, usize, usize),
    (identity, op): (T, impl Fn(T, T) -> T),
    (fetch, heads): (impl Fn(usize, bool) -> F, impl Fn(usize, F) -> [u32; 4]),
    keep: impl Fn([Run<T>; 4], [Run<T>; 5]) -> K,
    emit: impl FnMut(usize, bool, Run<T>, K),
) {
    let join = |a: Run<T>, b: Run<T>| (a.0 + b.0, op(if b.0 > 0 { identity } else { a.1 }, b.1));
    let prepare = |quad, (fetched, four): (F, [T; 4])| {
        let heads = heads(quad, fetched);
        std::array::from_fn(|at| (heads[at], four[at]))
    };
    let fetch = |quad, is_whole| (fetch(quad, is_whole), load(items, quad, is_whole, len));
    scan_tile::<(F, [T; 4]), Run<T>, K, ROWS>(
        tile,
        [len, end],
        ((0, identity), join),
        (fetch, prepare),
        keep,
        emit,
    );
}

/// Writes each item's total within its run. `starts` is as for [`reduce_runs`].
#[crate::function]
pub(super) fn scan_runs<F: Copy, T: Copy, const ROWS: usize>(
    tile: Tile<'_>,
    (items, len, is_inclusive): (&Items<T>, usize, bool),
    (identity, op): (T, impl Fn(T, T) -> T),
    starts: (impl Fn(usize, bool) -> F, impl Fn(usize, F) -> [u32; 4]),
    totals: &mut Items<T>,
) {
    // Each total, and whether its run started in an earlier tile.
    let keep = |values: [Run<T>; 4], sums: [Run<T>; 5]| {
        std::array::from_fn(|at| {
            let before = if values[at].0 > 0 { identity } else { sums[at].1 };
            (if is_inclusive { sums[at + 1].1 } else { before }, sums[at + 1].0 == 0)
        })
    };
    let emit = |quad, is_whole, prefix: Run<T>, four: [(T, bool); 4]| {
        let four =
            four.map(|(total, goes_on)| op(if goes_on { prefix.1 } else { identity }, total));
        store(totals, (quad, is_whole, len), four);
    };
    scan_heads::<F, T, [(T, bool); 4], ROWS>(
        tile,
        (items, len, len),
        (identity, &op),
        starts,
        keep,
        emit,
    );
}

/// Tells `at_head` each position that has a head, `len` among them, with how many runs have started
/// before it, and the total of the last of those.
///
/// Of `starts`, the first loads what a quad needs, as in [`scan_tile`], and the second finds its heads.
#[crate::function]
pub(super) fn reduce_runs<F: Copy, T: Copy, const ROWS: usize>(
    tile: Tile<'_>,
    (items, len): (&Items<T>, usize),
    (identity, op): (T, impl Fn(T, T) -> T),
    starts: (impl Fn(usize, bool) -> F, impl Fn(usize, F) -> [u32; 4]),
    mut at_head: impl FnMut(usize, usize, T),
) {
    let keep = |values: [Run<T>; 4], sums: [Run<T>; 5]| {
        std::array::from_fn(|at| (values[at].0 > 0, sums[at]))
    };
    let emit = |quad: usize, _, prefix: Run<T>, four: [(bool, Run<T>); 4]| {
        each(four, |at, (is_head, (runs, total))| {
            if is_head {
                at_head(
                    4 * quad + at,
                    (prefix.0 + runs) as usize,
                    op(if runs > 0 { identity } else { prefix.1 }, total),
                );
            }
        });
    };
    scan_heads::<F, T, [(bool, Run<T>); 4], ROWS>(
        tile,
        (items, len, len + 1),
        (identity, &op),
        starts,
        keep,
        emit,
    );
}
