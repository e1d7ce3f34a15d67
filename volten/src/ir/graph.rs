//! A plan as data: memory, and operations on it in program order.

use std::collections::BTreeMap;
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
    pub labels: BTreeMap<MemoryId, Arc<str>>,
}

/// One piece of memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    pub desc: ResourceDesc,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The caller's buffer of this index: the inputs, then the outputs.
    Outside(usize),
    Temporary,
    /// Data that the builder gave, padded to whole words. No operation writes to it.
    Constant(Vec<u8>),
}

/// What a plan is built for, of one flattened input or output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Memory { shape: Shape, desc: ResourceDesc },
    Count(usize),
}

impl Graph {
    pub(crate) fn add(&mut self, desc: ResourceDesc, kind: Kind) -> MemoryId {
        self.slots.push(Slot { desc, kind });
        MemoryId(self.slots.len() as u32 - 1)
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
