//! A plan as data: memory, and operations on it in program order.

use crate::backend::{MemoryId, Region};
use crate::call::Groups;
use crate::kernel::interface::Role;
use crate::stream::Operation;

#[derive(Debug, Default)]
pub(super) struct Graph {
    /// By [`MemoryId`].
    pub slots: Vec<Slot>,
    pub operations: Vec<Operation>,
}

/// One piece of memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Slot {
    /// Without its padding.
    pub bytes: u64,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// The caller's buffer of this index: the inputs, then the outputs.
    Outside(usize),
    Temporary,
    /// Data that the builder gave, padded to whole words. No operation writes to it.
    Constant(Vec<u8>),
}

impl Graph {
    pub(super) fn add(&mut self, bytes: u64, kind: Kind) -> MemoryId {
        self.slots.push(Slot { bytes, kind });
        MemoryId(self.slots.len() as u32 - 1)
    }

    pub(super) fn is_temporary(&self, id: MemoryId) -> bool {
        self.slots[id.index()].kind == Kind::Temporary
    }

    /// The region that `operation` overwrites without reading it, if there is one.
    pub(super) fn overwritten(operation: &Operation) -> Option<Region> {
        match operation {
            Operation::Copy { to, .. } | Operation::Fill { to, .. } => Some(*to),
            Operation::Dispatch { kernel, call } => {
                let index = kernel.params().result?;
                debug_assert_eq!(kernel.interface().buffers[index].role, Role::Result);
                let is_direct = matches!(call.launch.groups, Groups::Direct(_));
                let view =
                    call.buffers[index].filter(|_| is_direct && call.empty >> index & 1 == 0)?;
                (call.launch.shape().count() >= view.shape.count()).then_some(view.region)
            }
        }
    }

    /// Whether `region` is all of its slot, padding aside.
    pub(super) fn is_whole(&self, region: Region) -> bool {
        region.offset == 0 && region.bytes >= self.slots[region.memory.index()].bytes
    }
}
