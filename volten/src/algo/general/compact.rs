//! Parts a tile into the items that are kept and the rest, both in their order.
//!
//! A team sorts one row at a time in shared memory, so that items leave side by side. Sorting the whole tile
//! would leave room for only one workgroup on an NVIDIA core.

use super::look_back::Tile;
use super::quads::each;
use crate::rust::support::templates::scratch;

/// Where an item goes.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// Among those that are kept, or else among the rest.
    pub rank: usize,
    pub is_kept: bool,
    /// Whether it is one of the items at all.
    pub is_real: bool,
}

/// `fetch` returns a quad with four bits that say which of it to keep, and is told whether the whole tile has
/// items. All the lanes of a team call `place` together. For items of up to 8 bytes, those that are kept are
/// then in the first lanes, and have ranks in a row.
#[crate::function]
pub(super) fn compact<T: Copy, const ROWS: usize>(
    tile: Tile<'_>,
    len: usize,
    fetch: impl Fn(usize, bool) -> ([T; 4], u32),
    mut place: impl FnMut(Place, T),
    count: &mut [u32],
) {
    let (team, size, add) = (tile.team, 4 * ROWS * tile.team.threads, |a: u32, b: u32| a + b);
    if len == 0 && tile.index == 0 && team.thread() == 0 {
        count[0] = 0;
    }
    if tile.index * size >= len {
        return;
    }
    let quad = |row: usize| tile.quad::<ROWS>(tile.index, row);
    let rows: [([T; 4], u32); ROWS] = if (tile.index + 1) * size <= len {
        std::array::from_fn(|row| fetch(quad(row), true))
    } else {
        std::array::from_fn(|row| {
            let (four, bits) = fetch(quad(row), false);
            (four, bits & ((1 << len.saturating_sub(4 * quad(row)).min(4)) - 1))
        })
    };
    let mut chosen = 0;
    each(rows, |row, (_, bits)| chosen |= bits << (4 * row));
    let (before, total) = team.across(team.sum(chosen.count_ones()), team.threads, 0, add);
    tile.post_total(total, 0);

    let is_staged = team.is_tuned && const { size_of::<T>() <= 8 };
    let staged: &mut [T] = scratch(if is_staged { 4 * team.threads } else { 1 });
    let start = 4 * team.index * team.lanes;
    // Each row's items, with their places in the row once it is parted, and how many of it are kept.
    let rows: [([(T, u32); 4], u32); ROWS] = std::array::from_fn(|row| {
        let bits = chosen >> (4 * row) & 15;
        let [(mut earlier, kept)] = team.scan_lanes([bits.count_ones()], 0, add);
        let mut four = std::array::from_fn(|at| {
            let (is_kept, rest) = (bits >> at & 1, kept + (4 * team.lane + at) as u32 - earlier);
            earlier += is_kept;
            (rows[row].0[at], if is_kept == 1 { earlier - 1 } else { rest })
        });
        if is_staged {
            team.barrier();
            each(four, |_, (item, to)| staged[start + to as usize] = item);
            team.barrier();
            four = std::array::from_fn(|at| at * team.lanes + team.lane)
                .map(|at| (staged[start + at], at as u32));
        }
        (four, kept)
    });

    let prefix = tile.prefix(0, add, |late| {
        let kept = (0..tile.rolled(ROWS))
            .map(|row| fetch(tile.quad::<ROWS>(late, row), true).1.count_ones());
        team.across(team.sum(kept.sum()), team.threads, 0, add).1
    });
    let mut earlier = (prefix + before) as usize;
    each(rows, |row, (four, kept)| {
        let (first, kept) = (4 * (quad(row) - team.lane), kept as usize);
        each(four, |_, (item, at)| {
            let (at, is_kept) = (at as usize, (at as usize) < kept);
            let rank = if is_kept { earlier + at } else { first - earlier + at - kept };
            place(Place { rank, is_kept, is_real: first + at < len }, item);
        });
        earlier += kept;
    });
    if team.thread() == 0 && (tile.index + 1) * size >= len {
        count[0] = prefix + total;
    }
}

/// Four bits, of which the lowest is the first.
#[crate::function]
pub(super) fn as_bits([a, b, c, d]: [bool; 4]) -> u32 {
    a as u32 | (b as u32) << 1 | (c as u32) << 2 | (d as u32) << 3
}
