//! The logical device.

use std::ffi::CString;
use std::fmt;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering};

use ash::prelude::VkResult;
use ash::{ext, khr, vk};
use gpu_allocator::AllocationSizes;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
use parking_lot::Mutex;

use crate::feature_chain::FeatureChain;
use crate::instance::{loader_lock, opening};
use crate::queue::Queue;
use crate::{Adapter, DeviceInfo, Error, Features, Result};

/// How to open a [`Device`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DeviceOptions {
    /// Features to leave off although the device has them.
    pub without: Features,
    /// The most memory that is taken from the driver at once to be shared out among buffers.
    /// A larger buffer gets memory of its own.
    pub max_chunk_bytes: u64,
    /// The traits of other devices that it takes on.
    #[cfg(feature = "faults")]
    #[doc(hidden)]
    pub imitations: crate::Imitations,
}

impl Default for DeviceOptions {
    fn default() -> Self {
        Self {
            without: Features::default(),
            max_chunk_bytes: 256 << 20,
            #[cfg(feature = "faults")]
            imitations: crate::Imitations::default(),
        }
    }
}

/// A logical device with its queues and its memory allocator.
pub struct Device {
    raw: ash::Device,
    /// The adapter, listing only the features that are on.
    pub(crate) adapter: Adapter,
    /// The compute queue, then the transfer queue if it is another.
    pub(crate) queues: Vec<Queue>,
    pub(crate) allocator: ManuallyDrop<Mutex<Allocator>>,
    pub(crate) push_descriptor: khr::push_descriptor::Device,
    /// Set under validation. The layer forgets that work has finished if a fence signals during
    /// another thread's submission, and then reports hazards that are none. So these take turns.
    pub(crate) turns: Option<Mutex<()>>,
    is_lost: AtomicBool,
    debug_utils: Option<ext::debug_utils::Device>,
    #[cfg(feature = "faults")]
    faults: crate::Faults,
    #[cfg(feature = "faults")]
    pub(crate) small_heap: crate::imitation::SmallHeap,
}

impl Device {
    pub(crate) fn new(mut adapter: Adapter, options: DeviceOptions) -> Result<Self> {
        let compute_family = adapter.narrow(options)?;
        let instance = adapter.instance.raw();
        let families: Vec<_> =
            [compute_family].into_iter().chain(adapter.transfer_family).collect();
        let queues: Vec<_> = families
            .iter()
            .map(|&family| {
                vk::DeviceQueueCreateInfo::default()
                    .queue_family_index(family)
                    .queue_priorities(&[1.0])
            })
            .collect();
        let extensions: Vec<_> = adapter.extensions.iter().map(|name| name.as_ptr()).collect();
        let _lock = loader_lock();
        let mut chain = FeatureChain::query(instance, adapter.raw, &adapter.extensions)
            .request(adapter.info.features);
        let mut features = chain.link(&adapter.extensions);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        // SAFETY: `info` asks only for what the adapter offers.
        let raw = opening("vkCreateDevice", || unsafe {
            instance.create_device(adapter.raw, &info, None)
        })?;
        let queue = |family| {
            // SAFETY: the device was made with one queue of each of these families.
            Queue::new(family, unsafe { raw.get_device_queue(family, 0) }, None)
        };
        let queues = families.into_iter().map(queue).collect();
        // SAFETY: the device has no children yet.
        let destroy = |_: &_| unsafe { raw.destroy_device(None) };
        Self::assemble(adapter.clone(), raw.clone(), queues, options).inspect_err(destroy)
    }

