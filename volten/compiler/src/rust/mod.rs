//! The Rust front end.
//!
//! volten's macros leave each function's [`syntax`] as constant data, and have rustc fill in its
//! [`Site`]s: the few facts that need types, such as which function a call means. Lowering then runs
//! the tree on symbolic values and inlines every call, so no other type has to be known or declared.

mod element;
mod linked;
mod lower;
mod signature;
mod sites;
pub mod syntax;

pub use element::Element;
pub use linked::Linked;
pub use signature::{Kernel, Parameter, Returns, Variation};
pub use sites::{Constant, Definition, Instance, Operation, Site, TypeName};

use crate::error::Result;
use crate::link::Hook;
use crate::program::Program;

impl Kernel {
    /// Compiles it. With the program comes the name of each argument, in the order of the parameters,
    /// and then that of the result; and a hook for each buffer of items that are loaded about once.
    ///
    /// # Errors
    ///
    /// If the code cannot run on any device, or is over a limit.
    pub fn compile(self) -> Result<(Program, Vec<String>, Vec<Hook>)> {
        lower::compile(self)
    }
}
