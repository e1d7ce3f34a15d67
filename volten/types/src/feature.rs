//! Optional abilities of a device, as plain data.

use std::fmt;

macro_rules! features {
    ($($(#[$doc:meta])* $name:ident = $vulkan:literal,)*) => {
        /// An optional ability of a device. All that a device has are switched on.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Feature {
            $($(#[$doc])* $name,)*
        }

        impl Feature {
            const ALL: &[Self] = &[$(Self::$name),*];

            /// The feature that [`Self::vulkan_name`] calls `name`.
            pub fn from_vulkan_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|feature| feature.vulkan_name() == name)
            }

            /// What the Vulkan specification calls this feature.
            pub fn vulkan_name(self) -> &'static str {
                match self {
                    $(Self::$name => $vulkan,)*
                }
            }
        }
    };
}

features! {
    /// Arithmetic on 16-bit floats.
    F16 = "shaderFloat16",
    /// 64-bit floats.
    F64 = "shaderFloat64",
    /// Arithmetic on 8-bit integers.
    Int8 = "shaderInt8",
    /// Arithmetic on 16-bit integers.
    Int16 = "shaderInt16",
    /// 64-bit integers.
    Int64 = "shaderInt64",
    /// 8-bit values in storage buffers.
    Storage8 = "storageBuffer8BitAccess",
    /// 16-bit values in storage buffers.
    Storage16 = "storageBuffer16BitAccess",
    /// 8-bit values in uniform blocks.
    Uniform8 = "uniformAndStorageBuffer8BitAccess",
    /// 16-bit values in uniform blocks.
    Uniform16 = "uniformAndStorageBuffer16BitAccess",
    /// 8-bit values in push constants.
    PushConstant8 = "storagePushConstant8",
    /// 16-bit values in push constants.
    PushConstant16 = "storagePushConstant16",
    /// Atomics on 64-bit integers in buffers.
    AtomicInt64 = "shaderBufferInt64Atomics",
    /// Atomics on 64-bit integers in shared memory.
    SharedAtomicInt64 = "shaderSharedInt64Atomics",
    /// Atomic load, store and exchange of `f32` in buffers.
    AtomicF32 = "shaderBufferFloat32Atomics",
    /// Atomic addition of `f32` in buffers.
    AtomicAddF32 = "shaderBufferFloat32AtomicAdd",
    /// Atomic minimum and maximum of `f32` in buffers.
    AtomicMinMaxF32 = "shaderBufferFloat32AtomicMinMax",
    /// Atomic load, store and exchange of `f32` in shared memory.
    SharedAtomicF32 = "shaderSharedFloat32Atomics",
    /// Atomic addition of `f32` in shared memory.
    SharedAtomicAddF32 = "shaderSharedFloat32AtomicAdd",
    /// Atomic minimum and maximum of `f32` in shared memory.
    SharedAtomicMinMaxF32 = "shaderSharedFloat32AtomicMinMax",
    /// Atomic load, store and exchange of `f64` in buffers.
    AtomicF64 = "shaderBufferFloat64Atomics",
    /// Atomic addition of `f64` in buffers.
    AtomicAddF64 = "shaderBufferFloat64AtomicAdd",
    /// Atomic minimum and maximum of `f64` in buffers.
    AtomicMinMaxF64 = "shaderBufferFloat64AtomicMinMax",
    /// Atomic load, store and exchange of `f64` in shared memory.
    SharedAtomicF64 = "shaderSharedFloat64Atomics",
    /// Atomic addition of `f64` in shared memory.
    SharedAtomicAddF64 = "shaderSharedFloat64AtomicAdd",
    /// Atomic minimum and maximum of `f64` in shared memory.
    SharedAtomicMinMaxF64 = "shaderSharedFloat64AtomicMinMax",
    /// Subgroup built-ins, election and barriers.
    Subgroup = "VK_SUBGROUP_FEATURE_BASIC_BIT",
    /// Subgroup votes.
    SubgroupVote = "VK_SUBGROUP_FEATURE_VOTE_BIT",
    /// Subgroup reductions and scans.
    SubgroupArithmetic = "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT",
    /// Subgroup ballots and broadcasts.
    SubgroupBallot = "VK_SUBGROUP_FEATURE_BALLOT_BIT",
    /// Subgroup shuffles.
    SubgroupShuffle = "VK_SUBGROUP_FEATURE_SHUFFLE_BIT",
    /// Subgroup shuffles up and down.
    SubgroupShuffleRelative = "VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT",
    /// Clustered subgroup reductions.
    SubgroupClustered = "VK_SUBGROUP_FEATURE_CLUSTERED_BIT",
    /// Subgroup operations on quads.
    SubgroupQuad = "VK_SUBGROUP_FEATURE_QUAD_BIT",
    /// Subgroup operations on 8-, 16- and 64-bit integers and 16-bit floats.
    SubgroupExtendedTypes = "shaderSubgroupExtendedTypes",
    /// Subgroups with every lane in use, in a workgroup whose width is a multiple of their size.
    FullSubgroups = "computeFullSubgroups",
    /// Integer dot products.
    IntegerDotProduct = "shaderIntegerDotProduct",
    /// Cooperative matrices, as `VK_KHR_cooperative_matrix` has them.
    CooperativeMatrix = "cooperativeMatrix",
    /// Cooperative-matrix loads and stores that stay inside their buffer.
    CooperativeMatrixRobustness = "cooperativeMatrixRobustBufferAccess",
    /// Every feature of `VK_NV_cooperative_matrix2`.
    CooperativeMatrixNv2 = "VK_NV_cooperative_matrix2",
    /// The Vulkan memory model.
    MemoryModel = "vulkanMemoryModel",
    /// Device scope in the Vulkan memory model.
    MemoryModelDeviceScope = "vulkanMemoryModelDeviceScope",
    /// Blocks whose members are aligned as C aligns them.
    ScalarBlockLayout = "scalarBlockLayout",
    /// Pointers into storage buffers as values.
    VariablePointersStorage = "variablePointersStorageBuffer",
    /// Pointers into storage buffers and shared memory as values.
    VariablePointers = "variablePointers",
    /// Raw device addresses in shaders.
    DeviceAddress = "bufferDeviceAddress",
    /// Storage images in formats such as `R8`.
    ExtendedImageFormats = "shaderStorageImageExtendedFormats",
    /// Reads of a storage image whose format the shader does not name.
    ImageReadWithoutFormat = "shaderStorageImageReadWithoutFormat",
    /// Writes to a storage image whose format the shader does not name.
    ImageWriteWithoutFormat = "shaderStorageImageWriteWithoutFormat",
    /// Offsets in a gather from an image that are not constants.
    ImageGatherExtended = "shaderImageGatherExtended",
    /// Out-of-range reads of a buffer give zero and such writes are dropped.
    RobustAccess2 = "robustBufferAccess2",
    /// The same for images, in each channel that their format has.
    RobustImageAccess2 = "robustImageAccess2",
    /// Semaphores that count.
    Timelines = "timelineSemaphore",
    /// Resetting queries on the host, which profiles need.
    Timestamps = "hostQueryReset",
    /// Descriptors that are recorded straight into a command buffer.
    PushDescriptors = "VK_KHR_push_descriptor",
    /// Cooperative matrices of bfloat16, as `VK_KHR_shader_bfloat16` has them.
    CooperativeMatrixBf16 = "shaderBFloat16CooperativeMatrix",
    /// Buffers whose memory is shared as a file descriptor, on Unix.
    ExternalMemory = "VK_KHR_external_memory_fd",
    /// Timeline semaphores that are shared as a file descriptor, on Unix.
    ExternalTimelines = "VK_KHR_external_semaphore_fd",
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?} ({})", self.vulkan_name())
    }
}

/// A set of [`Feature`]s.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Features(u128);

impl Features {
    /// Whether `feature` is in the set.
    #[inline]
    pub fn contains(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 == 1
    }

    /// Adds `feature`.
    pub fn insert(&mut self, feature: Feature) {
        self.0 |= 1 << feature as u32;
    }

    /// Takes `feature` out.
    pub fn remove(&mut self, feature: Feature) {
        self.0 &= !(1 << feature as u32);
    }

    /// The features in the set.
    pub fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::ALL.iter().copied().filter(move |&feature| self.contains(feature))
    }
}

impl Extend<Feature> for Features {
    fn extend<I: IntoIterator<Item = Feature>>(&mut self, features: I) {
        features.into_iter().for_each(|feature| self.insert(feature));
    }
}

impl FromIterator<Feature> for Features {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        let mut set = Self::default();
        set.extend(features);
        set
    }
}

impl fmt::Debug for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
