//! Keeps integers of 8 and 16 bits wrapping.
//!
//! NVIDIA's driver 580 negates one in 32 bits and then takes the result for sign-extended, so that
//! `-i16::MIN` compares, shifts and converts as 32768. It finds a negation in `!x + 1` and `x * -1`
//! too. So each such result is XORed with a zero that no driver can know to be one.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, GlslStd450Op, Op};

use super::super::{Code, Editor, InstructionExt, id_operands};

pub(super) fn wrap(editor: &mut Editor) {
    if editor.code().any(|inst| may_negate(editor, inst)) {
        editor.rewrite(hide_result);
    }
}

fn may_negate(editor: &Editor, inst: &Instruction) -> bool {
    let is_arithmetic = match inst.op() {
        Op::SNegate | Op::IAdd | Op::ISub | Op::IMul | Op::SDiv => true,
        Op::ExtInst => inst.operands.get(1) == Some(&ABS),
        _ => false,
    };
    is_arithmetic && editor.width(inst.ty()).is_some_and(|bits| bits < 32)
}

const ABS: Operand = Operand::LiteralExtInstInteger(GlslStd450Op::SAbs as u32);

fn hide_result(code: &mut Code<'_>, inst: Instruction) {
    if !may_negate(code, &inst) {
        return code.push(inst);
    }
    let (ty, result, plain) = (inst.ty(), inst.result_id, code.fresh_id());
    code.push(Instruction { result_id: Some(plain), ..inst });

    let (uint, top) = (code.uint_type(32), code.uint(31));
    let axes = code.vector_type(uint, 3);
    let groups = Operand::IdRef(code.load_built_in(BuiltIn::NumWorkgroups, axes));
    let layers = code.emit_with(Op::CompositeExtract, uint, [groups, Operand::LiteralBit32(2)]);
    let zero = code.emit(Op::ShiftRightLogical, uint, &[layers, top]);
    let mut zero = code.emit(Op::SConvert, code.scalar_type(ty), &[zero]);
    if code.def(ty).op() == Op::TypeVector {
        let len = code.def(ty).word(1).min(4) as usize;
        zero = code.emit(Op::CompositeConstruct, ty, &[zero; 4][..len]);
    }
    code.push(Instruction::new(Op::BitwiseXor, Some(ty), result, id_operands(&[plain, zero])));
}
