//! The signal that a submission has finished.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ash::vk;
use parking_lot::{Mutex, MutexGuard};

use crate::{Device, Result};

/// A Vulkan fence.
#[derive(Debug)]
pub struct Fence {
    device: Arc<Device>,
    raw: vk::Fence,
}

impl Fence {
    /// Makes a fence that is not signalled.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let info = vk::FenceCreateInfo::default();
        // SAFETY: `info` is valid.
        let raw =
            device.call("vkCreateFence", || unsafe { device.raw().create_fence(&info, None) })?;
        Ok(Self { device: device.clone(), raw })
    }

    /// The handle. It stays this object's to destroy.
    pub fn raw(&self) -> vk::Fence {
        self.raw
    }

    /// Whether it has signalled. Does not block.
    ///
    /// # Errors
    ///
    /// If the device is lost.
    #[inline]
    pub fn is_signalled(&self) -> Result<bool> {
        #[cfg(feature = "faults")]
        if self.device.faults().stalls_for(Duration::ZERO) {
            return Ok(false);
        }
        let _turn = self.device.turns.as_ref().map(Mutex::lock);
        // SAFETY: the fence is alive, and a reset would need `&mut self`.
        self.device
            .call("vkGetFenceStatus", || unsafe { self.device.raw().get_fence_status(self.raw) })
    }

    /// Blocks until it signals or `timeout` passes, and says whether it has signalled.
    ///
    /// # Errors
    ///
    /// If memory runs out or the device is lost.
    pub fn wait(&self, timeout: Duration) -> Result<bool> {
        #[cfg(feature = "faults")]
        if self.device.faults().stalls_for(timeout) {
            return Ok(false);
        }
        let wait = |timeout: Duration| {
            let nanoseconds = timeout.as_nanos().try_into().unwrap_or(u64::MAX);
            // SAFETY: the fence is alive, and a reset would need `&mut self`.
            match unsafe { self.device.raw().wait_for_fences(&[self.raw], true, nanoseconds) } {
                Err(vk::Result::TIMEOUT) => Ok(false),
                result => result.map(|()| true),
            }
        };
        self.device.call("vkWaitForFences", || {
            let Some(turns) = &self.device.turns else { return wait(timeout) };
            let (start, mut turn) = (Instant::now(), turns.lock());
            loop {
                let left = timeout.saturating_sub(start.elapsed());
                match wait(left.min(Duration::from_millis(1)))? {
                    false if !left.is_zero() => MutexGuard::bump(&mut turn),
                    is_signalled => return Ok(is_signalled),
                }
            }
        })
    }

    /// Makes it unsignalled again.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn reset(&mut self) -> Result<()> {
        // SAFETY: access is exclusive, and `Device::submit` forbids a reset while it is pending.
        self.device.call("vkResetFences", || unsafe { self.device.raw().reset_fences(&[self.raw]) })
    }
}

impl Drop for Fence {
    fn drop(&mut self) {
        // SAFETY: `Device::submit` forbids a drop while the fence is pending.
        unsafe { self.device.raw().destroy_fence(self.raw, None) };
    }
}
