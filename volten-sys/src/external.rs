//! Memory and timeline semaphores that other devices, APIs and processes share, as opaque file descriptors.

use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd};
use std::sync::Arc;

use ash::{khr, vk};

use crate::buffer::Backing;
use crate::memory::no_room;
use crate::{Buffer, Device, Error, Feature, Location, Result, Timeline};

const MEMORY: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
const SEMAPHORE: vk::ExternalSemaphoreHandleTypeFlags =
    vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;

/// The size and the type of the dedicated allocation behind a shared buffer, which an import must repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExternalAllocation {
    /// Its size.
    pub bytes: u64,
    /// The index of Vulkan's memory type.
    pub memory_type: u32,
}

impl ExternalAllocation {
    /// One with these fields.
    pub fn new(bytes: u64, memory_type: u32) -> Self {
        Self { bytes, memory_type }
    }
}

fn require(device: &Device, feature: Feature) -> Result<()> {
    let lacks =
        || Error::Unsuitable { device: device.info().name.clone(), missing: feature.vulkan_name() };
    device.info().has(feature).then_some(()).ok_or_else(lacks)
}

impl Buffer {
    /// Makes a buffer with memory of its own, and a descriptor of that. Its contents are undefined, and only the
    /// compute queue may use it.
    ///
    /// # Errors
    ///
    /// If the device lacks [`Feature::ExternalMemory`], or memory or descriptors run out.
    pub fn export(device: &Arc<Device>, size: u64) -> Result<(Self, OwnedFd, ExternalAllocation)> {
        require(device, Feature::ExternalMemory)?;
        let (buffer, needs) = Self::unbound(device, size, Some(MEMORY))?;
        let kind = device
            .adapter
            .memory
            .choices(Location::Device, &needs)
            .first()
            .ok_or_else(no_room)?
            .index;
        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(MEMORY);
        // SAFETY: the type and the size meet the buffer's needs, and the device can export it.
        let memory =
            unsafe { buffer.allocate(ExternalAllocation::new(needs.size, kind), &mut export) }?;
        // SAFETY: the memory is new, and was made for it.
        let buffer = unsafe { buffer.bound(Backing::Shared(memory)) }?;
        let functions =
            khr::external_memory_fd::Device::new(device.adapter.instance.raw(), device.raw());
        let info = vk::MemoryGetFdInfoKHR::default().memory(memory).handle_type(MEMORY);
        // SAFETY: the memory was made for export, and each call returns a new descriptor.
        let fd = device.call("vkGetMemoryFdKHR", || unsafe {
            functions.get_memory_fd(&info).map(|it| OwnedFd::from_raw_fd(it))
        })?;
        Ok((buffer, fd, ExternalAllocation::new(needs.size, kind)))
    }

    /// Another buffer on the memory of an exported one. Only the compute queue may use it.
    ///
    /// # Errors
    ///
    /// If the device lacks [`Feature::ExternalMemory`], the driver refuses the descriptor, or memory runs out.
    ///
    /// # Safety
    ///
    /// The last three are those of one call of [`Self::export`], on a device with the same UUID and driver.
    pub unsafe fn import(
        device: &Arc<Device>,
        size: u64,
        fd: OwnedFd,
        allocation: ExternalAllocation,
    ) -> Result<Self> {
        require(device, Feature::ExternalMemory)?;
        let (buffer, _) = Self::unbound(device, size, Some(MEMORY))?;
        let mut import =
            vk::ImportMemoryFdInfoKHR::default().handle_type(MEMORY).fd(fd.as_raw_fd());
        // SAFETY: the caller answers for the allocation and the descriptor.
        let memory = unsafe { buffer.allocate(allocation, &mut import) }?;
        // The driver owns it now.
        _ = fd.into_raw_fd();
        // SAFETY: the memory is new, and was made for a buffer like this.
        unsafe { buffer.bound(Backing::Shared(memory)) }
    }

    /// # Safety
    ///
    /// The buffer is unbound, and `sharing` is valid for such an allocation.
    unsafe fn allocate(
        &self,
        ExternalAllocation { bytes: size, memory_type: kind }: ExternalAllocation,
        sharing: &mut impl vk::ExtendsMemoryAllocateInfo,
    ) -> Result<vk::DeviceMemory> {
        let mut dedicated = vk::MemoryDedicatedAllocateInfo::default().buffer(self.raw());
        let mut flags = vk::MemoryAllocateFlagsInfo::default();
        if self.device.info().has(Feature::DeviceAddress) {
            flags.flags = vk::MemoryAllocateFlags::DEVICE_ADDRESS;
        }
        let info = vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(kind);
        let info = info.push_next(&mut dedicated).push_next(&mut flags).push_next(sharing);
        // SAFETY: the caller answers for all that is not set here.
        self.device
            .call("vkAllocateMemory", || unsafe { self.device.raw().allocate_memory(&info, None) })
    }
}

