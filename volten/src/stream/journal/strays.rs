//! Brings stray accesses to the waits that cover them.
//!
//! In checked mode each submission ends by moving the journal's first section to a slot of its own,
//! so a wait learns what the work before it did, and nothing of later work.

use std::collections::VecDeque;
use std::sync::Arc;

use volten_sys::{Buffer, Device, Location};

use super::super::batch::Batch;
use super::super::queue::{Queue, Serial};
use super::{Journal, decode, drain, words};
use crate::debug::StrayAccess;
use crate::kernel::spirv::journal::Section;
use crate::{Error, Result};

/// Twice the submissions that can be in flight.
const SLOTS: usize = 256;
const SLOT_WORDS: u64 = Section::STRAYS.words(1);

#[derive(Debug)]
pub(in super::super) struct Strays {
    journal: Arc<Journal>,
    slots: Buffer,
    /// The submission that fills each slot that has yet to be read, from `oldest` on and round.
    pending: VecDeque<Serial>,
    oldest: usize,
    /// What no wait has reported, and the submission that did it.
    found: VecDeque<(Serial, StrayAccess)>,
}

impl Strays {
    pub(in super::super) fn new(device: &Arc<Device>, journal: Arc<Journal>) -> Result<Self> {
        let slots = Buffer::new(device, 4 * SLOT_WORDS * SLOTS as u64, Location::Readback);
        let (pending, found) = (VecDeque::new(), VecDeque::new());
        Ok(Self { journal, slots: slots.map_err(Error::from_sys)?, pending, oldest: 0, found })
    }

    /// Ends a batch that `queue` is about to submit.
    #[cold]
    pub(in super::super) fn seal(&mut self, batch: &mut Batch, queue: &Queue) {
        self.collect(queue.completed());
        // Only a batch that fails again and again uses the slots up, and the next then reports.
        if self.pending.len() < SLOTS {
            let slot = ((self.oldest + self.pending.len()) % SLOTS) as u64;
            let to = self.slots.span(4 * SLOT_WORDS * slot, 4 * SLOT_WORDS);
            drain(batch, self.journal.span(Section::STRAYS, 1), to);
            self.pending.push_back(queue.recording());
        }
    }

    /// Fails, once, for what was done by the submissions up to `finished`, which all have.
    #[cold]
    pub(in super::super) fn report(&mut self, finished: Serial) -> Result<()> {
        self.collect(finished);
        let covered = self.found.partition_point(|(serial, _)| *serial <= finished);
        let strays = self.found.drain(..covered).map(|(_, stray)| stray);
        let all =
            strays.reduce(|first, next| StrayAccess { count: first.count + next.count, ..first });
        all.map_or(Ok(()), |stray| Err(Error::OutOfRange(Box::new(stray))))
    }

    fn collect(&mut self, finished: Serial) {
        while let Some(serial) = self.pending.front().copied().filter(|&it| it <= finished) {
            // SAFETY: its submission has finished, and the slot is not given out while pending.
            let words = unsafe { words(&self.slots, SLOT_WORDS * self.oldest as u64, SLOT_WORDS) };
            let stray = decode::stray(words, &self.journal.sites.lock().list);
            self.pending.pop_front();
            self.oldest = (self.oldest + 1) % SLOTS;
            match stray {
                // A program that never waits must hold bounded memory.
                Some(stray) if self.found.len() == SLOTS => {
                    self.found[SLOTS - 1].1.count += stray.count
                }
                stray => self.found.extend(stray.map(|stray| (serial, stray))),
            }
        }
    }
}
