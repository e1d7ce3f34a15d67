//! Makes a kernel of one body or several: merges their SPIR-V and writes the entry point.
//!
//! The entry point owns all that depends on a thread's place: the guard, the push block, and the
//! loads and stores of `each` and result elements. A body sees those only through its [`Port`]s.

mod body;
mod entry;
mod images;
mod import;
mod memory;
mod threads;

use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{ExecutionMode, ExecutionModel, Op, StorageClass, Word};

use super::fuse::Wire;
use crate::Result;
use crate::kernel::Program;
use crate::kernel::interface::{
    Grid, ImageSlot, Member, Role, SamplerSlot, Shaped, Source, Storage,
};
use crate::kernel::spirv::{self, Editor, InstructionExt, Options, instruction, is_atomic};
use crate::types::Type;
#[cfg(any(feature = "wgsl", feature = "glsl"))]
pub(super) use body::MAX_VALUE_BYTES;
pub(super) use body::{Body, Port};
#[cfg(any(feature = "wgsl", feature = "glsl"))]
pub(super) use memory::{numbers, parts};

/// The elements that an invocation handles in a large call, so that enough loads are in flight.
const BATCH: u32 = 4;

/// Bodies with more work than this are not bound by memory, and are not worth repeating.
const MAX_BATCHED_WORK: usize = 256;

/// An element of this size keeps as many bytes in flight as a batch of plain numbers does.
const WIDE_BYTES: u32 = 16;

/// The outside of the kernel to make.
#[derive(Debug)]
pub(super) struct Outline<'a> {
    pub name: &'a str,
    /// Each is an open array. Its access is the most that the bodies may have.
    pub buffers: Vec<Storage>,
    /// Only a kernel of one part has images and samplers.
    pub images: Vec<ImageSlot>,
    pub samplers: Vec<SamplerSlot>,
    pub arguments: Vec<(String, Type)>,
    pub threads: Option<Shaped>,
    pub workgroup_size: [u32; 3],
    /// Whether the threads are laid in one row, and not in tiles.
    pub is_linear: bool,
}

/// A body and its connections.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part<'a> {
    pub body: &'a Body,
    /// One for each buffer of the body.
    pub wires: &'a [Wire],
    /// The index in [`Outline::arguments`] of the body's first.
    pub first_argument: usize,
}

/// One kernel in which each thread runs `parts` in turn.
pub(super) fn link(outline: Outline<'_>, parts: &[Part<'_>]) -> Result<Program> {
    let mut editor = Editor::new(Module::new(), outline.name);
    let stages: Vec<_> = parts.iter().map(|part| import::import(&mut editor, *part)).collect();
    let work = parts.iter().try_fold(0usize, |sum, part| sum.checked_add(part.body.work()?));
    let is_wide = |buffer: &Storage| {
        buffer.role != Role::Whole && matches!(buffer.ty, Type::Array { stride: WIDE_BYTES.., .. })
    };
    let grid = match work {
        _ if !outline.is_linear => Grid::Tiled,
        Some(..=MAX_BATCHED_WORK) if !outline.buffers.iter().any(is_wide) => {
            Grid::Linear { batch: BATCH }
        }
        _ => Grid::Linear { batch: 1 },
    };
    let in_range = parts.iter().any(|part| part.body.is_collective()).then(|| {
        let bool = editor.bool_type();
        editor.add_variable(StorageClass::Private, bool)
    });
    if let Some(in_range) = in_range {
        drop_surplus_writes(&mut editor, in_range);
    }
    if let ([part], [stage], true) = (parts, &stages[..], outline.is_linear) {
        part.body.label(&mut editor, stage);
    }

    let handles = images::bind(&mut editor, &outline, &stages);
    let (main, members) = entry::write(&mut editor, &outline, &stages, &handles, grid, in_range);
    images::convert_srgb(&mut editor, &outline, &handles);
    let entry = [ExecutionModel::GLCompute.into(), Operand::IdRef(main), "main".into()];
    editor.module.entry_points.push(instruction(Op::EntryPoint, entry));
    let mut size = vec![Operand::IdRef(main), ExecutionMode::LocalSize.into()];
    size.extend(outline.workgroup_size.map(Operand::LiteralBit32));
    editor.module.execution_modes.push(instruction(Op::ExecutionMode, size));
    for mut mode in parts.iter().flat_map(|part| part.body.modes()).cloned() {
        mode.operands[0] = Operand::IdRef(main);
        editor.module.execution_modes.push(mode);
    }

    // Fused bodies are hardened again: the old entry points zeroed their private memory.
    let options = Options { name: outline.name, ..Options::default() };
    let mut program = spirv::prepare(editor.finish(), &options)?;
    describe(&mut program, outline, grid, members);
    Ok(program)
}

/// Makes every write to a buffer or an image depend on the variable `in_range`.
fn drop_surplus_writes(editor: &mut Editor, in_range: Word) {
    editor.reindex();
    editor.rewrite(|code, inst| {
        let is_stored = |id| code.class_of(id) == Some(StorageClass::StorageBuffer);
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
        if inst.op() != Op::AtomicCompareExchange {
            return code.predicate(condition, inst);
        }
        // It must seem to succeed, or a loop that retries it would never end.
        let (result, ty, expected, found) = (inst.id(), inst.ty(), inst.word(5), code.fresh_id());
        code.predicate(condition, Instruction { result_id: Some(found), ..inst });
        let value = code.emit(Op::Select, ty, &[condition, found, expected]);
        code.alias(result, value);
    });
}

/// Puts what was declared in the place of what was reflected, but for what the code does.
fn describe(program: &mut Program, outline: Outline<'_>, grid: Grid, members: Vec<Member>) {
    let interface = &mut program.interface;
    debug_assert_eq!(interface.buffers.len(), outline.buffers.len());
    for (reflected, declared) in interface.buffers.iter_mut().zip(outline.buffers) {
        let access = if declared.role == Role::Whole { reflected.access } else { declared.access };
        *reflected = Storage { access, ..declared };
    }
    debug_assert_eq!(interface.images.len(), outline.images.len());
    for (reflected, declared) in interface.images.iter_mut().zip(outline.images) {
        let access = if declared.role == Role::Whole { reflected.access } else { declared.access };
        *reflected = ImageSlot { access, is_filtered: reflected.is_filtered, ..declared };
    }
    interface.samplers = outline.samplers;
    debug_assert!(members.iter().any(|member| member.source == Source::Threads));
    if let Some(block) = interface.blocks.last_mut() {
        (block.names, block.members) = (Vec::new(), members);
    }
    (interface.grid, interface.threads) = (grid, outline.threads);
}
