//! The rest of volten-sys.

use std::any::Any;
use std::convert::identity;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

use volten_sys::ash::vk;
use volten_sys::{
    Adapter, BindingKind, Buffer, Clock, CommandPool, Descriptor, Device, DeviceInfo,
    DeviceOptions, Edge, Encoder, Error, Features, Fence, ForeignDevice, Format, Image, Instance,
    InstanceOptions, Location, MessageHandler, Pipeline, PipelineCache, PipelineOptions, QueueKind,
    QueueLock, Result, Reuse, Rows, Sampler, Samplers, Signal, Span, Stage, Stages, Submission,
    Timeline, Timestamps, ash,
};

signatures! {
    Adapter::info: fn(&Adapter) -> &DeviceInfo;
    Adapter::instance: fn(&Adapter) -> &Arc<Instance>;
    Adapter::raw: fn(&Adapter) -> vk::PhysicalDevice;
    Adapter::is_suitable: fn(&Adapter) -> bool;
    Adapter::open: fn(&Adapter, DeviceOptions) -> Result<Arc<Device>>;

    Descriptor::NONE: Descriptor;
    Descriptor::storage_image: fn(Rows) -> Descriptor;
    Descriptor::sampled_image: fn(Rows, vk::Sampler) -> Descriptor;
    Descriptor::sampler: fn(vk::Sampler) -> Descriptor;

    Buffer::MAPPED_ALIGNMENT: usize;
    Buffer::new: fn(&Arc<Device>, u64, Location) -> Result<Buffer>;
    Buffer::from_raw: unsafe fn(&Arc<Device>, vk::Buffer, u64) -> Buffer;
    Buffer::raw: fn(&Buffer) -> vk::Buffer;
    Buffer::size: fn(&Buffer) -> u64;
    Buffer::span: fn(&Buffer, u64, u64) -> Span;
    Buffer::mapped: fn(&Buffer) -> Option<NonNull<u8>>;
    Buffer::is_cached: fn(&Buffer) -> bool;
    Buffer::set_name: fn(&mut Buffer, &str);

    Span::part: fn(Span, u64, u64) -> Span;
    Span::bytes: fn(Span) -> u64;

    CommandPool::new: fn(&Arc<Device>, QueueKind) -> Result<CommandPool>;
    CommandPool::begin: fn(&mut CommandPool, Reuse) -> Result<Encoder<'_>>;
    CommandPool::reset: fn(&mut CommandPool) -> Result<()>;

    Device::adopt: unsafe fn(ForeignDevice, DeviceOptions) -> Result<Arc<Device>>;
    Device::info: fn(&Device) -> &DeviceInfo;
    Device::adapter: fn(&Device) -> &Adapter;
    Device::raw: fn(&Device) -> &ash::Device;
    Device::allocated_bytes: fn(&Device) -> u64;
    Device::cache_identity: fn(&Device) -> &[u8];
    Device::is_lost: fn(&Device) -> bool;
    Device::can_map: fn(&Device) -> bool;
    Device::submit: unsafe fn(&Device, QueueKind, Submission<'_>, &Fence) -> Result<()>;
    Device::wait_idle: fn(&Device) -> Result<()>;
    {T, X: FnOnce(vk::Queue) -> T} Device::with_queue::<T>: fn(&Device, QueueKind, X) -> T;
    Device::has_transfer_queue: fn(&Device) -> bool;
    Device::queue_family: fn(&Device, QueueKind) -> u32;
    Device::clock: fn(&Device, QueueKind) -> Option<Clock>;

    {'a} Encoder::raw: fn(&mut Encoder<'a>) -> vk::CommandBuffer;
    {'a} Encoder::barrier: unsafe fn(&mut Encoder<'a>, Stages, Stages);
    {'a} Encoder::full_barrier: unsafe fn(&mut Encoder<'a>, Option<(Rows, [vk::ImageLayout; 2])>);
    {'a} Encoder::set_pipeline: unsafe fn(&mut Encoder<'a>, &Pipeline);
    {'a} Encoder::set_bindings: unsafe fn(&mut Encoder<'a>, &Pipeline, &[Descriptor]) -> Result<()>;
    {'a} Encoder::set_push_constants: unsafe fn(&mut Encoder<'a>, &Pipeline, &[u8]);
    {'a} Encoder::dispatch: unsafe fn(&mut Encoder<'a>, [u32; 3]);
    {'a} Encoder::dispatch_indirect: unsafe fn(&mut Encoder<'a>, Span);
    {'a} Encoder::copy: unsafe fn(&mut Encoder<'a>, Span, Span);
    {'a} Encoder::copy_to_image: unsafe fn(&mut Encoder<'a>, Span, Rows);
    {'a} Encoder::copy_from_image: unsafe fn(&mut Encoder<'a>, Rows, Span);
    {'a} Encoder::copy_image: unsafe fn(&mut Encoder<'a>, Rows, Rows);
    {'a} Encoder::clear: unsafe fn(&mut Encoder<'a>, Rows, [f32; 4]);
    {'a} Encoder::fill: unsafe fn(&mut Encoder<'a>, Span, u32);
    {'a} Encoder::end: fn(Encoder<'a>) -> Result<vk::CommandBuffer>;
    {'a} Encoder::timestamp: unsafe fn(&mut Encoder<'a>, &Timestamps, u32);

    {T, E} identity: fn(Result<T, E>) -> std::result::Result<T, E>;

    Fence::new: fn(&Arc<Device>) -> Result<Fence>;
    Fence::raw: fn(&Fence) -> vk::Fence;
    Fence::is_signalled: fn(&Fence) -> Result<bool>;
    Fence::wait: fn(&Fence, Duration) -> Result<bool>;
    Fence::reset: fn(&mut Fence) -> Result<()>;

    Image::new: fn(&Arc<Device>, Format, [u32; 2]) -> Result<Image>;
    Image::from_raw: unsafe fn(&Arc<Device>, vk::Image, Format, [u32; 2]) -> Result<Image>;
    Image::raw: fn(&Image) -> vk::Image;
    Image::raw_view: fn(&Image) -> vk::ImageView;
    Image::set_name: fn(&mut Image, &str);
    Image::format: fn(&Image) -> Format;
    Image::size: fn(&Image) -> [u32; 2];
    Image::rows: fn(&Image) -> Rows;

    Rows::row_bytes: fn(Rows) -> u64;
    Rows::bytes: fn(Rows) -> u64;
    Rows::part: fn(Rows, u64, u64) -> Rows;

    Instance::new: fn(InstanceOptions) -> Result<Arc<Instance>>;
    Instance::adapters: fn(&Arc<Instance>) -> Result<Vec<Adapter>>;
    Instance::entry: fn(&Instance) -> &ash::Entry;
    Instance::raw: fn(&Instance) -> &ash::Instance;

    InstanceOptions::validate: unsafe fn(&mut InstanceOptions, MessageHandler);

    Pipeline::new: unsafe fn(&Arc<Device>, &[u32], PipelineOptions<'_>) -> Result<Pipeline>;
    Pipeline::raw: fn(&Pipeline) -> vk::Pipeline;
    Pipeline::name: fn(&Pipeline) -> &Arc<str>;
    Pipeline::bindings: fn(&Pipeline) -> &[BindingKind];

    PipelineCache::new: unsafe fn(&Arc<Device>, &[u8]) -> Result<PipelineCache>;
    PipelineCache::data: fn(&PipelineCache) -> Result<Vec<u8>>;

    identity: fn(QueueLock) -> Arc<dyn Fn(&mut dyn FnMut()) + Send + Sync>;

    {'a} Submission::of: fn(&'a [vk::CommandBuffer]) -> Submission<'a>;

    Sampler::NEAREST: Sampler;
    Sampler::LINEAR: Sampler;
    Sampler::edge: fn(Sampler, Edge) -> Sampler;
    Sampler::is_linear: fn(Sampler) -> bool;

    Samplers::new: fn(&Arc<Device>) -> Result<Samplers>;
    Samplers::raw: fn(&Samplers, Sampler) -> vk::Sampler;

    Signal::binary: fn(vk::Semaphore) -> Signal;
    Signal::timeline: fn(vk::Semaphore, u64) -> Signal;

    Timeline::new: fn(&Arc<Device>) -> Result<Timeline>;
    Timeline::at: fn(&Timeline, u64) -> Signal;

    Stage::ALL: &[Stage];

    Stages::is_empty: fn(Stages) -> bool;
    Stages::contains: fn(Stages, Stage) -> bool;
    {X: Into<Stages>} Stages::insert: fn(&mut Stages, X);

    Timestamps::new: fn(&Arc<Device>, u32) -> Result<Timestamps>;
    Timestamps::read: fn(&Timestamps) -> Result<Vec<u64>>;

    identity: fn(MessageHandler) -> Arc<dyn Fn(&str) + Send + Sync>;
}

fields! {
    ForeignDevice {
        instance: vk::Instance, physical_device: vk::PhysicalDevice, device: vk::Device,
        queue: vk::Queue, queue_family: u32, queue_lock: Option<QueueLock>, features: Features,
        owner: Option<Arc<dyn Any + Send + Sync>>,
    }
    DeviceOptions { without: Features, max_chunk_bytes: u64 }
    {'a} PipelineOptions<'a> {
        name: &'a str, bindings: &'a [BindingKind], push_constant_bytes: u32, full_subgroups: bool,
        cache: Option<&'a PipelineCache>,
    }
    {'a} Submission<'a> {
        commands: &'a [vk::CommandBuffer], waits: &'a [Signal], signals: &'a [Signal],
    }
    Clock { period: f32, bits: u32 }
}

unit_variants! {
    BindingKind { Storage, Uniform, StorageImage, SampledImage, CombinedImage, Sampler, Vacant }
    Reuse { Once, Often }
    Error { NoDriver, NoValidationLayer, DeviceLost }
    Location { Device, DeviceMapped, Upload, Readback }
    QueueKind { Compute, Transfer }
    Stage { Compute, Transfer, Indirect, Host }
}

variants! {
    Error::NoLoader { reason: String }
    Error::Unsuitable { device: String, missing: &'static str }
    Error::OutOfMemory { call: &'static str, result: vk::Result }
    Error::Vulkan { call: &'static str, result: vk::Result }
}

traits! {
    Adapter: Send, Sync, Unpin, Clone, Debug;

    ForeignDevice: Send, Sync, Unpin, Clone, Default, Debug;

    BindingKind:
        Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq, Hash;

    Descriptor: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq,
        From<Span>;

    Buffer: Send, Sync, Unpin, Debug;

    Span: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq;

    CommandPool: Send, Sync, Unpin, Debug;

    Reuse: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq;

    Device: Send, Sync, Unpin, Debug;

    DeviceOptions: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, Default;

    {'a} Encoder<'a>: Send, Sync, Unpin, Debug;

    Error: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Debug, PartialEq, Eq,
        std::error::Error, Display;

    Fence: Send, Sync, Unpin, Debug;

    Image: Send, Sync, Unpin, Debug;

    Rows: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq;

    Instance: Send, Sync, Unpin, Debug;

    InstanceOptions: Send, Sync, Unpin, Clone, Default, Debug;

    Location: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq, Hash;

    Pipeline: Send, Sync, Unpin, Debug;

    PipelineCache: Send, Sync, Unpin, Debug;

    {'a} PipelineOptions<'a>: Send, Sync, Unpin, Clone, Copy, Debug, Default;

    QueueKind: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq;

    {'a} Submission<'a>: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, Default;

    Sampler: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq, Hash;

    Samplers: Send, Sync, Unpin, Debug;

    Signal: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq;

    Timeline: Send, Sync, Unpin, Debug;

    Stage: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq, Hash;
    Stages: From<Stage>;

    Stages: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Default, PartialEq, Eq, Hash,
        Debug;

    Clock: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq;

    Timestamps: Send, Sync, Unpin, Debug;
}

fn stages(stages: Stages) -> impl Iterator<Item = Stage> + Clone {
    stages.iter()
}

const _: bool = Sampler::LINEAR.edge(Edge::Zero).is_linear();

fn default_error<T>(result: Result<T>) -> Result<T, Error> {
    result
}
