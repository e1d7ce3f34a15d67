//! Sharing memory and semaphores with CUDA, other `Gpu`s and other processes.

use std::mem::ManuallyDrop;
use std::os::fd::OwnedFd;

use bytemuck::Pod;
use volten_sys::ExternalAllocation;

use super::Semaphore;
use super::objects::whole_words;
use crate::error::{ArgumentProblem, Error, Result, here};
use crate::ir::{Memory, ResourceDesc};
use crate::report::Caller;
use crate::resource::buffer::Buffer;
use crate::resource::gpu::Gpu;

/// What an importer must know of shared memory, besides its file descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryInfo {
    /// The UUID of its device, as in [`DeviceInfo::uuid`](crate::DeviceInfo::uuid) and CUDA's
    /// `cuDeviceGetUuid`.
    pub device_uuid: [u8; 16],
    /// The UUID of its driver.
    pub driver_uuid: [u8; 16],
    /// The size of the buffer, which starts at offset 0.
    pub bytes: u64,
    /// The size of the allocation, which is a dedicated one.
    pub allocation_bytes: u64,
    /// The index of Vulkan's memory type.
    pub memory_type: u32,
}

/// The first byte of [`MemoryInfo::to_bytes`].
const VERSION: u8 = 1;

impl MemoryInfo {
    /// Its bytes, to send to another process. Later releases read them too.
    pub fn to_bytes(&self) -> Vec<u8> {
        let sizes = [self.bytes, self.allocation_bytes].map(u64::to_le_bytes);
        let kind = self.memory_type.to_le_bytes();
        [&[VERSION][..], &self.device_uuid, &self.driver_uuid, sizes.as_flattened(), &kind].concat()
    }

    /// The inverse of [`Self::to_bytes`].
    ///
    /// # Errors
    ///
    /// If the bytes are too few or too many, or come from a later release.
    #[track_caller]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        fn part<const N: usize>(bytes: &[u8], start: usize) -> [u8; N] {
            std::array::from_fn(|at| bytes[start + at])
        }
        if !matches!(bytes, [VERSION, fields @ ..] if fields.len() == 52) {
            let reason = "they are not what `MemoryInfo::to_bytes` returns in this release or an earlier one";
            return Err(Error::argument(
                "MemoryInfo::from_bytes",
                "bytes",
                ArgumentProblem::Type,
                reason,
            ));
        }
        Ok(Self {
            device_uuid: part(bytes, 1),
            driver_uuid: part(bytes, 17),
            bytes: u64::from_le_bytes(part(bytes, 33)),
            allocation_bytes: u64::from_le_bytes(part(bytes, 41)),
            memory_type: u32::from_le_bytes(part(bytes, 49)),
        })
    }
}

/// A new buffer of `len` zeros that others can import, with an opaque file descriptor of its memory.
///
/// This `Gpu` may use it until [`lend_buffer`](super::lend_buffer), and then the importers may until
/// [`reclaim_buffer`](super::reclaim_buffer). Its memory lives until all importers and the descriptor are
/// gone too, and is outside the `Gpu`'s budget.
///
/// # Errors
///
/// If the device lacks [`Feature::ExternalMemory`](crate::Feature::ExternalMemory), `T` has no size, the elements
/// are not a whole number of 4-byte words, memory runs out or the device is lost.
#[track_caller]
pub fn export_buffer<T: Pod>(gpu: &Gpu, len: usize) -> Result<(Buffer<T>, OwnedFd, MemoryInfo)> {
    here(|| {
        let (bytes, device) = (whole_words::<T>(len)?, gpu.device());
        let exported = volten_sys::Buffer::export(gpu.context().device(), bytes);
        let (raw, fd, allocation) = exported.map_err(Error::from_sys)?;
        let ExternalAllocation { bytes: allocation_bytes, memory_type, .. } = allocation;
        let mut buffer = adopt(gpu, raw, len)?;
        buffer.fill(T::zeroed())?;
        let (device_uuid, driver_uuid) = (device.uuid, device.driver_uuid);
        Ok((
            buffer,
            fd,
            MemoryInfo { device_uuid, driver_uuid, bytes, allocation_bytes, memory_type },
        ))
    })
}

