//! Who holds the device's memory.

use std::fmt;

use crate::report::{Holding, one_line};
use crate::resource::gpu::Gpu;

impl Gpu {
    /// The live buffers and images, and the temporaries of jobs, by [label](crate::Buffer::set_label).
    pub fn memory_report(&self) -> MemoryReport {
        MemoryReport(self.context().holdings())
    }
}

/// What makes up [`Stats::bytes_in_use`](crate::Stats::bytes_in_use). Displaying it shows a table.
#[derive(Clone, Debug)]
pub struct MemoryReport(Vec<Holding>);

impl MemoryReport {
    /// A [`Holding`] for each label, largest first.
    pub fn holdings(&self) -> &[Holding] {
        &self.0
    }
}

impl fmt::Display for MemoryReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:>14} {:>8}  label", "bytes", "count")?;
        self.0.iter().try_for_each(|Holding { label, count, bytes }| {
            writeln!(
                f,
                "{bytes:>14} {count:>8}  {}",
                one_line(label.as_deref().unwrap_or("(none)"))
            )
        })
    }
}
