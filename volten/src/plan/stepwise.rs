//! Runs a script as eager calls: each temporary is allocated for its first use, and freed after its last.

use std::borrow::Cow;
use std::sync::Arc;

use crate::error::Result;
use crate::ir::{FirstWriter, Kind, Memory, MemoryId, Operation, Region, Script, Stretch};
use crate::resource::gpu::Gpu;
use crate::runtime::Snapshot;

/// Which of a script's operations to run.
#[derive(Clone, Copy)]
pub(super) enum Order {
    /// The fused ones, level by level.
    Levels,
    /// The builder's own, which need the least memory.
    Builder,
}

pub(super) struct Walk<'a> {
    gpu: &'a Gpu,
    plan: &'a Arc<str>,
    script: &'a Script,
    stretches: Vec<(&'a Stretch, Vec<&'a Operation<'static>>)>,
    /// Where each input starts, and each constant that is on the device.
    resident: &'a dyn Fn(MemoryId) -> Option<Region>,
}

/// One way through a walk.
struct Progress<'a> {
    walk: &'a Walk<'a>,
    is_rehearsal: bool,
    /// For each slot.
    held: Vec<Option<Memory<Gpu>>>,
}

impl<'a> Walk<'a> {
    pub(super) fn new(
        (gpu, plan): (&'a Gpu, &'a Arc<str>),
        script: &'a Script,
        order: Order,
        resident: &'a dyn Fn(MemoryId) -> Option<Region>,
    ) -> Self {
        let operations = |stretch: &Stretch| match order {
            Order::Levels => script.operations_of(stretch).collect(),
            Order::Builder => {
                script.steps[stretch.steps.clone()].iter().map(|it| script.plain(it)).collect()
            }
        };
        Self {
            gpu,
            plan,
            script,
            stretches: script.stretches.iter().map(|it| (it, operations(it))).collect(),
            resident,
        }
    }

    /// Meets the failures that can be foreseen, without changing any data.
    pub(super) fn rehearse(&self) -> Result<()> {
        self.run(true)?;
        self.gpu.context().prepare(self.operations(), 1)
    }

    /// Queues the operations, and returns the outputs.
    pub(super) fn perform(&self) -> Result<Vec<Memory<Gpu>>> {
        self.run(false)
    }

    fn operations(&self) -> impl Iterator<Item = &'a Operation<'static>> {
        self.stretches.iter().flat_map(|(_, operations)| operations).copied()
    }

    fn run(&self, is_rehearsal: bool) -> Result<Vec<Memory<Gpu>>> {
        let slots = &self.script.slots;
        let mut last_uses = vec![0; slots.len()];
        for (index, operation) in self.operations().enumerate() {
            operation.uses(|region, _| last_uses[region.memory.index()] = index);
        }
        let free = |progress: &mut Progress<'_>,
                    (index, operation): (usize, &Operation<'_>),
                    first_slot| {
            operation.uses(|region, _| {
                let slot = region.memory.index();
                progress.held[slot].take_if(|_| {
                    last_uses[slot] == index
                        && slot >= first_slot
                        && slots[slot].kind.port().is_none()
                });
            });
        };
        let mut progress =
            Progress { walk: self, is_rehearsal, held: slots.iter().map(|_| None).collect() };
        let mut first = 0;
        for (stretch, operations) in &self.stretches {
            let numbered = (first..).zip(operations.iter().copied());
            for _ in 0..if is_rehearsal { stretch.times.min(2) } else { stretch.times } {
                for (index, operation) in numbered.clone() {
                    progress.step(operation)?;
                    free(&mut progress, (index, operation), stretch.first_slot);
                }
                if let Some(gate) = stretch.gate.filter(|_| !is_rehearsal)
                    && Snapshot::take(self.gpu.context(), progress.place(Region::whole(gate, 4)))?
                        .word()?
                        != 0
                {
                    break;
                }
            }
            numbered.for_each(|it| free(&mut progress, it, 0));
            first += operations.len();
        }
        progress.into_outputs()
    }

    /// The contents of a slot, if it is a constant that is not on the device.
    fn absent_constant(&self, id: MemoryId) -> Option<&'a [u8]> {
        let Kind::Constant(contents) = &self.script.slots[id.index()].kind else { return None };
        (self.resident)(id).is_none().then_some(contents)
    }
}

impl Progress<'_> {
    fn step(&mut self, operation: &Operation<'_>) -> Result<()> {
        let upload = match *operation {
            Operation::Copy { from, to } => {
                self.walk.absent_constant(from.memory).map(|contents| {
                    let bytes = &contents[from.offset as usize..][..from.bytes as usize];
                    Operation::Write { to, bytes: Cow::Borrowed(bytes) }
                })
            }
            _ => None,
        };
        let (needed, mut slots) = (upload.as_ref().unwrap_or(operation), Vec::new());
        needed.uses(|region, _| slots.push(region.memory));
        slots.into_iter().try_for_each(|id| self.provide(id))?;
        self.perform(needed.moved(|region| self.place(region)))
            .map_err(|error| error.or_at(operation.caller()))
    }

    fn perform(&self, operation: Operation<'_>) -> Result<()> {
        if self.is_rehearsal {
            Ok(())
        } else {
            self.walk.gpu.context().perform_for(self.walk.plan, &operation)
        }
    }

    /// Gives a slot memory, unless it has some.
    fn provide(&mut self, id: MemoryId) -> Result<()> {
        let Walk { gpu, script, resident, .. } = *self.walk;
        if self.held[id.index()].is_none() && resident(id).is_none() {
            let contents = self.walk.absent_constant(id);
            let writer = if contents.is_some() { FirstWriter::Host } else { FirstWriter::Device };
            let memory = Memory::unwritten(gpu, script.slots[id.index()].desc, writer)?;
            if let Some(bytes) = contents {
                let to = Region::whole(memory.id, bytes.len() as u64);
                self.perform(Operation::Write { to, bytes: Cow::Borrowed(bytes) })?;
            }
            self.held[id.index()] = Some(memory);
        }
        Ok(())
    }

    /// Where a region of a slot that has memory is.
    fn place(&self, region: Region) -> Region {
        let start = self.held[region.memory.index()].as_ref().map(Memory::region);
        let start = start.or_else(|| (self.walk.resident)(region.memory)).expect("it was provided");
        Region { memory: start.memory, offset: start.offset + region.offset, ..region }
    }

    fn into_outputs(mut self) -> Result<Vec<Memory<Gpu>>> {
        let script = self.walk.script;
        let mut outputs: Vec<_> = (script.first_output..script.first_block).map(|_| None).collect();
        for (id, slot) in (0..).map(MemoryId).zip(&script.slots) {
            if let Kind::Output(port) = slot.kind {
                self.provide(id)?;
                outputs[port - script.first_output] = self.held[id.index()].take();
            }
        }
        Ok(outputs.into_iter().flatten().collect())
    }
}
