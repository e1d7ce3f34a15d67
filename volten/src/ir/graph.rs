//! A plan as data: memory, and operations on it in program order.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use volten_compiler::interface::{Grid, Role, Storage};

use crate::ir::operation::Operation;
use crate::ir::region::{MemoryId, Region, ResourceDesc, View};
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
    /// This slot and the later ones carry nothing from one iteration to the next.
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

    /// Replaces each operation with a new one or with none, and returns their new positions.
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

    /// Whether `operation`, which writes to `region`, overwrites it without reading it.
    pub(crate) fn overwrites(operation: &Operation<'_>, region: Region) -> bool {
        let Operation::Dispatch { kernel, call } = operation else { return true };
        let (threads, interface) = (call.launch.shape(), kernel.interface());
        let image = kernel.params().result_image.and_then(|index| call.images[index]);
        let covers = |(index, (view, storage)): (usize, (&Option<View>, &Storage))| {
            let Some(view) = view.filter(|it| it.region == region && call.empty >> index & 1 == 0)
            else {
                return false;
            };
            let len = region.bytes / kernel.params().extents[index].stride.max(1);
            match storage.role {
                Role::Result => threads.count() >= view.shape.count(),
                _ => {
                    interface.grid == Grid::Tiled
                        && (len..1 << 31).contains(&call.launch.threads[0].into())
                        && kernel.overwritten_buffers() >> index & 1 == 1
                }
            }
        };
        call.is_direct()
            && (image.is_some_and(|it| (it.view.region, it.view.shape) == (region, threads))
                || call.buffers.iter().zip(&interface.buffers).enumerate().any(covers))
    }

    /// Whether `region` is all of its slot, padding aside.
    pub(crate) fn is_whole(&self, region: Region) -> bool {
        region.offset == 0 && region.bytes >= self.slots[region.memory.index()].desc.bytes()
    }
}
