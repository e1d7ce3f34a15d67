//! What `algo` needs beyond the public API. Not part of the API.

pub use volten_compiler::Coverage;

pub use crate::cache::{recall, remember};
pub use crate::resource::length::Length;
pub use crate::resource::source::{Source, SourceMut, is_same_slice};
