//! Groups operations into levels, so that one barrier serves all the dependencies between two.
//!
//! An operation goes in the first level after all that it conflicts with, byte range by byte range.
//! That can bring many temporaries to life at once, so where it would cost much more memory than
//! program order does, operations move up only within a window.

use super::share::lifetimes;
use crate::ir::graph::Graph;
use crate::ir::operation::Operation;
use crate::ir::range_map::RangeMap;
use crate::ir::region::MemoryId;

/// The extra memory that fewer barriers are worth.
const WINDOW_BYTES: u64 = 32 << 20;

/// The level of each operation. No level is empty.
pub(super) fn schedule(graph: &Graph) -> Vec<usize> {
    let earliest = place(graph, u64::MAX);
    let in_order: Vec<_> = (0..graph.operations.len()).collect();
    if peak(graph, &earliest) <= peak(graph, &in_order).saturating_add(WINDOW_BYTES) {
        earliest
    } else {
        place(graph, WINDOW_BYTES)
    }
}

/// The first levels that are free of a range's last write, and of all its uses.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Free {
    to_read: usize,
    to_write: usize,
}

/// Each time the temporaries that have been born add up to more than `window` bytes, later ones
/// are born only after all earlier levels.
fn place(graph: &Graph, window: u64) -> Vec<usize> {
    let mut free = vec![RangeMap::<Free>::default(); graph.slots.len()];
    let mut is_born = vec![false; graph.slots.len()];
    let (mut floor, mut count, mut in_window) = (0, 0, 0u64);
    let mut place_one = |operation: &Operation<'_>| {
        let (mut level, mut born) = (0, 0u64);
        operation.uses(|region, what| {
            let slot = region.memory.index();
            if graph.is_temporary(region.memory) && !std::mem::replace(&mut is_born[slot], true) {
                born = born.saturating_add(graph.slots[slot].desc.bytes());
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
            free[region.memory.index()].update(region.range(), |free| {
                free.to_write = free.to_write.max(level + 1);
                free.to_read = if what.writes { level + 1 } else { free.to_read };
            });
        });
        count = count.max(level + 1);
        level
    };
    graph.operations.iter().map(&mut place_one).collect()
}

/// The most bytes of temporaries that are alive in one level.
fn peak(graph: &Graph, schedule: &[usize]) -> u64 {
    let mut changes = vec![0i128; schedule.len() + 1];
    for (slot, life) in lifetimes(graph, schedule).into_iter().enumerate() {
        if let Some(life) = life.filter(|_| graph.is_temporary(MemoryId(slot as u32))) {
            changes[life.start] += i128::from(graph.slots[slot].desc.bytes());
            changes[life.end] -= i128::from(graph.slots[slot].desc.bytes());
        }
    }
    let alive = changes.into_iter().scan(0, |alive, change| {
        *alive += change;
        Some(*alive)
    });
    alive.max().unwrap_or(0).try_into().unwrap_or(u64::MAX)
}
