//! Reading and rewriting SPIR-V.
//!
//! [`parse()`] checks a module's structure, so that no later pass can panic or loop on it, but does
//! not validate it: that is the compiler's job, or the promise of an `unsafe` caller. [`prepare`]
//! brings every module to one form: SPIR-V 1.5, one entry point, storage buffers in the
//! `StorageBuffer` class, and nothing that the entry point does not reach. So a binding that the
//! code never mentions is in the interface but has no variable. Passes are written on [`Editor`].

mod adapt;
mod bindings;
mod code;
pub(crate) mod conceal;
mod constants;
pub mod debug_buffer;
mod editor;
mod entry;
pub(crate) mod features;
mod harden;
pub(crate) mod images;
mod instruction;
mod layout;
pub(crate) mod lower;
pub(crate) mod marks;
#[cfg(feature = "wgsl")]
mod mend;
mod overwrite;
mod parse;
pub(crate) mod printf;
mod query;
pub(crate) mod tables;
mod typecheck;
mod unlay;
mod usage;

use rspirv::dr::Module;

use crate::error::Result;
use crate::interface::{BlockKind, Grid, Interface};
use crate::program::Program;

pub(crate) use self::adapt::{initialised_state, thread_ids};
pub(crate) use self::bindings::bind;
pub(crate) use self::code::{Code, load, when};
pub(crate) use self::editor::Editor;
pub(crate) use self::entry::move_to;
pub(crate) use self::instruction::{
    InstructionExt, Walk, Walkable, id_operands, instruction, split_words,
};
pub(crate) use self::layout::shared_bytes;
pub use self::lower::{ADDRESS_ALIGNMENT, MAX_BINDING_BYTES};
#[cfg(feature = "wgsl")]
pub(crate) use self::mend::mend_naga;
#[cfg(feature = "glsl")]
pub(crate) use self::parse::INTRINSICS;
pub(crate) use self::parse::parse;
pub(crate) use self::query::{Path, is_access_chain, is_atomic, is_collective};

/// Who answers for a module's memory accesses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Trust {
    /// volten does: it bounds them, and refuses what it cannot bound.
    #[default]
    Harden,
    /// The caller of an `unsafe` constructor does.
    Unchecked,
}

/// The value of a specialisation constant. It converts to the constant's type if it fits.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ConstantValue {
    /// A truth value.
    Bool(bool),
    /// An integer, which may also stand for a float.
    Int(i128),
    /// A float.
    Float(f64),
}

/// What [`prepare`] is to make of a module.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options<'a> {
    pub name: &'a str,
    /// `None` takes the only compute entry point, else the one named `main`.
    pub entry_point: Option<&'a str>,
    /// Specialisation constants, each by its name or by its id in decimal.
    pub constants: &'a [(String, ConstantValue)],
    pub trust: Trust,
}

/// Chooses the entry point, fixes the constants, renumbers the bindings, reflects and hardens.
/// The interface is a complete shader's.
pub(crate) fn prepare(module: Module, options: &Options<'_>) -> Result<Program> {
    let mut editor = Editor::new(module, options.name);
    if options.trust == Trust::Harden {
        harden::check_source(&editor)?;
    }
    entry::choose(&mut editor, options.entry_point)?;
    printf::to_marks(&mut editor)?;
    constants::freeze(&mut editor, options.constants)?;
    let workgroup_size = entry::fix_workgroup_size(&mut editor)?;
    entry::modernise(&mut editor);
    let (buffers, blocks) = bindings::flatten(&mut editor)?;
    let uniforms = blocks.iter().filter(|block| block.kind == BlockKind::Uniform).count();
    let (images, samplers) = images::flatten(&mut editor, (buffers.len() + uniforms) as u32)?;
    images::combine_at_use(&mut editor);
    editor.prune();
    tables::share(&mut editor, &[]);
    unlay::unlay(&mut editor);
    let mut features = features::settle(&mut editor)?;
    if options.trust == Trust::Harden {
        harden::harden(&mut editor, workgroup_size, &mut features)?;
        typecheck::check(&editor)?;
    } else {
        editor.trust_loops();
    }
    let interface = Interface {
        buffers,
        blocks,
        images,
        samplers,
        workgroup_size,
        shared_bytes: layout::shared_bytes(&editor),
        features,
        grid: Grid::Unguarded,
        threads: None,
    };
    Ok(Program {
        name: options.name.to_owned(),
        spirv: editor.assemble(),
        interface,
        linkage: None,
    })
}

#[cfg(test)]
#[cfg(all(feature = "wgsl", feature = "glsl"))]
mod tests;
