//! Takes the calls of marks out of the code, with all that was computed only to be logged.

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::marks::Mark;
use super::super::{Editor, InstructionExt, is_access_chain};

/// Runs of opcodes, in SPIR-V's numbering, that do nothing but compute a value.
const PURE_OPS: &[(Op, Op)] = &[
    (Op::Load, Op::Load),
    (Op::ArrayLength, Op::ArrayLength),
    (Op::VectorExtractDynamic, Op::Transpose),
    (Op::SampledImage, Op::ImageRead),
    (Op::Image, Op::QuantizeToF16),
    (Op::Bitcast, Op::SMulExtended),
    (Op::Any, Op::BitCount),
];

/// Drops the calls of the marks that `is_unwanted` picks.
pub(super) fn unmark(editor: &mut Editor, is_unwanted: impl Fn(Mark<'_>) -> bool) {
    let (mut dead, mut pending) = (FxHashSet::default(), Vec::new());
    for call in editor.code() {
        if let Some(mark) = editor.called_mark(call).filter(|&mark| is_unwanted(mark)) {
            dead.insert(call.id());
            if let Mark::Log(_) | Mark::Print(_) | Mark::Assert(_) = mark {
                pending.extend(call.ids());
            }
        }
    }
    if !pending.is_empty() {
        let mut uses = FxHashMap::<Word, usize>::default();
        editor
            .code()
            .flat_map(InstructionExt::ids)
            .for_each(|id| *uses.entry(id).or_default() += 1);
        while let Some(id) = pending.pop() {
            let left = uses.entry(id).or_default();
            *left = left.saturating_sub(1);
            if *left == 0 && is_pure(editor, editor.def(id)) && dead.insert(id) {
                pending.extend(editor.def(id).ids());
            }
        }
    }
    for block in editor.module.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        block.instructions.retain(|inst| inst.result_id.is_none_or(|id| !dead.contains(&id)));
    }
}

fn is_pure(editor: &Editor, inst: &Instruction) -> bool {
    let op = inst.op();
    // `modf` and `frexp` write through a pointer.
    let is_plain_call = op == Op::ExtInst && inst.ids().all(|id| editor.class_of(id).is_none());
    inst.is_among(PURE_OPS) || is_access_chain(op) || is_plain_call
}
