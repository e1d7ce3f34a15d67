//! The compiler's errors.

use std::io;
use std::path::PathBuf;

/// The result of every fallible call in the compiler.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why no program was made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Source does not compile.
    #[error("{}", show_compile_error(file, *line, *column, message, source_line))]
    #[non_exhaustive]
    Compile {
        /// The file at fault, or the kernel's name if the source came as a string.
        file: String,
        /// The line in that file, from 1; 0 if the error has no location.
        line: u32,
        /// The character in that line, from 1; 0 if unknown.
        column: u32,
        /// What the front end said.
        message: String,
        /// The text of that line; empty if unknown.
        source_line: String,
    },

    /// A kernel's description contradicts itself, or its code uses what cannot be bound.
    #[error("`{kernel}`: {reason}")]
    #[non_exhaustive]
    InvalidKernel {
        /// The name of the kernel.
        kernel: String,
        /// What is wrong, and how to fix it.
        reason: String,
    },

    /// The code does something whose memory accesses cannot be bounded.
    #[error("`{kernel}` uses {what}, which cannot be made safe")]
    #[non_exhaustive]
    UnsafeKernel {
        /// The name of the kernel.
        kernel: String,
        /// The capability or instruction.
        what: String,
    },

    /// Something is larger than the compiler allows.
    #[error("{what} is {needed}, over the limit `{limit}` of {allowed}; {advice}")]
    #[non_exhaustive]
    Limit {
        /// What is too large, with its unit.
        what: String,
        /// The name of the limit.
        limit: &'static str,
        /// The size asked for.
        needed: u64,
        /// The largest size allowed.
        allowed: u64,
        /// How to fix it.
        advice: &'static str,
    },

    /// Bytes given as SPIR-V or as a saved kernel are damaged, or are something else.
    #[error("{reason}")]
    #[non_exhaustive]
    Damaged {
        /// What is wrong with them.
        reason: String,
    },

    /// A kernel was saved by a later release.
    #[error("format {found} is later than {supported}")]
    #[non_exhaustive]
    LaterFormat {
        /// The version of the bytes.
        found: u32,
        /// The latest version that this release reads.
        supported: u32,
    },

    /// A file cannot be read.
    #[error("{}: {error}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
    },

    /// The host has no room for the compilation.
    #[error("{reason}")]
    #[non_exhaustive]
    OutOfMemory {
        /// What was needed.
        reason: String,
    },
}

/// The fields of an [`Error::Compile`] as text: the location, the message, and the line of source
/// with a caret under the column.
pub fn show_compile_error(
    file: &str,
    line: u32,
    column: u32,
    message: &str,
    source: &str,
) -> String {
    let mut text = match (line, column) {
        (0, _) => format!("{file}: {message}"),
        (_, 0) => format!("{file}:{line}: {message}"),
        _ => format!("{file}:{line}:{column}: {message}"),
    };
    if !source.is_empty() {
        text += &format!("\n  | {source}");
        if let Some(before) = (column as usize).checked_sub(1) {
            let blank = |c| if c == '\t' { c } else { ' ' };
            text +=
                &format!("\n  | {}^", source.chars().take(before).map(blank).collect::<String>());
        }
    }
    text
}
