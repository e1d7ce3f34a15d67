//! The map between [`Feature`]s and Vulkan's feature structures and extensions.

use std::ffi::{CStr, c_void};
use std::ptr;

use ash::{ext, khr, vk};

use crate::{Feature, Features};

const COOPERATIVE_MATRIX_2: &CStr = c"VK_NV_cooperative_matrix2";
const BFLOAT16: &CStr = c"VK_KHR_shader_bfloat16";

/// The extensions that are enabled where a device has them, each with the revision of Vulkan's headers
/// that a validation layer needs in order to know it.
pub(crate) const EXTENSIONS: &[(&CStr, u32)] = &[
    (ext::robustness2::NAME, 0),
    (ext::shader_atomic_float::NAME, 0),
    (ext::shader_atomic_float2::NAME, 0),
    (ext::subgroup_size_control::NAME, 0),
    (khr::cooperative_matrix::NAME, 255),
    (khr::external_memory_fd::NAME, 0),
    (khr::external_semaphore_fd::NAME, 0),
    (khr::maintenance4::NAME, 0),
    (khr::portability_subset::NAME, 0),
    (khr::push_descriptor::NAME, 0),
    (khr::shader_integer_dot_product::NAME, 0),
    (khr::shader_non_semantic_info::NAME, 0),
    (khr::zero_initialize_workgroup_memory::NAME, 0),
    (COOPERATIVE_MATRIX_2, 300),
    (BFLOAT16, 311),
];

/// A feature structure that is newer than ash's headers, by its `sType` and its number of flags.
#[repr(C)]
struct Newer<const TYPE: i32, const FLAGS: usize> {
    s_type: vk::StructureType,
    p_next: *mut c_void,
    flags: [vk::Bool32; FLAGS],
}

/// `VkPhysicalDeviceCooperativeMatrix2FeaturesNV`.
type CooperativeMatrix2 = Newer<1_000_593_000, 7>;
/// `VkPhysicalDeviceShaderBfloat16FeaturesKHR`: the type, dot products and cooperative matrices.
type Bfloat16 = Newer<1_000_141_000, 3>;

// SAFETY: it begins with `sType` and `pNext`, and the specification lets both of those extend this structure.
unsafe impl<const TYPE: i32, const FLAGS: usize> vk::ExtendsPhysicalDeviceFeatures2
    for Newer<TYPE, FLAGS>
{
}

impl<const TYPE: i32, const FLAGS: usize> Default for Newer<TYPE, FLAGS> {
    fn default() -> Self {
        let s_type = vk::StructureType::from_raw(TYPE);
        Self { s_type, p_next: ptr::null_mut(), flags: [vk::FALSE; FLAGS] }
    }
}

/// Every feature structure that this crate reads or enables.
#[derive(Default)]
pub(crate) struct FeatureChain {
    core: vk::PhysicalDeviceFeatures,
    v11: vk::PhysicalDeviceVulkan11Features<'static>,
    v12: vk::PhysicalDeviceVulkan12Features<'static>,
    robustness2: vk::PhysicalDeviceRobustness2FeaturesEXT<'static>,
    float: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
    float2: vk::PhysicalDeviceShaderAtomicFloat2FeaturesEXT<'static>,
    matrix: vk::PhysicalDeviceCooperativeMatrixFeaturesKHR<'static>,
    matrix2: CooperativeMatrix2,
    bfloat16: Bfloat16,
    subgroups: vk::PhysicalDeviceSubgroupSizeControlFeatures<'static>,
    maintenance4: vk::PhysicalDeviceMaintenance4Features<'static>,
    dot: vk::PhysicalDeviceShaderIntegerDotProductFeatures<'static>,
    zero: vk::PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures<'static>,
}

impl FeatureChain {
    /// What `device`, which supports Vulkan 1.2 and `extensions`, offers.
    pub(crate) fn query(
        instance: &ash::Instance,
        device: vk::PhysicalDevice,
        extensions: &[&CStr],
    ) -> Self {
        let mut chain = Self::default();
        let mut head = chain.link(extensions);
        // SAFETY: the device supports every structure in the chain.
        unsafe { instance.get_physical_device_features2(device, &mut head) };
        chain.core = head.features;
        chain
    }

