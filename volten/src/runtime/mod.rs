//! The one ordered stream of work of a `Gpu`.
//!
//! - One lock guards it. It is never held during a wait, a compilation or user code.
//! - An operation gets all that it needs before it adds a command, so one that fails adds none.
//! - A block is stamped with the serial of each batch that refers to it, and is destroyed or
//!   written by the host only when that has finished.
//! - Once the device is lost every operation says so, and nothing is freed until the end.
//!
//! [`stream`] joins parts that each own their state and know nothing of it. [`context`] holds the
//! lock, and does all that must happen outside it.

mod batch;
mod context;
mod cost;
mod instruments;
mod lower;
mod memory;
mod pipelines;
mod resource;
mod settings;
mod stream;
mod sync;
mod transfer;

pub(crate) use context::{Alarm, BoundRegion, Claim, Context, Lease, Recorded, Snapshot, Staging};
pub(crate) use instruments::Mark;
pub(crate) use settings::Settings;
pub(crate) use sync::Ticket;
pub(crate) use transfer::Side;
