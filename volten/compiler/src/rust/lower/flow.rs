//! From Rust's control flow to SPIR-V's, in which a jump can leave only the innermost loop.
//!
//! Any other jump is taken out. What it would skip moves to the other arm of its `if`, or where
//! that cannot be, runs only if a flag is clear. Each such jump nests the rest more deeply, so a block
//! with many becomes a loop that runs once.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{LoopControl, Op, SelectionControl, Word};

use super::Lowerer;
use super::value::BOOL;
use crate::spirv::{Code, instruction, load};

/// The most steps of a block that can leave it, if it is not to become a loop.
const MAX_EXITS: usize = 16;

/// SPIR-V allows 1,023 levels, and hardening adds some.
pub(super) const MAX_DEPTH: usize = 512;

/// The number of targets around this one.
pub(super) type Label = usize;

pub(super) enum Step {
    Code(Vec<Instruction>),
    If(Word, Vec<Step>, Vec<Step>),
    /// Every [`Step::Exit`] inside leaves this loop and no more.
    Loop(Vec<Step>),
    Exit(Label),
}

impl Step {
    fn exits_to(&self, label: Label) -> bool {
        match self {
            Self::If(_, yes, no) => yes.iter().chain(no).any(|step| step.exits_to(label)),
            Self::Exit(target) => *target == label,
            Self::Code(_) | Self::Loop(_) => false,
        }
    }
}

/// How deeply the branches and loops of `steps` nest.
pub(super) fn depth(steps: &[Step]) -> usize {
    let own = |step: &Step| match step {
        Step::If(_, yes, no) => 1 + depth(yes).max(depth(no)),
        Step::Loop(body) => 1 + depth(body),
        Step::Code(_) | Step::Exit(_) => 0,
    };
    steps.iter().map(own).max().unwrap_or(0)
}

/// Whether control can reach the end of `steps`.
fn completes(steps: &[Step]) -> bool {
    steps.iter().all(|step| match step {
        Step::If(_, yes, no) => completes(yes) || completes(no),
        Step::Exit(_) => false,
        Step::Code(_) | Step::Loop(_) => true,
    })
}

impl Lowerer<'_, '_> {
    pub(super) fn push_step(&mut self, step: Step) {
        self.flush();
        self.steps.push(step);
    }

    fn flush(&mut self) {
        let code = self.code.take();
        self.steps.extend((!code.is_empty()).then_some(Step::Code(code)));
    }

    /// Returns what `write` writes, in place of adding it to the code.
    pub(super) fn apart<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> (Vec<Step>, T) {
        self.flush();
        let outer = std::mem::take(&mut self.steps);
        let result = write(self);
        self.flush();
        (std::mem::replace(&mut self.steps, outer), result)
    }

    /// Adds `steps`, in which an exit to `label` goes to their end.
    pub(super) fn push_block(&mut self, mut steps: Vec<Step>, label: Label) {
        if steps.iter().filter(|step| step.exits_to(label)).count() > MAX_EXITS {
            steps.push(Step::Exit(label));
            return self.push_loop(steps, label);
        }
        let mut flag = None;
        let steps = self.without_exits(steps, label, &mut flag, false);
        flag.inspect(|&flag| self.set_flag(flag, false));
        self.flush();
        self.steps.extend(steps);
    }

    /// `is_followed` says that later code must learn whether an exit was taken.
    fn without_exits(
        &mut self,
        mut steps: Vec<Step>,
        label: Label,
        flag: &mut Option<Word>,
        is_followed: bool,
    ) -> Vec<Step> {
        let Some(first) = steps.iter().position(|step| step.exits_to(label)) else { return steps };
        let mut rest = steps.split_off(first + 1);
        let Some(Step::If(condition, mut yes, mut no)) = steps.pop() else {
            if is_followed {
                let flag = *flag.get_or_insert_with(|| self.new_flag());
                steps.extend(self.apart(|this| this.set_flag(flag, true)).0);
            }
            return steps;
        };
        if !completes(&yes) {
            no.append(&mut rest);
        } else if !completes(&no) {
            yes.append(&mut rest);
        }
        let [yes, no] = [yes, no]
            .map(|arm| self.without_exits(arm, label, flag, is_followed || !rest.is_empty()));
        steps.push(Step::If(condition, yes, no));
        if !rest.is_empty() {
            let rest = self.without_exits(rest, label, flag, is_followed);
            let flag = *flag.get_or_insert_with(|| self.new_flag());
            let (test, has_left) = self.apart(|this| load(this.code, flag));
            steps.extend(test.into_iter().chain([Step::If(has_left, Vec::new(), rest)]));
        }
        steps
    }

