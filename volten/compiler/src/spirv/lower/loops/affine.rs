//! Finds the indices that each iteration of a loop moves by one amount, and tests their whole range
//! before the loop starts.
//!
//! Such an index is `first + t * stride` in iteration `t`, modulo 2³². The test computes it for two
//! iterations, and sees that the sum for the last does not pass the clamp, with no wrap.
//!
//! A Rust index into a grid or a part of a slice is guarded as `if index < len { offset } else { MAX }`.
//! Such a guard is tested in the same way, and then counts as its offset.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Op, StorageClass, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::super::{Editor, InstructionExt, id_operands, is_access_chain};
use super::counted::{self, Counter};
use super::exits::unguarded_blocks;
use super::flow::{Flow, Loop};

/// A loop up to so small a constant is left for the driver to unroll.
const SHORT: u64 = 64;
/// How deep an index is followed.
const MAX_DEPTH: u32 = 12;

/// Code to run before a loop.
pub(super) struct Test {
    pub code: Vec<Instruction>,
    /// Whether no clamp or guard among `idle` will change its index.
    pub passes: Word,
    /// Each of those, and the position of its index among its operands.
    pub idle: FxHashMap<Word, usize>,
}

/// How a value changes from one iteration to the next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Never,
    Evenly,
}

/// The test for as many of `clamps` as it can cover. The loop calls no function.
pub(super) fn test(
    editor: &mut Editor,
    flow: &Flow<'_>,
    it: &Loop,
    clamps: &FxHashSet<Word>,
) -> Option<Test> {
    let code = flow.code(it).map(|(_, inst)| inst);
    let mut covered: Vec<_> = code.filter(|inst| clamps.contains(&inst.id())).collect();
    covered.first()?;
    let (mut values, counter) =
        counted::counters(editor, flow, it).into_iter().find_map(|counter| {
            let mut values = Values::new(editor, flow, it, counter)?;
            let changes =
                [counter.value, counter.limit].map(|it| values.change(editor, it, MAX_DEPTH));
            (changes == [Some(Change::Evenly), Some(Change::Never)]).then_some((values, counter))
        })?;
    covered.retain(|clamp| values.change(editor, clamp.word(2), MAX_DEPTH) == Some(Change::Evenly));
    covered.first()?;

    let mut writer =
        Writer { editor, values: &values, code: Vec::new(), known: FxHashMap::default() };
    let passes = writer.test(counter, &covered);
    let (clamps, guards) =
        (covered.iter().map(|it| (it.id(), 2)), values.guards.iter().map(|&it| (it, 1)));
    Some(Test { code: writer.code, passes, idle: clamps.chain(guards).collect() })
}

/// What is known of the values in one loop.
struct Values<'a> {
    flow: &'a Flow<'a>,
    it: &'a Loop,
    /// The counter's variable.
    variable: Word,
    /// The variables that the loop may write to.
    written: FxHashSet<Word>,
    changes: FxHashMap<Word, Option<Change>>,
    /// The blocks that can run in the iteration that ends the loop.
    ending: FxHashSet<Word>,
    /// The guards that are taken to be idle.
    guards: Vec<Word>,
    /// What that needs: a `bool` from before the loop, or a `ULessThan` with a fixed limit.
    conditions: Vec<Word>,
}

impl<'a> Values<'a> {
    fn new(editor: &Editor, flow: &'a Flow<'a>, it: &'a Loop, counter: Counter) -> Option<Self> {
        let load = editor.def(counter.value);
        let is_short = counter.rises && editor.value(counter.limit).is_some_and(|it| it <= SHORT);
        if load.op() != Op::Load
            || editor.width(load.ty()) != Some(32)
            || is_short
            || counter.step().is_none()
        {
            return None;
        }
        let only_reads = |op| matches!(op, Op::Load | Op::ArrayLength) || is_access_chain(op);
        let operands = flow.code(it).filter(|(_, inst)| !only_reads(inst.op()));
        let pointers =
            operands.flat_map(|(_, it)| it.ids()).filter(|&id| editor.class_of(id).is_some());
        let written = pointers.map(|pointer| editor.path(pointer).root).collect();
        let ending = match counter.is_strict {
            true => unguarded_blocks(editor, flow, it, counter.test),
            false => it.body.clone(),
        };
        let (changes, guards, conditions) = Default::default();
        Some(Self {
            flow,
            it,
            variable: load.word(0),
            written,
            changes,
            ending,
            guards,
            conditions,
        })
    }

    fn is_outside(&self, value: Word) -> bool {
        self.flow.home_in(self.it, value).is_none()
    }

    /// `None` if it changes in another way, or cannot be computed before the loop.
    fn change(&mut self, editor: &Editor, value: Word, depth: u32) -> Option<Change> {
        if self.is_outside(value) {
            return Some(Change::Never);
        }
        if let Some(&known) = self.changes.get(&value) {
            return known;
        }
        let change = self.find_change(editor, editor.def(value), depth.checked_sub(1)?);
        self.changes.insert(value, change);
        change
    }

