//! `volten-sys`.

use std::fmt::Debug;
use std::os::fd::OwnedFd;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use volten_sys::{
    Adapter, Buffer, Device, Edge, Encoder, Error, ExternalAllocation, HostCache, Image, ImageDesc,
    Location, PipelineOptions, Result, Rows, Sampler, Span, Timeline,
};

signatures! {
    Adapter::check: fn(&Adapter) -> Result<()>;

    Buffer::is_shared: fn(&Buffer) -> bool;
    Buffer::address: fn(&Buffer) -> Option<u64>;
    Buffer::host_cache: fn(&Buffer) -> Option<&HostCache>;
    Buffer::export: fn(&Arc<Device>, u64) -> Result<(Buffer, OwnedFd, ExternalAllocation)>;
    Buffer::import: unsafe fn(&Arc<Device>, u64, OwnedFd, ExternalAllocation) -> Result<Buffer>;

    Device::max_sized_subgroups: fn(&Device) -> u32;
    Device::has_faster_readback: fn(&Device) -> bool;
    Device::transfer_queue_takes_images: fn(&Device) -> bool;

    {'a} Encoder::release: unsafe fn(&mut Encoder<'a>, Span);
    {'a} Encoder::acquire: unsafe fn(&mut Encoder<'a>, Span);
    {'a} Encoder::clear_to_bits: unsafe fn(&mut Encoder<'a>, Rows, [u32; 4]);

    ExternalAllocation::new: fn(u64, u32) -> ExternalAllocation;

    Image::with_desc: fn(&Arc<Device>, ImageDesc) -> Result<Image>;
    Image::desc: fn(&Image) -> ImageDesc;
    Image::level: fn(&Image, usize) -> Rows;

    HostCache::flush: unsafe fn(&HostCache, u64) -> Result<()>;
    HostCache::invalidate: unsafe fn(&HostCache, u64) -> Result<()>;

    Sampler::address_mode: fn(Sampler) -> Edge;

    Timeline::export: fn(&Arc<Device>) -> Result<(Timeline, OwnedFd)>;
    Timeline::import: unsafe fn(&Arc<Device>, OwnedFd) -> Result<Timeline>;

    std::convert::identity: fn(volten_sys::Dimension) -> volten::Dimension;

    std::convert::identity: fn(volten_sys::ImageDesc) -> volten::ImageDesc;
}

fields! {
    ExternalAllocation { bytes: u64, memory_type: u32 }
    {'a} PipelineOptions<'a> { subgroup_size: Option<u32> }
}

unit_variants! {
    Error { OutOfDate, SurfaceLost }
    Location { Cached }
}

variants! {
    Error::CannotPresent { reason: &'static str }
}

traits! {
    ExternalAllocation: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug,
        PartialEq, Eq;
    HostCache: Send, Sync, Unpin, Clone, Debug;
}
