//! Runs a shader whose code has passed spirv-val.

use anyhow::Result;
use volten::{Gpu, Kernel, args};
use volten_compiler::{Code, Shader, Syntax};
use volten_tests::spirv_val;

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
    spirv_val(&program)?;
    // SAFETY: the bytes are those of a program that was just compiled and hardened.
    let kernel = unsafe { Kernel::from_bytes(&program.to_bytes()) }?;
    let (inputs, mut outputs) = (gpu.upload(inputs)?, gpu.upload(&vec![0xdead_beef_u32; len])?);
    gpu.run(&kernel, args! { inputs: &inputs, outputs: &mut outputs }.groups([1, 1, 1]))?;
    Ok(outputs.read()?)
}
