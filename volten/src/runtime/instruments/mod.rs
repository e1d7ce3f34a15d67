//! What watches the work: counters, timestamps, kernels' logs and checked mode.

mod debug_buffer;
mod decode;
mod out_of_bounds;
mod timings;

pub(crate) use debug_buffer::DebugBuffer;
pub(crate) use out_of_bounds::OutOfBounds;
pub(crate) use timings::{Mark, Timings};

use super::batch::Tally;

#[derive(Debug, Default)]
pub(crate) struct Instruments {
    /// Of all batches that have been submitted.
    pub submitted: Tally,
    pub recordings: u64,
    pub timings: Timings,
    /// In checked mode.
    pub out_of_bounds: Option<OutOfBounds>,
}
