//! Takes offsets and strides off the types of local, private and shared variables.
//!
//! Vulkan forbids them there, but naga has one type for all kinds of memory. A type that no buffer
//! holds just loses them. One that a buffer holds too gets a bare twin, which variables then have,
//! and values are converted as they are loaded and stored.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Code, Editor, InstructionExt, id_operands};

fn is_bare_class(operand: &Operand) -> bool {
    use StorageClass::{Function, Private, Workgroup};
    matches!(operand, Operand::StorageClass(Function | Private | Workgroup))
}

fn is_layout(note: &Instruction) -> bool {
    use Decoration::{ArrayStride, Block, ColMajor, MatrixStride, Offset, RowMajor};
    note.operands.iter().any(|operand| {
        matches!(
            operand,
            Operand::Decoration(ArrayStride | Block | ColMajor | MatrixStride | Offset | RowMajor)
        )
    })
}

pub(super) fn unlay(editor: &mut Editor) {
    let globals = std::mem::take(&mut editor.module.types_global_values);
    let pointers = globals.iter().filter(|inst| inst.op() == Op::TypePointer);
    let mut pending: Vec<Word> =
        pointers.filter(|ty| !is_bare_class(&ty.operands[0])).map(|ty| ty.word(1)).collect();
    let mut laid_out = FxHashSet::default();
    while let Some(ty) = pending.pop() {
        if laid_out.insert(ty) {
            pending.extend(editor.parts(ty));
        }
    }
    editor.forget_interned();
    let mut twins = FxHashMap::default();
    for mut inst in globals {
        match inst.op() {
            Op::TypeArray | Op::TypeStruct if !laid_out.contains(&inst.id()) => {
                editor.notes_mut(inst.id()).retain(|note| !is_layout(note));
            }
            Op::TypePointer if is_bare_class(&inst.operands[0]) => {
                inst.operands[1] = Operand::IdRef(twin(editor, &mut twins, inst.word(1)));
            }
            Op::Variable => retype_initialiser(editor, &mut inst),
            _ => {}
        }
        editor.push_global(inst);
    }
    if twins.iter().any(|(ty, twin)| ty != twin) {
        editor.rewrite(convert);
    }
}

/// A type like `ty` with no layout in it: `ty` itself, if it has none.
fn twin(editor: &mut Editor, twins: &mut FxHashMap<Word, Word>, ty: Word) -> Word {
    if !matches!(editor.def(ty).op(), Op::TypeArray | Op::TypeStruct) {
        return ty;
    }
    if let Some(&twin) = twins.get(&ty) {
        return twin;
    }
    let def = editor.def(ty).clone();
    let parts: Vec<Word> = def.ids().map(|part| twin(editor, twins, part)).collect();
    let is_bare = def.ids().eq(parts.iter().copied()) && !editor.notes_of(ty).iter().any(is_layout);
    let twin = if is_bare { ty } else { editor.declare(def.op(), None, id_operands(&parts)) };
    if !is_bare {
        // Older Mesa copies only between structs whose names agree.
        let mut names = editor.notes_of(ty).to_vec();
        names.retain(|note| matches!(note.op(), Op::Name | Op::MemberName));
        names.iter_mut().for_each(|note| note.operands[0] = Operand::IdRef(twin));
        *editor.notes_mut(twin) = names;
    }
    twins.insert(ty, twin);
    twin
}

fn retype_initialiser(editor: &mut Editor, variable: &mut Instruction) {
    if variable.operands.len() > 1 {
        let constant = retype(
            editor,
            variable.word(1),
            editor.pointee(variable.id()),
            &mut FxHashMap::default(),
        );
        variable.operands[1] = Operand::IdRef(constant);
    }
}

/// The constant of type `ty` that equals `constant`.
fn retype(
    editor: &mut Editor,
    constant: Word,
    ty: Word,
    done: &mut FxHashMap<(Word, Word), Word>,
) -> Word {
    let def = editor.def(constant);
    if def.ty() == ty || !matches!(editor.def(ty).op(), Op::TypeArray | Op::TypeStruct) {
        return constant;
    }
    if let Some(&retyped) = done.get(&(constant, ty)) {
        return retyped;
    }
    let (op, parts) = (def.op(), def.ids().collect::<Vec<_>>());
    let types: Vec<Word> = editor.parts(ty).collect();
    let parts = parts.into_iter().zip(types.into_iter().cycle());
    let parts: Vec<Word> = parts.map(|(part, ty)| retype(editor, part, ty, done)).collect();
    let retyped = match op {
        Op::ConstantComposite | Op::SpecConstantComposite => {
            editor.intern(op, Some(ty), id_operands(&parts))
        }
        _ => editor.null(ty),
    };
    done.insert((constant, ty), retyped);
    retyped
}

fn convert(code: &mut Code<'_>, mut inst: Instruction) {
    let held = code.pointee(inst.word(0));
    let differs = |code: &Code<'_>, ty: Word| {
        ty != held && matches!(code.def(held).op(), Op::TypeArray | Op::TypeStruct)
    };
    match inst.op() {
        Op::Variable => retype_initialiser(code, &mut inst),
        Op::Load if differs(code, inst.ty()) => {
            let value = code.emit_with(Op::Load, held, std::mem::take(&mut inst.operands));
            inst.set_op(Op::CopyLogical);
            inst.operands.push(Operand::IdRef(value));
        }
        Op::Store if differs(code, code.type_of(inst.word(1))) => {
            inst.operands[1] = Operand::IdRef(code.emit(Op::CopyLogical, held, &[inst.word(1)]));
        }
        Op::CopyMemory if differs(code, code.pointee(inst.word(1))) => {
            let value = code.emit(Op::Load, code.pointee(inst.word(1)), &[inst.word(1)]);
            let value = code.emit(Op::CopyLogical, held, &[value]);
            return code.effect(Op::Store, &[inst.word(0), value]);
        }

        _ => {}
    }
    code.push(inst);
}
