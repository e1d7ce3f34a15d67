//! Waiting for the device. No lock is held meanwhile.

use std::time::{Duration, Instant};

use volten_sys::{Fence, QueueKind};

use super::Context;
use crate::error::{Error, Result};
use crate::ir::MemoryId;
use crate::report::Caller;
use crate::runtime::memory::Purpose;
use crate::runtime::stream::Stream;
use crate::runtime::sync::{QUEUES, SyncPoint, Ticket};

/// After this long, a spinning wait offers its core to other threads between polls.
const SELFISH: Duration = Duration::from_micros(200);

impl Context {
    /// Submits what is queued, and returns the end of all work so far.
    pub(crate) fn flush(&self) -> Result<Ticket> {
        self.lock()?.flush().map_err(Error::from_sys)
    }

    pub(crate) fn wait(&self) -> Result<()> {
        self.wait_for(self.flush()?, None)
    }

    /// Waits, and gives back all memory that no buffer is using.
    pub(crate) fn trim(&self) -> Result<()> {
        self.wait()?;
        self.stream().trim();
        Ok(())
    }

    /// The end of all that has been queued on a block, which is submitted if need be.
    pub(super) fn last_use(&self, id: MemoryId) -> Result<Ticket> {
        let point = self.lock()?.allocator.pool[id].last_use;
        self.submit_up_to(point).map(|()| Ticket::at(point))
    }

    /// A wait that the user asked for, with the `Gpu`'s timeout unless it has its own. Only these
    /// settle hazards, so that the barriers between two uses of a buffer do not depend on timing.
    pub(crate) fn wait_for(&self, ticket: Ticket, timeout: Option<Duration>) -> Result<()> {
        if self.locked.is_locked() && self.is_settled(ticket) {
            return Ok(());
        }
        self.block_until(ticket.point, timeout.unwrap_or(self.timeout))?;
        self.settle(&mut *self.lock()?, ticket)
    }

    /// Whether a wait has already reached `ticket`.
    pub(super) fn is_settled(&self, ticket: Ticket) -> bool {
        self.settled.lock().covers(ticket.point) && !self.device.is_lost()
    }

    /// Ends a wait for `ticket`, which has finished, and reports what its kernels have.
    pub(super) fn settle(&self, stream: &mut Stream, ticket: Ticket) -> Result<()> {
        let settled = self.settled.lock().later(ticket.point);
        *self.settled.lock() = settled;
        stream.tracker.settle(ticket.epoch);
        stream.pipelines.sweep();
        let completed = stream.completed();
        stream.allocator.pool.evict(Purpose::Foreign, 0, |block| completed.covers(block.last_use));
        stream.allocator.tick(completed);
        stream
            .instruments
            .errors
            .as_mut()
            .map_or(Ok(()), |found| found.report(ticket.point.compute))
    }

    pub(super) fn submit_up_to(&self, point: SyncPoint) -> Result<()> {
        let mut stream = self.lock()?;
        if point.compute > stream.queue.submitted() {
            stream.submit_even_if_empty().map_err(Error::from_sys)?;
        }
        Ok(())
    }

    /// Waits for a point that has been submitted.
    pub(super) fn block_until(&self, point: SyncPoint, timeout: Duration) -> Result<()> {
        let start = Instant::now();
        QUEUES.into_iter().try_for_each(|kind| self.block_on_queue(kind, point, start, timeout))
    }

    fn block_on_queue(
        &self,
        kind: QueueKind,
        point: SyncPoint,
        start: Instant,
        timeout: Duration,
    ) -> Result<()> {
        let fence = {
            let mut stream = self.lock()?;
            let queue = stream.queue(kind);
            let Some(fence) = queue.fence(point.on(kind)) else { return Ok(()) };
            // A lack of memory will come up again when a frame is needed.
            if let Err(volten_sys::Error::DeviceLost) = queue.prepare() {
                return Err(Error::DeviceLost);
            }
            fence
        };
        let signalled = self.watch(&fence, start, timeout).map_err(Error::from_sys)?;
        drop(fence);
        if !signalled {
            return Err(Error::Timeout { after: timeout, at: Caller::default() });
        }
        self.lock()?.queue(kind).retire(point.on(kind));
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
