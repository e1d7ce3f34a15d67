//! Complete shaders, which become programs in two steps: read all their input, then compile that.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::cache::{self, Cache, Digest};
use crate::error::{Error, Result};
use crate::frontend::{
    Origin, Request, Search, SourceFile, Sources, Syntax, digest_constants, tidy,
};
use crate::program::Program;
use crate::spirv::{self, ConstantValue, Trust};

/// Half of what a saved kernel may take, which leaves room for the hardening and the interface.
const MAX_SPIRV_BYTES: u64 = crate::saved::MAX_SAVED_BYTES / 2;

/// A complete shader with its options.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shader {
    /// Its source or its SPIR-V.
    pub code: Code,
    /// The default is the file's name without its extension, else the entry point.
    pub name: Option<String>,
    /// The default is the only compute entry point, else `main`.
    pub entry_point: Option<String>,
    /// Macros, by name.
    pub defines: BTreeMap<String, String>,
    /// Specialisation constants and WGSL's overrides, each by its name or by its id in decimal.
    pub constants: Vec<(String, ConstantValue)>,
    /// Whether it is hardened.
    pub trust: Trust,
    search: Search,
}

/// Where a shader's code is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Code {
    /// In this source.
    Text(Syntax, String),
    /// In a file: WGSL if its name ends in `.wgsl`, GLSL if in `.comp` or `.glsl`.
    File(PathBuf),
    /// In these words, which are checked for their structure but not validated.
    Spirv(Vec<u32>),
}

/// A shader with all its files read. Its files, digest and program agree, whatever is edited later.
#[derive(Debug)]
pub struct ReadShader<'a> {
    shader: &'a Shader,
    name: String,
    input: Input<'a>,
}

#[derive(Debug)]
enum Input<'a> {
    Source(Syntax, Sources),
    Spirv(&'a [u32]),
}

impl Shader {
    /// A shader with no options.
    pub fn new(code: Code) -> Self {
        Self {
            code,
            name: None,
            entry_point: None,
            defines: BTreeMap::new(),
            constants: Vec::new(),
            trust: Trust::Harden,
            search: Search::default(),
        }
    }

    /// Adds a folder in which `#include` looks, after those added before.
    pub fn include_dir(&mut self, folder: &Path) {
        self.search.dirs.push(folder.to_owned());
    }

    /// Makes `#include "name"` find `text`, whatever files there are.
    pub fn include(&mut self, name: &str, text: String) {
        self.search.texts.insert(tidy(Path::new(&name.replace('\\', "/"))), text);
    }

    /// Reads the shader's file and includes. It needs no front end. `unnamed` is its name if it has
    /// no other.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is of no known language or is too large.
    pub fn read(&self, unnamed: &str) -> Result<ReadShader<'_>> {
        let stem = match &self.code {
            Code::File(path) => path.file_stem().map(|stem| stem.to_string_lossy().into_owned()),
            _ => None,
        };
        let name = self.name.clone().or(stem).or_else(|| self.entry_point.clone());
        let name = name.unwrap_or_else(|| unnamed.to_owned());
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

impl ReadShader<'_> {
    /// The shader's own file, then every file that an `#include` leads to, skipped ones too.
    pub fn files(&self) -> Vec<SourceFile> {
        match &self.input {
            Input::Source(_, sources) => sources.files(),
            Input::Spirv(_) => Vec::new(),
        }
    }

    /// Covers the source, the includes and every option. Paths, line ends, the machine and the
    /// versions of volten and its compilers do not affect it.
    pub fn digest(&self) -> Digest {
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

    /// Compiles it. `cache` keeps the front end's output, so hardening is always today's.
    ///
    /// # Errors
    ///
    /// If the code is wrong, too large or cannot be hardened, or an option does not suit it.
    pub fn compile(&self, cache: Option<&dyn Cache>) -> Result<Program> {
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
                compiled = self.request(*syntax, sources).compile(cache)?;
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
        spirv::prepare(module, &options)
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
