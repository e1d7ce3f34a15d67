//! Mends what naga's SPIR-V back end writes wrongly.

use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Module};
use rspirv::spirv::{Op, Word};

use super::editor::truncate;
use super::{Code, Editor, InstructionExt, id_operands};

/// The words of naga's `module`, with WGSL's meaning. Nothing is pruned.
pub(crate) fn mend_naga(module: Module) -> Vec<u32> {
    let mut editor = Editor::new(module, "");
    flatten_constant_vectors(&mut editor);
    editor.rewrite(|code, mut inst| {
        match inst.op() {
            // A NaN is unequal to everything.
            Op::FOrdNotEqual => inst.set_op(Op::FUnordNotEqual),
            Op::SConvert | Op::UConvert => return extend_by_source(code, inst),
            _ => {}
        }
        code.push(inst);
    });
    editor.into_module().assemble()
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
