//! Runs a workgroup on fewer invocations than it has threads, each of which runs several, one after
//! another.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, ExecutionMode, Op, StorageClass, Word};
use rustc_hash::FxHashSet;
use volten_types::Feature;

use super::{load_axes, set, shadow};
use crate::error::Result;
use crate::program::Program;
use crate::spirv::{Code, Editor, InstructionExt, is_access_chain, parse, split_words};

impl Program {
    /// Its instructions, if each thread runs them once through: it has no loop, and waits for no other.
    pub fn straight_len(&self) -> Option<u64> {
        let is_batched = self.interface.grid.is_batched();
        let ops = [Op::LoopMerge, Op::ControlBarrier].map(|op| op as u32);
        let count = |inst: &[u32]| (is_batched || !ops.contains(&(inst[0] & 0xffff))).then_some(1);
        let len: Option<u64> = split_words(&self.spirv).1.map(count).sum();
        len.filter(|_| !self.interface.features.contains(Feature::Subgroup))
    }

    /// The same kernel, in which a row of `invocations` runs all the threads of a workgroup. The
    /// threads keep their ids, so it takes as many workgroups as this one does.
    ///
    /// It returns `None` if threads work together, through barriers, shared memory or subgroups.
    ///
    /// # Errors
    ///
    /// If the program came from bytes whose code is damaged.
    pub fn folded(&self, invocations: u32) -> Result<Option<Self>> {
        let mut editor = Editor::new(parse(&self.spirv)?, &self.name);
        let size = self.interface.workgroup_size;
        let works_alone = !editor.is_collective()
            && self.interface.shared_bytes == 0
            && !self.interface.features.contains(Feature::Subgroup);
        let threads = size.into_iter().try_fold(1, u32::checked_mul).filter(|_| works_alone);
        let Some(threads) = threads.filter(|_| invocations > 0) else { return Ok(None) };

        let (old_main, state) = (editor.main(), initialised_state(&editor));
        let shadows = [
            BuiltIn::LocalInvocationIndex,
            BuiltIn::LocalInvocationId,
            BuiltIn::GlobalInvocationId,
        ];
        let shadows = shadows.map(|which| shadow(&mut editor, which));
        let void = editor.intern(Op::TypeVoid, None, []);
        let main = editor.define(void, &[], |code, _| {
            let [first, ..] = load_axes(code, BuiltIn::LocalInvocationId);
            let range = [first, code.uint(threads), code.uint(invocations)];
            code.repeat(range, |code, index| {
                // A thread must not see what the one before it left behind.
                for &(variable, initial) in &state {
                    code.effect(Op::Store, &[variable, initial]);
                }
                let group = load_axes(code, BuiltIn::WorkgroupId);
                for (shadow, id) in shadows.into_iter().zip(thread_ids(code, group, index, size)) {
                    shadow.inspect(|&shadow| set(code, shadow, id));
                }
                code.emit(Op::FunctionCall, void, &[old_main]);
            });
            None
        });

        let row = [invocations, 1, 1];
        for entry in &mut editor.module.entry_points {
            entry.operands[1] = Operand::IdRef(main);
        }
        for mode in &mut editor.module.execution_modes {
            mode.operands[0] = Operand::IdRef(main);
            if mode.operands.contains(&ExecutionMode::LocalSize.into()) {
                mode.operands.splice(2.., row.map(Operand::LiteralBit32));
            }
        }
        let mut interface = self.interface.clone();
        interface.workgroup_size = row;
        Ok(Some(Self { spirv: editor.assemble(), interface, ..self.clone() }))
    }
}

/// The private variables that have an initialiser and may change, each with that initialiser.
pub(crate) fn initialised_state(editor: &Editor) -> Vec<(Word, Word)> {
    let may_write = |inst: &&Instruction| inst.op() != Op::Load && !is_access_chain(inst.op());
    let operands = editor.code().filter(may_write).flat_map(InstructionExt::ids);
    let written: FxHashSet<_> = operands.map(|id| editor.path(id).root).collect();
    let variables = editor.variables(StorageClass::Private).into_iter();
    let variables = variables.filter(|variable| written.contains(variable));
    variables.map(|it| (it, editor.def(it).word(1))).filter(|&(_, initial)| initial != 0).collect()
}

/// The local index, the local id and the global id of the thread `index` in the workgroup `group`, of `size`.
pub(crate) fn thread_ids(
    code: &mut Code<'_>,
    group: [Word; 3],
    index: Word,
    size: [u32; 3],
) -> [Word; 3] {
    let uint = code.uint_type(32);
    let (size, mut rest) = (size.map(|len| code.uint(len)), index);
    let local = size.map(|len| {
        let along = code.emit(Op::UMod, uint, &[rest, len]);
        rest = code.emit(Op::UDiv, uint, &[rest, len]);
        along
    });
    let global = [0, 1, 2].map(|axis| {
        let start = code.emit(Op::IMul, uint, &[group[axis], size[axis]]);
        code.emit(Op::IAdd, uint, &[start, local[axis]])
    });
    let vector = code.vector_type(uint, 3);
    let [local, global] = [local, global].map(|it| code.emit(Op::CompositeConstruct, vector, &it));
    [index, local, global]
}
