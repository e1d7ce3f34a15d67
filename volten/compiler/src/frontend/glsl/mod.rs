//! GLSL → SPIR-V, with shaderc.
//!
//! The optimiser stays off, because it strips the names that arguments bind by. shaderc knows each
//! text by a label made of its index, so that no file name can confuse the reading of its log.

mod bindings;
mod fault;
mod macros;
mod strings;

use std::cell::{Cell, RefCell};
use std::sync::LazyLock;

use rspirv::binary::Assemble;
use rspirv::spirv::Op;
use shaderc::{
    CompilationArtifact, CompileOptions, Compiler, EnvVersion, GlslProfile, IncludeType,
    ResolvedInclude, ShaderKind, TargetEnv,
};

use self::fault::{Fault, Spread};
use self::strings::Strings;
use super::Request;
use super::include::Includes;
use super::limits::{check_nesting, check_size};
use super::sources::Target;
use super::text::{Text, error_in, tokens};
use crate::error::{Error, Result};
use crate::spirv::{INTRINSICS, instruction};

const LABEL: &str = "volten-unit-";

/// What `main` becomes when another function is the entry point.
const OTHER_MAIN: &str = "volten_other_main";

/// The keywords of `GL_EXT_spirv_intrinsics`.
const QUALIFIERS: [&str; 10] = [
    "spirv_by_reference",
    "spirv_decorate",
    "spirv_decorate_id",
    "spirv_decorate_string",
    "spirv_execution_mode",
    "spirv_execution_mode_id",
    "spirv_instruction",
    "spirv_literal",
    "spirv_storage_class",
    "spirv_type",
];

pub(super) fn preprocess(request: &Request<'_>) -> Result<String> {
    Session::new(request)?.expand()
}

pub(super) fn compile(request: &Request<'_>) -> Result<Vec<u32>> {
    let session = Session::new(request)?;
    let code = session.expand()?;
    check_nesting(request.name, &code)?;
    if !strings::are_in_place(&code) {
        let reason = "a string can only be the whole first argument of `debugPrintfEXT`";
        return Err(request.invalid(reason.to_owned()));
    }
    if let Some(entry) = session.other_entry() {
        let code: Vec<_> = tokens(&code).collect();
        if !code.windows(3).any(|three| three == ["void", entry, "("]) {
            let reason = format!("it has no function `void {entry}()` to be its entry point");
            return Err(request.invalid(reason));
        }
    }
    let compiled = session.finish(Phase::Compile { binding_offset: 1 })?;
    let unmoved = bindings::may_have_combined_samplers(compiled.as_binary());
    let unmoved =
        unmoved.then(|| session.finish(Phase::Compile { binding_offset: 0 })).transpose()?;
    let words = session.strings.restore(compiled.as_binary());
    let mut words = bindings::settle(words, unmoved.as_ref().map(CompilationArtifact::as_binary));
    // `#extension all : warn` turns it on too, and then only a warning tells of its use.
    // shaderc cuts the warnings short at a byte that is not UTF-8, so the words count as well.
    if compiled.get_warning_messages().contains(INTRINSICS)
        || tokens(&code).any(|token| QUALIFIERS.contains(&token))
    {
        words.extend(instruction(Op::SourceExtension, [INTRINSICS.into()]).assemble());
    }
    Ok(words)
}

#[derive(Clone, Copy)]
enum Phase {
    Preprocess,
    Compile { binding_offset: u32 },
}

struct Session<'a> {
    request: &'a Request<'a>,
    compiler: &'a Compiler,
    strings: Strings,
}

impl<'a> Session<'a> {
    /// Refuses source that shaderc's preprocessor may not survive.
    fn new(request: &'a Request<'a>) -> Result<Self> {
        let texts = || request.sources.units.iter().map(|unit| &unit.text);
        check_size(request.name, macros::expanded_tokens(texts(), request.defines()))?;
        let mut conditions = texts().flat_map(Text::directives).filter(|d| d.name.ends_with("if"));
        conditions.try_for_each(|condition| check_nesting(request.name, condition.rest))?;

        // glslang throws its tables of built-ins away with its last compiler, and is slow to make them.
        static COMPILER: LazyLock<shaderc::Result<Compiler>> = LazyLock::new(Compiler::new);
        let compiler = COMPILER.as_ref().map_err(|error| broken(request, error))?;
        Ok(Self { request, compiler, strings: Strings::default() })
    }

