//! The blocks of a function, and its loops.

use std::vec;

use rspirv::dr::{Block, Function, Instruction};
use rspirv::spirv::{Op, Word};
use rustc_hash::{FxHashMap, FxHashSet};
use volten_types::sort::distinct;

use super::super::super::InstructionExt;
use super::super::super::query::successors;

pub(super) struct Flow<'a> {
    pub blocks: FxHashMap<Word, &'a Block>,
    /// The block that defines each value.
    pub homes: FxHashMap<Word, Word>,
    /// For each local variable that is only loaded and stored whole: each store's block and value.
    pub stores: FxHashMap<Word, Vec<(Word, Word)>>,
    pub loops: Vec<Loop>,
}

pub(super) struct Loop {
    pub header: Word,
    pub merge: Word,
    /// The blocks that the header reaches without leaving the loop, itself included.
    pub body: FxHashSet<Word>,
    /// Those of its continue construct.
    pub continuing: FxHashSet<Word>,
}

impl<'a> Flow<'a> {
    pub(super) fn of(function: &'a Function) -> Self {
        let labelled =
            || function.blocks.iter().map(|block| (block.label_id().unwrap_or(0), block));
        let code = || {
            labelled().flat_map(|(label, it)| it.instructions.iter().map(move |inst| (label, inst)))
        };
        let mut stores = FxHashMap::<_, Vec<_>>::default();
        for (label, inst) in code() {
            match inst.op() {
                Op::Variable => drop(stores.insert(inst.id(), Vec::new())),
                Op::Store => stores
                    .get_mut(&inst.word(0))
                    .into_iter()
                    .for_each(|it| it.push((label, inst.word(1)))),
                Op::Load => {}
                _ => inst.ids().for_each(|id| drop(stores.remove(&id))),
            }
        }
        let homes = code().map(|(label, inst)| (inst.id(), label)).collect();
        let mut flow = Self { blocks: labelled().collect(), homes, stores, loops: Vec::new() };
        for (header, inst) in code().filter(|(_, inst)| inst.op() == Op::LoopMerge) {
            let merge = inst.word(0);
            let body = flow.reached(header, |_, to| to != merge);
            let continuing = flow.reached(inst.word(1), |_, to| to != merge && to != header);
            flow.loops.push(Loop { header, merge, body, continuing });
        }
        flow
    }

    /// `start`, and the blocks that it reaches by the edges that `is_open` allows.
    pub(super) fn reached(
        &self,
        start: Word,
        mut is_open: impl FnMut(Word, Word) -> bool,
    ) -> FxHashSet<Word> {
        self.reached_dyn(start, &mut is_open)
    }

    fn reached_dyn(
        &self,
        start: Word,
        is_open: &mut dyn FnMut(Word, Word) -> bool,
    ) -> FxHashSet<Word> {
        let (mut reached, mut pending) = (FxHashSet::from_iter([start]), vec![start]);
        while let Some(from) = pending.pop() {
            let targets = self.blocks.get(&from).map(|block| successors(block)).unwrap_or_default();
            pending
                .extend(targets.into_iter().filter(|&to| is_open(from, to) && reached.insert(to)));
        }
        reached
    }

    /// Whether an iteration of `it` can be completed by the edges that `is_open` allows.
    pub(super) fn can_repeat(&self, it: &Loop, is_open: impl Fn(Word, Word) -> bool) -> bool {
        let mut repeats = false;
        self.reached(it.header, |from, to| {
            let is_open = to != it.merge && is_open(from, to);
            repeats |= is_open && to == it.header;
            is_open
        });
        repeats
    }

    /// The instructions of a loop, each with its block, in the same order on every run.
    pub(super) fn code(&self, it: &Loop) -> vec::IntoIter<(Word, &'a Instruction)> {
        let blocks = distinct(it.body.iter().copied().collect()).into_iter();
        let blocks = blocks.filter_map(|label| Some((label, *self.blocks.get(&label)?)));
        let code =
            blocks.flat_map(|(label, it)| it.instructions.iter().map(move |inst| (label, inst)));
        Vec::from_iter(code).into_iter()
    }

    /// The block that defines a value, if that is in the loop.
    pub(super) fn home_in(&self, it: &Loop, value: Word) -> Option<Word> {
        self.homes.get(&value).copied().filter(|home| it.body.contains(home))
    }

    /// What the last store before a loop has put in `variable`, if no branch lies between them.
    pub(super) fn value_before(&self, it: &Loop, variable: Word) -> Option<Word> {
        let (stores, mut label) = (self.stores.get(&variable)?, it.header);
        for _ in self.blocks.keys() {
            let is_back = |from| label == it.header && it.body.contains(from);
            let parents = self.blocks.iter().filter(|(from, _)| !is_back(from));
            let mut parents = parents.filter(|(_, block)| successors(block).contains(&label));
            label = *parents.next().filter(|_| parents.next().is_none())?.0;
            if let Some(&(_, value)) = stores.iter().rfind(|store| store.0 == label) {
                return Some(value);
            } else if let Some(declared) =
                self.blocks[&label].instructions.iter().find(|it| it.id() == variable)
            {
                return declared.ids().next();
            }
        }
        None
    }

    pub(super) fn terminator(&self, label: Word) -> Option<&'a Instruction> {
        self.blocks.get(&label)?.instructions.last()
    }
}

pub(super) fn block(label: Word, instructions: Vec<Instruction>) -> Block {
    Block { label: Some(Instruction::new(Op::Label, None, Some(label), vec![])), instructions }
}
