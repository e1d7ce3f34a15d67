//! One line of a memory report.

use std::sync::Arc;

/// The buffers and images that have one label.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Holding {
    /// `None` for all that have no label.
    pub label: Option<Arc<str>>,
    /// How many there are.
    pub count: u64,
    /// Their size in all.
    pub bytes: u64,
}
