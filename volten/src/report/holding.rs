//! One line of a memory report.

use std::sync::Arc;

/// The buffers and images that have one label.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Holding {
    /// Their label, or `None` for those that have none.
    pub label: Option<Arc<str>>,
    /// How many there are.
    pub count: u64,
    /// Their total size.
    pub bytes: u64,
}
