//! Lets data that the builder uploaded, and that nothing changes, be read where it lies.

use crate::ir::graph::{Graph, Kind};
use crate::ir::operation::Operation;
use crate::ir::region::ResourceDesc;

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
    let operations = std::mem::take(&mut graph.operations);
    let unless_moved = |operation| {
        let Operation::Copy { from, to } = operation else { return Some(operation) };
        let is_moved = is_upload[from.memory.index()]
            && graph.is_temporary(to.memory)
            && graph.slots[to.memory.index()].desc.image().is_none()
            && graph.is_whole(to)
            && writes[to.memory.index()] == 1;
        if is_moved {
            graph.slots.swap(from.memory.index(), to.memory.index());
            graph.slots[from.memory.index()].desc = ResourceDesc::Bytes(0);
        }
        (!is_moved).then_some(operation)
    };
    let operations: Vec<_> = operations.into_iter().map(unless_moved).collect();
    graph.replace(operations.into_iter());
}
