//! The list of what a safe kernel may contain. Whatever is not on it is refused.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, GlslStd450Op, Op, Scope,
    StorageClass as Class,
};
use volten_types::{Feature, Features};

use super::super::parse::INTRINSICS;
use super::super::{Editor, InstructionExt, features, is_atomic};
use super::pointers::{self, VARIABLE_POINTERS};
use super::{Verdict, images, require};
use crate::error::{Error, Result};

/// Runs of opcodes, in SPIR-V's numbering, that compute on values and touch no memory.
const VALUE_OPS: &[(Op, Op)] = &[
    (Op::TypeVoid, Op::TypeStruct),
    (Op::TypePointer, Op::TypeFunction),
    (Op::ConstantTrue, Op::ConstantComposite),
    (Op::VectorExtractDynamic, Op::Transpose),
    (Op::ConvertFToU, Op::QuantizeToF16),
    (Op::Bitcast, Op::SMulExtended),
    (Op::Any, Op::IsInf),
    (Op::LogicalEqual, Op::FUnordGreaterThanEqual),
    (Op::ShiftRightLogical, Op::BitCount),
    (Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap),
    (Op::SDot, Op::SUDotAccSat),
];

const OTHER_OPS: &[Op] = &[
    Op::AccessChain,
    Op::ArrayLength,
    Op::Branch,
    Op::BranchConditional,
    Op::ConstantNull,
    Op::ControlBarrier,
    Op::CooperativeMatrixLengthKHR,
    Op::CooperativeMatrixLoadKHR,
    Op::CooperativeMatrixMulAddKHR,
    Op::CooperativeMatrixStoreKHR,
    Op::CopyLogical,
    Op::CopyMemory,
    Op::ExtInst,
    Op::Function,
    Op::FunctionCall,
    Op::FunctionEnd,
    Op::FunctionParameter,
    Op::Image,
    Op::ImageFetch,
    Op::ImageGather,
    Op::ImageQueryLevels,
    Op::ImageQuerySize,
    Op::ImageQuerySizeLod,
    Op::ImageRead,
    Op::ImageSampleExplicitLod,
    Op::ImageSampleProjExplicitLod,
    Op::ImageTexelPointer,
    Op::ImageWrite,
    Op::InBoundsAccessChain,
    Op::Label,
    Op::Load,
    Op::LoopMerge,
    Op::MemoryBarrier,
    Op::Phi,
    Op::Return,
    Op::ReturnValue,
    Op::SampledImage,
    Op::SelectionMerge,
    Op::SpecConstantComposite,
    Op::SpecConstantOp,
    Op::Store,
    Op::Switch,
    Op::TypeCooperativeMatrixKHR,
    Op::Undef,
    Op::Unreachable,
    Op::Variable,
];

const DECORATIONS: &[Decoration] = &[
    Decoration::Aliased,
    Decoration::ArrayStride,
    Decoration::Binding,
    Decoration::Block,
    Decoration::BuiltIn,
    Decoration::Coherent,
    Decoration::ColMajor,
    Decoration::DescriptorSet,
    Decoration::Flat,
    Decoration::Invariant,
    Decoration::MatrixStride,
    Decoration::NoContraction,
    Decoration::NonReadable,
    Decoration::NonUniform,
    Decoration::NonWritable,
    Decoration::Offset,
    Decoration::RelaxedPrecision,
    Decoration::Restrict,
    Decoration::RowMajor,
    Decoration::Volatile,
];

const BUILT_INS: &[BuiltIn] = &[
    BuiltIn::DeviceIndex,
    BuiltIn::GlobalInvocationId,
    BuiltIn::LocalInvocationId,
    BuiltIn::LocalInvocationIndex,
    BuiltIn::NumSubgroups,
    BuiltIn::NumWorkgroups,
    BuiltIn::SubgroupEqMask,
    BuiltIn::SubgroupGeMask,
    BuiltIn::SubgroupGtMask,
    BuiltIn::SubgroupId,
    BuiltIn::SubgroupLeMask,
    BuiltIn::SubgroupLocalInvocationId,
    BuiltIn::SubgroupLtMask,
    BuiltIn::SubgroupSize,
    BuiltIn::WorkgroupId,
];

const ADDRESSES: &str = "raw device addresses";

/// Refuses GLSL that can write raw instructions. It could give even a listed one operands of the
/// wrong type, which no compiler checks.
pub(crate) fn check_source(editor: &Editor) -> Result<()> {
    let is_plain = editor.module.extensions.iter().all(|inst| inst.text(0) != INTRINSICS);
    require(is_plain, || format!("raw SPIR-V instructions ({INTRINSICS})"))
        .map_err(|what| refusal(editor, what))
}

