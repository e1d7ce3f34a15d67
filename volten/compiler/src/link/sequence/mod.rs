//! A sequence: one workgroup that runs the dispatches in a table, with a barrier after each.
//!
//! Each [`Part`] keeps its code, and reaches its buffers and blocks by address. So one sequence serves any
//! order of its parts, and any arguments.

mod memory;
mod part;

use rspirv::dr::{Module, Operand};
use rspirv::spirv::{
    BuiltIn, Decoration, ExecutionMode, ExecutionModel, GlslStd450Op, MemorySemantics, Op, Scope,
    StorageClass, Word,
};
use volten_types::Scalar;

use self::part::Place;
pub use self::part::{Part, Traits};
use super::import::copy_module;
use super::memory::{declare_block, pointer};
use super::threads::{self, Call, test, uint};
use super::{chain, wires};
use crate::error::Result;
use crate::interface::{Block, BlockKind, Grid, Interface, Source};
use crate::program::Program;
use crate::spirv::lower::addresses::{self, View};
use crate::spirv::{self, Code, Editor, features, instruction, load, when};
use crate::types::Type;

/// A part in the sequence's module.
struct Imported {
    main: Word,
    workgroup_size: [u32; 3],
    is_collective: bool,
    /// Its private variables that start afresh for each thread, with their first values.
    state: Vec<(Word, Word)>,
    /// The private variables that stand for its built-ins.
    built_ins: Vec<(Word, BuiltIn)>,
    buffers: Vec<(Word, Place)>,
}

/// Links `parts` into a kernel for one workgroup of this many invocations. Its push block is four `u32`s: the
/// address of the table, low word first, the bytes from one [row](Part::write_row) to the next, and the
/// number of rows. The address and that stride are multiples of
/// [`ADDRESS_ALIGNMENT`](crate::ADDRESS_ALIGNMENT).
///
/// # Errors
///
/// If a part has no [`Traits`], does not suit `invocations`, or cannot reach a buffer by address.
pub fn link(parts: &[Part<'_>], invocations: u32) -> Result<Program> {
    let name = wires::name_of(&Vec::from_iter(parts.iter().map(|it| it.program.name())), "; ");
    let mut editor = Editor::new(Module::new(), &name);
    let imported = parts.iter().map(|&part| import(&mut editor, part, invocations));
    let imported = imported.collect::<Result<Vec<_>>>()?;
    editor.reindex();
    let buffers = Vec::from_iter(imported.iter().flat_map(|it| &it.buffers).map(|it| it.0));
    memory::forget_promises(&mut editor, &buffers);
    let views = addresses::reach(&mut editor, &buffers)?;

    let word = Type::Scalar(Scalar::U32);
    let wanted =
        ["low", "high", "stride", "rows"].map(|it| (it.into(), word.clone(), Source::Argument));
    let (push, members) = declare_block(&mut editor, StorageClass::PushConstant, wanted.into());
    let (void, word, len) =
        (editor.intern(Op::TypeVoid, None, []), editor.uint_type(32), editor.uint(2 * invocations));
    let rows = editor.declare(Op::TypeArray, None, spirv::id_operands(&[word, len]));
    let rows = editor.add_variable(StorageClass::Workgroup, rows);
    let main = editor.define(void, &[], |code, _| {
        let arguments = chain::read_block(code, push, &members);
        let [low, high, stride, len] = [0, 1, 2, 3].map(|index| arguments[index].1[0]);
        let own = code.load_built_in(BuiltIn::LocalInvocationIndex, word);
        Entry { table: [low, high], stride, rows, own, invocations, views: &views }
            .write(code, &imported, len);
        None
    });
    memory::order_by_barriers(&mut editor);

    let entry = [ExecutionModel::GLCompute.into(), Operand::IdRef(main), "main".into()];
    editor.module.entry_points.push(instruction(Op::EntryPoint, entry));
    let (workgroup_size, mut size) =
        ([invocations, 1, 1], vec![Operand::IdRef(main), ExecutionMode::LocalSize.into()]);
    size.extend(workgroup_size.map(Operand::LiteralBit32));
    editor.module.execution_modes.push(instruction(Op::ExecutionMode, size));
    editor.prune();
    let mut features = features::settle(&mut editor)?;
    features.extend(parts.iter().flat_map(|it| it.program.interface.features.iter()));
    let interface = Interface {
        buffers: Vec::new(),
        blocks: vec![Block { names: Vec::new(), kind: BlockKind::Push, size: 16, members }],
        images: Vec::new(),
        samplers: Vec::new(),
        workgroup_size,
        shared_bytes: spirv::shared_bytes(&editor),
        features,
        grid: Grid::Unguarded,
        threads: None,
    };
    Ok(Program { name, spirv: editor.assemble(), interface, linkage: None })
}

fn import(editor: &mut Editor, part: Part<'_>, invocations: u32) -> Result<Imported> {
    let workgroup_size = part.program.interface.workgroup_size;
    let suits = |traits: &Traits| {
        part.least_invocations() <= invocations
            && (!traits.is_collective || workgroup_size.iter().product::<u32>() == invocations)
    };
    let traits = Traits::of(part.program).filter(suits);
    let traits = traits.ok_or_else(|| editor.invalid("one of its kernels cannot run in it"))?;
    let mut from = part.program.for_addresses(part.redirected)?;
    let (state, inputs) = (spirv::initialised_state(&from), from.variables(StorageClass::Input));
    let built_in = |&id: &Word| {
        from.notes_of(id).iter().find_map(|note| match note.operands.get(2) {
            Some(&Operand::BuiltIn(which)) => Some((id, which)),
            _ => None,
        })
    };
    let built_ins: Vec<_> = inputs.iter().filter_map(built_in).collect();
    inputs.iter().for_each(|&id| from.notes_mut(id).clear());
    spirv::move_to(&mut from, StorageClass::Private, &inputs);
    from.prune();

    let places = part.places();
    let place = |id| Some((id, *places.get(from.decoration(id, Decoration::Binding)? as usize)?));
    let buffers = from.variables(StorageClass::StorageBuffer).into_iter().map(place);
    let buffers = buffers.collect::<Option<Vec<_>>>();
    let buffers = buffers.ok_or_else(|| editor.invalid("its code does not match its interface"))?;
    let mut ids = copy_module(editor, &from);
    let mut new = |id| ids.get(editor, id);
    Ok(Imported {
        main: new(from.main()),
        workgroup_size,
        is_collective: traits.is_collective,
        state: state.into_iter().map(|(id, first)| (new(id), new(first))).collect(),
        built_ins: built_ins.into_iter().map(|(id, which)| (new(id), which)).collect(),
        buffers: buffers.into_iter().map(|(id, place)| (new(id), place)).collect(),
    })
}

/// Writes the entry point.
struct Entry<'a> {
    table: [Word; 2],
    stride: Word,
    /// Shared memory for the first words of two rows: the one that runs, and the next.
    rows: Word,
    /// The invocation's index.
    own: Word,
    invocations: u32,
    views: &'a [View],
}

