//! What fusion asks of a graph: which dispatches are functions, and who uses each piece of memory.

use std::cell::OnceCell;

use smallvec::SmallVec;
use volten_compiler::Type;
use volten_compiler::interface::{Access, ImageKind, ImageSlot, Probes, Role, Source};

use super::super::levels;
use crate::ir::call::{BoundImage, Call};
use crate::ir::graph::Graph;
use crate::ir::operation::Operation;
use crate::ir::region::View;
use crate::ir::script::Obstacle;
use crate::kernel::Kernel;

/// The most bindings and members: what a `u64` can hold a set of.
pub(super) const MAX_SET: usize = 64;

/// A barrier takes about as long as moving so many bytes.
pub(super) const BARRIER_BYTES: u64 = 2 << 20;

pub(super) struct Flow<'a> {
    pub graph: &'a Graph,
    /// For each operation.
    pub nodes: Vec<Option<Node<'a>>>,
    /// For each slot.
    pub users: Vec<Users>,
    /// Whether some dispatches will need a binding for the gate of a loop.
    pub has_gates: bool,
    boundaries: Vec<usize>,
    levels: OnceCell<Vec<usize>>,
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
    /// Whether it is a loop's state, which a writer may read on the next pass.
    is_carried: bool,
}

impl<'a> Flow<'a> {
    pub(super) fn of(graph: &'a Graph) -> Self {
        let mut users = vec![Users::default(); graph.slots.len()];
        for (position, operation) in graph.operations.iter().enumerate() {
            operation.uses(|region, what| {
                let Users { writers, readers, .. } = &mut users[region.memory.index()];
                if what.is_some_and(|what| what.writes) { writers } else { readers }.push(position);
            });
        }
        for looped in &graph.loops {
            for operation in &graph.operations[looped.positions.clone()] {
                operation.uses(|region, _| {
                    users[region.memory.index()].is_carried |=
                        region.memory.index() < looped.first_slot
                });
            }
        }
        Self {
            graph,
            nodes: graph.operations.iter().map(Node::of).collect(),
            users,
            has_gates: graph.loops.iter().any(|it| it.gate.is_some()),
            boundaries: graph.boundaries(),
            levels: OnceCell::new(),
        }
    }

    /// The first level in which each operation could be, with none fused.
    pub(super) fn levels(&self) -> &[usize] {
        self.levels.get_or_init(|| levels::earliest(self.graph))
    }

    /// Whether a loop starts or ends between two positions, the earlier first.
    pub(super) fn is_parted(&self, from: usize, to: usize) -> bool {
        after(&self.boundaries, from).first().is_some_and(|&it| it <= to)
    }

    /// Why the operation at `position` is not fused, where `other` is the reason if the user gave none.
    pub(super) fn unless_switched_off(&self, position: usize, other: Obstacle) -> Obstacle {
        match &self.graph.operations[position] {
            Operation::Dispatch { call, .. } if call.stays_apart => Obstacle::SwitchedOff,
            _ => other,
        }
    }

    /// The operations after `from`, and up to `to`, that must not change places with a use of memory.
    pub(super) fn conflicts(
        &self,
        own: &Binding<'_>,
        from: usize,
        to: usize,
    ) -> impl Iterator<Item = usize> {
        let Users { writers, readers, .. } = &self.users[own.view.region.memory.index()];
        let lists = [if own.writes { after(readers, from) } else { &[] }, after(writers, from)];
        lists.into_iter().flat_map(move |it| it.iter().copied().take_while(move |&it| it <= to))
    }

    /// Whether an operation after `from`, and up to `to`, writes memory that `node` binds.
    pub(super) fn is_disturbed(&self, node: &Node<'_>, from: usize, to: usize) -> bool {
        let mut is_disturbed = false;
        node.call.accesses(node.kernel, |region, _| {
            let next = after(&self.users[region.memory.index()].writers, from).first();
            is_disturbed |= next.is_some_and(|&writer| writer <= to);
        });
        is_disturbed
    }
}

/// Whether any logs or is checked. Both tell of a kernel's own threads, which one in a hook no longer has.
pub(super) fn is_probed<'a>(mut kernels: impl Iterator<Item = &'a Kernel>, probes: Probes) -> bool {
    kernels.any(|kernel| kernel.probes().and(probes).any())
}

/// Those of some ascending positions that come after `position`.
pub(super) fn after(positions: &[usize], position: usize) -> &[usize] {
    &positions[positions.partition_point(|&it| it <= position)..]
}

