//! Source text → SPIR-V.
//!
//! [`Sources`] reads all the text that a shader is made of. A [`Request`] adds the options, and its
//! result depends on nothing else but the compiler, which is what lets a [`Cache`] keep it. What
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
#[cfg(feature = "wgsl")]
mod wgsl;

use std::any::TypeId;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::cache::{self, Cache};
use crate::error::{Error, Result};
use crate::spirv::ConstantValue;

pub use sources::SourceFile;
pub(crate) use sources::{Origin, Search, Sources, tidy};

/// A shading language that this build can compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// WGSL, through naga.
    #[cfg(feature = "wgsl")]
    Wgsl,
    /// GLSL, through shaderc.
    #[cfg(feature = "glsl")]
    Glsl,
}

/// A shading language that any build can read and take the digest of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Syntax {
    /// WGSL.
    Wgsl,
    /// GLSL.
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

    /// Changes with the library that compiles it, whose version a type's id depends on.
    fn library(self) -> u64 {
        let library: (TypeId, (u32, u32)) = match self {
            #[cfg(feature = "wgsl")]
            Self::Wgsl => (TypeId::of::<naga::Module>(), (0, 0)),
            #[cfg(feature = "glsl")]
            Self::Glsl => (TypeId::of::<shaderc::Compiler>(), shaderc::get_spirv_version()),
            #[cfg(not(all(feature = "wgsl", feature = "glsl")))]
            _ => (TypeId::of::<()>(), (0, 0)),
        };
        BuildHasherDefault::<DefaultHasher>::default().hash_one(library)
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

/// Compiles source that needs no options, keeping names and every declared binding. An
/// [`Error::Compile`] has `name` as its file.
pub(crate) fn to_spirv(
    language: Language,
    name: &str,
    source: &str,
    cache: Option<&dyn Cache>,
) -> Result<Vec<u32>> {
    let sources = &Sources::read(language.into(), name, Origin::Text(source), &Search::default())?;
    Request { name, sources, defines: &BTreeMap::new(), entry_point: None, constants: &[] }
        .compile(cache)
}

/// What the preprocessor makes of source that needs no options.
#[cfg(any(feature = "wgsl", feature = "glsl"))]
pub(crate) fn preprocess(language: Language, source: &str) -> Result<String> {
    let name = "directives";
    let sources = &Sources::read(language.into(), name, Origin::Text(source), &Search::default())?;
    let defines = &BTreeMap::new();
    let request = Request { name, sources, defines, entry_point: None, constants: &[] };
    limits::isolate(name, || match language {
        #[cfg(feature = "wgsl")]
        Language::Wgsl => wgsl::preprocess(&request),
        #[cfg(feature = "glsl")]
        Language::Glsl => glsl::preprocess(&request),
    })
}

/// The message for WGSL that wants an atomic of this type.
pub(crate) fn no_atomic(ty: &str) -> String {
    let advice = match ty {
        "f64" => {
            "write the kernel in GLSL, where `atomicAdd` on a `double` needs `Feature::AtomicAddF64`"
        }
        _ => "use `u32`, `i32`, `f32`, `u64` or `i64`",
    };
    format!("naga has no `atomic<{ty}>`; {advice}")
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
    pub(crate) fn compile(&self, cache: Option<&dyn Cache>) -> Result<Vec<u32>> {
        self.check()?;
        let compiler = [crate::REVISION.into(), self.sources.syntax.library()];
        let key = || cache::digest([b"spirv", bytemuck::bytes_of(&compiler), &self.digest()]);
        let entry = cache.map(|cache| (cache, key()));
        if let Some(bytes) = entry.and_then(|(cache, key)| cache.load(key)) {
            tracing::debug!(kernel = self.name, "found compiled in the disk cache");
            return Ok(bytemuck::pod_collect_to_vec(&bytes));
        }
        let words = limits::isolate(self.name, || self.translate())?;
        if let Some((cache, key)) = entry {
            cache.store(key, bytemuck::cast_slice(&words));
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

    /// Refuses options that could inject other code once they are written as source.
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
