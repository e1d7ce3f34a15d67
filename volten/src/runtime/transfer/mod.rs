//! Moving data between host and device: in place, or on the transfer queue, beside the kernels.
//!
//! Program order holds block by block. A copy waits for the last compute submission that uses
//! either of its blocks, and a compute submission waits for the last copy of each block that it
//! uses. Each wait is for something that has already been submitted, so none can be a deadlock.

mod coherence;
mod host;
mod threads;

use std::sync::Arc;

pub(crate) use coherence::{Coherence, Side};
pub(crate) use host::copy_past_caches;
pub(crate) use threads::{CHUNK_BYTES, CopyThreads};
use volten_sys::{Buffer, Device, QueueKind, Signal, Stage};

use super::batch::{Batch, Command, Note, Transfer};
use super::memory::{MemoryBlock, Purpose};
use super::settings::Settings;
use super::sync::{Queue, Serial};
use crate::ir::hazard::Barrier;

/// A shorter copy is not worth a submission of its own.
const LONG_COPY_BYTES: u64 = 1 << 20;

/// Up to this size, reading uncached memory in place is quicker than a copy on the device.
const UNCACHED_BYTES: u64 = 64;

#[derive(Debug)]
pub(crate) struct Transfers {
    pub queue: Queue,
    /// The last copy that the next compute submission must follow.
    awaited: Serial,
    uses_queue: bool,
    takes_images: bool,
    always_stages: bool,
    has_faster_readback: bool,
    /// A layer that cannot see the semaphores is shown their order as barriers, on the one queue.
    spells_out_order: bool,
}

impl Transfers {
    pub(crate) fn new(device: &Arc<Device>, settings: &Settings) -> Self {
        Self {
            queue: Queue::new(device.clone(), QueueKind::Transfer),
            awaited: Serial::default(),
            uses_queue: settings.uses_transfer_queue,
            takes_images: device.transfer_queue_takes_images(),
            always_stages: settings.always_stages,
            has_faster_readback: device.has_faster_readback(),
            spells_out_order: device.adapter().instance().misses_timelines(),
        }
    }

    /// The buffer of a block, if the host may touch it in place.
    #[inline]
    pub(crate) fn in_place<'a>(&self, block: &'a MemoryBlock) -> Option<&'a Buffer> {
        block.resource.buffer().filter(|buffer| !self.always_stages && buffer.mapped().is_some())
    }

    /// The buffer of a block, if the host reads `bytes` of it sooner in place than from a copy.
    pub(crate) fn readable_in_place<'a>(
        &self,
        block: &'a MemoryBlock,
        bytes: u64,
    ) -> Option<&'a Buffer> {
        self.in_place(block)
            .filter(|it| it.is_cached() || bytes <= UNCACHED_BYTES || !self.has_faster_readback)
    }

    /// Whether a copy of `bytes` between these blocks belongs on the transfer queue.
    pub(crate) fn takes(&self, blocks: [&MemoryBlock; 2], bytes: u64) -> bool {
        self.uses_queue
            && bytes >= LONG_COPY_BYTES
            && blocks.iter().any(|block| block.purpose != Purpose::Device)
            && blocks.iter().all(|block| block.purpose != Purpose::Foreign)
            && (self.takes_images || blocks.iter().all(|block| block.resource.buffer().is_some()))
            && blocks.iter().all(|block| block.resource.suits_transfer_queue())
    }

    /// Has the next compute submission follow `copy`.
    #[inline]
    pub(crate) fn await_copy(&mut self, copy: Serial) {
        self.awaited = self.awaited.max(copy);
    }

    /// What the next compute submission must wait for.
    pub(crate) fn awaited(&self) -> Option<Signal> {
        self.queue.signal_of(self.awaited)
    }

    /// Submits a copy whose result the host can see, to start `after` that.
    ///
    /// # Safety
    ///
    /// As for [`Queue::submit`].
    pub(crate) unsafe fn submit(
        &mut self,
        copy: Transfer,
        note: Note,
        after: Option<Signal>,
    ) -> volten_sys::Result<Serial> {
        let barrier = |after: Stage| {
            Command::Barrier(Barrier { before: Stage::Transfer.into(), after: after.into() })
        };
        let mut batch = Batch::default();
        self.spells_out_order.then(|| batch.full_barrier(None));
        batch.commands.push(barrier(Stage::Transfer));
        batch.transfer(copy, note);
        batch.commands.push(barrier(Stage::Host));
        self.spells_out_order.then(|| batch.full_barrier(None));
        self.queue.signal_next(1)?;
        // SAFETY: the caller answers for the copy.
        unsafe { self.queue.submit(&mut batch, after) }.map(|()| self.queue.submitted())
    }
}
