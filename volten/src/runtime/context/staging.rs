//! Blocks that the host can touch, each with one owner.

use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::Arc;

use volten_compiler::interface::Access;

use super::Context;
use crate::error::Result;
use crate::ir::{FirstWriter, Region, ResourceDesc};
use crate::runtime::memory::{MemoryBlock, Purpose};
use crate::runtime::sync::Ticket;
use crate::runtime::transfer::{CHUNK_BYTES, Coherence, Side};

/// Owns a block that stays mapped for as long as this lives.
pub(crate) struct Staging<C: AsRef<Context> = Arc<Context>> {
    pub context: C,
    pub region: Region,
    pub start: NonNull<u8>,
    /// Set if the memory is not coherent.
    coherence: Option<Box<Coherence>>,
}

// SAFETY: the pointer is to memory that this owns, and that any thread may touch.
unsafe impl<C: AsRef<Context> + Send> Send for Staging<C> {}
// SAFETY: it has no safe method that writes through a shared reference.
unsafe impl<C: AsRef<Context> + Sync> Sync for Staging<C> {}

impl<C: AsRef<Context>> Staging<C> {
    pub(super) fn new(context: C, purpose: Purpose, bytes: u64) -> Result<Self> {
        let (id, start, cache) = context.as_ref().record(|stream| {
            let id = stream.allocate(purpose, ResourceDesc::Bytes(bytes), FirstWriter::Host)?;
            let resource = &stream.allocator.pool[id].resource;
            Ok((id, resource.mapped(), resource.buffer().and_then(|it| it.host_cache().cloned())))
        })?;
        let start = start.expect("staging memory is mapped");
        let first_writer = if purpose.needs_idle() { Side::Host } else { Side::Device };
        let coherence = cache.map(|cache| Box::new(Coherence::new(cache, bytes, first_writer)));
        Ok(Self { context, region: Region::whole(id, bytes), start, coherence })
    }

    /// Lets `side` see what the other wrote, before an `access` of its own.
    ///
    /// # Safety
    ///
    /// The other side has finished writing.
    pub(crate) unsafe fn hand_to(&self, side: Side, access: Access) -> Result<()> {
        // SAFETY: the block lives as long as `self`, and the caller is responsible for the rest.
        self.coherence.as_ref().map_or(Ok(()), |it| unsafe { it.hand_to(side, access) })
    }

    /// Zeroed memory for a user to hold.
    pub(crate) fn pinned(context: C, bytes: u64) -> Result<Self> {
        let staging = Self::new(context, Purpose::Pinned, bytes)?;
        // SAFETY: a pinned block comes idle, and is ours alone.
        staging.context.as_ref().copy_threads.zero(unsafe { mapped_mut(staging.start, bytes) });
        Ok(staging)
    }

    /// The end of all that has been queued on it.
    pub(crate) fn last_use(&self) -> Result<Ticket> {
        self.context.as_ref().last_use(self.region.memory)
    }
}

impl<C: AsRef<Context>> Drop for Staging<C> {
    fn drop(&mut self) {
        // A dirty line that left the cache later would overwrite the data of the block's next owner.
        // SAFETY: nothing borrows the memory any more.
        if let Err(error) = unsafe { self.hand_to(Side::Device, Access::Read) } {
            tracing::error!("cannot flush host memory: {error}");
        }
        self.context.as_ref().release(self.region.memory);
    }
}

/// The size of the pieces in which a region of a block is staged.
pub(super) fn chunk_bytes(block: &MemoryBlock, region: Region) -> usize {
    let grain = block.resource.grain(region) as usize;
    (CHUNK_BYTES / grain).max(1) * grain
}

/// # Safety
///
/// The bytes stay mapped for `'a`, and nothing writes to them meanwhile.
pub(super) unsafe fn mapped<'a>(start: NonNull<u8>, bytes: u64) -> &'a [MaybeUninit<u8>] {
    // SAFETY: the caller is responsible for the range.
    unsafe { std::slice::from_raw_parts(start.as_ptr().cast(), bytes as usize) }
}

/// # Safety
///
/// The bytes stay mapped for `'a`, and nothing else touches them meanwhile.
pub(super) unsafe fn mapped_mut<'a>(start: NonNull<u8>, bytes: u64) -> &'a mut [MaybeUninit<u8>] {
    // SAFETY: the caller is responsible for the range.
    unsafe { std::slice::from_raw_parts_mut(start.as_ptr().cast(), bytes as usize) }
}