    fn expand(&self) -> Result<String> {
        let expanded = self.finish(Phase::Preprocess)?;
        check_size(self.request.name, expanded.len() as u64)?;
        Ok(expanded.as_text())
    }

    fn finish(&self, phase: Phase) -> Result<CompilationArtifact> {
        self.run(phase, None)?.map_err(|fault| {
            fault.explain(self.request.sources, |spread| self.run(phase, Some(spread)).ok()?.err())
        })
    }

    /// One pass of shaderc. The outer error is volten's, and the inner is shaderc's.
    fn run(
        &self,
        phase: Phase,
        spread: Option<&Spread>,
    ) -> Result<Result<CompilationArtifact, Fault>> {
        let sources = self.request.sources;
        let body = |unit: usize| match spread {
            Some(spread) if spread.unit == unit => self.strings.hide(&spread.body),
            _ => self.strings.hide(&sources.units[unit].text.body),
        };
        let includes = RefCell::new(Includes::new(sources)?);
        let refusal = Cell::new(None);
        let mut options = self.options()?;
        if let Phase::Compile { binding_offset } = phase {
            bindings::request(&mut options, binding_offset);
        }
        options.set_include_callback(|name, kind, from, depth| {
            let target = Target { name: name.to_owned(), quoted: kind == IncludeType::Relative };
            let fail = |reason| error_in(name, 0, reason);
            let unit = match refusal.take() {
                Some(earlier) => Err(earlier),
                None => includes.borrow_mut().follow(depth, &target, fail),
            };
            match unit {
                Ok(Some(unit)) => {
                    Ok(ResolvedInclude { resolved_name: label(unit), content: body(unit) + "\n" })
                }
                Ok(None) => {
                    Ok(ResolvedInclude { resolved_name: from.to_owned(), content: "\n".to_owned() })
                }
                Err(error) => {
                    refusal.set(Some(error));
                    Err("refused".to_owned())
                }
            }
        });

        let mut source = body(0) + "\n";
        if let Some(entry) = self.other_entry() {
            source += &format!("#undef main\nvoid main() {{ {entry}(); }}\n");
        }
        let (compiler, name, options) = (self.compiler, label(0), Some(&options));
        let outcome = match phase {
            Phase::Preprocess => compiler.preprocess(&source, &name, "main", options),
            Phase::Compile { .. } => {
                compiler.compile_into_spirv(&source, ShaderKind::Compute, &name, "main", options)
            }
        };
        let log = match outcome {
            Ok(artifact) => return refusal.take().map_or(Ok(Ok(artifact)), Err),
            Err(shaderc::Error::CompilationError(_, log)) => log,
            Err(other) => return Err(broken(self.request, &other)),
        };
        let fault = Fault::parse(&log);
        match refusal.take() {
            // Only shaderc knows which line it was on.
            Some(Error::Compile { line: 0, message, .. }) => Ok(Err(fault.of_include(message))),
            Some(error) => Err(error),
            None => Ok(Err(fault)),
        }
    }

    fn options<'b>(&self) -> Result<CompileOptions<'b>> {
        let mut options = CompileOptions::new().map_err(|error| broken(self.request, &error))?;
        // This extension needs SPIR-V 1.6.
        let mut all = self.request.sources.units.iter().flat_map(|unit| unit.text.directives());
        let is_late =
            all.any(|d| d.name == "extension" && d.rest.contains("NV_cooperative_matrix2"));
        let version = if is_late { EnvVersion::Vulkan1_3 } else { EnvVersion::Vulkan1_2 };
        options.set_target_env(TargetEnv::Vulkan, version as u32);
        if !has_directive(&self.request.sources.units[0].text, "version") {
            options.set_forced_version_profile(460, GlslProfile::None);
        }
        for (name, value) in self.request.defines() {
            options.add_macro_definition(name, Some(&self.strings.hide(value)));
        }
        if self.other_entry().is_some() {
            options.add_macro_definition("main", Some(OTHER_MAIN));
        }
        Ok(options)
    }

    /// GLSL starts at `main` alone, so any other entry point is called from a new one.
    fn other_entry(&self) -> Option<&str> {
        self.request.entry_point.filter(|&name| name != "main")
    }
}

fn label(unit: usize) -> String {
    format!("{LABEL}{unit}")
}

fn has_directive(text: &Text, name: &str) -> bool {
    text.directives().any(|directive| directive.name == name)
}

fn broken(request: &Request<'_>, error: &shaderc::Error) -> Error {
    error_in(request.name, 0, format!("shaderc failed: {error}"))
}
