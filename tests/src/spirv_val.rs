//! Checks a program's code with spirv-val.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use volten_compiler::Program;
use volten_compiler::interface::Variant;

/// Checks what a driver gets with robustBufferAccess2, and without.
///
/// # Errors
///
/// If the program cannot be lowered, or spirv-val rejects it.
///
/// # Panics
///
/// If `spirv-val` is not on the `PATH`.
pub fn spirv_val(program: &Program) -> Result<()> {
    for guard_storage in [false, true] {
        let mut variant = Variant::default();
        variant.guard_storage = guard_storage;
        validate(&program.lower(variant, &mut |_| 0)?)?;
    }
    Ok(())
}

fn validate(words: &[u32]) -> Result<()> {
    let mut child = Command::new("spirv-val")
        .args(["--target-env", "vulkan1.2", "-"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("this test needs `spirv-val` on the PATH: {error}"));
    let input = child.stdin.as_mut().expect("it is piped");
    input.write_all(bytemuck::cast_slice(words)).expect("spirv-val reads all its input");
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "spirv-val: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}
