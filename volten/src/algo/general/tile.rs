//! Scans a tile. Each team has a run of it, and keeps that in registers as rows of one quad a lane.

use super::look_back::Tile;
use super::quads::{each, join};

/// Scans the values at the first `end` positions, of which the first `len` have an item.
///
/// `fetch` loads what a quad needs, and is told whether the whole tile has items. `prepare` makes the
/// quad's values of that. `emit` is told the same as `fetch`, with the values, and with the totals before
/// each and after the last. What the positions past `end` hold reaches no other.
#[crate::function]
pub(super) fn scan_tile<F: Copy, T: Copy, const ROWS: usize>(
    tile: Tile<'_>,
    [len, end]: [usize; 2],
    (identity, op): (T, impl Fn(T, T) -> T),
    fetch: impl Fn(usize, bool) -> F,
    prepare: impl Fn(usize, F) -> [T; 4],
    mut emit: impl FnMut(usize, bool, [T; 4], [T; 5]),
) {
    let (team, size) = (tile.team, 4 * ROWS * tile.team.threads);
    if len == 0 || tile.index * size >= end {
        return;
    }
    let is_whole = |index: usize| (index + 1) * size <= len;
    let quad = |index: usize, row: usize| {
        index * size / 4 + (team.index * ROWS + row) * team.lanes + team.lane
    };
    let (prefix, (rows, starts, before_team)) = tile.look_back(identity, &op, |index| {
        let fetched: [F; ROWS] = if is_whole(index) {
            std::array::from_fn(|row| fetch(quad(index, row), true))
        } else {
            std::array::from_fn(|row| fetch(quad(index, row), false))
        };
        let rows: [[T; 4]; ROWS] =
            std::array::from_fn(|row| prepare(quad(index, row), fetched[row]));
        let mut total = identity;
        let starts = team.scan_lanes(rows.map(|row| join(row, &op)), identity, &op).map(|sums| {
            let start = op(total, sums.0);
            total = op(total, sums.1);
            start
        });
        let (before_team, total) = team.across(total, team.threads, identity, &op);
        (total, (rows, starts, before_team))
    });

    let before_team = op(prefix, before_team);
    each(rows, |row, values| {
        let mut total = op(before_team, starts[row]);
        let totals = std::array::from_fn(|at| {
            if at > 0 {
                total = op(total, values[at - 1]);
            }
            total
        });
        emit(quad(tile.index, row), is_whole(tile.index), values, totals);
    });
}
