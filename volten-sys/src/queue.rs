//! Submitting to a device's queues.

use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::{Device, Error, Fence, Result, Signal};

/// One of a device's queues.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum QueueKind {
    /// The queue for dispatches, which takes transfers too.
    Compute,
    /// The queue of a copy engine. Where the device has none, this is the compute queue.
    Transfer,
}

/// Calls the function that it is given, once, while no one else uses a queue.
pub type QueueLock = Arc<dyn Fn(&mut dyn FnMut()) + Send + Sync>;

pub(crate) struct Queue {
    pub family: u32,
    raw: Mutex<vk::Queue>,
    /// The lock of whoever else uses it.
    shared: Option<QueueLock>,
}

impl Queue {
    pub(crate) fn new(family: u32, raw: vk::Queue, shared: Option<QueueLock>) -> Self {
        Self { family, raw: Mutex::new(raw), shared }
    }

    fn locked(
        &self,
        mut call: impl FnMut(vk::Queue) -> ash::prelude::VkResult<()>,
    ) -> ash::prelude::VkResult<()> {
        let raw = self.raw.lock();
        let Some(lock) = &self.shared else { return call(*raw) };
        let mut result = Err(vk::Result::ERROR_UNKNOWN);
        lock(&mut || result = call(*raw));
        result
    }
}

/// What one call of [`Device::submit`] hands to a queue.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Submission<'a> {
    /// The command buffers, in order.
    pub commands: &'a [vk::CommandBuffer],
    /// What these commands, and all later ones on the queue, wait for.
    pub waits: &'a [Signal],
    /// What is signalled when these commands, and all earlier ones on the queue, are done.
    pub signals: &'a [Signal],
}

impl<'a> Submission<'a> {
    /// Commands with no semaphores.
    pub fn of(commands: &'a [vk::CommandBuffer]) -> Self {
        Self { commands, ..Self::default() }
    }
}

impl Device {
    /// Submits, to signal `fence` when all is done. If that fails for lack of memory, nothing was
    /// submitted.
    ///
    /// # Errors
    ///
    /// If memory runs out or the device is lost.
    ///
    /// # Safety
    ///
    /// The commands were recorded for `queue` of this device, and may be submitted now as their
    /// [`Reuse`](crate::Reuse) says. The semaphores are this device's, and may be waited on and
    /// signalled now. `fence` is this device's, unsignalled and not pending. Until it signals, the
    /// fence, the semaphores, the commands' pools and all that the commands use are neither dropped
    /// nor reset.
    pub unsafe fn submit(
        &self,
        queue: QueueKind,
        submission: Submission<'_>,
        fence: &Fence,
    ) -> Result<()> {
        let Submission { commands, waits, signals } = submission;
        let split = |signals: &[Signal]| -> (SmallVec<[_; 2]>, SmallVec<[_; 2]>) {
            signals.iter().map(|signal| (signal.semaphore, signal.value.unwrap_or(0))).unzip()
        };
        let ((waited, waited_values), (signalled, signalled_values)) =
            (split(waits), split(signals));
        let stages =
            SmallVec::<[_; 2]>::from_elem(vk::PipelineStageFlags::ALL_COMMANDS, waits.len());
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&waited_values)
            .signal_semaphore_values(&signalled_values);
        let mut info = vk::SubmitInfo::default()
            .command_buffers(commands)
            .wait_semaphores(&waited)
            .wait_dst_stage_mask(&stages)
            .signal_semaphores(&signalled);
        if waits.iter().chain(signals).any(|signal| signal.value.is_some()) {
            info = info.push_next(&mut values);
        }
        // SAFETY: the queue is locked, and the caller answers for the rest.
        let submit = |queue| unsafe {
            // The turn comes last, so that no look at a fence waits for whoever holds the queue.
            let _turn = self.turns.as_ref().map(Mutex::lock);
            self.raw().queue_submit(queue, &[info], fence.raw())
        };
        self.call("vkQueueSubmit", || self.queue(queue).locked(submit))
    }

    /// Blocks until each of its queues is idle.
    ///
    /// # Errors
    ///
    /// If memory runs out or the device is lost.
    pub fn wait_idle(&self) -> Result<()> {
        // No fault is injected here: callers free memory on the strength of this wait.
        // SAFETY: the queue is locked.
        let wait = |queue| unsafe { self.raw().queue_wait_idle(queue) };
        let waited = self.queues.iter().try_for_each(|queue| queue.locked(wait));
        waited.map_err(Error::of("vkQueueWaitIdle"))
    }

    /// Lends a queue's handle to `work`, while nothing else uses the queue.
    ///
    /// # Panics
    ///
    /// If the lock of an adopted queue does not call what it is given.
    pub fn with_queue<T>(&self, kind: QueueKind, work: impl FnOnce(vk::Queue) -> T) -> T {
        let (mut work, mut result) = (Some(work), None);
        let _ = self.queue(kind).locked(|queue| {
            result = work.take().map(|work| work(queue));
            Ok(())
        });
        result.expect("a queue's lock calls what it is given")
    }

    /// Whether [`QueueKind::Transfer`] is a queue of its own.
    pub fn has_transfer_queue(&self) -> bool {
        self.queues.len() > 1
    }

    /// Whether [`QueueKind::Transfer`] copies any rows of an image. If not, it is for buffers.
    pub fn transfer_queue_takes_images(&self) -> bool {
        self.adapter.transfers_rows
    }

    /// The index of a queue's family.
    pub fn queue_family(&self, kind: QueueKind) -> u32 {
        self.queue(kind).family
    }

    fn queue(&self, kind: QueueKind) -> &Queue {
        match kind {
            QueueKind::Compute => &self.queues[0],
            QueueKind::Transfer => &self.queues[self.queues.len() - 1],
        }
    }

    /// How to make a buffer or an image that each queue can use.
    pub(crate) fn sharing(&self) -> (vk::SharingMode, SmallVec<[u32; 2]>) {
        let mode = match self.has_transfer_queue() {
            true => vk::SharingMode::CONCURRENT,
            false => vk::SharingMode::EXCLUSIVE,
        };
        (mode, self.queues.iter().map(|queue| queue.family).collect())
    }
}
