//! What the code does with each global variable, whatever its declaration says.
//!
//! Each access is followed back to the variables that its pointer can come from. A pointer that
//! goes where it cannot be followed, such as into memory, counts as written.

use std::ops::Range;

use rspirv::dr::Instruction;
use rspirv::spirv::{Decoration, Op, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Editor, InstructionExt, Path, Walkable};
use crate::interface::Access;

/// How a variable is used.
#[derive(Debug)]
pub(super) struct Usage {
    pub access: Access,
    /// The bytes of a block that may be touched.
    pub bytes: FxHashSet<Range<u32>>,
}

/// The usage of each variable that is read or written.
pub(super) fn find(editor: &Editor) -> FxHashMap<Word, Usage> {
    let mut pending = Vec::new();
    for inst in editor.code() {
        let pointers = inst.ids().enumerate().filter(|&(_, id)| editor.class_of(id).is_some());
        pending.extend(pointers.map(|(index, id)| (id, access(inst, index))));
    }
    pending.retain(|&(_, access)| access != Access::None);
    let sources = sources(editor);
    let (mut usages, mut seen) = (FxHashMap::<Word, Usage>::default(), FxHashSet::default());
    while let Some((pointer, access)) = pending.pop() {
        if !seen.insert((pointer, access as u8)) {
            continue;
        }
        let path = editor.path(pointer);
        if editor.def(path.root).op() == Op::Variable {
            let usage =
                usages.entry(path.root).or_insert(Usage { access, bytes: FxHashSet::default() });
            usage.access = usage.access.max(access);
            usage.bytes.insert(bytes(editor, &path));
        }
        pending
            .extend(sources.get(&path.root).into_iter().flatten().map(|&source| (source, access)));
    }
    usages
}

/// What `inst` itself does through the pointer that is its `index`th id.
fn access(inst: &Instruction, index: usize) -> Access {
    match (inst.op(), index) {
        (Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::CopyObject, _)
        | (Op::Phi | Op::Select | Op::FunctionCall | Op::ReturnValue, _)
        | (Op::ArrayLength | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff, _) => Access::None,
        (Op::Load | Op::AtomicLoad, _)
        | (Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixLoadTensorNV, _)
        | (Op::CopyMemory, 1) => Access::Read,
        _ => Access::Write,
    }
}

/// For each value that merely passes others on, those others. A function stands for its results.
fn sources(editor: &Editor) -> FxHashMap<Word, Vec<Word>> {
    let functions = &editor.module.functions;
    let parameters: FxHashMap<_, _> =
        functions.iter().map(|f| (f.def_id(), &f.parameters)).collect();
    let mut sources = FxHashMap::<Word, Vec<Word>>::default();
    let mut link = |to, from| sources.entry(to).or_default().push(from);
    for function in functions {
        for inst in function.walk() {
            match inst.op() {
                Op::Phi | Op::Select | Op::PtrAccessChain
                    if editor.class_of(inst.id()).is_some() =>
                {
                    inst.ids()
                        .filter(|&id| editor.class_of(id).is_some())
                        .for_each(|id| link(inst.id(), id));
                }
                Op::ReturnValue => link(function.def_id().unwrap_or(0), inst.word(0)),
                Op::FunctionCall => {
                    link(inst.id(), inst.word(0));
                    let parameters =
                        parameters.get(&Some(inst.word(0))).copied().into_iter().flatten();
                    parameters.zip(inst.ids().skip(1)).for_each(|(to, from)| link(to.id(), from));
                }
                _ => {}
            }
        }
    }
    sources
}

/// The bytes of the innermost struct member that `path` is known to stay in.
fn bytes(editor: &Editor, path: &Path) -> Range<u32> {
    let (mut ty, mut range) = (editor.pointee(path.root), 0..u32::MAX);
    for &index in &path.indices {
        let offset = |member| editor.member_decoration(ty, member as u32, Decoration::Offset);
        let Some(start) = editor.value(index).and_then(offset) else { break };
        let is_offset =
            |note: &&Instruction| note.operands.get(2) == Some(&Decoration::Offset.into());
        let offsets = editor.notes_of(ty).iter().filter(is_offset).map(|note| note.word(3));
        let next = offsets.filter(|&offset| offset > start).min();
        let from_block = |offset| range.start.saturating_add(offset);
        range = from_block(start)..next.map_or(range.end, from_block);
        ty = editor.part(ty, index);
    }
    range
}
