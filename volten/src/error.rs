//! The one error type.

use std::panic::Location;
use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, io};

use volten_types::Feature;

use crate::report::{Caller, StrayAccess};

/// The result of every fallible call in volten.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Except after [`Error::DeviceLost`], the `Gpu` stays usable.
///
/// The message has the [`location`](Self::location) of the call, unless the machine's set-up is at fault.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The Vulkan loader, a driver or the validation layer is not installed.
    #[error("{reason}")]
    #[non_exhaustive]
    NotInstalled {
        /// What is missing and how to install it.
        reason: String,
        #[doc(hidden)]
        at: Caller,
    },

    /// No device matches the choice made, or the chosen one is too old.
    #[error("{reason}")]
    #[non_exhaustive]
    NoDevice {
        /// What was asked for and which devices there are.
        reason: String,
        #[doc(hidden)]
        at: Caller,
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
        #[doc(hidden)]
        at: Caller,
    },

    /// The device, the host or the memory budget has no room.
    #[error("out of memory: {reason}{at}")]
    #[non_exhaustive]
    OutOfMemory {
        /// What was needed and what there is.
        reason: String,
        #[doc(hidden)]
        at: Caller,
    },

    /// A wait ran out. The work is still pending, and a later wait may see it finish.
    #[error(
        "the device did not finish within {after:?}; the work is still pending, so wait again, \
         or raise `GpuBuilder::wait_timeout`{at}"
    )]
    #[non_exhaustive]
    Timeout {
        /// How long the wait lasted.
        after: Duration,
        #[doc(hidden)]
        at: Caller,
    },

    /// The driver gave the device up, and the contents of its buffers with it.
    #[error(
        "the device was lost, and its buffers with it; make a new `Gpu`. The usual cause is a watchdog, \
         which ends any job of about 2 s: shorten long kernels, or have them split with `Args::work`"
    )]
    DeviceLost,

    /// A Vulkan call failed in a way that no other variant covers.
    #[error("{reason}{at}")]
    #[non_exhaustive]
    Driver {
        /// The call and what it returned.
        reason: String,
        #[doc(hidden)]
        at: Caller,
    },

    /// In [checked mode](crate::GpuBuilder::checked), a kernel reached out of range. The work has
    /// finished as it would have in any mode, and the wait or read can be repeated.
    #[error("{0}{at}", at = .0.at)]
    OutOfRange(Box<StrayAccess>),

    /// In [checked mode](crate::GpuBuilder::checked), a Rust kernel did what would panic on the CPU. The
    /// work has finished as it would have in any mode, and the wait or read can be repeated.
    #[error("`{kernel}`, thread {thread:?}, at {position}: {message}{at}")]
    #[non_exhaustive]
    Panic {
        /// The name of the kernel.
        kernel: String,
        /// The thread's coordinates.
        thread: [u32; 3],
        /// The file and line in the kernel's source, as in `src/main.rs:12`.
        position: Box<str>,
        /// What the panic would have said.
        message: Box<str>,
        #[doc(hidden)]
        at: Caller,
    },

    /// An argument does not suit its kernel or plan.
    #[error("`{kernel}`, argument `{argument}`: {reason}{at}")]
    #[non_exhaustive]
    Argument {
        /// The name of the kernel, plan or operation.
        kernel: String,
        /// The name of the argument.
        argument: String,
        /// The kind of mistake.
        problem: ArgumentProblem,
        /// What was expected, what came, and the way out.
        reason: String,
        #[doc(hidden)]
        at: Caller,
    },

    /// The number of threads for a call is unknown or contradictory.
    #[error("`{kernel}`: {reason}{at}")]
    #[non_exhaustive]
    Threads {
        /// The name of the kernel.
        kernel: String,
        /// What is unclear, and the way out.
        reason: String,
        #[doc(hidden)]
        at: Caller,
    },

    /// Two things that must be equally long are not.
    #[error(
        "{operation} needs {expected} elements and got {found}; pass a slice of that length{}{at}",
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
        #[doc(hidden)]
        at: Caller,
    },

    /// Some bytes are not a whole number of elements of a type.
    #[error(
        "{bytes} bytes are not a whole number of `{name}`, which takes {size}; choose another type or length{at}"
    )]
    #[non_exhaustive]
    Cast {
        /// The size of the whole.
        bytes: usize,
        /// The name of the type.
        name: &'static str,
        /// Its size.
        size: usize,
        #[doc(hidden)]
        at: Caller,
    },

    /// The element type of a buffer has no size.
    #[error("a buffer cannot hold `{name}`, which has no size{at}")]
    #[non_exhaustive]
    ZeroSized {
        /// The name of the type.
        name: &'static str,
        #[doc(hidden)]
        at: Caller,
    },

    /// An image is empty, lacks a level or cannot be used in this way, or a type does not suit its pixels.
    #[error("{reason}{at}")]
    #[non_exhaustive]
    Image {
        /// What was expected and what came.
        reason: String,
        #[doc(hidden)]
        at: Caller,
    },

    /// Something is larger than the device or volten allows.
    #[error("{what} is {needed}, over the limit `{limit}` of {allowed}; {advice}{at}")]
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
        #[doc(hidden)]
        at: Caller,
    },

    /// A kernel needs a feature that the device lacks.
    #[error(
        "`{kernel}` needs {feature}, which {device} lacks; check `gpu.device().has(..)` and \
         choose another kernel or device{advice}{at}"
    )]
    #[non_exhaustive]
    MissingFeature {
        /// The name of the kernel.
        kernel: String,
        /// The first feature that is missing.
        feature: Feature,
        /// The name of the device.
        device: String,
        /// More for the message to say.
        #[doc(hidden)]
        advice: Box<str>,
        #[doc(hidden)]
        at: Caller,
    },

    /// Shader source does not compile.
    #[error("{}", volten_compiler::show_compile_error(file, *line, *column, &format!("{message}{at}"), source_line))]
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
        #[doc(hidden)]
        at: Caller,
    },

    /// A kernel's description contradicts itself, or its shader uses what volten cannot bind.
    #[error("`{kernel}`: {reason}{at}")]
    #[non_exhaustive]
    InvalidKernel {
        /// The name of the kernel.
        kernel: String,
        /// What is wrong, and the way out.
        reason: String,
        #[doc(hidden)]
        at: Caller,
    },

    /// A shader does something whose memory accesses volten cannot bound.
    #[error(
        "`{kernel}` uses {what}, which volten cannot make safe; it needs the `unsafe` `Shader::unchecked`{at}"
    )]
    #[non_exhaustive]
    UnsafeKernel {
        /// The name of the kernel.
        kernel: String,
        /// The capability or instruction.
        what: String,
        #[doc(hidden)]
        at: Caller,
    },

    /// Bytes given as SPIR-V or as a saved kernel are damaged, or are something else.
    #[error("cannot load the kernel: {reason}{at}")]
    #[non_exhaustive]
    Damaged {
        /// What is wrong with them.
        reason: String,
        #[doc(hidden)]
        at: Caller,
    },

    /// A kernel was saved by a later release.
    #[error(
        "the kernel is saved in format {found}, and this release reads formats up to {supported}; \
         upgrade volten{at}"
    )]
    #[non_exhaustive]
    LaterFormat {
        /// The version of the bytes.
        found: u32,
        /// The latest version that this release reads.
        supported: u32,
        #[doc(hidden)]
        at: Caller,
    },

    /// A file cannot be read or written.
    #[error("{}: {error}{at}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
        #[doc(hidden)]
        at: Caller,
    },

    /// A shader build is set up wrongly, or its output is out of date.
    #[error("{reason}{at}")]
    #[non_exhaustive]
    Build {
        /// What is wrong, and the way out.
        reason: String,
        #[doc(hidden)]
        at: Caller,
    },

    /// A plan cannot be built or run as asked.
    #[error("plan `{plan}`: {reason}{at}")]
    #[non_exhaustive]
    Plan {
        /// The name of the plan.
        plan: String,
        /// What is wrong, and the way out.
        reason: String,
        #[doc(hidden)]
        at: Caller,
    },

    /// The error of a function that volten called for you. [`Error::other`] makes one.
    #[error("{error}")]
    #[non_exhaustive]
    Other {
        /// What that function gave.
        error: Box<dyn std::error::Error + Send + Sync>,
    },

    /// A window cannot show an image.
    #[error("{reason}{at}")]
    #[non_exhaustive]
    Present {
        /// Why not.
        reason: String,
        #[doc(hidden)]
        at: Caller,
    },
}

