//! What fusion does to memory. A kernel that runs later keeps its inputs alive until then, and a result that
//! is never stored needs none.

use smallvec::SmallVec;

use super::super::memory::{Profile, cost, lifetimes};
use super::flow::Flow;
use crate::ir::graph::Graph;
use crate::ir::region::MemoryId;

/// The bytes that are alive at each position, and the most that may be.
pub(super) struct Room {
    profile: Profile,
    limit: u64,
}

impl Room {
    pub(super) fn of(graph: &Graph, limit: u64) -> Self {
        let profile =
            Profile::of(graph, lifetimes(graph, &Vec::from_iter(0..graph.operations.len())));
        Self { limit: limit.max(profile.peak()), profile }
    }

    /// Moves the operations at `positions` to `to`, unless that takes too much memory, and returns whether it
    /// did. The last one's `result`, if given, is then never stored.
    pub(super) fn delay(
        &mut self,
        flow: &Flow<'_>,
        positions: &[usize],
        result: Option<MemoryId>,
        to: usize,
    ) -> bool {
        let (slots, lives) = (&flow.graph.slots, &mut self.profile.lives);
        // Each slot's life so far, and the bytes that come to be alive at some positions.
        let mut changes = SmallVec::<[_; 4]>::new();
        if let Some(result) = result
            && let Some(life) = lives[result.index()].take()
        {
            let times = positions[positions.len() - 1]..life.end;
            changes.push((result, life, times, -i128::from(cost(&slots[result.index()]))));
        }
        for &position in positions {
            flow.graph.operations[position].uses(|region, _| {
                let (id, bytes) = (region.memory, cost(&slots[region.memory.index()]));
                if let Some(life) =
                    lives[id.index()].as_mut().filter(|it| it.end <= to && bytes > 0)
                {
                    changes.push((id, life.clone(), life.end..to + 1, bytes.into()));
                    life.end = to + 1;
                }
            });
        }
        changes.iter().for_each(|(.., times, bytes)| self.profile.add(times.clone(), *bytes));
        let fits = self.profile.peak() <= self.limit;
        for (id, life, times, bytes) in changes.into_iter().filter(|_| !fits) {
            self.profile.add(times, -bytes);
            self.profile.lives[id.index()] = Some(life);
        }
        fits
    }
}
