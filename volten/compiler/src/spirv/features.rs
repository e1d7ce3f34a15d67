//! What a module needs of a device.
//!
//! Compilers declare more than the code uses, so capabilities are first cut down to those that it
//! does. Each one left must be part of Vulkan 1.2 or be covered by a [`Feature`](F).

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Capability as C, GroupOperation, Op, Scope, StorageClass as Class};
use rustc_hash::FxHashSet;
use volten_types::sort::distinct;
use volten_types::{Feature as F, Features};

use super::layout::{self, Rules};
use super::{Editor, InstructionExt, Walkable, images, instruction, is_atomic};
use crate::error::Result;

/// Extensions that are part of SPIR-V 1.5, or that mean nothing to a driver.
const NEEDLESS_EXTENSIONS: &[&str] = &[
    super::parse::INTRINSICS,
    "SPV_EXT_descriptor_indexing",
    "SPV_EXT_physical_storage_buffer",
    "SPV_GOOGLE_decorate_string",
    "SPV_GOOGLE_hlsl_functionality1",
    "SPV_GOOGLE_user_type",
    "SPV_KHR_16bit_storage",
    "SPV_KHR_8bit_storage",
    "SPV_KHR_device_group",
    "SPV_KHR_float_controls",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_physical_storage_buffer",
    "SPV_KHR_relaxed_extended_instruction",
    "SPV_KHR_storage_buffer_storage_class",
    "SPV_KHR_terminate_invocation",
    "SPV_KHR_variable_pointers",
    "SPV_KHR_vulkan_memory_model",
];

/// For each width and storage class, the capability that lets memory hold such numbers.
const NARROW_STORAGE: [(u32, Class, C); 8] = [
    (8, Class::StorageBuffer, C::StorageBuffer8BitAccess),
    (8, Class::PhysicalStorageBuffer, C::StorageBuffer8BitAccess),
    (8, Class::Uniform, C::UniformAndStorageBuffer8BitAccess),
    (8, Class::PushConstant, C::StoragePushConstant8),
    (16, Class::StorageBuffer, C::StorageBuffer16BitAccess),
    (16, Class::PhysicalStorageBuffer, C::StorageBuffer16BitAccess),
    (16, Class::Uniform, C::UniformAndStorageBuffer16BitAccess),
    (16, Class::PushConstant, C::StoragePushConstant16),
];

/// The features that a capability needs, or `None` if volten never enables it. Narrow numbers in
/// blocks need the storage feature too, since a variant may read a block from a storage buffer.
fn features_of(capability: C) -> Option<&'static [F]> {
    Some(match capability {
        C::Matrix | C::Shader | C::ShaderNonUniform | C::DeviceGroup | C::ImageQuery => &[],
        C::StorageImageExtendedFormats => &[F::ExtendedImageFormats],
        C::StorageImageReadWithoutFormat => &[F::ImageReadWithoutFormat],
        C::StorageImageWriteWithoutFormat => &[F::ImageWriteWithoutFormat],
        C::ImageGatherExtended => &[F::ImageGatherExtended],
        C::Float16 => &[F::F16],
        C::Float64 => &[F::F64],
        C::Int8 => &[F::Int8],
        C::Int16 => &[F::Int16],
        C::Int64 => &[F::Int64],
        C::StorageBuffer8BitAccess => &[F::Storage8],
        C::UniformAndStorageBuffer8BitAccess => &[F::Uniform8, F::Storage8],
        C::StoragePushConstant8 => &[F::PushConstant8, F::Storage8],
        C::StorageBuffer16BitAccess => &[F::Storage16],
        C::UniformAndStorageBuffer16BitAccess => &[F::Uniform16, F::Storage16],
        C::StoragePushConstant16 => &[F::PushConstant16, F::Storage16],
        // The instructions say which atomics are needed.
        C::Int64Atomics | C::AtomicFloat32AddEXT | C::AtomicFloat64AddEXT => &[],
        C::AtomicFloat32MinMaxEXT | C::AtomicFloat64MinMaxEXT => &[],
        C::GroupNonUniform => &[F::Subgroup],
        C::GroupNonUniformVote => &[F::Subgroup, F::SubgroupVote],
        C::GroupNonUniformArithmetic => &[F::Subgroup, F::SubgroupArithmetic],
        C::GroupNonUniformBallot => &[F::Subgroup, F::SubgroupBallot],
        C::GroupNonUniformShuffle => &[F::Subgroup, F::SubgroupShuffle],
        C::GroupNonUniformShuffleRelative => &[F::Subgroup, F::SubgroupShuffleRelative],
        C::GroupNonUniformClustered => &[F::Subgroup, F::SubgroupClustered],
        C::GroupNonUniformQuad => &[F::Subgroup, F::SubgroupQuad],
        C::DotProduct | C::DotProductInputAll | C::DotProductInput4x8BitPacked => {
            &[F::IntegerDotProduct]
        }
        C::DotProductInput4x8Bit => &[F::IntegerDotProduct, F::Int8],
        C::CooperativeMatrixKHR => &[F::CooperativeMatrix],
        C::BFloat16TypeKHR | C::BFloat16CooperativeMatrixKHR => &[F::CooperativeMatrixBf16],
        C::CooperativeMatrixReductionsNV
        | C::CooperativeMatrixConversionsNV
        | C::CooperativeMatrixPerElementOperationsNV
        | C::CooperativeMatrixTensorAddressingNV
        | C::CooperativeMatrixBlockLoadsNV
        | C::TensorAddressingNV => &[F::CooperativeMatrixNv2],
        C::VulkanMemoryModel => &[F::MemoryModel],
        C::VulkanMemoryModelDeviceScope => &[F::MemoryModelDeviceScope],
        C::VariablePointersStorageBuffer => &[F::VariablePointersStorage],
        C::VariablePointers => &[F::VariablePointers, F::VariablePointersStorage],
        C::PhysicalStorageBufferAddresses => &[F::DeviceAddress],
        _ => return None,
    })
}

