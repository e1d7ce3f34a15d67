//! Scans a tile. Each team has a run of it, and keeps that in registers as rows of one quad a lane.
//!
//! A core holds only a few tiles, so their time is what counts, and much of it is spent waiting for the
//! prefix. So a tile posts its total as soon as it can, and does all that it can before it looks back.

use super::look_back::Tile;
use super::quads::{each, join};
use crate::rust::support::templates::round_exactly;

/// Scans the values at the first `end` positions, of which the first `len` have an item.
///
/// `fetch` loads what a quad needs, and is told whether the whole tile has items. `prepare` makes the quad's
/// values of that. `keep` is told those, and the tile's own totals before each and after the last. `emit` is
/// told the same as `fetch`, the total of the earlier tiles, and what was kept. What the positions past `end`
/// hold reaches no other.
#[crate::function]
pub(super) fn scan_tile<F: Copy, T: Copy, K: Copy, const ROWS: usize>(
    tile: Tile<'_>,
    [len, end]: [usize; 2],
    (identity, op): (T, impl Fn(T, T) -> T),
    (fetch, prepare): (impl Fn(usize, bool) -> F, impl Fn(usize, F) -> [T; 4]),
    keep: impl Fn([T; 4], [T; 5]) -> K,
    mut emit: impl FnMut(usize, bool, T, K),
) {
    // A late tile's total comes from a second copy of the code.
    round_exactly();
    let (team, size) = (tile.team, 4 * ROWS * tile.team.threads);
    if len == 0 || tile.index * size >= end {
        return;
    }
    let is_whole = (tile.index + 1) * size <= len;
    let quad = |row: usize| tile.quad::<ROWS>(tile.index, row);
    let fetched: [F; ROWS] = if is_whole {
        std::array::from_fn(|row| fetch(quad(row), true))
    } else {
        std::array::from_fn(|row| fetch(quad(row), false))
    };
    let rows: [[T; 4]; ROWS] = std::array::from_fn(|row| prepare(quad(row), fetched[row]));
    let sums = rows.map(|row| join(row, &op));
    let (mut before, total) = team.across(team.join_rows(sums, &op), team.threads, identity, &op);
    tile.post_total(total, identity);

    let kept: [K; ROWS] = std::array::from_fn(|row| {
        let [(earlier, all)] = team.scan_lanes([sums[row]], identity, &op);
        let mut total = op(before, earlier);
        before = op(before, all);
        let totals = std::array::from_fn(|at| {
            if at > 0 {
                total = op(total, rows[row][at - 1]);
            }
            total
        });
        keep(rows[row], totals)
    });

    let prefix = tile.prefix(identity, &op, |late| {
        let mut sums = [identity; ROWS];
        for row in 0..tile.rolled(ROWS) {
            let quad = tile.quad::<ROWS>(late, row);
            let sum = join(prepare(quad, fetch(quad, true)), &op);
            sums = std::array::from_fn(|at| if at == row { sum } else { sums[at] });
        }
        team.across(team.join_rows(sums, &op), team.threads, identity, &op).1
    });
    if is_whole {
        each(kept, |row, kept| emit(quad(row), true, prefix, kept));
    } else {
        each(kept, |row, kept| emit(quad(row), false, prefix, kept));
    }
}
