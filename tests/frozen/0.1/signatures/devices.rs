//! What volten and volten-sys both say of a device.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};

use volten::{
    DeviceInfo, DeviceKind, Edge, Feature, Features, Format, ImageUse, Limits, MatrixElement,
    MatrixShape, Vendor, WorkgroupMatrices,
};

signatures! {
    Feature::from_vulkan_name: fn(&str) -> Option<Feature>;
    Feature::vulkan_name: fn(Feature) -> &'static str;

    Features::contains: fn(Features, Feature) -> bool;
    Features::insert: fn(&mut Features, Feature);
    Features::remove: fn(&mut Features, Feature);

    Format::ALL: &[Format];
    Format::pixel_bytes: fn(Format) -> usize;

    DeviceInfo::has: fn(&DeviceInfo, Feature) -> bool;
    DeviceInfo::supports: fn(&DeviceInfo, Format, ImageUse) -> bool;
}

fields! {
    DeviceInfo {
        index: usize, name: String, kind: DeviceKind, vendor: Vendor, driver: String,
        vulkan_version: (u32, u32), features: Features, limits: Limits,
        matrix_shapes: Vec<MatrixShape>, workgroup_matrices: Option<WorkgroupMatrices>,
    }
    Limits {
        memory_bytes: u64, max_buffer_bytes: u64, max_storage_range: u64, max_uniform_range: u64,
        max_push_constant_bytes: u32, max_storage_buffers: u32, max_uniform_buffers: u32,
        max_shared_bytes: u32, max_workgroup_size: [u32; 3], max_workgroup_threads: u32,
        max_groups: [u32; 3], storage_alignment: u64, uniform_alignment: u64, subgroup_size: u32,
        min_subgroup_size: u32, max_subgroup_size: u32, max_image_size: u32,
        max_storage_images: u32, max_sampled_images: u32, max_samplers: u32, max_resources: u32,
    }
    MatrixShape { size: [u32; 3], factors: MatrixElement, sum: MatrixElement, threads: u32 }
    WorkgroupMatrices { shapes: Vec<MatrixShape>, max_dimension: u32, reserved_shared_bytes: u32 }
}

unit_variants! {
    Feature {
        F16, F64, Int8, Int16, Int64, Storage8, Storage16, Uniform8, Uniform16, PushConstant8,
        PushConstant16, AtomicInt64, SharedAtomicInt64, AtomicF32, AtomicAddF32, AtomicMinMaxF32,
        SharedAtomicF32, SharedAtomicAddF32, SharedAtomicMinMaxF32, AtomicF64, AtomicAddF64,
        AtomicMinMaxF64, SharedAtomicF64, SharedAtomicAddF64, SharedAtomicMinMaxF64, Subgroup,
        SubgroupVote, SubgroupArithmetic, SubgroupBallot, SubgroupShuffle, SubgroupShuffleRelative,
        SubgroupClustered, SubgroupQuad, SubgroupExtendedTypes, FullSubgroups, IntegerDotProduct,
        CooperativeMatrix, CooperativeMatrixRobustness, CooperativeMatrixNv2, MemoryModel,
        MemoryModelDeviceScope, ScalarBlockLayout, VariablePointersStorage, VariablePointers,
        DeviceAddress, ExtendedImageFormats, ImageReadWithoutFormat, ImageWriteWithoutFormat,
        ImageGatherExtended, RobustAccess2, RobustImageAccess2, Timelines, Timestamps,
        PushDescriptors,
    }
    Format { Rgba8, Srgba8, R8, R32F, Rgba16F, Rgba32F }
    ImageUse { Storage, Linear }
    DeviceKind { Discrete, Integrated, Virtual, Other, Software }
    Vendor { Amd, Apple, Arm, Intel, Mesa, Nvidia, Qualcomm, Other }
    MatrixElement { F16, F32, F64, I8, I32, U8, U32 }
    Edge { Clamp, Repeat, Mirror, Zero }
}

traits! {
    Feature: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq, Hash,
        Display;
    Features: Extend<Feature>, FromIterator<Feature>;

    Features: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Default, PartialEq, Eq,
        Hash, Debug;

    Format: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq, Hash,
        PartialOrd, Ord, Display;

    ImageUse: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq, Hash;

    DeviceInfo: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Debug, PartialEq, Eq, Display;

    DeviceKind: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq,
        PartialOrd, Ord, Hash, Display;

    Limits: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq;

    Vendor: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq, Hash;

    MatrixElement:
        Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq, Hash;

    MatrixShape: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq;

    WorkgroupMatrices: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Debug, PartialEq, Eq;

    Edge: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq, Hash;
}

fn features(features: Features) -> impl Iterator<Item = Feature> {
    features.iter()
}

const _: usize = Format::R8.pixel_bytes();

// Each is one type, under either crate's name.
signatures! {
    std::convert::identity: fn(volten_sys::DeviceInfo) -> DeviceInfo;
    std::convert::identity: fn(volten_sys::DeviceKind) -> DeviceKind;
    std::convert::identity: fn(volten_sys::Edge) -> Edge;
    std::convert::identity: fn(volten_sys::Feature) -> Feature;
    std::convert::identity: fn(volten_sys::Features) -> Features;
    std::convert::identity: fn(volten_sys::Format) -> Format;
    std::convert::identity: fn(volten_sys::ImageUse) -> ImageUse;
    std::convert::identity: fn(volten_sys::Limits) -> Limits;
    std::convert::identity: fn(volten_sys::MatrixElement) -> MatrixElement;
    std::convert::identity: fn(volten_sys::MatrixShape) -> MatrixShape;
    std::convert::identity: fn(volten_sys::Vendor) -> Vendor;
    std::convert::identity: fn(volten_sys::WorkgroupMatrices) -> WorkgroupMatrices;
}
