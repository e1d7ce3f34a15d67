//! A thin layer over ash for Vulkan compute.

mod feature;
mod info;

pub use feature::{Feature, Features};
pub use info::{DeviceInfo, DeviceKind, Limits};