    /// Adds a loop that repeats `body` until it exits to `label`, or further.
    pub(super) fn push_loop(&mut self, body: Vec<Step>, label: Label) {
        let mut flags = Vec::new();
        let body = self.with_near_exits(body, label, &mut flags);
        flags.iter().for_each(|&(_, flag)| self.set_flag(flag, false));
        self.push_step(Step::Loop(body));
        for (outer, flag) in flags {
            let has_left = load(self.code, flag);
            self.push_step(Step::If(has_left, vec![Step::Exit(outer)], Vec::new()));
        }
    }

    /// Makes each exit past the loop `label` set a flag, and leave only that.
    fn with_near_exits(
        &mut self,
        steps: Vec<Step>,
        label: Label,
        flags: &mut Vec<(Label, Word)>,
    ) -> Vec<Step> {
        let mut near = Vec::with_capacity(steps.len());
        for step in steps {
            match step {
                Step::If(condition, yes, no) => {
                    let [yes, no] = [yes, no].map(|arm| self.with_near_exits(arm, label, flags));
                    near.push(Step::If(condition, yes, no));
                }
                Step::Exit(outer) if outer != label => {
                    let known = flags.iter().find(|flag| flag.0 == outer).map(|flag| flag.1);
                    let flag = known.unwrap_or_else(|| self.new_flag());
                    flags.extend(known.is_none().then_some((outer, flag)));
                    near.extend(self.apart(|this| this.set_flag(flag, true)).0);
                    near.push(Step::Exit(label));
                }
                _ => near.push(step),
            }
        }
        near
    }

    fn new_flag(&mut self) -> Word {
        let bool = self.type_id(BOOL);
        self.local_variable(bool)
    }

    fn set_flag(&mut self, flag: Word, value: bool) {
        let value = self.constant(BOOL, value.into()).id;
        self.code.effect(Op::Store, &[flag, value]);
    }
}

/// Writes `steps` as blocks. `merge` is where the innermost loop ends. Returns whether the last block is open.
pub(super) fn write(code: &mut Code<'_>, steps: Vec<Step>, merge: Word) -> bool {
    for step in steps {
        match step {
            Step::Code(instructions) => instructions.into_iter().for_each(|inst| code.push(inst)),
            Step::Exit(_) => {
                code.effect(Op::Branch, &[merge]);
                return false;
            }
            Step::If(_, yes, no) if yes.is_empty() && no.is_empty() => {}
            Step::If(condition, yes, no) => {
                let end = code.fresh_id();
                let arms =
                    [yes, no].map(|it| (if it.is_empty() { end } else { code.fresh_id() }, it));
                let control = [Operand::IdRef(end), SelectionControl::NONE.into()];
                code.push(instruction(Op::SelectionMerge, control));
                code.effect(Op::BranchConditional, &[condition, arms[0].0, arms[1].0]);
                let mut is_reached = false;
                for (label, arm) in arms {
                    is_reached |= label == end || write_block(code, label, arm, [end, merge]);
                }
                code.start(end);
                if !is_reached {
                    code.effect(Op::Unreachable, &[]);
                    return false;
                }
            }
            Step::Loop(body) => {
                let [header, inside, latch, end] = [(); 4].map(|()| code.fresh_id());
                code.effect(Op::Branch, &[header]);
                code.start(header);
                let control =
                    [Operand::IdRef(end), Operand::IdRef(latch), LoopControl::NONE.into()];
                code.push(instruction(Op::LoopMerge, control));
                code.effect(Op::Branch, &[inside]);
                write_block(code, inside, body, [latch, end]);
                write_block(code, latch, Vec::new(), [header, end]);
                code.start(end);
            }
        }
    }
    true
}

/// Writes `steps` from `label` on, and returns whether they go on to `next`.
fn write_block(
    code: &mut Code<'_>,
    label: Word,
    steps: Vec<Step>,
    [next, merge]: [Word; 2],
) -> bool {
    code.start(label);
    let is_open = write(code, steps, merge);
    if is_open {
        code.effect(Op::Branch, &[next]);
    }
    is_open
}
