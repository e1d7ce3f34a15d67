//! Seeing what a `Gpu` and its kernels do.

mod memory;
mod profile;
mod trace;

pub use memory::MemoryReport;
pub use profile::{Profile, Profiler};

pub use crate::report::{
    Activity, Event, Holding, Log, LogRecord, LogValue, StrayAccess, StrayIndex,
};
