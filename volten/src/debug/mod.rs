//! Seeing what a `Gpu` and its kernels do.

mod format;
mod log;
mod memory;
mod profile;
mod stray;
mod trace;

pub use log::{Log, LogRecord, LogValue};
pub use memory::{Holding, MemoryReport};
pub use profile::{Activity, Event, Profile, Profiler};
pub use stray::{StrayAccess, StrayIndex};

/// A name with its control characters spelled out, so that it cannot break a table or a terminal.
pub(crate) fn one_line(name: &str) -> String {
    name.chars()
        .map(|c| if c.is_control() { c.escape_debug().to_string() } else { c.into() })
        .collect()
}
