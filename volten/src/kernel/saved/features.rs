//! Features are saved by their Vulkan names, in sorted order.

use super::wire::{Reader, Wire, damaged};
use crate::{Feature, Features, Result};

/// The features that a saved kernel can name.
#[rustfmt::skip]
const KNOWN: &[Feature] = {
    use Feature::*;
    &[
        F16, F64, Int8, Int16, Int64, Storage8, Storage16, Uniform8, Uniform16, PushConstant8,
        PushConstant16, AtomicInt64, SharedAtomicInt64, AtomicF32, AtomicAddF32, AtomicMinMaxF32,
        SharedAtomicF32, SharedAtomicAddF32, SharedAtomicMinMaxF32, AtomicF64, AtomicAddF64,
        AtomicMinMaxF64, SharedAtomicF64, SharedAtomicAddF64, SharedAtomicMinMaxF64, Subgroup,
        SubgroupVote, SubgroupArithmetic, SubgroupBallot, SubgroupShuffle, SubgroupShuffleRelative,
        SubgroupClustered, SubgroupQuad, SubgroupExtendedTypes, IntegerDotProduct,
        CooperativeMatrix, CooperativeMatrixRobustness, CooperativeMatrixNv2, MemoryModel,
        MemoryModelDeviceScope, ScalarBlockLayout, VariablePointersStorage, VariablePointers,
        DeviceAddress, RobustAccess2, PushDescriptors,
    ]
};

impl Wire for Features {
    fn put(&self, out: &mut Vec<u8>) {
        let mut names: Vec<_> = self.iter().map(|f| f.vulkan_name().to_owned()).collect();
        names.sort();
        names.put(out);
    }

    fn get(reader: &mut Reader<'_>) -> Result<Self> {
        let names: Vec<String> = reader.get()?;
        if !names.is_sorted_by(|a, b| a < b) {
            return Err(damaged("its features are out of order"));
        }
        let find = |name: &String| {
            let feature = KNOWN.iter().find(|feature| feature.vulkan_name() == name);
            feature
                .copied()
                .ok_or_else(|| damaged(format!("it needs an unknown feature, {name:?}")))
        };
        names.iter().map(find).collect()
    }
}
