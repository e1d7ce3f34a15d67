//! Mends what naga's SPIR-V back end writes wrongly.

use std::collections::HashMap;

use rspirv::binary::Assemble;
use rspirv::dr::{Function, Instruction, Module};
use rspirv::spirv::{Op, Word};

use super::editor::truncate;
use super::{Code, Editor, InstructionExt, id_operands};

/// The words of naga's `module`, with WGSL's meaning. Nothing is pruned.
pub(crate) fn mend_naga(module: Module) -> Vec<u32> {
    let mut editor = Editor::new(module, "");
    flatten_constant_vectors(&mut editor);
    let divisions = divisions(&editor);
    editor.rewrite(|code, mut inst| {
        match inst.op() {
            // Such a divisor needs no guard, and a call would hide what a loop does.
            Op::FunctionCall
                if code.value(inst.word(2)).is_some_and(|by| {
                    (1..=i32::MAX as u64).contains(&by) && code.width(inst.ty()) >= Some(32)
                }) =>
            {
                if let Some(&op) = divisions.get(&inst.word(0)) {
                    inst.operands.remove(0);
                    inst.set_op(op);
                }
            }
            // A NaN is unequal to everything.
            Op::FOrdNotEqual => inst.set_op(Op::FUnordNotEqual),
            Op::SConvert | Op::UConvert => return extend_by_source(code, inst),
            _ => {}
        }
        code.push(inst);
    });
    editor.into_module().assemble()
}

/// The functions in which naga guards an integer division, each with its operation. No function of
/// the source can have one, since it calls these.
fn divisions(editor: &Editor) -> HashMap<Word, Op> {
    let division = |function: &Function| {
        let ([dividend, _], [body]) = (&function.parameters[..], &function.blocks[..]) else {
            return None;
        };
        let result = editor.def(body.instructions.last()?.word(0));
        let is_division = matches!(result.op(), Op::UDiv | Op::SDiv | Op::UMod);
        (is_division && result.word(0) == dividend.id())
            .then_some((function.def_id()?, result.op()))
    };
    editor.module.functions.iter().filter_map(division).collect()
}

/// A constant vector must list its components, and naga leaves in it any vector that came through
/// a `let`.
fn flatten_constant_vectors(editor: &mut Editor) {
    let is_vector =
        |editor: &Editor, value| editor.def(editor.type_of(value)).op() == Op::TypeVector;
    for mut inst in std::mem::take(&mut editor.module.types_global_values) {
        if inst.op() == Op::ConstantComposite && is_vector(editor, inst.id()) {
            let mut components = Vec::<Word>::new();
            for part in inst.ids() {
                if !is_vector(editor, part) {
                    components.push(part);
                } else if editor.def(part).op() == Op::ConstantNull {
                    let ty = editor.type_of(part);
                    let zero = editor.declare(Op::ConstantNull, Some(editor.scalar_type(ty)), []);
                    components.extend((0..editor.len(ty).unwrap_or(0)).map(|_| zero));
                } else {
                    components.extend(editor.def(part).ids());
                }
            }
            inst.operands = id_operands(&components);
        }
        editor.push_global(inst);
    }
}

/// A wider integer keeps the value of its source. naga extends it by the sign of the result's type,
/// which makes `i64(0xffffffffu)` −1 at run time, though not in a constant.
fn extend_by_source(code: &mut Code<'_>, mut inst: Instruction) {
    let (from, to) = (code.type_of(inst.word(0)), inst.ty());
    let Some(width) = code.width(from).filter(|&width| Some(width) < code.width(to)) else {
        return code.push(inst);
    };
    if code.is_signed(from) {
        inst.set_op(Op::SConvert);
    } else if inst.op() == Op::SConvert {
        // `OpUConvert` cannot have a signed result.
        let extended = code.emit(Op::SConvert, to, &[inst.word(0)]);
        inst.operands = id_operands(&[extended, code.constant(to, truncate(u64::MAX, width))]);
        inst.set_op(Op::BitwiseAnd);
    }
    code.push(inst);
}
