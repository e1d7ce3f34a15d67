//! Command buffers that are recorded once and submitted many times.
//!
//! To the stream, a replay is one operation with several uses. Its own barriers are inside its
//! command buffer, and the tracker takes no credit for them. So a replay costs the host as much as the
//! blocks that it binds, however much it does.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use volten_compiler::ADDRESS_ALIGNMENT;

use super::Context;
use super::read::Snapshot;
use crate::device::Stage;
use crate::error::{Error, Result};
use crate::ir::hazard::{Barrier, Use};
use crate::ir::{
    Footprint, Level, MemoryId, Region, ResourceDesc, Script, Stretch, WORK_PER_WEIGHT,
};
use crate::runtime::batch::{Batch, Recording, Tally};
use crate::runtime::lower::{Lowering, Places, Supplies};
use crate::runtime::memory::Constants;
use crate::runtime::resource::Part;
use crate::runtime::stream::Stream;

/// The host reads a loop's gate about once in this many operations, while the next as many run.
const OPERATIONS_PER_LOOK: usize = 64;

/// A region of one particular block. Equal ones can be bound by the same recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BoundRegion {
    memory: MemoryId,
    number: u64,
    /// The block, unless it is an image, and where it starts.
    whole: Option<volten_sys::Span>,
    address: Option<u64>,
    offset: u64,
}

impl BoundRegion {
    /// The region that starts this many bytes later.
    pub(crate) fn after(self, bytes: u64) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

/// Knows where a plan's memory lies.
struct Placed<'a, F>(F, &'a Context);

impl<F: Fn(MemoryId) -> BoundRegion> Places for Placed<'_, F> {
    fn part(&self, region: Region) -> Part {
        let place = self.0(region.memory);
        let region =
            Region { memory: place.memory, offset: place.offset + region.offset, ..region };
        match place.whole {
            Some(span) => Part::Span(span.part(region.offset, region.bytes)),
            // Only the image knows the views of its levels.
            None => self.1.stream().allocator.pool.part(region),
        }
    }

    fn address(&self, region: Region) -> Option<u64> {
        let place = self.0(region.memory);
        Some(place.address? + place.offset + region.offset)
    }
}

/// A recording of each stretch of a script.
#[derive(Debug)]
pub(crate) struct Recorded(Vec<Section>);

#[derive(Debug)]
struct Section {
    /// Each is short enough for one submission.
    parts: Vec<Arc<Recording>>,
    times: usize,
    /// The word that says when no more iterations are needed.
    gate: Option<Region>,
}

impl Hash for BoundRegion {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.number.hash(state);
    }
}

fn uses(outside: &[(Region, Footprint)]) -> impl Iterator<Item = (Region, Option<Use>)> {
    outside.iter().filter(|(region, _)| region.bytes > 0).flat_map(|&(region, footprint)| {
        let region = Region { bytes: region.bytes.next_multiple_of(4), ..region };
        footprint.uses().map(Some).chain([None]).map(move |what| (region, what))
    })
}

impl Context {
    pub(crate) fn bind(&self, region: Region) -> BoundRegion {
        let (Region { memory, offset, .. }, pool) = (region, &self.stream().allocator.pool);
        let (block, address) = (&pool[memory], pool.address(Region::whole(memory, 0)));
        let whole = block.resource.buffer().map(|buffer| buffer.span(0, buffer.size()));
        BoundRegion { memory, number: block.number, whole, address, offset }
    }

    /// Takes the block of `wanted` for a new owner, if it is cached and meets `desc`.
    pub(crate) fn reuse(&self, wanted: BoundRegion, desc: ResourceDesc) -> Option<MemoryId> {
        let mut stream = self.stream();
        let completed = stream.completed();
        stream.allocator.reuse_block((wanted.memory, wanted.number), desc, completed)
    }

    /// Records `script`, whose memory lies where `place` says. It holds no lock while it compiles
    /// and encodes.
    ///
    /// # Safety
    ///
    /// The operations must be as a backend takes them. Each region must be bindable at the
    /// alignment that its uses need, and its block must be alive.
    pub(crate) unsafe fn record_once(
        &self,
        plan: &Arc<str>,
        script: &Script,
        place: impl Fn(MemoryId) -> BoundRegion,
    ) -> Result<Recorded> {
        let places = Placed(place, self);
        let section = |stretch: &Stretch| {
            // With a gate, iterations after the last do nothing, so a section can have several.
            let most = OPERATIONS_PER_LOOK.div_ceil(stretch.steps.len()).min(stretch.times);
            let passes = if stretch.gate.is_some() { most } else { 1 };
            let groups = Level::groups(&script.levels[stretch.levels.clone()]);
            let groups = std::iter::repeat_n(groups, passes).flatten();
            let gate = stretch.gate.map(&places.0);
            Ok(Section {
                // SAFETY: the caller is responsible for that.
                parts: unsafe { self.record_levels(plan, groups, &places) }?,
                times: stretch.times.div_ceil(passes),
                gate: gate.map(|BoundRegion { memory, offset, .. }| Region {
                    memory,
                    offset,
                    bytes: 4,
                }),
            })
        };
        let sections = script.stretches.iter().map(section).collect::<Result<_>>()?;
        self.lock()?.instruments.recordings += 1;
        Ok(Recorded(sections))
    }

