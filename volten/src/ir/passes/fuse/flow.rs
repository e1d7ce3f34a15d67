//! What fusion asks of a graph: which dispatches are functions, and who uses each piece of memory.

use std::ops::RangeInclusive;

use smallvec::SmallVec;
use volten_compiler::Type;
use volten_compiler::interface::{Access, Role, Source};

use crate::ir::call::Call;
use crate::ir::graph::Graph;
use crate::ir::operation::Operation;
use crate::ir::region::View;
use crate::kernel::Kernel;

/// The most bindings and members: what a `u64` can hold a set of.
pub(super) const MAX_SET: usize = 64;

pub(super) struct Flow<'a> {
    pub graph: &'a Graph,
    /// For each operation.
    pub nodes: Vec<Option<Node<'a>>>,
    /// For each slot.
    pub users: Vec<Users>,
}

/// A dispatch of a value kernel whose function can be linked elsewhere.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub kernel: &'a Kernel,
    pub call: &'a Call,
}

/// The positions of the operations that write a slot, and that bind it without writing.
#[derive(Clone, Default)]
pub(super) struct Users {
    pub writers: SmallVec<[usize; 2]>,
    pub readers: SmallVec<[usize; 2]>,
}

impl<'a> Flow<'a> {
    pub(super) fn of(graph: &'a Graph) -> Self {
        let mut users = vec![Users::default(); graph.slots.len()];
        for (position, operation) in graph.operations.iter().enumerate() {
            operation.uses(|region, what| {
                let Users { writers, readers } = &mut users[region.memory.index()];
                if what.is_some_and(|what| what.writes) { writers } else { readers }.push(position);
            });
        }
        Self { graph, nodes: graph.operations.iter().map(Node::of).collect(), users }
    }

    /// Whether an operation at one of `positions` writes memory that `node` binds.
    pub(super) fn is_disturbed(&self, node: &Node<'_>, positions: RangeInclusive<usize>) -> bool {
        let mut is_disturbed = false;
        node.call.accesses(node.kernel, |region, _| {
            let writers = &self.users[region.memory.index()].writers;
            let next = writers.get(writers.partition_point(|writer| writer < positions.start()));
            is_disturbed |= next.is_some_and(|writer| positions.contains(writer));
        });
        is_disturbed
    }
}

impl<'a> Node<'a> {
    fn of(operation: &'a Operation<'_>) -> Option<Self> {
        let Operation::Dispatch { kernel, call } = operation else { return None };
        let is_plain =
            call.is_direct() && call.empty == 0 && call.buffers.iter().all(Option::is_some);
        (is_plain && kernel.can_be_linked()).then_some(Self { kernel, call })
    }

    /// The type of its result's buffer.
    pub(super) fn result_type(&self) -> Option<&'a Type> {
        self.kernel.params().result.map(|index| &self.kernel.interface().buffers[index].ty)
    }

    pub(super) fn views(&self) -> impl Iterator<Item = (View, Role, Access)> + use<'a> {
        let buffers = self.call.buffers.iter().flatten().zip(&self.kernel.interface().buffers);
        buffers.map(|(view, storage)| (*view, storage.role, storage.access))
    }

    pub(super) fn inputs(&self) -> impl Iterator<Item = (View, Role)> + use<'a> {
        self.views()
            .filter(|(.., access)| *access != Access::Write)
            .map(|(view, role, _)| (view, role))
    }

    /// Its members that no other node can share.
    pub(super) fn members(&self) -> usize {
        self.kernel
            .interface()
            .members()
            .filter(|member| matches!(member.source, Source::Argument | Source::Shape(_)))
            .count()
    }

    /// Its result, if that is all it writes, and is a whole temporary with an element a thread.
    pub(super) fn sole_result(&self, graph: &Graph) -> Option<View> {
        let result = self.call.buffers[self.kernel.params().result?]?;
        let writes = self.views().filter(|(.., access)| *access == Access::Write).count();
        let is_own = graph.is_temporary(result.region.memory) && graph.is_whole(result.region);
        (writes == 1 && is_own && result.shape == self.call.launch.shape()).then_some(result)
    }

    /// Whether each of its threads takes just that element of `result` which its twin in `producer`
    /// made, as the same type.
    pub(super) fn takes_each_of(&self, producer: &Self, result: View) -> bool {
        let made = producer.result_type();
        let buffers = self.call.buffers.iter().flatten().zip(&self.kernel.interface().buffers);
        self.call.launch.threads == producer.call.launch.threads
            && self
                .call
                .redirects
                .iter()
                .all(|(_, view)| view.region.memory != result.region.memory)
            && buffers.filter(|(view, _)| view.region.memory == result.region.memory).all(
                |(view, storage)| {
                    *view == result && storage.role == Role::Each && Some(&storage.ty) == made
                },
            )
    }
}
