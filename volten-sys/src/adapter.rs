//! A physical device, and what it says of itself.

use std::ffi::{CStr, FromBytesUntilNulError};
use std::sync::Arc;

use ash::{ext, khr, vk};

use crate::feature_chain::{EXTENSIONS, FeatureChain, subgroup_features};
use crate::format::FormatTable;
use crate::instance::{lists, opening};
use crate::memory::MemoryTypes;
use crate::{
    Clock, Device, DeviceInfo, DeviceKind, DeviceOptions, Error, Feature, Features, Instance,
    Limits, Result, Vendor, matrix,
};

/// A device that can be opened.
#[derive(Clone, Debug)]
pub struct Adapter {
    pub(crate) instance: Arc<Instance>,
    pub(crate) raw: vk::PhysicalDevice,
    pub(crate) info: DeviceInfo,
    pub(crate) extensions: Vec<&'static CStr>,
    pub(crate) memory: MemoryTypes,
    pub(crate) max_push_descriptors: u32,
    /// The most subgroups in a workgroup whose pipeline chooses their size, or 0 if none can.
    pub(crate) max_sized_subgroups: u32,
    pub(crate) cache_identity: Vec<u8>,
    /// For each family of queues.
    pub(crate) clocks: Vec<Clock>,
    pub(crate) compute_family: Option<u32>,
    pub(crate) transfer_family: Option<u32>,
    /// Whether that family, if there is one, copies any rows of an image.
    pub(crate) transfers_rows: bool,
    #[cfg(feature = "faults")]
    pub(crate) imitations: crate::Imitations,
}

/// The property structures beyond Vulkan 1.0. Those that the device lacks stay zero.
#[derive(Default)]
struct Properties {
    driver: vk::PhysicalDeviceDriverProperties<'static>,
    ids: vk::PhysicalDeviceIDProperties<'static>,
    subgroup: vk::PhysicalDeviceSubgroupProperties<'static>,
    subgroup_sizes: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
    maintenance3: vk::PhysicalDeviceMaintenance3Properties<'static>,
    maintenance4: vk::PhysicalDeviceMaintenance4Properties<'static>,
    push: vk::PhysicalDevicePushDescriptorPropertiesKHR<'static>,
    nvidia_cores: vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV<'static>,
    amd_cores: vk::PhysicalDeviceShaderCoreProperties2AMD<'static>,
    arm_cores: vk::PhysicalDeviceShaderCoreBuiltinsPropertiesARM<'static>,
}