    /// What to ask of a device that offers `self` so as to get `wanted`.
    pub(crate) fn request(&self, wanted: Features) -> Self {
        let mut chain = Self::default();
        for (feature, flag) in chain.flags() {
            *flag = wanted.contains(feature).into();
        }
        chain.matrix2.flags.fill(wanted.contains(Feature::CooperativeMatrixNv2).into());
        let has_bfloat16 = wanted.contains(Feature::CooperativeMatrixBf16).into();
        chain.bfloat16.flags = [has_bfloat16, vk::FALSE, has_bfloat16];
        chain.core.robust_buffer_access = self.core.robust_buffer_access;
        chain.v12.uniform_buffer_standard_layout = self.v12.uniform_buffer_standard_layout;
        chain.v12.subgroup_broadcast_dynamic_id = self.v12.subgroup_broadcast_dynamic_id;
        chain.subgroups.subgroup_size_control = self.subgroups.subgroup_size_control;
        chain.maintenance4.maintenance4 = self.maintenance4.maintenance4;
        chain.zero.shader_zero_initialize_workgroup_memory =
            self.zero.shader_zero_initialize_workgroup_memory;
        chain
    }

    /// Whether a pipeline can choose its subgroups' size. No kernel depends on that.
    pub(crate) fn controls_subgroup_size(&self) -> bool {
        self.subgroups.subgroup_size_control == vk::TRUE
    }

    /// The features whose flags are set.
    pub(crate) fn features(&mut self) -> Features {
        let set = self.flags().into_iter().filter(|(_, flag)| **flag == vk::TRUE);
        let mut features: Features = set.map(|(feature, _)| feature).collect();
        if self.matrix2.flags == [vk::TRUE; 7] {
            features.insert(Feature::CooperativeMatrixNv2);
        }
        if let [vk::TRUE, _, vk::TRUE] = self.bfloat16.flags {
            features.insert(Feature::CooperativeMatrixBf16);
        }
        // The memory model without device scope would outlaw ordinary atomics.
        if !features.contains(Feature::MemoryModelDeviceScope) {
            features.remove(Feature::MemoryModel);
        }
        features
    }

