//! A kernel that has no name takes one from where it is compiled.

use volten_compiler::Program;

use super::Kernel;
use crate::error::{Error, Result};
use crate::report::Caller;

/// Runs `compile` on such a name.
#[track_caller]
pub(super) fn compile(
    compile: impl FnOnce(&str) -> volten_compiler::Result<Program>,
) -> Result<Kernel> {
    const PLAIN: &str = "kernel";
    let caller = Caller::here();
    let name = caller.name(PLAIN);
    compile(&name).map(Kernel::new).map_err(|error| {
        let mut error = Error::from_compiler(error).or_at(caller);
        // The message puts the shader's own line number after this name, so it drops the Rust one.
        if let Error::Compile { file, .. } = &mut error
            && *file == name
        {
            *file = PLAIN.to_owned();
        }
        error
    })
}