    fn find_change(&mut self, editor: &Editor, def: &Instruction, depth: u32) -> Option<Change> {
        if def.op() == Op::Load && def.word(0) == self.variable {
            return (!self.follows_store(def)?).then_some(Change::Evenly);
        }
        if let Some(stored) = self.forwarded(def) {
            return self.change(editor, stored, depth);
        }
        if def.op() == Op::Select {
            return self.assume_idle(editor, def, depth);
        }
        let operands = def.ids().map(|id| self.change(editor, id, depth));
        let operands = operands.collect::<Option<Vec<_>>>()?;
        let most = operands.iter().copied().max()?;
        let is_word =
            editor.def(def.ty()).op() == Op::TypeInt && editor.width(def.ty()) == Some(32);
        let is_linear = match def.op() {
            Op::IAdd | Op::ISub | Op::SNegate | Op::Bitcast | Op::CopyObject => true,
            Op::IMul => operands.contains(&Change::Never),
            Op::ShiftLeftLogical => operands[1] == Change::Never,
            Op::BitwiseAnd | Op::BitwiseOr | Op::ShiftRightLogical => false,
            Op::CompositeExtract | Op::ArrayLength => false,
            Op::AccessChain if def.ids().skip(1).all(|id| editor.value(id).is_some()) => false,
            Op::Load if self.is_constant(editor, editor.path(def.word(0)).root) => false,
            _ => return None,
        };
        (most == Change::Never || is_linear && is_word).then_some(most)
    }

    /// How the offset changes, if `select` is a guard that can be tested before the loop.
    fn assume_idle(&mut self, editor: &Editor, select: &Instruction, depth: u32) -> Option<Change> {
        if editor.value(select.word(2)) != Some(u32::MAX.into())
            || self.ending.contains(&self.flow.homes[&select.id()])
        {
            return None;
        }
        let (mut pending, mut conditions) = (vec![select.word(0)], Vec::new());
        while let Some(condition) = pending.pop() {
            let def = editor.def(condition);
            match def.op() {
                _ if self.is_outside(condition) => conditions.push(condition),
                Op::LogicalAnd if conditions.len() < MAX_DEPTH as usize => {
                    pending.extend(def.ids())
                }
                Op::ULessThan if editor.width(editor.type_of(def.word(0))) == Some(32) => {
                    self.change(editor, def.word(0), depth)?;
                    self.change(editor, def.word(1), depth).filter(|&it| it == Change::Never)?;
                    conditions.push(condition);
                }
                _ => return None,
            }
        }
        let change = self.change(editor, select.word(1), depth)?;
        self.guards.push(select.id());
        self.conditions.extend(conditions);
        Some(change)
    }

    /// Whether the memory at `root` stays as it is while the loop runs.
    fn is_constant(&self, editor: &Editor, root: Word) -> bool {
        let is_variable = |id| editor.def(id).op() == Op::Variable;
        let is_local = |id| is_variable(id) && editor.class_of(id) == Some(StorageClass::Function);
        let is_own = |id| {
            matches!(editor.class_of(id), Some(StorageClass::Function | StorageClass::Private))
        };
        // A parameter may point to what another does, or to a private variable.
        let may_alias = |&other: &Word| {
            let is_apart =
                is_local(root) || is_local(other) || is_variable(root) && is_variable(other);
            other == root || is_own(other) && !is_apart
        };
        match editor.class_of(root) {
            Some(StorageClass::PushConstant | StorageClass::Uniform | StorageClass::Input) => true,
            _ => is_own(root) && !self.written.iter().any(may_alias),
        }
    }

    /// The loop's only store to the variable that `load` reads: its block, and its value.
    fn only_store(&self, load: &Instruction) -> Option<(Word, Word)> {
        let stores = self.flow.stores.get(&load.word(0)).filter(|_| load.op() == Op::Load)?;
        let mut inside = stores.iter().filter(|(label, _)| self.it.body.contains(label));
        inside.next().copied().filter(|_| inside.next().is_none())
    }

    /// Whether an iteration comes to `load` after that store, if that is the same for all.
    fn follows_store(&self, load: &Instruction) -> Option<bool> {
        let ((store, _), home) = (self.only_store(load)?, self.flow.homes[&load.id()]);
        if store == home {
            let mut code = self.flow.blocks[&home].instructions.iter();
            let is_store = |it: &Instruction| (it.op(), it.word(0)) == (Op::Store, load.word(0));
            return code.find(|it| it.id() == load.id() || is_store(it)).map(is_store);
        }
        let is_within = |to| to != self.it.merge && to != self.it.header;
        let before = self.flow.reached(self.it.header, |from, to| is_within(to) && from != store);
        let after = self.flow.reached(store, |_, to| is_within(to));
        (before.contains(&home) != after.contains(&home)).then_some(after.contains(&home))
    }

