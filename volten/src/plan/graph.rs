//! A plan as data: memory, and operations on it in program order.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::backend::{MemoryId, Need, Region};
use crate::call::Groups;
use crate::kernel::interface::Role;
use crate::stream::Operation;

#[derive(Debug, Default)]
pub(super) struct Graph {
    /// By [`MemoryId`].
    pub slots: Vec<Slot>,
    pub operations: Vec<Operation>,
    pub labels: BTreeMap<MemoryId, Arc<str>>,
}

/// One piece of memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Slot {
    pub need: Need,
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
    pub(super) fn add(&mut self, need: Need, kind: Kind) -> MemoryId {
        self.slots.push(Slot { need, kind });
        MemoryId(self.slots.len() as u32 - 1)
    }

    pub(super) fn is_temporary(&self, id: MemoryId) -> bool {
        self.slots[id.index()].kind == Kind::Temporary
    }

    /// The region that `operation` overwrites without reading it, if there is one.
    pub(super) fn overwritten(operation: &Operation) -> Option<Region> {
        match operation {
            Operation::Copy { to, .. }
            | Operation::Fill { to, .. }
            | Operation::Clear { to, .. } => Some(*to),
            Operation::Dispatch { kernel, call } => {
                let is_direct = matches!(call.launch.groups, Groups::Direct(_));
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
        }
    }

    /// Whether `region` is all of its slot, padding aside.
    pub(super) fn is_whole(&self, region: Region) -> bool {
        region.offset == 0 && region.bytes >= self.slots[region.memory.index()].need.bytes()
    }
}
