//! Buffers.

use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage};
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
    address: Option<u64>,
    backing: Backing,
    pub(crate) device: Arc<Device>,
}

/// What a buffer is bound to.
#[derive(Debug)]
pub(crate) enum Backing {
    None,
    Own(Memory),
    /// A whole allocation, which others may have too.
    #[cfg_attr(not(unix), expect(dead_code, reason = "only Unix has file descriptors"))]
    Shared(vk::DeviceMemory),
    /// The buffer itself is someone else's.
    Foreign,
}

impl Buffer {
    /// The multiple of bytes at which mapped memory starts.
    pub const MAPPED_ALIGNMENT: usize = 64;

    pub(crate) const USAGE: Usage = Usage::from_raw(
        Usage::STORAGE_BUFFER.as_raw()
            | Usage::UNIFORM_BUFFER.as_raw()
            | Usage::INDIRECT_BUFFER.as_raw()
            | Usage::VERTEX_BUFFER.as_raw()
            | Usage::INDEX_BUFFER.as_raw()
            | Usage::TRANSFER_SRC.as_raw()
            | Usage::TRANSFER_DST.as_raw(),
    );

    /// Makes a buffer of `size` bytes, or of one byte for 0. Its contents are undefined.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) if there is no room, or no memory of that
    /// sort.
    pub fn new(device: &Arc<Device>, size: u64, location: Location) -> Result<Self> {
        let (buffer, needs) = Self::unbound(device, size, None)?;
        let memory = Memory::new(device, needs, location, Tenant::Buffer)?;
        // SAFETY: the memory meets the buffer's needs.
        unsafe { buffer.bound(Backing::Own(memory)) }
    }

    /// One that has no memory yet, and what that must be like. If it is shared, it is for the compute queue alone.
    pub(crate) fn unbound(
        device: &Arc<Device>,
        size: u64,
        shared_by: Option<vk::ExternalMemoryHandleTypeFlags>,
    ) -> Result<(Self, vk::MemoryRequirements)> {
        if size > device.info().limits.max_buffer_bytes {
            return Err(no_room());
        }
        let (size, (sharing, families)) = (size.max(1), device.sharing());
        let mut info = vk::BufferCreateInfo::default().size(size).usage(Self::USAGE);
        if device.info().has(Feature::DeviceAddress) {
            info.usage |= Usage::SHADER_DEVICE_ADDRESS;
        }
        let mut external =
            shared_by.map(|it| vk::ExternalMemoryBufferCreateInfo::default().handle_types(it));
        let info = match &mut external {
            Some(external) => info.push_next(external),
            None => info.sharing_mode(sharing).queue_family_indices(&families),
        };
        // SAFETY: `info` is valid, and its size within the limit.
        let raw =
            device.call("vkCreateBuffer", || unsafe { device.raw().create_buffer(&info, None) })?;
        let buffer =
            Self { raw, size, address: None, backing: Backing::None, device: device.clone() };
        // SAFETY: the buffer is alive.
        Ok((buffer, unsafe { device.raw().get_buffer_memory_requirements(raw) }))
    }

    /// # Safety
    ///
    /// It is [unbound](Self::unbound), and `backing` has memory that meets its needs.
    pub(crate) unsafe fn bound(mut self, backing: Backing) -> Result<Self> {
        self.backing = backing;
        let (memory, offset) = match &self.backing {
            Backing::Own(Memory { allocation, .. }) => {
                // SAFETY: the handle is only bound, within this allocation.
                (unsafe { allocation.memory() }, allocation.offset())
            }
            Backing::Shared(memory) => (*memory, 0),
            Backing::None | Backing::Foreign => return Ok(self),
        };
        let functions = self.device.raw();
        // SAFETY: the caller answers for the memory, which is freed only with the buffer.
        self.device.call("vkBindBufferMemory", || unsafe {
            functions.bind_buffer_memory(self.raw, memory, offset)
        })?;
        self.address = self.device.info().has(Feature::DeviceAddress).then(|| {
            let info = vk::BufferDeviceAddressInfo::default().buffer(self.raw);
            // SAFETY: the buffer has the usage for this, and memory that was allocated for it.
            unsafe { functions.get_buffer_device_address(&info) }
        });
        Ok(self)
    }

    /// Whether it has been exported or imported.
    pub fn is_shared(&self) -> bool {
        matches!(self.backing, Backing::Shared(_))
    }

    #[inline]
    fn memory(&self) -> Option<&Memory> {
        if let Backing::Own(memory) = &self.backing { Some(memory) } else { None }
    }

    /// Stands for the first `size` bytes of a buffer that its maker will destroy.
    ///
    /// # Safety
    ///
    /// `raw` is a buffer of `device` with memory bound, is that long, and is alive whenever this is
    /// used. Its usage and sharing allow what is done with it.
    pub unsafe fn from_raw(device: &Arc<Device>, raw: vk::Buffer, size: u64) -> Self {
        Self { raw, size, address: None, backing: Backing::Foreign, device: device.clone() }
    }

    /// The handle. It stays its maker's to destroy.
    pub fn raw(&self) -> vk::Buffer {
        self.raw
    }

    /// Its device address. All but those from [`Self::from_raw`] have one, if the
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
        self.memory()?.start
    }

    /// Whether it is mapped, and the host reads it at the speed of ordinary memory.
    pub fn is_cached(&self) -> bool {
        self.memory().is_some_and(|it| it.start.is_some() && it.kind.flags.contains(CACHED))
    }

    /// What must be flushed and invalidated, if it is in [`Location::Cached`] and not coherent.
    pub fn host_cache(&self) -> Option<&HostCache> {
        self.memory()?.cache.as_deref()
    }

    /// Names it for debugging tools.
    pub fn set_name(&mut self, name: &str) {
        // SAFETY: the buffer is alive, and access is exclusive.
        unsafe { self.device.set_name(self.raw, name) };
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if !matches!(self.backing, Backing::Foreign) {
            // SAFETY: `Device::submit` forbids a drop while the device may use the buffer.
            unsafe { self.device.raw().destroy_buffer(self.raw, None) };
        }
        if let Backing::Shared(memory) = self.backing {
            // SAFETY: its one buffer is gone.
            unsafe { self.device.raw().free_memory(memory, None) };
        }
    }
}
