//! Reaches the buffers that no descriptor can cover through their device addresses.
//!
//! [`storage`](super::storage) has guarded each write to them by the array's length, and discards what a
//! load past that finds. This takes the length from a table, and moves each access to a pointer that is
//! computed in 64 bits. That never leaves the array, so loads need no branch and can overlap.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{
    AddressingModel, Capability, Decoration, GlslStd450Op, MemoryAccess, Op, StorageClass, Word,
};

use super::super::harden::at_most;
use super::super::{Code, Editor, InstructionExt, Path, is_access_chain, is_atomic, load};
use super::ADDRESS_ALIGNMENT;
use super::storage::OpenLayout;
use crate::error::Result;

/// One variable of such a buffer.
pub(crate) struct View {
    pub variable: Word,
    array: Option<OpenLayout>,
    /// Private variables for the buffer's address, and for the length of the array, which is not 0.
    address: Word,
    len: Word,
}

/// `binding` is that of the table which [`Variant::addressed`](crate::interface::Variant) describes.
pub(super) fn apply(editor: &mut Editor, addressed: u64, binding: u32) -> Result<()> {
    let buffers = (0..64).filter(|buffer| addressed >> buffer & 1 == 1);
    let of = |(entry, buffer)| editor.variables_at(buffer).into_iter().map(move |it| (entry, it));
    let (entries, variables): (Vec<u32>, Vec<_>) = (0..).zip(buffers).flat_map(of).unzip();
    let views = reach(editor, &variables)?;
    let (table, main) = (editor.add_word_buffer(binding), editor.main());
    editor.decorate(table, Decoration::NonWritable, None);
    editor.rewrite(|code, inst| {
        if code.at_entry && code.function == main {
            for (view, entry) in views.iter().zip(&entries) {
                let words = [0, 1, 2, 3].map(|word| code.load_word(table, 4 * entry + word));
                view.locate(code, words);
            }
        }
        code.push(inst);
    });
    Ok(())
}

/// Moves all accesses to `variables`. The code must [`View::locate`] each before its first.
pub(crate) fn reach(editor: &mut Editor, variables: &[Word]) -> Result<Vec<View>> {
    editor.enable(Capability::Int64);
    editor.enable(Capability::PhysicalStorageBufferAddresses);
    if let Some(model) = &mut editor.module.memory_model {
        model.operands[0] = AddressingModel::PhysicalStorageBuffer64.into();
    }
    let (uint, long, mut refused) = (editor.uint_type(32), editor.uint_type(64), None);
    let view = |&variable| {
        keep_coherence(editor, variable);
        let [address, len] = [long, uint].map(|ty| editor.add_variable(StorageClass::Private, ty));
        View { variable, array: OpenLayout::of(editor, variable), address, len }
    };
    let views: Vec<_> = variables.iter().map(view).collect();

    editor.rewrite(|code, mut inst| {
        let paths = inst.ids().filter(|&id| code.class_of(id).is_some()).map(|id| code.path(id));
        let found = { paths }
            .find_map(|path| Some((views.iter().find(|it| it.variable == path.root)?, path)));
        let Some((view, path)) = found else { return code.push(inst) };
        match inst.op() {
            op if is_access_chain(op) || op == Op::CopyObject => {}
            Op::ArrayLength => {
                let len = load(code, view.len);
                code.alias(inst.id(), len);
            }
            op if is_atomic(op) || matches!(op, Op::Load | Op::Store) => {
                let pointer = view.pointer(code, &path, code.pointee(inst.word(0)));
                inst.operands[0] = Operand::IdRef(pointer);
                if !is_atomic(op) {
                    align(&mut inst, alignment(code, &path));
                }
                code.push(inst);
            }
            _ => refused = Some(inst.class.opname),
        }
    });
    refused.map_or(Ok(views), |name| {
        Err(editor.invalid(format!(
            "its Op{name} cannot take a buffer that is over `max_storage_range`; pass slices"
        )))
    })
}

