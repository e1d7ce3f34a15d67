//! Waiting for the device. No lock is held meanwhile.

use std::time::{Duration, Instant};

use volten_sys::{Fence, QueueKind};

use super::Context;
use super::hazard::Epoch;
use super::pool::Purpose;
use super::queue::{LANES, Moment};
use crate::backend::MemoryId;
use crate::{Error, Result};

/// After this long, a spinning wait offers its core to other threads between polls.
const SELFISH: Duration = Duration::from_micros(200);

/// A point of the stream that has been submitted.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ticket {
    pub(super) moment: Moment,
    /// The last epoch that it is known to cover.
    pub(super) epoch: Epoch,
}

impl Ticket {
    pub(super) fn at(moment: Moment) -> Self {
        Self { moment, epoch: Epoch::default() }
    }
}

impl Context {
    /// Submits what is queued, and gives the end of all work so far.
    pub(crate) fn flush(&self) -> Result<Ticket> {
        self.lock()?.flush().map_err(Error::from_sys)
    }

    pub(crate) fn wait(&self) -> Result<()> {
        self.wait_for(self.flush()?, None)
    }

    /// Waits, and gives back all memory that no buffer is using.
    pub(crate) fn trim(&self) -> Result<()> {
        self.wait()?;
        let mut stream = self.stream();
        if let Some(free) = stream.constants.take() {
            stream.release(free.memory);
        }
        stream.trim(Duration::ZERO);
        stream.queue.trim();
        stream.copies.trim();
        Ok(())
    }

    /// The end of all that has been queued on a block, which is submitted if need be.
    pub(super) fn last_use(&self, id: MemoryId) -> Result<Ticket> {
        let moment = self.lock()?.pool[id].last_use;
        self.submit_up_to(moment).map(|()| Ticket::at(moment))
    }

    /// A wait that the user asked for, with the `Gpu`'s timeout unless it has its own. Only these
    /// settle hazards, so that where barriers go does not depend on how fast the device is.
    pub(crate) fn wait_for(&self, ticket: Ticket, timeout: Option<Duration>) -> Result<()> {
        self.block_until(ticket.moment, timeout.unwrap_or(self.timeout))?;
        let mut stream = self.lock()?;
        stream.tracker.settle(ticket.epoch);
        stream.pipelines.sweep();
        let completed = stream.completed();
        stream.pool.evict(Purpose::Foreign, |block, _| completed.covers(block.last_use));
        stream.tick();
        stream.strays.as_mut().map_or(Ok(()), |strays| strays.report(ticket.moment.compute))
    }

    pub(crate) fn has_finished(&self, ticket: Ticket) -> Result<bool> {
        let mut stream = self.lock()?;
        stream.poll().map_err(Error::from_sys)?;
        Ok(stream.completed().covers(ticket.moment))
    }

    pub(super) fn submit_up_to(&self, moment: Moment) -> Result<()> {
        let mut stream = self.lock()?;
        if moment.compute > stream.queue.submitted() {
            stream.submit_even_if_empty().map_err(Error::from_sys)?;
        }
        Ok(())
    }

    /// Waits for a moment that has been submitted.
    pub(super) fn block_until(&self, moment: Moment, timeout: Duration) -> Result<()> {
        let start = Instant::now();
        LANES.into_iter().try_for_each(|lane| self.block_on_lane(lane, moment, start, timeout))
    }

    fn block_on_lane(
        &self,
        lane: QueueKind,
        moment: Moment,
        start: Instant,
        timeout: Duration,
    ) -> Result<()> {
        let fence = {
            let mut stream = self.lock()?;
            let queue = stream.lane(lane);
            let Some(fence) = queue.fence(moment.on(lane)) else { return Ok(()) };
            // A shortage will come up again when a frame is needed.
            if let Err(volten_sys::Error::DeviceLost) = queue.prepare() {
                return Err(Error::DeviceLost);
            }
            fence
        };
        let signalled = self.watch(&fence, start, timeout).map_err(Error::from_sys)?;
        drop(fence);
        if !signalled {
            return Err(Error::Timeout { after: timeout });
        }
        self.lock()?.lane(lane).retire(moment.on(lane));
        Ok(())
    }

    /// Whether the fence signals in time.
    fn watch(&self, fence: &Fence, start: Instant, timeout: Duration) -> volten_sys::Result<bool> {
        let spin = self.spin.min(timeout);
        loop {
            let waited = start.elapsed();
            if waited >= spin {
                return fence.wait(timeout.saturating_sub(waited));
            }
            if fence.is_signalled()? {
                return Ok(true);
            }
            if waited < SELFISH { std::hint::spin_loop() } else { std::thread::yield_now() }
        }
    }
}
