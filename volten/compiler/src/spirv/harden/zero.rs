//! Zeroes shared, private and local memory, so that a kernel never sees what another left there.
//!
//! The threads of a workgroup share the work on shared memory, neighbouring threads on neighbouring
//! elements, and then meet at a barrier. Small variables of one thread get an initialiser, which a
//! driver drops where it is overwritten. Large ones get a loop, since drivers unroll initialisers.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{
    BuiltIn, MemoryAccess, MemoryModel, MemorySemantics, Op, Scope, StorageClass, Word,
};

use super::super::layout::footprint;
use super::super::{Code, Editor, InstructionExt, instruction};

/// The largest variable that gets an initialiser.
const MAX_INITIALISED_BYTES: u64 = 1024;

/// Stores in one iteration of a loop. Some drivers allow an invocation a limited number of iterations.
const UNROLL: u32 = 16;

/// The threads that zero a variable together.
#[derive(Clone, Copy)]
struct Team {
    /// The value that numbers this thread.
    thread: Word,
    size: u32,
    class: StorageClass,
    access: MemoryAccess,
}

/// One step from a variable towards a part of it that has no array.
#[derive(Clone, Copy)]
enum Step {
    Member(u32),
    EachOf(u32),
}

pub(super) fn zero_memory(editor: &mut Editor, workgroup_size: [u32; 3]) {
    let (main, shared) = (editor.main(), editor.variables(StorageClass::Workgroup));
    let mut privates = Vec::new();
    for id in editor.variables(StorageClass::Private) {
        let mut variable = editor.def(id).clone();
        privates.extend(initialise(editor, &mut variable));
        editor.redeclare(variable);
    }
    let mut locals = Vec::new();
    editor.rewrite(|code, mut inst| {
        if inst.op() == Op::Variable {
            locals.extend(initialise(code, &mut inst));
        } else if code.at_entry {
            if code.function == main {
                zero_shared(code, &shared, workgroup_size);
                locals.append(&mut privates);
            }
            for variable in std::mem::take(&mut locals) {
                let class = code.class_of(variable).unwrap_or(StorageClass::Function);
                let team =
                    Team { thread: code.uint(0), size: 1, class, access: MemoryAccess::NONE };
                team.zero(code, variable, code.pointee(variable), &mut Vec::new());
            }
        }
        code.push(inst);
    });
}

/// Makes a variable start as zero, unless it starts as something else. Returns its id if that
/// takes code.
fn initialise(editor: &mut Editor, variable: &mut Instruction) -> Option<Word> {
    if variable.operands.len() > 1 && editor.def(variable.word(1)).op() != Op::ConstantNull {
        return None;
    }
    variable.operands.truncate(1);
    let ty = editor.pointee(variable.id());
    if footprint(editor, ty).0 > MAX_INITIALISED_BYTES {
        return Some(variable.id());
    }
    variable.operands.push(Operand::IdRef(editor.null(ty)));
    None
}

fn zero_shared(code: &mut Code<'_>, variables: &[Word], workgroup_size: [u32; 3]) {
    if variables.is_empty() {
        return;
    }
    let mut semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
    let mut access = MemoryAccess::NONE;
    if code
        .module
        .memory_model
        .iter()
        .any(|inst| inst.operands.contains(&MemoryModel::Vulkan.into()))
    {
        semantics |= MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE;
        access = MemoryAccess::NON_PRIVATE_POINTER;
    }
    let size = workgroup_size.into_iter().fold(1, u32::saturating_mul);
    let uint = code.uint_type(32);
    let team = Team {
        thread: code.load_built_in(BuiltIn::LocalInvocationIndex, uint),
        size,
        class: StorageClass::Workgroup,
        access,
    };
    for &variable in variables {
        team.zero(code, variable, code.pointee(variable), &mut Vec::new());
    }
    let scope = Operand::IdScope(code.uint(Scope::Workgroup as u32));
    let semantics = Operand::IdMemorySemantics(code.uint(semantics.bits()));
    code.push(instruction(Op::ControlBarrier, [scope.clone(), scope, semantics]));
}

impl Team {
    /// Zeroes every `ty` that `steps` lead to.
    fn zero(self, code: &mut Code<'_>, variable: Word, ty: Word, steps: &mut Vec<Step>) {
        if !code.contains(ty, &|def| def.op() == Op::TypeArray) {
            return self.zero_leaves(code, variable, ty, steps);
        }
        for (member, part) in (0..).zip(code.parts(ty).collect::<Vec<_>>()) {
            steps.push(match code.def(ty).op() {
                Op::TypeStruct => Step::Member(member),
                // No device has the memory for a length that is cut here.
                _ => Step::EachOf(code.len(ty).map_or(1, |len| len.min(u32::MAX.into()) as u32)),
            });
            self.zero(code, variable, part, steps);
            steps.pop();
        }
    }

    fn zero_leaves(self, code: &mut Code<'_>, variable: Word, ty: Word, steps: &[Step]) {
        let lens = steps.iter().map(|step| if let Step::EachOf(len) = step { *len } else { 1 });
        let count = lens.fold(1, u32::saturating_mul);
        let (uint, bool) = (code.uint_type(32), code.bool_type());
        let store = |code: &mut Code<'_>, first: Word, round: u32| {
            let offset = code.uint(round * self.size);
            let leaf = code.emit(Op::IAdd, uint, &[first, offset]);
            self.store(code, variable, ty, steps, leaf);
        };
        // In a round, each thread zeroes one leaf.
        let rounds = count / self.size;
        let looped = if rounds > UNROLL { rounds - rounds % UNROLL } else { 0 };
        if looped > 0 {
            let range = [0, looped, UNROLL].map(|rounds| code.uint(rounds * self.size));
            code.repeat(range, |code, start| {
                let first = code.emit(Op::IAdd, uint, &[start, self.thread]);
                (0..UNROLL).for_each(|round| store(code, first, round));
            });
        }
        (looped..rounds).for_each(|round| store(code, self.thread, round));
        if count % self.size > 0 {
            let rest = code.uint(count % self.size);
            let takes_part = code.emit(Op::ULessThan, bool, &[self.thread, rest]);
            code.when(takes_part, |code| {
                store(code, self.thread, rounds);
                None
            });
        }
    }

    /// Zeroes the leaf with the number `leaf`, counted with the last array fastest.
    fn store(self, code: &mut Code<'_>, variable: Word, ty: Word, steps: &[Step], mut leaf: Word) {
        let uint = code.uint_type(32);
        let outermost = steps.iter().position(|step| matches!(step, Step::EachOf(_)));
        let mut chain = vec![variable; steps.len() + 1];
        for (position, &step) in steps.iter().enumerate().rev() {
            chain[position + 1] = match step {
                Step::Member(member) => code.uint(member),
                Step::EachOf(_) if Some(position) == outermost => leaf,
                Step::EachOf(len) => {
                    let operands = [leaf, code.uint(len)];
                    leaf = code.emit(Op::UDiv, uint, &operands);
                    code.emit(Op::UMod, uint, &operands)
                }
            };
        }
        let pointer_type = code.pointer_type(self.class, ty);
        let pointer = code.emit(Op::AccessChain, pointer_type, &chain);
        let zero = code.null(ty);
        code.push(instruction(
            Op::Store,
            [Operand::IdRef(pointer), Operand::IdRef(zero), self.access.into()],
        ));
    }
}