    pub(crate) fn assemble(
        adapter: Adapter,
        raw: ash::Device,
        queues: Vec<Queue>,
        options: DeviceOptions,
    ) -> Result<Self> {
        const FIRST_CHUNK_BYTES: u64 = 8 << 20;
        let instance = adapter.instance.raw();
        let max_chunk = options
            .max_chunk_bytes
            .min(adapter.memory.local_bytes() / 8)
            .clamp(FIRST_CHUNK_BYTES, 256 << 20);
        let max_chunk = 1 << max_chunk.ilog2();
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.clone(),
            device: raw.clone(),
            physical_device: adapter.raw,
            debug_settings: Default::default(),
            buffer_device_address: adapter.info.has(volten_types::Feature::DeviceAddress),
            allocation_sizes: AllocationSizes::new(FIRST_CHUNK_BYTES, FIRST_CHUNK_BYTES)
                .with_max_device_memblock_size(max_chunk)
                .with_max_host_memblock_size(max_chunk.min(64 << 20)),
        });
        let allocator = allocator
            .map_err(|_| Error::new("Allocator::new", vk::Result::ERROR_INITIALIZATION_FAILED))?;
        Ok(Self {
            queues,
            is_lost: AtomicBool::new(false),
            turns: adapter.instance.validation.is_some().then(Mutex::default),
            allocator: ManuallyDrop::new(Mutex::new(allocator)),
            push_descriptor: khr::push_descriptor::Device::new(instance, &raw),
            debug_utils: (adapter.instance.has_debug_utils)
                .then(|| ext::debug_utils::Device::new(instance, &raw)),
            #[cfg(feature = "faults")]
            faults: crate::Faults::inherited(),
            #[cfg(feature = "faults")]
            small_heap: Default::default(),
            raw,
            adapter,
        })
    }

    /// Its name, its limits and the features that are on.
    #[inline]
    pub fn info(&self) -> &DeviceInfo {
        &self.adapter.info
    }

    /// The physical device, listing only the features that are on.
    pub fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    /// The ash device. It stays its maker's to destroy.
    #[inline]
    pub fn raw(&self) -> &ash::Device {
        &self.raw
    }

    /// The most subgroups in a workgroup whose pipeline chooses their
    /// [size](crate::PipelineOptions::subgroup_size), or 0 if none can.
    pub fn max_sized_subgroups(&self) -> u32 {
        self.adapter.max_sized_subgroups
    }

    /// The bytes taken from the driver, including the parts of chunks that no buffer occupies.
    pub fn allocated_bytes(&self) -> u64 {
        self.allocator.lock().capacity()
    }

    /// Bytes that differ between any two drivers that cannot share a
    /// [`PipelineCache`](crate::PipelineCache)'s data.
    pub fn cache_identity(&self) -> &[u8] {
        &self.adapter.cache_identity
    }

    /// The switches that make this device's calls fail.
    #[cfg(feature = "faults")]
    #[doc(hidden)]
    pub fn faults(&self) -> &crate::Faults {
        &self.faults
    }

    /// Makes the fallible call `name`.
    #[inline]
    pub(crate) fn call<T>(
        &self,
        name: &'static str,
        call: impl FnOnce() -> VkResult<T>,
    ) -> Result<T> {
        #[cfg(feature = "faults")]
        let call = || self.faults.before_call().and_then(|()| call());
        call().map_err(|result| {
            self.is_lost.fetch_or(result == vk::Result::ERROR_DEVICE_LOST, Ordering::Relaxed);
            Error::new(name, result)
        })
    }

    /// Whether any call has found it lost.
    #[inline]
    pub fn is_lost(&self) -> bool {
        self.is_lost.load(Ordering::Relaxed)
    }

    /// Names an object for debugging tools, if there can be any.
    ///
    /// # Safety
    ///
    /// `object` is a live child of this device that no other thread is using.
    pub(crate) unsafe fn set_name(&self, object: impl vk::Handle, name: &str) {
        let (Some(functions), Ok(name)) =
            (&self.debug_utils, CString::new(name.replace('\0', " ")))
        else {
            return;
        };
        let info =
            vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object).object_name(&name);
        let _lock = loader_lock();
        // SAFETY: the caller answers for the object. A name that cannot be set is no loss.
        let _ = unsafe { functions.set_debug_utils_object_name(&info) };
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.info().name).finish()
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: this is the last use of the allocator, which must go before the device.
        unsafe { ManuallyDrop::drop(&mut self.allocator) };
        if self.adapter.instance.is_foreign() {
            return;
        }
        let _lock = loader_lock();
        // SAFETY: every child keeps the device alive, so none is left; and a pending submission
        // would have a fence.
        unsafe { self.raw.destroy_device(None) };
    }
}