impl Adapter {
    pub(crate) fn new(
        instance: &Arc<Instance>,
        index: usize,
        raw: vk::PhysicalDevice,
    ) -> Result<Self> {
        let functions = instance.raw();
        // SAFETY: `raw` belongs to the instance.
        let (core, memory, families, offered) = unsafe {
            (
                functions.get_physical_device_properties(raw),
                functions.get_physical_device_memory_properties(raw),
                functions.get_physical_device_queue_family_properties(raw),
                functions.enumerate_device_extension_properties(raw),
            )
        };
        let offered = opening("vkEnumerateDeviceExtensionProperties", || offered)?;
        let layer_version = instance.validation.as_ref().map_or(u32::MAX, |layer| layer.version);
        let has_surfaces =
            instance.window_systems.iter().flatten().any(|&it| it == khr::surface::NAME);
        let extensions: Vec<_> = EXTENSIONS
            .iter()
            .filter(|&&(_, patch)| vk::api_version_patch(layer_version) >= patch)
            .map(|&(name, _)| name)
            .chain(has_surfaces.then_some(khr::swapchain::NAME))
            .filter(|name| lists(&offered, name))
            .collect();

        let has_flags2 = lists(&offered, khr::format_feature_flags2::NAME);
        let mut more = Properties::default();
        let mut features = Features::default();
        let mut max_sized_subgroups = 0;
        if core.api_version >= vk::API_VERSION_1_2 {
            more.query(functions, raw, &offered);
            let mut chain = FeatureChain::query(functions, raw, &extensions);
            let stages = more.subgroup_sizes.required_subgroup_size_stages;
            // Older layers hold a cooperative matrix to the default size, whichever was chosen.
            let is_understood = layer_version >= vk::make_api_version(0, 1, 4, 341);
            if chain.controls_subgroup_size()
                && stages.contains(vk::ShaderStageFlags::COMPUTE)
                && is_understood
            {
                max_sized_subgroups = more.subgroup_sizes.max_compute_workgroup_subgroups;
            }
            features = chain.features();
            features.extend(subgroup_features(&more.subgroup));
            #[cfg(unix)]
            features.extend(crate::external::features(functions, raw, &extensions));
            if extensions.contains(&khr::push_descriptor::NAME) {
                features.insert(Feature::PushDescriptors);
            }
        }

        let (version, subgroup_size) = (core.api_version, more.subgroup.subgroup_size);
        let memory =
            MemoryTypes::new(&memory, kind(core.device_type), core.limits.non_coherent_atom_size);
        let info = DeviceInfo {
            index,
            name: text(core.device_name_as_c_str()),
            uuid: more.ids.device_uuid,
            driver_uuid: more.ids.driver_uuid,
            kind: kind(core.device_type),
            vendor: vendor(core.vendor_id),
            driver: [more.driver.driver_name_as_c_str(), more.driver.driver_info_as_c_str()]
                .map(text)
                .join(" "),
            vulkan_version: (vk::api_version_major(version), vk::api_version_minor(version)),
            features,
            cores: [
                more.nvidia_cores.shader_sm_count,
                more.amd_cores.active_compute_unit_count,
                more.arm_cores.shader_core_count,
            ]
            .into_iter()
            .find(|&count| count > 0),
            limits: limits(&core.limits, &more, &memory),
            matrix_shapes: matrix::subgroup_shapes(instance, raw, features, subgroup_size),
            workgroup_matrices: matrix::workgroup_matrices(instance, raw, features),
            // SAFETY: `raw` belongs to the instance, and the extension is as it lists it.
            formats: FormatTable::new(features, |format| unsafe {
                crate::format::features_of((functions, raw), has_flags2, format)
            }),
        };
        let family = |with, without| {
            let fits = |flags: vk::QueueFlags| flags.contains(with) && !flags.intersects(without);
            families.iter().position(|family| fits(family.queue_flags)).map(|index| index as u32)
        };
        let others = vk::QueueFlags::COMPUTE | vk::QueueFlags::GRAPHICS;
        let transfer_family =
            family(vk::QueueFlags::TRANSFER, others).filter(|_| !instance.misses_timelines());
        let ids = [core.vendor_id, core.device_id, core.driver_version].map(u32::to_le_bytes);
        Ok(Self {
            instance: instance.clone(),
            raw,
            extensions,
            memory,
            max_push_descriptors: more.push.max_push_descriptors,
            max_sized_subgroups,
            cache_identity: [ids.as_flattened(), &core.pipeline_cache_uuid, info.driver.as_bytes()]
                .concat(),
            clocks: families
                .iter()
                .map(|it| Clock {
                    period: core.limits.timestamp_period,
                    bits: it.timestamp_valid_bits,
                })
                .collect(),
            compute_family: family(vk::QueueFlags::COMPUTE, vk::QueueFlags::empty()),
            transfer_family,
            transfers_rows: transfer_family.is_none_or(|index| {
                let grain = families[index as usize].min_image_transfer_granularity;
                [grain.width, grain.height, grain.depth] == [1; 3]
            }),
            #[cfg(feature = "faults")]
            imitations: crate::Imitations::default(),
            info,
        })
    }

    /// Its name, features and limits.
    pub fn info(&self) -> &DeviceInfo {
        &self.info
    }

    /// The instance that it belongs to.
    pub fn instance(&self) -> &Arc<Instance> {
        &self.instance
    }

    /// The physical device.
    pub fn raw(&self) -> vk::PhysicalDevice {
        self.raw
    }

    /// Whether it has Vulkan 1.2 and a compute queue, which [`Self::open`] needs.
    pub fn is_suitable(&self) -> bool {
        self.compute_family().is_ok()
    }

    /// The same as [`Self::is_suitable`], with the reason.
    ///
    /// # Errors
    ///
    /// [`Error::Unsuitable`], which names what it lacks.
    pub fn check(&self) -> Result<()> {
        self.compute_family().map(drop)
    }

    fn compute_family(&self) -> Result<u32> {
        let lacks = |missing| Error::Unsuitable { device: self.info.name.clone(), missing };
        let family = self.compute_family.ok_or_else(|| lacks("a compute queue"))?;
        if self.info.vulkan_version >= (1, 2) { Ok(family) } else { Err(lacks("Vulkan 1.2")) }
    }

    /// Makes a logical device, with all its features on but those that `options` leave out.
    ///
    /// # Errors
    ///
    /// If the device is not [suitable](Self::is_suitable), or the driver fails.
    pub fn open(&self, options: DeviceOptions) -> Result<Arc<Device>> {
        Device::new(self.clone(), options).map(Arc::new)
    }

    /// Takes out the features that `options` leave off, and returns the family of the compute queue.
    pub(crate) fn narrow(&mut self, options: DeviceOptions) -> Result<u32> {
        let family = self.compute_family()?;
        #[cfg(feature = "faults")]
        self.imitate(options.imitations);
        let info = &mut self.info;
        options.without.iter().for_each(|feature| info.features.remove(feature));
        if !info.has(Feature::VariablePointersStorage) {
            info.features.remove(Feature::VariablePointers);
        }
        if !info.has(Feature::PushDescriptors) {
            self.max_push_descriptors = 0;
        }
        if !info.has(Feature::CooperativeMatrix) {
            info.matrix_shapes.clear();
        }
        if !info.has(Feature::CooperativeMatrixNv2) {
            info.workgroup_matrices = None;
        }
        Ok(family)
    }
}

