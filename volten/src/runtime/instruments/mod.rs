//! What watches the work: counters, timestamps, kernels' logs and checked mode.

mod debug_buffer;
mod decode;
mod errors;
mod timings;

pub(crate) use debug_buffer::DebugBuffer;
pub(crate) use errors::KernelErrors;
pub(crate) use timings::{Mark, Timings};

use super::batch::Tally;

#[derive(Debug, Default)]
pub(crate) struct Instruments {
    /// Of all batches that have been submitted.
    pub submitted: Tally,
    pub recordings: u64,
    pub timings: Timings,
    /// Once there is a debug buffer.
    pub errors: Option<KernelErrors>,
}
