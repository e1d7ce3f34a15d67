//! Corrects what naga's SPIR-V back end writes wrongly.

use rspirv::binary::Assemble;
use rspirv::dr::{Function, Instruction, Module};
use rspirv::spirv::{Op, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use super::editor::truncate;
use super::query::successors;
use super::{Code, Editor, InstructionExt, id_operands, instruction};

/// The words of naga's `module`, with WGSL's meaning. No variable is pruned.
pub(crate) fn mend_naga(mut module: Module) -> Vec<u32> {
    module.functions.iter_mut().for_each(drop_dead_blocks);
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

/// Drops the code after statements that never end normally. Some validators refuse a `continue` there.
fn drop_dead_blocks(function: &mut Function) {
    let blocks: FxHashMap<_, _> =
        function.blocks.iter().filter_map(|block| Some((block.label_id()?, block))).collect();
    let (mut live, mut stubs, mut exits) =
        (FxHashSet::default(), FxHashMap::default(), FxHashMap::default());
    let mut pending = Vec::from_iter(function.blocks.first().and_then(|entry| entry.label_id()));
    while let Some(label) = pending.pop() {
        let Some(block) = blocks.get(&label).filter(|_| live.insert(label)) else { continue };
        // A construct keeps the blocks that it names, if only as stubs.
        for inst in &block.instructions {
            if matches!(inst.op(), Op::SelectionMerge | Op::LoopMerge) {
                stubs.insert(inst.word(0), instruction(Op::Unreachable, []));
            }
            if inst.op() == Op::LoopMerge {
                stubs.insert(inst.word(1), instruction(Op::Branch, id_operands(&[label])));
                exits.insert(inst.word(1), inst.word(0));
            }
        }
        pending.extend(successors(block));
        // A loop that repeats may later be given a way out.
        pending.extend(exits.get(&label));
    }
    function.blocks.retain_mut(|block| {
        let label = block.label_id().unwrap_or(0);
        live.contains(&label)
            || stubs.remove(&label).map(|stub| block.instructions = vec![stub]).is_some()
    });
}

/// The functions in which naga guards an integer division, each with its operation. No function of
/// the source can have one, since it calls these.
fn divisions(editor: &Editor) -> FxHashMap<Word, Op> {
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
