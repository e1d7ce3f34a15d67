//! Tests of the passes on what the compilers really produce. With `VOLTEN_SPIRV_VAL` set to the
//! path of `spirv-val`, every module that they make is validated as well.

mod constants;
mod damage;
mod features;
mod hardening;
mod images;
mod loops;
mod lowering;
mod probes;
mod reflection;
mod tables;
mod typecheck;

use std::io::Write;
use std::process::{Command, Stdio};

use rspirv::spirv::Op;
use volten_types::{Layout, Scalar};

use super::{Editor, InstructionExt, Options, Trust, parse, prepare};
use crate::builder::{Data, Declaration, Kind};
use crate::error::Result;
use crate::frontend::{Language, to_spirv};
use crate::interface::{Probes, Variant};
use crate::program::Program;

const NO_PROBES: Probes = Probes::new(false, false);
const ALL_PROBES: Probes = Probes::new(true, true);

fn lower(program: &Program, variant: Variant) -> Result<Vec<u32>> {
    program.lower(variant, &mut |_| 0)
}

fn float() -> Data {
    Data::of::<f32>(&Layout::Scalar(Scalar::F32))
}

fn glsl_words(source: &str) -> Vec<u32> {
    to_spirv(Language::Glsl, "test", &format!("#version 450\n{source}"), None).unwrap()
}

fn wgsl_words(source: &str) -> Vec<u32> {
    to_spirv(Language::Wgsl, "test", source, None).unwrap()
}

/// Assembles SPIR-V from its text.
fn assembled(source: &str) -> Vec<u32> {
    shaderc::Compiler::new().unwrap().assemble(source, None).unwrap().as_binary().to_vec()
}

fn prepared(words: &[u32], options: Options<'_>) -> Result<Program> {
    let program = prepare(parse(words)?, &Options { name: "test", ..options })?;
    validate(&program.spirv);
    Ok(program)
}

fn lowered(program: &Program, variant: Variant) -> Editor {
    let words = lower(program, variant).unwrap();
    validate(&words);
    editor(&words)
}

fn count(editor: &Editor, op: Op) -> usize {
    editor.module.all_inst_iter().filter(|inst| inst.op() == op).count()
}

/// The constant in each unsigned `min`.
fn clamps(editor: &Editor) -> Vec<u64> {
    let least = rspirv::spirv::GlslStd450Op::UMin as u32;
    let mins = editor.code().filter(|inst| inst.op() == Op::ExtInst && inst.word(1) == least);
    mins.filter_map(|inst| editor.value(inst.word(3))).collect()
}

/// A module whose `main` has this body. It has `%data`, an open array of `%uint` at binding 0.
fn module_with(header: &str, globals: &str, body: &str) -> Vec<u32> {
    assembled(&format!(
        r#"OpCapability Shader
        {header}
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %array ArrayStride 4
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %data Binding 0
        %void = OpTypeVoid
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %one = OpConstant %uint 1
        %array = OpTypeRuntimeArray %uint
        %block = OpTypeStruct %array
        %to_block = OpTypePointer StorageBuffer %block
        %to_uint = OpTypePointer StorageBuffer %uint
        %data = OpVariable %to_block StorageBuffer
        %plain = OpTypeFunction %void
        {globals}
        %main = OpFunction %void None %plain
        %entry = OpLabel
        %first = OpAccessChain %to_uint %data %zero %zero
        {body}
        OpFunctionEnd"#
    ))
}

fn glsl(source: &str) -> Program {
    prepared(&glsl_words(source), Options::default()).unwrap()
}

fn wgsl(source: &str) -> Program {
    prepared(&wgsl_words(source), Options::default()).unwrap()
}

fn unchecked() -> Options<'static> {
    Options { trust: Trust::Unchecked, ..Options::default() }
}

fn editor(words: &[u32]) -> Editor {
    Editor::new(parse(words).unwrap(), "test")
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(result: Result<T>, expected: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

fn validate(words: &[u32]) {
    let Some(validator) = std::env::var_os("VOLTEN_SPIRV_VAL") else { return };
    let mut command = Command::new(validator);
    command.args(["--target-env", "vulkan1.2", "--scalar-block-layout", "-"]);
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(bytemuck::cast_slice(words)).unwrap();
    let output = child.wait_with_output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    // Debian 12's predates cooperative matrices.
    let is_too_old = complaint.contains("Invalid capability operand: 6022");
    assert!(output.status.success() || is_too_old, "{complaint}");
}
