//! Suballocated buffers of words, and untimed transfers to fill and check them.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Context, Result};
use ash::vk;
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};

use super::Ash;
use crate::contender::{Output, POISON};

/// The most words that one untimed transfer moves.
const PIECE: usize = 4 << 20;

pub(crate) struct Buffer<'a> {
    ash: &'a Ash,
    pub(super) raw: vk::Buffer,
    words: usize,
    allocation: RefCell<Allocation>,
}

impl Ash {
    pub(crate) fn buffer_in(
        &self,
        location: MemoryLocation,
        words: usize,
    ) -> Result<Rc<Buffer<'_>>> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default().size(words as u64 * 4).usage(usage);
        // SAFETY: the new buffer is bound once, to memory that meets its requirements.
        unsafe {
            let raw = self.device.create_buffer(&info, None)?;
            let buffer = Buffer { ash: self, raw, words, allocation: RefCell::default() };
            let allocation = self.allocator.borrow_mut().allocate(&AllocationCreateDesc {
                name: "",
                requirements: self.device.get_buffer_memory_requirements(raw),
                location,
                linear: true,
                allocation_scheme: AllocationScheme::GpuAllocatorManaged,
            })?;
            let (memory, offset) = (allocation.memory(), allocation.offset());
            buffer.allocation.replace(allocation);
            self.device.bind_buffer_memory(raw, memory, offset)?;
            Ok(Rc::new(buffer))
        }
    }

    /// A device-local buffer.
    pub(crate) fn buffer(&self, words: usize) -> Result<Rc<Buffer<'_>>> {
        self.buffer_in(MemoryLocation::GpuOnly, words)
    }

    /// A device-local copy of `words`.
    pub(crate) fn upload(&self, words: &[u32]) -> Result<Rc<Buffer<'_>>> {
        let buffer = self.buffer(words.len())?;
        let staging = self.buffer_in(MemoryLocation::GpuToCpu, words.len().min(PIECE))?;
        for (index, piece) in words.chunks(PIECE).enumerate() {
            staging.write(piece)?;
            self.once(|rec| rec.copy((&staging, 0), (&buffer, index * PIECE), piece.len()))?;
        }
        Ok(buffer)
    }
}

impl Buffer<'_> {
    /// Writes the start of a host-visible buffer.
    pub(crate) fn write(&self, words: &[u32]) -> Result<()> {
        let mut allocation = self.allocation.borrow_mut();
        let mapped = allocation.mapped_slice_mut().context("the buffer is not mapped")?;
        mapped[..size_of_val(words)].copy_from_slice(bytemuck::cast_slice(words));
        Ok(())
    }

    /// Reads the start of a host-visible buffer.
    pub(crate) fn read(&self, words: &mut [u32]) -> Result<()> {
        let allocation = self.allocation.borrow();
        let mapped = allocation.mapped_slice().context("the buffer is not mapped")?;
        let bytes = bytemuck::cast_slice_mut(words);
        bytes.copy_from_slice(&mapped[..bytes.len()]);
        Ok(())
    }
}

impl Output for Rc<Buffer<'_>> {
    fn poison(&mut self) -> Result<()> {
        self.ash.once(|rec| rec.fill(self, POISON))
    }

    fn words(&self) -> Result<Vec<u32>> {
        let mut words = vec![0; self.words];
        let staging = self.ash.buffer_in(MemoryLocation::GpuToCpu, self.words.min(PIECE))?;
        for (index, piece) in words.chunks_mut(PIECE).enumerate() {
            self.ash.once(|rec| {
                rec.copy((self, index * PIECE), (&staging, 0), piece.len());
                rec.barrier(super::Stage::Transfer, super::Stage::Host);
            })?;
            staging.read(piece)?;
        }
        Ok(words)
    }
}

impl Drop for Buffer<'_> {
    fn drop(&mut self) {
        // SAFETY: the device is idle, and no `Bindings` holds the buffer any more.
        unsafe { self.ash.idle().destroy_buffer(self.raw, None) };
        // This fails only for another allocator's allocation.
        let _ = self.ash.allocator.borrow_mut().free(self.allocation.take());
    }
}
