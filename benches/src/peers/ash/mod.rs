//! Hand-written Vulkan: the floor.
//!
//! Like any such code it tracks nothing, and leaves three rules to the workload: record the
//! barriers that the work needs; keep a pipeline and its bindings until the last submission that
//! uses them; and wait for a submission before touching its commands or mapped memory again.
//! Dropping an object waits for the device, so an early return is safe.

mod buffer;
mod commands;
mod pipeline;

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use anyhow::{Context, Result};
use ash::{ext, khr, vk};
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};

pub(crate) use self::buffer::Buffer;
pub(crate) use self::commands::{Recorder, Stage};
pub(crate) use self::pipeline::{Bindings, Pipeline};
use super::DeviceName;

/// A device with robust buffer access on, and one queue.
pub(crate) struct Ash {
    _entry: ash::Entry,
    instance: ash::Instance,
    device: ash::Device,
    push_descriptors: Option<khr::push_descriptor::Device>,
    family: u32,
    queue: vk::Queue,
    allocator: ManuallyDrop<RefCell<Allocator>>,
}

impl Ash {
    pub(crate) fn new(name: DeviceName<'_>) -> Result<Self> {
        // SAFETY: the system's loader is trusted, each structure outlives the call that reads it,
        // and only extensions and features that the device reports are enabled.
        unsafe {
            let entry = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let mut info = vk::InstanceCreateInfo::default().application_info(&application);
            let portability = [khr::portability_enumeration::NAME.as_ptr()];
            if cfg!(target_vendor = "apple") {
                info = info
                    .flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR)
                    .enabled_extension_names(&portability);
            }
            let instance = entry.create_instance(&info, None)?;
            let physical = name.find(instance.enumerate_physical_devices()?, |&physical| {
                let properties = instance.get_physical_device_properties(physical);
                properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned()
            })?;

            let family = (instance.get_physical_device_queue_family_properties(physical).iter())
                .position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE))
                .context("it has no compute queue")? as u32;
            let queues = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&[1.0])];

            let listed = instance.enumerate_device_extension_properties(physical)?;
            let has =
                |name| listed.iter().any(|it| it.extension_name_as_c_str().ok() == Some(name));
            let wanted =
                [khr::push_descriptor::NAME, ext::robustness2::NAME, khr::portability_subset::NAME];
            let extensions: Vec<_> =
                wanted.into_iter().filter(|name| has(name)).map(|name| name.as_ptr()).collect();

            let features = vk::PhysicalDeviceFeatures::default().robust_buffer_access(true);
            let mut info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions)
                .enabled_features(&features);
            let mut robustness2 = vk::PhysicalDeviceRobustness2FeaturesEXT::default();
            if has(ext::robustness2::NAME) {
                let mut query = vk::PhysicalDeviceFeatures2::default().push_next(&mut robustness2);
                instance.get_physical_device_features2(physical, &mut query);
                robustness2 = robustness2.robust_image_access2(false).null_descriptor(false);
                info = info.push_next(&mut robustness2);
            }
            let device = instance.create_device(physical, &info, None)?;

            let allocator = Allocator::new(&AllocatorCreateDesc {
                instance: instance.clone(),
                device: device.clone(),
                physical_device: physical,
                debug_settings: Default::default(),
                buffer_device_address: false,
                allocation_sizes: Default::default(),
            })?;
            Ok(Self {
                push_descriptors: has(khr::push_descriptor::NAME)
                    .then(|| khr::push_descriptor::Device::new(&instance, &device)),
                queue: device.get_device_queue(family, 0),
                allocator: ManuallyDrop::new(RefCell::new(allocator)),
                _entry: entry,
                instance,
                device,
                family,
            })
        }
    }

    /// The device, once nothing is running on it.
    fn idle(&self) -> &ash::Device {
        // SAFETY: `Ash` is not `Sync`, so nothing else uses the queue. An error means that the
        // device is lost, and then nothing runs either.
        let _ = unsafe { self.device.device_wait_idle() };
        &self.device
    }
}

impl Drop for Ash {
    fn drop(&mut self) {
        // SAFETY: everything made from the device borrowed `self`, so it is gone, and the
        // allocator is not used again.
        unsafe {
            ManuallyDrop::drop(&mut self.allocator);
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}