    /// What `load` reads, if its own iteration has stored that.
    fn forwarded(&self, load: &Instruction) -> Option<Word> {
        self.only_store(load).filter(|_| self.follows_store(load) == Some(true)).map(|it| it.1)
    }
}

/// Writes code that computes, before the loop, what a value will be in an iteration.
struct Writer<'a> {
    editor: &'a mut Editor,
    values: &'a Values<'a>,
    code: Vec<Instruction>,
    /// By the value, and that of the counter.
    known: FxHashMap<[Word; 2], Word>,
}

impl Writer<'_> {
    fn test(&mut self, counter: Counter, clamps: &[&Instruction]) -> Word {
        let (uint, bool) = (self.editor.uint_type(32), self.editor.bool_type());
        let (ty, step) = (
            self.editor.type_of(counter.value),
            self.editor.uint(counter.step().unwrap_or(1) as u32),
        );
        let start = self.emit(Op::Load, ty, &[self.values.variable]);
        let next = self.emit(if counter.rises { Op::IAdd } else { Op::ISub }, ty, &[start, step]);
        let limit = self.at(counter.limit, start);
        let ends = if counter.rises { [limit, start] } else { [start, limit] };
        let distance = self.emit(Op::ISub, uint, &ends);
        let steps = self.emit(Op::UDiv, uint, &[distance, step]);
        // The iteration that ends the loop may come one later, and may use its indices first.
        let (zero, one) = (self.editor.uint(0), self.editor.uint(1));
        let last = self.emit(Op::IAdd, uint, &[steps, one]);
        let passes = self.emit(Op::INotEqual, bool, &[last, zero]);

        let mut tests = Vec::new();
        for clamp in clamps {
            tests.extend(self.stays_within(clamp.word(2), clamp.word(3), [start, next], last));
        }
        // Guards run only in the iterations that pass the loop's test. If there are none, any answer will do.
        let before_limit = self.emit(Op::ISub, uint, &[distance, one]);
        let last = self.emit(Op::UDiv, uint, &[before_limit, step]);
        for &condition in &self.values.conditions {
            if self.values.is_outside(condition) {
                tests.push(condition);
                continue;
            }
            let [index, len] = [0, 1].map(|side| self.editor.def(condition).word(side));
            let len = self.at(len, start);
            let most = self.emit(Op::ISub, uint, &[len, one]);
            tests.push(self.emit(Op::INotEqual, bool, &[len, zero]));
            tests.extend(self.stays_within(index, most, [start, next], last));
        }
        tests.into_iter().fold(passes, |all, holds| self.emit(Op::LogicalAnd, bool, &[all, holds]))
    }

    /// Tests that `index` is at most `most` up to the iteration `last`, given the counter's first two values.
    fn stays_within(
        &mut self,
        index: Word,
        most: Word,
        counters: [Word; 2],
        last: Word,
    ) -> [Word; 3] {
        let (uint, bool, zero) =
            (self.editor.uint_type(32), self.editor.bool_type(), self.editor.uint(0));
        let pair = self.editor.declare(Op::TypeStruct, None, id_operands(&[uint; 2]));
        let [first, second] = counters.map(|it| self.at(index, it));
        let stride = self.emit(Op::ISub, uint, &[second, first]);
        let span = self.emit(Op::UMulExtended, pair, &[stride, last]);
        let [low, high] = [0, 1].map(|half| {
            let operands = vec![Operand::IdRef(span), Operand::LiteralBit32(half)];
            self.push(Op::CompositeExtract, uint, operands)
        });
        let room = self.emit(Op::ISub, uint, &[most, first]);
        [[first, most], [high, zero], [low, room]]
            .map(|sides| self.emit(Op::ULessThanEqual, bool, &sides))
    }

    /// `value`, in an iteration that starts with this value of the counter.
    fn at(&mut self, value: Word, counter: Word) -> Word {
        let mut def = self.editor.def(value).clone();
        if self.values.is_outside(value) {
            return value;
        } else if def.op() == Op::Load && def.word(0) == self.values.variable {
            return counter;
        } else if let Some(stored) = self.values.forwarded(&def) {
            return self.at(stored, counter);
        } else if def.op() == Op::Select {
            return self.at(def.word(1), counter);
        } else if let Some(&known) = self.known.get(&[value, counter]) {
            return known;
        }
        for id in def.operands.iter_mut().filter_map(Operand::id_ref_any_mut) {
            *id = self.at(*id, counter);
        }
        let copy = self.push(def.op(), def.ty(), def.operands);
        self.known.insert([value, counter], copy);
        copy
    }

    fn emit(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        self.push(op, ty, id_operands(operands))
    }

    fn push(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.editor.fresh_id();
        self.code.push(Instruction::new(op, Some(ty), Some(id), operands));
        id
    }
}
