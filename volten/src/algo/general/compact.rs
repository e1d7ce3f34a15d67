//! Parts a tile into the items that are kept and the rest, both in their order.
//!
//! A team takes rows of four items a lane. Neighbouring lanes have neighbouring items, so those also leave side
//! by side, with no shared memory.

use super::look_back::Tile;
use super::quads::{as_bits, each};
use super::team::Team;

/// Where an item goes.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// Among those that are kept, or else among the rest.
    pub rank: usize,
    pub is_kept: bool,
    /// Whether it is one of the items at all.
    pub is_real: bool,
}

/// A thread's share of a row.
#[derive(Clone, Copy)]
pub(super) struct Stripe {
    pub team: Team,
    /// The position of the row.
    pub start: usize,
    /// Whether the whole tile has items.
    pub is_whole: bool,
    len: usize,
}

#[crate::function]
impl Stripe {
    fn position(self, at: usize) -> usize {
        self.start + at * self.team.lanes + self.team.lane
    }

    /// The indices of its items. The last item stands for those past it.
    pub(super) fn indices(self) -> [usize; 4] {
        std::array::from_fn(|at| {
            if self.is_whole { self.position(at) } else { self.position(at).min(self.len - 1) }
        })
    }
}

/// Tells `place` where each of the tile's items goes, all lanes at once, and writes how many of all `len` are
/// kept. `fetch` returns a stripe's items, and which to keep.
#[crate::function]
pub(super) fn compact<T: Copy, const ROWS: usize>(
    tile: Tile<'_>,
    len: usize,
    fetch: impl Fn(Stripe) -> [(T, bool); 4],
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
    let stripe = |index: usize, row: usize, is_whole| Stripe {
        team,
        start: 4 * (tile.quad::<ROWS>(index, row) - team.lane),
        is_whole,
        len,
    };
    let load = |is_whole: bool| {
        let mut chosen = 0;
        let rows: [[T; 4]; ROWS] = std::array::from_fn(|row| {
            let stripe = stripe(tile.index, row, is_whole);
            let four = fetch(stripe);
            let is_kept =
                std::array::from_fn(|at| four[at].1 & (is_whole | (stripe.position(at) < len)));
            chosen |= as_bits(is_kept) << (4 * row);
            four.map(|it| it.0)
        });
        (rows, chosen)
    };
    let (rows, chosen) = if (tile.index + 1) * size <= len { load(true) } else { load(false) };
    let (before, total) = team.across(team.sum(chosen.count_ones()), team.threads, 0, add);
    tile.post_total(total, 0);

    let prefix = tile.prefix(0, add, |late| {
        let kept = (0..tile.rolled(ROWS))
            .map(|row| as_bits(fetch(stripe(late, row, true)).map(|it| it.1)).count_ones());
        team.across(team.sum(kept.sum()), team.threads, 0, add).1
    });
    let mut next = prefix + before;
    each(rows, |row, four| {
        each(four, |at, item| {
            let (is_kept, position) =
                (chosen >> (4 * row + at) & 1 == 1, stripe(tile.index, row, true).position(at));
            let (earlier, all) = team.count(is_kept);
            let kept = (next + earlier) as usize;
            place(
                Place {
                    rank: if is_kept { kept } else { position - kept },
                    is_kept,
                    is_real: position < len,
                },
                item,
            );
            next += all;
        });
    });
    if team.thread() == 0 && (tile.index + 1) * size >= len {
        count[0] = prefix + total;
    }
}
