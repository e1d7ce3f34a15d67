//! A kernel that has no name takes one from where it is compiled.

use std::path::Path;

use volten_compiler::Program;

use super::Kernel;
use crate::error::{Error, Result};
use crate::report::Caller;

/// `plain`, followed by the caller's source location. It may be saved, so it holds no absolute path.
pub(crate) fn name_at_caller(plain: &str, caller: Caller) -> String {
    caller.outside().map_or(plain.to_owned(), |location| {
        let path = Path::new(location.file());
        let file = path.file_name().filter(|_| path.is_absolute()).map_or(path, Path::new);
        format!("{plain} ({}:{})", file.display(), location.line())
    })
}

/// Runs `compile` on that name.
#[track_caller]
pub(super) fn compile(
    compile: impl FnOnce(&str) -> volten_compiler::Result<Program>,
) -> Result<Kernel> {
    const PLAIN: &str = "kernel";
    let caller = Caller::here();
    let name = name_at_caller(PLAIN, caller);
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
