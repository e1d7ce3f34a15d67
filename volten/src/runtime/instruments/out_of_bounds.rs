//! Brings out-of-bounds accesses to the waits that cover them.
//!
//! In checked mode each submission ends by moving the debug buffer's first section to a slot of its own,
//! so a wait learns what the work before it did, and nothing of later work.

use std::collections::VecDeque;
use std::sync::Arc;

use volten_compiler::debug_buffer::Section;
use volten_sys::{Buffer, Device, Location};

use super::debug_buffer::{DebugBuffer, words};
use crate::error::{Error, Result};
use crate::report::StrayAccess;
use crate::runtime::batch::Batch;
use crate::runtime::sync::{Queue, Serial};

/// Twice the submissions that can be in flight.
const SLOTS: usize = 256;
const SLOT_WORDS: u64 = Section::OUT_OF_BOUNDS.words(1);

#[derive(Debug)]
pub(crate) struct OutOfBounds {
    debug_buffer: Arc<DebugBuffer>,
    slots: Buffer,
    /// The submission that fills each slot that has yet to be read, from `oldest` on and round.
    pending: VecDeque<Serial>,
    oldest: usize,
    /// What no wait has reported, and the submission that did it.
    found: VecDeque<(Serial, StrayAccess)>,
}

impl OutOfBounds {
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
            self.debug_buffer.drain(batch, Section::OUT_OF_BOUNDS, 1, to);
            self.pending.push_back(queue.recording());
        }
    }

    /// Fails, once, for what was done by the submissions up to `finished`, which all have.
    #[cold]
    pub(crate) fn report(&mut self, finished: Serial) -> Result<()> {
        self.collect(finished);
        let covered = self.found.partition_point(|(serial, _)| *serial <= finished);
        let accesses = self.found.drain(..covered).map(|(_, access)| access);
        let all =
            accesses.reduce(|first, next| StrayAccess { count: first.count + next.count, ..first });
        all.map_or(Ok(()), |access| Err(Error::OutOfRange(Box::new(access))))
    }

    fn collect(&mut self, finished: Serial) {
        while let Some(serial) = self.pending.front().copied().filter(|&it| it <= finished) {
            // SAFETY: its submission has finished, and the slot is not given out while pending.
            let words = unsafe { words(&self.slots, SLOT_WORDS * self.oldest as u64, SLOT_WORDS) };
            let access = self.debug_buffer.out_of_bounds(words);
            self.pending.pop_front();
            self.oldest = (self.oldest + 1) % SLOTS;
            match access {
                // A program that never waits must hold bounded memory.
                Some(access) if self.found.len() == SLOTS => {
                    self.found[SLOTS - 1].1.count += access.count
                }
                access => self.found.extend(access.map(|access| (serial, access))),
            }
        }
    }
}
