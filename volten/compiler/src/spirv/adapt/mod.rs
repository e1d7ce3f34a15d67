//! Changes that let a program run on a device that is smaller, than it assumes, or that misreports
//! its subgroup size. Each keeps what a call binds and how its threads become workgroups.

mod fold;
mod subgroups;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Op, StorageClass, Word};

pub(crate) use self::fold::{initialised_state, thread_ids};
use super::{Code, Editor, InstructionExt, id_operands};

/// Makes all loads of a built-in read a new private variable instead, and returns that variable. It
/// returns `None` if the module has no such built-in.
fn shadow(editor: &mut Editor, which: BuiltIn) -> Option<Word> {
    let built_in = editor.built_in(which)?;
    let variable = editor.add_variable(StorageClass::Private, editor.pointee(built_in));
    editor.rewrite(|code, inst| {
        let source = match inst.op() {
            Op::Load => 0,
            Op::CopyMemory => 1,
            _ => return code.push(inst),
        };
        let path = code.path(inst.word(source));
        if path.root != built_in {
            return code.push(inst);
        }
        let part = code.pointee(inst.word(source));
        let ty = code.pointer_type(StorageClass::Private, part);
        let pointer = code.emit(Op::AccessChain, ty, &[&[variable], &path.indices[..]].concat());
        // Memory operands are dropped: an input may be volatile, and its shadow is not.
        let mut ids: Vec<_> = inst.ids().take(source).collect();
        ids.push(pointer);
        code.push(Instruction { operands: id_operands(&ids), ..inst });
    });
    Some(variable)
}

/// Stores unsigned numbers in a shadow, which may be signed.
fn set(code: &mut Code<'_>, shadow: Word, mut value: Word) {
    let ty = code.pointee(shadow);
    if code.type_of(value) != ty {
        value = code.emit(Op::Bitcast, ty, &[value]);
    }
    code.effect(Op::Store, &[shadow, value]);
}

/// Loads a built-in of three numbers, as unsigned ones.
fn load_axes(code: &mut Code<'_>, which: BuiltIn) -> [Word; 3] {
    let uint = code.uint_type(32);
    let ty = code.vector_type(uint, 3);
    let value = code.load_built_in(which, ty);
    [0, 1, 2].map(|axis| {
        let operands = [Operand::IdRef(value), Operand::LiteralBit32(axis)];
        code.emit_with(Op::CompositeExtract, uint, operands)
    })
}
