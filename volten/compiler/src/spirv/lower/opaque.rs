//! Hides from a driver the patterns that it would get wrong: a float that is narrowed and widened again, and
//! those of integers that NVIDIA's driver 580 compiles wrongly.
//!
//! - It keeps an integer of 8 or 16 bits in a wider register, and forgets the spare bits in some
//!   operations that it has combined. `-i16::MIN` then compares as 32768, and a product's bits are
//!   miscounted.
//! - It joins a 64-bit comparison with the sum or difference of the same numbers, as in
//!   `if a < b { 0 } else { a - b }`, and the result can hold another register's bits.
//! - It joins shifts that move the bytes of a widened integer, as in `u16::swap_bytes`. If the kernel also
//!   calls the routine for a 64-bit division, the result can be another register's bits too.
//!
//! An XOR with a zero that only the dispatch shows to be one keeps each pattern from being seen.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::GlslStd450Op::{SAbs, SMax, SMin, UMax, UMin};
use rspirv::spirv::{BuiltIn, Capability, Decoration, Op, Word};
use rustc_hash::FxHashSet;

use super::super::conceal::conceal;
use super::super::{Code, Editor, InstructionExt, features};

enum Hidden {
    Result,
    /// Those from this index on.
    Operands(usize),
}

pub(super) fn hide_patterns(editor: &mut Editor) {
    let loses_bytes = editor.code().any(|inst| widens(editor, inst))
        && editor.code().any(|inst| is_long_division(editor, inst));
    if editor.code().all(|inst| to_hide(editor, inst, loses_bytes).is_none()) {
        return;
    }
    editor.rewrite(|code, mut inst| match to_hide(code, &inst, loses_bytes) {
        None => code.push(inst),
        Some(Hidden::Result) => {
            let (result, plain) = (inst.id(), code.fresh_id());
            code.push(Instruction { result_id: Some(plain), ..inst });
            let hidden = hide(code, plain);
            code.alias(result, hidden);
        }
        Some(Hidden::Operands(first)) => {
            for id in inst.operands[first..].iter_mut().filter_map(Operand::id_ref_any_mut) {
                *id = hide(code, *id);
            }
            code.push(inst);
        }
    });
}

fn is_narrow(editor: &Editor, ty: Word) -> bool {
    editor.width(ty).is_some_and(|bits| bits < 32)
}

fn widens(editor: &Editor, inst: &Instruction) -> bool {
    matches!(inst.op(), Op::UConvert | Op::SConvert)
        && !is_narrow(editor, inst.ty())
        && is_narrow(editor, editor.type_of(inst.word(0)))
}

fn is_long_division(editor: &Editor, inst: &Instruction) -> bool {
    inst.is_among(&[(Op::UDiv, Op::FMod)]) && editor.width(inst.ty()) == Some(64)
}

fn to_hide(editor: &Editor, inst: &Instruction, loses_bytes: bool) -> Option<Hidden> {
    let is_long = |at| editor.width(editor.type_of(inst.word(at))) == Some(64);
    let calls = |op| inst.operands.get(1) == Some(&Operand::LiteralExtInstInteger(op as u32));
    match inst.op() {
        Op::ShiftLeftLogical if loses_bytes => Some(Hidden::Result),
        Op::SNegate | Op::IAdd | Op::ISub | Op::IMul | Op::SDiv | Op::ShiftLeftLogical => {
            is_narrow(editor, inst.ty()).then_some(Hidden::Result)
        }
        // A kernel that only stores and converts narrow numbers may lack the feature to XOR them.
        _ if widens(editor, inst) => Some(Hidden::Result),
        _ if inst.is_among(&[(Op::UGreaterThan, Op::SLessThanEqual)]) => {
            is_long(0).then_some(Hidden::Operands(0))
        }
        Op::ExtInst if calls(SAbs) => is_narrow(editor, inst.ty()).then_some(Hidden::Result),
        Op::ExtInst if [UMin, UMax, SMin, SMax].into_iter().any(calls) => {
            is_long(2).then_some(Hidden::Operands(2))
        }
        _ => None,
    }
}

/// Conceals each narrowed float that has `NoContraction`, if the code also widens that type. Drivers drop
/// such a pair of conversions, and this does not rely on the decoration to stop them.
pub(super) fn keep_rounding(editor: &mut Editor) {
    let conversions = || editor.code().filter(|inst| inst.op() == Op::FConvert);
    let sources: Vec<_> = conversions().map(|inst| editor.type_of(inst.word(0))).collect();
    let has_halves = features::declared(editor).contains(&Capability::Float16);
    let is_kept = |inst: &&Instruction| {
        editor.decoration(inst.id(), Decoration::NoContraction).is_some()
            && sources.contains(&inst.ty())
            && (has_halves || !is_narrow(editor, inst.ty()))
    };
    let kept: FxHashSet<_> = conversions().filter(is_kept).map(|inst| inst.result_id).collect();
    if kept.is_empty() {
        return;
    }
    editor.rewrite(|code, inst| {
        if !kept.contains(&inst.result_id) {
            return code.push(inst);
        }
        let (result, plain) = (inst.id(), code.fresh_id());
        code.undecorate(result, Decoration::NoContraction);
        code.push(Instruction { result_id: Some(plain), ..inst });
        let zero = unknown_zero(code);
        let concealed = conceal(code, plain, zero);
        code.alias(result, concealed);
    });
}

/// A `u32` that a driver cannot know to be zero. No dispatch has 2³¹ layers of workgroups.
fn unknown_zero(code: &mut Code<'_>) -> Word {
    let (uint, top) = (code.uint_type(32), code.uint(31));
    let axes = code.vector_type(uint, 3);
    let groups = code.load_built_in(BuiltIn::NumWorkgroups, axes);
    let [columns, layers] = [0, 2].map(|axis| {
        let operands = [Operand::IdRef(groups), Operand::LiteralBit32(axis)];
        code.emit_with(Op::CompositeExtract, uint, operands)
    });
    let mask = code.emit(Op::ShiftRightArithmetic, uint, &[layers, top]);
    // No two bits of the zero are known to be equal, and no two zeros, or `(x > 0) - (x < 0)` would
    // be seen again, which the driver then fails to compile.
    let salt = code.fresh_id();
    let salt = code.uint(salt);
    let bits = code.emit(Op::IAdd, uint, &[columns, salt]);
    code.emit(Op::BitwiseAnd, uint, &[bits, mask])
}

/// A copy of the integer `value` that a driver cannot know to be one.
fn hide(code: &mut Code<'_>, value: Word) -> Word {
    let (ty, zero) = (code.type_of(value), unknown_zero(code));
    let convert = if code.width(ty) == Some(32) { Op::Bitcast } else { Op::SConvert };
    let mut zero = code.emit(convert, code.scalar_type(ty), &[zero]);
    if code.def(ty).op() == Op::TypeVector {
        let len = code.def(ty).word(1).min(4) as usize;
        zero = code.emit(Op::CompositeConstruct, ty, &[zero; 4][..len]);
    }
    code.emit(Op::BitwiseXor, ty, &[value, zero])
}