/// The capabilities that a module declares, ascending.
pub(super) fn declared(editor: &Editor) -> Vec<C> {
    let operands = editor.module.capabilities.iter().flat_map(|inst| &inst.operands);
    let capability =
        |operand: &_| if let Operand::Capability(c) = *operand { Some(c) } else { None };
    distinct(operands.filter_map(capability).collect())
}

/// Rewrites the capabilities and extensions of a pruned module to those that it needs, and returns
/// the features that it needs.
pub(crate) fn settle(editor: &mut Editor) -> Result<Features> {
    let declared = declared(editor);
    let needed = needed(editor, &declared);
    let mut features = Features::default();
    let refuse = |what: String| {
        editor.invalid(format!("it needs {what}, which volten does not enable on any device"))
    };
    for &capability in &needed {
        let found = features_of(capability)
            .ok_or_else(|| refuse(format!("the capability {capability:?}")))?;
        features.extend(found.iter().copied());
    }
    if needed.contains(&C::CooperativeMatrixKHR) && !needed.contains(&C::VulkanMemoryModel) {
        return Err(editor.invalid(
            "it has cooperative matrices without the Vulkan memory model; in GLSL add \
             `#pragma use_vulkan_memory_model`, and in WGSL declare a `var` of a matrix type",
        ));
    }
    let extensions_of = |capabilities: &[C]| {
        let names = capabilities.iter().flat_map(|&c| Operand::Capability(c).required_extensions());
        distinct(names.collect())
    };
    let (explained, mut extensions) = (extensions_of(&declared), extensions_of(&needed));
    extensions.retain(|name| !NEEDLESS_EXTENSIONS.contains(name));
    for name in editor.module.extensions.iter().map(|inst| inst.text(0)) {
        if !explained.contains(&name) && !NEEDLESS_EXTENSIONS.contains(&name) {
            return Err(refuse(format!("the extension {name}")));
        }
    }
    for inst in editor.module.types_global_values.iter().chain(editor.code()) {
        features.extend(feature_of(editor, inst)?);
    }
    editor.module.capabilities =
        needed.iter().map(|&c| instruction(Op::Capability, [c.into()])).collect();
    editor.module.extensions =
        extensions.iter().map(|&name| instruction(Op::Extension, [name.into()])).collect();
    Ok(features)
}

