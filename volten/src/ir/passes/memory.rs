//! How much memory is alive at each point of a plan. Temporaries and outputs count.

use std::ops::Range;

use crate::device::Stage;
use crate::ir::graph::{Graph, Kind, Loop, Slot};

/// The alignment of a temporary in a block, which is the most that Vulkan lets a device require. It
/// is also the least size of a buffer's memory.
pub(super) const ALIGNMENT: u64 = 256;

/// The bytes that a slot takes while it is alive.
pub(super) fn cost(slot: &Slot) -> u64 {
    match slot.kind {
        Kind::Temporary | Kind::Output(_) => slot.desc.bytes().next_multiple_of(ALIGNMENT),
        Kind::Input(_) | Kind::Constant(_) => 0,
    }
}

/// For each slot that an operation binds, the times from its first use to its last, or to the end for
/// an output. `schedule` has each operation's time, which is less than their number.
pub(super) fn lifetimes(graph: &Graph, schedule: &[usize]) -> Vec<Option<Range<usize>>> {
    let mut lives = vec![None::<Range<usize>>; graph.slots.len()];
    for (operation, &time) in graph.operations.iter().zip(schedule) {
        operation.uses(|region, _| {
            let life = lives[region.memory.index()].get_or_insert(time..time + 1);
            *life = life.start.min(time)..life.end.max(time + 1);
        });
    }
    for looped in &graph.loops {
        let times = times_of(looped, schedule);
        for operation in &graph.operations[looped.positions.clone()] {
            operation.uses(|region, what| {
                // A cancelled dispatch still reads its workgroup counts, so those must stay valid.
                let is_size =
                    looped.gate.is_some() && what.is_some_and(|it| it.stage == Stage::Indirect);
                let life = lives[region.memory.index()].as_mut();
                if let Some(life) =
                    life.filter(|_| region.memory.index() < looped.first_slot || is_size)
                {
                    *life = life.start.min(times.start)..life.end.max(times.end);
                }
            });
        }
    }
    for (slot, life) in graph.slots.iter().zip(&mut lives) {
        if matches!(slot.kind, Kind::Output(_)) {
            *life = Some(life.as_ref().map_or(schedule.len(), |it| it.start)..schedule.len() + 1);
        }
    }
    lives
}

/// The times from a loop's first operation to its last.
pub(super) fn times_of(looped: &Loop, schedule: &[usize]) -> Range<usize> {
    let times = schedule[looped.positions.clone()].iter().copied();
    times.clone().min().unwrap_or(0)..times.max().map_or(0, |last| last + 1)
}

/// The most that is alive at once, if operations run at these times.
pub(super) fn peak(graph: &Graph, schedule: &[usize]) -> u64 {
    Profile::of(graph, lifetimes(graph, schedule)).peak()
}

/// The most that the builder held at once, and so what its calls would need on a `Gpu`.
pub(super) fn eager_peak(graph: &Graph) -> u64 {
    let life = |(index, slot): (usize, &Slot)| {
        let end = slot.dropped_at.filter(|_| slot.kind == Kind::Temporary);
        Some(index..end.unwrap_or(graph.slots.len()))
    };
    Profile::of(graph, graph.slots.iter().enumerate().map(life).collect()).peak()
}

/// The bytes that are alive at each time, as lives change.
pub(super) struct Profile {
    pub lives: Vec<Option<Range<usize>>>,
    /// A binary tree from index 1, whose leaves are the times.
    tree: Vec<Change>,
}

/// What a stretch of time adds to the bytes that are alive: in all, and at its highest.
#[derive(Clone, Copy, Default)]
struct Change {
    total: i128,
    highest: i128,
}

impl Profile {
    pub(super) fn of(graph: &Graph, lives: Vec<Option<Range<usize>>>) -> Self {
        let last = lives.iter().flatten().map(|life| life.end).max().unwrap_or(0);
        let leaves = (last + 1).next_power_of_two();
        let mut profile = Self { lives, tree: vec![Change::default(); 2 * leaves] };
        for (slot, life) in graph.slots.iter().zip(&profile.lives) {
            let Some(life) = life else { continue };
            profile.tree[leaves + life.start].total += i128::from(cost(slot));
            profile.tree[leaves + life.end].total -= i128::from(cost(slot));
        }
        (1..2 * leaves).rev().for_each(|node| profile.refresh(node));
        profile
    }

    pub(super) fn peak(&self) -> u64 {
        self.tree[1].highest.try_into().unwrap_or(u64::MAX)
    }

    /// Adds `bytes` at each of `times`, which end no later than some life did at first.
    pub(super) fn add(&mut self, times: Range<usize>, bytes: i128) {
        for (time, bytes) in [(times.start, bytes), (times.end, -bytes)] {
            let leaf = self.tree.len() / 2 + time;
            self.tree[leaf].total += bytes;
            (0..=leaf.ilog2()).for_each(|level| self.refresh(leaf >> level));
        }
    }

    fn refresh(&mut self, node: usize) {
        self.tree[node] = match self.tree.get(2 * node..2 * node + 2) {
            Some(&[left, right]) => Change {
                total: left.total + right.total,
                highest: left.highest.max(left.total + right.highest),
            },
            _ => Change { total: self.tree[node].total, highest: self.tree[node].total.max(0) },
        };
    }
}
