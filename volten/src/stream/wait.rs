//! Waiting for the device. No lock is held meanwhile.

use std::time::{Duration, Instant};

use volten_sys::Fence;

use super::Context;
use super::hazard::Epoch;
use super::queue::Serial;
use crate::{DeviceKind, Error, Result};

/// How long a wait polls before it blocks. Waking a blocked thread costs tens of microseconds.
const SPIN: Duration = Duration::from_micros(300);

/// The end of a submission.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ticket {
    pub serial: Serial,
    pub epoch: Epoch,
}

impl Context {
    pub(crate) fn flush(&self) -> Result<()> {
        self.submit().map(drop)
    }

    pub(crate) fn wait(&self) -> Result<()> {
        self.wait_for(self.submit()?)
    }

    /// Waits, and gives back all memory that no buffer is using.
    pub(crate) fn trim(&self) -> Result<()> {
        self.wait()?;
        let mut stream = self.stream.lock();
        if let Some(free) = stream.constants.take() {
            stream.release(free.memory);
        }
        stream.trim(Duration::ZERO);
        stream.queue.trim();
        Ok(())
    }

    fn submit(&self) -> Result<Ticket> {
        let mut stream = self.lock()?;
        let ticket = stream.flush().map_err(Error::from_sys);
        stream.note(ticket)
    }

    /// A wait that the user asked for. Only these settle hazards, so that where barriers go does
    /// not depend on how fast the device is.
    pub(super) fn wait_for(&self, ticket: Ticket) -> Result<()> {
        self.block_until(ticket.serial)?;
        let mut stream = self.lock()?;
        stream.tracker.settle(ticket.epoch);
        stream.pipelines.sweep();
        stream.tick();
        Ok(())
    }

    pub(super) fn has_finished(&self, ticket: Ticket) -> Result<bool> {
        let mut stream = self.lock()?;
        let polled = stream.queue.poll().map_err(Error::from_sys);
        stream.note(polled).map(|()| ticket.serial <= stream.queue.completed())
    }

    /// Waits for a submission, making it first if it is still being recorded.
    pub(super) fn block_until(&self, serial: Serial) -> Result<()> {
        let fence = {
            let mut stream = self.lock()?;
            if serial > stream.queue.submitted() {
                let submitted = stream.submit().map_err(Error::from_sys);
                stream.note(submitted)?;
            }
            let Some(fence) = stream.queue.fence(serial) else { return Ok(()) };
            // Any failure will come up again when the frame is needed.
            let _ = stream.queue.prepare();
            fence
        };
        let signalled = self.watch(&fence).map_err(Error::from_sys);
        drop(fence);
        let mut stream = self.stream.lock();
        if !stream.note(signalled)? {
            return Err(Error::Timeout { after: self.timeout });
        }
        stream.queue.retire(serial);
        Ok(())
    }

    /// Whether the fence signals in time.
    fn watch(&self, fence: &Fence) -> volten_sys::Result<bool> {
        // A software device needs the core more than we do.
        let spin = if self.info().kind == DeviceKind::Software {
            Duration::ZERO
        } else {
            SPIN.min(self.timeout)
        };
        let start = Instant::now();
        while start.elapsed() < spin {
            if fence.is_signalled()? {
                return Ok(true);
            }
            std::hint::spin_loop();
        }
        fence.wait(self.timeout.saturating_sub(spin))
    }
}
