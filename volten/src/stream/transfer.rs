//! Writes, fills and copies.
//!
//! The host writes in place only to a mapped block that no pending work uses. Otherwise it writes
//! to staging memory, and a copy takes its turn in the stream. Long copies on the host happen
//! outside the lock.

use std::ptr::NonNull;

use volten_sys::Stage;

use super::allocate::MAPPED_BYTES;
use super::batch::Command;
use super::constants::Constants;
use super::hazard::{Barrier, Use};
use super::pool::Purpose;
use super::{Context, Step, Stream};
use crate::Result;
use crate::backend::{FirstWriter, MemoryId, Region};

/// Writes up to this size are staged among the constants.
const SHORT_WRITE_BYTES: u64 = 64 << 10;

/// Longer transfers are staged in pieces of this size, so that host and device work side by side.
pub(super) const CHUNK_BYTES: u64 = 8 << 20;

/// A transfer of this many bytes counts as much towards a full batch as one more command.
const BYTES_PER_WEIGHT: u64 = 256 << 10;

/// Owns a staging block, which stays mapped for as long as this lives.
pub(super) struct Staging<C: AsRef<Context>> {
    pub context: C,
    pub id: MemoryId,
    pub start: NonNull<u8>,
}

// SAFETY: the pointer is to memory that this owns, and that any thread may touch.
unsafe impl<C: AsRef<Context> + Send> Send for Staging<C> {}
// SAFETY: it has no method that writes through a shared reference.
unsafe impl<C: AsRef<Context> + Sync> Sync for Staging<C> {}

impl<C: AsRef<Context>> Staging<C> {
    pub(super) fn new(context: C, purpose: Purpose, bytes: u64) -> Result<Self> {
        let (id, start) = context.as_ref().record(|stream| {
            let id = stream.allocate(purpose, bytes, FirstWriter::Host)?;
            Ok((id, stream.pool[id].buffer.mapped()))
        })?;
        Ok(Self { context, id, start: start.expect("staging memory is mapped") })
    }
}

impl<C: AsRef<Context>> Drop for Staging<C> {
    fn drop(&mut self) {
        self.context.as_ref().release(self.id);
    }
}

impl Context {
    /// The caller has borrowed `to` exclusively.
    pub(crate) fn write(&self, to: Region, bytes: &[u8]) -> Result<()> {
        let in_place = self.record(|stream| {
            let in_place = stream.in_place(to)?;
            if in_place.is_none() && to.bytes <= SHORT_WRITE_BYTES {
                stream.write_short(to, bytes)?;
            }
            Ok(in_place)
        })?;
        if let Some(start) = in_place {
            // SAFETY: the range is mapped and as long as `bytes`. No pending work uses it, and the
            // caller's borrow keeps it alive and keeps new work away.
            unsafe { start.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        } else if to.bytes > SHORT_WRITE_BYTES {
            for (chunk, offset) in
                bytes.chunks(CHUNK_BYTES as usize).zip((0..).step_by(CHUNK_BYTES as usize))
            {
                let len = chunk.len() as u64;
                let staging = Staging::new(self, Purpose::Upload, len)?;
                // SAFETY: an upload block comes idle, is ours alone, and has room for the chunk.
                unsafe {
                    staging.start.as_ptr().copy_from_nonoverlapping(chunk.as_ptr(), chunk.len())
                };
                self.copy(Region::whole(staging.id, len), to.part(offset, len))?;
            }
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
                stream.transfer(None, to, Command::Fill { to: stream.pool.span(to), word });
            }
            Ok(())
        })
    }

    pub(crate) fn copy(&self, from: Region, to: Region) -> Result<()> {
        self.record(|stream| {
            stream.copy(from, to);
            Ok(())
        })
    }
}

impl Stream {
    /// Where the host can write `region` now, if it can.
    fn in_place(&mut self, region: Region) -> Step<Option<NonNull<u8>>> {
        let block = &self.pool[region.memory];
        let Some(start) = block.buffer.mapped().filter(|_| !self.settings.always_stages) else {
            return Ok(None);
        };
        if !self.is_idle(block) && block.last_use <= self.queue.submitted() {
            self.queue.poll()?;
        }
        // SAFETY: a region lies inside its block.
        Ok(self
            .is_idle(&self.pool[region.memory])
            .then(|| unsafe { start.add(region.offset as usize) }))
    }

    pub(super) fn write_short(&mut self, to: Region, bytes: &[u8]) -> Step<()> {
        let room = self.reserve_constants(Constants::room_for(to.bytes))?;
        // SAFETY: the room has just been reserved.
        let from =
            unsafe { Constants::new(&self.pool[room.memory].buffer, room.range()) }.put(bytes);
        self.transfer(None, to, Command::Copy { from, to: self.pool.span(to) });
        Ok(())
    }

    pub(super) fn copy(&mut self, from: Region, to: Region) {
        self.transfer(
            Some(from),
            to,
            Command::Copy { from: self.pool.span(from), to: self.pool.span(to) },
        );
    }

    fn transfer(&mut self, from: Option<Region>, to: Region, command: Command) {
        let read = from.map(|from| (from, Some(Use::read(Stage::Transfer))));
        let uses = read.into_iter().chain([(to, Some(Use::write(Stage::Transfer)))]);
        let mut barrier = Barrier::default();
        uses.clone().for_each(|(region, what)| self.check(region, what, &mut barrier));
        self.pass(barrier);
        uses.for_each(|(region, what)| self.stamp(region, what));
        self.batch.commands.push(command);
        self.weight += transfer_weight(to.bytes);
    }
}

pub(super) fn transfer_weight(bytes: u64) -> u64 {
    1 + bytes / BYTES_PER_WEIGHT
}
