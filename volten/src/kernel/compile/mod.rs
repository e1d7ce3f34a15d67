//! Source text → SPIR-V.

#[cfg(feature = "glsl")]
mod glsl;
mod text;
#[cfg(feature = "wgsl")]
mod wgsl;

use text::Text;

use super::spirv::ConstantValue;
use crate::Result;

/// A shading language that this build can compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Language {
    #[cfg(feature = "wgsl")]
    Wgsl,
    #[cfg(feature = "glsl")]
    Glsl,
}

struct Request<'a> {
    name: &'a str,
    entry_point: Option<&'a str>,
    constants: &'a [(String, ConstantValue)],
}

/// Compiles source that needs no options, keeping names and every declared binding.
/// An [`Error::Compile`](crate::Error::Compile) has `name` as its file.
pub(crate) fn to_spirv(language: Language, name: &str, source: &str) -> Result<Vec<u32>> {
    let text = Text::new(name, source)?;
    match language {
        #[cfg(feature = "wgsl")]
        Language::Wgsl => {
            let request = Request { name, entry_point: None, constants: &[] };
            wgsl::compile(&request, &text.body, &|offset, message| match offset {
                Some(offset) => text.error_at(offset, message),
                None => text.error_in(0, 0, message),
            })
        }
        #[cfg(feature = "glsl")]
        Language::Glsl => glsl::compile(&text),
    }
}
