//! The buffers and the scalars of a linked kernel, laid out as the host has them.
//!
//! A value that is copied whole is stored as a flat struct of its numbers, each at the host's
//! offset. That takes any layout with no device feature. Between that form and a function's own type, a
//! value travels as the list of its numbers, in the order of their declaration.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Decoration, Op, StorageClass, Word};
use volten_types::Scalar;
use volten_types::sort::sort_by;

use crate::interface::{Access, Member, Role, Source, Storage};
use crate::spirv::{self, Code, Editor, id_operands, instruction};
use crate::types::Type;

/// The offset and the type of each number in `ty`.
pub(crate) fn numbers(ty: &Type) -> Vec<(u32, Scalar)> {
    let row =
        |start, len, scalar: Scalar| (0..len).map(move |i| (start + i * scalar.size(), scalar));
    let shifted = |by, ty| numbers(ty).into_iter().map(move |(at, scalar)| (at + by, scalar));
    match *ty {
        Type::Scalar(scalar) => vec![(0, scalar)],
        Type::Vector { scalar, len } => row(0, len, scalar).collect(),
        Type::Matrix { scalar, columns, rows, stride, .. } => {
            (0..columns).flat_map(|column| row(column * stride, rows, scalar)).collect()
        }
        Type::Array { ref element, len, stride } => {
            (0..len.unwrap_or(0)).flat_map(|index| shifted(index * stride, element)).collect()
        }
        Type::Struct { ref fields, .. } => {
            fields.iter().flat_map(|field| shifted(field.offset, &field.ty)).collect()
        }
    }
}

/// The numbers of a value.
pub(crate) fn take_apart(code: &mut Code<'_>, value: Word) -> Vec<Word> {
    let parts = parts(code, code.type_of(value));
    if parts.is_empty() {
        return vec![value];
    }
    let extract = |(index, ty)| {
        let operands = [Operand::IdRef(value), Operand::LiteralBit32(index)];
        let part = code.emit_with(Op::CompositeExtract, ty, operands);
        take_apart(code, part)
    };
    (0..).zip(parts).flat_map(extract).collect()
}

/// A value of type `ty` made of `numbers`, and of zeros when they run out.
pub(super) fn put_together(
    code: &mut Code<'_>,
    ty: Word,
    numbers: &mut impl Iterator<Item = Word>,
) -> Word {
    let parts = parts(code, ty);
    if parts.is_empty() {
        return numbers.next().unwrap_or_else(|| code.null(ty));
    }
    let parts: Vec<_> = parts.into_iter().map(|part| put_together(code, part, numbers)).collect();
    code.emit(Op::CompositeConstruct, ty, &parts)
}

/// The type of each member, element or column of `ty`.
pub(crate) fn parts(editor: &Editor, ty: Word) -> Vec<Word> {
    let parts: Vec<_> = editor.parts(ty).collect();
    parts.into_iter().cycle().take(editor.len(ty).unwrap_or(0) as usize).collect()
}

/// Declares and binds a variable for a buffer whose elements are copied whole, `lanes` at a time, or
/// that nothing uses.
pub(crate) fn declare_buffer(
    editor: &mut Editor,
    index: usize,
    buffer: &Storage,
    lanes: u32,
) -> Word {
    let (mut contents, stride) = match (&buffer.ty, buffer.role) {
        (Type::Array { element, stride, .. }, Role::Each | Role::Result) => {
            let group = Type::Array { element: element.clone(), len: Some(lanes), stride: *stride };
            (numbers(&group), lanes * stride)
        }
        _ => (vec![(0, Scalar::U32)], 4),
    };
    if buffer.role == Role::Result {
        contents.extend(gaps(&contents, stride));
    }
    let element = flat_type(editor, &contents, 1 << stride.trailing_zeros());
    let array = editor.declare(Op::TypeRuntimeArray, None, id_operands(&[element]));
    editor.decorate(array, Decoration::ArrayStride, Some(stride));
    let block = struct_type(editor, &[(0, array)]);
    editor.decorate(block, Decoration::Block, None);
    let variable = editor.add_variable(StorageClass::StorageBuffer, block);
    bind(editor, variable, index, buffer);
    variable
}

/// Binds `variable` as the buffer of this index.
pub(super) fn bind(editor: &mut Editor, variable: Word, index: usize, buffer: &Storage) {
    spirv::bind(editor, variable, index as u32);
    // What a call writes overlaps no other binding.
    editor.undecorate(variable, Decoration::Aliased);
    editor.decorate(variable, Decoration::Restrict, None);
    if buffer.access != Access::Write {
        editor.decorate(variable, Decoration::NonWritable, None);
    }
}

