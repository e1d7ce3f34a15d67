//! A window, as a device sees it.

use std::ffi::CStr;
use std::fmt;
use std::sync::Arc;

use ash::{ext, khr, vk};
use raw_window_handle::{RawDisplayHandle, RawWindowHandle};

use crate::{Device, Error, QueueKind, Result};

/// The instance's extensions for every window system. Those that the loader offers are enabled.
pub(crate) const EXTENSIONS: [&CStr; 7] = [
    khr::surface::NAME,
    khr::android_surface::NAME,
    khr::wayland_surface::NAME,
    khr::win32_surface::NAME,
    khr::xcb_surface::NAME,
    khr::xlib_surface::NAME,
    ext::metal_surface::NAME,
];

/// A `VkSurfaceKHR` that the compute queue can present to.
pub struct Surface {
    pub(crate) device: Arc<Device>,
    pub(crate) functions: khr::surface::Instance,
    pub(crate) raw: vk::SurfaceKHR,
}

impl Surface {
    /// Connects to a window.
    ///
    /// # Errors
    ///
    /// [`Error::CannotPresent`] if the instance was not made for [windows](crate::InstanceOptions::windows), or
    /// the device cannot reach this one. So it is if that is gone.
    ///
    /// # Safety
    ///
    /// The handles stay valid until this is dropped.
    pub unsafe fn new(
        device: &Arc<Device>,
        display: RawDisplayHandle,
        window: RawWindowHandle,
    ) -> Result<Arc<Self>> {
        let (adapter, instance) = (device.adapter(), device.adapter().instance());
        let cannot = |reason| Err(Error::CannotPresent { reason });
        let Some(enabled) = &instance.window_systems else {
            return cannot("it was not opened for windows; use `Gpu::builder().presentable(true)`");
        };
        // SAFETY: it lists C strings that are static.
        let is_enabled = |&name: &*const _| enabled.contains(&unsafe { CStr::from_ptr(name) });
        if !ash_window::enumerate_required_extensions(display)
            .is_ok_and(|it| it.iter().all(is_enabled))
        {
            return cannot("no driver knows its window system");
        }
        if !adapter.extensions.contains(&khr::swapchain::NAME) {
            return cannot("its driver has no swapchains; choose another device");
        }
        // SAFETY: the extension is enabled, and the caller answers for the handles.
        let raw = device.call("vkCreateSurfaceKHR", || unsafe {
            ash_window::create_surface(instance.entry(), instance.raw(), display, window, None)
        });
        // It may report only a lack of memory, and Mesa does so for a window that is gone.
        let Ok(raw) = raw else { return cannot("it is gone, or memory has run out") };
        let functions = khr::surface::Instance::new(instance.entry(), instance.raw());
        let (surface, family) = (
            Self { device: device.clone(), functions, raw },
            device.queue_family(QueueKind::Compute),
        );
        // SAFETY: the family is the adapter's, and the surface its instance's.
        let is_reached = device.call("vkGetPhysicalDeviceSurfaceSupportKHR", || unsafe {
            surface.functions.get_physical_device_surface_support(adapter.raw(), family, raw)
        })?;
        if is_reached {
            Ok(Arc::new(surface))
        } else {
            cannot("its compute queue does not reach that display; choose another device")
        }
    }

    pub(crate) fn capabilities(&self) -> Result<vk::SurfaceCapabilitiesKHR> {
        // SAFETY: the adapter supports the surface.
        self.device.call("vkGetPhysicalDeviceSurfaceCapabilitiesKHR", || unsafe {
            self.functions
                .get_physical_device_surface_capabilities(self.device.adapter().raw(), self.raw)
        })
    }

    /// The size that a swapchain must have now. Where the window takes its size from that, it is the nearest to
    /// `wanted`. A side is 0 while the window is minimised.
    ///
    /// # Errors
    ///
    /// [`Error::SurfaceLost`] if the window is gone, or if memory runs out.
    pub fn size(&self, wanted: [u32; 2]) -> Result<[u32; 2]> {
        let it = self.capabilities()?;
        let [current, least, most] = [it.current_extent, it.min_image_extent, it.max_image_extent]
            .map(|it| [it.width, it.height]);
        Ok(if current[0] == u32::MAX {
            [0, 1].map(|axis| wanted[axis].max(least[axis]).min(most[axis]))
        } else {
            current
        })
    }
}

impl fmt::Debug for Surface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Surface").field(&self.raw).finish()
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: each swapchain keeps it alive, so none is left.
        unsafe { self.functions.destroy_surface(self.raw, None) };
    }
}
