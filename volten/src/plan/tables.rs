//! The constants of a job. Those that its scripts have in common are kept once, on the host and on the
//! device.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::error::Result;
use crate::ir::passes::TABLE_BYTES;
use crate::ir::{Backend, FirstWriter, Graph, Kind, Operation, ResourceDesc, Script};
use crate::resource::gpu::Gpu;
use crate::runtime::{Claim, Lease};

#[derive(Default)]
pub(super) struct Tables {
    known: HashSet<Arc<[u8]>>,
    /// By the address of the contents, which it keeps alive.
    on_device: HashMap<usize, (Arc<[u8]>, Lease)>,
}

pub(super) fn address(contents: &Arc<[u8]>) -> usize {
    contents.as_ptr().addr()
}

impl Tables {
    /// Makes `graph` use the large constants that are known already, and each of its own only once.
    pub(super) fn share_with(&mut self, graph: &mut Graph) {
        for slot in &mut graph.slots {
            if let Kind::Constant(contents) = &mut slot.kind
                && contents.len() >= TABLE_BYTES
            {
                match self.known.get(contents) {
                    Some(known) => *contents = known.clone(),
                    None => _ = self.known.insert(contents.clone()),
                }
            }
        }
    }

    /// A block that holds `contents`, on which there is no other claim.
    pub(super) fn claim(
        &mut self,
        gpu: &Gpu,
        contents: &Arc<[u8]>,
        label: &Arc<str>,
    ) -> Result<Claim> {
        let desc = ResourceDesc::Bytes(contents.len() as u64);
        let new = || (contents.clone(), Lease::new(gpu.context(), desc, label));
        let (_, lease) = self.on_device.entry(address(contents)).or_insert_with(new);
        lease.claim(FirstWriter::Host, |to| {
            gpu.perform(Operation::Write { to, bytes: Cow::Borrowed(contents) })
        })
    }

    /// Keeps on the device only the constants of `scripts`, and on the host only those that some script has.
    pub(super) fn keep<'a>(&mut self, scripts: impl Iterator<Item = &'a Script>) {
        let used: HashSet<_> = scripts.flat_map(Script::constants).map(address).collect();
        self.on_device.retain(|address, _| used.contains(address));
        self.known.retain(|contents| Arc::strong_count(contents) > 1);
    }
}
