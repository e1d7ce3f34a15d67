//! Refuses code whose values do not fit together, which a driver may crash on.
//!
//! The front ends check the source, but not what they make of it, and their constant folding is
//! where a value gets the wrong type. So this checks where constants are built, taken apart and
//! used. It is no validator.

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Word};

use super::{Editor, InstructionExt, Walkable};
use crate::error::Result;

/// Checks a module whose specialisation constants are fixed.
pub(super) fn check(editor: &Editor) -> Result<()> {
    let globals = editor.module.types_global_values.iter().map(|inst| (inst, 0));
    let code = editor.module.functions.iter().flat_map(|function| {
        let returned = function.def.as_ref().map_or(0, InstructionExt::ty);
        function.walk().map(move |inst| (inst, returned))
    });
    match globals.chain(code).find(|&(inst, returned)| !fits(editor, inst, returned)) {
        None => Ok(()),
        Some((inst, _)) => Err(editor.invalid(format!(
            "its SPIR-V is invalid: the operands of an `Op{:?}` do not fit its type. If it came \
             from source, the compiler is at fault; keep the parts of constant expressions in \
             variables",
            inst.op()
        ))),
    }
}

/// `returned` is the result type of the function that holds `inst`.
fn fits(editor: &Editor, inst: &Instruction, returned: Word) -> bool {
    let operand = |index| editor.type_of(inst.word(index));
    let ty = inst.ty();
    match inst.op() {
        Op::ConstantComposite => {
            let is_constant =
                |id| editor.def(id).op().is_constant() || editor.def(id).op() == Op::Undef;
            inst.ids().all(is_constant) && has_parts(editor, inst)
        }
        Op::CompositeConstruct if editor.def(ty).op() == Op::TypeVector => {
            let parts = || inst.ids().map(|part| editor.type_of(part));
            parts().all(|part| editor.scalar_type(part) == editor.scalar_type(ty))
                && parts().map(|part| components(editor, part)).sum::<u64>()
                    == components(editor, ty)
        }
        Op::CompositeConstruct => has_parts(editor, inst),
        Op::CompositeExtract => part_at(editor, operand(0), inst, 1) == Some(ty),
        Op::CompositeInsert => operand(1) == ty && part_at(editor, ty, inst, 2) == Some(operand(0)),
        Op::VectorShuffle => {
            let sources = [operand(0), operand(1)];
            let available: u64 = sources.iter().map(|&source| components(editor, source)).sum();
            let mut chosen = (2..inst.operands.len()).map(|at| inst.word(at));
            sources.iter().all(|&source| editor.parts(source).eq(editor.parts(ty)))
                && chosen.len() as u64 == components(editor, ty)
                && chosen.all(|index| u64::from(index) < available || index == u32::MAX)
        }
        Op::Variable => inst.operands.len() < 2 || operand(1) == editor.pointee(inst.id()),
        Op::Store => operand(1) == editor.pointee(inst.word(0)),
        Op::ReturnValue => operand(0) == returned,
        Op::FunctionCall => {
            let signature = editor.def(editor.def(inst.word(0)).word(1));
            inst.ids().skip(1).map(|argument| editor.type_of(argument)).eq(signature.ids().skip(1))
        }
        Op::Select => operand(1) == ty && operand(2) == ty,
        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod => {
            operand(0) == ty && operand(1) == ty
        }
        // Integers may differ in their sign, and comparisons in their result.
        Op::IAdd | Op::ISub | Op::IMul | Op::UDiv | Op::SDiv => is_component_wise(editor, inst),
        _ if inst.is_among(&[
            (Op::UMod, Op::SMod),
            (Op::LogicalEqual, Op::LogicalNot),
            (Op::IEqual, Op::FUnordGreaterThanEqual),
            (Op::ShiftRightLogical, Op::Not),
        ]) =>
        {
            is_component_wise(editor, inst)
        }
        _ => true,
    }
}

fn components(editor: &Editor, ty: Word) -> u64 {
    editor.len(ty).unwrap_or(1)
}

fn is_component_wise(editor: &Editor, inst: &Instruction) -> bool {
    inst.ids().all(|operand| editor.len(editor.type_of(operand)) == editor.len(inst.ty()))
}

/// Whether the operands are the parts of the result, one each.
fn has_parts(editor: &Editor, inst: &Instruction) -> bool {
    let is_part = |(index, id)| part(editor, inst.ty(), index) == Some(editor.type_of(id));
    editor.len(inst.ty()).is_none_or(|len| len == inst.operands.len() as u64)
        && (0..).zip(inst.ids()).all(is_part)
}

/// The part of `ty` that the operands of `inst` lead to, from its `first` on.
fn part_at(editor: &Editor, ty: Word, inst: &Instruction, first: usize) -> Option<Word> {
    (first..inst.operands.len()).try_fold(ty, |ty, at| part(editor, ty, inst.word(at)))
}

fn part(editor: &Editor, ty: Word, index: u32) -> Option<Word> {
    let member = if editor.def(ty).op() == Op::TypeStruct { index as usize } else { 0 };
    let is_inside = editor.len(ty).is_none_or(|len| u64::from(index) < len);
    editor.parts(ty).nth(member).filter(|_| is_inside)
}
