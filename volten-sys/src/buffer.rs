//! Buffers and the memory behind them.

use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk;
use ash::vk::MemoryPropertyFlags as Flags;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};
use gpu_allocator::{AllocationError, MemoryLocation};

use crate::{Device, Error, Result};

const MAPPED: Flags = Flags::from_raw(Flags::HOST_VISIBLE.as_raw() | Flags::HOST_COHERENT.as_raw());

/// Where a buffer's memory lies. All mapped memory is coherent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Location {
    /// On the device. It is mapped only if all of the device's memory is.
    Device,
    /// On the device and mapped, where [`Device::can_map`] says so. Host reads may be very slow.
    DeviceMapped,
    /// Mapped, for the host to write and the device to read.
    Upload,
    /// Mapped and if possible cached, for the device to write and the host to read.
    Readback,
}

impl Location {
    /// The flags to have and the flags to avoid, best first.
    fn choices(self) -> Vec<(Flags, Flags)> {
        let (local, cached, none) = (Flags::DEVICE_LOCAL, Flags::HOST_CACHED, Flags::empty());
        match self {
            Self::Device => {
                vec![(local, Flags::HOST_VISIBLE), (local | MAPPED | cached, none), (local, none)]
            }
            Self::DeviceMapped => vec![(local | MAPPED | cached, none), (local | MAPPED, none)],
            Self::Upload => vec![(MAPPED, local), (MAPPED, none)],
            Self::Readback => vec![(MAPPED | cached, none), (MAPPED, local), (MAPPED, none)],
        }
    }
}

impl Device {
    /// Whether the host can map most of the device's own memory, as [`Location::DeviceMapped`]
    /// needs. A small window does not count.
    pub fn can_map(&self) -> bool {
        let memory = &self.adapter.memory;
        self.memory_type(Location::DeviceMapped, u32::MAX).is_some_and(|index| {
            let heap = memory.memory_types[index].heap_index as usize;
            memory.memory_heaps[heap].size >= self.info().limits.memory_bytes / 2
        })
    }

    fn memory_type(&self, location: Location, allowed: u32) -> Option<usize> {
        let exotic = Flags::PROTECTED | Flags::LAZILY_ALLOCATED | Flags::DEVICE_COHERENT_AMD;
        let types = self.adapter.memory.memory_types_as_slice();
        location.choices().into_iter().find_map(|(with, without)| {
            (0..types.len()).find(|&index| {
                let flags = types[index].property_flags;
                allowed >> index & 1 == 1
                    && flags.contains(with)
                    && !flags.intersects(without | exotic)
            })
        })
    }
}

/// A range of bytes in a buffer, as commands and descriptors take it. It keeps nothing alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)] // The layout of `VkDescriptorBufferInfo`.
pub struct Span {
    pub(crate) buffer: vk::Buffer,
    pub(crate) offset: u64,
    pub(crate) bytes: u64,
}

impl Span {
    /// The `bytes` bytes from `offset` on.
    ///
    /// # Panics
    ///
    /// If they are not all inside it.
    #[inline]
    pub fn part(self, offset: u64, bytes: u64) -> Self {
        assert!(offset <= self.bytes && bytes <= self.bytes - offset, "a span out of bounds");
        Self { offset: self.offset + offset, bytes, ..self }
    }
}

/// A `VkBuffer` with its memory. It serves for storage, uniforms, transfers and indirect counts,
/// on each of the device's queues.
#[derive(Debug)]
pub struct Buffer {
    raw: vk::Buffer,
    size: u64,
    allocation: Allocation,
    device: Arc<Device>,
}

impl Buffer {
    /// Makes a buffer of `size` bytes, or of one byte for 0. Its contents are undefined.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if there is no room, or no memory of that sort.
    pub fn new(device: &Arc<Device>, size: u64, location: Location) -> Result<Self> {
        use vk::BufferUsageFlags as Usage;
        let no_room = || Error::new("vkAllocateMemory", vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        if size > device.info().limits.max_buffer_bytes {
            return Err(no_room());
        }
        let size = size.max(1);
        let families: Vec<_> = device.queues.iter().map(|queue| queue.family).collect();
        let mut info = vk::BufferCreateInfo::default().size(size).usage(
            Usage::STORAGE_BUFFER
                | Usage::UNIFORM_BUFFER
                | Usage::INDIRECT_BUFFER
                | Usage::TRANSFER_SRC
                | Usage::TRANSFER_DST,
        );
        if families.len() > 1 {
            info = info.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(&families);
        }
        let functions = device.raw();
        // SAFETY: `info` is valid, and its size within the limit.
        let raw =
            device.call("vkCreateBuffer", || unsafe { functions.create_buffer(&info, None) })?;
        let mut buffer =
            Self { raw, size, allocation: Allocation::default(), device: device.clone() };

        // SAFETY: the buffer is alive.
        let mut requirements = unsafe { functions.get_buffer_memory_requirements(raw) };
        let index =
            device.memory_type(location, requirements.memory_type_bits).ok_or_else(no_room)?;
        requirements.memory_type_bits = 1 << index;
        let request = AllocationCreateDesc {
            name: "",
            requirements,
            location: MemoryLocation::Unknown,
            linear: true,
            allocation_scheme: AllocationScheme::GpuAllocatorManaged,
        };
        buffer.allocation = device.call("vkAllocateMemory", || {
            device.allocator.lock().allocate(&request).map_err(|error| match error {
                AllocationError::OutOfMemory => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
                // The allocator passes other results on only as text. They too mean a shortage.
                _ => vk::Result::ERROR_OUT_OF_HOST_MEMORY,
            })
        })?;
        let allocation = &buffer.allocation;
        // SAFETY: the memory meets the buffer's requirements, and is freed only with the buffer.
        device.call("vkBindBufferMemory", || unsafe {
            functions.bind_buffer_memory(raw, allocation.memory(), allocation.offset())
        })?;
        Ok(buffer)
    }

    /// The handle. It stays this object's to destroy.
    pub fn raw(&self) -> vk::Buffer {
        self.raw
    }

    /// Its size in bytes.
    #[inline]
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The `bytes` bytes from `offset` on.
    ///
    /// # Panics
    ///
    /// If they are not all inside the buffer.
    #[inline]
    pub fn span(&self, offset: u64, bytes: u64) -> Span {
        Span { buffer: self.raw, offset: 0, bytes: self.size }.part(offset, bytes)
    }

    /// Its first byte, if the host can reach it. The pointer is good until the buffer is dropped.
    #[inline]
    pub fn mapped(&self) -> Option<NonNull<u8>> {
        let coherent = self.allocation.memory_properties().contains(MAPPED);
        self.allocation.mapped_ptr().filter(|_| coherent).map(NonNull::cast)
    }

    /// Whether it is mapped, and the host reads it at the speed of ordinary memory.
    pub fn is_cached(&self) -> bool {
        self.allocation.memory_properties().contains(MAPPED | Flags::HOST_CACHED)
    }

    /// Names it for debugging tools.
    pub fn set_name(&mut self, name: &str) {
        // SAFETY: the buffer is alive, and access is exclusive.
        unsafe { self.device.set_name(self.raw, name) };
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: `Device::submit` forbids a drop while the device may use the buffer.
        unsafe { self.device.raw().destroy_buffer(self.raw, None) };
        let freed = self.device.allocator.lock().free(std::mem::take(&mut self.allocation));
        if let Err(error) = freed {
            tracing::error!("cannot free a buffer's memory: {error}");
        }
    }
}
