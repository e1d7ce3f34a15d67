//! Working on a device that someone else made.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use ash::vk;

use crate::feature_chain::SUBGROUP_FEATURES;
use crate::queue::Queue;
use crate::{Device, DeviceOptions, Error, Feature, Features, Instance, QueueLock, Result};

/// A device that its maker will destroy, with one of its queues.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ForeignDevice {
    /// An instance of Vulkan 1.2 or later, from the system's loader.
    pub instance: vk::Instance,
    /// One of its physical devices.
    pub physical_device: vk::PhysicalDevice,
    /// A device made from that.
    pub device: vk::Device,
    /// One of its queues that can compute.
    pub queue: vk::Queue,
    /// The index of that queue's family.
    pub queue_family: u32,
    /// The lock that all others take to use the queue, unless no one else does.
    pub queue_lock: Option<QueueLock>,
    /// The features that are on, with their extensions. Those that need no enabling are added.
    pub features: Features,
    /// Dropped after the last use of the device.
    pub owner: Option<Arc<dyn Any + Send + Sync>>,
}

impl fmt::Debug for ForeignDevice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ForeignDevice").field("device", &self.device).finish_non_exhaustive()
    }
}

impl Device {
    /// Works on `foreign` as on a device of its own, with one queue.
    ///
    /// # Errors
    ///
    /// If it is older than Vulkan 1.2, or is not among the instance's devices.
    ///
    /// # Safety
    ///
    /// Each field is as its description says, and the handles outlive the result.
    pub unsafe fn adopt(foreign: ForeignDevice, options: DeviceOptions) -> Result<Arc<Self>> {
        // SAFETY: the caller answers for the instance.
        let instance = unsafe { Instance::adopt(foreign.instance, foreign.owner) }?;
        let adapter = instance.adapters()?.into_iter().find(|it| it.raw == foreign.physical_device);
        let mut adapter = adapter.ok_or(Error::NoDriver)?;
        let offered = adapter.info.features.iter();
        let is_on = |&feature: &Feature| {
            foreign.features.contains(feature)
                || SUBGROUP_FEATURES.iter().any(|&(always, _)| always == feature)
        };
        adapter.info.features = offered.filter(is_on).collect();
        // Its maker cannot say whether that is on.
        adapter.max_sized_subgroups = 0;
        (adapter.transfer_family, adapter.transfers_rows) = (None, true);
        adapter.narrow(options)?;
        // SAFETY: the caller answers for the device.
        let raw = unsafe { ash::Device::load(instance.raw().fp_v1_0(), foreign.device) };
        let queue = Queue::new(foreign.queue_family, foreign.queue, foreign.queue_lock);
        Self::assemble(adapter, raw, vec![queue], options).map(Arc::new)
    }
}
