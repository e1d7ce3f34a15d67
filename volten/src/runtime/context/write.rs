//! Writes, fills and copies.
//!
//! The host writes in place only to a mapped block that no pending work uses. Otherwise it writes to
//! staging memory, and a copy is queued in the stream. Long copies on the host happen outside the lock.

use std::ptr::NonNull;

use super::Context;
use super::staging::{Staging, chunk_bytes, mapped, mapped_mut};
use crate::error::Result;
use crate::ir::{Operation, Region};
use crate::runtime::memory::{MAPPED_BYTES, Purpose};
use crate::runtime::transfer::copy_past_caches;

/// Writes up to this size are staged among the constants.
const SHORT_WRITE_BYTES: u64 = 64 << 10;

/// A shorter copy or fill takes less time than its submission, and so is not worth a pipeline.
const KERNEL_BYTES: u64 = 1 << 20;

impl Context {
    pub(super) fn write(&self, to: Region, bytes: &[u8]) -> Result<()> {
        let (in_place, chunk) = self.record(|stream| {
            let in_place = stream.writable_in_place(to)?;
            if in_place.is_none() && to.bytes <= SHORT_WRITE_BYTES {
                stream.add(&Operation::Write { to, bytes: bytes.into() }, &self.target)?;
            }
            Ok((in_place, chunk_bytes(&stream.allocator.pool[to.memory], to)))
        })?;
        // SAFETY: `bytes` is borrowed for longer than this is used.
        let bytes = unsafe { mapped(NonNull::from(bytes).cast(), bytes.len() as u64) };
        if let Some(start) = in_place {
            // SAFETY: the range is mapped. No pending work uses it, and the caller's borrow keeps
            // it alive and keeps new work away.
            self.copy_threads.copy(bytes, unsafe { mapped_mut(start, to.bytes) });
        } else if to.bytes > SHORT_WRITE_BYTES {
            self.copy_threads.for_each(bytes.chunks(chunk).enumerate(), |(index, bytes)| {
                let len = bytes.len() as u64;
                let staging = Staging::new(self, Purpose::Upload, len)?;
                // SAFETY: an upload block comes idle, and is ours alone.
                copy_past_caches(bytes, unsafe { mapped_mut(staging.start, len) });
                self.copy(staging.region, to.part((index * chunk) as u64, len))
            })?;
        }
        Ok(())
    }

    pub(super) fn fill(&self, to: Region, word: u32) -> Result<()> {
        self.record(|stream| {
            if let Some(start) =
                if to.bytes <= MAPPED_BYTES { stream.writable_in_place(to)? } else { None }
            {
                for index in 0..to.bytes as usize / 4 {
                    // SAFETY: the range is mapped, and no pending work uses it.
                    unsafe { start.cast::<u32>().add(index).write_unaligned(word) };
                }
            } else {
                stream.add(&Operation::Fill { to, word }, &self.target)?;
            }
            Ok(())
        })
    }

    /// Does a copy or a fill with a kernel, if that is faster and all that it touches are buffers on the device.
    pub(super) fn transfer_by_kernel(&self, operation: &Operation<'_>) -> Result<bool> {
        let is_long = operation.destination().is_some_and(|to| to.bytes >= KERNEL_BYTES);
        if !is_long || !operation.is_faster_by_kernel(self.info()) {
            return Ok(false);
        }
        let (stream, mut suits) = (self.lock()?, true);
        operation.uses(|region, _| {
            let block = &stream.allocator.pool[region.memory];
            suits &= block.purpose == Purpose::Device && block.resource.buffer().is_some();
        });
        drop(stream);
        if suits {
            for dispatch in operation.by_kernel(&self.info().limits)? {
                self.record(|stream| stream.add(&dispatch, &self.target))?;
            }
        }
        Ok(suits)
    }

    pub(crate) fn copy(&self, from: Region, to: Region) -> Result<()> {
        self.record(|stream| {
            if stream.copy_on_transfer_queue(from, to)?.is_none() {
                stream.add(&Operation::Copy { from, to }, &self.target)?;
            }
            Ok(())
        })
    }
}