fn needed(editor: &Editor, declared: &[C]) -> Vec<C> {
    let globals = &editor.module.types_global_values;
    let mut needed = vec![C::Shader];
    for (width, class, capability) in NARROW_STORAGE {
        let is_narrow = |def: &Instruction| editor.width(def.id()) == Some(width);
        let mut pointers = globals.iter().filter(|inst| inst.op() == Op::TypePointer);
        if pointers
            .any(|ty| ty.operands[0] == class.into() && editor.contains(ty.word(1), &is_narrow))
        {
            needed.push(capability);
        }
    }
    for ty in globals {
        let capability = match (ty.op(), ty.word(0)) {
            (Op::TypeInt, 8) => C::Int8,
            (Op::TypeInt, 16) => C::Int16,
            (Op::TypeInt, 64) => C::Int64,
            (Op::TypeFloat, 16) if ty.operands.len() == 1 => C::Float16,
            (Op::TypeFloat, 64) => C::Float64,
            _ => continue,
        };
        // A narrow number that is only loaded, stored and converted needs no arithmetic.
        let is_stored =
            NARROW_STORAGE.iter().any(|(width, _, c)| *width == ty.word(0) && needed.contains(c));
        if declared.contains(&capability) || !is_stored {
            needed.push(capability);
        }
    }
    needed.extend(images::capabilities(editor));
    // Compilers forget this one.
    let mut operands = editor.code().flat_map(|inst| &inst.operands);
    let is_device = |operand: &Operand| matches!(*operand, Operand::IdScope(id) if editor.value(id) == Some(Scope::Device as u64));
    if declared.contains(&C::VulkanMemoryModel) && operands.any(is_device) {
        needed.push(C::VulkanMemoryModelDeviceScope);
    }
    let mentioned = mentioned(editor);
    let is_kept = |c: &C| mentioned.contains(c) || !is_evident(*c);
    needed.extend(declared.iter().copied().filter(is_kept));
    // Each of the other subgroup capabilities implied this one, and they may be gone.
    let implied = declared
        .iter()
        .any(|&c| Operand::Capability(c).required_capabilities().contains(&C::GroupNonUniform));
    if implied && mentioned.contains(&C::GroupNonUniform) {
        needed.push(C::GroupNonUniform);
    }
    distinct(needed)
}

/// The capabilities of which the grammar says that some instruction or operand here needs one.
fn mentioned(editor: &Editor) -> FxHashSet<C> {
    let module = &editor.module;
    let notes = module.walk().flat_map(|inst| editor.notes_of(inst.id()));
    let mut mentioned = FxHashSet::default();
    for inst in module.walk().filter(|inst| inst.op() != Op::Capability).chain(notes) {
        let operands = inst.operands.iter().filter(|operand| operand.id_ref_any().is_none());
        match inst.operands.get(1) {
            // The grammar lists every subgroup capability that can go with these.
            Some(Operand::GroupOperation(GroupOperation::ClusteredReduce)) => {
                mentioned.insert(C::GroupNonUniformClustered);
            }
            Some(Operand::GroupOperation(_)) => mentioned.extend(inst.class.capabilities.first()),
            _ => {
                mentioned.extend(inst.class.capabilities);
                mentioned.extend(operands.flat_map(Operand::required_capabilities));
            }
        }
        let ty = editor.def(editor.pointee(inst.word(0)));
        if is_atomic(inst.op()) && (ty.op(), ty.word(0)) == (Op::TypeInt, 64) {
            mentioned.insert(C::Int64Atomics);
        }
    }
    mentioned
}

/// Whether every use of a capability shows in [`needed`] or [`mentioned`], or involves a binding
/// that volten refuses, so that it can go when none does.
fn is_evident(capability: C) -> bool {
    // SPIR-V 1.0 to 1.3: number types, images, graphics stages and subgroups.
    let is_early = capability as u32 <= C::ShaderViewportIndex as u32;
    let indexes_bindings = (C::ShaderNonUniform as u32
        ..=C::StorageTexelBufferArrayNonUniformIndexing as u32)
        .contains(&(capability as u32));
    is_early
        || indexes_bindings
        || NARROW_STORAGE.iter().any(|&(.., narrow)| narrow == capability)
        || matches!(
            capability,
            C::StorageInputOutput16
                | C::AtomicFloat32AddEXT
                | C::AtomicFloat64AddEXT
                | C::AtomicFloat32MinMaxEXT
                | C::AtomicFloat64MinMaxEXT
                | C::CooperativeMatrixKHR
                | C::DrawParameters
                | C::MultiView
                | C::Int64ImageEXT
                | C::FragmentBarycentricKHR
                | C::DemoteToHelperInvocation
                | C::MeshShadingEXT
                | C::RayQueryKHR
                | C::RayTracingKHR
        )
}