impl Entry<'_> {
    fn write(&self, code: &mut Code<'_>, parts: &[Imported], len: Word) {
        let [zero, one] = [0, 1].map(|it| code.uint(it));
        let first = self.fetch(code, zero);
        self.finish_step(code, zero, first);
        code.repeat([zero, len, one], |code, row| {
            // It arrives while the step runs, and brings the row's blocks into the cache.
            let (next, last) = (uint(code, Op::IAdd, row, one), uint(code, Op::ISub, len, one));
            let wanted = least(code, next, last);
            let (fetched, index) = (self.fetch(code, wanted), self.word(code, row, 0));
            for (number, part) in (0..).zip(parts) {
                let number = code.uint(number);
                let is_due = test(code, Op::IEqual, index, number);
                when(code, is_due, |code| self.run(code, part, row));
            }
            self.finish_step(code, next, fetched);
        });
    }

    /// The address of the byte `offset` of a row.
    fn address(&self, code: &mut Code<'_>, row: Word, offset: Word) -> Word {
        let (word, long) = (code.uint_type(32), code.uint_type(64));
        let (pair, start) = (code.vector_type(word, 2), uint(code, Op::IMul, row, self.stride));
        let (table, offset) = (
            code.emit(Op::CompositeConstruct, pair, &self.table),
            uint(code, Op::IAdd, start, offset),
        );
        let terms =
            [code.emit(Op::Bitcast, long, &[table]), code.emit(Op::UConvert, long, &[offset])];
        code.emit(Op::IAdd, long, &terms)
    }

    /// The invocation's own word of a row, or the last.
    fn fetch(&self, code: &mut Code<'_>, row: Word) -> Word {
        let (word, four) = (code.uint_type(32), code.uint(4));
        let (offset, last) =
            (uint(code, Op::IMul, self.own, four), uint(code, Op::ISub, self.stride, four));
        let offset = least(code, offset, last);
        let (address, ty) = (
            self.address(code, row, offset),
            code.pointer_type(StorageClass::PhysicalStorageBuffer, word),
        );
        let pointer = Operand::IdRef(code.emit(Op::ConvertUToPtr, ty, &[address]));
        code.emit_with(
            Op::Load,
            word,
            [pointer, rspirv::spirv::MemoryAccess::ALIGNED.into(), Operand::LiteralBit32(4)],
        )
    }

    /// A pointer to the word `index` of a row in shared memory.
    fn slot(&self, code: &mut Code<'_>, row: Word, index: Word) -> Word {
        let [one, len] = [1, self.invocations].map(|it| code.uint(it));
        let half = uint(code, Op::BitwiseAnd, row, one);
        let start = uint(code, Op::IMul, half, len);
        let index = uint(code, Op::IAdd, start, index);
        pointer(code, self.rows, &[index])
    }

    fn word(&self, code: &mut Code<'_>, row: Word, index: u32) -> Word {
        let index = code.uint(index);
        let pointer = self.slot(code, row, index);
        load(code, pointer)
    }

    /// Shares the `next` row, and waits for the whole workgroup.
    fn finish_step(&self, code: &mut Code<'_>, next: Word, fetched: Word) {
        use MemorySemantics as M;
        let pointer = self.slot(code, next, self.own);
        code.effect(Op::Store, &[pointer, fetched]);
        let scope = Operand::IdScope(code.uint(Scope::Workgroup as u32));
        let semantics =
            code.uint((M::ACQUIRE_RELEASE | M::WORKGROUP_MEMORY | M::UNIFORM_MEMORY).bits());
        code.push(instruction(
            Op::ControlBarrier,
            [scope.clone(), scope, Operand::IdMemorySemantics(semantics)],
        ));
    }

    /// Runs all the threads of a row's dispatch.
    fn run(&self, code: &mut Code<'_>, part: &Imported, row: Word) {
        let (word, zero) = (code.uint_type(32), code.uint(0));
        for (view, place) in part.buffers.iter().filter_map(|&(id, place)| {
            Some((self.views.iter().find(|view| view.variable == id)?, place))
        }) {
            let words = match place {
                Place::Entry(offset) => {
                    [0, 1, 2, 3].map(|at| self.word(code, row, offset / 4 + at))
                }
                Place::Block(offset) => {
                    let (offset, pair) = (code.uint(offset), code.vector_type(word, 2));
                    let address = self.address(code, row, offset);
                    let address = code.emit(Op::Bitcast, pair, &[address]);
                    let [low, high, _] = threads::axes(code, address);
                    [low, high, zero, zero]
                }
            };
            view.locate(code, words);
        }
        let groups =
            Call { threads: [1, 2, 3].map(|at| self.word(code, row, at)), first_group: [zero; 3] };
        if part.is_collective {
            return part.call(code, groups.threads, [zero; 3], self.own);
        }
        let (size, count) =
            (code.uint(part.workgroup_size.iter().product()), threads::total(code, groups));
        let range = [self.own, uint(code, Op::IMul, count, size), code.uint(self.invocations)];
        code.repeat(range, |code, index| {
            let [group, index] = [Op::UDiv, Op::UMod].map(|op| uint(code, op, index, size));
            let group = threads::coordinates(code, groups, group);
            part.call(code, groups.threads, group, index);
        });
    }
}

