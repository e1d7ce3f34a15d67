//! Choosing a device, its settings, and what it says of itself.

use std::time::Duration;

use volten::{DeviceChoice, Error, Fallback, Feature, Features, Gpu, GpuBuilder, Stats, args};

use crate::support::{Outcome, add, gpu, gpu_with};

#[test]
fn a_device_is_chosen_by_index_name_or_kind() -> Outcome {
    let device = Gpu::new()?.device().clone();
    assert_eq!(Gpu::devices()?[device.index].name, device.name);
    assert!(device.to_string().contains(&device.name) && device.vulkan_version >= (1, 2));
    let choose = |choice: DeviceChoice| gpu_with(GpuBuilder::default().device(choice));
    assert_eq!(choose(DeviceChoice::from(&device))?.device().index, device.index);
    assert_eq!(choose(device.name.to_uppercase().as_str().into())?.device().name, device.name);
    assert_eq!(choose(device.kind.into())?.device().kind, device.kind);
    assert!(matches!(choose(DeviceChoice::Index(999)), Err(Error::NoDevice { .. })));
    assert_eq!(DeviceChoice::default(), DeviceChoice::Best);
    Ok(())
}

#[test]
fn every_fallback_gives_the_same_results() -> Outcome {
    let builder = Gpu::builder().wait_timeout(Duration::from_secs(600)).spin(Duration::ZERO);
    let builder = builder.fallback(Fallback::Staging).fallback(Fallback::DescriptorPools);
    let builder = builder.fallback(Fallback::StorageGuards).fallback(Fallback::PortableAlgorithms);
    let gpu = gpu_with(builder)?;
    assert!(
        !gpu.device().has(Feature::PushDescriptors) && !gpu.device().has(Feature::RobustAccess2)
    );
    let x = gpu.call::<u32>(&add()?, args! { x: &gpu.upload(&[1u32, 2])?, k: 10u32 })?;
    assert_eq!(volten::algo::sum(&*gpu, &x)?.read()?, [23]);
    Ok(())
}

#[test]
fn a_budget_bounds_memory() -> Outcome {
    let gpu = gpu_with(Gpu::builder().memory_budget(8 << 20))?;
    assert!(matches!(gpu.zeros::<u8>(16 << 20), Err(Error::OutOfMemory { .. })));
    assert_eq!(gpu.upload(&[1u8])?.read()?, [1]);
    assert!(gpu.stats().bytes_reserved <= 8 << 20);
    Ok(())
}

#[test]
fn statistics_follow_work_and_memory() -> Outcome {
    let (gpu, add) = (gpu()?, add()?);
    let x = gpu.call::<u32>(&add, args! { x: &gpu.zeros::<u32>(1000)?, k: 1u32 })?;
    gpu.wait()?;
    let busy: Stats = gpu.stats();
    assert!(busy.dispatches >= 1 && busy.submissions >= 1 && busy.pipelines >= 1);
    assert!(busy.bytes_in_use >= 4000 && busy.bytes_reserved >= busy.bytes_in_use);
    drop(x);
    gpu.trim()?;
    assert!(gpu.stats().bytes_in_use <= busy.bytes_in_use - 4000);
    Ok(())
}

#[test]
fn features_are_a_set_and_have_vulkans_names() -> Outcome {
    let mut features: Features = [Feature::F16, Feature::F64].into_iter().collect();
    features.insert(Feature::Int8);
    features.extend([Feature::Int64]);
    features.remove(Feature::F16);
    assert!(features.contains(Feature::Int8) && !features.contains(Feature::F16));
    assert_eq!(features.iter().count(), 3);

    let gpu = gpu()?;
    assert!(gpu.device().features.iter().all(|feature| gpu.device().has(feature)));
    // Saved kernels hold these names.
    for (feature, name) in NAMES {
        assert_eq!((feature.vulkan_name(), Feature::from_vulkan_name(name)), (name, Some(feature)));
    }
    assert_eq!(Feature::from_vulkan_name("no such feature"), None);
    Ok(())
}

