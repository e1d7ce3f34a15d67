//! Runs a shader whose code has passed spirv-val.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use volten::{Gpu, Kernel, args};
use volten_compiler::interface::Variant;
use volten_compiler::{Code, Shader, Syntax};

use crate::shaders::Language;

/// The first `len` words that one thread of `source` writes to `outputs`, given `inputs`.
pub(super) fn run(
    gpu: &Gpu,
    language: Language,
    source: &str,
    inputs: &[u32],
    len: usize,
) -> Result<Vec<u32>> {
    let code = Code::Text(language.pick(Syntax::Wgsl, Syntax::Glsl), source.to_owned());
    let program = Shader::new(code).read("program")?.compile(None)?;
    // What a driver gets with robustBufferAccess2, and without.
    for guard_storage in [false, true] {
        let mut variant = Variant::default();
        variant.guard_storage = guard_storage;
        validate(&program.lower(variant, &mut |_| 0)?)?;
    }
    // SAFETY: the bytes are those of a program that was just compiled and hardened.
    let kernel = unsafe { Kernel::from_bytes(&program.to_bytes()) }?;
    let (inputs, mut outputs) = (gpu.upload(inputs)?, gpu.upload(&vec![0xdead_beef_u32; len])?);
    gpu.run(&kernel, args! { inputs: &inputs, outputs: &mut outputs }.groups([1, 1, 1]))?;
    Ok(outputs.read()?)
}

fn validate(words: &[u32]) -> Result<()> {
    let mut child = Command::new("spirv-val")
        .args(["--target-env", "vulkan1.2", "-"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("this test needs `spirv-val` on the PATH: {error}"));
    child.stdin.take().unwrap().write_all(bytemuck::cast_slice(words)).unwrap();
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "spirv-val: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}
