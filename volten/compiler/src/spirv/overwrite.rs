//! Finds the buffers in which each thread of a built kernel is sure to set its own element.
//!
//! It follows a thread from its start through calls, and gives up on a function at its first choice.

use rspirv::dr::{self, Instruction};
use rspirv::spirv::{Op, StorageClass, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use super::marks::Mark;
use super::{Editor, InstructionExt, is_access_chain, parse};
use crate::program::Program;
use crate::types::Type;

/// The most instructions that it follows.
const MAX_STEPS: usize = 1 << 14;

impl Program {
    /// The set of the buffers that its code never reads, and in which every thread writes all bytes of the
    /// element at its x, if that is below 2³¹. It may miss some.
    pub fn overwritten_buffers(&self) -> u64 {
        let Ok(module) = parse(&self.spirv) else { return 0 };
        let editor = &Editor::new(module, &self.name);
        let (values, memory, stored) = Default::default();
        let mut thread = Thread { editor, values, memory, stored, steps: 0 };
        thread.start();
        let is_overwritten = |index: usize, ty: &Type| {
            let ([variable], Some((element, stride))) =
                (&editor.variables_at(index as u32)[..], ty.open_array())
            else {
                return false;
            };
            let is_packed = matches!(element, Type::Scalar(_) | Type::Vector { .. })
                && element.size() == stride;
            let only_stores = |inst: &Instruction| {
                let mut uses =
                    inst.ids().enumerate().filter(|&(_, id)| editor.path(id).root == *variable);
                let op = inst.op();
                uses.all(|(at, _)| {
                    at == 0 && (is_access_chain(op) || matches!(op, Op::Store | Op::ArrayLength))
                })
            };
            is_packed && thread.stored.contains(variable) && editor.code().all(only_stores)
        };
        let buffers = self.interface.buffers.iter().enumerate();
        buffers.fold(0, |set, (index, buffer)| {
            set | u64::from(is_overwritten(index, &buffer.ty)) << index
        })
    }
}

/// What is known of a value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Known {
    X,
    /// A vector whose first number is x.
    Place,
}

struct Thread<'a> {
    editor: &'a Editor,
    values: FxHashMap<Word, Known>,
    /// By variable.
    memory: FxHashMap<Word, Known>,
    /// The variables that have been stored to at `[0][x]`.
    stored: FxHashSet<Word>,
    steps: usize,
}

impl<'a> Thread<'a> {
    fn function(&self, id: Word) -> Option<&'a dr::Function> {
        self.editor.module.functions.iter().find(|it| it.def_id() == Some(id))
    }

    /// The entry point reaches its one mark of a start in every thread that is not surplus.
    fn start(&mut self) -> Option<()> {
        let main = self.function(self.editor.main())?;
        let is_start = |inst: &Instruction| self.editor.called_mark(inst) == Some(Mark::Tile);
        let rest = main.blocks.iter().find_map(|block| {
            block.instructions.get(block.instructions.iter().position(is_start)?..)
        })?;
        self.values.insert(rest[0].word(1), Known::X);
        self.follow(main, &rest[1..])
    }

    /// Returns `None` unless it reaches the function's end.
    fn follow(&mut self, function: &'a dr::Function, mut code: &'a [Instruction]) -> Option<()> {
        loop {
            let (last, body) = code.split_last()?;
            self.steps += code.len();
            body.iter().try_for_each(|inst| self.step(inst))?;
            match last.op() {
                Op::Return | Op::ReturnValue => return Some(()),
                Op::Branch if self.steps < MAX_STEPS => {
                    code = &function
                        .blocks
                        .iter()
                        .find(|it| it.label_id() == Some(last.word(0)))?
                        .instructions;
                }
                _ => return None,
            }
        }
    }

    fn step(&mut self, inst: &Instruction) -> Option<()> {
        let editor = self.editor;
        let (first, is_zero) =
            (self.values.get(&inst.word(0)).copied(), |id| editor.value(id) == Some(0));
        let known = match inst.op() {
            Op::CopyObject => first,
            Op::Bitcast => {
                first.filter(|&it| it == Known::X && editor.def(inst.ty()).op() == Op::TypeInt)
            }
            Op::CompositeConstruct => first
                .filter(|&it| it == Known::X && editor.def(inst.ty()).op() == Op::TypeVector)
                .map(|_| Known::Place),
            Op::CompositeExtract => {
                first.filter(|&it| it == Known::Place && inst.word(1) == 0).map(|_| Known::X)
            }
            Op::Load => {
                let path = editor.path(inst.word(0));
                match (self.memory.get(&path.root).copied(), &path.indices[..]) {
                    (known, []) => known,
                    (Some(Known::Place), &[index]) if is_zero(index) => Some(Known::X),
                    _ => None,
                }
            }
            Op::Store => {
                let (path, value) =
                    (editor.path(inst.word(0)), self.values.get(&inst.word(1)).copied());
                match (value, &path.indices[..]) {
                    _ if editor.def(path.root).op() != Op::Variable => self.memory.clear(),
                    (_, [member, index])
                        if is_zero(*member) && self.values.get(index) == Some(&Known::X) =>
                    {
                        self.stored.insert(path.root);
                    }
                    (Some(known), [])
                        if editor.class_of(path.root) != Some(StorageClass::Workgroup) =>
                    {
                        _ = self.memory.insert(path.root, known)
                    }
                    _ => _ = self.memory.remove(&path.root),
                }
                None
            }
            Op::FunctionCall => {
                self.call(inst)?;
                None
            }
            op => {
                if !is_access_chain(op)
                    && op != Op::ArrayLength
                    && inst.ids().any(|id| editor.class_of(id).is_some())
                {
                    self.memory.clear();
                }
                None
            }
        };
        if let Some(id) = inst.result_id {
            self.learn(id, known);
            // A variable starts afresh in each call.
            self.memory.remove(&id);
        }
        Some(())
    }

    fn call(&mut self, inst: &Instruction) -> Option<()> {
        let callee = self.function(inst.word(0)).filter(|_| self.steps < MAX_STEPS)?;
        for (parameter, argument) in callee.parameters.iter().zip(inst.ids().skip(1)) {
            self.learn(parameter.id(), self.values.get(&argument).copied());
        }
        // One that cannot be followed returns all the same.
        if self.follow(callee, &callee.blocks.first()?.instructions).is_none() {
            self.memory.clear();
        }
        Some(())
    }

    fn learn(&mut self, id: Word, known: Option<Known>) {
        match known {
            Some(known) => self.values.insert(id, known),
            None => self.values.remove(&id),
        };
    }
}
