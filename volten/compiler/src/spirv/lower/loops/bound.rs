//! Makes every loop finite.
//!
//! A driver's optimiser may assume that a loop ends, conclude from `if i >= n { loop {} }` that `i`
//! is below `n`, and drop the guard of an index. So a loop that is not [`counted`] gets a counter of
//! 64 bits, and is left when that runs out, which takes centuries.

use rspirv::dr::{Function, Instruction, Operand};
use rspirv::spirv::{Op, SelectionControl, Word};

use super::super::super::marks::Mark;
use super::super::super::query::successors;
use super::super::super::{Editor, InstructionExt, id_operands, instruction};
use super::counted;
use super::flow::{Flow, Loop, block};

pub(in super::super) fn bound(editor: &mut Editor) {
    if editor.code().all(|inst| inst.op() != Op::LoopMerge) {
        return;
    }
    let mut functions = std::mem::take(&mut editor.module.functions);
    for function in &mut functions {
        let flow = Flow::of(function);
        let unmarked =
            flow.loops.iter().filter(|it| editor.mark_of(it.header) != Some(Mark::Finite));
        let open = unmarked.filter(|it| counted::counters(editor, &flow, it).is_empty());
        let open: Vec<_> = open.map(|it| Open::of(&flow, it)).collect();
        open.into_iter().for_each(|it| it.add_counter(editor, function));
    }
    editor.module.functions = functions;
    editor.reindex();
}

/// A loop that may never end.
struct Open {
    header: Word,
    merge: Word,
    /// Whether it is left by returning. That keeps a driver from joining threads after the loop, so
    /// it is only for where later code uses a value that a break would leave undefined.
    returns: bool,
}

impl Open {
    fn of(flow: &Flow<'_>, it: &Loop) -> Self {
        let is_skipped = |id| flow.home_in(it, id).is_some_and(|home| home != it.header);
        let later = flow.blocks.iter().filter(|(label, _)| !it.body.contains(label));
        let code = later
            .flat_map(|(&label, block)| block.instructions.iter().map(move |inst| (label, inst)));
        let mut uses = code.filter(|(label, inst)| (*label, inst.op()) != (it.merge, Op::Phi));
        // Nothing may return from the continue construct of another loop.
        let is_continuing =
            |outer: &Loop| outer.header != it.header && outer.continuing.contains(&it.header);
        let returns = uses.any(|(_, inst)| inst.ids().any(is_skipped))
            && !flow.loops.iter().any(is_continuing);
        Self { header: it.header, merge: it.merge, returns }
    }

    fn add_counter(self, editor: &mut Editor, function: &mut Function) {
        let Self { header, merge, .. } = self;
        let Some(at) = function.blocks.iter().position(|it| it.label_id() == Some(header)) else {
            return;
        };
        let (uint, bool) = (editor.uint_type(32), editor.bool_type());
        let [zero, one, most] = [0, 1, u32::MAX].map(|value| editor.uint(value));
        let [low, high, next_low, wraps, carry, next_high, is_spent] =
            [(); 7].map(|()| editor.fresh_id());

        // Each way from the header into the body gets the test.
        let mut targets = successors(&function.blocks[at]);
        targets.dedup();
        let mut added = Vec::new();
        for target in targets.into_iter().filter(|&target| target != merge) {
            let [test, exit, rest, latch] = [(); 4].map(|()| editor.fresh_id());
            let [.., merging, branch] = &mut function.blocks[at].instructions[..] else { return };
            replace(&mut branch.operands, target, test);
            if target == header {
                merging.operands[1] = Operand::IdRef(latch);
            }
            phis(function, target).for_each(|phi| replace(&mut phi.operands, header, latch));
            let leave = match function.def.as_ref().map_or(0, InstructionExt::ty) {
                _ if !self.returns => {
                    for phi in phis(function, merge) {
                        phi.operands.extend(id_operands(&[editor.null(phi.ty()), exit]));
                    }
                    instruction(Op::Branch, id_operands(&[merge]))
                }
                ty if editor.def(ty).op() == Op::TypeVoid => instruction(Op::Return, []),
                ty => instruction(Op::ReturnValue, id_operands(&[editor.null(ty)])),
            };
            let select = instruction(
                Op::SelectionMerge,
                [Operand::IdRef(rest), SelectionControl::NONE.into()],
            );
            added.extend([
                block(
                    test,
                    vec![
                        select,
                        instruction(Op::BranchConditional, id_operands(&[is_spent, exit, rest])),
                    ],
                ),
                block(exit, vec![leave]),
                // A merge block cannot also be a continue target.
                block(rest, vec![instruction(Op::Branch, id_operands(&[latch]))]),
                block(latch, vec![instruction(Op::Branch, id_operands(&[target]))]),
            ]);
        }
        function.blocks.splice(at + 1..at + 1, added);

        // A block comes after its dominators, so only a back edge starts below the header.
        let parents =
            function.blocks.iter().enumerate().filter(|(_, it)| successors(it).contains(&header));
        let parents: Vec<_> =
            parents.map(|(place, it)| (it.label_id().unwrap_or(0), place > at)).collect();
        let value = |op, ty, id, operands: &[Word]| {
            Instruction::new(op, Some(ty), Some(id), id_operands(operands))
        };
        let phi = |id, next| {
            let pairs = parents
                .iter()
                .flat_map(|&(parent, is_back)| [if is_back { next } else { zero }, parent]);
            value(Op::Phi, uint, id, &pairs.collect::<Vec<_>>())
        };
        let code = &mut function.blocks[at].instructions;
        let end = code.len() - 2;
        code.splice(
            end..end,
            [
                value(Op::IAdd, uint, next_low, &[low, one]),
                value(Op::IEqual, bool, wraps, &[next_low, zero]),
                value(Op::Select, uint, carry, &[wraps, one, zero]),
                value(Op::IAdd, uint, next_high, &[high, carry]),
                value(Op::IEqual, bool, is_spent, &[high, most]),
            ],
        );
        code.splice(..0, [phi(low, next_low), phi(high, next_high)]);
    }
}

fn phis(function: &mut Function, label: Word) -> impl Iterator<Item = &mut Instruction> {
    let blocks = function.blocks.iter_mut().filter(move |block| block.label_id() == Some(label));
    blocks.flat_map(|block| &mut block.instructions).filter(|inst| inst.op() == Op::Phi)
}

fn replace(operands: &mut [Operand], old: Word, new: Word) {
    operands
        .iter_mut()
        .filter_map(Operand::id_ref_any_mut)
        .filter(|id| **id == old)
        .for_each(|id| *id = new);
}
