//! Moves the push block, or single members of any block, into storage buffers.
//!
//! Members are found by their bytes and not by their names or numbers: the interface may have been
//! edited, and one of its members can be several of the shader's.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use super::super::{Code, Editor, InstructionExt, entry, id_operands, is_access_chain};
use crate::error::Result;
use crate::interface::{Block, BlockKind, Interface, Member, Variant};

/// A struct member that now lives in a buffer of its own.
struct Moved {
    from: Word,
    /// The members that lead to it from the variable `from`.
    route: Vec<u32>,
    to: Word,
    /// Its number in the block of the variable `to`.
    member: u32,
    ty: Word,
}

pub(super) fn relocate(editor: &mut Editor, interface: &Interface, variant: Variant) -> Result<()> {
    let spill_binding = interface.first_extra_binding();
    let mut binding = spill_binding + u32::from(variant.spill_push);
    let pushes = editor.variables(StorageClass::PushConstant);
    let (mut moved, mut bits) = (Vec::new(), variant.redirected);
    for (index, block) in interface.blocks.iter().enumerate() {
        let variables = match block.kind {
            BlockKind::Uniform => editor.variables_at((interface.buffers.len() + index) as u32),
            BlockKind::Push => pushes.clone(),
        };
        for member in &block.members {
            if bits & 1 == 1 {
                if variables.len() > 1 {
                    return Err(editor.invalid(format!(
                        "`{}` shares its binding with another block, so it cannot come from a \
                         buffer; pass it by value",
                        member.name
                    )));
                }
                for &variable in &variables {
                    moved.extend(declare(editor, variable, block, member, binding));
                }
                binding += 1;
            }
            bits >>= 1;
        }
    }
    if bits != 0 {
        return Err(editor.invalid("a member that it does not have was to come from a buffer"));
    }
    editor.rewrite(|code, inst| redirect(code, &moved, inst));
    let spilled = if variant.spill_push { &pushes[..] } else { &[] };
    for &variable in spilled {
        bind(editor, variable, spill_binding);
    }
    entry::move_to(editor, StorageClass::StorageBuffer, spilled);
    Ok(())
}

fn bind(editor: &mut Editor, variable: Word, binding: u32) {
    super::super::bind(editor, variable, binding);
    editor.decorate(variable, Decoration::NonWritable, None);
}

/// Declares the buffer that holds `member`.
fn declare(
    editor: &mut Editor,
    from: Word,
    block: &Block,
    member: &Member,
    binding: u32,
) -> Vec<Moved> {
    let (mut parent, mut route) = (editor.pointee(from), Vec::new());
    // Steps into a wrapper, unless the one member is all that it wraps.
    if let [inner] = editor.parts(parent).collect::<Vec<_>>()[..]
        && editor.def(inner).op() == Op::TypeStruct
        && editor.member_decoration(parent, 0, Decoration::Offset) == Some(0)
        && (block.members.len() > 1 || member.offset > 0)
    {
        (parent, route) = (inner, vec![0]);
    }
    let parts = (0..).zip(editor.parts(parent)).filter_map(|(index, ty)| {
        let offset = editor.member_decoration(parent, index, Decoration::Offset)?;
        Some((index, ty, offset.checked_sub(member.offset).filter(|&at| at < member.ty.size())?))
    });
    let parts: Vec<(u32, Word, u32)> = parts.collect();
    let types: Vec<Word> = parts.iter().map(|&(_, ty, _)| ty).collect();
    let holder = editor.declare(Op::TypeStruct, None, id_operands(&types));
    editor.decorate(holder, Decoration::Block, None);
    let to = editor.add_variable(StorageClass::StorageBuffer, holder);
    bind(editor, to, binding);
    let mut moved = Vec::new();
    for (new, (old, ty, offset)) in (0..).zip(parts) {
        editor.decorate_member(holder, new, Decoration::Offset, Some(offset));
        for which in [Decoration::MatrixStride, Decoration::RowMajor, Decoration::ColMajor] {
            if let Some(value) = editor.member_decoration(parent, old, which) {
                editor.decorate_member(
                    holder,
                    new,
                    which,
                    (which == Decoration::MatrixStride).then_some(value),
                );
            }
        }
        moved.push(Moved { from, route: [&route[..], &[old]].concat(), to, member: new, ty });
    }
    moved
}

fn redirect(code: &mut Code<'_>, moved: &[Moved], mut inst: Instruction) {
    let is_chain = is_access_chain(inst.op());
    if !is_chain && inst.op() != Op::Load {
        return code.push(inst);
    }
    let mut path = code.path(inst.word(0));
    if is_chain {
        path.indices.extend(inst.ids().skip(1));
    }
    // The moved members that the pointer is inside of, or that are inside what it points to.
    let overlaps = |moved: &&Moved| {
        let mut steps = moved.route.iter().zip(&path.indices);
        moved.from == path.root
            && steps.all(|(&member, &index)| code.value(index) == Some(member.into()))
    };
    let overlapping: Vec<&Moved> = moved.iter().filter(overlaps).collect();
    match overlapping[..] {
        [moved] if is_chain && path.indices.len() >= moved.route.len() => {
            let head = [moved.to, code.uint(moved.member)];
            inst.operands = id_operands(&[&head, &path.indices[moved.route.len()..]].concat());
            code.push(inst);
        }
        [_, ..] if !is_chain => {
            // A load of a whole struct: the moved members replace what it finds.
            let (result, ty, mut value) = (inst.id(), inst.ty(), code.fresh_id());
            inst.result_id = Some(value);
            code.push(inst);
            for moved in overlapping {
                let pointer_type = code.pointer_type(StorageClass::StorageBuffer, moved.ty);
                let chain = [moved.to, code.uint(moved.member)];
                let pointer = code.emit(Op::AccessChain, pointer_type, &chain);
                let mut operands = id_operands(&[code.emit(Op::Load, moved.ty, &[pointer]), value]);
                let route = moved.route.iter().skip(path.indices.len());
                operands.extend(route.copied().map(Operand::LiteralBit32));
                value = code.emit_with(Op::CompositeInsert, ty, operands);
            }
            code.alias(result, value);
        }
        _ => code.push(inst),
    }
}
