//! Order between queues.

use std::sync::Arc;

use ash::vk;

use crate::{Device, Result};

/// A semaphore with the value that a submission waits for or signals. It keeps nothing alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signal {
    pub(crate) semaphore: vk::Semaphore,
    pub(crate) value: Option<u64>,
}

impl Signal {
    /// A binary semaphore.
    pub fn binary(semaphore: vk::Semaphore) -> Self {
        Self { semaphore, value: None }
    }

    /// A value of a timeline semaphore.
    pub fn timeline(semaphore: vk::Semaphore, value: u64) -> Self {
        Self { semaphore, value: Some(value) }
    }
}

/// A timeline semaphore.
#[derive(Debug)]
pub struct Timeline {
    raw: vk::Semaphore,
    device: Arc<Device>,
}

impl Timeline {
    /// Makes one whose value is 0.
    ///
    /// # Errors
    ///
    /// If memory runs out, or the device lacks [`Feature::Timelines`](crate::Feature::Timelines).
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        Self::shared_by(device, vk::ExternalSemaphoreHandleTypeFlags::empty())
    }

    /// The device can export a timeline as each of `handles`.
    pub(crate) fn shared_by(
        device: &Arc<Device>,
        handles: vk::ExternalSemaphoreHandleTypeFlags,
    ) -> Result<Self> {
        if !device.info().has(crate::Feature::Timelines) {
            let device = device.info().name.clone();
            return Err(crate::Error::Unsuitable { device, missing: "timeline semaphores" });
        }
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(handles);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        let info = if handles.is_empty() { info } else { info.push_next(&mut export) };
        // SAFETY: the feature is on.
        let raw = device
            .call("vkCreateSemaphore", || unsafe { device.raw().create_semaphore(&info, None) })?;
        Ok(Self { raw, device: device.clone() })
    }

    /// One of its values.
    pub fn at(&self, value: u64) -> Signal {
        Signal::timeline(self.raw, value)
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        // SAFETY: `Device::submit` forbids a drop while a submission uses it.
        unsafe { self.device.raw().destroy_semaphore(self.raw, None) };
    }
}