/// Matches the field of an error that holds its [`Caller`], which `$borrow` borrows.
macro_rules! caller {
    ($error:expr, $($borrow:tt)+) => {
        match $error {
            Self::NotInstalled { at, .. }
            | Self::NoDevice { at, .. }
            | Self::Environment { at, .. }
            | Self::OutOfMemory { at, .. }
            | Self::Timeout { at, .. }
            | Self::Driver { at, .. }
            | Self::Panic { at, .. }
            | Self::Argument { at, .. }
            | Self::Threads { at, .. }
            | Self::Length { at, .. }
            | Self::Cast { at, .. }
            | Self::ZeroSized { at, .. }
            | Self::Image { at, .. }
            | Self::Limit { at, .. }
            | Self::MissingFeature { at, .. }
            | Self::Compile { at, .. }
            | Self::InvalidKernel { at, .. }
            | Self::UnsafeKernel { at, .. }
            | Self::Damaged { at, .. }
            | Self::LaterFormat { at, .. }
            | Self::Io { at, .. }
            | Self::Build { at, .. }
            | Self::Present { at, .. }
            | Self::Plan { at, .. } => Some(at),
            Self::OutOfRange(access) => Some($($borrow)+ access.at),
            Self::DeviceLost | Self::Other { .. } => None,
        }
    };
}

