//! Choosing a type of memory, and taking some from the allocator.

use std::sync::Arc;

use ash::vk;
use ash::vk::MemoryPropertyFlags as Flags;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};
use gpu_allocator::{AllocationError, MemoryLocation};

use crate::{Device, DeviceKind, Error, Result};

pub(crate) const MAPPED: Flags =
    Flags::from_raw(Flags::HOST_VISIBLE.as_raw() | Flags::HOST_COHERENT.as_raw());

/// Where a buffer's memory lies. All mapped memory is coherent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Location {
    /// On the device. It is mapped where the device shares the host's memory.
    Device,
    /// On the device and mapped, where [`Device::can_map`] says so. Host reads may be very slow.
    DeviceMapped,
    /// Mapped, for the host to write and the device to read.
    Upload,
    /// Mapped and if possible cached, for the device to write and the host to read.
    Readback,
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
        let (local, cached, none) = (Flags::DEVICE_LOCAL, Flags::HOST_CACHED, Flags::empty());
        let mapped_local = [(local | MAPPED | cached, none), (local | MAPPED, none)];
        let is_shared = || self.info().kind != DeviceKind::Discrete && self.can_map();
        // The flags to have and the flags to avoid, best first.
        let choices: &[_] = match location {
            Location::Device if is_shared() => &[mapped_local[0], mapped_local[1], (local, none)],
            Location::Device => &[(local, Flags::HOST_VISIBLE), (local, none)],
            Location::DeviceMapped => &mapped_local,
            Location::Upload => &[(MAPPED, local), (MAPPED, none)],
            Location::Readback => &[(MAPPED | cached, none), (MAPPED, local), (MAPPED, none)],
        };
        let exotic = Flags::PROTECTED | Flags::LAZILY_ALLOCATED | Flags::DEVICE_COHERENT_AMD;
        let types = self.adapter.memory.memory_types_as_slice();
        choices.iter().find_map(|&(with, without)| {
            (0..types.len()).find(|&index| {
                let flags = types[index].property_flags;
                allowed >> index & 1 == 1
                    && flags.contains(with)
                    && !flags.intersects(without | exotic)
            })
        })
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
    pub allocation: Allocation,
    device: Arc<Device>,
}

impl Memory {
    pub(crate) fn new(
        device: &Arc<Device>,
        mut requirements: vk::MemoryRequirements,
        location: Location,
        tenant: Tenant,
    ) -> Result<Self> {
        let index = device.memory_type(location, requirements.memory_type_bits);
        requirements.memory_type_bits = 1 << index.ok_or_else(no_room)?;
        requirements.alignment = requirements.alignment.max(crate::Buffer::MAPPED_ALIGNMENT as u64);
        let request = AllocationCreateDesc {
            name: "",
            requirements,
            location: MemoryLocation::Unknown,
            linear: tenant == Tenant::Buffer,
            allocation_scheme: AllocationScheme::GpuAllocatorManaged,
        };
        let allocation = device.call("vkAllocateMemory", || {
            device.allocator.lock().allocate(&request).map_err(|error| match error {
                AllocationError::OutOfMemory => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
                // The allocator passes other results on only as text. They too mean a shortage.
                _ => vk::Result::ERROR_OUT_OF_HOST_MEMORY,
            })
        })?;
        Ok(Self { allocation, device: device.clone() })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let freed = self.device.allocator.lock().free(std::mem::take(&mut self.allocation));
        if let Err(error) = freed {
            tracing::error!("cannot free memory: {error}");
        }
    }
}

pub(crate) fn no_room() -> Error {
    Error::new("vkAllocateMemory", vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)
}
