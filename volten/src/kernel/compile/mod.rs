//! Source text → SPIR-V.
//!
//! [`Sources`] reads all the text that a shader is made of. A [`Request`] adds the options, and its
//! result depends on nothing else but the compiler, which is what lets the disk cache keep it. What
//! is cached is the compiler's own output, so every kernel passes through today's hardening.

#![cfg_attr(
    not(all(feature = "wgsl", feature = "glsl")),
    allow(dead_code, reason = "each compiler uses its own part of what they share")
)]

#[cfg(feature = "glsl")]
mod glsl;
mod include;
mod limits;
mod sources;
pub(crate) mod text;
mod version;
#[cfg(feature = "wgsl")]
mod wgsl;

use std::collections::BTreeMap;

pub(crate) use sources::{Origin, Search, SourceFile, Sources, tidy};

use super::spirv::ConstantValue;
use crate::cache::{self, Key};
use crate::{Error, Result};

/// A shading language that this build can compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Language {
    #[cfg(feature = "wgsl")]
    Wgsl,
    #[cfg(feature = "glsl")]
    Glsl,
}

/// A shading language that any build can read and take the digest of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    Wgsl,
    Glsl,
}

impl Syntax {
    /// The cargo feature that compiles it.
    fn feature(self) -> &'static str {
        match self {
            Self::Wgsl => "wgsl",
            Self::Glsl => "glsl",
        }
    }
}

impl From<Language> for Syntax {
    fn from(language: Language) -> Self {
        match language {
            #[cfg(feature = "wgsl")]
            Language::Wgsl => Self::Wgsl,
            #[cfg(feature = "glsl")]
            Language::Glsl => Self::Glsl,
        }
    }
}

/// Compiles source that needs no options, keeping names and every declared binding, through the
/// disk cache. An [`Error::Compile`] has `name` as its file.
pub(crate) fn to_spirv(language: Language, name: &str, source: &str) -> Result<Vec<u32>> {
    let sources = &Sources::read(language.into(), name, Origin::Text(source), &Search::default())?;
    Request { name, sources, defines: &BTreeMap::new(), entry_point: None, constants: &[] }
        .compile()
}

/// Source with its options. The result has one entry point.
pub(crate) struct Request<'a> {
    /// The kernel's name, for errors alone.
    pub name: &'a str,
    pub sources: &'a Sources,
    pub defines: &'a BTreeMap<String, String>,
    pub entry_point: Option<&'a str>,
    /// WGSL's overrides. GLSL's specialisation constants stay open in the result.
    pub constants: &'a [(String, ConstantValue)],
}

impl Request<'_> {
    pub(crate) fn compile(&self) -> Result<Vec<u32>> {
        self.check()?;
        let compiler = cache::is_on().then(|| version::of(self.sources.syntax)).flatten();
        let key = compiler.map(|compiler| Key::new(&[b"spirv", &compiler, &self.digest()]));
        if let Some(bytes) = key.and_then(cache::load) {
            tracing::debug!(kernel = self.name, "found compiled in the disk cache");
            return Ok(bytemuck::pod_collect_to_vec(&bytes));
        }
        let words = limits::isolate(self.name, || self.translate())?;
        if let Some(key) = key {
            cache::store(key, bytemuck::cast_slice(&words));
        }
        Ok(words)
    }

    /// Covers all but the name, and is the same on every machine.
    pub(crate) fn digest(&self) -> [u8; 32] {
        cache::digest([
            self.sources.syntax.feature().as_bytes(),
            &self.sources.digest(),
            &cache::digest(self.defines().flat_map(<[&str; 2]>::from)),
            &cache::digest(self.entry_point),
            &digest_constants(self.constants),
        ])
    }

    fn defines(&self) -> impl Iterator<Item = (&str, &str)> {
        self.defines.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Refuses options that would not stay in their place once written as source.
    fn check(&self) -> Result<()> {
        let mut names = self.defines().map(|(name, _)| name).chain(self.entry_point);
        if let Some(name) = names.find(|name| !text::is_name(name)) {
            return Err(self.invalid(format!(
                "{name:?} cannot name a define or an entry point; use letters, digits and `_`"
            )));
        }
        let mut bytes = 0;
        for (name, value) in self.defines() {
            bytes += (name.len() + value.len()) as u64;
            limits::check_size(self.name, bytes)?;
            if ["\n", "\r", "\0", "\\", "//", "/*"].iter().any(|part| value.contains(part)) {
                return Err(self.invalid(format!(
                    "the define `{name}` is {value:?}; give one line of code with no comment, or \
                     use `Shader::include`"
                )));
            }
        }
        Ok(())
    }

    fn translate(&self) -> Result<Vec<u32>> {
        match self.sources.syntax {
            #[cfg(feature = "wgsl")]
            Syntax::Wgsl => wgsl::compile(self),
            #[cfg(feature = "glsl")]
            Syntax::Glsl => glsl::compile(self),
            #[cfg(not(all(feature = "wgsl", feature = "glsl")))]
            absent => Err(self.invalid(format!(
                "this build has no compiler for it; turn on volten's feature `{}`",
                absent.feature()
            ))),
        }
    }

    fn invalid(&self, reason: String) -> Error {
        Error::InvalidKernel { kernel: self.name.to_owned(), reason }
    }
}

pub(crate) fn digest_constants(constants: &[(String, ConstantValue)]) -> [u8; 32] {
    cache::digest(constants.iter().flat_map(|(key, value)| {
        let value = match value {
            ConstantValue::Bool(value) => format!("bool {value}"),
            ConstantValue::Int(value) => format!("int {value}"),
            ConstantValue::Float(value) => format!("float {}", value.to_bits()),
        };
        [key.clone(), value]
    }))
}
