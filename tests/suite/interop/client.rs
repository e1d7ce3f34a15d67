//! An application with its own Vulkan code, written in ash alone.

use std::sync::{Arc, Mutex};

use ash::vk::{self, Handle};
use volten::interop::RawDevice;
use volten_sys::{Instance, InstanceOptions};

/// A device with timeline semaphores, and all that has been made on it.
pub(super) struct Client {
    /// Only so that the validation layer is set up as in every other test.
    _instance: Arc<Instance>,
    pub device: ash::Device,
    pub raw: RawDevice,
    pub queue: Arc<Mutex<vk::Queue>>,
    pool: vk::CommandPool,
    #[expect(clippy::type_complexity, reason = "a list of destructors")]
    destructors: Mutex<Vec<Box<dyn FnOnce(&ash::Device) + Send>>>,
}

pub(super) const SIZE: vk::Extent3D = vk::Extent3D { width: 3, height: 2, depth: 1 };

impl Client {
    pub(super) fn new(device_index: usize, messages: &volten_tests::Messages) -> Arc<Self> {
        let mut options = InstanceOptions::default();
        // SAFETY: the listener only adds to a list.
        unsafe { options.validate(Arc::new(messages.listener())) };
        let instance = Instance::new(options).unwrap();
        let physical = instance.adapters().unwrap()[device_index].raw();
        // SAFETY: only offered features are enabled, and each structure outlives its call.
        unsafe {
            let families = instance.raw().get_physical_device_queue_family_properties(physical);
            let family =
                families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::COMPUTE));
            let family = family.unwrap() as u32;
            let queues = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&[1.0])];
            let core = vk::PhysicalDeviceFeatures::default().robust_buffer_access(true);
            let mut v12 = vk::PhysicalDeviceVulkan12Features::default()
                .timeline_semaphore(true)
                .uniform_buffer_standard_layout(true)
                .subgroup_broadcast_dynamic_id(true);
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_features(&core)
                .push_next(&mut v12);
            let device = instance.raw().create_device(physical, &info, None).unwrap();
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            let (pool, queue) = (
                device.create_command_pool(&info, None).unwrap(),
                device.get_device_queue(family, 0),
            );
            let raw = RawDevice::new(
                instance.raw().handle().as_raw(),
                physical.as_raw(),
                device.handle().as_raw(),
                queue.as_raw(),
                family,
            );
            let queue = Arc::new(Mutex::new(queue));
            Arc::new(Self {
                _instance: instance,
                device,
                raw,
                queue,
                pool,
                destructors: Mutex::default(),
            })
        }
    }

    fn later(&self, destroy: impl FnOnce(&ash::Device) + Send + 'static) {
        self.destructors.lock().unwrap().push(Box::new(destroy));
    }

    fn memory(&self, needs: vk::MemoryRequirements) -> vk::DeviceMemory {
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size);
        let info = info.memory_type_index(needs.memory_type_bits.trailing_zeros());
        // SAFETY: the type is one that the object allows, and it is freed once the device is idle.
        unsafe {
            let memory = self.device.allocate_memory(&info, None).unwrap();
            self.later(move |device| device.free_memory(memory, None));
            memory
        }
    }

    pub(super) fn buffer(&self, bytes: u64) -> vk::Buffer {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        // SAFETY: it gets memory that suits it, and is destroyed once the device is idle.
        unsafe {
            let info = vk::BufferCreateInfo::default().size(bytes).usage(usage);
            let buffer = self.device.create_buffer(&info, None).unwrap();
            let memory = self.memory(self.device.get_buffer_memory_requirements(buffer));
            self.device.bind_buffer_memory(buffer, memory, 0).unwrap();
            self.later(move |device| device.destroy_buffer(buffer, None));
            buffer
        }
    }

    /// An image of `f32`s and of [`SIZE`].
    pub(super) fn image(&self) -> vk::Image {
        use vk::ImageUsageFlags as Usage;
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(vk::Format::R32_SFLOAT)
            .extent(SIZE)
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(Usage::STORAGE | Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        // SAFETY: as for a buffer.
        unsafe {
            let image = self.device.create_image(&info, None).unwrap();
            let memory = self.memory(self.device.get_image_memory_requirements(image));
            self.device.bind_image_memory(image, memory, 0).unwrap();
            self.later(move |device| device.destroy_image(image, None));
            image
        }
    }

    pub(super) fn semaphore(&self, kind: vk::SemaphoreType) -> vk::Semaphore {
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(kind);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: timelines are on, and it is destroyed once the device is idle.
        unsafe {
            let semaphore = self.device.create_semaphore(&info, None).unwrap();
            self.later(move |device| device.destroy_semaphore(semaphore, None));
            semaphore
        }
    }

    /// Submits what `record` records, between binary semaphores, and does not wait.
    pub(super) fn submit(
        &self,
        [waits, signals]: [&[vk::Semaphore]; 2],
        record: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) {
        let queue = self.queue.lock().unwrap();
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(self.pool)
            .command_buffer_count(1);
        let stages = vec![vk::PipelineStageFlags::ALL_COMMANDS; waits.len()];
        // SAFETY: the queue's lock guards the pool too, and the caller records valid commands.
        unsafe {
            let commands = self.device.allocate_command_buffers(&info).unwrap();
            self.device.begin_command_buffer(commands[0], &Default::default()).unwrap();
            record(&self.device, commands[0]);
            self.device.end_command_buffer(commands[0]).unwrap();
            let submit = vk::SubmitInfo::default()
                .command_buffers(&commands)
                .wait_semaphores(waits)
                .wait_dst_stage_mask(&stages)
                .signal_semaphores(signals);
            self.device.queue_submit(*queue, &[submit], vk::Fence::null()).unwrap();
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // SAFETY: nothing else has the device now, and its instance is still alive.
        unsafe {
            self.device.device_wait_idle().unwrap();
            let destructors = std::mem::take(self.destructors.get_mut().unwrap());
            destructors.into_iter().rev().for_each(|destroy| destroy(&self.device));
            self.device.destroy_command_pool(self.pool, None);
            self.device.destroy_device(None);
        }
    }
}
