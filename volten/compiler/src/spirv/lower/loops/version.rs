//! Runs a copy of a loop without its storage clamps, where a test before it shows them to be idle.
//!
//! In a tight loop a clamp costs more than its one instruction, since it keeps the driver from
//! stepping an address. These clamps only keep an offset from wrapping on a robust device, so no
//! memory safety rests on this pass. The guards of Rust's grids and slices go in the same way.

use std::ops::Range;

use rspirv::dr::{Block, Function, Instruction, Operand};
use rspirv::spirv::{Op, SelectionControl, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::super::{Editor, InstructionExt, id_operands, instruction, is_collective};
use super::affine::{self, Test};
use super::flow::{Flow, Loop, block};

/// In a longer loop the clamps are a small part, and a copy would slow the driver's compiler.
const MAX_INSTRUCTIONS: usize = 400;

/// `clamps` holds the `UMin`s of an index and a constant.
pub(in super::super) fn version(editor: &mut Editor, clamps: &FxHashSet<Word>) {
    if clamps.is_empty() || editor.code().all(|inst| inst.op() != Op::LoopMerge) {
        return;
    }
    let mut functions = std::mem::take(&mut editor.module.functions);
    for function in &mut functions {
        let flow = Flow::of(function);
        let mut found = Vec::new();
        for it in &flow.loops {
            let blocks = copyable(function, it);
            let test = blocks.as_ref().and_then(|_| affine::test(editor, &flow, it, clamps));
            found.extend(blocks.zip(test));
        }
        // From the last, so that the positions of the others stay valid.
        for (blocks, test) in found.into_iter().rev() {
            duplicate(editor, function, blocks, test);
        }
    }
    editor.module.functions = functions;
    editor.reindex();
}

/// The positions of a loop's blocks, if it is innermost and short, threads may take different copies
/// of it, and it passes values in and out through variables alone.
fn copyable(function: &Function, it: &Loop) -> Option<Range<usize>> {
    let place = |label| function.blocks.iter().position(|block| block.label_id() == Some(label));
    let (start, end) = (place(it.header)?, place(it.merge)?);
    let blocks = function.blocks.get(start..end)?;
    let code = || blocks.iter().flat_map(|block| block.label.iter().chain(&block.instructions));
    let has_phis = |at: usize| function.blocks[at].instructions.iter().any(|it| it.op() == Op::Phi);
    if code().count() > MAX_INSTRUCTIONS
        || code().filter(|inst| inst.op() == Op::LoopMerge).count() > 1
        || code().any(|inst| is_collective(inst) || inst.op() == Op::FunctionCall)
        || has_phis(start)
        || has_phis(end)
    {
        return None;
    }
    let own: FxHashSet<_> = code().filter_map(|inst| inst.result_id).collect();
    let others = function.blocks[..start].iter().chain(&function.blocks[end..]);
    let mut used = others.flat_map(|block| &block.instructions).flat_map(InstructionExt::ids);
    (it.body.is_subset(&own) && used.all(|id| id == it.header || !own.contains(&id)))
        .then_some(start..end)
}

/// Replaces a loop with a choice between two copies, which has the loop's first label and its merge.
fn duplicate(editor: &mut Editor, function: &mut Function, places: Range<usize>, mut test: Test) {
    let label = |at: usize| function.blocks[at].label_id().unwrap_or(0);
    let (header, merge, blocks) =
        (label(places.start), label(places.end), &function.blocks[places.clone()]);
    let [fast, slow] =
        [&test.idle, &FxHashMap::default()].map(|idle| copy(editor, blocks, merge, idle));
    let [to_fast, to_slow] = [&fast, &slow].map(|blocks| blocks[0].label_id().unwrap_or(0));
    test.code.extend([
        instruction(Op::SelectionMerge, [Operand::IdRef(merge), SelectionControl::NONE.into()]),
        instruction(Op::BranchConditional, id_operands(&[test.passes, to_fast, to_slow])),
    ]);
    function.blocks.splice(places, [block(header, test.code)].into_iter().chain(fast).chain(slow));
}

/// A loop under new ids and without the `idle` clamps and guards, and a merge block that goes on to `merge`.
fn copy(
    editor: &mut Editor,
    blocks: &[Block],
    merge: Word,
    idle: &FxHashMap<Word, usize>,
) -> Vec<Block> {
    let code = blocks.iter().flat_map(|block| block.label.iter().chain(&block.instructions));
    let own = code.filter_map(|inst| inst.result_id).chain([merge]);
    let ids: FxHashMap<_, _> = own.map(|id| (id, editor.fresh_id())).collect();
    let rename = |inst: &mut Instruction| {
        let operands = inst.operands.iter_mut().filter_map(Operand::id_ref_any_mut);
        operands.chain(&mut inst.result_id).for_each(|id| *id = *ids.get(id).unwrap_or(id));
    };
    let mut blocks = blocks.to_vec();
    for inst in blocks.iter_mut().flat_map(|it| it.label.iter_mut().chain(&mut it.instructions)) {
        let mut notes = editor.notes_of(inst.id()).to_vec();
        if let Some(&index) = idle.get(&inst.id()) {
            inst.operands = vec![inst.operands[index].clone()];
            inst.set_op(Op::CopyObject);
        }
        notes.iter_mut().chain([&mut *inst]).for_each(rename);
        editor.notes_mut(inst.id()).extend(notes);
    }
    blocks.push(block(ids[&merge], vec![instruction(Op::Branch, id_operands(&[merge]))]));
    blocks
}
