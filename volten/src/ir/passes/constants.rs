//! Lets data that the builder uploaded, and that nothing changes, be read where it lies.

use crate::ir::graph::{Graph, Kind};
use crate::ir::operation::Operation;

/// Turns each temporary whose only write is a copy of a whole constant into that constant.
pub(super) fn use_in_place(graph: &mut Graph) {
    let mut writes = vec![0usize; graph.slots.len()];
    for operation in &graph.operations {
        operation.uses(|region, what| {
            writes[region.memory.index()] += usize::from(what.is_some_and(|what| what.writes))
        });
    }
    // Until this pass, a constant has one use: the copy that the builder's write made.
    let is_upload: Vec<_> =
        graph.slots.iter().map(|slot| matches!(slot.kind, Kind::Constant(_))).collect();
    let mut operations = std::mem::take(&mut graph.operations);
    operations.retain(|operation| {
        let Operation::Copy { from, to } = *operation else { return true };
        let is_moved = is_upload[from.memory.index()]
            && graph.is_temporary(to.memory)
            && graph.slots[to.memory.index()].desc.image().is_none()
            && graph.is_whole(to)
            && writes[to.memory.index()] == 1;
        if is_moved {
            graph.slots.swap(from.memory.index(), to.memory.index());
        }
        !is_moved
    });
    graph.operations = operations;
}
