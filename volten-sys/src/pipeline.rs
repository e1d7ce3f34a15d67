//! Compute pipelines, and the driver's cache of them.

use std::sync::Arc;

use ash::vk;

use crate::{BindingKind, Descriptor, Device, Result};

/// How to make a [`Pipeline`].
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PipelineOptions<'a> {
    /// A name for debugging tools.
    pub name: &'a str,
    /// Bindings 0, 1, 2 and so on of descriptor set 0.
    pub bindings: &'a [BindingKind],
    /// The size of the push constants, a multiple of 4.
    pub push_constant_bytes: u32,
    /// Asks for [`Feature::FullSubgroups`](crate::Feature::FullSubgroups). The device must have it,
    /// and the workgroup's width must suit it.
    pub full_subgroups: bool,
    /// The threads in a subgroup, in place of the device's choice: a power of two within its
    /// limits, of which the workgroup holds at most [`Device::max_sized_subgroups`].
    pub subgroup_size: Option<u32>,
    /// Where the driver looks for the compiled code, and leaves it.
    pub cache: Option<&'a PipelineCache>,
}

/// A compute pipeline with its layout.
#[derive(Debug)]
pub struct Pipeline {
    pub(crate) raw: vk::Pipeline,
    pub(crate) layout: vk::PipelineLayout,
    pub(crate) set_layout: vk::DescriptorSetLayout,
    /// Writes all bindings from a row of [`Descriptor`]s. Null if there is none to write.
    pub(crate) template: vk::DescriptorUpdateTemplate,
    pub(crate) bindings: Box<[BindingKind]>,
    /// Whether its descriptors are pushed, rather than taken from a pool.
    pub(crate) pushes_descriptors: bool,
    name: Arc<str>,
    device: Arc<Device>,
}

