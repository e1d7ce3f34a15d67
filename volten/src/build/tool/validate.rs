//! Runs spirv-val on the code that a driver would get.

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use volten_compiler;
use volten_compiler::Program;
use volten_compiler::interface::Variant;
use volten_types::Feature;

use super::io_error;
use crate::error::{Error, Result};
use crate::report::Caller;

/// When a build checks its output with `spirv-val`, from SPIRV-Tools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SpirvVal {
    /// On each kernel that is compiled, if the program is on the `PATH`.
    #[default]
    IfInstalled,
    /// On every kernel, changed or not. It is an error if the program is missing.
    Required,
    /// Never. Use it for a shader that is newer than the installed program.
    Off,
}

impl SpirvVal {
    /// Checks a program, for devices with and without robust buffer access.
    pub(super) fn check(self, program: &Program, is_new: bool) -> Result<()> {
        if self == Self::Off || (self == Self::IfInstalled && !is_new) {
            return Ok(());
        }
        for guard_storage in [false, true] {
            let mut variant = Variant::default();
            variant.guard_storage = guard_storage;
            let words = program.lower(variant, &mut |_| 0).map_err(Error::from_compiler)?;
            let reason = match complaint(program, &words) {
                Ok(None) => continue,
                Ok(Some(complaint)) => format!(
                    "spirv-val rejects `{}`: {complaint}\nIf the shader is newer than spirv-val, \
                     update SPIRV-Tools or turn the check off",
                    program.name()
                ),
                Err(error) if error.kind() != ErrorKind::NotFound => {
                    return Err(io_error(Path::new("spirv-val"))(error));
                }
                Err(_) if self == Self::IfInstalled => break,
                Err(_) => "spirv-val is required and is not on the PATH; install SPIRV-Tools \
                           (`spirv-tools` on Debian and Ubuntu)"
                    .to_owned(),
            };
            return Err(Error::Build { reason, at: Caller::default() });
        }
        Ok(())
    }
}

fn complaint(program: &Program, words: &[u32]) -> std::io::Result<Option<String>> {
    let mut command = Command::new("spirv-val");
    let is_late = program.interface().features.contains(Feature::CooperativeMatrixNv2);
    let vulkan = if is_late { "vulkan1.3" } else { "vulkan1.2" };
    command.args(["--target-env", vulkan, "--uniform-buffer-standard-layout"]);
    if program.interface().features.contains(Feature::ScalarBlockLayout) {
        command.arg("--scalar-block-layout");
    }
    command.arg("-").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn()?;
    // It reads all of its input before it writes. If it stops early, its own message says why.
    let written = child.stdin.take().map(|mut input| input.write_all(bytemuck::cast_slice(words)));
    let output = child.wait_with_output()?;
    if output.status.success() {
        return written.transpose().map(|_| None);
    }
    Ok(Some(String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).trim().to_owned()))
}
