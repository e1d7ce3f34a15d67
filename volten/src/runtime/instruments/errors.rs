//! Brings the errors that kernels report to the waits that cover them.
//!
//! Each submission that may report one ends by moving the debug buffer's first section to a slot of
//! its own, so a wait learns what the work before it did, and nothing of later work.

use std::collections::VecDeque;
use std::sync::Arc;

use volten_compiler::debug_buffer::Section;
use volten_sys::{Buffer, Device, Location};

use super::debug_buffer::{DebugBuffer, words};
use crate::error::{Error, Result};
use crate::runtime::batch::Batch;
use crate::runtime::sync::{Queue, Serial};

/// Twice the submissions that can be in flight.
const SLOTS: usize = 256;
const SLOT_WORDS: u64 = Section::ERROR.words(1);

#[derive(Debug)]
pub(crate) struct KernelErrors {
    debug_buffer: Arc<DebugBuffer>,
    slots: Buffer,
    /// The submission that fills each slot that has yet to be read, from `oldest` on, wrapping around.
    pending: VecDeque<Serial>,
    oldest: usize,
    /// What no wait has reported, and the submission that did it.
    found: VecDeque<(Serial, Error)>,
}

impl KernelErrors {
    pub(crate) fn new(device: &Arc<Device>, debug_buffer: Arc<DebugBuffer>) -> Result<Self> {
        let slots = Buffer::new(device, 4 * SLOT_WORDS * SLOTS as u64, Location::Readback);
        let (pending, found) = (VecDeque::new(), VecDeque::new());
        Ok(Self { debug_buffer, slots: slots.map_err(Error::from_sys)?, pending, oldest: 0, found })
    }

    /// Ends a batch that `queue` is about to submit.
    #[cold]
    pub(crate) fn seal(&mut self, batch: &mut Batch, queue: &Queue) {
        self.collect(queue.completed());
        // Only a batch that fails again and again uses the slots up, and the next then reports.
        if self.pending.len() < SLOTS {
            let slot = ((self.oldest + self.pending.len()) % SLOTS) as u64;
            let to = self.slots.span(4 * SLOT_WORDS * slot, 4 * SLOT_WORDS);
            self.debug_buffer.drain(batch, Section::ERROR, 1, to);
            self.pending.push_back(queue.recording());
        }
    }

    /// Fails, once, with any error of the submissions up to `finished`, all of which have finished.
    #[cold]
    pub(crate) fn report(&mut self, finished: Serial) -> Result<()> {
        self.collect(finished);
        let covered = self.found.partition_point(|(serial, _)| *serial <= finished);
        self.found.drain(..covered).map(|(_, error)| error).reduce(merge).map_or(Ok(()), Err)
    }

    fn collect(&mut self, finished: Serial) {
        while let Some(serial) = self.pending.front().copied().filter(|&it| it <= finished) {
            // SAFETY: its submission has finished, and the slot is not given out while pending.
            let words = unsafe { words(&self.slots, SLOT_WORDS * self.oldest as u64, SLOT_WORDS) };
            let error = self.debug_buffer.error(words);
            self.pending.pop_front();
            self.oldest = (self.oldest + 1) % SLOTS;
            let Some(mut error) = error.map(|error| (serial, error)) else { continue };
            // A program that never waits must hold bounded memory.
            if self.found.len() == SLOTS
                && let Some((serial, last)) = self.found.pop_back()
            {
                error = (serial, merge(last, error.1));
            }
            self.found.push_back(error);
        }
    }
}

/// The first error, with the access counts of both added up.
fn merge(mut first: Error, next: Error) -> Error {
    if let (Error::OutOfRange(first), Error::OutOfRange(next)) = (&mut first, next) {
        first.count += next.count;
    }
    first
}
