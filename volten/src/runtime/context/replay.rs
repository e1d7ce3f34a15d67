//! Command buffers that are recorded once and submitted many times.
//!
//! To the stream, a replay is one operation with several uses. Its own barriers are inside its
//! command buffer, and the tracker takes no credit for them. All of its temporaries share one
//! history, so a replay costs the host the same however much it does.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::Context;
use super::dropped::Dropped;
use crate::error::{Error, Result};
use crate::ir::hazard::{Barrier, EVERYTHING, History, Use};
use crate::ir::{FirstWriter, Footprint, Level, MemoryId, Region, ResourceDesc};
use crate::runtime::batch::{Batch, Recording, Tally};
use crate::runtime::lower::{Lowering, Places, Supplies};
use crate::runtime::memory::{Constants, Purpose};
use crate::runtime::resource::Part;
use crate::runtime::stream::Stream;
use crate::runtime::sync::Serial;

/// A unit of a batch's weight takes about as long as so many arithmetic operations.
const WORK_PER_WEIGHT: u64 = 1 << 20;

/// A place in one particular block. Equal ones can be bound by the same recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BoundRegion {
    memory: MemoryId,
    number: u64,
    /// From the place to the end of the block.
    rest: Part,
    address: Option<u64>,
}

/// Knows where a plan's memory lies.
struct Placed<F>(F);

impl<F: Fn(MemoryId) -> BoundRegion> Places for Placed<F> {
    fn part(&self, region: Region) -> Part {
        self.0(region.memory).rest.part(region.offset, region.bytes)
    }

    fn address(&self, region: Region) -> Option<u64> {
        Some(self.0(region.memory).address? + region.offset)
    }
}

/// A recording, in parts that are each short enough for one submission.
#[derive(Debug)]
pub(crate) struct Recorded(Vec<Arc<Recording>>);

impl Hash for BoundRegion {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.number.hash(state);
    }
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
    pub(crate) fn add(
        &mut self,
        desc: ResourceDesc,
        contents: Option<&[u8]>,
    ) -> Result<BoundRegion> {
        let writer = if contents.is_some() { FirstWriter::Host } else { FirstWriter::Device };
        let region = Region::whole(self.context.allocate(desc, writer)?, desc.bytes());
        self.blocks.push(region.memory);
        self.context.set_label(region.memory, self.label.clone());
        contents.map_or(Ok(()), |contents| self.context.write(region, contents))?;
        Ok(self.context.bind(region))
    }

    /// Records the barrier that a replay needs, and notes all its uses.
    fn order_replay(
        &mut self,
        stream: &mut Stream,
        outside: &[(Region, Footprint)],
        on_scratch: Footprint,
    ) {
        let mut barrier = Barrier::default();
        uses(outside).for_each(|(region, what)| stream.check(region, what, &mut barrier));
        for what in on_scratch.uses() {
            let mut check = |history| stream.tracker.check(history, EVERYTHING, what, &mut barrier);
            match &self.replays {
                Some((history, _)) => check(history),
                None => {
                    self.blocks.iter().for_each(|&id| check(&stream.allocator.pool[id].history))
                }
            }
        }
        stream.pass(barrier);
        self.stamp_replay(stream, outside, on_scratch);
    }

    /// Notes that the batch has all of a replay's uses.
    fn stamp_replay(
        &mut self,
        stream: &mut Stream,
        outside: &[(Region, Footprint)],
        on_scratch: Footprint,
    ) {
        uses(outside).for_each(|(region, what)| stream.stamp(region, what));
        if self.replays.is_none() {
            self.blocks.iter().for_each(|&id| stream.stamp(Region::whole(id, 0), None));
        }
        let (history, last_use) = self.replays.get_or_insert_default();
        on_scratch.uses().for_each(|what| stream.tracker.stamp(history, EVERYTHING, what));
        *last_use = stream.queue.recording();
    }
}

fn uses(outside: &[(Region, Footprint)]) -> impl Iterator<Item = (Region, Option<Use>)> {
    outside.iter().filter(|(region, _)| region.bytes > 0).flat_map(|&(region, footprint)| {
        let region = Region { bytes: region.bytes.next_multiple_of(4), ..region };
        footprint.uses().map(Some).chain([None]).map(move |what| (region, what))
    })
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let (blocks, replays) =
            (std::mem::take(&mut self.blocks), self.replays.take().map(Box::new));
        self.context.give_back(Dropped::Scratch(blocks, replays));
    }
}