/// Runs the body of a public function, and has its error say where that function was called.
#[inline(always)]
#[track_caller]
pub(crate) fn here<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    let caller = Caller::here();
    body().map_err(|error| error.or_at(caller))
}

impl Error {
    /// The Rust file and line of the call that failed. In a plan that is the call in its builder,
    /// and for what the device finds later, the call that queued the kernel.
    ///
    /// [`Self::DeviceLost`] and [`Self::Other`] have none. Put `#[track_caller]` on a function of your
    /// own to have its caller named instead.
    pub fn location(&self) -> Option<&'static Location<'static>> {
        caller!(self, &)?.0
    }

    /// Replaces its [`location`](Self::location). `None` suits a message for people who have no source.
    #[must_use]
    pub fn with_location(mut self, location: Option<&'static Location<'static>>) -> Self {
        caller!(&mut self, &mut).into_iter().for_each(|at| at.0 = location);
        self
    }

    /// The innermost call from outside volten is the one that failed.
    #[cold]
    pub(crate) fn or_at(self, caller: Caller) -> Self {
        let location = Caller(self.location()).outside().or(caller.outside());
        self.with_location(location)
    }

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
        Err(Self::Limit {
            what: format!("`{kernel}`: {what}"),
            limit,
            needed,
            allowed,
            advice,
            at: Caller::default(),
        })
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
    #[track_caller]
    pub fn limit(
        what: impl Into<String>,
        limit: &'static str,
        needed: u64,
        allowed: u64,
        advice: &'static str,
    ) -> Self {
        Self::Limit { what: what.into(), limit, needed, allowed, advice, at: Caller::here() }
    }

    /// An [`Error::Argument`] with these fields, for your own algorithms to return.
    #[cold]
    #[track_caller]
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
            at: Caller::here(),
        }
    }

    #[cold]
    pub(crate) fn foreign(kernel: &str, argument: &str) -> Self {
        let reason = "it belongs to another `Gpu` or another plan; move data between two `Gpu`s with \
                      `read` and `upload`, and into a plan as one of its inputs";
        Self::argument(kernel, argument, ArgumentProblem::Foreign, reason)
    }

    #[cold]
    pub(crate) fn image(reason: String) -> Self {
        Self::Image { reason, at: Caller::default() }
    }

    #[cold]
    pub(crate) fn buffer_too_large(bytes: u64, most: u64) -> Self {
        let reason = format!(
            "{bytes} bytes were asked for, and `max_buffer_bytes` is {most}; use smaller buffers or images"
        );
        Self::OutOfMemory { reason, at: Caller::default() }
    }

    /// Not a `From`, which would make the compiler's error part of the API.
    #[cold]
    pub(crate) fn from_compiler(error: volten_compiler::Error) -> Self {
        use volten_compiler::Error as Compiler;
        match error {
            Compiler::Compile { file, line, column, message, source_line, .. } => {
                Self::Compile { file, line, column, message, source_line, at: Caller::default() }
            }
            Compiler::InvalidKernel { kernel, reason, .. } => {
                Self::InvalidKernel { kernel, reason, at: Caller::default() }
            }
            Compiler::UnsafeKernel { kernel, what, .. } => {
                Self::UnsafeKernel { kernel, what, at: Caller::default() }
            }
            Compiler::Limit { what, limit, needed, allowed, advice, .. } => {
                Self::Limit { what, limit, needed, allowed, advice, at: Caller::default() }
            }
            Compiler::Damaged { reason, .. } => Self::Damaged { reason, at: Caller::default() },
            Compiler::LaterFormat { found, supported, .. } => {
                Self::LaterFormat { found, supported, at: Caller::default() }
            }
            Compiler::Io { path, error, .. } => Self::Io { path, error, at: Caller::default() },
            Compiler::OutOfMemory { reason, .. } => {
                Self::OutOfMemory { reason, at: Caller::default() }
            }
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
                Self::NotInstalled { reason, at: Caller::default() }
            }
            Sys::Unsuitable { .. } => Self::NoDevice { reason, at: Caller::default() },
            Sys::OutOfMemory { .. } => Self::OutOfMemory { reason, at: Caller::default() },
            Sys::CannotPresent { .. } | Sys::OutOfDate | Sys::SurfaceLost => {
                Self::Present { reason, at: Caller::default() }
            }
            Sys::DeviceLost => Self::DeviceLost,
            _ => Self::Driver { reason, at: Caller::default() },
        }
    }
}

/// The kind of mistake behind an [`Error::Argument`].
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
    /// The kernel writes to it, and it was passed read-only.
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
