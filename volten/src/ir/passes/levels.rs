//! Groups operations into levels, so that one barrier serves all the dependencies between two.
//!
//! An operation goes in the first level after all that it conflicts with, byte range by byte range.
//! That can bring many temporaries to life at once, so where it would cost much more memory than
//! program order does, operations move up only within a window.

use super::memory::{cost, peak};
use crate::ir::graph::Graph;
use crate::ir::operation::Operation;
use crate::ir::range_map::{MAX_RANGES, RangeMap};

/// The most extra memory that fewer barriers are worth.
const WINDOW_BYTES: u64 = 32 << 20;

/// The level of each operation. No level is empty, and at most `limit` bytes are alive in one if program
/// order keeps to that.
pub(super) fn schedule(graph: &Graph, limit: u64) -> Vec<usize> {
    let in_order = peak(graph, &Vec::from_iter(0..graph.operations.len()));
    let (earliest, window) = (earliest(graph), limit.saturating_sub(in_order).min(WINDOW_BYTES));
    if peak(graph, &earliest) <= in_order.saturating_add(window) {
        earliest
    } else {
        place(graph, window)
    }
}

/// The first level in which each operation could be.
pub(super) fn earliest(graph: &Graph) -> Vec<usize> {
    place(graph, u64::MAX)
}

/// The first levels that are free of a range's last write, and of all its uses.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Free {
    to_read: usize,
    to_write: usize,
}

/// Each time the slots that have come into use add up to more than `window` bytes, later ones come
/// into use only after all earlier levels.
fn place(graph: &Graph, window: u64) -> Vec<usize> {
    let mut free = vec![RangeMap::<Free>::default(); graph.slots.len()];
    let mut is_born = vec![false; graph.slots.len()];
    let (mut floor, mut count, mut in_window) = (0, 0, 0u64);
    let (boundaries, mut first_of_stretch) = (graph.boundaries(), 0);
    let mut place_one = |(position, operation): (usize, &Operation<'_>)| {
        if boundaries.binary_search(&position).is_ok() {
            first_of_stretch = count;
        }
        let (mut level, mut born) = (first_of_stretch, 0u64);
        operation.uses(|region, what| {
            let slot = region.memory.index();
            if !std::mem::replace(&mut is_born[slot], true) {
                born = born.saturating_add(cost(&graph.slots[slot]));
            }
            for (free, what) in
                free[slot].overlapping(&region.range()).zip(what.into_iter().cycle())
            {
                level = level.max(if what.writes { free.to_write } else { free.to_read });
            }
        });
        if born > 0 {
            in_window = in_window.saturating_add(born);
            if in_window > window {
                (floor, in_window) = (count, born);
            }
            level = level.max(floor);
        }
        operation.uses(|region, what| {
            let Some(what) = what else { return };
            let free = &mut free[region.memory.index()];
            if free.len() > MAX_RANGES {
                free.blur(|all, it| {
                    (all.to_read, all.to_write) =
                        (all.to_read.max(it.to_read), all.to_write.max(it.to_write));
                });
            }
            free.update(region.range(), |free| {
                free.to_write = free.to_write.max(level + 1);
                free.to_read = if what.writes { level + 1 } else { free.to_read };
            });
        });
        count = count.max(level + 1);
        level
    };
    graph.operations.iter().enumerate().map(&mut place_one).collect()
}
