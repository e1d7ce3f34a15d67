//! Command buffers that are recorded once and submitted many times.
//!
//! To the stream, a replay is one operation with several uses. Its own barriers are inside its
//! command buffer, and the tracker takes no credit for them. All of its temporaries share one
//! history, so a replay costs the host the same however much it does.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use volten_sys::{CommandPool, QueueKind, Reuse, Stage, Stages};

use super::allocate::location_for;
use super::batch::{Batch, Command, Recording, Transfer};
use super::constants::Constants;
use super::dispatch::{self, Dispatch};
use super::dropped::Dropped;
use super::hazard::{Barrier, EVERYTHING, History, Use};
use super::pool::{Bin, Class, Purpose};
use super::queue::Serial;
use super::resource::Part;
use super::transfer::transfer_weight;
use super::{BARRIER_WEIGHT, Context, Stream};
use crate::backend::{FirstWriter, MemoryId, Need, Region};
use crate::call::Call;
use crate::{Error, Kernel, Result};

/// One of a backend's primitives, as data.
#[derive(Clone, Debug)]
pub(crate) enum Operation {
    Dispatch { kernel: Kernel, call: Box<Call> },
    Copy { from: Region, to: Region },
    Fill { to: Region, word: u32 },
    Clear { to: Region, colour: [f32; 4] },
}

impl Operation {
    /// Tells `visit` each region that it binds, and how it uses it if it does.
    pub(crate) fn uses(&self, mut visit: impl FnMut(Region, Option<Use>)) {
        match self {
            Self::Dispatch { kernel, call } => dispatch::uses(kernel, call, visit),
            Self::Copy { from, to } => {
                visit(*from, Some(Use::read(Stage::Transfer)));
                visit(*to, Some(Use::write(Stage::Transfer)));
            }
            Self::Fill { to, .. } | Self::Clear { to, .. } => {
                visit(*to, Some(Use::write(Stage::Transfer)))
            }
        }
    }
}

/// Operations that do not depend on each other, and the barrier before them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Level {
    pub barrier: Barrier,
    pub operations: Vec<Operation>,
}

/// The stages in which a recording reads and writes some memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Footprint {
    pub reads: Stages,
    pub writes: Stages,
}

impl Footprint {
    pub(crate) fn add(&mut self, what: Use) {
        if what.writes { &mut self.writes } else { &mut self.reads }.insert(what.stage);
    }

    fn uses(self) -> impl Iterator<Item = Use> + Clone {
        self.writes.iter().map(Use::write).chain(self.reads.iter().map(Use::read))
    }
}

/// A place in one particular block. Equal anchors can be bound by the same recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Anchor {
    memory: MemoryId,
    number: u64,
    /// From the place to the end of the block.
    rest: Part,
}

/// A recording, and what running it adds to the stream's counts.
#[derive(Debug)]
pub(crate) struct Recorded {
    recording: Arc<Recording>,
    dispatches: u64,
    barriers: u64,
    weight: u64,
}

/// Owns blocks that, from the first replay on, only replays use.
#[derive(Debug)]
pub(crate) struct Scratch {
    context: Arc<Context>,
    label: Arc<str>,
    blocks: Vec<MemoryId>,
    /// What replays have done to all the blocks, and the last batch that has one.
    replays: Option<(History, Serial)>,
}

impl Scratch {
    pub(crate) fn new(context: &Arc<Context>, label: Arc<str>) -> Self {
        Self { context: context.clone(), label, blocks: Vec::new(), replays: None }
    }

    /// Adds a block, before the first replay. It starts with `contents`, if there are any.
    pub(crate) fn add(&mut self, need: Need, contents: Option<&[u8]>) -> Result<Anchor> {
        let writer = if contents.is_some() { FirstWriter::Host } else { FirstWriter::Device };
        let region = Region::whole(self.context.allocate(need, writer)?, need.bytes());
        self.blocks.push(region.memory);
        self.context.set_label(region.memory, self.label.clone());
        contents.map_or(Ok(()), |contents| self.context.write(region, contents))?;
        Ok(self.context.anchor(region))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let (blocks, replays) =
            (std::mem::take(&mut self.blocks), self.replays.take().map(Box::new));
        self.context.give_back(Dropped::Scratch(blocks, replays));
    }
}

impl Context {
    pub(crate) fn anchor(&self, region: Region) -> Anchor {
        let block = &self.stream().pool[region.memory];
        let rest =
            block.resource.whole().part(region.offset, block.resource.size() - region.offset);
        Anchor { memory: region.memory, number: block.number, rest }
    }

    /// As [`Self::allocate`], but takes the first block of `wanted` that is cached and suits.
    pub(crate) fn allocate_among(
        &self,
        need: Need,
        wanted: impl Iterator<Item = Anchor> + Clone,
    ) -> Result<MemoryId> {
        let bytes = need.bytes();
        let sizes = Class::tight(bytes)..=Class::holding(bytes).bytes();
        self.record(|stream| {
            let pool = &stream.pool;
            let suits = |anchor: &Anchor| {
                pool.is_cached(anchor.memory, anchor.number) && {
                    let block = &pool[anchor.memory];
                    block.purpose == Purpose::Device
                        && match (need, block.bin) {
                            (Need::Bytes(_), Bin::Bytes(_)) => {
                                sizes.contains(&block.resource.size())
                            }
                            (_, bin) => bin == Bin::meeting(need),
                        }
                }
            };
            match wanted.clone().find(suits) {
                Some(anchor) => Ok(stream.reuse(anchor.memory, bytes)),
                None => stream.allocate(Purpose::Device, need, FirstWriter::Device),
            }
        })
    }

