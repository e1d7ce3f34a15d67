//! Gives a meaning to operations whose behaviour SPIR-V leaves undefined.
//!
//! An undefined value is zero, and reaching the unreachable returns. Where an integer division
//! would trap on a CPU, the divisor becomes 1. A shift counts modulo the width, as in WGSL.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Op, Word};

use super::super::editor::truncate;
use super::super::{Code, Editor, InstructionExt};

/// Writes `inst`, or what stands in for it.
pub(super) fn define(code: &mut Code<'_>, mut inst: Instruction) {
    match inst.op() {
        Op::Undef => {
            let zero = code.null(inst.ty());
            return code.alias(inst.id(), zero);
        }
        Op::Unreachable => {
            let ty = code.type_of(code.function);
            if code.def(ty).op() == Op::TypeVoid {
                return code.effect(Op::Return, &[]);
            }
            let zero = code.null(ty);
            return code.effect(Op::ReturnValue, &[zero]);
        }
        Op::VectorShuffle => {
            let unset =
                inst.operands.iter_mut().filter(|lane| **lane == Operand::LiteralBit32(u32::MAX));
            unset.for_each(|lane| *lane = Operand::LiteralBit32(0));
        }
        op @ (Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod) => {
            let is_signed = !matches!(op, Op::UDiv | Op::UMod);
            inst.operands[1] = Operand::IdRef(divisor(code, inst.word(0), inst.word(1), is_signed));
        }
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
            inst.operands[1] = Operand::IdRef(shift_count(code, inst.ty(), inst.word(1)));
        }
        _ => {}
    }
    code.push(inst);
}

pub(super) fn define_globals(editor: &mut Editor) {
    let globals = editor.module.types_global_values.iter();
    for mut inst in globals.filter(|inst| inst.op() == Op::Undef).cloned().collect::<Vec<_>>() {
        inst.set_op(Op::ConstantNull);
        editor.redeclare(inst);
    }
}

/// Whether `value` is a constant scalar or vector, and `test` holds for all its components.
fn is_constant_and(editor: &Editor, value: Word, test: impl Fn(u64) -> bool) -> bool {
    let passes = |id| editor.value(id).is_some_and(&test);
    let def = editor.def(value);
    let is_vector = matches!(def.op(), Op::ConstantComposite | Op::CompositeConstruct);
    passes(value) || is_vector && def.ids().all(passes)
}

/// `count` modulo the width of the type that is `shifted`.
fn shift_count(code: &mut Code<'_>, shifted: Word, count: Word) -> Word {
    let ty = code.type_of(count);
    let (Some(width), Some(_)) = (code.width(shifted), code.width(ty)) else { return count };
    if is_constant_and(code, count, |count| count < width.into()) {
        return count;
    }
    let mask = code.constant(ty, (width - 1).into());
    code.emit(Op::BitwiseAnd, ty, &[count, mask])
}

/// `b`, or 1 in each lane where `a / b` divides by zero or overflows.
fn divisor(code: &mut Code<'_>, a: Word, b: Word, is_signed: bool) -> Word {
    let ty = code.type_of(b);
    let Some(width) = code.width(ty) else { return b };
    let minus_one = truncate(u64::MAX, width);
    if is_constant_and(code, b, |value| value != 0 && !(is_signed && value == minus_one)) {
        return b;
    }
    let mut bool = code.bool_type();
    if let Some(len) = code.len(ty) {
        bool = code.vector_type(bool, len as u32);
    }
    let equals = |code: &mut Code<'_>, value: Word, bits: u64| {
        let constant = code.constant(ty, bits);
        code.emit(Op::IEqual, bool, &[value, constant])
    };
    let mut traps = equals(code, b, 0);
    if is_signed {
        let halves = [equals(code, a, 1 << (width - 1)), equals(code, b, minus_one)];
        let overflows = code.emit(Op::LogicalAnd, bool, &halves);
        traps = code.emit(Op::LogicalOr, bool, &[traps, overflows]);
    }
    let one = code.constant(ty, 1);
    code.emit(Op::Select, ty, &[traps, one, b])
}
