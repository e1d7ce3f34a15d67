//! What `algo` needs beyond the public API. Not part of the API.

pub use volten_compiler::Coverage;

use crate::error::Result;
use crate::report::Caller;

pub use crate::cache::{recall, remember};
pub use crate::resource::length::Length;
pub use crate::resource::source::{Source, SourceMut, is_same_slice};

/// Runs the body of an algorithm. Its errors and its dispatches name the algorithm's caller.
#[track_caller]
pub fn here<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    let caller = Caller::here();
    crate::error::here(|| caller.during(body))
}
