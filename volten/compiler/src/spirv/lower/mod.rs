//! From a program to the code for one device and one way of calling it.

pub(crate) mod addresses;
mod blocks;
mod gate;
mod loops;
mod opaque;
mod probes;
mod record;
mod storage;
mod tables;
mod unmark;
mod window;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Op, StorageClass};

use super::debug_buffer::Site;
use super::marks::{self, Mark};
use super::{Code, Editor, InstructionExt, features, id_operands, is_access_chain, parse};
use crate::error::Result;
use crate::interface::{Probes, Variant};
use crate::program::Program;

/// The largest storage binding in which an out-of-bounds index cannot land, on a device with
/// robustBufferAccess2. Such an index is moved to the gap between this and 4 GiB.
pub const MAX_BINDING_BYTES: u64 = (1 << 32) - (64 << 10);

/// The multiple of bytes at which a buffer of [`Variant::addressed`] starts.
pub const ADDRESS_ALIGNMENT: u64 = 16;

impl Program {
    /// The SPIR-V that a driver gets for one variant. `register` numbers each site at which the
    /// code writes to the [debug buffer](crate::debug_buffer).
    ///
    /// # Errors
    ///
    /// If the program came from bytes whose code is damaged.
    pub fn lower(
        &self,
        variant: Variant,
        register: &mut dyn FnMut(Site) -> u32,
    ) -> Result<Vec<u32>> {
        Ok(self.lowered(variant, register)?.assemble())
    }

    /// As [`Self::lower`], but it also returns the constant tables of over `most_kept` words. If there
    /// are any, the code reads them from a storage buffer that follows all its other bindings.
    ///
    /// # Errors
    ///
    /// If the program came from bytes whose code is damaged.
    pub fn lower_with_table_buffer(
        &self,
        variant: Variant,
        most_kept: u32,
        register: &mut dyn FnMut(Site) -> u32,
    ) -> Result<(Vec<u32>, Vec<u32>)> {
        let mut editor = self.lowered(variant, register)?;
        let binding = self.interface.first_extra_binding() + variant.extra_bindings();
        let tables = tables::move_to_buffer(&mut editor, most_kept, binding);
        Ok((editor.assemble(), tables))
    }

    fn without_copies(&self) -> Result<Editor> {
        let mut editor = Editor::new(parse(&self.spirv)?, &self.name);
        if editor.code().any(is_plain_copy) {
            editor.rewrite(split_copy);
        }
        Ok(editor)
    }

    /// Its code with all blocks in storage buffers, and guarded for [`addresses::reach`] to take every buffer.
    /// `redirected` is as in a [`Variant`].
    pub(crate) fn for_addresses(&self, redirected: u64) -> Result<Editor> {
        let mut editor = self.without_copies()?;
        let variant = Variant { addressed: !0, spill_push: true, redirected, ..Variant::default() };
        storage::bound(&mut editor, variant);
        blocks::relocate(&mut editor, &self.interface, variant)?;
        let uniforms = editor.variables(StorageClass::Uniform);
        super::move_to(&mut editor, StorageClass::StorageBuffer, &uniforms);
        editor.prune();
        Ok(editor)
    }

    fn lowered(&self, variant: Variant, register: &mut dyn FnMut(Site) -> u32) -> Result<Editor> {
        let mut editor = self.without_copies()?;
        if editor.code().any(|inst| inst.op() == Op::Transpose) {
            editor.rewrite(spell_out_transpose);
        }
        let wanted = variant.probes;
        unmark::unmark(&mut editor, |mark| match mark {
            Mark::Log(_) | Mark::Print(_) => !wanted.logs,
            Mark::Assert(_) => !wanted.checks,
            Mark::TooManyThreads => !wanted.errors,
            _ => !wanted.any(),
        });
        loops::bound(&mut editor);
        if wanted.any() {
            probes::insert(&mut editor, self, variant, register);
        }
        let debug_binding = self.interface.first_extra_binding() + variant.extra_bindings()
            - u32::from(wanted.any());
        if variant.windowed {
            let binding = debug_binding - 1 - u32::from(variant.gated);
            window::apply(&mut editor, binding, self.interface.workgroup_size);
        }
        if variant.gated {
            gate::apply(&mut editor, debug_binding - 1);
        }
        if variant.trusts_loads && !wanted.checks {
            editor.rewrite(trust_load);
        }
        let clamps = storage::bound(&mut editor, variant);
        loops::version(&mut editor, &clamps);
        if variant.spill_push || variant.redirected != 0 {
            blocks::relocate(&mut editor, &self.interface, variant)?;
            // Narrow numbers need another capability in their new place.
            editor.prune();
            features::settle(&mut editor)?;
        }
        if variant.addressed != 0 {
            let before = u32::from(variant.spill_push) + variant.redirected.count_ones();
            let table = self.interface.first_extra_binding() + before;
            addresses::apply(&mut editor, variant.addressed, table)?;
        }
        opaque::keep_rounding(&mut editor);
        opaque::hide_patterns(&mut editor);
        editor.rewrite(start_chain_at_variable);
        Ok(editor)
    }

