//! Recognises the loops that end by themselves.
//!
//! A loop is counted if each iteration moves an integer by one constant step, and goes on only if a
//! comparison holds which must fail before that integer wraps round. For a step of 1, `i < n` is such
//! a comparison whatever `n` does.

use std::collections::HashSet;

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Word};

use super::super::super::{Editor, InstructionExt};
use super::flow::{Flow, Loop};

/// How deep a condition is followed.
const MAX_DEPTH: u32 = 8;

/// An integer that each iteration moves towards a limit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Counter {
    /// The two sides of its comparison.
    pub value: Word,
    pub limit: Word,
    /// The distance that it moves, and the direction.
    pub step: u64,
    pub rises: bool,
}

pub(super) fn is_counted(editor: &Editor, flow: &Flow<'_>, it: &Loop) -> bool {
    ends(&Search { editor, flow, it, only: None })
}

/// The counters of which each would end the loop by itself.
pub(super) fn counters(editor: &Editor, flow: &Flow<'_>, it: &Loop) -> Vec<Counter> {
    let search = Search { editor, flow, it, only: None };
    let outcomes = flow.code(it).flat_map(|(_, inst)| [(inst.id(), true), (inst.id(), false)]);
    let candidates = outcomes.filter_map(|(condition, outcome)| search.counter(condition, outcome));
    candidates.filter(|&counter| ends(&Search { only: Some(counter), ..search })).collect()
}

fn ends(search: &Search<'_>) -> bool {
    let Search { flow, it, .. } = *search;
    // The edges that can be taken only in an iteration whose comparison holds.
    let mut guarded = HashSet::new();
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
            return !flow.can_repeat(it, |from, to| !guarded.contains(&(from, to)));
        }
    }
}

struct Search<'a> {
    editor: &'a Editor,
    flow: &'a Flow<'a>,
    it: &'a Loop,
    /// The one counter to heed.
    only: Option<Counter>,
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
        let Some(home) = self.home(condition) else { return false };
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
            _ => (self.counter(condition, outcome))
                .is_some_and(|it| self.only.is_none_or(|only| only == it)),
        }
    }

    /// Whether `branch` goes to `to` only where `value` has not this outcome.
    fn rules_out(&self, branch: &Instruction, to: Word, value: Word, outcome: bool) -> bool {
        let (condition, def) = (branch.word(0), self.editor.def(branch.word(0)));
        let is_negated = def.op() == Op::LogicalNot && def.word(0) == value;
        (condition == value || is_negated)
            && branch.word(if outcome != is_negated { 1 } else { 2 }) != to
    }

    /// The counter that this outcome of `condition` keeps from wrapping.
    fn counter(&self, condition: Word, outcome: bool) -> Option<Counter> {
        let def = self.editor.def(condition);
        let (is_less, is_strict, is_signed) = match def.op() {
            Op::ULessThan => (true, true, false),
            Op::SLessThan => (true, true, true),
            Op::ULessThanEqual => (true, false, false),
            Op::SLessThanEqual => (true, false, true),
            Op::UGreaterThan => (false, true, false),
            Op::SGreaterThan => (false, true, true),
            Op::UGreaterThanEqual => (false, false, false),
            Op::SGreaterThanEqual => (false, false, true),
            _ => return None,
        };
        let (is_less, is_strict) = (is_less == outcome, is_strict == outcome);
        let width = self.editor.width(self.editor.type_of(def.word(0)))?;
        let (most, sign) = (u64::MAX >> (64 - width), 1u64 << (width - 1));
        [(0, 1, is_less), (1, 0, !is_less)].into_iter().find_map(|(value, limit, rises)| {
            let (value, limit) = (def.word(value), def.word(limit));
            let step = self.step(value)?;
            let step = if rises { step } else { step.wrapping_neg() } & most;
            // The values at the end of the type for which the comparison fails. No step may skip them all.
            let known = self.editor.value(limit).map(|it| if is_signed { it ^ sign } else { it });
            let beyond = known.map_or(0, |limit| if rises { most - limit } else { limit });
            (step != 0 && u128::from(step) <= u128::from(beyond) + u128::from(is_strict))
                .then_some(Counter { value, limit, step, rises })
        })
    }

    /// What each iteration adds to `value`, if that is a constant.
    fn step(&self, value: Word) -> Option<u64> {
        let (def, home) = (self.editor.def(value), self.home(value)?);
        let (next, is_counter): (_, &dyn Fn(Word) -> bool) = match def.op() {
            Op::Phi if home == self.it.header => {
                let ids: Vec<_> = def.ids().collect();
                let mut back =
                    ids.as_chunks().0.iter().filter(|[_, from]| self.it.body.contains(from));
                let (Some(&[next, _]), None) = (back.next(), back.next()) else { return None };
                (next, &|id| id == value)
            }
            Op::Load => {
                let stores = self.flow.stores.get(&def.word(0))?;
                let mut inside = stores.iter().filter(|(label, _)| self.it.body.contains(label));
                let (Some(&(label, next)), None) = (inside.next(), inside.next()) else {
                    return None;
                };
                // It must run once in each iteration, and always before or always after the load.
                let is_inner =
                    |it: &Loop| it.header != self.it.header && self.it.body.contains(&it.header);
                let is_nested = |label| {
                    self.flow.loops.iter().any(|it| is_inner(it) && it.body.contains(&label))
                };
                if is_nested(label) || self.flow.can_repeat(self.it, |from, _| from != label) {
                    return None;
                }
                (next, &|id| {
                    let load = self.editor.def(id);
                    (load.op(), load.word(0)) == (Op::Load, def.word(0)) && self.home(id).is_some()
                })
            }
            _ => return None,
        };
        let sum = self.editor.def(next);
        match (sum.op(), sum.word(0), sum.word(1)) {
            (Op::IAdd, counter, step) | (Op::IAdd, step, counter) if is_counter(counter) => {
                self.editor.value(step)
            }
            (Op::ISub, counter, step) if is_counter(counter) => {
                self.editor.value(step).map(u64::wrapping_neg)
            }
            _ => None,
        }
    }

    /// The block that defines a value, if that is in the loop.
    fn home(&self, value: Word) -> Option<Word> {
        self.flow.homes.get(&value).copied().filter(|home| self.it.body.contains(home))
    }
}
