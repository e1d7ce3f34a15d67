//! Long copies between host and device, on the transfer queue, beside the kernels.
//!
//! Program order holds block by block. A copy waits for the last compute submission that uses
//! either of its blocks, and a compute submission waits for the last copy of each block that it
//! uses. Each wait is for something that has already been submitted, so none can be a deadlock.

use volten_sys::Stage;

use super::batch::{Batch, Command, Transfer};
use super::hazard::Barrier;
use super::pool::Purpose;
use super::queue::Moment;
use super::{Stall, Step, Stream};
use crate::backend::Region;

/// A shorter copy is not worth a submission of its own.
const ASIDE_BYTES: u64 = 1 << 20;

/// A signal costs time, so compute submissions have one only for so long after a copy needed one. In
/// a loop of frames, the next copy can then wait for just the submission that it depends on.
const SIGNALLED: u64 = 64;

impl Stream {
    /// Submits the batch and then the copy, if the transfer queue should take it, and gives the
    /// moment from which the host can see its result.
    pub(super) fn copy_aside(&mut self, from: Region, to: Region) -> Step<Option<Moment>> {
        let blocks = [from, to].map(|region| &self.pool[region.memory]);
        let suits = self.settings.copies_aside
            && to.bytes >= ASIDE_BYTES
            && blocks.iter().any(|block| block.purpose != Purpose::Device)
            && blocks.iter().all(|block| block.purpose != Purpose::Foreign);
        if !suits {
            return Ok(None);
        }
        let after = blocks[0].last_use.compute.max(blocks[1].last_use.compute);
        self.poll()?;
        self.collect_timings()?;
        if let Some(copy) = self.copies.overload() {
            return Err(Stall::Until(Moment { copy, ..Moment::default() }));
        }
        if after > self.queue.completed() {
            self.queue.signal_next(SIGNALLED)?;
        }
        self.copies.signal_next(1)?;
        // Earlier kernels must not share a batch with later ones that wait for this copy.
        if !self.batch.is_empty() || !self.queue.can_be_awaited(after) {
            self.submit_even_if_empty()?;
        }

        let mut batch = Batch::default();
        let barrier = |after: Stage| {
            Command::Barrier(Barrier { before: Stage::Transfer.into(), after: after.into() })
        };
        // A layer that cannot see the semaphores is shown their order as barriers, on the one queue.
        let spells_out = self.device.adapter().instance().misses_timelines();
        let spelled = || spells_out.then_some(Transfer::FullBarrier(None));
        spelled().into_iter().for_each(|barrier| batch.transfer(barrier));
        batch.commands.push(barrier(Stage::Transfer));
        let copy = Transfer::Copy { from: self.pool.part(from), to: self.pool.part(to) };
        batch.noted_transfer(copy, self.describe(Some(from), to));
        batch.commands.push(barrier(Stage::Host));
        spelled().into_iter().for_each(|barrier| batch.transfer(barrier));
        // SAFETY: the regions are checked, and their blocks are stamped below. One is the start of
        // a host block, so a span beside an image is aligned.
        unsafe { self.copies.submit(&mut batch, self.queue.signal_of(after)) }?;
        let copy = self.copies.submitted();
        self.pool[from.memory].last_use.copy = copy;
        self.pool[to.memory].last_use.copy = copy;
        Ok(Some(Moment { copy, ..Moment::default() }))
    }
}