impl Pipeline {
    /// Compiles the entry point `main` of `spirv`.
    ///
    /// # Errors
    ///
    /// If memory runs out or the driver cannot compile the code.
    ///
    /// # Safety
    ///
    /// `spirv` is a valid module for this device, `main` is a compute entry point that uses no more
    /// than `options` declare, all of that is within the device's limits, and the cache is this
    /// device's.
    pub unsafe fn new(
        device: &Arc<Device>,
        spirv: &[u32],
        options: PipelineOptions<'_>,
    ) -> Result<Self> {
        let functions = device.raw();
        let count = options.bindings.len();
        // Dropping it destroys whatever has been made so far.
        let mut pipeline = Self {
            raw: vk::Pipeline::null(),
            layout: vk::PipelineLayout::null(),
            set_layout: vk::DescriptorSetLayout::null(),
            template: vk::DescriptorUpdateTemplate::null(),
            bindings: options.bindings.into(),
            name: options.name.into(),
            pushes_descriptors: (1..=device.adapter.max_push_descriptors as usize).contains(&count),
            device: device.clone(),
        };

        let binding = |(number, kind): (u32, &BindingKind)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(number)
                .descriptor_type(kind.raw())
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::COMPUTE)
        };
        let bindings: Vec<_> = (0..)
            .zip(options.bindings)
            .filter(|(_, kind)| **kind != BindingKind::Vacant)
            .map(binding)
            .collect();
        let mut info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        if pipeline.pushes_descriptors {
            info = info.flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
        }
        // SAFETY: the caller keeps the bindings within the limits.
        pipeline.set_layout = device.call("vkCreateDescriptorSetLayout", || unsafe {
            functions.create_descriptor_set_layout(&info, None)
        })?;

        let sets = [pipeline.set_layout];
        let range = vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::COMPUTE)
            .size(options.push_constant_bytes);
        let range = Some(range).filter(|range| range.size > 0);
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets)
            .push_constant_ranges(range.as_slice());
        // SAFETY: the caller keeps the push constants within the limit.
        pipeline.layout = device.call("vkCreatePipelineLayout", || unsafe {
            functions.create_pipeline_layout(&info, None)
        })?;

        if !bindings.is_empty() {
            pipeline.make_template(&bindings)?;
        }

        #[cfg(feature = "faults")]
        let doubled = (device.adapter.imitates(crate::Imitation::WrongSubgroupSize))
            .then(|| crate::imitation::double_subgroup_size(spirv));
        #[cfg(feature = "faults")]
        let spirv = doubled.as_deref().unwrap_or(spirv);
        let info = vk::ShaderModuleCreateInfo::default().code(spirv);
        // SAFETY: the caller answers for the code.
        let module = device.call("vkCreateShaderModule", || unsafe {
            functions.create_shader_module(&info, None)
        })?;
        let mut flags = vk::PipelineShaderStageCreateFlags::empty();
        if options.full_subgroups {
            flags |= vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
        }
        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .flags(flags)
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(c"main");
        let mut sized = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        if let Some(size) = options.subgroup_size {
            sized.required_subgroup_size = size;
            stage = stage.push_next(&mut sized);
        }
        let infos = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(pipeline.layout)];
        let cache = options.cache.map_or(vk::PipelineCache::null(), |cache| cache.raw);
        let made = device.call("vkCreateComputePipelines", || {
            // SAFETY: the caller answers for the code, its layout and the cache.
            unsafe { functions.create_compute_pipelines(cache, &infos, None) }
                .map_err(|(_, result)| result)
        });
        // SAFETY: a pipeline does not need its module once it is made.
        unsafe { functions.destroy_shader_module(module, None) };
        pipeline.raw = made?[0];
        // SAFETY: no one else has the pipeline yet.
        unsafe { device.set_name(pipeline.raw, options.name) };
        Ok(pipeline)
    }

    /// `bindings` are those of its set layout.
    fn make_template(&mut self, bindings: &[vk::DescriptorSetLayoutBinding<'_>]) -> Result<()> {
        let entry =
            |binding: &vk::DescriptorSetLayoutBinding<'_>| vk::DescriptorUpdateTemplateEntry {
                dst_binding: binding.binding,
                dst_array_element: 0,
                descriptor_count: 1,
                descriptor_type: binding.descriptor_type,
                offset: binding.binding as usize * size_of::<Descriptor>(),
                stride: size_of::<Descriptor>(),
            };
        let entries: Vec<_> = bindings.iter().map(entry).collect();
        let info = vk::DescriptorUpdateTemplateCreateInfo::default()
            .descriptor_update_entries(&entries)
            .template_type(match self.pushes_descriptors {
                true => vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR,
                false => vk::DescriptorUpdateTemplateType::DESCRIPTOR_SET,
            })
            .descriptor_set_layout(self.set_layout)
            .pipeline_bind_point(vk::PipelineBindPoint::COMPUTE)
            .pipeline_layout(self.layout);
        // SAFETY: the entries are the bindings of these layouts.
        self.template = self.device.call("vkCreateDescriptorUpdateTemplate", || unsafe {
            self.device.raw().create_descriptor_update_template(&info, None)
        })?;
        Ok(())
    }

    /// The handle. It stays this object's to destroy.
    pub fn raw(&self) -> vk::Pipeline {
        self.raw
    }

    /// The name that it was given.
    pub fn name(&self) -> &Arc<str> {
        &self.name
    }

    /// Its bindings.
    #[inline]
    pub fn bindings(&self) -> &[BindingKind] {
        &self.bindings
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let functions = self.device.raw();
        // SAFETY: each handle is ours or null, and `Device::submit` forbids a drop while in use.
        unsafe {
            functions.destroy_pipeline(self.raw, None);
            functions.destroy_descriptor_update_template(self.template, None);
            functions.destroy_pipeline_layout(self.layout, None);
            functions.destroy_descriptor_set_layout(self.set_layout, None);
        }
    }
}

/// Code that the driver has compiled, in a form that can be kept between processes.
#[derive(Debug)]
pub struct PipelineCache {
    raw: vk::PipelineCache,
    device: Arc<Device>,
}

impl PipelineCache {
    /// Makes a cache that starts with `data`.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    ///
    /// # Safety
    ///
    /// `data` is empty, or is exactly what [`Self::data`] gave on a device with the same
    /// [`Device::cache_identity`].
    pub unsafe fn new(device: &Arc<Device>, data: &[u8]) -> Result<Self> {
        let info = vk::PipelineCacheCreateInfo::default().initial_data(data);
        // SAFETY: the caller answers for the data.
        let raw = device.call("vkCreatePipelineCache", || unsafe {
            device.raw().create_pipeline_cache(&info, None)
        })?;
        Ok(Self { raw, device: device.clone() })
    }

    /// Its contents.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn data(&self) -> Result<Vec<u8>> {
        // SAFETY: the cache is alive, and the driver synchronises access to it.
        self.device.call("vkGetPipelineCacheData", || unsafe {
            self.device.raw().get_pipeline_cache_data(self.raw)
        })
    }
}

impl Drop for PipelineCache {
    fn drop(&mut self) {
        // SAFETY: a cache is used only during calls that borrow it.
        unsafe { self.device.raw().destroy_pipeline_cache(self.raw, None) };
    }
}
