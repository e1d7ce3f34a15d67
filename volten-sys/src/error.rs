//! Failures of the loader and the driver.

use ash::vk;

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

const INSTALL_LOADER: &str = "install it: `apt install libvulkan1` on Debian and Ubuntu, the GPU's \
    driver on Windows, the Vulkan SDK on macOS";
const INSTALL_DRIVER: &str = "install the GPU's Vulkan driver, or lavapipe to run on the CPU \
    (`apt install mesa-vulkan-drivers` on Debian and Ubuntu)";
const INSTALL_LAYER: &str = "install it (`apt install vulkan-validationlayers` on Debian and \
    Ubuntu, else the Vulkan SDK) or switch validation off";

/// What went wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The Vulkan loader cannot be loaded, or is older than Vulkan 1.2.
    #[error("no usable Vulkan loader ({reason}); {INSTALL_LOADER}")]
    #[non_exhaustive]
    NoLoader {
        /// What the system said.
        reason: String,
    },
    /// The loader finds no device.
    #[error("no Vulkan driver was found; {INSTALL_DRIVER}")]
    NoDriver,
    /// Validation was asked for, and its layer is not installed.
    #[error("the Vulkan validation layer was not found or did not load; {INSTALL_LAYER}")]
    NoValidationLayer,
    /// The device is below the baseline.
    #[error("{device} lacks {missing}; update its driver or choose another device")]
    #[non_exhaustive]
    Unsuitable {
        /// The name of the device.
        device: String,
        /// What it lacks.
        missing: &'static str,
    },
    /// The host or the device has no memory left.
    #[error("{call} returned {result:?}")]
    #[non_exhaustive]
    OutOfMemory {
        /// The Vulkan function.
        call: &'static str,
        /// Its result.
        result: vk::Result,
    },
    /// The driver gave the device up.
    #[error("the device was lost")]
    DeviceLost,
    /// Any other failure of a Vulkan function.
    #[error("{call} returned {result:?}")]
    #[non_exhaustive]
    Vulkan {
        /// The Vulkan function.
        call: &'static str,
        /// Its result.
        result: vk::Result,
    },
    /// The device cannot present to a window.
    #[error("the device cannot present to this window: {reason}")]
    #[non_exhaustive]
    CannotPresent {
        /// Why not.
        reason: &'static str,
    },
    /// A window has changed, and needs a new swapchain.
    #[error("the window has changed")]
    OutOfDate,
    /// A window is gone, or needs a new surface.
    #[error("the window is gone")]
    SurfaceLost,
}

impl Error {
    pub(crate) fn new(call: &'static str, result: vk::Result) -> Self {
        match result {
            vk::Result::ERROR_OUT_OF_HOST_MEMORY
            | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
            | vk::Result::ERROR_TOO_MANY_OBJECTS => Self::OutOfMemory { call, result },
            vk::Result::ERROR_DEVICE_LOST => Self::DeviceLost,
            vk::Result::ERROR_INCOMPATIBLE_DRIVER => Self::NoDriver,
            vk::Result::ERROR_LAYER_NOT_PRESENT => Self::NoValidationLayer,
            vk::Result::ERROR_NATIVE_WINDOW_IN_USE_KHR => {
                Self::CannotPresent { reason: "it has another surface" }
            }
            vk::Result::ERROR_OUT_OF_DATE_KHR => Self::OutOfDate,
            vk::Result::ERROR_SURFACE_LOST_KHR => Self::SurfaceLost,
            _ => Self::Vulkan { call, result },
        }
    }

    /// For `map_err`.
    pub(crate) fn of(call: &'static str) -> impl Fn(vk::Result) -> Self {
        move |result| Self::new(call, result)
    }
}
