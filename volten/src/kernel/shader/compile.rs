//! From a [`Shader`] to a kernel, in two steps: read all its input, then compile that.

use std::path::Path;

use super::{Code, Shader};
use crate::kernel::Kernel;
use crate::kernel::compile::{Origin, Request, SourceFile, Sources, Syntax, digest_constants};
use crate::kernel::spirv::{self, Trust};
use crate::{Error, Result, cache};

/// Half of what a saved kernel may take, which leaves room for the hardening and the interface.
const MAX_SPIRV_BYTES: u64 = crate::kernel::saved::MAX_SAVED_BYTES / 2;

/// A shader with all its files read. Its files, digest and kernel agree, whatever is edited later.
pub(crate) struct ReadShader<'a> {
    shader: &'a Shader,
    name: String,
    input: Input<'a>,
}

enum Input<'a> {
    Source(Syntax, Sources),
    Spirv(&'a [u32]),
}

impl Shader {
    /// Reads the shader's file and includes. It needs no compiler.
    pub(crate) fn read(&self) -> Result<ReadShader<'_>> {
        let stem = match &self.code {
            Code::File(path) => path.file_stem().map(|stem| stem.to_string_lossy().into_owned()),
            _ => None,
        };
        let name = self.name.clone().or(stem).or_else(|| self.entry_point.clone());
        let name = name.unwrap_or_else(|| "kernel".to_owned());
        let invalid = |reason| Error::InvalidKernel { kernel: name.clone(), reason };
        let source = |syntax, origin| {
            Sources::read(syntax, &name, origin, &self.search).map(|all| Input::Source(syntax, all))
        };
        let input = match &self.code {
            Code::Text(syntax, text) => source(*syntax, Origin::Text(text))?,
            Code::File(path) => source(syntax_of(path).map_err(invalid)?, Origin::File(path))?,
            Code::Spirv(_) if !self.defines.is_empty() => {
                return Err(invalid("SPIR-V has no macros; use `Shader::constant`".to_owned()));
            }
            Code::Spirv(words) => Input::Spirv(words),
        };
        Ok(ReadShader { shader: self, name, input })
    }
}

#[cfg_attr(not(feature = "build"), allow(dead_code, reason = "shader builds alone need these"))]
impl ReadShader<'_> {
    /// The shader's own file, then every file that an `#include` leads to, skipped ones too.
    pub(crate) fn files(&self) -> Vec<SourceFile> {
        match &self.input {
            Input::Source(_, sources) => sources.files(),
            Input::Spirv(_) => Vec::new(),
        }
    }

    /// Covers the source, the includes and every option. Paths, line ends, the machine and the
    /// versions of volten and its compilers have no part in it.
    pub(crate) fn digest(&self) -> [u8; 32] {
        let code = match &self.input {
            Input::Source(syntax, sources) => self.request(*syntax, sources).digest(),
            Input::Spirv(words) => cache::digest(words.iter().map(|word| word.to_le_bytes())),
        };
        cache::digest([
            self.name.as_bytes(),
            &code,
            &cache::digest(&self.shader.entry_point),
            &digest_constants(&self.shader.constants),
            &[u8::from(self.shader.trust == Trust::Unchecked)],
        ])
    }
}

impl ReadShader<'_> {
    pub(crate) fn compile(&self) -> Result<Kernel> {
        let mut options = spirv::Options {
            name: &self.name,
            entry_point: self.shader.entry_point.as_deref(),
            constants: &self.shader.constants,
            trust: self.shader.trust,
        };
        let compiled;
        let words = match &self.input {
            Input::Spirv(words) => words,
            Input::Source(syntax, sources) => {
                compiled = self.request(*syntax, sources).compile()?;
                options.entry_point = None;
                if *syntax == Syntax::Wgsl {
                    options.constants = &[];
                }
                compiled.as_slice()
            }
        };
        let bytes = size_of_val(words) as u64;
        if bytes > MAX_SPIRV_BYTES {
            return Err(Error::Limit {
                what: format!("the size in bytes of the SPIR-V of `{}`", self.name),
                limit: "max_spirv_bytes",
                needed: bytes,
                allowed: MAX_SPIRV_BYTES,
                advice: "pass large tables in a buffer",
            });
        }
        let module = spirv::parse(words).map_err(|error| match (error, &self.input) {
            // A compiler's output is whole, but can be past the bounds that volten sets on types.
            (Error::Damaged { reason }, Input::Source(..)) => {
                Error::InvalidKernel { kernel: self.name.clone(), reason }
            }
            (error, _) => error,
        })?;
        spirv::prepare(module, &options).map(Kernel::new)
    }

    fn request<'a>(&'a self, syntax: Syntax, sources: &'a Sources) -> Request<'a> {
        Request {
            name: &self.name,
            sources,
            defines: &self.shader.defines,
            entry_point: self.shader.entry_point.as_deref(),
            constants: if syntax == Syntax::Wgsl { &self.shader.constants } else { &[] },
        }
    }
}

fn syntax_of(path: &Path) -> Result<Syntax, String> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let advice = match extension.to_str() {
        Some("wgsl") => return Ok(Syntax::Wgsl),
        Some("comp" | "glsl") => return Ok(Syntax::Glsl),
        Some("spv") => "pass its words to the `unsafe` `Shader::spirv`",
        _ => "rename it, or pass its text to `Shader::wgsl` or `Shader::glsl`",
    };
    Err(format!("`{}` does not end in `.wgsl`, `.comp` or `.glsl`; {advice}", path.display()))
}
