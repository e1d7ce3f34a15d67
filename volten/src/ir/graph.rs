//! A plan as data: memory, and operations on it in program order.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use volten_compiler::interface::Role;

use crate::ir::operation::Operation;
use crate::ir::region::{MemoryId, Region, ResourceDesc};
use crate::shape::Shape;

#[derive(Debug, Default)]
pub(crate) struct Graph {
    /// By [`MemoryId`].
    pub slots: Vec<Slot>,
    pub operations: Vec<Operation<'static>>,
    /// In order. None is empty, and no two overlap.
    pub loops: Vec<Loop>,
    pub labels: BTreeMap<MemoryId, Arc<str>>,
}

/// Operations that run again and again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Loop {
    pub positions: Range<usize>,
    /// At least 1.
    pub times: usize,
    /// This slot and the later ones carry nothing from one pass to the next.
    pub first_slot: usize,
    /// A word that the last operation may set, which ends the loop. All writes to earlier slots are then
    /// dispatches.
    pub gate: Option<MemoryId>,
}

/// One piece of memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    pub desc: ResourceDesc,
    pub kind: Kind,
    /// How many slots there were when the builder dropped it.
    pub dropped_at: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The caller's buffer at this port. The outputs' ports follow the inputs'.
    Input(usize),
    Output(usize),
    Temporary,
    /// Data that the builder gave, padded to whole words. No operation writes to it.
    Constant(Arc<[u8]>),
}

impl Kind {
    pub(crate) fn port(&self) -> Option<usize> {
        if let Self::Input(port) | Self::Output(port) = *self { Some(port) } else { None }
    }
}

/// What a plan is built for, of one flattened input or output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Memory { shape: Shape, desc: ResourceDesc },
    Count(usize),
}

impl Graph {
    pub(crate) fn add(&mut self, desc: ResourceDesc, kind: Kind) -> MemoryId {
        self.slots.push(Slot { desc, kind, dropped_at: None });
        MemoryId(self.slots.len() as u32 - 1)
    }

    /// Replaces the operations with those that there are, one or none for each, and returns their new positions.
    pub(crate) fn replace(
        &mut self,
        operations: impl Iterator<Item = Option<Operation<'static>>>,
    ) -> Vec<usize> {
        self.operations.clear();
        let mut positions = vec![0];
        for operation in operations {
            self.operations.extend(operation);
            positions.push(self.operations.len());
        }
        self.loops.retain_mut(|it| {
            it.positions = positions[it.positions.start]..positions[it.positions.end];
            !it.positions.is_empty()
        });
        positions
    }

    /// The positions that start a stretch. No operation may move from one stretch to another.
    pub(crate) fn boundaries(&self) -> Vec<usize> {
        let of = |Loop { positions: Range { start, end }, gate, .. }: &Loop| {
            [Some(*start), gate.map(|_| end - 1), Some(*end)]
        };
        self.loops.iter().flat_map(of).flatten().collect()
    }

    pub(crate) fn is_temporary(&self, id: MemoryId) -> bool {
        self.slots[id.index()].kind == Kind::Temporary
    }

    /// The region that `operation` overwrites without reading it, if there is one.
    pub(crate) fn overwritten(operation: &Operation<'_>) -> Option<Region> {
        match operation {
            Operation::Dispatch { kernel, call } => {
                let is_direct = call.is_direct();
                if let Some(index) = kernel.params().result_image {
                    let view = call.images[index].filter(|_| is_direct)?.view;
                    return (call.launch.shape() == view.shape).then_some(view.region);
                }
                let index = kernel.params().result?;
                debug_assert_eq!(kernel.interface().buffers[index].role, Role::Result);
                let view =
                    call.buffers[index].filter(|_| is_direct && call.empty >> index & 1 == 0)?;
                (call.launch.shape().count() >= view.shape.count()).then_some(view.region)
            }
            transfer => transfer.destination(),
        }
    }

    /// Whether `region` is all of its slot, padding aside.
    pub(crate) fn is_whole(&self, region: Region) -> bool {
        region.offset == 0 && region.bytes >= self.slots[region.memory.index()].desc.bytes()
    }
}
