//! Reduces and scans runs of neighbouring items, as one scan over all of them. Tiles take equal shares of
//! the items, so the lengths of the runs do not matter.
//!
//! A position at which a run starts is a *head*. A thread keeps its heads as the bits of one word, and takes
//! its quads in pairs, which halves the shuffles.

use super::fit::{Fit, rows};
use super::look_back::Tile;
use super::quads::{each, load, store};
use crate::Recorder;
use crate::rust::support::templates::{Items, round_exactly};

/// The heads at some positions, and the total of their items from the last of those on.
pub(super) type Run<T> = (u32, T);

/// The sizes for items of type `T`.
pub(super) fn fit_runs<T>(r: &impl Recorder) -> Fit {
    let fit = Fit::of::<Run<T>>(r);
    Fit { items: 4 * rows::<T>(fit.is_tuned), ..fit }
}

/// Tells `emit` of each quad among the first `end` positions, of which the first `len` have an item: its index,
/// whether the whole tile has items, its heads, its items, and the total before it.
///
/// `fetch` loads what shows a quad's heads, and is told the same first two. `find` returns the heads, from that
/// and from what was fetched for the quad before, if the thread has that too.
#[crate::function]
fn scan_heads<F: Copy, T: Copy, const QUADS: usize>(
    tile: Tile<'_>,
    (items, len, end): (&Items<T>, usize, usize),
    (identity, op): (T, impl Fn(T, T) -> T),
    (fetch, find): (impl Fn(usize, bool) -> F, impl Fn(usize, F, Option<F>) -> u32),
    mut emit: impl FnMut(usize, bool, u32, [T; 4], Run<T>),
) {
    // A late tile's total comes from a second copy of the code.
    round_exactly();
    let (team, size, pair) = (tile.team, 4 * QUADS * tile.team.threads, QUADS.min(2));
    if len == 0 || tile.index * size >= end {
        return;
    }
    let none = (0, identity);
    let join = |a: Run<T>, b: Run<T>| (a.0 + b.0, op(if b.0 > 0 { identity } else { a.1 }, b.1));
    let pass = |(runs, mut total): Run<T>, heads: u32, four: [T; 4]| {
        each(four, |at, item| {
            total = op(if heads >> at & 1 == 1 { identity } else { total }, item)
        });
        (runs + heads.count_ones(), total)
    };
    let quad_of = |index: usize, at: usize| {
        index * QUADS * team.threads
            + (team.index * QUADS + at - at % pair) * team.lanes
            + team.lane * pair
            + at % pair
    };
    let (is_whole, quad) = ((tile.index + 1) * size <= len, |at: usize| quad_of(tile.index, at));
    let fetched: [(F, [T; 4]); QUADS] = if is_whole {
        std::array::from_fn(|at| (fetch(quad(at), true), load(items, quad(at), true, len)))
    } else {
        std::array::from_fn(|at| (fetch(quad(at), false), load(items, quad(at), false, len)))
    };
    let mut bits = 0;
    each(fetched, |at, (own, _)| {
        let before = if at % pair == 0 { None } else { Some(fetched[at - 1].0) };
        bits |= find(quad(at), own, before) << (4 * at);
    });
    let heads = |at: usize| bits >> (4 * at) & 15;

    // Takes in a quad. After a pair it returns the team's total before that, and else no matter what.
    let add = |[own, total]: &mut [Run<T>; 2], at: usize, heads: u32, four: [T; 4]| {
        *own = pass(if at.is_multiple_of(pair) { none } else { *own }, heads, four);
        if at % pair < pair - 1 {
            return none;
        }
        let [(earlier, all)] = team.scan_lanes([*own], none, join);
        let start = join(*total, earlier);
        *total = join(*total, all);
        start
    };
    let mut totals = [none; 2];
    let starts: [Run<T>; QUADS] =
        std::array::from_fn(|at| add(&mut totals, at, heads(at), fetched[at].1));
    let (before, total) = team.across(totals[1], team.threads, none, join);
    tile.post_total(total, none);

    let prefix = tile.prefix(none, join, |late| {
        let mut totals = [none; 2];
        for at in 0..tile.rolled(QUADS) {
            let quad = quad_of(late, at);
            add(&mut totals, at, find(quad, fetch(quad, true), None), items.quad(quad));
        }
        team.across(totals[1], team.threads, none, join).1
    });
    let (before, mut run) = (join(prefix, before), none);
    each(fetched, |at, (_, four)| {
        if at % pair == 0 {
            run = join(before, starts[at + pair - 1]);
        }
        emit(quad(at), is_whole, heads(at), four, run);
        run = pass(run, heads(at), four);
    });
}

/// Writes each item's total within its run. `starts` is as for [`scan_heads`].
#[crate::function]
pub(super) fn scan_runs<F: Copy, T: Copy, const QUADS: usize>(
    tile: Tile<'_>,
    (items, len, is_inclusive): (&Items<T>, usize, bool),
    (identity, op): (T, impl Fn(T, T) -> T),
    starts: (impl Fn(usize, bool) -> F, impl Fn(usize, F, Option<F>) -> u32),
    totals: &mut Items<T>,
) {
    let emit = |quad, is_whole, heads: u32, four: [T; 4], (_, mut total): Run<T>| {
        let four = std::array::from_fn(|at| {
            let before = if heads >> at & 1 == 1 { identity } else { total };
            total = op(before, four[at]);
            if is_inclusive { total } else { before }
        });
        store(totals, (quad, is_whole, len), four);
    };
    scan_heads::<F, T, QUADS>(tile, (items, len, len), (identity, &op), starts, emit);
}

/// Tells `at_head` the position of each head, `len` among them, how many runs have started before it, and the
/// total of the last of those. `starts` is as for [`scan_heads`].
#[crate::function]
pub(super) fn reduce_runs<F: Copy, T: Copy, const QUADS: usize>(
    tile: Tile<'_>,
    (items, len): (&Items<T>, usize),
    (identity, op): (T, impl Fn(T, T) -> T),
    starts: (impl Fn(usize, bool) -> F, impl Fn(usize, F, Option<F>) -> u32),
    mut at_head: impl FnMut(usize, usize, T),
) {
    let emit = |quad: usize, _, mut heads: u32, four: [T; 4], (runs, mut total): Run<T>| {
        if heads == 0 {
            return;
        }
        let [a, b, c, d] = std::array::from_fn(|at| {
            let before = total;
            total = op(if heads >> at & 1 == 1 { identity } else { total }, four[at]);
            before
        });
        // As a loop it has all lanes that have a head write together, and is quick to compile.
        for run in runs..runs + heads.count_ones() {
            let at = heads.trailing_zeros() as usize;
            let [even, odd] = if at < 2 { [a, b] } else { [c, d] };
            at_head(4 * quad + at, run as usize, if at & 1 == 0 { even } else { odd });
            heads &= heads - 1;
        }
    };
    scan_heads::<F, T, QUADS>(tile, (items, len, len + 1), (identity, &op), starts, emit);
}
