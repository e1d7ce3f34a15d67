//! Drops the operations that no output and no input's final contents depend on.

use crate::ir::graph::{Graph, Kind};

/// Gives the number that it dropped.
pub(super) fn prune(graph: &mut Graph) -> usize {
    // Going backwards: whether anything later can see what the slot holds now.
    let mut is_seen: Vec<_> =
        graph.slots.iter().map(|slot| matches!(slot.kind, Kind::Outside(_))).collect();
    let mut is_needed = vec![false; graph.operations.len()];
    for (operation, is_needed) in graph.operations.iter().zip(&mut is_needed).rev() {
        operation.uses(|region, what| {
            *is_needed |= what.is_some_and(|what| what.writes) && is_seen[region.memory.index()]
        });
        if !*is_needed {
            continue;
        }
        // Padding counts, since a kernel that takes words would see what an earlier owner left.
        let padded = |memory: usize| graph.slots[memory].desc.padded().bytes();
        let replaced = Graph::overwritten(operation)
            .filter(|region| region.offset == 0 && region.bytes >= padded(region.memory.index()));
        if let Some(region) = replaced {
            is_seen[region.memory.index()] = false;
        }
        operation.uses(|region, what| {
            let only_replaces = replaced.is_some_and(|replaced| replaced.memory == region.memory)
                && what.is_some_and(|what| what.writes);
            is_seen[region.memory.index()] |= what.is_some() && !only_replaces;
        });
    }
    let mut verdicts = is_needed.iter();
    graph.operations.retain(|_| verdicts.next() == Some(&true));
    is_needed.len() - graph.operations.len()
}
