//! Writes the entry point: for each thread, load its elements, run the stages, store the results.
//!
//! The threads of a batch make all their loads before any makes a store.

use std::collections::{BTreeMap, BTreeSet};

use rspirv::dr::{Block, Function, Instruction, Operand};
use rspirv::spirv::{FunctionControl, Op, Word};

use super::import::Stage;
use super::memory::{self, conceal, pointer, store, take_apart};
use super::threads::{self, Axes, Call, Thread};
use super::{Outline, Port, images};
use crate::kernel::builder::fuse::Wire;
use crate::kernel::interface::{Access, Grid, Member, Role, Source};
use crate::kernel::spirv::marks::Mark;
use crate::kernel::spirv::{Code, Editor, InstructionExt, id_operands, instruction, load, when};
use crate::types::{Scalar, Type};

/// The numbers of one thread's element of some buffers, by the buffer's index.
type Elements = BTreeMap<usize, Vec<Word>>;

/// What the entry point has at hand once it has read the push block.
struct Entry<'a> {
    outline: &'a Outline<'a>,
    stages: &'a [Stage<'a>],
    /// A variable for each buffer.
    buffers: Vec<Word>,
    /// A variable for each image, and then for each sampler.
    handles: &'a [Word],
    /// The source and the numbers of each member of the push block. The arguments are first.
    members: Vec<(Source, Vec<Word>)>,
    /// Whether an invocation may run several threads.
    is_batched: bool,
    /// The variable on which the writes of surplus threads depend, if those threads run.
    in_range: Option<Word>,
}

/// Adds the function and all that it binds. Gives its id and the members of the push block.
pub(super) fn write(
    editor: &mut Editor,
    outline: &Outline<'_>,
    stages: &[Stage<'_>],
    handles: &[Word],
    grid: Grid,
    in_range: Option<Word>,
) -> (Word, Vec<Member>) {
    let buffers = bind_buffers(editor, outline, stages);
    let arguments = outline.arguments.iter().cloned();
    let arguments = arguments.map(|(name, ty)| (name, ty, Source::Argument));
    let (push, members) = memory::declare_push(editor, arguments.chain(supplied(stages, grid)));

    // The stages need no rewriting, and are kept out of its way.
    let main = empty_function(editor);
    let id = main.def_id().unwrap_or_default();
    let bodies = std::mem::replace(&mut editor.module.functions, vec![main]);
    editor.rewrite(|code, end| {
        let read = |(index, member): (u32, &Member)| {
            let index = code.uint(index);
            let pointer = pointer(code, push, &[index]);
            let value = load(code, pointer);
            (member.source, take_apart(code, value))
        };
        let members = (0..).zip(&members).map(read).collect();
        let is_batched = matches!(grid, Grid::Linear { batch: 2.. });
        let buffers = buffers.clone();
        Entry { outline, stages, buffers, handles, members, is_batched, in_range }
            .write(code, grid);
        code.push(end);
    });
    editor.module.functions.extend(bodies);
    (id, members)
}

fn bind_buffers(editor: &mut Editor, outline: &Outline<'_>, stages: &[Stage<'_>]) -> Vec<Word> {
    let mut variables = vec![None; outline.buffers.len()];
    for &(variable, index) in stages.iter().flat_map(|stage| &stage.bindings) {
        memory::bind(editor, variable, index, &outline.buffers[index]);
        variables[index] = Some(variable);
    }
    let complete = |(index, buffer)| {
        Option::unwrap_or_else(variables[index], || {
            let variable = memory::declare_buffer(editor, buffer);
            memory::bind(editor, variable, index, buffer);
            variable
        })
    };
    outline.buffers.iter().enumerate().map(complete).collect()
}

