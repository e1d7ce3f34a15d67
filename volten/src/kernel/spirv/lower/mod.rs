//! From a program to the code for one device and one way of calling it.

mod blocks;
mod storage;

use rspirv::dr::Instruction;
use rspirv::spirv::Op;

use super::{Code, Editor, InstructionExt, features, parse};
use crate::Result;
use crate::kernel::Program;
use crate::kernel::interface::Variant;

/// The largest storage binding in which a stray index cannot land, on a device with
/// robustBufferAccess2. Such an index is moved to the gap between this and 4 GiB.
pub(crate) const MAX_BINDING_BYTES: u64 = (1 << 32) - (64 << 10);

/// The code that a driver gets for one variant of a program.
pub(crate) fn lower(program: &Program, variant: Variant) -> Result<Vec<u32>> {
    let mut editor = Editor::new(parse(&program.spirv)?, &program.name);
    if editor.code().any(is_plain_copy) {
        editor.rewrite(split_copy);
    }
    storage::bound(&mut editor, variant);
    if variant.spill_push || variant.redirected != 0 {
        blocks::relocate(&mut editor, &program.interface, variant)?;
        // Narrow numbers need another capability in their new place.
        editor.prune();
        features::settle(&mut editor)?;
    }
    Ok(editor.assemble())
}

fn is_plain_copy(inst: &Instruction) -> bool {
    inst.op() == Op::CopyMemory && inst.operands.len() == 2
}

/// Turns a copy into a load and a store, which the passes treat apart.
fn split_copy(code: &mut Code<'_>, inst: Instruction) {
    if !is_plain_copy(&inst) {
        return code.push(inst);
    }
    let value = code.emit(Op::Load, code.pointee(inst.word(1)), &[inst.word(1)]);
    code.effect(Op::Store, &[inst.word(0), value]);
}
