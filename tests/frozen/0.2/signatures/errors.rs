//! Errors, and `volten::debug`.

use std::panic::Location;

use volten::debug::{StrayAccess, StrayIndex};
use volten::{ArgumentProblem, Error};

signatures! {
    Error::location: fn(&Error) -> Option<&'static Location<'static>>;
    Error::with_location: fn(Error, Option<&'static Location<'static>>) -> Error;
    {X: Into<String>} Error::limit: fn(X, &'static str, u64, u64, &'static str) -> Error;
    {X: Into<String>} Error::argument: fn(&str, &str, ArgumentProblem, X) -> Error;
}

fields! {
    StrayAccess { position: Option<String> }
}

variants! {
    StrayIndex::Voxel { at: [i64; 3], size: [u32; 3] }
    Error::Panic { kernel: String, thread: [u32; 3], position: Box<str>, message: Box<str> }
    Error::Present { reason: String }
}
