//! wgpu at its fastest: Vulkan, no validation layer or labels, the adapter's own limits.

use std::time::Instant;

use anyhow::{Result, ensure};
use wgpu::BufferUsages as Usage;
use wgpu::util::DeviceExt;

use super::{DeviceName, TIMEOUT, Wait};
use crate::contender::{Output, POISON};

/// Where a workload has two wgpu peers, the name of the one that a user would write first.
pub(crate) const PLAIN: &str = "wgpu, plain";
/// The name of the one that an expert would write. `cargo xtask figures` knows it by this name.
pub(crate) const TUNED: &str = "wgpu, tuned";

pub(crate) struct Wgpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

pub(crate) struct Buffer<'a> {
    wgpu: &'a Wgpu,
    pub raw: wgpu::Buffer,
}

pub(crate) struct Pipeline {
    pub raw: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
}

impl Wgpu {
    pub(crate) fn new(name: DeviceName<'_>) -> Result<Self> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends: wgpu::Backends::VULKAN,
            flags: wgpu::InstanceFlags::DISCARD_HAL_LABELS
                | wgpu::InstanceFlags::ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER,
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        });
        let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::VULKAN));
        let adapter = name.find(adapters, |adapter| adapter.get_info().name)?;
        let (device, queue) =
            pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
                required_features: wgpu::Features::IMMEDIATES
                    | wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES,
                required_limits: adapter.limits(),
                memory_hints: wgpu::MemoryHints::Performance,
                ..Default::default()
            }))?;
        Ok(Self { device, queue })
    }

    /// The bytes in the largest buffer that a shader can use.
    pub(crate) fn max_binding(&self) -> u64 {
        let limits = self.device.limits();
        limits.max_buffer_size.min(limits.max_storage_buffer_binding_size)
    }

    fn buffer_for(&self, usage: Usage, words: usize) -> Buffer<'_> {
        let size = words as u64 * 4;
        let buffer = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        Buffer { wgpu: self, raw: self.device.create_buffer(&buffer) }
    }

    pub(crate) fn buffer(&self, words: usize) -> Buffer<'_> {
        self.buffer_for(Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST, words)
    }

    /// A buffer that the host can map and read.
    pub(crate) fn readback(&self, words: usize) -> Buffer<'_> {
        self.buffer_for(Usage::MAP_READ | Usage::COPY_DST, words)
    }

    pub(crate) fn upload(&self, words: &[u32]) -> Buffer<'_> {
        let raw = self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(words),
            usage: Usage::STORAGE | Usage::COPY_SRC,
        });
        Buffer { wgpu: self, raw }
    }

    pub(crate) fn pipeline(&self, wgsl: &str) -> Pipeline {
        let module = self.device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(wgsl.into()),
        });
        let raw = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &module,
            entry_point: Some("main"),
            compilation_options: Default::default(),
            cache: None,
        });
        Pipeline { layout: raw.get_bind_group_layout(0), raw }
    }

    pub(crate) fn bind<const N: usize>(
        &self,
        pipeline: &Pipeline,
        buffers: [&Buffer<'_>; N],
    ) -> wgpu::BindGroup {
        let entries: [_; N] = std::array::from_fn(|index| wgpu::BindGroupEntry {
            binding: index as u32,
            resource: buffers[index].raw.as_entire_binding(),
        });
        let group =
            wgpu::BindGroupDescriptor { label: None, layout: &pipeline.layout, entries: &entries };
        self.device.create_bind_group(&group)
    }

    /// An encoder that holds one compute pass of `pipeline`.
    pub(crate) fn pass(
        &self,
        pipeline: &Pipeline,
        record: impl FnOnce(&mut wgpu::ComputePass<'_>),
    ) -> wgpu::CommandEncoder {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline.raw);
        record(&mut pass);
        drop(pass);
        encoder
    }

    pub(crate) fn submit(&self, encoder: wgpu::CommandEncoder) {
        self.queue.submit([encoder.finish()]);
    }

    /// Records `steps` in passes of `batch`, and submits each pass as soon as it is recorded.
    pub(crate) fn submit_in_batches<S>(
        &self,
        pipeline: &Pipeline,
        steps: &[S],
        batch: usize,
        record: impl Fn(&mut wgpu::ComputePass<'_>, &S),
    ) {
        for steps in steps.chunks(batch) {
            self.submit(self.pass(pipeline, |pass| steps.iter().for_each(|it| record(pass, it))));
        }
    }

    /// Waits for all that was submitted.
    pub(crate) fn wait(&self, wait: Wait) -> Result<()> {
        let start = Instant::now();
        let poll = || match wait {
            Wait::Block => wgpu::PollType::Wait { submission_index: None, timeout: Some(TIMEOUT) },
            Wait::Spin => wgpu::PollType::Poll,
        };
        while !self.device.poll(poll())?.is_queue_empty() {
            ensure!(start.elapsed() < TIMEOUT, "the device did not finish");
        }
        Ok(())
    }

    /// Submits `encoder` with a copy of `source` at its end, and brings that copy into `words`.
    pub(crate) fn submit_and_read(
        &self,
        mut encoder: wgpu::CommandEncoder,
        [source, readback]: [&Buffer<'_>; 2],
        words: &mut [u32],
        wait: Wait,
    ) -> Result<()> {
        encoder.copy_buffer_to_buffer(&source.raw, 0, &readback.raw, 0, None);
        // If mapping fails, so does `get_mapped_range`.
        encoder.map_buffer_on_submit(&readback.raw, wgpu::MapMode::Read, .., drop);
        self.submit(encoder);
        self.wait(wait)?;
        bytemuck::cast_slice_mut(words).copy_from_slice(&readback.raw.get_mapped_range(..)?);
        readback.raw.unmap();
        Ok(())
    }
}

impl Output for Buffer<'_> {
    fn poison(&mut self) -> Result<()> {
        let size = self.raw.size();
        let piece = size.min(4 << 20);
        let poison = self.wgpu.upload(&vec![POISON; piece as usize / 4]);
        let mut encoder = self.wgpu.device.create_command_encoder(&Default::default());
        for at in (0..size).step_by(piece as usize) {
            encoder.copy_buffer_to_buffer(&poison.raw, 0, &self.raw, at, piece.min(size - at));
        }
        self.wgpu.submit(encoder);
        self.wgpu.wait(Wait::Block)
    }

    fn words(&self) -> Result<Vec<u32>> {
        let mut words = vec![0; self.raw.size() as usize / 4];
        let readback = self.wgpu.readback(words.len());
        let encoder = self.wgpu.device.create_command_encoder(&Default::default());
        self.wgpu.submit_and_read(encoder, [self, &readback], &mut words, Wait::Block)?;
        Ok(words)
    }
}
