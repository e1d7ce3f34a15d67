//! Buffers.

use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk;
use volten_types::Feature;

use crate::memory::{CACHED, Memory, Tenant, no_room};
use crate::{Device, HostCache, Location, Result};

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

    /// Its length.
    #[inline]
    pub fn bytes(self) -> u64 {
        self.bytes
    }
}

/// A `VkBuffer` with its memory. It serves for storage, uniforms, transfers, indirect counts,
/// vertices and indices, on each of the device's queues.
#[derive(Debug)]
pub struct Buffer {
    raw: vk::Buffer,
    size: u64,
    is_foreign: bool,
    address: Option<u64>,
    memory: Option<Memory>,
    device: Arc<Device>,
}

impl Buffer {
    /// The multiple of bytes at which mapped memory starts.
    pub const MAPPED_ALIGNMENT: usize = 64;

    /// Makes a buffer of `size` bytes, or of one byte for 0. Its contents are undefined.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) if there is no room, or no memory of that
    /// sort.
    pub fn new(device: &Arc<Device>, size: u64, location: Location) -> Result<Self> {
        use vk::BufferUsageFlags as Usage;
        if size > device.info().limits.max_buffer_bytes {
            return Err(no_room());
        }
        let (size, (sharing, families)) = (size.max(1), device.sharing());
        let usage = Usage::STORAGE_BUFFER
            | Usage::UNIFORM_BUFFER
            | Usage::INDIRECT_BUFFER
            | Usage::VERTEX_BUFFER
            | Usage::INDEX_BUFFER
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        let is_addressed = device.info().has(Feature::DeviceAddress);
        let usage = if is_addressed { usage | Usage::SHADER_DEVICE_ADDRESS } else { usage };
        let info = vk::BufferCreateInfo::default().size(size).usage(usage);
        let info = info.sharing_mode(sharing).queue_family_indices(&families);
        let functions = device.raw();
        // SAFETY: `info` is valid, and its size within the limit.
        let raw =
            device.call("vkCreateBuffer", || unsafe { functions.create_buffer(&info, None) })?;
        let mut buffer = Self {
            raw,
            size,
            is_foreign: false,
            address: None,
            memory: None,
            device: device.clone(),
        };

        // SAFETY: the buffer is alive.
        let requirements = unsafe { functions.get_buffer_memory_requirements(raw) };
        let memory = Memory::new(device, requirements, location, Tenant::Buffer)?;
        let allocation = &buffer.memory.insert(memory).allocation;
        // SAFETY: the memory meets the buffer's requirements, and is freed only with the buffer.
        device.call("vkBindBufferMemory", || unsafe {
            functions.bind_buffer_memory(raw, allocation.memory(), allocation.offset())
        })?;
        buffer.address = is_addressed.then(|| {
            let info = vk::BufferDeviceAddressInfo::default().buffer(raw);
            // SAFETY: the buffer has the usage for this, and memory that was allocated for it.
            unsafe { functions.get_buffer_device_address(&info) }
        });
        Ok(buffer)
    }

    /// Stands for the first `size` bytes of a buffer that its maker will destroy.
    ///
    /// # Safety
    ///
    /// `raw` is a buffer of `device` with memory bound, is that long, and is alive whenever this is
    /// used. Its usage and sharing allow what is done with it.
    pub unsafe fn from_raw(device: &Arc<Device>, raw: vk::Buffer, size: u64) -> Self {
        Self { raw, size, is_foreign: true, address: None, memory: None, device: device.clone() }
    }

    /// The handle. It stays its maker's to destroy.
    pub fn raw(&self) -> vk::Buffer {
        self.raw
    }

    /// Its device address. Only a buffer from [`Self::new`] has one, if the
    /// device has [`Feature::DeviceAddress`].
    pub fn address(&self) -> Option<u64> {
        self.address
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
        self.memory.as_ref()?.start
    }

    /// Whether it is mapped, and the host reads it at the speed of ordinary memory.
    pub fn is_cached(&self) -> bool {
        self.memory.as_ref().is_some_and(|it| it.start.is_some() && it.kind.flags.contains(CACHED))
    }

    /// What must be flushed and invalidated, if it is in [`Location::Cached`] and not coherent.
    pub fn host_cache(&self) -> Option<&HostCache> {
        self.memory.as_ref()?.cache.as_deref()
    }

    /// Names it for debugging tools.
    pub fn set_name(&mut self, name: &str) {
        // SAFETY: the buffer is alive, and access is exclusive.
        unsafe { self.device.set_name(self.raw, name) };
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if !self.is_foreign {
            // SAFETY: `Device::submit` forbids a drop while the device may use the buffer.
            unsafe { self.device.raw().destroy_buffer(self.raw, None) };
        }
    }
}