/// Moves what the variable says of other threads' writes to its type, which a pointer keeps.
fn keep_coherence(editor: &mut Editor, variable: Word) {
    let block = editor.pointee(variable);
    for decoration in [Decoration::Coherent, Decoration::Volatile] {
        if editor.decoration(variable, decoration).is_some() {
            for member in 0..editor.len(block).unwrap_or(0) as u32 {
                editor.decorate_member(block, member, decoration, None);
            }
        }
    }
}

impl View {
    /// Sets its address and its size in bytes, each as two words with the low one first.
    pub(crate) fn locate(&self, code: &mut Code<'_>, words: [Word; 4]) {
        let (uint, long) = (code.uint_type(32), code.uint_type(64));
        let [address, bytes] = [0, 2].map(|first| {
            let pair = code.vector_type(uint, 2);
            let pair = code.emit(Op::CompositeConstruct, pair, &words[first..first + 2]);
            code.emit(Op::Bitcast, long, &[pair])
        });
        code.effect(Op::Store, &[self.address, address]);
        let Some(OpenLayout { start, stride, .. }) = self.array else { return };
        let [start, stride] = [start, stride].map(|it| code.constant(long, it));
        let end = code.glsl(GlslStd450Op::UMax, long, &[bytes, start]);
        let bytes = code.emit(Op::ISub, long, &[end, start]);
        let len = code.emit(Op::UDiv, long, &[bytes, stride]);
        let len = at_most(code, len, u32::MAX);
        code.effect(Op::Store, &[self.len, len]);
    }

    /// A pointer to the `ty` at `path`. It treats the element as the first of a buffer that starts
    /// later, so the chain keeps every stride and offset of the type.
    fn pointer(&self, code: &mut Code<'_>, path: &Path, ty: Word) -> Word {
        let (long, mut indices) = (code.uint_type(64), path.indices.clone());
        let mut address = load(code, self.address);
        if let (Some(array), [member, index, ..]) = (self.array, &mut indices[..])
            && code.value(*member) == Some(array.member.into())
        {
            let (uint, one, len) = (code.uint_type(32), code.uint(1), load(code, self.len));
            let (short, last) =
                (at_most(code, *index, u32::MAX), code.emit(Op::ISub, uint, &[len, one]));
            let short = code.glsl(GlslStd450Op::UMin, uint, &[short, last]);
            let stride = code.constant(long, array.stride);
            let wide = code.emit(Op::UConvert, long, &[short]);
            let offset = code.emit(Op::IMul, long, &[wide, stride]);
            (address, *index) = (code.emit(Op::IAdd, long, &[address, offset]), code.uint(0));
        }
        let [block, part] = [code.pointee(self.variable), ty]
            .map(|ty| code.pointer_type(StorageClass::PhysicalStorageBuffer, ty));
        indices.insert(0, code.emit(Op::ConvertUToPtr, block, &[address]));
        code.emit(Op::AccessChain, part, &indices)
    }
}

/// The largest power of two that is sure to divide the address of what `path` leads to.
fn alignment(editor: &Editor, path: &Path) -> u32 {
    let (mut ty, mut steps) = (editor.pointee(path.root), ADDRESS_ALIGNMENT as u32);
    for &index in &path.indices {
        let member = editor.value(index).unwrap_or(0) as u32;
        let step = match editor.def(ty).op() {
            Op::TypeStruct => editor.member_decoration(ty, member, Decoration::Offset),
            Op::TypeArray | Op::TypeRuntimeArray => editor.decoration(ty, Decoration::ArrayStride),
            _ => editor.width(ty).map(|bits| bits / 8),
        };
        (steps, ty) = (steps | step.unwrap_or(1), editor.part(ty, index));
    }
    1 << steps.trailing_zeros()
}

/// States the alignment of a load or a store, unless it has one.
fn align(inst: &mut Instruction, bytes: u32) {
    let at = 1 + usize::from(inst.op() == Op::Store);
    if inst.operands.len() == at {
        inst.operands.push(MemoryAccess::NONE.into());
    }
    if let Some(Operand::MemoryAccess(access)) = inst.operands.get_mut(at)
        && !access.contains(MemoryAccess::ALIGNED)
    {
        *access |= MemoryAccess::ALIGNED;
        inst.operands.insert(at + 1, Operand::LiteralBit32(bytes));
    }
}
