//! Keeping the host's caches in step with memory that is not coherent.

use std::sync::Arc;

use ash::vk;

#[cfg(feature = "faults")]
use crate::imitation::StaleCopy;
use crate::{Device, Result};

/// The host's cache of a buffer that is not coherent. It does not keep the buffer alive.
#[derive(Clone, Debug)]
pub struct HostCache {
    pub(super) device: Arc<Device>,
    pub(super) memory: vk::DeviceMemory,
    /// Both are whole atoms, which no other buffer shares.
    pub(super) offset: u64,
    pub(super) size: u64,
    #[cfg(feature = "faults")]
    pub(super) stale: Option<Arc<StaleCopy>>,
}

impl HostCache {
    /// Lets later submissions see what the host wrote to the first `bytes` bytes.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    ///
    /// # Safety
    ///
    /// The buffer is alive, and nothing writes to it meanwhile.
    pub unsafe fn flush(&self, bytes: u64) -> Result<()> {
        let range = self.range(bytes);
        // SAFETY: the memory is mapped, and the range is whole atoms inside it.
        self.device.call("vkFlushMappedMemoryRanges", || unsafe {
            self.device.raw().flush_mapped_memory_ranges(&[range])
        })?;
        #[cfg(feature = "faults")]
        if let Some(stale) = &self.stale {
            // SAFETY: the caller keeps the same contract.
            unsafe { stale.flush(range.size as usize) };
        }
        Ok(())
    }

    /// Lets the host see what the device wrote to the first `bytes` bytes. What the host wrote and
    /// did not flush may be lost.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    ///
    /// # Safety
    ///
    /// The buffer is alive, the device's writes have passed a barrier to the host and been waited
    /// for, and nothing touches it meanwhile.
    pub unsafe fn invalidate(&self, bytes: u64) -> Result<()> {
        let range = self.range(bytes);
        // SAFETY: the memory is mapped, and the range is whole atoms inside it.
        self.device.call("vkInvalidateMappedMemoryRanges", || unsafe {
            self.device.raw().invalidate_mapped_memory_ranges(&[range])
        })?;
        #[cfg(feature = "faults")]
        if let Some(stale) = &self.stale {
            // SAFETY: the caller keeps the same contract.
            unsafe { stale.invalidate(range.size as usize) };
        }
        Ok(())
    }

    fn range(&self, bytes: u64) -> vk::MappedMemoryRange<'static> {
        let size = bytes.clamp(1, self.size).next_multiple_of(self.device.adapter.memory.atom);
        vk::MappedMemoryRange::default().memory(self.memory).offset(self.offset).size(size)
    }
}
