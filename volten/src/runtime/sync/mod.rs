//! Knowing what the device has finished.

mod point;
mod queue;
mod watcher;

pub(crate) use point::{Attempt, QUEUES, Stall, SyncPoint, Ticket};
pub(crate) use queue::{Queue, Serial};
pub(crate) use watcher::{Sleeper, Watcher};
