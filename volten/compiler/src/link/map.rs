//! The simplest template: each thread loads its elements, runs the nodes and stores the results.
//!
//! The entry point owns all that depends on a thread's place: the guard, the push block, and the
//! loads and stores. The threads of a batch make all their loads before any makes a store.

use rspirv::dr::{Module, Operand};
use rspirv::spirv::{ExecutionMode, ExecutionModel, Op, StorageClass, Word};
use volten_types::sort::sort_by_key;

use super::chain::{self, Chain, Elements};
use super::function::Signature;
use super::images;
use super::import::import;
use super::memory::{self, pointer, store, take_apart};
use super::threads::{self, Thread};
use super::wires::Node;
use crate::error::Result;
use crate::interface::{Grid, ImageSlot, Member, Role, Source, Storage};
use crate::program::{Linkage, Program};
use crate::saved::labels;
use crate::spirv::{
    self, Code, Editor, InstructionExt, Options, instruction, is_atomic, load, when,
};
use crate::types::Type;

/// The elements that an invocation handles in a large call, so that enough loads are in flight.
const BATCH: u32 = 4;

/// Functions with more work than this are not bound by memory, and are not worth repeating.
const MAX_BATCHED_WORK: usize = 256;

/// An element of this size keeps as many bytes in flight as a batch of plain numbers does.
const WIDE_BYTES: u32 = 16;

pub(super) fn link(name: &str, signature: Signature, nodes: &[Node<'_>]) -> Result<Program> {
    let mut editor = Editor::new(Module::new(), name);
    let imported = import(&mut editor, nodes);
    let grid = grid(&signature, nodes);
    let in_range = nodes.iter().any(|node| node.function.is_collective()).then(|| {
        let bool = editor.bool_type();
        editor.add_variable(StorageClass::Private, bool)
    });
    if let Some(in_range) = in_range {
        drop_surplus_writes(&mut editor, in_range);
    }
    let linkage = matches!(nodes, [only] if only.function.can_be_shared()).then(|| {
        let mut linkage = Linkage { step: imported[0].step, ports: imported[0].ports.clone() };
        sort_by_key(&mut linkage.ports, |&(id, _)| id);
        labels::write(&mut editor, &linkage);
        linkage
    });

    let handles = images::bind(&mut editor, &signature, &imported);
    let whole = chain::bind_whole_buffers(&mut editor, &signature, &imported);
    let complete = |(index, buffer)| {
        Option::unwrap_or_else(whole[index], || {
            memory::declare_buffer(&mut editor, index, buffer, 1)
        })
    };
    let buffers: Vec<_> = signature.buffers.iter().enumerate().map(complete).collect();
    let is_batched = grid.is_batched();
    let mut sources = vec![Source::Threads, Source::FirstGroup];
    // Several nodes need it to hand their results on.
    sources.extend((is_batched || nodes.len() > 1).then_some(Source::Batch));
    let wanted = chain::members(&signature, &imported, sources);
    let (push, members) = memory::declare_block(&mut editor, StorageClass::PushConstant, wanted);

    let void = editor.intern(Op::TypeVoid, None, []);
    let main = editor.define(void, &[], |code, _| {
        let (signature, members) = (&signature, chain::read_block(code, push, &members));
        let chain =
            Chain { signature, nodes: &imported, handles: &handles, members, is_batched, in_range };
        Entry { chain, buffers }.write(code, grid);
        None
    });
    images::convert_srgb(&mut editor, &signature, &handles);

    let entry = [ExecutionModel::GLCompute.into(), Operand::IdRef(main), "main".into()];
    editor.module.entry_points.push(instruction(Op::EntryPoint, entry));
    let mut size = vec![Operand::IdRef(main), ExecutionMode::LocalSize.into()];
    size.extend(signature.workgroup_size.map(Operand::LiteralBit32));
    editor.module.execution_modes.push(instruction(Op::ExecutionMode, size));
    for mut mode in nodes.iter().flat_map(|node| node.function.modes()).cloned() {
        mode.operands[0] = Operand::IdRef(main);
        editor.module.execution_modes.push(mode);
    }

    // A function of another kernel is hardened again: its old entry point zeroed its private memory.
    let mut program = spirv::prepare(editor.finish(), &Options { name, ..Options::default() })?;
    describe(&mut program, signature, grid, members);
    Ok(Program { linkage, ..program })
}

fn grid(signature: &Signature, nodes: &[Node<'_>]) -> Grid {
    let is_wide = |buffer: &Storage| {
        buffer.role != Role::Whole && matches!(buffer.ty, Type::Array { stride: WIDE_BYTES.., .. })
    };
    match nodes.iter().try_fold(0usize, |sum, node| sum.checked_add(node.function.work()?)) {
        _ if !signature.is_linear() => Grid::Tiled,
        Some(..=MAX_BATCHED_WORK) if !signature.buffers.iter().any(is_wide) => {
            Grid::Linear { batch: BATCH }
        }
        _ => Grid::Linear { batch: 1 },
    }
}

/// Writes the entry point.
struct Entry<'a> {
    chain: Chain<'a>,
    /// A variable for each buffer.
    buffers: Vec<Word>,
}

impl Entry<'_> {
    fn write(&self, code: &mut Code<'_>, grid: Grid) {
        let chain = &self.chain;
        // What the code does not mention would lose its binding.
        for &variable in chain.handles {
            load(code, variable);
        }
        for &variable in &self.buffers {
            let uint = code.uint_type(32);
            let operands = [Operand::IdRef(variable), Operand::LiteralBit32(0)];
            code.emit_with(Op::ArrayLength, uint, operands);
        }
        let (call, size) = (chain.call_size(code), chain.signature.workgroup_size);

        let Grid::Linear { batch } = grid else {
            let thread = threads::tiled(code, call, size);
            return match chain.in_range {
                Some(variable) => {
                    code.effect(Op::Store, &[variable, thread.in_range]);
                    self.run(code, &[thread]);
                }
                None => when(code, thread.in_range, |code| self.run(code, &[thread])),
            };
        };
        let batch = (batch > 1).then(|| (batch, chain.supplied(Source::Batch)[0]));
        threads::linear(code, call, size[0], batch, &|code, indices| {
            let threads: Vec<_> = indices.iter().map(|&at| chain.thread_in_row(code, at)).collect();
            self.run(code, &threads);
        });
    }

    fn run(&self, code: &mut Code<'_>, threads: &[Thread]) {
        let inputs: Vec<_> = threads.iter().map(|thread| self.load(code, thread)).collect();
        let step = |(thread, inputs)| self.chain.run(code, thread, inputs).1;
        let outputs: Vec<_> = threads.iter().zip(&inputs).map(step).collect();
        for (thread, outputs) in threads.iter().zip(outputs) {
            let store_all = |code: &mut Code<'_>| {
                for (&buffer, numbers) in &outputs {
                    let pointer = self.element(code, buffer, thread);
                    store(code, pointer, numbers);
                }
            };
            match self.chain.in_range {
                Some(_) if !outputs.is_empty() => when(code, thread.in_range, store_all),
                _ => store_all(code),
            }
        }
    }

    fn element(&self, code: &mut Code<'_>, buffer: usize, thread: &Thread) -> Word {
        let member = code.uint(0);
        pointer(code, self.buffers[buffer], &[member, thread.index])
    }

    /// The elements that the nodes read. Those of a surplus thread are zero.
    fn load(&self, code: &mut Code<'_>, thread: &Thread) -> Elements {
        let load_one = |buffer| {
            let fetch = |code: &mut Code<'_>| {
                let pointer = self.element(code, buffer, thread);
                Some(load(code, pointer))
            };
            let value = match self.chain.in_range {
                Some(_) => code.when(thread.in_range, fetch),
                None => fetch(code),
            };
            (buffer, take_apart(code, value.unwrap_or_default()))
        };
        let mut elements = Elements::new();
        elements.extend(self.chain.inputs().into_iter().map(load_one));
        elements
    }
}

