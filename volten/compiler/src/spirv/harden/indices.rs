//! Clamps every index into an array, vector or matrix of fixed size.
//!
//! An index is read as unsigned, so one `min` handles both ends, and a negative index selects the
//! last element. There is no branch, and a driver can hoist or fold the `min` as it would the index.
//! But it cannot then fold a constant offset into the access, so an index that is plainly in range stays.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{GlslStd450Op, Op, Word};

use super::super::marks::Mark;
use super::super::{Code, Editor, InstructionExt, is_access_chain};

/// How far back it looks for the bounds of an index. The time that takes can double with each level.
const MAX_DEPTH: u32 = 10;

pub(crate) fn clamp(code: &mut Code<'_>, inst: &mut Instruction) {
    match inst.op() {
        op if is_access_chain(op) => {
            // Nothing may let a driver assume that an index into an open array is in range.
            if op == Op::InBoundsAccessChain {
                inst.set_op(Op::AccessChain);
            }
            let mut ty = code.pointee(inst.word(0));
            for position in 1..inst.operands.len() {
                let index = inst.word(position);
                inst.operands[position] = Operand::IdRef(within(code, ty, index));
                ty = code.part(ty, index);
            }
        }
        op @ (Op::VectorExtractDynamic | Op::VectorInsertDynamic) => {
            let position = if op == Op::VectorExtractDynamic { 1 } else { 2 };
            let ty = code.type_of(inst.word(0));
            inst.operands[position] = Operand::IdRef(within(code, ty, inst.word(position)));
        }
        // A literal can be out of range once a constant has set the length.
        op @ (Op::CompositeExtract | Op::CompositeInsert) => {
            let composite = usize::from(op == Op::CompositeInsert);
            let mut ty = code.type_of(inst.word(composite));
            for position in composite + 1..inst.operands.len() {
                let Some(len) = code.len(ty) else { break };
                let index = inst.word(position).min(last(len));
                inst.operands[position] = Operand::LiteralBit32(index);
                ty = code.parts(ty).take(index as usize + 1).last().unwrap_or(0);
            }
        }
        _ => {}
    }
}

/// The largest index for a length. SPIR-V reads indices as signed.
fn last(len: u64) -> u32 {
    len.saturating_sub(1).min(i32::MAX as u64) as u32
}

/// `index`, made to select a part of `ty`.
fn within(code: &mut Code<'_>, ty: Word, index: Word) -> Word {
    match (code.def(ty).op(), code.len(ty)) {
        (Op::TypeCooperativeMatrixKHR, _) => {
            let (uint, one) = (code.uint_type(32), code.uint(1));
            let len = code.emit(Op::CooperativeMatrixLengthKHR, uint, &[ty]);
            let last = code.emit(Op::ISub, uint, &[len, one]);
            let index = at_most(code, index, u32::MAX);
            code.glsl(GlslStd450Op::UMin, uint, &[index, last])
        }
        (Op::TypeStruct, _) | (_, None) => index,
        (_, Some(len))
            if code.value(index).is_none() && greatest(code, index, MAX_DEPTH) <= last(len) =>
        {
            index
        }
        (_, Some(len)) => {
            let clamped = match (at_most(code, index, last(len)), code.value(index)) {
                (clamped, Some(value)) if value < len => return clamped,
                (clamped, _) if code.value(clamped).is_none() => clamped,
                // A specialisation constant can be out of range, and checked mode must see that.
                (clamped, _) => {
                    let index = at_most(code, index, u32::MAX);
                    code.glsl(GlslStd450Op::UMin, code.type_of(index), &[index, clamped])
                }
            };
            code.mark(clamped, Mark::Clamp);
            clamped
        }
    }
}

/// A value that `id`, as an unsigned number, never exceeds, judging by `depth` levels of its operands.
fn greatest(editor: &Editor, id: Word, depth: u32) -> u32 {
    let (def, ty) = (editor.def(id), editor.type_of(id));
    let is_word = editor.def(ty).op() == Op::TypeInt && editor.width(ty) == Some(32);
    if !is_word || depth == 0 {
        return u32::MAX;
    }
    let of = |operand| greatest(editor, def.word(operand), depth - 1);
    let known = |operand| editor.value(def.word(operand)).and_then(|it| u32::try_from(it).ok());
    let is_least = || def.word(1) == GlslStd450Op::UMin as u32;
    match def.op() {
        Op::Constant => def.word(0),
        Op::IAdd => of(0).saturating_add(of(1)),
        Op::IMul => of(0).saturating_mul(of(1)),
        Op::UDiv => known(1).and_then(|it| of(0).checked_div(it)).unwrap_or(u32::MAX),
        Op::UMod => known(1).and_then(|it| it.checked_sub(1)).map_or(u32::MAX, |it| it.min(of(0))),
        Op::BitwiseAnd => of(0).min(of(1)),
        // Only the one set of extended instructions is allowed.
        Op::ExtInst if is_least() => of(2).min(of(3)),
        _ => u32::MAX,
    }
}

/// The index that [`clamp`] was given, if `index` is its result.
pub(crate) fn unclamped(editor: &Editor, mut index: Word) -> Word {
    while editor.mark_of(index) == Some(Mark::Clamp) {
        let mut least = editor.def(index);
        if least.op() == Op::UConvert {
            least = editor.def(least.word(0));
        }
        if least.op() != Op::ExtInst {
            break;
        }
        index = least.word(2);
    }
    index
}

/// The lesser of `limit` and an index of any integer type, as a 32-bit integer. A negative index
/// counts as huge.
pub(crate) fn at_most(code: &mut Code<'_>, index: Word, limit: u32) -> Word {
    let (ty, uint) = (code.type_of(index), code.uint_type(32));
    let index = match (code.width(ty), code.value(index)) {
        (Some(32), Some(value)) if value <= limit.into() => return index,
        (Some(32 | 64), Some(value)) => return code.uint(value.min(limit.into()) as u32),
        (Some(64), _) => {
            let limit = code.constant(ty, limit.into());
            let least = code.glsl(GlslStd450Op::UMin, ty, &[index, limit]);
            return code.emit(Op::UConvert, uint, &[least]);
        }
        (Some(32), _) => index,
        _ if code.is_signed(ty) => code.emit(Op::SConvert, uint, &[index]),
        _ => code.emit(Op::UConvert, uint, &[index]),
    };
    if limit == u32::MAX {
        return index;
    }
    let ty = code.type_of(index);
    let limit = code.constant(ty, limit.into());
    code.glsl(GlslStd450Op::UMin, ty, &[index, limit])
}
