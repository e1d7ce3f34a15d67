//! Pipelines from WGSL, and the buffers of a dispatch, prepared before any timing starts.

use std::rc::Rc;

use anyhow::{Result, anyhow};
use ash::vk;
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::{Ash, Buffer};

const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;

/// A pipeline that takes `N` storage buffers and a `u32`.
pub(crate) struct Pipeline<'a, const N: usize> {
    ash: &'a Ash,
    module: vk::ShaderModule,
    set_layout: vk::DescriptorSetLayout,
    pub(super) layout: vk::PipelineLayout,
    pub(super) raw: vk::Pipeline,
}

/// The buffers of one dispatch: ready to push, or in a set where the device cannot push.
pub(crate) struct Bindings<'a, const N: usize> {
    ash: &'a Ash,
    _buffers: [Rc<Buffer<'a>>; N],
    infos: [vk::DescriptorBufferInfo; N],
    pool: vk::DescriptorPool,
    pub(super) set: vk::DescriptorSet,
}

/// No bounds checks are added: robust buffer access does that job.
fn spirv(wgsl: &str) -> Result<Vec<u32>> {
    let module = naga::front::wgsl::parse_str(wgsl).map_err(|e| anyhow!(e.emit_to_string(wgsl)))?;
    let info =
        Validator::new(ValidationFlags::all(), Capabilities::IMMEDIATES).validate(&module)?;
    let options = naga::back::spv::Options { lang_version: (1, 3), ..Default::default() };
    Ok(naga::back::spv::write_vec(&module, &info, &options, None)?)
}

impl Ash {
    pub(crate) fn pipeline<const N: usize>(&self, wgsl: &str) -> Result<Pipeline<'_, N>> {
        let (code, device) = (spirv(wgsl)?, &self.device);
        let stage = vk::ShaderStageFlags::COMPUTE;
        let bindings: [_; N] = std::array::from_fn(|index| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(index as u32)
                .descriptor_type(STORAGE)
                .descriptor_count(1)
                .stage_flags(stage)
        });
        let mut set_info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        if self.push_descriptors.is_some() {
            set_info = set_info.flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
        }
        let constants = [vk::PushConstantRange::default().stage_flags(stage).size(4)];

        // Filled in step by step, so that an error destroys what was made before it.
        let mut it = Pipeline {
            ash: self,
            module: Default::default(),
            set_layout: Default::default(),
            layout: Default::default(),
            raw: Default::default(),
        };
        // SAFETY: naga validated the code, and each structure outlives the call that reads it.
        unsafe {
            let info = vk::ShaderModuleCreateInfo::default().code(&code);
            it.module = device.create_shader_module(&info, None)?;
            it.set_layout = device.create_descriptor_set_layout(&set_info, None)?;
            let sets = [it.set_layout];
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&sets)
                .push_constant_ranges(&constants);
            it.layout = device.create_pipeline_layout(&info, None)?;
            let shader = vk::PipelineShaderStageCreateInfo::default().stage(stage).name(c"main");
            let info = vk::ComputePipelineCreateInfo::default()
                .stage(shader.module(it.module))
                .layout(it.layout);
            let made = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            it.raw = made.map_err(|(_, error)| error)?[0];
        }
        Ok(it)
    }
}

impl<'a, const N: usize> Pipeline<'a, N> {
    pub(crate) fn bind(&self, buffers: [&Rc<Buffer<'a>>; N]) -> Result<Bindings<'a, N>> {
        let whole = vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE);
        let mut it = Bindings {
            ash: self.ash,
            _buffers: buffers.map(Rc::clone),
            infos: buffers.map(|buffer| whole.buffer(buffer.raw)),
            pool: Default::default(),
            set: Default::default(),
        };
        if self.ash.push_descriptors.is_none() {
            let (device, layouts) = (&self.ash.device, [self.set_layout]);
            let sizes = [vk::DescriptorPoolSize { ty: STORAGE, descriptor_count: N as u32 }];
            // SAFETY: the pool has room for the one set, and `it` keeps the buffers alive.
            unsafe {
                let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
                it.pool = device.create_descriptor_pool(&info, None)?;
                let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(it.pool);
                it.set = device.allocate_descriptor_sets(&info.set_layouts(&layouts))?[0];
                device.update_descriptor_sets(&it.writes(), &[]);
            }
        }
        Ok(it)
    }
}

impl<const N: usize> Bindings<'_, N> {
    pub(super) fn writes(&self) -> [vk::WriteDescriptorSet<'_>; N] {
        std::array::from_fn(|index| {
            vk::WriteDescriptorSet::default()
                .dst_set(self.set)
                .dst_binding(index as u32)
                .descriptor_type(STORAGE)
                .buffer_info(&self.infos[index..=index])
        })
    }
}

impl<const N: usize> Drop for Pipeline<'_, N> {
    fn drop(&mut self) {
        let device = self.ash.idle();
        // SAFETY: the device is idle, and each handle is ours or null.
        unsafe {
            device.destroy_pipeline(self.raw, None);
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_descriptor_set_layout(self.set_layout, None);
            device.destroy_shader_module(self.module, None);
        }
    }
}

impl<const N: usize> Drop for Bindings<'_, N> {
    fn drop(&mut self) {
        // SAFETY: the device is idle, and the pool is ours or null.
        unsafe { self.ash.idle().destroy_descriptor_pool(self.pool, None) };
    }
}
