//! One command buffer with its pool and fence. Each method is the Vulkan calls that it names.

use std::time::Instant;

use anyhow::{Result, ensure};
use ash::vk;

use super::{Ash, Bindings, Buffer, Pipeline};
use crate::peers::{TIMEOUT, Wait};

const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;

pub(crate) struct Commands<'a> {
    ash: &'a Ash,
    pool: vk::CommandPool,
    raw: vk::CommandBuffer,
    fence: vk::Fence,
}

/// A command buffer that is being recorded.
pub(crate) struct Recorder<'a> {
    ash: &'a Ash,
    raw: vk::CommandBuffer,
    layout: vk::PipelineLayout,
}

/// One side of a barrier.
#[derive(Clone, Copy)]
pub(crate) enum Stage {
    Compute,
    Transfer,
    Host,
}

impl Stage {
    /// The stage, its reads and its writes.
    fn flags(self) -> (vk::PipelineStageFlags, vk::AccessFlags, vk::AccessFlags) {
        use vk::{AccessFlags as Access, PipelineStageFlags as At};
        match self {
            Self::Compute => (At::COMPUTE_SHADER, Access::SHADER_READ, Access::SHADER_WRITE),
            Self::Transfer => (At::TRANSFER, Access::TRANSFER_READ, Access::TRANSFER_WRITE),
            Self::Host => (At::HOST, Access::HOST_READ, Access::HOST_WRITE),
        }
    }
}

impl Ash {
    pub(crate) fn commands(&self) -> Result<Commands<'_>> {
        let (pool, raw, fence) = Default::default();
        let mut it = Commands { ash: self, pool, raw, fence };
        // SAFETY: the family is that of the device's queue, and the pool is new.
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(self.family);
            it.pool = self.device.create_command_pool(&info, None)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(it.pool);
            it.raw = self.device.allocate_command_buffers(&info.command_buffer_count(1))?[0];
            it.fence = self.device.create_fence(&Default::default(), None)?;
        }
        Ok(it)
    }

    /// Records, submits and waits. For set-up, not for timing.
    pub(super) fn once(&self, record: impl FnOnce(&mut Recorder<'_>)) -> Result<()> {
        let mut commands = self.commands()?;
        commands.record(record)?;
        commands.submit()?;
        commands.wait(Wait::Block)
    }
}

impl Commands<'_> {
    /// Records for one submission, which [`Self::finish`] must follow.
    pub(crate) fn record(&mut self, record: impl FnOnce(&mut Recorder<'_>)) -> Result<()> {
        self.record_for(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT, record)
    }

    /// With no flags, the recording serves any number of submissions, one after another.
    pub(crate) fn record_for(
        &mut self,
        usage: vk::CommandBufferUsageFlags,
        record: impl FnOnce(&mut Recorder<'_>),
    ) -> Result<()> {
        let info = vk::CommandBufferBeginInfo::default().flags(usage);
        // SAFETY: the command buffer is new or was reset by `finish`.
        unsafe { self.ash.device.begin_command_buffer(self.raw, &info)? };
        record(&mut Recorder { ash: self.ash, raw: self.raw, layout: Default::default() });
        // SAFETY: it is recording.
        Ok(unsafe { self.ash.device.end_command_buffer(self.raw) }?)
    }

    pub(crate) fn submit(&mut self) -> Result<()> {
        let info = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(&self.raw));
        // SAFETY: by the module's rules, the recording is complete and not pending, what it uses
        // is alive, and `wait` has reset the fence.
        Ok(unsafe { self.ash.device.queue_submit(self.ash.queue, &[info], self.fence) }?)
    }

    /// Waits for the submission, and keeps the recording.
    pub(crate) fn wait(&mut self, wait: Wait) -> Result<()> {
        let (device, fences) = (&self.ash.device, [self.fence]);
        // SAFETY: the fence is ours, and is reset only once it has signalled.
        unsafe {
            match wait {
                Wait::Block => device.wait_for_fences(&fences, true, TIMEOUT.as_nanos() as u64)?,
                Wait::Spin => {
                    let start = Instant::now();
                    while !device.get_fence_status(self.fence)? {
                        ensure!(start.elapsed() < TIMEOUT, "the device did not finish");
                    }
                }
            }
            Ok(device.reset_fences(&fences)?)
        }
    }

    /// Waits for the submission, and resets the pool for the next recording.
    pub(crate) fn finish(&mut self, wait: Wait) -> Result<()> {
        self.wait(wait)?;
        // SAFETY: the pool's only command buffer has just completed.
        Ok(unsafe { self.ash.device.reset_command_pool(self.pool, Default::default()) }?)
    }
}

