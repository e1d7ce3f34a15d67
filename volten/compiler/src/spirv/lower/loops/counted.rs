//! Recognises the loops that end by themselves.
//!
//! A loop is counted if each iteration changes an integer by one constant operation, and goes on only
//! if a comparison holds which that integer must come to fail. For a step of 1, `i < n` is such a
//! comparison whatever `n` does. For a larger step it is not, since `i` may wrap around past `n`.

use std::iter::successors;

use rspirv::spirv::{Op, Word};

use super::super::super::{Editor, InstructionExt};
use super::exits::depends_on;
use super::flow::{Flow, Loop};

/// An integer that each iteration changes, and what must hold of it for the loop to go on.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    /// The comparison, and the outcome with which the loop goes on.
    pub test: (Word, bool),
    pub value: Word,
    pub limit: Word,
    /// Whether it must be below the limit, and not above.
    pub rises: bool,
    pub is_strict: bool,
    /// The sign bit if the comparison is signed, or 0.
    sign: u64,
    /// All the bits of its type.
    mask: u64,
    /// The operation that changes it, and the other operand.
    update: (Op, u64),
}

/// The counters of which each would end the loop by itself.
pub(super) fn counters(editor: &Editor, flow: &Flow<'_>, it: &Loop) -> Vec<Counter> {
    let tests = flow.code(it).flat_map(|(_, inst)| [(inst.id(), true), (inst.id(), false)]);
    let counter = |(test, side)| {
        let counter = Counter::of(editor, flow, it, test, side)?;
        let start = || editor.value(flow.value_before(it, editor.def(counter.value).word(0))?);
        (counter.ends(editor.value(counter.limit), start) && depends_on(editor, flow, it, test))
            .then_some(counter)
    };
    tests.flat_map(|test| [(test, 0), (test, 1)]).filter_map(counter).collect()
}

impl Counter {
    /// The operand `side` of a comparison that has this outcome.
    fn of(
        editor: &Editor,
        flow: &Flow<'_>,
        it: &Loop,
        (test, outcome): (Word, bool),
        side: usize,
    ) -> Option<Self> {
        let def = editor.def(test);
        let (value, limit) = (def.word(side), def.word(1 - side));
        let (is_less, is_strict, is_signed) = match def.op() {
            Op::ULessThan => (true, true, false),
            Op::SLessThan => (true, true, true),
            Op::ULessThanEqual => (true, false, false),
            Op::SLessThanEqual => (true, false, true),
            Op::UGreaterThan => (false, true, false),
            Op::SGreaterThan => (false, true, true),
            Op::UGreaterThanEqual => (false, false, false),
            Op::SGreaterThanEqual => (false, false, true),
            // Whatever is not 0 is above it.
            Op::INotEqual if editor.value(limit) == Some(0) => (side == 1, true, false),
            Op::IEqual if editor.value(limit) == Some(0) => (side == 0, false, false),
            _ => return None,
        };
        let width = editor.width(editor.type_of(value))?;
        Some(Self {
            test: (test, outcome),
            value,
            limit,
            rises: (is_less == outcome) == (side == 0),
            is_strict: is_strict == outcome,
            sign: u64::from(is_signed) << (width - 1),
            mask: u64::MAX >> (64 - width),
            update: update(editor, flow, it, value)?,
        })
    }

    /// How far each iteration moves it towards the limit, if that is always the same.
    pub(super) fn step(self) -> Option<u64> {
        let (op @ (Op::IAdd | Op::ISub), by) = self.update else { return None };
        Some(if self.rises == (op == Op::IAdd) { by } else { by.wrapping_neg() } & self.mask)
    }

    /// Whether the comparison must come to fail, given the limit and the first value if they are constants.
    fn ends(self, limit: Option<u64>, start: impl FnOnce() -> Option<u64>) -> bool {
        // With no constant for a limit, it is the one that lets most through.
        let limit = limit.map_or(if self.rises { self.mask } else { 0 }, |it| it ^ self.sign);
        let fails = |value: u64| match value ^ self.sign {
            value if value == limit => self.is_strict,
            value => (value > limit) == self.rises,
        };
        let width = u64::from(self.mask.count_ones());
        let multiplies = |factor: u64, start: u64| {
            let values =
                successors(Some(start), |value| Some(value.wrapping_mul(factor) & self.mask));
            values.skip(1).take(64).any(fails)
        };
        match (self.update, self.step()) {
            // The comparison fails for the values at the end of the type, and no step may skip them all.
            (_, Some(step)) => {
                let beyond = if self.rises { self.mask - limit } else { limit };
                step != 0 && u128::from(step) <= u128::from(beyond) + u128::from(self.is_strict)
            }
            ((Op::ShiftRightLogical, by), _) => (1..width).contains(&by) && fails(0),
            ((Op::ShiftRightArithmetic, by), _) => {
                (1..width).contains(&by) && fails(0) && fails(self.mask)
            }
            ((Op::UDiv | Op::SDiv, by), _) => (2..self.mask / 2).contains(&by) && fails(0),
            ((Op::ShiftLeftLogical, by), _) => {
                by < width && start().is_some_and(|it| multiplies(1 << by, it))
            }
            ((Op::IMul, by), _) => start().is_some_and(|start| multiplies(by, start)),
            _ => false,
        }
    }
}

/// The operation by which each iteration changes `value`, and its constant operand.
fn update(editor: &Editor, flow: &Flow<'_>, it: &Loop, value: Word) -> Option<(Op, u64)> {
    let (def, home) = (editor.def(value), flow.home_in(it, value)?);
    let (next, is_counter): (_, &dyn Fn(Word) -> bool) = match def.op() {
        Op::Phi if home == it.header => {
            let ids: Vec<_> = def.ids().collect();
            let mut back = ids.as_chunks().0.iter().filter(|[_, from]| it.body.contains(from));
            let (Some(&[next, _]), None) = (back.next(), back.next()) else { return None };
            (next, &|id| id == value)
        }
        Op::Load => {
            let stores = flow.stores.get(&def.word(0))?;
            let mut inside = stores.iter().filter(|(label, _)| it.body.contains(label));
            let (Some(&(label, next)), None) = (inside.next(), inside.next()) else { return None };
            // It must run once in each iteration, and always before or always after the load.
            let is_inner =
                |other: &&Loop| other.header != it.header && it.body.contains(&other.header);
            let is_nested =
                flow.loops.iter().filter(is_inner).any(|inner| inner.body.contains(&label));
            if is_nested || flow.can_repeat(it, |from, _| from != label) {
                return None;
            }
            (next, &|id| {
                let load = editor.def(id);
                (load.op(), load.word(0)) == (Op::Load, def.word(0))
                    && flow.home_in(it, id).is_some()
            })
        }
        _ => return None,
    };
    let next = editor.def(next);
    match (next.op(), next.word(0), next.word(1)) {
        (op, counter, by) | (op @ (Op::IAdd | Op::IMul), by, counter) if is_counter(counter) => {
            Some((op, editor.value(by)?))
        }
        _ => None,
    }
}