/// The members that volten fills in. Each costs time in every call, so there is none to spare.
fn supplied(stages: &[Stage<'_>], grid: Grid) -> Vec<(String, Type, Source)> {
    let mut sources = vec![Source::Threads, Source::FirstGroup];
    // A fused kernel needs it for `conceal` as well.
    if matches!(grid, Grid::Linear { batch: 2.. }) || stages.len() > 1 {
        sources.push(Source::Batch);
    }
    for stage in stages {
        for source in stage.ports.iter().filter_map(|&(_, port)| source_of(stage, port)) {
            if !sources.contains(&source) {
                sources.push(source);
            }
        }
    }
    let member = |source| {
        let ty = match (source, grid) {
            (Source::Batch, _) | (Source::FirstGroup, Grid::Linear { .. }) => {
                Type::Scalar(Scalar::U32)
            }
            _ => Type::Vector { scalar: Scalar::U32, len: 3 },
        };
        (format!("volten.{source:?}"), ty, source)
    };
    sources.into_iter().map(member).collect()
}

/// The value of volten's that a port stands for.
fn source_of(stage: &Stage<'_>, port: Port) -> Option<Source> {
    match port {
        Port::Shape(index) => Some(match stage.part.wires[index] {
            Wire::Buffer(buffer) => Source::Shape(buffer),
            Wire::Stage(_) | Wire::Internal => Source::Threads,
        }),
        Port::Threads => Some(Source::Threads),
        Port::Nwg => Some(Source::Groups),
        _ => None,
    }
}

fn empty_function(editor: &mut Editor) -> Function {
    let void = editor.intern(Op::TypeVoid, None, []);
    let ty = editor.intern(Op::TypeFunction, None, id_operands(&[void]));
    let operands = vec![FunctionControl::NONE.into(), Operand::IdRef(ty)];
    let label = Instruction::new(Op::Label, None, Some(editor.fresh_id()), vec![]);
    Function {
        def: Some(Instruction::new(Op::Function, Some(void), Some(editor.fresh_id()), operands)),
        end: Some(instruction(Op::FunctionEnd, [])),
        parameters: vec![],
        blocks: vec![Block { label: Some(label), instructions: vec![instruction(Op::Return, [])] }],
    }
}

impl Entry<'_> {
    fn write(&self, code: &mut Code<'_>, grid: Grid) {
        // What the code does not mention would lose its binding.
        for &variable in self.handles {
            load(code, variable);
        }
        for &variable in &self.buffers {
            let uint = code.uint_type(32);
            let operands = [Operand::IdRef(variable), Operand::LiteralBit32(0)];
            code.emit_with(Op::ArrayLength, uint, operands);
        }
        let zero = code.uint(0);
        let axes = |source| -> Axes {
            std::array::from_fn(|axis| self.supplied(source).get(axis).copied().unwrap_or(zero))
        };
        let call = Call { threads: axes(Source::Threads), first_group: axes(Source::FirstGroup) };
        let size = self.outline.workgroup_size;

        let Grid::Linear { batch } = grid else {
            let thread = threads::tiled(code, call, size);
            return match self.in_range {
                Some(variable) => {
                    code.effect(Op::Store, &[variable, thread.in_range]);
                    self.run(code, &[thread]);
                }
                None => when(code, thread.in_range, |code| self.run(code, &[thread])),
            };
        };
        let batch = (batch > 1).then(|| (batch, self.supplied(Source::Batch)[0]));
        let mut ports = self.stages.iter().flat_map(|stage| &stage.ports);
        let needs_gid = ports.any(|&(_, port)| port == Port::Gid);
        threads::linear(code, call, size[0], batch, &|code, indices| {
            let thread = |&index: &Word| {
                let none = [zero; 3];
                let gid = if needs_gid { threads::coordinates(code, call, index) } else { none };
                let bool = code.bool_type();
                Thread { index, gid, lid: none, wid: none, in_range: code.constant(bool, 1) }
            };
            let threads: Vec<_> = indices.iter().map(thread).collect();
            self.run(code, &threads);
        });
    }

    fn supplied(&self, source: Source) -> &[Word] {
        self.members.iter().find(|member| member.0 == source).map_or(&[], |member| &member.1)
    }

    fn run(&self, code: &mut Code<'_>, threads: &[Thread]) {
        let inputs: Vec<_> = threads.iter().map(|thread| self.load(code, thread)).collect();
        let step = |(thread, inputs)| self.run_stages(code, thread, inputs);
        let outputs: Vec<_> = threads.iter().zip(&inputs).map(step).collect();
        for (thread, outputs) in threads.iter().zip(outputs) {
            let store_all = |code: &mut Code<'_>| {
                for (&buffer, numbers) in &outputs {
                    let pointer = self.element(code, buffer, thread);
                    store(code, pointer, numbers);
                }
            };
            match self.in_range {
                Some(_) if !outputs.is_empty() => when(code, thread.in_range, store_all),
                _ => store_all(code),
            }
        }
    }

    fn element(&self, code: &mut Code<'_>, buffer: usize, thread: &Thread) -> Word {
        let member = code.uint(0);
        pointer(code, self.buffers[buffer], &[member, thread.index])
    }

    /// The elements that the stages read. Those of a surplus thread are zero.
    fn load(&self, code: &mut Code<'_>, thread: &Thread) -> Elements {
        let wires = self.stages.iter().flat_map(|stage| stage.wires().map(|(_, wire)| wire));
        let read = |wire| match wire {
            Wire::Buffer(index) if self.outline.buffers[index].role == Role::Each => Some(index),
            _ => None,
        };
        let load_one = |buffer| {
            let fetch = |code: &mut Code<'_>| {
                let pointer = self.element(code, buffer, thread);
                Some(load(code, pointer))
            };
            let value = match self.in_range {
                Some(_) => code.when(thread.in_range, fetch),
                None => fetch(code),
            };
            (buffer, take_apart(code, value.unwrap_or_default()))
        };
        wires.filter_map(read).collect::<BTreeSet<_>>().into_iter().map(load_one).collect()
    }

    /// Runs the stages for one thread, and gives the elements to store.
    fn run_stages(&self, code: &mut Code<'_>, thread: &Thread, inputs: &Elements) -> Elements {
        let (mut results, mut outputs) = (Elements::new(), Elements::new());
        match (self.outline.is_linear, self.supplied(Source::Threads), thread.gid) {
            (true, &[width, height, _], _) => {
                code.call_mark(Mark::Row, &[thread.index, width, height])
            }
            (.., [x, y, z]) => code.call_mark(Mark::Tile, &[x, y, z, thread.in_range]),
        }
        for (place, stage) in self.stages.iter().enumerate() {
            for &(variable, port) in &stage.ports {
                let numbers = match port {
                    Port::Buffer(index) => match stage.part.wires[index] {
                        Wire::Buffer(buffer) => inputs.get(&buffer).map(Vec::as_slice),
                        Wire::Stage(earlier) => results.get(&earlier).map(Vec::as_slice),
                        Wire::Internal => None,
                    },
                    Port::Argument(index) => {
                        Some(&self.members[stage.part.first_argument + index].1[..])
                    }
                    Port::Image(_) | Port::ImageShape(_) | Port::Sampler(_) => {
                        self.fill_from_image(code, thread, variable, port);
                        None
                    }
                    Port::Gid => Some(&thread.gid[..]),
                    Port::Lid => Some(&thread.lid[..]),
                    Port::Wid => Some(&thread.wid[..]),
                    Port::InRange => Some(std::slice::from_ref(&thread.in_range)),
                    Port::Shape(_) | Port::Threads | Port::Nwg => {
                        source_of(stage, port).map(|source| self.supplied(source))
                    }
                };
                if let Some(numbers) = numbers {
                    store(code, variable, numbers);
                }
            }
            self.call(code, stage);
            for &(variable, port) in &stage.ports {
                if let Port::Image(index) = port
                    && self.outline.images[index].role == Role::Result
                {
                    let pixel = load(code, variable);
                    images::write(code, self.handles[index], thread, pixel);
                }
            }
            for (variable, wire) in stage.wires() {
                match wire {
                    Wire::Buffer(index) if self.outline.buffers[index].access == Access::Write => {
                        let value = load(code, variable);
                        outputs.insert(index, take_apart(code, value));
                    }
                    Wire::Internal => drop(results.insert(place, self.hand_on(code, variable))),
                    Wire::Buffer(_) | Wire::Stage(_) => {}
                }
            }
        }
        outputs
    }

    /// Sets `variable` to an image's shape, or to the thread's pixel, which is zero in a surplus one.
    fn fill_from_image(&self, code: &mut Code<'_>, thread: &Thread, variable: Word, port: Port) {
        match port {
            Port::ImageShape(index) => {
                let numbers = images::shape(code, self.handles[index]);
                store(code, variable, &numbers);
            }
            Port::Image(index) if self.outline.images[index].role == Role::Each => {
                let fill = |code: &mut Code<'_>| {
                    let ty = code.pointee(variable);
                    let pixel = images::fetch(code, self.handles[index], thread, ty);
                    code.effect(Op::Store, &[variable, pixel]);
                };
                if self.in_range.is_some() { when(code, thread.in_range, fill) } else { fill(code) }
            }
            _ => {}
        }
    }

    fn call(&self, code: &mut Code<'_>, stage: &Stage<'_>) {
        // A thread must not see what the one before it in the batch left behind.
        for &variable in stage.state.iter().filter(|_| self.is_batched) {
            let (initial, ty) = (code.def(variable).word(1), code.pointee(variable));
            let initial = if initial == 0 { code.null(ty) } else { initial };
            code.effect(Op::Store, &[variable, initial]);
        }
        let void = code.intern(Op::TypeVoid, None, []);
        code.emit(Op::FunctionCall, void, &[stage.step]);
    }

    /// The numbers of a result that later stages read.
    fn hand_on(&self, code: &mut Code<'_>, variable: Word) -> Vec<Word> {
        let (batch, shift) = (self.supplied(Source::Batch)[0], code.uint(31));
        let zero = threads::uint(code, Op::ShiftRightLogical, batch, shift);
        let value = load(code, variable);
        take_apart(code, value).into_iter().map(|number| conceal(code, number, zero)).collect()
    }
}

impl Stage<'_> {
    /// The variable and the wire of each element that the stage uses.
    fn wires(&self) -> impl Iterator<Item = (Word, Wire)> {
        self.ports.iter().filter_map(|&(variable, port)| match port {
            Port::Buffer(index) => Some((variable, self.part.wires[index])),
            _ => None,
        })
    }
}