/// Makes every write to a buffer or an image depend on the variable `in_range`.
fn drop_surplus_writes(editor: &mut Editor, in_range: Word) {
    editor.reindex();
    editor.rewrite(|code, inst| {
        let is_stored = |id| {
            matches!(code.class_of(id), Some(StorageClass::StorageBuffer | StorageClass::Image))
        };
        let writes = match inst.op() {
            Op::Store | Op::CopyMemory => is_stored(inst.word(0)),
            Op::ImageWrite => true,
            // `modf` and `frexp` write through a pointer.
            Op::ExtInst => inst.ids().any(is_stored),
            op => is_atomic(op) && op != Op::AtomicLoad && is_stored(inst.word(0)),
        };
        if !writes {
            return code.push(inst);
        }
        let condition = spirv::load(code, in_range);
        code.predicate_write(condition, inst);
    });
}

/// Puts what was declared in the place of what was reflected, but for what the code does.
fn describe(program: &mut Program, signature: Signature, grid: Grid, members: Vec<Member>) {
    let interface = &mut program.interface;
    debug_assert_eq!(interface.buffers.len(), signature.buffers.len());
    for (reflected, declared) in interface.buffers.iter_mut().zip(signature.buffers) {
        let access = if declared.role == Role::Whole { reflected.access } else { declared.access };
        *reflected = Storage { access, ..declared };
    }
    debug_assert_eq!(interface.images.len(), signature.images.len());
    for (reflected, declared) in interface.images.iter_mut().zip(signature.images) {
        let access = if declared.role == Role::Whole { reflected.access } else { declared.access };
        *reflected = ImageSlot { access, is_filtered: reflected.is_filtered, ..declared };
    }
    interface.samplers = signature.samplers;
    debug_assert!(members.iter().any(|member| member.source == Source::Threads));
    if let Some(block) = interface.blocks.last_mut() {
        (block.names, block.members) = (Vec::new(), members);
    }
    (interface.grid, interface.threads) = (grid, signature.threads);
}
