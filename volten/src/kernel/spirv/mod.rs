//! Reading and rewriting SPIR-V.

use rspirv::dr::Module;

use super::Program;
use super::interface::Variant;
use crate::Result;

/// Who answers for a module's memory accesses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Trust {
    /// volten does: it bounds them, and refuses what it cannot bound.
    #[default]
    Harden,
    /// The caller of an `unsafe` constructor does.
    Unchecked,
}

/// The value of a specialisation constant. It converts to the constant's type if it fits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ConstantValue {
    Bool(bool),
    Int(i128),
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

/// Parses a module, in either byte order.
pub(crate) fn parse(words: &[u32]) -> Result<Module> {
    todo!("{words:?}")
}

/// Chooses the entry point, fixes the constants, renumbers the bindings, reflects and hardens.
/// The interface is a complete shader's.
pub(crate) fn prepare(module: Module, options: &Options<'_>) -> Result<Program> {
    todo!("{module:?} {options:?}")
}

/// The code that a driver gets for one variant of a program.
pub(crate) fn lower(program: &Program, variant: Variant) -> Result<Vec<u32>> {
    todo!("{program:?} {variant:?}")
}
