//! The comments by which a shader declares its variants: `// volten: variant NAME SETTING...`.
//!
//! A line that starts like such a comment but is not well formed is an error, never a plain comment.

use std::path::Path;

use super::Build;
use crate::error::{Error, Result};
use crate::kernel::{Shader, ShaderConstant};
use crate::report::Caller;

/// The setting that leaves a variant unhardened.
const UNCHECKED: &str = "unsafe:unchecked";

/// The name of each variant that `source` declares, and `base` with its settings.
pub(super) fn parse<'a>(
    path: &Path,
    source: &'a str,
    base: &Shader,
    build: &Build,
) -> Result<Vec<(&'a str, Shader)>> {
    let mut variants: Vec<(&str, Shader)> = Vec::new();
    for (number, line) in (1..).zip(source.lines()) {
        let comment = line.trim_start().strip_prefix("//").map(str::trim_start);
        let directive = comment.and_then(|comment| comment.strip_prefix("volten:"));
        // Prose may start with a path, such as `volten::Kernel`.
        let Some(directive) = directive.filter(|rest| !rest.starts_with(':')) else { continue };
        let fail = |message: String| Error::Compile {
            file: path.display().to_string(),
            line: number,
            column: 0,
            message,
            source_line: line.to_owned(),
            at: Caller::default(),
        };
        let mut words = directive.split_whitespace();
        let (Some("variant"), Some(name)) = (words.next(), words.next().filter(|w| is_name(w)))
        else {
            return Err(fail("expected `// volten: variant NAME SETTING...`".to_owned()));
        };
        if variants.iter().any(|&(earlier, _)| earlier == name) {
            return Err(fail(format!("there is already a variant `{name}`; rename one")));
        }
        let apply = |shader: Shader, word| match word {
            // SAFETY: the caller of `Build::allow_unchecked` vouched for the shader.
            UNCHECKED if build.allow_unchecked => Ok(unsafe { shader.unchecked() }),
            UNCHECKED => Err(fail(format!(
                "`{UNCHECKED}` needs the `unsafe` `Build::allow_unchecked`, or `--allow-unchecked`"
            ))),
            _ => set(shader, word).ok_or_else(|| {
                fail(format!(
                    "`{word}` is no setting; write `MACRO`, `MACRO=VALUE`, `entry:FUNCTION`, or \
                     `const:NAME=VALUE` with a number, `true` or `false`"
                ))
            }),
        };
        variants.push((name, words.try_fold(base.clone(), apply)?));
    }
    Ok(variants)
}

fn set(shader: Shader, setting: &str) -> Option<Shader> {
    if let Some(function) = setting.strip_prefix("entry:") {
        return (!function.is_empty()).then(|| shader.entry_point(function));
    }
    if let Some(constant) = setting.strip_prefix("const:") {
        let (name, value) = constant.split_once('=')?;
        return Some(shader.constant(name, constant_value(value)?));
    }
    let (name, value) = setting.split_once('=').unwrap_or((setting, "1"));
    is_name(name).then(|| shader.define(name, value))
}

fn constant_value(text: &str) -> Option<ShaderConstant> {
    let integer =
        text.parse::<i64>().map(Into::into).or_else(|_| text.parse::<u64>().map(Into::into));
    let float = || text.parse::<f64>().ok().map(Into::into);
    integer.ok().or_else(float).or_else(|| text.parse::<bool>().ok().map(Into::into))
}

fn is_name(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_alphanumeric())
        && word.chars().all(|c| c == '_' || c.is_ascii_alphanumeric())
}