/// Declares a push block or a uniform block of these members, in this order.
pub(super) fn declare_block(
    editor: &mut Editor,
    class: StorageClass,
    wanted: Vec<(String, Type, Source)>,
) -> (Word, Vec<Member>) {
    let (mut end, mut fields, mut members) = (0u32, Vec::new(), Vec::new());
    for (name, ty, source) in wanted {
        let contents = numbers(&ty);
        let alignment = contents.iter().map(|(_, scalar)| scalar.size()).fold(4, u32::max);
        let offset = end.next_multiple_of(alignment);
        end = (offset + ty.size()).next_multiple_of(alignment);
        fields.push((offset, flat_type(editor, &contents, 1)));
        members.push(Member { name, offset, ty, source, required: true });
    }
    let block = struct_type(editor, &fields);
    editor.decorate(block, Decoration::Block, None);
    (editor.add_variable(class, block), members)
}

/// Numbers that cover the bytes of an element that `contents` leave out, such as the last four of
/// glam's `Vec3A`. A result starts as other buffers' old bytes, so these are written too.
fn gaps(contents: &[(u32, Scalar)], size: u32) -> Vec<(u32, Scalar)> {
    let mut used: Vec<_> = contents.iter().map(|&(at, scalar)| (at, scalar.size())).collect();
    sort_by(&mut used, Ord::cmp);
    let (mut at, mut gaps) = (0, Vec::new());
    for (start, len) in used.into_iter().chain([(size, 0)]) {
        while at < start {
            let is_word = (at | size).is_multiple_of(4) && at + 4 <= start;
            let scalar = if is_word { Scalar::U32 } else { Scalar::U8 };
            gaps.push((at, scalar));
            at += scalar.size();
        }
        at = start + len;
    }
    gaps
}

/// A type that has `contents`. Where its `alignment` allows, it joins numbers into vectors, which a
/// device moves at once.
fn flat_type(editor: &mut Editor, contents: &[(u32, Scalar)], alignment: u32) -> Word {
    let (mut rest, mut members) = (contents, Vec::new());
    while let &[(offset, scalar), ..] = rest {
        let is_vector = |&len: &u32| {
            let bytes = len * scalar.size();
            let run = (0..len).map(|index| (offset + index * scalar.size(), scalar));
            bytes <= alignment.min(16)
                && offset.is_multiple_of(bytes)
                && rest.iter().copied().take(len as usize).eq(run)
        };
        let len = [4, 2].into_iter().find(is_vector).unwrap_or(1);
        let ty = scalar_type(editor, scalar);
        members.push((offset, if len == 1 { ty } else { editor.vector_type(ty, len) }));
        rest = &rest[len as usize..];
    }
    match members[..] {
        [(0, only)] => only,
        _ => struct_type(editor, &members),
    }
}

/// A struct of members, each an offset and a type.
fn struct_type(editor: &mut Editor, members: &[(u32, Word)]) -> Word {
    let types: Vec<_> = members.iter().map(|&(_, ty)| ty).collect();
    let ty = editor.declare(Op::TypeStruct, None, id_operands(&types));
    let offsets = (0..).zip(members).map(|(index, &(offset, _))| {
        let [index, offset] = [index, offset].map(Operand::LiteralBit32);
        instruction(
            Op::MemberDecorate,
            [Operand::IdRef(ty), index, Decoration::Offset.into(), offset],
        )
    });
    editor.notes_mut(ty).extend(offsets);
    ty
}

pub(crate) fn scalar_type(editor: &mut Editor, scalar: Scalar) -> Word {
    let capability = match scalar {
        Scalar::U8 | Scalar::I8 => Capability::Int8,
        Scalar::U16 | Scalar::I16 => Capability::Int16,
        Scalar::F16 => Capability::Float16,
        // `prepare` finds what the other types need, and what it takes to store these.
        _ => Capability::Shader,
    };
    editor.enable(capability);
    let width = Operand::LiteralBit32(scalar.size() * 8);
    match scalar {
        Scalar::F16 | Scalar::F32 | Scalar::F64 => editor.intern(Op::TypeFloat, None, [width]),
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => {
            editor.intern(Op::TypeInt, None, [width, Operand::LiteralBit32(1)])
        }
        _ => editor.uint_type(scalar.size() * 8),
    }
}

/// A pointer to what `indices` select in the block `variable`.
pub(crate) fn pointer(code: &mut Code<'_>, variable: Word, indices: &[Word]) -> Word {
    let class = code.class_of(variable).unwrap_or(StorageClass::StorageBuffer);
    let ty = indices.iter().fold(code.pointee(variable), |ty, &index| code.part(ty, index));
    let ty = code.pointer_type(class, ty);
    code.emit(Op::AccessChain, ty, &[&[variable], indices].concat())
}

/// Stores the value that is made of `numbers`.
pub(crate) fn store(code: &mut Code<'_>, pointer: Word, numbers: &[Word]) {
    let ty = code.pointee(pointer);
    let value = put_together(code, ty, &mut numbers.iter().copied());
    code.effect(Op::Store, &[pointer, value]);
}
