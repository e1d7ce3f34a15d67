//! Source text → SPIR-V.

use crate::Result;

/// A shading language that this build can compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Language {
    #[cfg(feature = "wgsl")]
    Wgsl,
    #[cfg(feature = "glsl")]
    Glsl,
}

/// Compiles source that needs no options, keeping names and every declared binding.
/// An [`Error::Compile`](crate::Error::Compile) has `name` as its file.
pub(crate) fn to_spirv(language: Language, name: &str, source: &str) -> Result<Vec<u32>> {
    todo!("{language:?} {name} {source}")
}
