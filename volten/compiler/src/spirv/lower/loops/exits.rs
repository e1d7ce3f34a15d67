//! Follows the conditions by which a loop goes on.

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Word};
use rustc_hash::FxHashSet;

use super::super::super::{Editor, InstructionExt};
use super::flow::{Flow, Loop};

/// How deep a condition is followed.
const MAX_DEPTH: u32 = 8;

/// Whether the loop goes on only where `test`, a comparison, has its outcome.
pub(super) fn depends_on(editor: &Editor, flow: &Flow<'_>, it: &Loop, test: (Word, bool)) -> bool {
    let guarded = guarded_edges(editor, flow, it, test);
    !flow.can_repeat(it, |from, to| !guarded.contains(&(from, to)))
}

/// The blocks that can run in an iteration whose comparison fails.
pub(super) fn unguarded_blocks(
    editor: &Editor,
    flow: &Flow<'_>,
    it: &Loop,
    test: (Word, bool),
) -> FxHashSet<Word> {
    let guarded = guarded_edges(editor, flow, it, test);
    flow.reached(it.header, |from, to| to != it.merge && !guarded.contains(&(from, to)))
}

/// The edges that can be taken only in an iteration whose comparison holds.
fn guarded_edges(
    editor: &Editor,
    flow: &Flow<'_>,
    it: &Loop,
    test: (Word, bool),
) -> FxHashSet<(Word, Word)> {
    let search = Search { editor, flow, it, test };
    let mut guarded = FxHashSet::default();
    loop {
        let unguarded =
            flow.reached(it.header, |from, to| to != it.merge && !guarded.contains(&(from, to)));
        let before = guarded.len();
        for &label in &unguarded {
            let Some(branch) = flow.terminator(label).filter(|it| it.op() == Op::BranchConditional)
            else {
                continue;
            };
            for (outcome, to, other) in
                [(true, branch.word(1), branch.word(2)), (false, branch.word(2), branch.word(1))]
            {
                let is_free =
                    |from, to| unguarded.contains(&from) && !guarded.contains(&(from, to));
                if to != other && search.implies(branch.word(0), outcome, &is_free, MAX_DEPTH) {
                    guarded.insert((label, to));
                }
            }
        }
        if guarded.len() == before {
            return guarded;
        }
    }
}

struct Search<'a> {
    editor: &'a Editor,
    flow: &'a Flow<'a>,
    it: &'a Loop,
    /// The comparison, and the outcome with which the loop may go on.
    test: (Word, bool),
}

impl Search<'_> {
    /// Whether `condition` can have this outcome only in an iteration whose comparison holds.
    /// `is_free` tells the edges that another iteration may take.
    fn implies(
        &self,
        condition: Word,
        outcome: bool,
        is_free: &dyn Fn(Word, Word) -> bool,
        depth: u32,
    ) -> bool {
        let def = self.editor.def(condition);
        let implies =
            |value, outcome| depth > 0 && self.implies(value, outcome, is_free, depth - 1);
        if let Some(constant) = self.editor.value(condition) {
            return (constant != 0) != outcome;
        }
        let Some(home) = self.flow.home_in(self.it, condition) else { return false };
        match (def.op(), outcome) {
            (Op::LogicalNot, _) => implies(def.word(0), !outcome),
            (Op::LogicalAnd, true) | (Op::LogicalOr, false) => {
                def.ids().any(|it| implies(it, outcome))
            }
            // These two are how front ends write `&&` and `||`.
            (Op::Phi, _) if home != self.it.header => {
                let ids: Vec<_> = def.ids().collect();
                ids.as_chunks().0.iter().all(|&[value, from]| {
                    let is_ruled_out = self.flow.terminator(from).is_some_and(|branch| {
                        branch.op() == Op::BranchConditional
                            && self.rules_out(branch, home, value, outcome)
                    });
                    !is_free(from, home) || is_ruled_out || implies(value, outcome)
                })
            }
            (Op::Load, _) => self.flow.stores.get(&def.word(0)).is_some_and(|stores| {
                let is_stored_in = |label| stores.iter().any(|store| store.0 == label);
                let unset = self
                    .flow
                    .reached(self.it.header, |from, to| to != self.it.merge && !is_stored_in(from));
                let is_reached_freely = |label| {
                    self.flow.terminator(label).is_none_or(|end| {
                        !self.it.body.contains(&label) || end.ids().any(|to| is_free(label, to))
                    })
                };
                !unset.contains(&home)
                    && stores
                        .iter()
                        .all(|&(label, value)| !is_reached_freely(label) || implies(value, outcome))
            }),
            _ => (condition, outcome) == self.test,
        }
    }

    /// Whether `branch` goes to `to` only where `value` has not this outcome.
    fn rules_out(&self, branch: &Instruction, to: Word, value: Word, outcome: bool) -> bool {
        let (condition, def) = (branch.word(0), self.editor.def(branch.word(0)));
        let is_negated = def.op() == Op::LogicalNot && def.word(0) == value;
        (condition == value || is_negated)
            && branch.word(if outcome != is_negated { 1 } else { 2 }) != to
    }
}
