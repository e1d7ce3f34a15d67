//! Writes, fills and copies.
//!
//! The host writes in place only to a mapped block that no pending work uses. Otherwise it writes
//! to staging memory, and a copy takes its turn in the stream. Long copies on the host happen
//! outside the lock.

use std::ptr::NonNull;

use volten_sys::Stage;

use super::allocate::MAPPED_BYTES;
use super::batch::Transfer;
use super::constants::Constants;
use super::hazard::{Barrier, Use};
use super::parallel::{self, CHUNK_BYTES};
use super::pool::Purpose;
use super::resource::Part;
use super::staging::{Staging, mapped, mapped_mut};
use super::{Context, Step, Stream};
use crate::Result;
use crate::backend::{MemoryId, Region};
use crate::debug::Activity;

/// Writes up to this size are staged among the constants.
const SHORT_WRITE_BYTES: u64 = 64 << 10;

/// A transfer of this many bytes counts as much towards a full batch as one more command.
const BYTES_PER_WEIGHT: u64 = 64 << 10;

impl Context {
    /// The caller has borrowed `to` exclusively.
    pub(crate) fn write(&self, to: Region, bytes: &[u8]) -> Result<()> {
        let (in_place, chunk) = self.record(|stream| {
            let in_place = stream.in_place(to)?;
            if in_place.is_none() && to.bytes <= SHORT_WRITE_BYTES {
                stream.write_short(to, bytes)?;
            }
            Ok((in_place, stream.chunk_bytes(to.memory)))
        })?;
        // SAFETY: `bytes` is borrowed for longer than this is used.
        let bytes = unsafe { mapped(NonNull::from(bytes).cast(), bytes.len() as u64) };
        if let Some(start) = in_place {
            // SAFETY: the range is mapped. No pending work uses it, and the caller's borrow keeps
            // it alive and keeps new work away.
            parallel::copy(bytes, unsafe { mapped_mut(start, to.bytes) });
        } else if to.bytes > SHORT_WRITE_BYTES {
            parallel::for_each(bytes.chunks(chunk).enumerate(), |(index, bytes)| {
                let len = bytes.len() as u64;
                let staging = Staging::new(self, Purpose::Upload, len)?;
                // SAFETY: an upload block comes idle, and is ours alone.
                parallel::copy_past_caches(bytes, unsafe { mapped_mut(staging.start, len) });
                self.copy(staging.region, to.part((index * chunk) as u64, len))
            })?;
        }
        Ok(())
    }

    /// The caller has borrowed `to` exclusively.
    pub(crate) fn fill(&self, to: Region, word: u32) -> Result<()> {
        self.record(|stream| {
            if let Some(start) = if to.bytes <= MAPPED_BYTES { stream.in_place(to)? } else { None }
            {
                for index in 0..to.bytes as usize / 4 {
                    // SAFETY: the range is mapped, and no pending work uses it.
                    unsafe { start.cast::<u32>().add(index).write_unaligned(word) };
                }
            } else {
                stream.transfer(None, to, Transfer::Fill { to: stream.pool.part(to).span(), word });
            }
            Ok(())
        })
    }

    /// `to` is a whole image.
    pub(crate) fn clear(&self, to: Region, colour: [f32; 4]) -> Result<()> {
        self.record(|stream| {
            stream.transfer(None, to, Transfer::Clear { to: stream.pool.part(to).rows(), colour });
            Ok(())
        })
    }

    /// It fails only if the device is lost.
    pub(crate) fn copy_back(&self, from: Region, to: Region) -> Result<()> {
        self.lock().map(|mut stream| stream.copy(from, to))
    }

    pub(crate) fn copy(&self, from: Region, to: Region) -> Result<()> {
        self.record(|stream| {
            if stream.copy_aside(from, to)?.is_none() {
                stream.copy(from, to);
            }
            Ok(())
        })
    }
}

impl Stream {
    /// The size of the pieces in which a block is staged.
    pub(super) fn chunk_bytes(&self, id: MemoryId) -> usize {
        let grain = self.pool[id].resource.grain() as usize;
        (CHUNK_BYTES / grain).max(1) * grain
    }

    /// Where the host can write `region` now, if it can.
    fn in_place(&mut self, region: Region) -> Step<Option<NonNull<u8>>> {
        let block = &self.pool[region.memory];
        let Some(start) = block.resource.mapped().filter(|_| !self.settings.always_stages) else {
            return Ok(None);
        };
        if !self.is_idle(block) && block.last_use.compute <= self.queue.submitted() {
            self.poll()?;
        }
        // SAFETY: a region lies inside its block.
        let start = unsafe { start.add(region.offset as usize) };
        Ok(self.is_idle(&self.pool[region.memory]).then_some(start))
    }

    fn write_short(&mut self, to: Region, bytes: &[u8]) -> Step<()> {
        let room = self.reserve_constants(Constants::room_for(to.bytes))?;
        // SAFETY: the room has just been reserved.
        let from = Part::Span(unsafe { Constants::in_pool(&self.pool, room) }.put(bytes));
        self.transfer(None, to, Transfer::Copy { from, to: self.pool.part(to) });
        Ok(())
    }

    /// Adds a copy to the batch.
    pub(super) fn copy(&mut self, from: Region, to: Region) {
        let copy = Transfer::Copy { from: self.pool.part(from), to: self.pool.part(to) };
        self.transfer(Some(from), to, copy);
    }

    fn transfer(&mut self, from: Option<Region>, to: Region, transfer: Transfer) {
        let read = from.map(|from| (from, Some(Use::read(Stage::Transfer))));
        let uses = read.into_iter().chain([(to, Some(Use::write(Stage::Transfer)))]);
        let mut barrier = Barrier::default();
        uses.clone().for_each(|(region, what)| self.check(region, what, &mut barrier));
        self.pass(barrier);
        uses.for_each(|(region, what)| self.stamp(region, what));
        let mut note = self.describe(from, to);
        if let (None, Transfer::Copy { .. }) = (from, transfer) {
            // Its source lies among the constants.
            note.activity = Some(Activity::Upload);
        }
        self.batch.noted_transfer(transfer, note);
        self.weight += transfer_weight(to.bytes);
    }
}

pub(super) fn transfer_weight(bytes: u64) -> u64 {
    1 + bytes / BYTES_PER_WEIGHT
}