impl Timeline {
    /// Makes one whose value is 0, and a descriptor of it.
    ///
    /// # Errors
    ///
    /// If the device lacks [`Feature::ExternalTimelines`], or memory or descriptors run out.
    pub fn export(device: &Arc<Device>) -> Result<(Self, OwnedFd)> {
        require(device, Feature::ExternalTimelines)?;
        let timeline = Self::shared_by(device, SEMAPHORE)?;
        let functions =
            khr::external_semaphore_fd::Device::new(device.adapter.instance.raw(), device.raw());
        let info = vk::SemaphoreGetFdInfoKHR::default()
            .semaphore(timeline.at(0).semaphore)
            .handle_type(SEMAPHORE);
        // SAFETY: it was made for export, and each call returns a new descriptor.
        let fd = device.call("vkGetSemaphoreFdKHR", || unsafe {
            functions.get_semaphore_fd(&info).map(|it| OwnedFd::from_raw_fd(it))
        })?;
        Ok((timeline, fd))
    }

    /// Another semaphore with the value of an exported one.
    ///
    /// # Errors
    ///
    /// If the device lacks [`Feature::ExternalTimelines`], the driver refuses the descriptor, or memory runs out.
    ///
    /// # Safety
    ///
    /// `fd` is the opaque descriptor of a timeline semaphore, from a device with the same UUID and driver.
    pub unsafe fn import(device: &Arc<Device>, fd: OwnedFd) -> Result<Self> {
        require(device, Feature::ExternalTimelines)?;
        let timeline = Self::new(device)?;
        let functions =
            khr::external_semaphore_fd::Device::new(device.adapter.instance.raw(), device.raw());
        let info = vk::ImportSemaphoreFdInfoKHR::default()
            .semaphore(timeline.at(0).semaphore)
            .handle_type(SEMAPHORE)
            .fd(fd.as_raw_fd());
        // SAFETY: nothing uses the semaphore, and the caller answers for the descriptor.
        let import = || unsafe { functions.import_semaphore_fd(&info) };
        device.call("vkImportSemaphoreFdKHR", import)?;
        // The driver owns it now.
        _ = fd.into_raw_fd();
        Ok(timeline)
    }
}

/// What a device of Vulkan 1.2 with these extensions can both export and import.
pub(crate) fn features(
    instance: &ash::Instance,
    device: vk::PhysicalDevice,
    extensions: &[&std::ffi::CStr],
) -> impl Iterator<Item = Feature> + use<> {
    let (mut memory, mut semaphore) =
        (vk::ExternalBufferProperties::default(), vk::ExternalSemaphoreProperties::default());
    let buffer =
        vk::PhysicalDeviceExternalBufferInfo::default().usage(Buffer::USAGE).handle_type(MEMORY);
    let mut kind =
        vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
    let timeline = vk::PhysicalDeviceExternalSemaphoreInfo::default()
        .handle_type(SEMAPHORE)
        .push_next(&mut kind);
    // SAFETY: the device is the instance's, and both structures are valid.
    unsafe {
        instance.get_physical_device_external_buffer_properties(device, &buffer, &mut memory);
        instance.get_physical_device_external_semaphore_properties(
            device,
            &timeline,
            &mut semaphore,
        );
    }
    use vk::{ExternalMemoryFeatureFlags as Memory, ExternalSemaphoreFeatureFlags as Semaphore};
    let shares_memory = memory
        .external_memory_properties
        .external_memory_features
        .contains(Memory::EXPORTABLE | Memory::IMPORTABLE);
    let shares_timelines = semaphore
        .external_semaphore_features
        .contains(Semaphore::EXPORTABLE | Semaphore::IMPORTABLE);
    [
        (shares_memory && extensions.contains(&khr::external_memory_fd::NAME))
            .then_some(Feature::ExternalMemory),
        (shares_timelines && extensions.contains(&khr::external_semaphore_fd::NAME))
            .then_some(Feature::ExternalTimelines),
    ]
    .into_iter()
    .flatten()
}
