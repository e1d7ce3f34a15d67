//! `Gpu` and its settings.

use std::fmt::Debug;
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;
use std::time::Duration;

use bytemuck::Pod;
use volten::debug::{Log, MemoryReport, Profiler};
use volten::{
    Args, Buffer, Completion, DeviceChoice, DeviceInfo, DeviceKind, DiskCache, Element, Error,
    Fallback, Finished, Format, Gpu, GpuBuilder, HostBuffer, Image, Kernel, Readable, Result,
    Slice, SliceMut, Stats, Until,
};

signatures! {
    DiskCache::new: fn() -> DiskCache;
    DiskCache::off: fn() -> DiskCache;
    {X: AsRef<Path>} DiskCache::folder: fn(DiskCache, X) -> DiskCache;
    DiskCache::max_bytes: fn(DiskCache, u64) -> DiskCache;
    DiskCache::install: fn(DiskCache);

    Completion::is_ready: fn(&Completion) -> Result<bool>;
    Completion::wait: fn(&Completion) -> Result<()>;
    Completion::wait_timeout: fn(&Completion, Duration) -> Result<()>;

    DeviceChoice::Index: fn(usize) -> DeviceChoice;
    DeviceChoice::Name: fn(String) -> DeviceChoice;
    DeviceChoice::Kind: fn(DeviceKind) -> DeviceChoice;

    Gpu::memory_report: fn(&Gpu) -> MemoryReport;
    Gpu::profiler: fn(&Gpu) -> Result<Profiler>;
    Gpu::new: fn() -> Result<Gpu>;
    Gpu::builder: fn() -> GpuBuilder;
    Gpu::devices: fn() -> Result<Vec<DeviceInfo>>;
    Gpu::device: fn(&Gpu) -> &DeviceInfo;
    {T: Pod} Gpu::upload::<T>: fn(&Gpu, &[T]) -> Result<Buffer<T>>;
    {T: Pod} Gpu::zeros::<T>: fn(&Gpu, usize) -> Result<Buffer<T>>;
    Gpu::image: fn(&Gpu, Format, [usize; 2]) -> Result<Image>;
    {T: Pod} Gpu::upload_image::<T>: fn(&Gpu, Format, [usize; 2], &[T]) -> Result<Image>;
    {T: Pod} Gpu::host_buffer::<T>: fn(&Gpu, usize) -> Result<HostBuffer<T>>;
    Gpu::run: fn(&Gpu, &Kernel, Args<'_>) -> Result<()>;
    {T: Element} Gpu::call::<T>: fn(&Gpu, &Kernel, Args<'_>) -> Result<Buffer<T>>;
    Gpu::call_image: fn(&Gpu, &Kernel, Args<'_>) -> Result<Image>;
    {'a, T: Pod, X: Into<Slice<'a, T>>, Y: Into<SliceMut<'a, T>>} Gpu::copy::<T>:
        fn(&Gpu, X, Y) -> Result<()>;
    {B: Readable} Gpu::read::<B>: fn(&Gpu, &B) -> Result<B::Host>;
    Gpu::flush: fn(&Gpu) -> Result<()>;
    Gpu::wait: fn(&Gpu) -> Result<()>;
    Gpu::wait_later: fn(&Gpu) -> Result<Completion>;
    Gpu::trim: fn(&Gpu) -> Result<()>;
    Gpu::take_log: fn(&Gpu) -> Result<Log>;
    Gpu::stats: fn(&Gpu) -> Stats;
    {S, T: Pod, X: FnMut(&[T]) -> bool, Y: FnMut(&S) -> Result<(S, Buffer<T>)>}
        Gpu::repeat_until::<S, T>: fn(&Gpu, S, Until<X>, Y) -> Result<Finished<S>>;

    {X: Into<DeviceChoice>} GpuBuilder::device: fn(GpuBuilder, X) -> GpuBuilder;
    GpuBuilder::memory_budget: fn(GpuBuilder, u64) -> GpuBuilder;
    GpuBuilder::wait_timeout: fn(GpuBuilder, Duration) -> GpuBuilder;
    GpuBuilder::spin: fn(GpuBuilder, Duration) -> GpuBuilder;
    GpuBuilder::validation: fn(GpuBuilder, bool) -> GpuBuilder;
    GpuBuilder::checked: fn(GpuBuilder, bool) -> GpuBuilder;
    GpuBuilder::logging: fn(GpuBuilder, u32) -> GpuBuilder;
    GpuBuilder::fallback: fn(GpuBuilder, Fallback) -> GpuBuilder;
    GpuBuilder::build: fn(GpuBuilder) -> Result<Gpu>;
}

fields! {
    Stats {
        dispatches: u64, barriers: u64, submissions: u64, recordings: u64, bytes_in_use: u64,
        bytes_reserved: u64, bytes_staging: u64, bytes_pinned: u64, pipelines: u64,
        validation_errors: u64,
    }
}

unit_variants! {
    DeviceChoice { Best }
    Fallback { Staging, DescriptorPools, StorageGuards, PortableAlgorithms }
}

variants! {
    DeviceChoice::Index { 0: usize }
    DeviceChoice::Name { 0: String }
    DeviceChoice::Kind { 0: DeviceKind }
}

traits! {
    DiskCache: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Debug, Default;

    Completion: Send, Sync, Unpin, Future<Output = std::result::Result<(), Error>>, Debug;

    DeviceChoice: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Debug, Default, PartialEq,
        Eq, From<usize>, From<DeviceKind>;
    {'a} DeviceChoice: From<&'a str>, From<&'a DeviceInfo>;

    Fallback: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq, Hash;

    Gpu: Send, Sync, Unpin, Clone, Debug;

    GpuBuilder: Send, Sync, Unpin, Clone, Default, Debug;

    Stats: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, Default, PartialEq, Eq;
}

const _: [DiskCache; 2] = [DiskCache::new(), DiskCache::off()];
