//! GLSL → SPIR-V, with shaderc.
//!
//! The optimiser stays off, because it strips the names that arguments bind by.

use shaderc::{CompileOptions, Compiler, EnvVersion, GlslProfile, ShaderKind, TargetEnv};

use super::text::{Text, blank_comments, directive, is_word};
use crate::{Error, Result};

pub(super) fn compile(main: &Text) -> Result<Vec<u32>> {
    let broken = |error: shaderc::Error| main.error_in(0, 0, format!("shaderc failed: {error}"));
    let compiler = Compiler::new().map_err(broken)?;
    let mut options = CompileOptions::new().map_err(broken)?;
    options.set_target_env(TargetEnv::Vulkan, EnvVersion::Vulkan1_2 as u32);
    options.set_auto_bind_uniforms(true);
    options.set_suppress_warnings();
    let code = blank_comments(&main.body, false);
    if !code.lines().filter_map(directive).any(|(name, _)| name == "version") {
        options.set_forced_version_profile(460, GlslProfile::None);
    }
    match compiler.compile_into_spirv(&main.body, ShaderKind::Compute, "0", "main", Some(&options))
    {
        Ok(artifact) => Ok(artifact.as_binary().to_vec()),
        Err(shaderc::Error::CompilationError(_, log)) => Err(explain(&log, main)),
        Err(other) => Err(broken(other)),
    }
}

fn explain(log: &str, text: &Text) -> Error {
    let (place, message) = log.lines().find_map(|l| l.split_once(" error: ")).unwrap_or(("", log));
    let line = place.split(':').nth(1).and_then(|line| line.parse().ok()).unwrap_or(0);
    let token = message.strip_prefix('\'').and_then(|m| m.split_once("' :")).map_or("", |m| m.0);
    let code = text.line(line).unwrap_or_default();
    let whole = |&(at, _): &(usize, &str)| {
        !token.starts_with(is_word)
            || !(code[..at].ends_with(is_word) || code[at + token.len()..].starts_with(is_word))
    };
    let found = code.match_indices(token).find(whole).filter(|_| !token.is_empty());
    let at = found.map_or(code.len() - code.trim_start().len(), |(at, _)| at);
    text.error_in(line, code[..at].chars().count() as u32 + 1, message.trim())
}
