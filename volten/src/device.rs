//! What a device is and does, as plain data. The layers that hold no Vulkan object take it from here.

pub use volten_sys::{
    DeviceInfo, DeviceKind, Edge, ImageUse, Limits, MatrixElement, MatrixShape, Vendor,
    WorkgroupMatrices,
};
pub(crate) use volten_sys::{Sampler as SamplerDesc, Stage, Stages};