impl Imported {
    /// Runs the thread `index` of the workgroup `group` among `groups`.
    fn call(&self, code: &mut Code<'_>, groups: [Word; 3], group: [Word; 3], index: Word) {
        self.state.iter().for_each(|&(variable, first)| code.effect(Op::Store, &[variable, first]));
        let [_, local, global] = spirv::thread_ids(code, group, index, self.workgroup_size);
        for &(variable, which) in &self.built_ins {
            let (ty, triple) = (code.pointee(variable), code.type_of(local));
            let value = match which {
                BuiltIn::LocalInvocationIndex => index,
                BuiltIn::LocalInvocationId => local,
                BuiltIn::GlobalInvocationId => global,
                BuiltIn::WorkgroupId => code.emit(Op::CompositeConstruct, triple, &group),
                BuiltIn::NumWorkgroups => code.emit(Op::CompositeConstruct, triple, &groups),
                _ => code.load_built_in(which, ty),
            };
            let value = if code.type_of(value) == ty {
                value
            } else {
                code.emit(Op::Bitcast, ty, &[value])
            };
            code.effect(Op::Store, &[variable, value]);
        }
        chain::call(code, self.main, &[]);
    }
}

fn least(code: &mut Code<'_>, a: Word, b: Word) -> Word {
    let ty = code.uint_type(32);
    code.glsl(GlslStd450Op::UMin, ty, &[a, b])
}