impl Drop for Commands<'_> {
    fn drop(&mut self) {
        let device = self.ash.idle();
        // SAFETY: the device is idle, and each handle is ours or null.
        unsafe {
            device.destroy_fence(self.fence, None);
            device.destroy_command_pool(self.pool, None);
        }
    }
}

impl Recorder<'_> {
    pub(crate) fn set_pipeline<const N: usize>(&mut self, pipeline: &Pipeline<'_, N>) {
        self.layout = pipeline.layout;
        // SAFETY: the command buffer is recording, and the pipeline is alive.
        unsafe { self.ash.device.cmd_bind_pipeline(self.raw, COMPUTE, pipeline.raw) };
    }

    pub(crate) fn set_bindings<const N: usize>(&mut self, bindings: &Bindings<'_, N>) {
        let Self { ash, raw, layout } = *self;
        // SAFETY: the command buffer is recording, and the bindings are for the set pipeline.
        unsafe {
            if let Some(push) = &ash.push_descriptors {
                push.cmd_push_descriptor_set(raw, COMPUTE, layout, 0, &bindings.writes());
            } else {
                ash.device.cmd_bind_descriptor_sets(raw, COMPUTE, layout, 0, &[bindings.set], &[]);
            }
        }
    }

    pub(crate) fn set_constant(&mut self, value: u32) {
        let (stage, bytes) = (vk::ShaderStageFlags::COMPUTE, value.to_ne_bytes());
        // SAFETY: the command buffer is recording, and every layout has these four bytes.
        unsafe { self.ash.device.cmd_push_constants(self.raw, self.layout, stage, 0, &bytes) };
    }

    pub(crate) fn dispatch(&mut self, [x, y]: [u32; 2]) {
        // SAFETY: the command buffer is recording, with a pipeline and its bindings set, and
        // workloads keep within the 65,535 groups an axis that every device allows.
        unsafe { self.ash.device.cmd_dispatch(self.raw, x, y, 1) };
    }

    /// A global memory barrier between just these two stages.
    pub(crate) fn barrier(&mut self, from: Stage, to: Stage) {
        let ((from, _, written), (to, reads, writes)) = (from.flags(), to.flags());
        let memory =
            [vk::MemoryBarrier::default().src_access_mask(written).dst_access_mask(reads | writes)];
        let flags = vk::DependencyFlags::empty();
        // SAFETY: the command buffer is recording, and the accesses belong to their stages.
        unsafe {
            self.ash.device.cmd_pipeline_barrier(self.raw, from, to, flags, &memory, &[], &[])
        };
    }

    /// Each end is a buffer and an offset in words.
    pub(crate) fn copy(
        &mut self,
        from: (&Buffer<'_>, usize),
        to: (&Buffer<'_>, usize),
        words: usize,
    ) {
        let [src_offset, dst_offset, size] = [from.1, to.1, words].map(|words| words as u64 * 4);
        let region = [vk::BufferCopy { src_offset, dst_offset, size }];
        // SAFETY: the command buffer is recording, and callers stay within both buffers.
        unsafe { self.ash.device.cmd_copy_buffer(self.raw, from.0.raw, to.0.raw, &region) };
    }

    pub(super) fn fill(&mut self, buffer: &Buffer<'_>, word: u32) {
        // SAFETY: the command buffer is recording, and the buffer is alive.
        unsafe { self.ash.device.cmd_fill_buffer(self.raw, buffer.raw, 0, vk::WHOLE_SIZE, word) };
    }
}
