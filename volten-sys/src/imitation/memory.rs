//! Other devices' memory, made of the real one's.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use ash::prelude::VkResult;
use ash::vk;
use ash::vk::MemoryPropertyFlags as Flags;
use parking_lot::Mutex;

use super::Imitation;
use crate::memory::{CACHED, MemoryType, MemoryTypes};
use crate::{Adapter, Buffer};

const SMALL_HEAP: usize = 0;
const SMALL_BYTES: u64 = 256 << 20;

/// Leaves a small heap that cannot be mapped, and a large one that is not device-local.
pub(super) fn shrink_local_heap(memory: &mut MemoryTypes) {
    let sizes = [SMALL_BYTES, memory.local_bytes().min(8 << 30) - SMALL_BYTES];
    memory.heaps = sizes.map(|size| vk::MemoryHeap::default().size(size)).to_vec();
    let local = memory.types.iter().filter(|it| it.flags.contains(Flags::DEVICE_LOCAL));
    let local = local.map(|&it| MemoryType { flags: Flags::DEVICE_LOCAL, heap: SMALL_HEAP, ..it });
    let host =
        |&it: &MemoryType| MemoryType { flags: it.flags & !Flags::DEVICE_LOCAL, heap: 1, ..it };
    memory.types = local.chain(memory.types.iter().map(host)).collect();
}

pub(super) fn part_cached_from_coherent(memory: &mut MemoryTypes) {
    let cached = memory.types.iter().filter(|it| it.flags.contains(CACHED));
    let cached: Vec<_> =
        cached.map(|&it| MemoryType { flags: it.flags & !Flags::HOST_COHERENT, ..it }).collect();
    uncache(memory);
    memory.types.extend(cached);
    memory.atom = 256;
}

pub(super) fn uncache(memory: &mut MemoryTypes) {
    memory.types.iter_mut().for_each(|it| it.flags &= !Flags::HOST_CACHED);
}

/// Makes all that the host can map the device's own.
pub(super) fn share(memory: &mut MemoryTypes) {
    let mapped = memory.types.iter_mut().filter(|it| it.flags.contains(Flags::HOST_VISIBLE));
    mapped.for_each(|it| it.flags |= Flags::DEVICE_LOCAL);
}

/// The bytes in use in the small heap, which the real driver does not bound.
#[derive(Debug, Default)]
pub(crate) struct SmallHeap(Mutex<u64>);

impl SmallHeap {
    /// Calls `allocate`, unless `kind` is in the small heap and that lacks room.
    pub(crate) fn take<T>(
        &self,
        adapter: &Adapter,
        kind: MemoryType,
        bytes: u64,
        allocate: impl FnOnce() -> VkResult<T>,
    ) -> VkResult<T> {
        if !Self::holds(adapter, kind) {
            return allocate();
        }
        let mut used = self.0.lock();
        if *used + bytes > SMALL_BYTES {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        allocate().inspect(|_| *used += bytes)
    }

    pub(crate) fn give_back(&self, adapter: &Adapter, kind: MemoryType, bytes: u64) {
        if Self::holds(adapter, kind) {
            *self.0.lock() -= bytes;
        }
    }

    fn holds(adapter: &Adapter, kind: MemoryType) -> bool {
        adapter.imitates(Imitation::SmallHeap) && kind.heap == SMALL_HEAP
    }
}

/// What the host sees of mapped memory, as through a cache that never evicts a line.
#[derive(Debug)]
pub(crate) struct StaleCopy {
    real: NonNull<u8>,
    copy: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns the copy, and touches either side only in unsafe methods.
unsafe impl Send for StaleCopy {}
// SAFETY: the callers of those methods keep other threads away.
unsafe impl Sync for StaleCopy {}

impl StaleCopy {
    /// Stands in front of the `bytes` bytes at `real`. It starts as neither those nor zeros.
    pub(crate) fn new(real: NonNull<u8>, bytes: usize) -> Self {
        let layout = Layout::from_size_align(bytes.max(1), Buffer::MAPPED_ALIGNMENT)
            .expect("as many bytes are mapped");
        // SAFETY: the size is not zero.
        let copy = NonNull::new(unsafe { alloc::alloc(layout) });
        let copy = copy.unwrap_or_else(|| alloc::handle_alloc_error(layout));
        // SAFETY: these bytes have just been allocated.
        unsafe { copy.write_bytes(0xcd, layout.size()) };
        Self { real, copy, layout }
    }

    pub(crate) fn start(&self) -> NonNull<u8> {
        self.copy
    }

    /// # Safety
    ///
    /// Both sides have `bytes`, and nothing else writes to the copy or touches the real ones.
    pub(crate) unsafe fn flush(&self, bytes: usize) {
        // SAFETY: the caller answers for the ranges.
        unsafe { self.real.copy_from_nonoverlapping(self.copy, bytes) };
    }

    /// # Safety
    ///
    /// Both sides have `bytes`, and nothing else touches the copy or writes to the real ones.
    pub(crate) unsafe fn invalidate(&self, bytes: usize) {
        // SAFETY: the caller answers for the ranges.
        unsafe { self.copy.copy_from_nonoverlapping(self.real, bytes) };
    }
}

impl Drop for StaleCopy {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.copy.as_ptr(), self.layout) };
    }
}
