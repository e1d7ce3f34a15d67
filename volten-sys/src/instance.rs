//! The connection to the Vulkan loader.

use std::any::Any;
use std::ffi::CStr;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ash::{ext, khr, vk};
use parking_lot::{Mutex, MutexGuard};

use crate::loader::entry;
use crate::validation::{self, Validation};
use crate::{Adapter, Error, MessageHandler, Result};

/// Loaders and drivers race when instances and devices are made, listed, named or destroyed on
/// several threads. Whoever does one of these holds this lock, and takes no other under it.
pub(crate) fn loader_lock() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock()
}

/// Makes the fallible call `name`, before there is a device.
pub(crate) fn opening<T>(
    name: &'static str,
    call: impl FnOnce() -> ash::prelude::VkResult<T>,
) -> Result<T> {
    #[cfg(feature = "faults")]
    crate::Faults::before_opening_call().map_err(Error::of(name))?;
    call().map_err(Error::of(name))
}

pub(crate) fn lists(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

/// How to make an [`Instance`].
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct InstanceOptions {
    validation: Option<MessageHandler>,
    /// The extensions for window systems, of which those that the loader offers are enabled.
    window_systems: Option<&'static [&'static CStr]>,
}

impl InstanceOptions {
    /// Lets its devices have a surface.
    #[cfg(feature = "raw-window-handle-0_6")]
    #[doc(hidden)]
    pub fn enable_surfaces(&mut self) {
        self.window_systems = Some(&crate::surface::EXTENSIONS);
    }

    /// Switches the validation layer on, synchronisation checks included, and sends its warnings and
    /// errors to `handler`.
    ///
    /// # Safety
    ///
    /// The handler runs inside Vulkan calls, so it makes none, and drops no Vulkan object.
    pub unsafe fn validate(&mut self, handler: MessageHandler) {
        self.validation = Some(handler);
    }
}

impl fmt::Debug for InstanceOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InstanceOptions").field("validation", &self.validation.is_some()).finish()
    }
}

/// A Vulkan instance.
pub struct Instance {
    entry: ash::Entry,
    raw: ash::Instance,
    pub(crate) has_debug_utils: bool,
    /// The extensions for those that are enabled, if any were asked for.
    pub(crate) window_systems: Option<Vec<&'static CStr>>,
    pub(crate) validation: Option<Validation>,
    /// Set if someone else made it, to what must outlive its use.
    foreign: Option<Option<Arc<dyn Any + Send + Sync>>>,
}

impl Instance {
    /// Loads Vulkan and makes an instance.
    ///
    /// # Errors
    ///
    /// If the loader, a driver or a validation layer that was asked for is not installed.
    pub fn new(options: InstanceOptions) -> Result<Arc<Self>> {
        let entry = entry()?;
        let lock = loader_lock();
        // SAFETY: the call has no preconditions.
        let version = unsafe { entry.try_enumerate_instance_version() }
            .map_err(Error::of("vkEnumerateInstanceVersion"))?
            .filter(|&version| version >= vk::API_VERSION_1_2)
            .ok_or_else(|| Error::NoLoader { reason: "it is older than Vulkan 1.2".into() })?
            .min(vk::API_VERSION_1_3);
        // SAFETY: the call has no preconditions.
        let offered = opening("vkEnumerateInstanceExtensionProperties", || unsafe {
            entry.enumerate_instance_extension_properties(None)
        })?;
        let validation = options.validation.map(|to| Validation::find(entry, to)).transpose()?;

        let mut extensions = Vec::new();
        let mut flags = vk::InstanceCreateFlags::empty();
        if lists(&offered, khr::portability_enumeration::NAME) {
            extensions.push(khr::portability_enumeration::NAME.as_ptr());
            flags |= vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
        }
        let has_debug_utils = validation.is_some() || lists(&offered, ext::debug_utils::NAME);
        if has_debug_utils {
            extensions.push(ext::debug_utils::NAME.as_ptr());
        }
        extensions
            .extend(validation.as_ref().and_then(Validation::settings_extension).map(CStr::as_ptr));
        let window_systems = (options.window_systems)
            .map(|all| Vec::from_iter(all.iter().copied().filter(|name| lists(&offered, name))));
        extensions.extend(window_systems.iter().flatten().map(|name| name.as_ptr()));
        let application =
            vk::ApplicationInfo::default().engine_name(c"volten").api_version(version);
        let info = vk::InstanceCreateInfo::default()
            .flags(flags)
            .application_info(&application)
            .enabled_extension_names(&extensions);
        let create = |info: &vk::InstanceCreateInfo<'_>| {
            // SAFETY: `info` is valid, and names only what the loader or the layer offers.
            opening("vkCreateInstance", || unsafe { entry.create_instance(info, None) })
        };
        let raw = match &validation {
            Some(layer) => {
                layer.configure(info.enabled_layer_names(&[validation::LAYER.as_ptr()]), create)
            }
            None => create(&info),
        }?;
        drop(lock);

