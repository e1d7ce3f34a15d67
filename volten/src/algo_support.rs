//! What `algo` needs beyond the public API, to take inputs of any kind. Not part of the API.

pub use volten_compiler::Coverage;

pub use crate::resource::length::Length;
pub use crate::resource::source::{Source, SourceMut, is_same_slice};
