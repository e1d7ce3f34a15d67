//! Entry points for an application's own Vulkan code.
//!
//! Handles are plain `u64`s, as ash's `Handle::as_raw` returns them, so any binding of any version
//! serves. volten cannot check them, which is why these functions are `unsafe`.
//!
//! - [`adopt`] puts a `Gpu` on the application's device, and [`with_device`] shows volten's own.
//! - [`lend_buffer`] and [`lend_image`] hand an object out, and [`reclaim_buffer`] and
//!   [`reclaim_image`] take it back.
//! - [`wrap_buffer`] and [`wrap_image`] take the application's objects in.
//! - [`signal`] and [`wait`] order volten's work against other queues.
//! - On Unix, `export_buffer`, `import_buffer` and `Timeline` share memory and order with CUDA and other processes.
//!
//! On volten's queue, the order of submission is enough: lending and reclaiming bring their own
//! barriers. Work on another queue needs semaphores as well. volten never transfers ownership between
//! queue families, so that queue must be of the same family unless the object is shared concurrently.

mod device;
#[cfg(unix)]
mod external;
mod objects;

use volten_sys::Signal;
use volten_sys::ash::vk::{self, Handle};

use crate::error::{Result, here};
use crate::resource::gpu::Gpu;

pub use device::{ForeignDevice, RawDevice, adopt, with_device};
#[cfg(unix)]
pub use external::{MemoryInfo, Timeline, export_buffer, import_buffer};
pub use objects::{
    ImageLayout, RawImage, lend_buffer, lend_image, reclaim_buffer, reclaim_image, wrap_buffer,
    wrap_image,
};

/// A `VkSemaphore`, with its value if it is a timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Semaphore(Signal);

impl Semaphore {
    /// A binary semaphore.
    pub fn binary(handle: u64) -> Self {
        Self(Signal::binary(vk::Semaphore::from_raw(handle)))
    }

    /// A value of a timeline semaphore.
    pub fn timeline(handle: u64, value: u64) -> Self {
        Self(Signal::timeline(vk::Semaphore::from_raw(handle), value))
    }
}

/// Submits what is queued, and signals `semaphore` when all of it has finished.
///
/// # Errors
///
/// If memory runs out or the device is lost. The semaphore is then not signalled.
///
/// # Safety
///
/// It is a semaphore of this device that may be signalled now, and lives until it has been.
#[track_caller]
pub unsafe fn signal(gpu: &Gpu, semaphore: Semaphore) -> Result<()> {
    here(|| gpu.context().signal(semaphore.0))
}

/// Makes later work wait for `semaphore`, on the device. Call it before reclaiming or wrapping what
/// the semaphore guards.
///
/// # Errors
///
/// If memory runs out or the device is lost. Nothing waits then.
///
/// # Safety
///
/// It is a semaphore of this device that may be waited on now, and lives until a later
/// [`Gpu::wait`] has returned.
#[track_caller]
pub unsafe fn wait(gpu: &Gpu, semaphore: Semaphore) -> Result<()> {
    here(|| gpu.context().wait_on(semaphore.0))
}
