//! The one error type.

use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, io};

use volten_types::Feature;

use crate::report::StrayAccess;

/// The result of every fallible call in volten.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Except after [`Error::DeviceLost`], the `Gpu` stays usable.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The Vulkan loader, a driver or the validation layer is not installed.
    #[error("{reason}")]
    #[non_exhaustive]
    NotInstalled {
        /// What is missing and how to install it.
        reason: String,
    },

    /// No device matches the choice made, or the chosen one is too old.
    #[error("{reason}")]
    #[non_exhaustive]
    NoDevice {
        /// What was asked for and which devices there are.
        reason: String,
    },

    /// An environment variable holds a value that has no meaning.
    #[error("{variable} is `{value}`; expected {expected}")]
    #[non_exhaustive]
    Environment {
        /// The variable.
        variable: &'static str,
        /// Its value.
        value: String,
        /// The values that it takes.
        expected: &'static str,
    },

    /// The device, the host or the memory budget has no room.
    #[error("out of memory: {reason}")]
    #[non_exhaustive]
    OutOfMemory {
        /// What was needed and what there is.
        reason: String,
    },

    /// A wait ran out. The work is still pending, and a later wait may see it finish.
    #[error(
        "the device did not finish within {after:?}; the work is still pending, so wait again, \
         or raise `GpuBuilder::wait_timeout`"
    )]
    #[non_exhaustive]
    Timeout {
        /// How long the wait lasted.
        after: Duration,
    },

    /// The driver gave the device up, and the contents of its buffers with it.
    #[error("the device was lost, and its buffers with it; make a new `Gpu`")]
    DeviceLost,

    /// A Vulkan call failed in a way that no other variant covers.
    #[error("{reason}")]
    #[non_exhaustive]
    Driver {
        /// The call and what it returned.
        reason: String,
    },

    /// In [checked mode](crate::GpuBuilder::checked), a kernel reached out of range. The work has
    /// finished as it would have in any mode, and the wait or read can be repeated.
    #[error("{0}")]
    OutOfRange(Box<StrayAccess>),

    /// An argument does not suit its kernel or plan.
    #[error("`{kernel}`, argument `{argument}`: {reason}")]
    #[non_exhaustive]
    Argument {
        /// The name of the kernel, plan or operation.
        kernel: String,
        /// The name of the argument.
        argument: String,
        /// The sort of mistake.
        problem: ArgumentProblem,
        /// What was expected, what came, and the way out.
        reason: String,
    },

    /// The number of threads for a call is unknown or contradictory.
    #[error("`{kernel}`: {reason}")]
    #[non_exhaustive]
    Threads {
        /// The name of the kernel.
        kernel: String,
        /// What is unclear, and the way out.
        reason: String,
    },

    /// Two things that must be equally long are not.
    #[error(
        "{operation} needs {expected} elements and got {found}; pass a slice of that length{}",
        Labelled(label)
    )]
    #[non_exhaustive]
    Length {
        /// What was being done.
        operation: &'static str,
        /// The number of elements needed.
        expected: usize,
        /// The number of elements given.
        found: usize,
        /// The label of the buffer or image, if it has one.
        label: Option<String>,
    },

    /// Some bytes are not a whole number of elements of a type.
    #[error(
        "{bytes} bytes are not a whole number of `{name}`, which takes {size}; choose another type or length"
    )]
    #[non_exhaustive]
    Cast {
        /// The size of the whole.
        bytes: usize,
        /// The name of the type.
        name: &'static str,
        /// Its size.
        size: usize,
    },

    /// The element type of a buffer has no size.
    #[error("a buffer cannot hold `{name}`, which has no size")]
    #[non_exhaustive]
    ZeroSized {
        /// The name of the type.
        name: &'static str,
    },

    /// An image is empty, or a type does not suit its pixels.
    #[error("{reason}")]
    #[non_exhaustive]
    Image {
        /// What was expected and what came.
        reason: String,
    },

    /// Something is larger than the device or volten allows.
    #[error("{what} is {needed}, over the limit `{limit}` of {allowed}; {advice}")]
    #[non_exhaustive]
    Limit {
        /// What is too large, with its unit.
        what: String,
        /// The name of the limit: a field of [`Limits`](crate::Limits) if it is the device's.
        limit: &'static str,
        /// The size asked for.
        needed: u64,
        /// The largest size allowed.
        allowed: u64,
        /// The way out.
        advice: &'static str,
    },

    /// A kernel needs a feature that the device lacks.
    #[error(
        "`{kernel}` needs {feature}, which {device} lacks; check `gpu.device().has(..)` and \
         choose another kernel or device"
    )]
    #[non_exhaustive]
    MissingFeature {
        /// The name of the kernel.
        kernel: String,
        /// The first feature that is missing.
        feature: Feature,
        /// The name of the device.
        device: String,
    },

    /// Shader source does not compile.
    #[error("{}", volten_compiler::show_compile_error(file, *line, *column, message, source_line))]
    #[non_exhaustive]
    Compile {
        /// The file at fault, or the kernel's name if the source came as a string.
        file: String,
        /// The line in that file, from 1; 0 if the fault has no place.
        line: u32,
        /// The character in that line, from 1; 0 if unknown.
        column: u32,
        /// What the compiler said.
        message: String,
        /// The text of that line; empty if unknown.
        source_line: String,
    },

    /// A kernel's description contradicts itself, or its shader uses what volten cannot bind.
    #[error("`{kernel}`: {reason}")]
    #[non_exhaustive]
    InvalidKernel {
        /// The name of the kernel.
        kernel: String,
        /// What is wrong, and the way out.
        reason: String,
    },

    /// A shader does something whose memory accesses volten cannot bound.
    #[error(
        "`{kernel}` uses {what}, which volten cannot make safe; it needs the `unsafe` `Shader::unchecked`"
    )]
    #[non_exhaustive]
    UnsafeKernel {
        /// The name of the kernel.
        kernel: String,
        /// The capability or instruction.
        what: String,
    },

    /// Bytes given as SPIR-V or as a saved kernel are damaged, or are something else.
    #[error("cannot load the kernel: {reason}")]
    #[non_exhaustive]
    Damaged {
        /// What is wrong with them.
        reason: String,
    },

    /// A kernel was saved by a later release.
    #[error(
        "the kernel is saved in format {found}, and this release reads formats up to {supported}; \
         upgrade volten"
    )]
    #[non_exhaustive]
    LaterFormat {
        /// The version of the bytes.
        found: u32,
        /// The latest version that this release reads.
        supported: u32,
    },

    /// A file cannot be read or written.
    #[error("{}: {error}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
    },

    /// A shader build is set up wrongly, or its output is out of date.
    #[error("{reason}")]
    #[non_exhaustive]
    Build {
        /// What is wrong, and the way out.
        reason: String,
    },

    /// A plan cannot be built or run as asked.
    #[error("plan `{plan}`: {reason}")]
    #[non_exhaustive]
    Plan {
        /// The name of the plan.
        plan: String,
        /// What is wrong, and the way out.
        reason: String,
    },

    /// The error of a function that volten called for you. [`Error::other`] makes one.
    #[error("{error}")]
    #[non_exhaustive]
    Other {
        /// What that function gave.
        error: Box<dyn std::error::Error + Send + Sync>,
    },
}

