//! `volten::interop`.

use std::any::Any;
use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use bytemuck::Pod;
use volten::interop::{
    ForeignDevice, ImageLayout, RawDevice, RawImage, Semaphore, adopt, lend_buffer, lend_image,
    reclaim_buffer, reclaim_image, signal, wait, with_device, wrap_buffer, wrap_image,
};
use volten::{Buffer, Feature, Format, Gpu, GpuBuilder, Image, Result};

signatures! {
    ForeignDevice::new: fn(RawDevice) -> ForeignDevice;
    {X: IntoIterator<Item = Feature>} ForeignDevice::features:
        fn(ForeignDevice, X) -> ForeignDevice;
    {X: Fn(&mut dyn FnMut()) + Send + Sync + 'static} ForeignDevice::queue_lock:
        fn(ForeignDevice, X) -> ForeignDevice;
    ForeignDevice::owner: fn(ForeignDevice, Arc<dyn Any + Send + Sync>) -> ForeignDevice;

    RawDevice::new: fn(u64, u64, u64, u64, u32) -> RawDevice;

    adopt: unsafe fn(GpuBuilder, ForeignDevice) -> Result<Gpu>;
    {T, X: FnOnce(RawDevice) -> T} with_device::<T>: fn(&Gpu, X) -> T;

    {T} lend_buffer::<T>: unsafe fn(&mut Buffer<T>) -> Result<u64>;
    lend_image: unsafe fn(&mut Image, ImageLayout) -> Result<RawImage>;
    {T} reclaim_buffer::<T>: unsafe fn(&mut Buffer<T>);
    reclaim_image: unsafe fn(&mut Image, ImageLayout);
    {T: Pod} wrap_buffer::<T>: unsafe fn(&Gpu, u64, usize) -> Result<Buffer<T>>;
    wrap_image: unsafe fn(&Gpu, u64, Format, [usize; 2], Option<ImageLayout>) -> Result<Image>;

    Semaphore::binary: fn(u64) -> Semaphore;
    Semaphore::timeline: fn(u64, u64) -> Semaphore;

    signal: unsafe fn(&Gpu, Semaphore) -> Result<()>;
    wait: unsafe fn(&Gpu, Semaphore) -> Result<()>;
}

fields! {
    RawDevice { instance: u64, physical_device: u64, device: u64, queue: u64, queue_family: u32 }
    RawImage { image: u64, view: u64 }
}

unit_variants! {
    ImageLayout {
        General, ShaderRead, TransferSource, TransferDestination, ColorAttachment, Present,
    }
}

traits! {
    ForeignDevice: Send, Sync, Unpin, Clone, Debug;

    RawDevice: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq;

    ImageLayout: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq;

    RawImage: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq;

    Semaphore: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq;
}
