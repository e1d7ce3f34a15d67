//! Command buffers, and where they come from.

use std::sync::Arc;

use ash::vk;

use crate::descriptor::DescriptorPools;
use crate::{Device, Encoder, QueueKind, Result};

/// How often a command buffer may be submitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reuse {
    /// Once.
    Once,
    /// Any number of times, also while it is still pending.
    Often,
}

/// Command buffers, and the descriptor sets that they need. All are taken back together.
#[derive(Debug)]
pub struct CommandPool {
    device: Arc<Device>,
    raw: vk::CommandPool,
    buffers: Vec<vk::CommandBuffer>,
    /// How many of `buffers` have been begun since the last reset.
    used: usize,
    descriptors: DescriptorPools,
}

impl CommandPool {
    /// Makes a pool of command buffers for `queue`.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn new(device: &Arc<Device>, queue: QueueKind) -> Result<Self> {
        let info =
            vk::CommandPoolCreateInfo::default().queue_family_index(device.queue_family(queue));
        // SAFETY: the device has a queue of that family.
        let raw = device.call("vkCreateCommandPool", || unsafe {
            device.raw().create_command_pool(&info, None)
        })?;
        let descriptors = DescriptorPools::new(device);
        Ok(Self { device: device.clone(), raw, buffers: Vec::new(), used: 0, descriptors })
    }

    /// Starts a command buffer, which lives until the pool is reset or dropped.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn begin(&mut self, reuse: Reuse) -> Result<Encoder<'_>> {
        let device = &*self.device;
        if self.used == self.buffers.len() {
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(self.raw)
                .command_buffer_count(1);
            // SAFETY: access to the pool is exclusive.
            self.buffers.extend(device.call("vkAllocateCommandBuffers", || unsafe {
                device.raw().allocate_command_buffers(&info)
            })?);
        }
        let raw = self.buffers[self.used];
        self.used += 1;
        let info = vk::CommandBufferBeginInfo::default().flags(match reuse {
            Reuse::Once => vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT,
            Reuse::Often => vk::CommandBufferUsageFlags::SIMULTANEOUS_USE,
        });
        // SAFETY: the buffer is new or was reset, and access to its pool is exclusive.
        device.call("vkBeginCommandBuffer", || unsafe {
            device.raw().begin_command_buffer(raw, &info)
        })?;
        Ok(Encoder { device, raw, descriptors: &mut self.descriptors })
    }

    /// Takes back every command buffer and descriptor set, keeping their memory.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn reset(&mut self) -> Result<()> {
        if self.used > 0 {
            // SAFETY: access is exclusive, and `Device::submit` forbids a reset while in use.
            self.device.call("vkResetCommandPool", || unsafe {
                self.device.raw().reset_command_pool(self.raw, vk::CommandPoolResetFlags::empty())
            })?;
            self.descriptors.reset()?;
            self.used = 0;
        }
        Ok(())
    }
}

impl Drop for CommandPool {
    fn drop(&mut self) {
        // SAFETY: `Device::submit` forbids a drop while a command buffer is pending.
        unsafe { self.device.raw().destroy_command_pool(self.raw, None) };
    }
}