/// A buffer on the memory that another `Gpu` has [exported](export_buffer), in this process or another.
///
/// # Errors
///
/// [`Error::NoDevice`] if `gpu` has another device or driver, or lacks
/// [`Feature::ExternalMemory`](crate::Feature::ExternalMemory). [`Error::Cast`] if the memory is not a whole number
/// of `T`s. Also if memory runs out or the device is lost.
///
/// # Safety
///
/// `fd` and `info` must come from the same export. The buffer must not be used until
/// [`reclaim_buffer`](super::reclaim_buffer), which must follow the exporter's
/// [`lend_buffer`](super::lend_buffer).
#[track_caller]
pub unsafe fn import_buffer<T: Pod>(gpu: &Gpu, fd: OwnedFd, info: MemoryInfo) -> Result<Buffer<T>> {
    here(|| {
        let (device, bytes, size, at) =
            (gpu.device(), info.bytes as usize, size_of::<T>(), Caller::default());
        if (device.uuid, device.driver_uuid) != (info.device_uuid, info.driver_uuid) {
            let reason = format!(
                "the memory is not that of {device}; open its own with `DeviceChoice::Uuid`, under the same driver"
            );
            return Err(Error::NoDevice { reason, at });
        }
        let len = bytes.checked_div(size).unwrap_or(0);
        if len * size != bytes {
            return Err(Error::Cast { bytes, name: std::any::type_name::<T>(), size, at });
        }
        let allocation = ExternalAllocation::new(info.allocation_bytes, info.memory_type);
        // SAFETY: the caller is responsible for the export, and the UUIDs agree.
        let raw = unsafe {
            volten_sys::Buffer::import(
                gpu.context().device(),
                whole_words::<T>(len)?,
                fd,
                allocation,
            )
        };
        adopt(gpu, raw.map_err(Error::from_sys)?, len)
    })
}

fn adopt<T: Pod>(gpu: &Gpu, raw: volten_sys::Buffer, len: usize) -> Result<Buffer<T>> {
    let desc = ResourceDesc::Bytes((len * size_of::<T>()) as u64);
    Ok(Buffer::from_memory(Memory::adopt(gpu, gpu.context().wrap_buffer(raw)?, desc), len.into()))
}

/// A timeline semaphore that others share. Its values go to [`signal`](super::signal) and [`wait`](super::wait).
///
/// Dropping it waits for its `Gpu`'s work so far. If that times out, it is leaked.
#[derive(Debug)]
pub struct Timeline {
    raw: ManuallyDrop<volten_sys::Timeline>,
    gpu: Gpu,
}

impl Timeline {
    /// A new semaphore whose value is 0, with an opaque file descriptor for it.
    ///
    /// # Errors
    ///
    /// If the device lacks [`Feature::ExternalTimelines`](crate::Feature::ExternalTimelines), or memory runs out.
    #[track_caller]
    pub fn export(gpu: &Gpu) -> Result<(Self, OwnedFd)> {
        let (raw, fd) =
            here(|| volten_sys::Timeline::export(gpu.context().device()).map_err(Error::from_sys))?;
        Ok((Self { raw: ManuallyDrop::new(raw), gpu: gpu.clone() }, fd))
    }

    /// Imports a semaphore from its file descriptor.
    ///
    /// # Errors
    ///
    /// If the device lacks [`Feature::ExternalTimelines`](crate::Feature::ExternalTimelines), the driver refuses
    /// the descriptor, or memory runs out.
    ///
    /// # Safety
    ///
    /// `fd` is the opaque descriptor of a Vulkan timeline semaphore, from the same device and driver.
    #[track_caller]
    pub unsafe fn import(gpu: &Gpu, fd: OwnedFd) -> Result<Self> {
        // SAFETY: the caller keeps the same contract.
        let raw = unsafe { volten_sys::Timeline::import(gpu.context().device(), fd) };
        let raw = here(|| raw.map_err(Error::from_sys))?;
        Ok(Self { raw: ManuallyDrop::new(raw), gpu: gpu.clone() })
    }

    /// The semaphore at this value, to signal or wait for. The values that are signalled must
    /// increase, whichever side signals them.
    pub fn at(&self, value: u64) -> Semaphore {
        Semaphore(self.raw.at(value))
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        if self.gpu.context().finishes() {
            // SAFETY: no work uses it, and this is its last use.
            unsafe { ManuallyDrop::drop(&mut self.raw) };
        }
    }
}