    /// Chains the structures that `extensions` allow. Call it once.
    pub(crate) fn link(&mut self, extensions: &[&CStr]) -> vk::PhysicalDeviceFeatures2<'_> {
        let mut head = vk::PhysicalDeviceFeatures2::default()
            .features(self.core)
            .push_next(&mut self.v11)
            .push_next(&mut self.v12);
        let optional: [(_, &mut dyn vk::ExtendsPhysicalDeviceFeatures2); 10] = [
            (ext::subgroup_size_control::NAME, &mut self.subgroups),
            (ext::robustness2::NAME, &mut self.robustness2),
            (ext::shader_atomic_float::NAME, &mut self.float),
            (ext::shader_atomic_float2::NAME, &mut self.float2),
            (khr::cooperative_matrix::NAME, &mut self.matrix),
            (COOPERATIVE_MATRIX_2, &mut self.matrix2),
            (BFLOAT16, &mut self.bfloat16),
            (khr::maintenance4::NAME, &mut self.maintenance4),
            (khr::shader_integer_dot_product::NAME, &mut self.dot),
            (khr::zero_initialize_workgroup_memory::NAME, &mut self.zero),
        ];
        for (extension, structure) in optional {
            if extensions.contains(&extension) {
                head = head.push_next(structure);
            }
        }
        head
    }

    fn flags(&mut self) -> Vec<(Feature, &mut vk::Bool32)> {
        use Feature::*;
        let Self { core, v11, v12, robustness2, float, float2, matrix, dot, subgroups, .. } = self;
        vec![
            (F16, &mut v12.shader_float16),
            (F64, &mut core.shader_float64),
            (Int8, &mut v12.shader_int8),
            (Int16, &mut core.shader_int16),
            (Int64, &mut core.shader_int64),
            (Storage8, &mut v12.storage_buffer8_bit_access),
            (Storage16, &mut v11.storage_buffer16_bit_access),
            (Uniform8, &mut v12.uniform_and_storage_buffer8_bit_access),
            (Uniform16, &mut v11.uniform_and_storage_buffer16_bit_access),
            (PushConstant8, &mut v12.storage_push_constant8),
            (PushConstant16, &mut v11.storage_push_constant16),
            (AtomicInt64, &mut v12.shader_buffer_int64_atomics),
            (SharedAtomicInt64, &mut v12.shader_shared_int64_atomics),
            (AtomicF32, &mut float.shader_buffer_float32_atomics),
            (AtomicAddF32, &mut float.shader_buffer_float32_atomic_add),
            (AtomicMinMaxF32, &mut float2.shader_buffer_float32_atomic_min_max),
            (SharedAtomicF32, &mut float.shader_shared_float32_atomics),
            (SharedAtomicAddF32, &mut float.shader_shared_float32_atomic_add),
            (SharedAtomicMinMaxF32, &mut float2.shader_shared_float32_atomic_min_max),
            (AtomicF64, &mut float.shader_buffer_float64_atomics),
            (AtomicAddF64, &mut float.shader_buffer_float64_atomic_add),
            (AtomicMinMaxF64, &mut float2.shader_buffer_float64_atomic_min_max),
            (SharedAtomicF64, &mut float.shader_shared_float64_atomics),
            (SharedAtomicAddF64, &mut float.shader_shared_float64_atomic_add),
            (SharedAtomicMinMaxF64, &mut float2.shader_shared_float64_atomic_min_max),
            (SubgroupExtendedTypes, &mut v12.shader_subgroup_extended_types),
            (FullSubgroups, &mut subgroups.compute_full_subgroups),
            (IntegerDotProduct, &mut dot.shader_integer_dot_product),
            (CooperativeMatrix, &mut matrix.cooperative_matrix),
            (CooperativeMatrixRobustness, &mut matrix.cooperative_matrix_robust_buffer_access),
            (MemoryModel, &mut v12.vulkan_memory_model),
            (MemoryModelDeviceScope, &mut v12.vulkan_memory_model_device_scope),
            (ScalarBlockLayout, &mut v12.scalar_block_layout),
            (VariablePointersStorage, &mut v11.variable_pointers_storage_buffer),
            (VariablePointers, &mut v11.variable_pointers),
            (DeviceAddress, &mut v12.buffer_device_address),
            (ExtendedImageFormats, &mut core.shader_storage_image_extended_formats),
            (ImageReadWithoutFormat, &mut core.shader_storage_image_read_without_format),
            (ImageWriteWithoutFormat, &mut core.shader_storage_image_write_without_format),
            (ImageGatherExtended, &mut core.shader_image_gather_extended),
            (Timelines, &mut v12.timeline_semaphore),
            (Timestamps, &mut v12.host_query_reset),
            (RobustImageAccess2, &mut robustness2.robust_image_access2),
            (RobustAccess2, &mut robustness2.robust_buffer_access2),
        ]
    }
}

/// The subgroup features, which are properties to Vulkan and need no enabling.
pub(crate) const SUBGROUP_FEATURES: [(Feature, vk::SubgroupFeatureFlags); 8] = {
    use vk::SubgroupFeatureFlags as Flags;
    [
        (Feature::Subgroup, Flags::BASIC),
        (Feature::SubgroupVote, Flags::VOTE),
        (Feature::SubgroupArithmetic, Flags::ARITHMETIC),
        (Feature::SubgroupBallot, Flags::BALLOT),
        (Feature::SubgroupShuffle, Flags::SHUFFLE),
        (Feature::SubgroupShuffleRelative, Flags::SHUFFLE_RELATIVE),
        (Feature::SubgroupClustered, Flags::CLUSTERED),
        (Feature::SubgroupQuad, Flags::QUAD),
    ]
};

/// Those of them that compute shaders have.
pub(crate) fn subgroup_features(
    properties: &vk::PhysicalDeviceSubgroupProperties<'_>,
) -> impl Iterator<Item = Feature> + use<> {
    let in_compute = properties.supported_stages.contains(vk::ShaderStageFlags::COMPUTE);
    let operations = properties.supported_operations;
    let features = SUBGROUP_FEATURES.into_iter();
    features.filter_map(move |(it, flag)| (in_compute && operations.contains(flag)).then_some(it))
}