fn refusal(editor: &Editor, what: String) -> Error {
    Error::UnsafeKernel { kernel: editor.kernel.clone(), what }
}

pub(super) fn check(editor: &Editor, features: &mut Features) -> Result<()> {
    let mut instructions = editor.module.types_global_values.iter().chain(editor.code());
    check_module(editor)
        .and_then(|()| {
            instructions.try_for_each(|inst| {
                editor.notes_of(inst.id()).iter().try_for_each(check_note)?;
                check_operation(editor, inst, features)?;
                images::check(editor, inst)?;
                pointers::check(editor, inst)
            })
        })
        .map_err(|what| refusal(editor, what))
}

fn check_module(editor: &Editor) -> Verdict {
    let module = &editor.module;
    // Capabilities that no feature covers are gone by now, and most others show as instructions.
    for capability in features::declared(editor) {
        match capability {
            Capability::PhysicalStorageBufferAddresses => return Err(ADDRESSES.into()),
            Capability::VariablePointers | Capability::VariablePointersStorageBuffer => {
                return Err(VARIABLE_POINTERS.into());
            }
            _ => {}
        }
    }
    let addressing = module.memory_model.as_ref().and_then(|inst| inst.operands.first());
    require(addressing == Some(&AddressingModel::Logical.into()), || ADDRESSES.into())?;
    for set in &module.ext_inst_imports {
        require(set.text(0) == "GLSL.std.450", || format!("the instruction set {}", set.text(0)))?;
    }
    module.execution_modes.iter().try_for_each(|inst| match inst.operands.get(1) {
        Some(&Operand::ExecutionMode(mode)) if mode != ExecutionMode::LocalSize => {
            Err(format!("the execution mode {mode:?}"))
        }
        _ => Ok(()),
    })
}

fn check_note(note: &Instruction) -> Verdict {
    note.operands.iter().try_for_each(|operand| match operand {
        Operand::Decoration(which) => {
            require(DECORATIONS.contains(which), || format!("the decoration {which:?}"))
        }
        Operand::BuiltIn(which) => {
            require(BUILT_INS.contains(which), || format!("the built-in {which:?}"))
        }
        _ => Ok(()),
    })
}

fn check_operation(editor: &Editor, inst: &Instruction, features: &mut Features) -> Verdict {
    let op = inst.op();
    require(inst.is_among(VALUE_OPS) || OTHER_OPS.contains(&op) || is_atomic(op), || {
        format!("the instruction Op{}", inst.class.opname)
    })?;
    // GLSL passes any number on as a scope.
    for (index, operand) in inst.operands.iter().enumerate() {
        if let Operand::IdScope(id) = *operand {
            let allowed = match (op, index) {
                (Op::ControlBarrier, 0) => Scope::Workgroup as u64..=Scope::Subgroup as u64,
                _ => Scope::Device as u64..=Scope::QueueFamily as u64,
            };
            require(editor.value(id).is_some_and(|scope| allowed.contains(&scope)), || {
                format!("a scope that Op{} cannot have", inst.class.opname)
            })?;
        }
    }
    match op {
        Op::ExtInst => {
            use GlslStd450Op::{
                IMix, InterpolateAtCentroid, InterpolateAtOffset, InterpolateAtSample,
            };
            let is_listed = !matches!(
                GlslStd450Op::from_u32(inst.word(1)),
                None | Some(
                    IMix | InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset
                )
            );
            require(is_listed, || format!("instruction {} of GLSL.std.450", inst.word(1)))
        }
        Op::TypeArray => {
            require(editor.len(inst.id()).is_some(), || "an array of unknown length".into())
        }
        Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR => {
            // The first keeps the access in the buffer, and the second in the bound part of it.
            features.extend([Feature::CooperativeMatrixRobustness, Feature::RobustAccess2]);
            require(editor.class_of(inst.word(0)) == Some(Class::StorageBuffer), || {
                "cooperative-matrix loads or stores outside a storage buffer".into()
            })
        }
        Op::CompositeExtract | Op::CompositeInsert => {
            let composite = editor.type_of(inst.word(usize::from(op == Op::CompositeInsert)));
            let has_matrix =
                editor.contains(composite, &|def| def.op() == Op::TypeCooperativeMatrixKHR);
            let part =
                if op == Op::CompositeInsert { editor.type_of(inst.word(0)) } else { inst.ty() };
            // Only the driver knows how many elements a thread holds, but there is a first.
            let is_safe = !has_matrix
                || editor.width(part).is_none()
                || inst.word(inst.operands.len() - 1) == 0;
            require(is_safe, || "a constant index into a cooperative matrix".into())
        }
        _ => Ok(()),
    }
}