        let mut instance = Self {
            entry: entry.clone(),
            raw,
            has_debug_utils,
            window_systems,
            validation,
            foreign: None,
        };
        if let Some(layer) = &mut instance.validation {
            layer.listen(entry, &instance.raw)?;
        }
        Ok(Arc::new(instance))
    }

    /// # Safety
    ///
    /// `raw` comes from the system's loader, and outlives the result.
    pub(crate) unsafe fn adopt(
        raw: vk::Instance,
        owner: Option<Arc<dyn Any + Send + Sync>>,
    ) -> Result<Arc<Self>> {
        let entry = entry()?.clone();
        // SAFETY: the caller answers for the handle.
        let raw = unsafe { ash::Instance::load(entry.static_fn(), raw) };
        let foreign = Some(owner);
        Ok(Arc::new(Self {
            entry,
            raw,
            has_debug_utils: false,
            window_systems: None,
            validation: None,
            foreign,
        }))
    }

    pub(crate) fn is_foreign(&self) -> bool {
        self.foreign.is_some()
    }

    /// Whether its validation layer is too old to see the order that timeline semaphores give, and
    /// so would report hazards that are none. Its devices then have no transfer queue.
    #[doc(hidden)]
    pub fn misses_timelines(&self) -> bool {
        self.validation.as_ref().is_some_and(|it| it.version < vk::make_api_version(0, 1, 3, 296))
    }

    /// The devices, in the loader's order. Never empty.
    ///
    /// # Errors
    ///
    /// [`Error::NoDriver`] if there is none.
    pub fn adapters(self: &Arc<Self>) -> Result<Vec<Adapter>> {
        let _lock = loader_lock();
        // SAFETY: the instance is alive.
        let devices = match unsafe { self.raw.enumerate_physical_devices() } {
            Ok(devices) if !devices.is_empty() => devices,
            // The loader returns this result when each driver that it has finds no hardware.
            Ok(_) | Err(vk::Result::ERROR_INITIALIZATION_FAILED) => return Err(Error::NoDriver),
            Err(result) => return Err(Error::new("vkEnumeratePhysicalDevices", result)),
        };
        devices.into_iter().enumerate().map(|(index, raw)| Adapter::new(self, index, raw)).collect()
    }

    /// The loader.
    pub fn entry(&self) -> &ash::Entry {
        &self.entry
    }

    /// The ash instance. It stays this object's to destroy.
    pub fn raw(&self) -> &ash::Instance {
        &self.raw
    }
}

impl fmt::Debug for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Instance").field(&self.raw.handle()).finish()
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if self.is_foreign() {
            return;
        }
        let _lock = loader_lock();
        if let Some(layer) = &mut self.validation {
            layer.stop_listening();
        }
        // The loader unloads a driver with its last instance. NVIDIA's leaves destructors with each thread that
        // has used it, which then crash when that ends. So one instance stays for the life of the process.
        static IS_ONE_KEPT: AtomicBool = AtomicBool::new(false);
        if IS_ONE_KEPT.swap(true, Ordering::Relaxed) {
            // SAFETY: every child keeps the instance alive, so none is left.
            unsafe { self.raw.destroy_instance(None) };
        }
    }
}