impl<'a> Node<'a> {
    fn of(operation: &'a Operation<'_>) -> Option<Self> {
        let Operation::Dispatch { kernel, call } = operation else { return None };
        // An image of another format than was declared would be read as other values than were written.
        let is_as_declared = |(image, slot): (&Option<BoundImage>, &ImageSlot)| {
            image.is_some_and(|it| {
                slot.role != Role::Result || slot.kind == ImageKind::Storage(Some(it.format))
            })
        };
        let is_plain = call.is_direct()
            && call.empty == 0
            && call.buffers.iter().all(Option::is_some)
            && call.images.iter().zip(&kernel.interface().images).all(is_as_declared);
        (is_plain && !call.stays_apart && kernel.can_be_linked()).then_some(Self { kernel, call })
    }

    /// The type of its result's buffer.
    pub(super) fn result_type(&self) -> Option<&'a Type> {
        self.kernel.params().result.map(|index| &self.kernel.interface().buffers[index].ty)
    }

    /// Its buffers, and then its images.
    pub(super) fn views(&self) -> impl Iterator<Item = (View, Role, Access)> + use<'a> {
        let buffers = self.call.buffers.iter().flatten().zip(&self.kernel.interface().buffers);
        let images = self.images().map(|(image, slot)| (image.view, slot.role, slot.access));
        buffers.map(|(view, storage)| (*view, storage.role, storage.access)).chain(images)
    }

    pub(super) fn images(&self) -> impl Iterator<Item = (&'a BoundImage, &'a ImageSlot)> + use<'a> {
        self.call.images.iter().flatten().zip(&self.kernel.interface().images)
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

    /// The most that its scalars add to a block, where they may need to be aligned.
    pub(super) fn data_bytes(&self) -> u64 {
        self.call.data.len() as u64 + 32
    }

    /// Its result, if that is a whole temporary with an element a thread.
    pub(super) fn own_result(&self, graph: &Graph) -> Option<View> {
        let (result, ..) = self.views().find(|it| it.1 == Role::Result)?;
        let is_own = graph.is_temporary(result.region.memory) && graph.is_whole(result.region);
        (is_own && result.shape == self.call.launch.shape()).then_some(result)
    }

    /// The same, if it writes nothing else.
    pub(super) fn sole_result(&self, graph: &Graph) -> Option<View> {
        let writes = self.views().filter(|(.., access)| *access == Access::Write).count();
        self.own_result(graph).filter(|_| writes == 1)
    }

    /// Its buffers and images, and the buffers that its scalars are read from.
    pub(super) fn bindings(&self) -> impl Iterator<Item = Binding<'a>> + use<'a> {
        let buffers = self.call.buffers.iter().flatten().zip(&self.kernel.interface().buffers);
        let buffers = buffers.map(|(&view, storage)| Binding {
            view,
            share: if storage.role == Role::Whole {
                Share::All
            } else {
                Share::Element(&storage.ty)
            },
            writes: storage.access == Access::Write,
        });
        let images = self.images().map(|(image, slot)| Binding {
            view: image.view,
            share: if slot.role == Role::Whole { Share::All } else { Share::Pixel },
            writes: slot.access == Access::Write,
        });
        let scalars = self.call.redirects.iter().chain(&self.call.uniforms);
        buffers.chain(images).chain(scalars.map(|&(_, view)| Binding {
            view,
            share: Share::All,
            writes: false,
        }))
    }
}

/// How a node uses some memory.
pub(super) struct Binding<'a> {
    pub view: View,
    share: Share<'a>,
    pub writes: bool,
}

/// What one thread may touch.
#[derive(PartialEq)]
enum Share<'a> {
    All,
    /// Its own, of a buffer of this type.
    Element(&'a Type),
    Pixel,
}

impl Binding<'_> {
    /// Whether one dispatch can have both, so that no thread sees what another writes.
    pub(super) fn agrees_with(&self, later: &Self) -> bool {
        // An image has one binding, which cannot be both read and written.
        let can_share = self.share != Share::All && !(self.share == Share::Pixel && later.writes);
        !(self.writes || later.writes)
            || !self.view.region.overlaps(later.view.region)
            || (self.view, &self.share) == (later.view, &later.share) && can_share
    }
}

impl Users {
    /// The position of the write that only `readers` can see.
    pub(super) fn final_write(&self) -> Option<usize> {
        self.writers.last().copied().filter(|_| !self.is_carried)
    }

    pub(super) fn lists(&self) -> [&[usize]; 2] {
        [&self.writers, &self.readers]
    }
}
