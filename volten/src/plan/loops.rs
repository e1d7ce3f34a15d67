//! Loops in a builder: those of a known length, and those that the device ends.

use super::Planner;
use super::draft::Mark;
use crate::bind::{self, Argument, List, RustType, Size};
use crate::error::Result;
use crate::ir::{Backend, Memory, Operation, Region};
use crate::kernel::own::COUNT_STEP;
use crate::report::Caller;

/// Steps of fewer operations in all are simply noted down.
const LEAST_OPERATIONS: usize = 4096;

/// A pass has about so many operations, so that they can be fused and it is worth its submission.
const OPERATIONS_PER_PASS: usize = 256;

/// An iteration has a multiple of so many steps, after which up to four buffers that rotate are back in place.
const TURNS: usize = 12;

/// The first steps, which may take their state from elsewhere.
const LEAD: usize = 2;

/// Ends the loop that is being noted down, however its steps end.
struct Ending<'a>(&'a Planner);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        // A plan that has been built has no loop to end.
        let _ = self.0.edit(|notes| notes.draft.end_loop());
    }
}

impl Planner {
    fn mark(&self) -> Result<Mark> {
        self.edit(|notes| notes.draft.mark())
    }

    /// As [`Backend::iterate`].
    pub(super) fn roll(&self, times: usize, step: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        let mut steps = |count: usize| (0..count).try_for_each(|_| step());
        if times <= LEAD || self.edit(|notes| notes.draft.is_in_loop()).unwrap_or(true) {
            return steps(times);
        }
        steps(LEAD - 1)?;
        let before = self.mark()?;
        steps(1)?;
        let (after, left) = (self.mark()?, times - LEAD);
        let operations = after.operations - before.operations;
        let pass = OPERATIONS_PER_PASS.div_ceil(operations.max(1)).next_multiple_of(TURNS);
        if operations.saturating_mul(times) < LEAST_OPERATIONS
            || left < 2 * pass
            || after.loops > before.loops
        {
            return steps(left);
        }
        steps(left % pass)?;
        self.edit(|notes| notes.draft.start_loop((after.clock - before.clock) * pass, false))?;
        let _ending = Ending(self);
        steps(pass)?;
        self.edit(|notes| notes.draft.repeat_loop())?;
        steps(left - left % pass - pass)
    }

    /// As [`Backend::iterate_until`].
    pub(super) fn gate(
        &self,
        at_most: u32,
        step: &mut dyn FnMut() -> Result<Memory<Self>>,
    ) -> Result<Memory<Self>> {
        let refuse = |reason: &str| Err(self.error(format!("the step of `loop_until` {reason}")));
        if self.edit(|notes| notes.draft.first_gated_slot())?.is_some() {
            return refuse("has another in it; run one of the two loops on the host");
        }
        self.edit(|notes| notes.draft.end_loop())?;
        let (gate, steps) = (Memory::zeroed(self, 4)?, Memory::zeroed(self, 4)?);
        let mut pass = || {
            let (done, mut args) = (step()?, List::default());
            for (name, memory) in [("done", &done), ("gate", &gate), ("steps", &steps)] {
                args.push_words(name, memory.region(), self);
            }
            args.push(
                "at_most",
                RustType::of::<u32>(None),
                Argument::Value(bytemuck::bytes_of(&at_most)),
            );
            args.size = Some(Size::Groups([1; 3]));
            bind::run(self, COUNT_STEP.get()?, &args, Caller::default())
        };

        let start = self.mark()?;
        self.edit(|notes| notes.draft.start_loop(0, true))?;
        let ending = Ending(self);
        for is_first in [true, false] {
            pass()?;
            if self.edit(|notes| notes.draft.keeps_any(start))? {
                return refuse("keeps a buffer that it made; copy that into the state instead");
            }
            if is_first {
                self.edit(|notes| notes.draft.repeat_loop())?;
            }
        }
        drop(ending);
        let is_alike = self.edit(|notes| {
            let (graph, end) = (&mut notes.draft.graph, start.operations);
            let len = graph.operations.len();
            let looped =
                graph.loops.last_mut().filter(|it| it.positions == (end..len) && it.times == 2);
            looped.map(|it| (it.times, it.gate) = (at_most as usize, Some(gate.id))).is_some()
        })?;
        if is_alike {
            Ok(steps)
        } else {
            refuse(
                "makes other calls the second time; change its state in place, and build its kernels before it",
            )
        }
    }

    /// Does a transfer to `to` that a gate must be able to call off, which only a dispatch can be.
    pub(super) fn transfer_by_kernel(&self, operation: Operation<'_>, to: Region) -> Result<()> {
        let limits = &self.info().limits;
        let is_image = |it: Region| {
            self.edit(|notes| notes.draft.graph.slots[it.memory.index()].desc.image().is_some())
        };
        if is_image(to)? {
            let reason = "the step of `loop_until` fills or copies into an image of its state; write it with a kernel";
            return Err(self.error(reason.into()));
        }
        let start = to.offset / limits.storage_alignment.max(4) * limits.storage_alignment.max(4);
        let cover =
            Region { offset: start, bytes: to.range().end.next_multiple_of(4) - start, ..to };
        let (from, _staged) = match operation {
            Operation::Copy { from, .. }
                if cover == to
                    && from.offset.is_multiple_of(4)
                    && from.memory != to.memory
                    && !is_image(from)? =>
            {
                (from, None)
            }
            _ => {
                let staged = Memory::copy_of(self, cover)?;
                let place = |it| {
                    if it == to { staged.region().part(to.offset - start, to.bytes) } else { it }
                };
                self.perform(operation.moved(place))?;
                (staged.region(), Some(staged))
            }
        };
        Operation::Copy { from, to: cover }
            .by_kernel(limits)?
            .into_iter()
            .try_for_each(|it| self.perform(it))
    }
}
