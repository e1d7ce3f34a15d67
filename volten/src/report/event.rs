//! One entry of a profile.

use std::sync::Arc;
use std::time::Duration;

/// One dispatch or transfer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// What was done.
    pub activity: Activity,
    /// The name of the kernel, or the label of the memory if it has one.
    pub name: Option<Arc<str>>,
    /// The name of the plan that it is part of.
    pub plan: Option<Arc<str>>,
    /// The size of a transfer, or 0.
    pub bytes: u64,
    /// When it started, which is when all earlier work on its queue had finished. It is counted
    /// from the profile's first event.
    pub start: Duration,
    /// The time from `start` until it had finished.
    pub duration: Duration,
    /// Whether it ran on the transfer queue, concurrently with kernels.
    pub on_transfer_queue: bool,
}

/// The kind of an [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Activity {
    /// A kernel ran.
    Dispatch,
    /// A copy from the host.
    Upload,
    /// A copy to the host.
    Download,
    /// A copy within the device.
    Copy,
    /// A buffer or an image was filled.
    Fill,
}

impl Event {
    pub(crate) fn title(&self) -> String {
        let verb = format!("{:?}", self.activity).to_lowercase();
        match (&self.name, self.activity) {
            (Some(name), Activity::Dispatch) => name.to_string(),
            (Some(name), _) => format!("{verb} {name}"),
            (None, _) => verb,
        }
    }
}