    /// # Safety
    ///
    /// The operations must be as a backend takes them. Each region must be bindable at the
    /// alignment that its uses need, and its block must be alive.
    unsafe fn record_levels<'a>(
        &self,
        plan: &Arc<str>,
        groups: impl Iterator<Item = &'a [Level]> + Clone,
        places: &impl Places,
    ) -> Result<Vec<Arc<Recording>>> {
        let room_for = |level: &Level| {
            let table = level.sequence.as_ref().map_or(0, |it| it.table_bytes() as u64);
            let operations = level.operations.iter().map(|it| Lowering::of(it, &self.target));
            Constants::room_for(table) + operations.map(|it| it.constant_bytes()).sum::<u64>()
        };
        let room = groups.clone().flatten().map(room_for).sum();
        let location = self.lock()?.allocator.constants_location();
        let memory = (room > 0).then(|| volten_sys::Buffer::new(&self.device, room, location));
        let memory = memory.transpose().map_err(Error::from_sys)?.map(Arc::new);
        // SAFETY: the buffer is new.
        let constants = memory.as_ref().map(|it| unsafe { Constants::new(it, 0..it.size()) });
        let mut supplies = Supplies { pipeline: None, constants };

        let (mut batch, mut pipelines, mut full) = (Batch::default(), HashMap::new(), Vec::new());
        let max_work = self.info().limits.max_submission_work;
        for group in groups {
            let sequence = group[0].sequence.as_ref().and_then(|sequence| {
                let operations = group.iter().flat_map(|level| &level.operations);
                let table = sequence.table(operations, &|region| places.address(region))?;
                let constants = supplies.constants.as_mut()?;
                let address =
                    constants.next_address().filter(|it| it.is_multiple_of(ADDRESS_ALIGNMENT))?;
                constants.put(&table);
                Some(sequence.dispatch_at(address))
            });
            // Without addresses, the levels of a sequence run as any others.
            let levels = if sequence.is_some() { &group[..1] } else { group };
            let operations = levels.iter().enumerate().flat_map(|(index, level)| {
                let barrier = if index == 0 {
                    level.barrier
                } else {
                    Barrier { before: Stage::Compute.into(), after: Stage::Compute.into() }
                };
                let operations =
                    sequence.as_ref().map_or(&level.operations[..], std::slice::from_ref);
                operations
                    .iter()
                    .zip([barrier].into_iter().chain(std::iter::repeat(Barrier::default())))
            });
            for (operation, barrier) in operations {
                batch.barrier(barrier);
                let Tally { weight, work, .. } = batch.tally;
                if work.max(weight.saturating_mul(WORK_PER_WEIGHT)) >= max_work {
                    full.push(std::mem::take(&mut batch));
                    pipelines.clear();
                }
                let lowering = Lowering::of(operation, &self.target);
                let checked = lowering.check_addresses(places, &self.target);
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
                lowering.add_to(&mut batch, places, &self.target, &mut supplies);
            }
            if sequence.is_some() {
                let steps = group.iter().flat_map(|level| &level.operations);
                batch.tally.weight += steps.clone().count() as u64;
                batch.tally.dispatches += steps.filter(|it| it.is_a_call()).count() as u64;
                batch.tally.dispatches -= 1;
            }
        }

        // SAFETY: the caller is responsible for the commands, and `replay` for their buffers later.
        let encode =
            |batch| unsafe { Recording::new(&self.device, plan.clone(), batch, memory.clone()) };
        let parts = full.into_iter().chain([batch]).map(|batch| encode(batch).map(Arc::new));
        parts.collect::<Result<_, _>>().map_err(Error::from_sys)
    }

    /// Queues a run of a recording. It waits while a loop with a gate goes on.
    ///
    /// # Safety
    ///
    /// Every region that it was recorded with must be inside one of the live `regions`. The footprints must
    /// cover all that it does to them.
    pub(crate) unsafe fn replay(
        &self,
        Recorded(sections): &Recorded,
        regions: &[(Region, Footprint)],
    ) -> Result<()> {
        let (mut is_accepted, mut has_room, mut follows_others) = (false, true, true);
        for Section { parts, times, gate } in sections {
            let mut look = None::<Snapshot<&Self>>;
            for left in (0..*times).rev() {
                for part in parts {
                    let add = |stream: &mut Stream| add_part(stream, part, regions, follows_others);
                    // A run that has begun is not left half done. If waiting for room fails, it goes
                    // on without waiting, and a later call reports the failure.
                    if has_room {
                        let added = self.record(|stream| {
                            add(stream);
                            Ok(())
                        });
                        has_room =
                            if is_accepted { added.is_ok() } else { added.map(|()| true)? };
                    }
                    if !has_room {
                        add(&mut *self.lock()?);
                    }
                    (is_accepted, follows_others) = (true, false);
                }
                if let Some(gate) = gate.filter(|_| left > 0) {
                    follows_others = true;
                    let earlier = look.replace(Snapshot::take(&self, gate)?);
                    if earlier.map_or(Ok(0), |it| it.word())? != 0 {
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}

/// `follows_others` is true unless the last use of each of `regions` was by an earlier part of the
/// same run.
fn add_part(
    stream: &mut Stream,
    part: &Arc<Recording>,
    regions: &[(Region, Footprint)],
    follows_others: bool,
) {
    if follows_others {
        let mut barrier = Barrier::default();
        uses(regions).for_each(|(region, what)| stream.check(region, what, &mut barrier));
        stream.pass(barrier);
    }
    uses(regions).for_each(|(region, what)| stream.stamp(region, what));
    stream.batch.replay(part.clone());
}