impl Context {
    pub(crate) fn bind(&self, region: Region) -> BoundRegion {
        let pool = &self.stream().allocator.pool;
        let (block, address) = (&pool[region.memory], pool.address(region));
        let rest =
            block.resource.whole().part(region.offset, block.resource.size() - region.offset);
        BoundRegion { memory: region.memory, number: block.number, rest, address }
    }

    /// As [`Self::allocate`], but takes the first block of `wanted` that is cached and suits.
    pub(crate) fn allocate_among(
        &self,
        desc: ResourceDesc,
        wanted: impl Iterator<Item = BoundRegion> + Clone,
    ) -> Result<MemoryId> {
        self.record(|stream| {
            let wanted = wanted.clone().map(|bound| (bound.memory, bound.number));
            let found = stream.allocator.reuse_among(desc, wanted, stream.completed());
            found.map_or_else(|| stream.allocate(Purpose::Device, desc, FirstWriter::Device), Ok)
        })
    }

    /// Records `levels`, whose memory lies where `place` says. It holds no lock while it compiles
    /// and encodes.
    ///
    /// # Safety
    ///
    /// The operations are as a backend takes them, each place can be bound at the alignment that
    /// its uses need, and its block is alive.
    pub(crate) unsafe fn record_once(
        &self,
        plan: &Arc<str>,
        levels: &[Level],
        place: impl Fn(MemoryId) -> BoundRegion,
    ) -> Result<Recorded> {
        let places = Placed(place);
        let operations = levels.iter().flat_map(|level| &level.operations);
        let room = operations.map(|it| Lowering::of(it, &self.target).constant_bytes()).sum();
        let location = self.lock()?.allocator.constants_location();
        let memory = (room > 0).then(|| volten_sys::Buffer::new(&self.device, room, location));
        let memory = memory.transpose().map_err(Error::from_sys)?.map(Arc::new);
        // SAFETY: the buffer is new.
        let constants = memory.as_ref().map(|it| unsafe { Constants::new(it, 0..it.size()) });
        let mut supplies = Supplies { pipeline: None, constants };

        let (mut batch, mut pipelines, mut full) = (Batch::default(), HashMap::new(), Vec::new());
        let max_work = self.info().limits.max_submission_work;
        for level in levels {
            batch.barrier(level.barrier);
            for operation in &level.operations {
                let Tally { weight, work, .. } = batch.tally;
                if work.max(weight.saturating_mul(WORK_PER_WEIGHT)) >= max_work {
                    full.push(std::mem::take(&mut batch));
                    pipelines.clear();
                }
                let lowering = Lowering::of(operation, &self.target);
                let checked = lowering.check_addresses(&places, &self.target);
                checked.map_err(|error| error.or_at(operation.caller()))?;
                if let Some((kernel, variant)) = lowering.pipeline() {
                    supplies.pipeline = Some(match pipelines.entry((kernel.id(), variant)) {
                        Entry::Occupied(entry) => *entry.get(),
                        Entry::Vacant(entry) => {
                            let known = self.lock()?.pipelines.get(kernel.id(), variant);
                            let pipeline = known.map_or_else(|| self.compile(kernel, variant), Ok);
                            let pipeline =
                                pipeline.map_err(|error| error.or_at(operation.caller()));
                            *entry.insert(batch.retain(pipeline?))
                        }
                    });
                }
                lowering.add_to(&mut batch, &places, &self.target, &mut supplies);
            }
        }

        // SAFETY: the caller answers for the commands, and `replay` for their buffers later.
        let encode =
            |batch| unsafe { Recording::new(&self.device, plan.clone(), batch, memory.clone()) };
        let parts = full.into_iter().chain([batch]).map(|batch| encode(batch).map(Arc::new));
        let parts = parts.collect::<Result<_, _>>().map_err(Error::from_sys)?;
        self.lock()?.instruments.recordings += 1;
        Ok(Recorded(parts))
    }

    /// Queues a run of a recording.
    ///
    /// # Safety
    ///
    /// Every place that it was recorded with is in `scratch`, or is the start of one of the live
    /// regions in `outside`. The footprints cover all that it does to them.
    pub(crate) unsafe fn replay(
        &self,
        Recorded(parts): &Recorded,
        outside: &[(Region, Footprint)],
        scratch: &mut Scratch,
        on_scratch: Footprint,
    ) -> Result<()> {
        self.record(|stream| {
            scratch.order_replay(stream, outside, on_scratch);
            for (index, part) in parts.iter().enumerate() {
                // The run has been accepted, so a part that cannot be submitted stays in the batch.
                if index > 0 && stream.submit().is_ok() {
                    scratch.stamp_replay(stream, outside, on_scratch);
                }
                stream.batch.replay(part.clone());
            }
            Ok(())
        })
    }
}
