//! Command buffers: where they come from, and what can be recorded in them.

use std::ptr;
use std::sync::Arc;

use ash::vk;
use smallvec::SmallVec;

use crate::descriptor::DescriptorPools;
use crate::{Device, Pipeline, QueueKind, Result, Span, Stages};

const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;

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
            vk::CommandPoolCreateInfo::default().queue_family_index(device.queue(queue).family);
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

/// A command buffer that is being recorded.
///
/// Every `unsafe` method also requires that its pipelines and spans are this device's and stay
/// alive for as long as the command buffer is used, and that the pool's queue supports it.
#[derive(Debug)]
pub struct Encoder<'a> {
    device: &'a Device,
    raw: vk::CommandBuffer,
    descriptors: &'a mut DescriptorPools,
}

impl Encoder<'_> {
    /// The handle, for commands that have no method here.
    pub fn raw(&mut self) -> vk::CommandBuffer {
        self.raw
    }

    /// Makes later work in the stages `after` wait for earlier work in the stages `before`, and see
    /// its writes to any buffer.
    ///
    /// # Safety
    ///
    /// Neither set is empty.
    #[inline]
    pub unsafe fn barrier(&mut self, before: Stages, after: Stages) {
        #[cfg(feature = "faults")]
        if self.device.faults().drops_barriers() {
            return;
        }
        let (source, _, written) = before.scope();
        let (destination, reads, writes) = after.scope();
        let memory =
            [vk::MemoryBarrier::default().src_access_mask(written).dst_access_mask(reads | writes)];
        let flags = vk::DependencyFlags::empty();
        // SAFETY: each access belongs to one of its stages.
        unsafe {
            self.device.raw().cmd_pipeline_barrier(
                self.raw,
                source,
                destination,
                flags,
                &memory,
                &[],
                &[],
            )
        };
    }

    /// Chooses the pipeline for later dispatches.
    ///
    /// # Safety
    ///
    /// As for the type.
    #[inline]
    pub unsafe fn set_pipeline(&mut self, pipeline: &Pipeline) {
        // SAFETY: the caller answers for the pipeline.
        unsafe { self.device.raw().cmd_bind_pipeline(self.raw, COMPUTE, pipeline.raw) };
    }

    /// Binds `spans`, in order, to the bindings of `pipeline`.
    ///
    /// # Errors
    ///
    /// If a descriptor set is needed and memory runs out.
    ///
    /// # Safety
    ///
    /// There is a span for each binding, not empty, and aligned and sized as the device's limits
    /// require of that kind.
    #[inline]
    pub unsafe fn set_bindings(&mut self, pipeline: &Pipeline, spans: &[Span]) -> Result<()> {
        if spans.is_empty() {
            return Ok(());
        }
        let set = match pipeline.pushes_descriptors {
            true => vk::DescriptorSet::null(),
            false => self.descriptors.allocate(pipeline)?,
        };
        let mut writes = SmallVec::<[_; 32]>::new();
        for ((binding, kind), span) in (0..).zip(&pipeline.bindings).zip(spans) {
            writes.push(vk::WriteDescriptorSet {
                dst_set: set,
                dst_binding: binding,
                descriptor_count: 1,
                descriptor_type: kind.raw(),
                p_buffer_info: ptr::from_ref(span).cast(),
                ..Default::default()
            });
        }
        let functions = self.device.raw();
        // SAFETY: the writes match the layout, a `Span` is laid out as a buffer descriptor, and the
        // caller answers for the spans.
        unsafe {
            if pipeline.pushes_descriptors {
                let push = &self.device.push_descriptor;
                push.cmd_push_descriptor_set(self.raw, COMPUTE, pipeline.layout, 0, &writes);
            } else {
                functions.update_descriptor_sets(&writes, &[]);
                functions.cmd_bind_descriptor_sets(
                    self.raw,
                    COMPUTE,
                    pipeline.layout,
                    0,
                    &[set],
                    &[],
                );
            }
        }
        Ok(())
    }

    /// Sets the push constants of `pipeline`.
    ///
    /// # Safety
    ///
    /// `bytes` is as long as they are.
    #[inline]
    pub unsafe fn set_push_constants(&mut self, pipeline: &Pipeline, bytes: &[u8]) {
        if !bytes.is_empty() {
            let stage = vk::ShaderStageFlags::COMPUTE;
            // SAFETY: the caller answers for the length.
            unsafe {
                self.device.raw().cmd_push_constants(self.raw, pipeline.layout, stage, 0, bytes)
            };
        }
    }

    /// Runs the pipeline on `groups` workgroups.
    ///
    /// # Safety
    ///
    /// A pipeline, its bindings and its push constants are set, the counts are within the device's
    /// limits, and the shader has no undefined behaviour on this input.
    #[inline]
    pub unsafe fn dispatch(&mut self, [x, y, z]: [u32; 3]) {
        // SAFETY: the caller answers for the state and the counts.
        unsafe { self.device.raw().cmd_dispatch(self.raw, x, y, z) };
    }

    /// Runs the pipeline on as many workgroups as the three `u32`s in `groups` say at that time.
    ///
    /// # Safety
    ///
    /// As for [`Self::dispatch`], and the span starts at a multiple of 4 and has 12 bytes.
    #[inline]
    pub unsafe fn dispatch_indirect(&mut self, groups: Span) {
        // SAFETY: the caller answers for the state and the counts.
        unsafe { self.device.raw().cmd_dispatch_indirect(self.raw, groups.buffer, groups.offset) };
    }

    /// Copies `from` to `to`.
    ///
    /// # Safety
    ///
    /// They are equally long, not empty, and do not overlap.
    #[inline]
    pub unsafe fn copy(&mut self, from: Span, to: Span) {
        let region =
            vk::BufferCopy { src_offset: from.offset, dst_offset: to.offset, size: from.bytes };
        // SAFETY: the caller answers for the spans.
        unsafe { self.device.raw().cmd_copy_buffer(self.raw, from.buffer, to.buffer, &[region]) };
    }

    /// Fills `span` with copies of `word`.
    ///
    /// # Safety
    ///
    /// It is not empty, and starts and ends at multiples of 4.
    #[inline]
    pub unsafe fn fill(&mut self, span: Span, word: u32) {
        // SAFETY: the caller answers for the span.
        unsafe {
            self.device.raw().cmd_fill_buffer(self.raw, span.buffer, span.offset, span.bytes, word)
        };
    }

    /// Finishes the command buffer, for [`Device::submit`].
    ///
    /// # Errors
    ///
    /// If memory ran out at any point of the recording.
    pub fn end(self) -> Result<vk::CommandBuffer> {
        // SAFETY: the buffer is being recorded, and access to its pool is exclusive.
        self.device.call("vkEndCommandBuffer", || unsafe {
            self.device.raw().end_command_buffer(self.raw)
        })?;
        Ok(self.raw)
    }
}