impl Properties {
    fn query(
        &mut self,
        instance: &ash::Instance,
        device: vk::PhysicalDevice,
        offered: &[vk::ExtensionProperties],
    ) {
        let mut head = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut self.driver)
            .push_next(&mut self.ids)
            .push_next(&mut self.subgroup)
            .push_next(&mut self.maintenance3);
        let optional: [(_, &mut dyn vk::ExtendsPhysicalDeviceProperties2); 6] = [
            (ext::subgroup_size_control::NAME, &mut self.subgroup_sizes),
            (khr::maintenance4::NAME, &mut self.maintenance4),
            (khr::push_descriptor::NAME, &mut self.push),
            (ash::nv::shader_sm_builtins::NAME, &mut self.nvidia_cores),
            (ash::amd::shader_core_properties2::NAME, &mut self.amd_cores),
            (ash::arm::shader_core_builtins::NAME, &mut self.arm_cores),
        ];
        for (extension, structure) in optional {
            if lists(offered, extension) {
                head = head.push_next(structure);
            }
        }
        // SAFETY: the device supports every structure in the chain.
        unsafe { instance.get_physical_device_properties2(device, &mut head) };
    }
}

fn text(name: Result<&CStr, FromBytesUntilNulError>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}

fn kind(device_type: vk::PhysicalDeviceType) -> DeviceKind {
    match device_type {
        vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::Discrete,
        vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceKind::Integrated,
        vk::PhysicalDeviceType::VIRTUAL_GPU => DeviceKind::Virtual,
        vk::PhysicalDeviceType::CPU => DeviceKind::Software,
        _ => DeviceKind::Other,
    }
}

fn vendor(id: u32) -> Vendor {
    match id {
        0x1002 => Vendor::Amd,
        0x106b => Vendor::Apple,
        0x10de => Vendor::Nvidia,
        0x13b5 => Vendor::Arm,
        0x5143 => Vendor::Qualcomm,
        0x8086 => Vendor::Intel,
        0x1_0005 => Vendor::Mesa,
        _ => Vendor::Other,
    }
}

fn limits(core: &vk::PhysicalDeviceLimits, more: &Properties, memory: &MemoryTypes) -> Limits {
    let (memory_bytes, largest_heap) = memory.capacity();
    // Past `maxMemoryAllocationSize` a driver may fail, but only by running out of memory.
    let stated = [more.maintenance4.max_buffer_size, more.maintenance3.max_memory_allocation_size];
    let subgroup_size = more.subgroup.subgroup_size;
    let or_usual = |size| if size == 0 { subgroup_size } else { size };
    Limits {
        memory_bytes,
        max_submission_work: u64::MAX,
        max_buffer_bytes: stated
            .into_iter()
            .find(|&bytes| bytes > 0)
            .into_iter()
            .fold(largest_heap, u64::min),
        max_storage_range: core.max_storage_buffer_range.into(),
        max_uniform_range: core.max_uniform_buffer_range.into(),
        max_push_constant_bytes: core.max_push_constants_size,
        max_storage_buffers: core
            .max_per_stage_descriptor_storage_buffers
            .min(core.max_descriptor_set_storage_buffers),
        max_uniform_buffers: core
            .max_per_stage_descriptor_uniform_buffers
            .min(core.max_descriptor_set_uniform_buffers),
        max_shared_bytes: core.max_compute_shared_memory_size,
        max_workgroup_size: core.max_compute_work_group_size,
        max_workgroup_threads: core.max_compute_work_group_invocations,
        max_groups: core.max_compute_work_group_count,
        storage_alignment: core.min_storage_buffer_offset_alignment,
        uniform_alignment: core.min_uniform_buffer_offset_alignment,
        subgroup_size,
        min_subgroup_size: or_usual(more.subgroup_sizes.min_subgroup_size),
        max_subgroup_size: or_usual(more.subgroup_sizes.max_subgroup_size),
        max_image_size: core.max_image_dimension2_d,
        max_volume_size: core.max_image_dimension3_d,
        max_image_layers: core.max_image_array_layers,
        max_storage_images: core
            .max_per_stage_descriptor_storage_images
            .min(core.max_descriptor_set_storage_images),
        max_sampled_images: core
            .max_per_stage_descriptor_sampled_images
            .min(core.max_descriptor_set_sampled_images),
        max_samplers: core.max_per_stage_descriptor_samplers.min(core.max_descriptor_set_samplers),
        max_resources: core.max_per_stage_resources,
    }
}