    /// Records `levels`, whose memory lies where `place` says. It holds no lock while it compiles
    /// and encodes.
    ///
    /// # Safety
    ///
    /// The operations are as a backend takes them, each anchor can be bound at the alignment that
    /// its uses need, and its block is alive.
    pub(crate) unsafe fn record_once(
        &self,
        plan: &Arc<str>,
        levels: &[Level],
        place: impl Fn(MemoryId) -> Anchor,
    ) -> Result<Recorded> {
        let part = |region: Region| place(region.memory).rest.part(region.offset, region.bytes);
        let dispatch = |kernel, call| Dispatch::new(kernel, call, self);
        let room =
            levels.iter().flat_map(|level| &level.operations).map(|operation| match operation {
                Operation::Dispatch { kernel, call } => dispatch(kernel, call).constant_bytes(),
                _ => 0,
            });
        let settings = self.lock()?.settings;
        let location = location_for(Purpose::Upload, settings.maps_device_memory);
        let memory = Some(room.sum::<u64>()).filter(|&bytes| bytes > 0);
        let memory =
            memory.map(|bytes| volten_sys::Buffer::new(&self.device, bytes, location)).transpose();
        let memory = memory.map_err(Error::from_sys)?;
        // SAFETY: the buffer is new.
        let mut constants =
            memory.as_ref().map(|memory| unsafe { Constants::new(memory, 0..memory.size()) });

        let (mut batch, mut pipelines) = (Batch::default(), HashMap::new());
        let (mut dispatches, mut barriers, mut weight) = (0, 0, 0);
        for level in levels {
            if level.barrier.is_needed() {
                batch.commands.push(Command::Barrier(level.barrier));
                barriers += 1;
                weight += BARRIER_WEIGHT;
            }
            for operation in &level.operations {
                match *operation {
                    Operation::Dispatch { ref kernel, ref call } => {
                        let dispatch = dispatch(kernel, call);
                        let key = (kernel.id(), dispatch.variant);
                        if let Entry::Vacant(entry) = pipelines.entry(key) {
                            let known = self.lock()?.pipelines.get(key.0, key.1);
                            let pipeline = known.map_or_else(|| self.compile(kernel, key.1), Ok)?;
                            entry.insert(batch.retain(pipeline));
                        }
                        dispatch.add_to(
                            &mut batch,
                            pipelines[&key],
                            part,
                            &self.defaults,
                            constants.as_mut(),
                        );
                        dispatches += 1;
                        weight += dispatch.weight();
                    }
                    Operation::Copy { from, to } => {
                        batch.transfer(Transfer::Copy { from: part(from), to: part(to) });
                        weight += transfer_weight(to.bytes);
                    }
                    Operation::Fill { to, word } => {
                        batch.transfer(Transfer::Fill { to: part(to).span(), word });
                        weight += transfer_weight(to.bytes);
                    }
                    Operation::Clear { to, colour } => {
                        batch.transfer(Transfer::Clear { to: part(to).rows(), colour });
                        weight += transfer_weight(to.bytes);
                    }
                }
            }
        }

        let encoded = CommandPool::new(&self.device, QueueKind::Compute).and_then(|mut pool| {
            // SAFETY: the caller answers for the commands, and `replay` for their buffers later.
            Ok((unsafe { batch.encode(&mut pool, Reuse::Often, None) }?, pool))
        });
        let (commands, pool) = encoded.map_err(Error::from_sys)?;
        self.lock()?.recordings += 1;
        let recording =
            Recording { commands, batch, plan: plan.clone(), _pool: pool, _constants: memory };
        Ok(Recorded { recording: Arc::new(recording), dispatches, barriers, weight })
    }

    /// Queues a run of a recording.
    ///
    /// # Safety
    ///
    /// Every anchor that it was recorded with is in `scratch`, or is the start of one of the live
    /// regions in `outside`. The footprints cover all that it does to them.
    pub(crate) unsafe fn replay(
        &self,
        recorded: &Recorded,
        outside: &[(Region, Footprint)],
        scratch: &mut Scratch,
        on_scratch: Footprint,
    ) -> Result<()> {
        self.record(|stream| {
            stream.replay(recorded, outside, scratch, on_scratch);
            Ok(())
        })
    }
}

impl Stream {
    fn replay(
        &mut self,
        recorded: &Recorded,
        outside: &[(Region, Footprint)],
        scratch: &mut Scratch,
        on_scratch: Footprint,
    ) {
        let uses = outside.iter().filter(|(region, _)| region.bytes > 0).flat_map(
            |&(region, footprint)| {
                let region = Region { bytes: region.bytes.next_multiple_of(4), ..region };
                footprint.uses().map(Some).chain([None]).map(move |what| (region, what))
            },
        );
        let mut barrier = Barrier::default();
        uses.clone().for_each(|(region, what)| self.check(region, what, &mut barrier));
        for what in on_scratch.uses() {
            let mut check = |history| self.tracker.check(history, EVERYTHING, what, &mut barrier);
            match &scratch.replays {
                Some((history, _)) => check(history),
                None => scratch.blocks.iter().for_each(|&id| check(&self.pool[id].history)),
            }
        }
        self.pass(barrier);
        uses.for_each(|(region, what)| self.stamp(region, what));
        if scratch.replays.is_none() {
            scratch.blocks.iter().for_each(|&id| self.stamp(Region::whole(id, 0), None));
        }
        let (history, last_use) = scratch.replays.get_or_insert_default();
        on_scratch.uses().for_each(|what| self.tracker.stamp(history, EVERYTHING, what));
        *last_use = self.queue.recording();

        self.batch.replay(recorded.recording.clone());
        self.dispatches += recorded.dispatches;
        self.barriers += recorded.barriers;
        self.weight += recorded.weight;
    }
}