const NAMES: [(Feature, &str); 54] = [
    (Feature::F16, "shaderFloat16"),
    (Feature::F64, "shaderFloat64"),
    (Feature::Int8, "shaderInt8"),
    (Feature::Int16, "shaderInt16"),
    (Feature::Int64, "shaderInt64"),
    (Feature::Storage8, "storageBuffer8BitAccess"),
    (Feature::Storage16, "storageBuffer16BitAccess"),
    (Feature::Uniform8, "uniformAndStorageBuffer8BitAccess"),
    (Feature::Uniform16, "uniformAndStorageBuffer16BitAccess"),
    (Feature::PushConstant8, "storagePushConstant8"),
    (Feature::PushConstant16, "storagePushConstant16"),
    (Feature::AtomicInt64, "shaderBufferInt64Atomics"),
    (Feature::SharedAtomicInt64, "shaderSharedInt64Atomics"),
    (Feature::AtomicF32, "shaderBufferFloat32Atomics"),
    (Feature::AtomicAddF32, "shaderBufferFloat32AtomicAdd"),
    (Feature::AtomicMinMaxF32, "shaderBufferFloat32AtomicMinMax"),
    (Feature::SharedAtomicF32, "shaderSharedFloat32Atomics"),
    (Feature::SharedAtomicAddF32, "shaderSharedFloat32AtomicAdd"),
    (Feature::SharedAtomicMinMaxF32, "shaderSharedFloat32AtomicMinMax"),
    (Feature::AtomicF64, "shaderBufferFloat64Atomics"),
    (Feature::AtomicAddF64, "shaderBufferFloat64AtomicAdd"),
    (Feature::AtomicMinMaxF64, "shaderBufferFloat64AtomicMinMax"),
    (Feature::SharedAtomicF64, "shaderSharedFloat64Atomics"),
    (Feature::SharedAtomicAddF64, "shaderSharedFloat64AtomicAdd"),
    (Feature::SharedAtomicMinMaxF64, "shaderSharedFloat64AtomicMinMax"),
    (Feature::Subgroup, "VK_SUBGROUP_FEATURE_BASIC_BIT"),
    (Feature::SubgroupVote, "VK_SUBGROUP_FEATURE_VOTE_BIT"),
    (Feature::SubgroupArithmetic, "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"),
    (Feature::SubgroupBallot, "VK_SUBGROUP_FEATURE_BALLOT_BIT"),
    (Feature::SubgroupShuffle, "VK_SUBGROUP_FEATURE_SHUFFLE_BIT"),
    (Feature::SubgroupShuffleRelative, "VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT"),
    (Feature::SubgroupClustered, "VK_SUBGROUP_FEATURE_CLUSTERED_BIT"),
    (Feature::SubgroupQuad, "VK_SUBGROUP_FEATURE_QUAD_BIT"),
    (Feature::SubgroupExtendedTypes, "shaderSubgroupExtendedTypes"),
    (Feature::FullSubgroups, "computeFullSubgroups"),
    (Feature::IntegerDotProduct, "shaderIntegerDotProduct"),
    (Feature::CooperativeMatrix, "cooperativeMatrix"),
    (Feature::CooperativeMatrixRobustness, "cooperativeMatrixRobustBufferAccess"),
    (Feature::CooperativeMatrixNv2, "VK_NV_cooperative_matrix2"),
    (Feature::MemoryModel, "vulkanMemoryModel"),
    (Feature::MemoryModelDeviceScope, "vulkanMemoryModelDeviceScope"),
    (Feature::ScalarBlockLayout, "scalarBlockLayout"),
    (Feature::VariablePointersStorage, "variablePointersStorageBuffer"),
    (Feature::VariablePointers, "variablePointers"),
    (Feature::DeviceAddress, "bufferDeviceAddress"),
    (Feature::ExtendedImageFormats, "shaderStorageImageExtendedFormats"),
    (Feature::ImageReadWithoutFormat, "shaderStorageImageReadWithoutFormat"),
    (Feature::ImageWriteWithoutFormat, "shaderStorageImageWriteWithoutFormat"),
    (Feature::ImageGatherExtended, "shaderImageGatherExtended"),
    (Feature::RobustAccess2, "robustBufferAccess2"),
    (Feature::RobustImageAccess2, "robustImageAccess2"),
    (Feature::Timelines, "timelineSemaphore"),
    (Feature::Timestamps, "hostQueryReset"),
    (Feature::PushDescriptors, "VK_KHR_push_descriptor"),
];
