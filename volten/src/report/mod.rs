//! What the runtime reports, as plain data.

mod caller;
mod event;
mod format;
mod holding;
mod log;
mod out_of_bounds;
mod rust_format;
mod stats;

pub(crate) use caller::Caller;
pub use event::{Activity, Event};
pub use holding::Holding;
pub use log::{Log, LogRecord, LogValue};
pub use out_of_bounds::{StrayAccess, StrayIndex};
pub(crate) use rust_format::format as format_as_rust;
pub use stats::Stats;

/// A name with its control characters spelled out, so that it cannot break a table or a terminal.
pub(crate) fn one_line(name: &str) -> String {
    name.chars()
        .map(|c| if c.is_control() { c.escape_debug().to_string() } else { c.into() })
        .collect()
}
