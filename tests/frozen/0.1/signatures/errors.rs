//! Errors.

use std::convert::identity;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::PathBuf;
use std::time::Duration;

use volten::debug::StrayAccess;
use volten::{ArgumentProblem, Error, Feature, Result};

signatures! {
    Error::OutOfRange: fn(Box<StrayAccess>) -> Error;
    {X: Into<Box<dyn std::error::Error + Send + Sync>>} Error::other: fn(X) -> Error;

    {T, E} identity: fn(Result<T, E>) -> std::result::Result<T, E>;
}

unit_variants! {
    ArgumentProblem { Unknown, Ambiguous, Missing, Repeated, Kind, Type, Size, ReadOnly, Foreign }
    Error { DeviceLost }
}

variants! {
    Error::NotInstalled { reason: String }
    Error::NoDevice { reason: String }
    Error::Environment { variable: &'static str, value: String, expected: &'static str }
    Error::OutOfMemory { reason: String }
    Error::Timeout { after: Duration }
    Error::Driver { reason: String }
    Error::OutOfRange { 0: Box<StrayAccess> }
    Error::Argument { kernel: String, argument: String, problem: ArgumentProblem, reason: String }
    Error::Threads { kernel: String, reason: String }
    Error::Length { operation: &'static str, expected: usize, found: usize, label: Option<String> }
    Error::Cast { bytes: usize, name: &'static str, size: usize }
    Error::ZeroSized { name: &'static str }
    Error::Image { reason: String }
    Error::Limit {
        what: String, limit: &'static str, needed: u64, allowed: u64, advice: &'static str,
    }
    Error::MissingFeature { kernel: String, feature: Feature, device: String }
    Error::Compile { file: String, line: u32, column: u32, message: String, source_line: String }
    Error::InvalidKernel { kernel: String, reason: String }
    Error::UnsafeKernel { kernel: String, what: String }
    Error::Damaged { reason: String }
    Error::LaterFormat { found: u32, supported: u32 }
    Error::Io { path: PathBuf, error: std::io::Error }
    Error::Build { reason: String }
    Error::Plan { plan: String, reason: String }
    Error::Other { error: Box<dyn std::error::Error + Send + Sync> }
}

traits! {
    ArgumentProblem:
        Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq, Hash;

    Error: Send, Sync, Unpin, Debug, std::error::Error, Display;
}

fn default_error<T>(result: Result<T>) -> Result<T, Error> {
    result
}
