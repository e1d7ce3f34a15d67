//! `volten::interop`.

use std::fmt::Debug;
use std::os::fd::OwnedFd;
use std::panic::{RefUnwindSafe, UnwindSafe};

use bytemuck::Pod;
use volten::interop::{MemoryInfo, Semaphore, Timeline, export_buffer, import_buffer};
use volten::{Buffer, Gpu, Result};

signatures! {
    MemoryInfo::to_bytes: fn(&MemoryInfo) -> Vec<u8>;
    MemoryInfo::from_bytes: fn(&[u8]) -> Result<MemoryInfo>;

    Timeline::export: fn(&Gpu) -> Result<(Timeline, OwnedFd)>;
    Timeline::import: unsafe fn(&Gpu, OwnedFd) -> Result<Timeline>;
    Timeline::at: fn(&Timeline, u64) -> Semaphore;

    {T: Pod} export_buffer::<T>: fn(&Gpu, usize) -> Result<(Buffer<T>, OwnedFd, MemoryInfo)>;
    {T: Pod} import_buffer::<T>: unsafe fn(&Gpu, OwnedFd, MemoryInfo) -> Result<Buffer<T>>;
}

fields! {
    MemoryInfo { device_uuid: [u8; 16], driver_uuid: [u8; 16], bytes: u64, allocation_bytes: u64,
        memory_type: u32 }
}

traits! {
    MemoryInfo: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq;
    Timeline: Send, Sync, Unpin, Debug;
}
