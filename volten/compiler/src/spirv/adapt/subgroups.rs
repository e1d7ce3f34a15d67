//! Counts the lanes of a subgroup, in place of believing `SubgroupSize`.
//!
//! Some drivers fix that built-in at their largest size, and then pick a width for each pipeline. So
//! only the pipeline itself can find out what it got.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Capability, GlslStd450Op, GroupOperation, Op, Scope, Word};

use super::{set, shadow};
use crate::error::Result;
use crate::program::Program;
use crate::spirv::{Code, Editor, InstructionExt, parse};

impl Program {
    /// The same kernel, in which the subgroup size is the number of lanes that really run together.
    /// It needs ballots, and subgroups that are full. It returns `None` if the code never asks.
    ///
    /// # Errors
    ///
    /// If the program came from bytes whose code is damaged.
    pub fn counting_lanes(&self) -> Result<Option<Self>> {
        let mut editor = Editor::new(parse(&self.spirv)?, &self.name);
        let Some(size) = shadow(&mut editor, BuiltIn::SubgroupSize) else { return Ok(None) };
        editor.enable(Capability::GroupNonUniformBallot);
        let main = editor.main();
        editor.rewrite(|code, inst| {
            // Only here is every lane sure to be active.
            if code.at_entry && code.function == main {
                let lanes = active_lanes(code);
                set(code, size, lanes);
            }
            divide_by_shifting(code, inst, size);
        });
        Ok(Some(Self { spirv: editor.assemble(), ..self.clone() }))
    }
}

fn active_lanes(code: &mut Code<'_>) -> Word {
    let (uint, bool) = (code.uint_type(32), code.bool_type());
    let (mask, always) = (code.vector_type(uint, 4), code.constant(bool, 1));
    let scope = Operand::IdScope(code.uint(Scope::Subgroup as u32));
    let ballot =
        code.emit_with(Op::GroupNonUniformBallot, mask, [scope.clone(), Operand::IdRef(always)]);
    let operands = [scope, GroupOperation::Reduce.into(), Operand::IdRef(ballot)];
    code.emit_with(Op::GroupNonUniformBallotBitCount, uint, operands)
}

/// Writes `inst`. The driver no longer knows that the variable `size` holds a power of two, so a
/// division by it is spelt out as a shift, and a remainder as a mask.
fn divide_by_shifting(code: &mut Code<'_>, inst: Instruction, size: Word) {
    let is_size = |value| {
        let mut def = code.def(value);
        // Hardening puts 1 in place of a divisor that is 0.
        if def.op() == Op::Select && code.value(def.word(1)) == Some(1) {
            def = code.def(def.word(2));
        }
        def.op() == Op::Load && code.path(def.word(0)).root == size
    };
    if !matches!(inst.op(), Op::UDiv | Op::UMod) || !is_size(inst.word(1)) {
        return code.push(inst);
    }
    let (ty, lanes, one) = (inst.ty(), inst.word(1), code.uint(1));
    let (op, by) = match inst.op() {
        Op::UDiv => (Op::ShiftRightLogical, code.glsl(GlslStd450Op::FindILsb, ty, &[lanes])),
        _ => (Op::BitwiseAnd, code.emit(Op::ISub, ty, &[lanes, one])),
    };
    let value = code.emit(op, ty, &[inst.word(0), by]);
    code.alias(inst.id(), value);
}
