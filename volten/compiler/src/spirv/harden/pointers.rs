//! The rules for pointers, under which clamping each access chain bounds every access.
//!
//! A pointer comes straight from a variable, or is a parameter that points to a whole object of
//! fixed size. It is never a value to compute with, and its type tells the truth.

use rspirv::dr::Instruction;
use rspirv::spirv::{GlslStd450Op, Op, StorageClass as Class, Word};

use super::super::images::is_handle_type;
use super::super::{Editor, InstructionExt, is_access_chain, is_atomic};
use super::{Verdict, require};

pub(super) const VARIABLE_POINTERS: &str = "variable pointers";

pub(super) fn check(editor: &Editor, inst: &Instruction) -> Verdict {
    check_origin(editor, inst)?;
    require(uses_pointers_rightly(editor, inst), || {
        format!("an Op{} with operands of the wrong type", inst.class.opname)
    })
}

fn check_origin(editor: &Editor, inst: &Instruction) -> Verdict {
    let has_pointer = |ty: Word| editor.contains(ty, &|def| def.op() == Op::TypePointer);
    let is_fixed = |class| matches!(class, Class::Function | Class::Private | Class::Workgroup);
    let is_bound =
        |class| matches!(class, Class::StorageBuffer | Class::Uniform | Class::PushConstant);
    let is_traceable = match (inst.op(), editor.class_of(inst.id())) {
        (Op::Variable, Some(class)) => {
            let pointee = editor.pointee(inst.id());
            let is_open = editor.contains(pointee, &|def| def.op() == Op::TypeRuntimeArray);
            let is_listed = matches!(class, Class::Input | Class::UniformConstant);
            require(is_fixed(class) || is_bound(class) || is_listed, || {
                format!("the storage class {class:?}")
            })?;
            require(
                class == Class::UniformConstant || !editor.contains(pointee, &is_handle_type),
                || "a variable that holds an image or a sampler".into(),
            )?;
            require(!is_open || is_bound(class), || "an array of unknown length".into())?;
            !has_pointer(pointee)
        }
        (Op::FunctionParameter, Some(class)) => is_fixed(class),
        (op, Some(Class::Image)) => {
            op == Op::ImageTexelPointer && editor.def(inst.word(0)).op() == Op::Variable
        }
        (op, Some(class)) if is_access_chain(op) || op == Op::CopyObject => {
            editor.class_of(inst.word(0)) == Some(class)
        }
        _ => !has_pointer(inst.ty()),
    };
    require(is_traceable, || VARIABLE_POINTERS.into())
}

fn uses_pointers_rightly(editor: &Editor, inst: &Instruction) -> bool {
    let target = editor.pointee(inst.word(0));
    // Only an atomic gets the guard that a pointer to a pixel needs.
    let mut others = inst.ids().skip(is_atomic(inst.op()).into());
    if others.any(|id| editor.class_of(id) == Some(Class::Image)) {
        return false;
    }
    match inst.op() {
        Op::ImageTexelPointer => editor.def(target).word(0) == editor.pointee(inst.id()),
        op if is_access_chain(op) => {
            let step = |ty, index| editor.part(ty, index);
            let part = inst.ids().skip(1).fold(target, step);
            let is_integer = |index| editor.def(editor.type_of(index)).op() == Op::TypeInt;
            part != 0 && part == editor.pointee(inst.id()) && inst.ids().skip(1).all(is_integer)
        }
        Op::Load => target == inst.ty(),
        Op::Store => target == editor.type_of(inst.word(1)),
        Op::CopyMemory => target == editor.pointee(inst.word(1)),
        Op::CopyObject => inst.ty() == editor.type_of(inst.word(0)),
        Op::FunctionCall => {
            let parameters = editor.def(editor.def(inst.word(0)).word(1)).ids().skip(1);
            parameters.eq(inst.ids().skip(1).map(|argument| editor.type_of(argument)))
        }
        op if is_atomic(op) => {
            let is_shared = matches!(
                editor.class_of(inst.word(0)),
                Some(Class::StorageBuffer | Class::Workgroup | Class::Image)
            );
            is_shared && inst.result_type.unwrap_or(editor.type_of(inst.word(3))) == target
        }
        Op::ExtInst
            if matches!(
                GlslStd450Op::from_u32(inst.word(1)),
                Some(GlslStd450Op::Modf | GlslStd450Op::Frexp)
            ) =>
        {
            editor.len(editor.pointee(inst.word(3))) == editor.len(inst.ty())
        }
        Op::ArrayLength | Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR => true,
        _ => inst.ids().all(|id| editor.class_of(id).is_none()),
    }
}
