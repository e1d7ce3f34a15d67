//! A compiled plan.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::graph::Form;
use super::hazard::{Barrier, Use};
use super::operation::Operation;
use super::region::{MemoryId, ResourceDesc};
use crate::device::Stages;

/// A compiled plan. Its operations still name the graph's slots.
#[derive(Debug)]
pub(crate) struct Script {
    pub levels: Vec<Level>,
    /// For each slot.
    pub places: Vec<Place>,
    pub labels: BTreeMap<MemoryId, Arc<str>>,
    /// The memory that a job keeps, and what the script does to any of it.
    pub blocks: Vec<JobBlock>,
    pub on_blocks: Footprint,
    /// For each input buffer, then each output buffer.
    pub ports: Vec<Port>,
    pub outputs: Vec<Form>,
    /// How many operations nothing needed.
    pub pruned: usize,
    /// For each fused dispatch, the number of kernels in it.
    pub fusions: Vec<usize>,
}

/// Where a slot's bytes are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Nowhere,
    Outside(usize),
    Block(usize),
}

/// Memory for a constant, or for temporaries that take turns in it.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct JobBlock {
    pub desc: ResourceDesc,
    pub contents: Option<Vec<u8>>,
}

/// What a script asks of one of the caller's buffers.
#[derive(Clone, Debug)]
pub(crate) struct Port {
    pub label: Option<Arc<str>>,
    pub footprint: Footprint,
    pub alignment: u64,
}

/// Operations that do not depend on each other, and the barrier before them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Level {
    pub barrier: Barrier,
    pub operations: Vec<Operation<'static>>,
}

/// The stages in which a script reads and writes some memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Footprint {
    pub reads: Stages,
    pub writes: Stages,
}

impl Footprint {
    pub(crate) fn add(&mut self, what: Use) {
        if what.writes { &mut self.writes } else { &mut self.reads }.insert(what.stage);
    }

    pub(crate) fn uses(self) -> impl Iterator<Item = Use> + Clone {
        self.writes.iter().map(Use::write).chain(self.reads.iter().map(Use::read))
    }
}
