//! A compiled plan.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::graph::{Form, Slot};
use super::hazard::{Barrier, Use};
use super::operation::Operation;
use super::region::{MemoryId, ResourceDesc};
use super::sequence::Sequence;
use crate::device::Stages;

/// A compiled plan. Its operations still name the graph's slots.
#[derive(Debug)]
pub(crate) struct Script {
    pub levels: Vec<Level>,
    /// The builder's operations that are needed, in its order.
    pub steps: Vec<Step>,
    /// They cover the levels and the steps, in order.
    pub stretches: Vec<Stretch>,
    pub slots: Vec<Slot>,
    /// For each slot that a level uses, and each port.
    pub places: Vec<Option<Place>>,
    pub labels: BTreeMap<MemoryId, Arc<str>>,
    /// The input buffers, the output buffers, and then the job's own blocks.
    pub memory: Vec<Port>,
    /// Where in `memory` the outputs start, and the job's blocks.
    pub first_output: usize,
    pub first_block: usize,
    pub outputs: Vec<Form>,
    /// The most memory that a run has for temporaries, besides its outputs.
    pub temporary_bytes: u64,
    /// How much more it may take. `None` if its blocks are too large, so that each temporary must be
    /// allocated when it is needed.
    pub spare_bytes: Option<u64>,
    /// How many operations nothing needed.
    pub pruned: usize,
}

/// A loop, or what runs once between loops.
#[derive(Debug)]
pub(crate) struct Stretch {
    pub levels: Range<usize>,
    pub steps: Range<usize>,
    /// How many times it runs, as in a [`Loop`](super::Loop).
    pub times: usize,
    pub first_slot: usize,
    pub gate: Option<MemoryId>,
}

/// One of the builder's operations.
#[derive(Debug)]
pub(crate) struct Step {
    /// The level that does it, and the index there.
    pub done_at: (usize, usize),
    /// The original operation, if it has been fused.
    pub unfused: Option<Operation<'static>>,
    /// Why it is not fused with what reads its result.
    pub obstacle: Option<Obstacle>,
}

/// What keeps a dispatch apart from one that reads its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    SwitchedOff,
    /// The writer is not a function that can be linked.
    Writer,
    /// The reader is not such a function, and has no hook for the result.
    Reader,
    /// It does not write exactly one element a thread.
    Stored,
    /// Several dispatches read the result.
    Shared,
    /// A thread reads more than its own element, or sees it as another type.
    Gathered,
    /// Its input changes before the reader runs.
    Disturbed,
    /// It is too long for a hook.
    Heavy,
    /// One of them logs or is checked.
    Probed,
    Limit,
    Barriers,
    Loop,
    Memory,
}

/// Where a slot's bytes start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// An index into [`Script::memory`].
    pub memory: usize,
    pub offset: u64,
}

/// Memory that a run binds.
#[derive(Clone, Debug)]
pub(crate) struct Port {
    pub desc: ResourceDesc,
    /// Set if it holds constants.
    pub contents: Option<Arc<[u8]>>,
    pub label: Option<Arc<str>>,
    pub footprint: Footprint,
    pub alignment: u64,
}

impl Port {
    pub(crate) fn new(desc: ResourceDesc, contents: Option<Arc<[u8]>>) -> Self {
        Self { desc, contents, label: None, footprint: Footprint::default(), alignment: 1 }
    }

    pub(crate) fn is_written(&self) -> bool {
        !self.footprint.writes.is_empty()
    }
}

/// Operations that do not depend on each other, and the barrier before them.
#[derive(Debug, Default)]
pub(crate) struct Level {
    pub barrier: Barrier,
    pub operations: Vec<Operation<'static>>,
    /// Set if one starts here. The barrier is then for all its levels, and the others have none.
    pub sequence: Option<Box<Sequence>>,
}

impl Level {
    /// Cuts `levels` into those of each sequence, and single ones.
    pub(crate) fn groups(mut levels: &[Self]) -> impl Iterator<Item = &[Self]> + Clone {
        std::iter::from_fn(move || {
            levels.split_off(..levels.first()?.sequence.as_ref().map_or(1, |it| it.levels))
        })
    }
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

impl Script {
    /// The operations of its levels, in their order.
    pub(crate) fn operations(&self) -> impl Iterator<Item = &Operation<'static>> + Clone {
        self.levels.iter().flat_map(|level| &level.operations)
    }

    /// The same, with one for each sequence.
    pub(crate) fn recorded_operations(&self) -> impl Iterator<Item = &Operation<'static>> {
        Level::groups(&self.levels).flat_map(|group| match &group[0].sequence {
            Some(sequence) => std::slice::from_ref(&sequence.dispatch),
            None => &group[0].operations,
        })
    }

    /// The operations of one stretch.
    pub(crate) fn operations_of(
        &self,
        stretch: &Stretch,
    ) -> impl Iterator<Item = &Operation<'static>> + use<'_> {
        self.levels[stretch.levels.clone()].iter().flat_map(|level| &level.operations)
    }

    /// A step's operation, as the builder gave it.
    pub(crate) fn plain<'a>(&'a self, step: &'a Step) -> &'a Operation<'static> {
        step.unfused.as_ref().unwrap_or(&self.levels[step.done_at.0].operations[step.done_at.1])
    }

    /// The place of a slot that a level uses.
    pub(crate) fn place(&self, id: MemoryId) -> Place {
        self.places[id.index()].expect("what a level uses has a place")
    }

    /// The contents of its blocks of constants.
    pub(crate) fn constants(&self) -> impl Iterator<Item = &Arc<[u8]>> {
        self.memory[self.first_block..].iter().filter_map(|block| block.contents.as_ref())
    }

    /// About how much of the host's memory it takes, without its constants.
    pub(crate) fn host_bytes(&self) -> usize {
        let unfused = self.steps.iter().filter_map(|step| step.unfused.as_ref());
        let operations = self.operations().chain(unfused).map(Operation::host_bytes);
        operations.sum::<usize>() + size_of_val(&*self.steps) + size_of_val(&*self.slots)
    }
}
