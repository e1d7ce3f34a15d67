//! Drops the operations that no output and no input's final contents depend on.

use std::ops::Range;

use crate::ir::graph::Graph;

/// Returns the number that it dropped.
pub(super) fn prune(graph: &mut Graph) -> usize {
    let is_seen = graph.slots.iter().map(|slot| slot.kind.port().is_some()).collect();
    let mut sweep = Sweep { graph, is_seen, is_needed: vec![false; graph.operations.len()] };
    let mut end = graph.operations.len();
    for looped in graph.loops.iter().rev() {
        sweep.over(looped.positions.end..end);
        sweep.over_loop(looped.positions.clone(), looped.gate.is_some());
        end = looped.positions.start;
    }
    sweep.over(0..end);
    let (is_needed, operations) = (sweep.is_needed, std::mem::take(&mut graph.operations));
    graph.replace(
        operations.into_iter().zip(&is_needed).map(|(it, is_needed)| is_needed.then_some(it)),
    );
    is_needed.len() - graph.operations.len()
}

/// Goes backwards.
struct Sweep<'a> {
    graph: &'a Graph,
    /// Whether anything later can see what the slot holds now.
    is_seen: Vec<bool>,
    is_needed: Vec<bool>,
}

impl Sweep<'_> {
    /// What one iteration needs at its start is seen at the end of the one before it.
    fn over_loop(&mut self, positions: Range<usize>, is_gated: bool) {
        let mut slots = Vec::new();
        for operation in &self.graph.operations[positions.clone()] {
            operation.uses(|region, _| slots.push(region.memory.index()));
        }
        let mut at_end: Vec<_> = slots.iter().map(|&slot| self.is_seen[slot]).collect();
        loop {
            self.over(positions.clone());
            // The last operation decides how often the others run.
            let needs_gate = is_gated && self.is_needed[positions.clone()].contains(&true);
            let mut has_grown =
                needs_gate && !std::mem::replace(&mut self.is_needed[positions.end - 1], true);
            for (&slot, at_end) in slots.iter().zip(&mut at_end) {
                has_grown |= self.is_seen[slot] && !std::mem::replace(at_end, true);
            }
            if !has_grown {
                return;
            }
            slots.iter().zip(&at_end).for_each(|(&slot, &is_seen)| self.is_seen[slot] = is_seen);
        }
    }

    fn over(&mut self, positions: Range<usize>) {
        let Self { graph, is_seen, is_needed } = self;
        for (operation, is_needed) in
            graph.operations[positions.clone()].iter().zip(&mut is_needed[positions]).rev()
        {
            operation.uses(|region, what| {
                *is_needed |= what.is_some_and(|what| what.writes) && is_seen[region.memory.index()]
            });
            if !*is_needed {
                continue;
            }
            // Padding counts, since a kernel that takes words would see what an earlier owner left.
            operation.uses(|region, what| {
                let (Some(what), slot) = (what, region.memory.index()) else { return };
                let is_whole =
                    region.offset == 0 && region.bytes >= graph.slots[slot].desc.padded().bytes();
                is_seen[slot] = !(what.writes && is_whole && Graph::overwrites(operation, region));
            });
        }
    }
}
