//! Sharing a device.

use std::any::Any;
use std::sync::Arc;

use volten_sys::ash::vk::Handle;
use volten_sys::{Device, QueueKind};
use volten_types::Feature;

use crate::error::{Result, here};
use crate::resource::gpu::{Gpu, GpuBuilder};

/// The handles of a device and of one of its queues.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RawDevice {
    /// A `VkInstance` of Vulkan 1.2 or later, from the system's loader.
    pub instance: u64,
    /// One of its `VkPhysicalDevice`s.
    pub physical_device: u64,
    /// A `VkDevice` made from that.
    pub device: u64,
    /// A `VkQueue` of it that supports compute.
    pub queue: u64,
    /// The index of that queue's family.
    pub queue_family: u32,
}

impl RawDevice {
    /// Makes one from its fields, in their order.
    pub fn new(
        instance: u64,
        physical_device: u64,
        device: u64,
        queue: u64,
        queue_family: u32,
    ) -> Self {
        Self { instance, physical_device, device, queue, queue_family }
    }
}

/// An application's device, for [`adopt`].
#[derive(Clone, Debug)]
#[must_use = "it does nothing until it is adopted"]
pub struct ForeignDevice(volten_sys::ForeignDevice);

impl ForeignDevice {
    /// A device with no optional feature on, whose queue only volten uses.
    pub fn new(raw: RawDevice) -> Self {
        let mut device = volten_sys::ForeignDevice::default();
        device.instance = Handle::from_raw(raw.instance);
        device.physical_device = Handle::from_raw(raw.physical_device);
        device.device = Handle::from_raw(raw.device);
        device.queue = Handle::from_raw(raw.queue);
        device.queue_family = raw.queue_family;
        Self(device)
    }

    /// Names the features that the device was created with, each along with its extension.
    /// [`Feature::vulkan_name`] returns their names in Vulkan. volten uses no other features,
    /// except subgroups, which need no enabling.
    pub fn features(mut self, enabled: impl IntoIterator<Item = Feature>) -> Self {
        self.0.features.extend(enabled);
        self
    }

    /// Sets the application's lock for the queue. It is a function that takes the lock, calls its
    /// argument once, and unlocks: `move |work| { let _held = lock.lock(); work() }`.
    ///
    /// volten takes it to submit, so never call volten while holding it. Dropping is fine, except
    /// for the last owner of the `Gpu`.
    pub fn queue_lock(mut self, lock: impl Fn(&mut dyn FnMut()) + Send + Sync + 'static) -> Self {
        self.0.queue_lock = Some(Arc::new(lock));
        self
    }

    /// Keeps `owner` alive until volten's last use of the device, so that its drop can destroy it.
    pub fn owner(mut self, owner: Arc<dyn Any + Send + Sync>) -> Self {
        self.0.owner = Some(owner);
        self
    }
}

/// Makes a `Gpu` on an application's device, with the settings of `builder` except its choice of
/// device and of validation. All its work goes to the one queue.
///
/// # Errors
///
/// If the device is older than Vulkan 1.2, or memory runs out.
///
/// # Safety
///
/// - The handles are as [`RawDevice`] describes them, and outlive the `Gpu` and all made from it.
/// - The device was made with each feature named, and with `robustBufferAccess`,
///   `uniformBufferStandardLayout` and `subgroupBroadcastDynamicId` where it offers them.
/// - Any other use of the queue holds the [`queue_lock`](ForeignDevice::queue_lock).
#[track_caller]
pub unsafe fn adopt(builder: GpuBuilder, device: ForeignDevice) -> Result<Gpu> {
    here(|| {
        // SAFETY: the caller keeps the same contract.
        builder.build_on(|options| unsafe { Device::adopt(device.0, options) })
    })
}

/// Calls `work` with the handles of the device and of its compute queue. `work` may use the queue until it
/// returns, and must not call volten. The other handles stay valid for as long as the `Gpu` lives.
pub fn with_device<T>(gpu: &Gpu, work: impl FnOnce(RawDevice) -> T) -> T {
    let device = gpu.context().device();
    device.with_queue(QueueKind::Compute, |queue| {
        work(RawDevice {
            instance: device.adapter().instance().raw().handle().as_raw(),
            physical_device: device.adapter().raw().as_raw(),
            device: device.raw().handle().as_raw(),
            queue: queue.as_raw(),
            queue_family: device.queue_family(QueueKind::Compute),
        })
    })
}