impl Error {
    /// Wraps your own error or message, to return from a plan's builder or from a step.
    pub fn other(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Other { error: error.into() }
    }

    /// Fails unless `needed` is within `allowed`. `what` is the part of `kernel` that is measured.
    pub(crate) fn unless_within(
        kernel: &str,
        (what, needed): (&str, u64),
        (limit, allowed): (&'static str, u64),
        advice: &'static str,
    ) -> Result<()> {
        if needed <= allowed {
            return Ok(());
        }
        Err(Self::Limit { what: format!("`{kernel}`: {what}"), limit, needed, allowed, advice })
    }

    /// Adds the label of the memory at fault.
    #[cold]
    pub(crate) fn about(mut self, name: Option<std::sync::Arc<str>>) -> Self {
        match (&mut self, name) {
            (Self::Argument { reason, .. }, Some(name)) => {
                *reason += &Labelled(&Some(name.to_string())).to_string()
            }
            (Self::Length { label, .. }, Some(name)) => *label = Some(name.to_string()),
            _ => {}
        }
        self
    }

    /// An [`Error::Limit`] with these fields, for your own algorithms to return.
    #[cold]
    pub fn limit(
        what: impl Into<String>,
        limit: &'static str,
        needed: u64,
        allowed: u64,
        advice: &'static str,
    ) -> Self {
        Self::Limit { what: what.into(), limit, needed, allowed, advice }
    }

    /// An [`Error::Argument`] with these fields, for your own algorithms to return.
    #[cold]
    pub fn argument(
        kernel: &str,
        argument: &str,
        problem: ArgumentProblem,
        reason: impl Into<String>,
    ) -> Self {
        Self::Argument {
            kernel: kernel.into(),
            argument: argument.into(),
            problem,
            reason: reason.into(),
        }
    }

    #[cold]
    pub(crate) fn foreign(kernel: &str, argument: &str) -> Self {
        let reason = "it belongs to another `Gpu` or another plan; move data between two `Gpu`s with \
                      `read` and `upload`, and into a plan as one of its inputs";
        Self::argument(kernel, argument, ArgumentProblem::Foreign, reason)
    }

    #[cold]
    pub(crate) fn buffer_too_large(bytes: u64, most: u64) -> Self {
        let reason = format!(
            "{bytes} bytes were asked for, and `max_buffer_bytes` is {most}; use smaller buffers"
        );
        Self::OutOfMemory { reason }
    }

    /// Not a `From`, which would make the compiler's error part of the API.
    #[cold]
    pub(crate) fn from_compiler(error: volten_compiler::Error) -> Self {
        use volten_compiler::Error as Compiler;
        match error {
            Compiler::Compile { file, line, column, message, source_line, .. } => {
                Self::Compile { file, line, column, message, source_line }
            }
            Compiler::InvalidKernel { kernel, reason, .. } => {
                Self::InvalidKernel { kernel, reason }
            }
            Compiler::UnsafeKernel { kernel, what, .. } => Self::UnsafeKernel { kernel, what },
            Compiler::Limit { what, limit, needed, allowed, advice, .. } => {
                Self::Limit { what, limit, needed, allowed, advice }
            }
            Compiler::Damaged { reason, .. } => Self::Damaged { reason },
            Compiler::LaterFormat { found, supported, .. } => {
                Self::LaterFormat { found, supported }
            }
            Compiler::Io { path, error, .. } => Self::Io { path, error },
            Compiler::OutOfMemory { reason, .. } => Self::OutOfMemory { reason },
            other => Self::other(other),
        }
    }

    /// Not a `From`, which would make volten-sys's error, and ash with it, part of the API.
    #[cold]
    pub(crate) fn from_sys(error: volten_sys::Error) -> Self {
        use volten_sys::Error as Sys;
        let reason = error.to_string();
        match error {
            Sys::NoLoader { .. } | Sys::NoDriver | Sys::NoValidationLayer => {
                Self::NotInstalled { reason }
            }
            Sys::Unsuitable { .. } => Self::NoDevice { reason },
            Sys::OutOfMemory { .. } => Self::OutOfMemory { reason },
            Sys::DeviceLost => Self::DeviceLost,
            _ => Self::Driver { reason },
        }
    }
}

/// The sort of mistake behind an [`Error::Argument`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ArgumentProblem {
    /// The kernel has nothing of that name.
    Unknown,
    /// The name fits several things in the kernel.
    Ambiguous,
    /// The kernel needs it and the call lacks it.
    Missing,
    /// It was given twice.
    Repeated,
    /// It is the wrong one of a value, a buffer, an image and a sampler.
    Kind,
    /// Its type or layout is not the shader's.
    Type,
    /// It has too few or too many elements.
    Size,
    /// The kernel writes to it, and it was lent for reading.
    ReadOnly,
    /// It belongs to another `Gpu` or another plan.
    Foreign,
}

struct Labelled<'a>(&'a Option<String>);

impl fmt::Display for Labelled<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|label| write!(f, " (it is labelled {label:?})"))
    }
}
