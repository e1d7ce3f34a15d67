//! Taking memory from the allocator.

mod cache;
mod types;

use std::ptr::NonNull;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};
use gpu_allocator::{AllocationError, MemoryLocation};

pub use self::cache::HostCache;
pub use self::types::Location;
pub(crate) use self::types::{CACHED, MAPPED, MemoryType, MemoryTypes};
use crate::{Device, Error, Result};

impl Device {
    /// Whether the host can map most of the device's own memory, as [`Location::DeviceMapped`]
    /// needs. A small window does not count.
    pub fn can_map(&self) -> bool {
        self.adapter.memory.can_map()
    }

    /// Whether the host reads [`Location::Cached`] faster than other mapped memory that is not
    /// cached: it is cached itself, or the other may lie across a bus.
    pub fn has_faster_readback(&self) -> bool {
        self.adapter.memory.has_cached() || !self.adapter.memory.is_unified
    }
}

/// What memory is for. The two must not share a page.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tenant {
    Buffer,
    Image,
}

/// Owns a piece of memory.
#[derive(Debug)]
pub(crate) struct Memory {
    /// Its first byte, if its location lets the host touch it.
    pub start: Option<NonNull<u8>>,
    pub allocation: Allocation,
    pub kind: MemoryType,
    /// Set if it is mapped and not coherent.
    pub cache: Option<Box<HostCache>>,
    device: Arc<Device>,
}

// SAFETY: the pointer is to memory that this owns, and that any thread may touch.
unsafe impl Send for Memory {}
// SAFETY: it only hands the pointer out.
unsafe impl Sync for Memory {}

impl Memory {
    /// Takes it from the best type that has room.
    pub(crate) fn new(
        device: &Arc<Device>,
        needs: vk::MemoryRequirements,
        location: Location,
        tenant: Tenant,
    ) -> Result<Self> {
        device.call("vkAllocateMemory", || {
            let mut shortage = vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
            for kind in device.adapter.memory.choices(location, &needs) {
                match Self::of_type(device, needs, kind, location, tenant) {
                    Ok(memory) => return Ok(memory),
                    Err(result) => shortage = result,
                }
            }
            Err(shortage)
        })
    }

    fn of_type(
        device: &Arc<Device>,
        mut needs: vk::MemoryRequirements,
        kind: MemoryType,
        location: Location,
        tenant: Tenant,
    ) -> VkResult<Self> {
        let is_coherent = kind.flags.contains(MAPPED);
        let has_cache = !is_coherent && location == Location::Cached;
        let atom = if has_cache { device.adapter.memory.atom } else { 1 };
        needs.memory_type_bits = 1 << kind.index;
        needs.alignment = needs.alignment.max(crate::Buffer::MAPPED_ALIGNMENT as u64).max(atom);
        needs.size = needs.size.next_multiple_of(atom);
        let request = AllocationCreateDesc {
            name: "",
            requirements: needs,
            location: MemoryLocation::Unknown,
            linear: tenant == Tenant::Buffer,
            allocation_scheme: AllocationScheme::GpuAllocatorManaged,
        };
        let allocate = || {
            device.allocator.lock().allocate(&request).map_err(|error| match error {
                AllocationError::OutOfMemory => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
                // The allocator passes other results on only as text. They too mean a shortage.
                _ => vk::Result::ERROR_OUT_OF_HOST_MEMORY,
            })
        };
        #[cfg(feature = "faults")]
        let allocate = || device.small_heap.take(&device.adapter, kind, needs.size, allocate);
        let allocation = allocate()?;

        let start = allocation.mapped_ptr().filter(|_| is_coherent || has_cache).map(NonNull::cast);
        #[cfg(feature = "faults")]
        let stale = start
            .filter(|_| has_cache && device.adapter.imitates(crate::Imitation::NonCoherent))
            .map(|start| Arc::new(crate::imitation::StaleCopy::new(start, needs.size as usize)));
        #[cfg(feature = "faults")]
        let start = stale.as_ref().map(|stale| stale.start()).or(start);
        let cache = has_cache.then(|| {
            Box::new(HostCache {
                device: device.clone(),
                // SAFETY: the handle is only flushed and invalidated, within this allocation.
                memory: unsafe { allocation.memory() },
                offset: allocation.offset(),
                size: needs.size,
                #[cfg(feature = "faults")]
                stale,
            })
        });
        Ok(Self { start, allocation, kind, cache, device: device.clone() })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        #[cfg(feature = "faults")]
        self.device.small_heap.give_back(&self.device.adapter, self.kind, self.allocation.size());
        let freed = self.device.allocator.lock().free(std::mem::take(&mut self.allocation));
        if let Err(error) = freed {
            tracing::error!("cannot free memory: {error}");
        }
    }
}

pub(crate) fn no_room() -> Error {
    Error::new("vkAllocateMemory", vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)
}
