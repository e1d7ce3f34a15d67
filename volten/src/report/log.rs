//! What kernels have logged.

use std::fmt;

use super::one_line;

/// What [`Gpu::take_log`](crate::Gpu::take_log) returns. It displays as a line for each record.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Log {
    /// In the order of their dispatches, and for each thread in the order in which it logged them.
    /// The threads of one dispatch come in any order.
    pub records: Vec<LogRecord>,
    /// How many records were dropped because the log was full.
    pub dropped: u64,
}

/// One run of a log statement by one thread.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LogRecord {
    /// The name of the kernel. A kernel that a plan has fused with others keeps its own.
    pub kernel: String,
    /// The thread's `gid`.
    pub thread: [u32; 3],
    /// The statement's string, with its `%` conversions as they were written. From Rust, it is a format
    /// string with a `{:..}` for each value in order.
    pub message: String,
    /// The values, with the types that they have in the shader, whatever the conversions say.
    pub values: Vec<LogValue>,
    pub(crate) is_from_rust: bool,
}

/// A value that a kernel has logged. Numbers of 8 and 16 bits are widened to 32.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)] // Each scalar is the Rust type of its name.
pub enum LogValue {
    Bool(bool),
    U32(u32),
    I32(i32),
    F32(f32),
    U64(u64),
    I64(i64),
    F64(f64),
    /// Two to four scalars of one type.
    Vector(Vec<LogValue>),
}

impl LogRecord {
    /// The message, with a value in place of each conversion. Values that have no conversion are appended.
    pub fn text(&self) -> String {
        let format =
            if self.is_from_rust { super::rust_format::format } else { super::format::format };
        format(&self.message, &self.values)
    }
}

impl fmt::Display for LogRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kernel, text) = (one_line(&self.kernel), one_line(self.text().trim_end_matches('\n')));
        write!(f, "{kernel} {:?}: {text}", self.thread)
    }
}

impl fmt::Display for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.records.iter().try_for_each(|record| writeln!(f, "{record}"))?;
        match self.dropped {
            0 => Ok(()),
            more => {
                writeln!(f, "{more} more did not fit; log less, or raise `GpuBuilder::logging`")
            }
        }
    }
}
