//! What a device is and what it can take, as plain data.

use std::fmt;

use crate::format::FormatTable;
use crate::{Feature, Features, Format, ImageUse, MatrixShape, WorkgroupMatrices};

/// The name, features and limits of a device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Its place in the list of devices.
    pub index: usize,
    /// The name that its driver gives it.
    pub name: String,
    /// The same in every process and API, and in CUDA's `cuDeviceGetUuid`.
    pub uuid: [u8; 16],
    /// Two devices can share memory only if this agrees too.
    pub driver_uuid: [u8; 16],
    /// Whether it is a card, part of the processor, or software.
    pub kind: DeviceKind,
    /// Who made it.
    pub vendor: Vendor,
    /// The driver's name and version.
    pub driver: String,
    /// The major and minor version of Vulkan that it supports.
    pub vulkan_version: (u32, u32),
    /// Its optional abilities.
    pub features: Features,
    /// Its multiprocessors, compute units or shader cores, if its driver states them.
    pub cores: Option<u32>,
    /// Its limits.
    pub limits: Limits,
    /// The cooperative matrices that a subgroup multiplies.
    pub matrix_shapes: Vec<MatrixShape>,
    /// Those that a workgroup does.
    pub workgroup_matrices: Option<WorkgroupMatrices>,
    pub(crate) formats: FormatTable,
}

impl DeviceInfo {
    /// Whether the device has `feature`.
    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(feature)
    }

    /// Whether images of `format` can be put to that use. All can be sampled and copied.
    #[inline]
    pub fn supports(&self, format: Format, purpose: ImageUse) -> bool {
        self.formats.supports(format, purpose)
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}, {})", self.name, self.kind, self.driver)
    }
}

/// The kind of hardware behind a device. Better kinds order first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A card with memory of its own.
    Discrete,
    /// A GPU that shares the host's memory.
    Integrated,
    /// A GPU behind a virtual machine.
    Virtual,
    /// A device that the driver does not classify.
    Other,
    /// A driver that runs on the CPU.
    Software,
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Discrete => "discrete",
            Self::Integrated => "integrated",
            Self::Virtual => "virtual",
            Self::Other => "unclassified",
            Self::Software => "software",
        })
    }
}

/// The maker of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the company of its name")]
pub enum Vendor {
    Amd,
    Apple,
    Arm,
    Intel,
    /// The Mesa project, for its software devices.
    Mesa,
    Nvidia,
    Qualcomm,
    /// Any that is not listed.
    Other,
}

/// The limits of a device that matter to compute work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes that buffers and images can take: a card's largest device-local heap, or all the heaps
    /// of a device that shares the host's memory.
    pub memory_bytes: u64,
    /// Bytes in one buffer. A driver may refuse a smaller one, as it does when memory runs out.
    pub max_buffer_bytes: u64,
    /// Bytes that one storage binding can cover.
    pub max_storage_range: u64,
    /// Bytes that one uniform binding can cover.
    pub max_uniform_range: u64,
    /// Bytes of push constants.
    pub max_push_constant_bytes: u32,
    /// Storage buffers in one kernel.
    pub max_storage_buffers: u32,
    /// Uniform blocks in one kernel.
    pub max_uniform_buffers: u32,
    /// Bytes of shared memory in one workgroup.
    pub max_shared_bytes: u32,
    /// Threads along each axis of a workgroup.
    pub max_workgroup_size: [u32; 3],
    /// Threads in a workgroup.
    pub max_workgroup_threads: u32,
    /// Workgroups along each axis of one dispatch.
    pub max_groups: [u32; 3],
    /// The multiple of bytes at which a storage binding can start.
    pub storage_alignment: u64,
    /// The multiple of bytes at which a uniform binding can start.
    pub uniform_alignment: u64,
    /// Threads in a subgroup, unless the driver picks another size for a kernel, as some do without
    /// saying so. Code should take the size from its own built-in.
    pub subgroup_size: u32,
    /// The smallest subgroup that the driver may pick.
    pub min_subgroup_size: u32,
    /// The largest.
    pub max_subgroup_size: u32,
    /// Pixels along each side of a 2D image or of a layer.
    pub max_image_size: u32,
    /// Storage images in one kernel.
    pub max_storage_images: u32,
    /// Sampled images in one kernel.
    pub max_sampled_images: u32,
    /// Samplers in one kernel.
    pub max_samplers: u32,
    /// Buffers, uniform blocks and images in one kernel, all together.
    pub max_resources: u32,
    /// Arithmetic operations in one submission, so that a watchdog does not reset the device. No
    /// driver states this: volten sets it by the kind of device.
    pub max_submission_work: u64,
    /// Pixels along each side of a 3D image.
    pub max_volume_size: u32,
    /// Layers in a layered image.
    pub max_image_layers: u32,
}
