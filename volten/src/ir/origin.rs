//! Numbers by which a device's report can name a call.

use std::panic::Location;
use std::sync::LazyLock;

use indexmap::IndexSet;
use parking_lot::Mutex;

/// A report can outlive its kernel, so none is forgotten.
static DISPATCHES: LazyLock<Mutex<IndexSet<Vec<Origin>>>> = LazyLock::new(Mutex::default);

/// A call that the user made.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    pub kernel: String,
    pub location: Option<&'static Location<'static>>,
}

impl Origin {
    /// The number of a dispatch that stands for these calls.
    pub(crate) fn number(calls: Vec<Self>) -> u32 {
        DISPATCHES.lock().insert_full(calls).0 as u32
    }

    /// The one call of that dispatch which ran `kernel`, or any kernel.
    pub(crate) fn find(number: u32, kernel: Option<&str>) -> Option<Self> {
        let dispatches = DISPATCHES.lock();
        let calls = dispatches.get_index(number as usize)?.iter();
        let mut calls = calls.filter(|call| kernel.is_none_or(|kernel| kernel == call.kernel));
        calls.next().filter(|&first| calls.all(|other| other == first)).cloned()
    }
}