    /// What its code can record.
    pub fn probes(&self) -> Probes {
        marks::probes(&self.spirv)
    }

    /// A Rust literal that is an `f64` though no suffix says so, with its source location.
    pub fn f64_literal(&self) -> Option<String> {
        let editor = Editor::new(parse(&self.spirv).ok()?, &self.name);
        editor.module.types_global_values.iter().find_map(|it| match editor.mark_of(it.id())? {
            Mark::Literal(text) => Some(text.to_owned()),
            _ => None,
        })
    }
}

/// Takes a pixel that is loaded to be inside its image, which leaves the driver a size query to drop.
fn trust_load(code: &mut Code<'_>, inst: Instruction) {
    if inst.op() == Op::All && code.mark_of(inst.id()) == Some(Mark::Pixel { writes: false }) {
        let always = code.intern(Op::ConstantTrue, Some(inst.ty()), []);
        return code.alias(inst.id(), always);
    }
    code.push(inst);
}

fn is_plain_copy(inst: &Instruction) -> bool {
    inst.op() == Op::CopyMemory && inst.operands.len() == 2
}

/// Turns a copy into a load and a store, which the passes treat apart.
fn split_copy(code: &mut Code<'_>, inst: Instruction) {
    if !is_plain_copy(&inst) {
        return code.push(inst);
    }
    let value = code.emit(Op::Load, code.pointee(inst.word(1)), &[inst.word(1)]);
    code.effect(Op::Store, &[inst.word(0), value]);
}

/// Builds a transposed matrix from its elements. Mesa 22.3 crashes on a product of two that it has
/// transposed itself, unless they are square.
fn spell_out_transpose(code: &mut Code<'_>, mut inst: Instruction) {
    if inst.op() == Op::Transpose {
        let (source, column) = (inst.word(0), code.def(inst.ty()).word(0));
        let (scalar, columns, rows) =
            (code.def(column).word(0), code.def(inst.ty()).word(1), code.def(column).word(1));
        // Damaged code may claim any size.
        let [columns, rows] = [columns, rows].map(|len| 0..len.min(4));
        let gather = |at| {
            let element = |row| {
                let [row, at] = [row, at].map(Operand::LiteralBit32);
                code.emit_with(Op::CompositeExtract, scalar, [Operand::IdRef(source), row, at])
            };
            let elements: Vec<_> = rows.clone().map(element).collect();
            code.emit(Op::CompositeConstruct, column, &elements)
        };
        inst.operands = id_operands(&columns.map(gather).collect::<Vec<_>>());
        inst.set_op(Op::CompositeConstruct);
    }
    code.push(inst);
}

/// Joins a chain of access chains into a buffer into one. Older validation layers follow only one
/// step from a store to its variable, and would take the buffer for read-only and miss its hazards.
fn start_chain_at_variable(code: &mut Code<'_>, mut inst: Instruction) {
    if is_access_chain(inst.op())
        && code.class_of(inst.word(0)) == Some(StorageClass::StorageBuffer)
    {
        let base = code.path(inst.word(0));
        let before = id_operands(&[&[base.root], &base.indices[..]].concat());
        inst.operands.splice(..1, before);
    }
    code.push(inst);
}