/// The feature that an instruction needs beyond what its capabilities say.
fn feature_of(editor: &Editor, inst: &Instruction) -> Result<Option<F>> {
    let is_scope = |id, scope: Scope| editor.value(id) == Some(scope as u64);
    Ok(match inst.op() {
        op if is_atomic(op) => return atomic_feature(editor, inst),
        Op::Variable
            if matches!(
                editor.class_of(inst.id()),
                Some(Class::StorageBuffer | Class::Uniform | Class::PushConstant)
            ) =>
        {
            let name = editor
                .name(inst.id())
                .or(editor.name(editor.pointee(inst.id())))
                .unwrap_or("a block");
            let refuse = |problem: &str| editor.invalid(format!("`{name}` {problem}"));
            match layout::reflect(editor, editor.pointee(inst.id())).map_err(refuse)? {
                ty if Rules::Standard.allow(&ty) => None,
                ty if Rules::Scalar.allow(&ty) => Some(F::ScalarBlockLayout),
                ty => return Err(refuse(&format!("has misaligned or overlapping members: {ty}"))),
            }
        }
        // Memory behind a raw address has no variable.
        Op::TypePointer if inst.operands[0] == Class::PhysicalStorageBuffer.into() => {
            let ty = layout::reflect(editor, inst.word(1));
            ty.is_ok_and(|ty| !Rules::Standard.allow(&ty)).then_some(F::ScalarBlockLayout)
        }
        Op::TypeCooperativeMatrixKHR if is_scope(inst.word(1), Scope::Workgroup) => {
            Some(F::CooperativeMatrixNv2)
        }
        Op::ControlBarrier | Op::MemoryBarrier if is_scope(inst.word(0), Scope::Subgroup) => {
            Some(F::Subgroup)
        }
        _ if inst.class.opname.starts_with("GroupNonUniform") => {
            let is_extended = |id| {
                let ty = editor.def(editor.scalar_type(editor.type_of(id)));
                matches!((ty.op(), ty.word(0)), (Op::TypeInt, 8 | 16 | 64) | (Op::TypeFloat, 16))
            };
            inst.ids().any(is_extended).then_some(F::SubgroupExtendedTypes)
        }
        _ => None,
    })
}

fn atomic_feature(editor: &Editor, inst: &Instruction) -> Result<Option<F>> {
    let ty = editor.def(editor.pointee(inst.word(0)));
    let [buffer, shared] = match (ty.op(), ty.word(0), inst.op()) {
        (Op::TypeInt, 32, _) => return Ok(None),
        (Op::TypeInt, 64, _) => [F::AtomicInt64, F::SharedAtomicInt64],
        (Op::TypeFloat, 32, Op::AtomicFAddEXT) => [F::AtomicAddF32, F::SharedAtomicAddF32],
        (Op::TypeFloat, 64, Op::AtomicFAddEXT) => [F::AtomicAddF64, F::SharedAtomicAddF64],
        (Op::TypeFloat, 32, Op::AtomicFMinEXT | Op::AtomicFMaxEXT) => {
            [F::AtomicMinMaxF32, F::SharedAtomicMinMaxF32]
        }
        (Op::TypeFloat, 64, Op::AtomicFMinEXT | Op::AtomicFMaxEXT) => {
            [F::AtomicMinMaxF64, F::SharedAtomicMinMaxF64]
        }
        (Op::TypeFloat, 32, _) => [F::AtomicF32, F::SharedAtomicF32],
        (Op::TypeFloat, 64, _) => [F::AtomicF64, F::SharedAtomicF64],
        _ => {
            return Err(
                editor.invalid("it has an atomic on something other than a 32- or 64-bit number")
            );
        }
    };
    Ok(Some(if editor.class_of(inst.word(0)) == Some(Class::Workgroup) { shared } else { buffer }))
}
