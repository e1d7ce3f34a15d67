//! Runs a kernel that counts items into bins. The device's side is `general/bins.rs`.

use std::ops::Range;

use super::check::parts;
use super::words::cleared;
use crate::algo_support::Length;
use crate::{Buffer, Recorder, Result};

/// Each workgroup ends with an atomic for every bin, so there should not be many more workgroups
/// than run at once.
const MOST_SPANS: usize = 1024;

/// The threads of a workgroup and its counters in shared memory, on the tuned path and on the portable one.
pub(super) const SIZES: [(usize, usize); 2] = [(512, 8192), (128, 4096)];

/// A histogram's range and bins: the bits of the least and the greatest item that is counted, the number of
/// bins, and the bins per unit. For floats, the bins per unit are a float's bits. For integers they are the
/// whole part, and then the high and low words of the fraction. The fraction is rounded up, which makes the
/// bin of every item exact.
pub(super) type Binning = [u32; 6];

/// Queues a kernel with its part of the items and that part's length, its threads, and the items for each
/// workgroup.
pub(super) type Launch<'a, R> =
    dyn FnMut(Range<usize>, Length<R>, [usize; 2], &mut Buffer<u32, R>) -> Result<()> + 'a;

/// Runs workgroups of `threads` threads, and returns the count in each bin. `bytes` is the size of the
/// widest element.
pub(super) fn count_in_spans<R: Recorder>(
    r: &R,
    (len, bytes): (&Length<R>, usize),
    [bins, threads]: [usize; 2],
    launch: &mut Launch<'_, R>,
) -> Result<Buffer<u32, R>> {
    let (mut counts, step) = (cleared(r, bins)?, 16 * threads);
    for (part, len) in parts(r, len, true, bytes, step) {
        let span = part
            .len()
            .div_ceil(MOST_SPANS * (512 / threads).min(2))
            .next_multiple_of(step)
            .max(8192);
        let threads = part.len().div_ceil(span) * threads;
        launch(part, len, [threads, span], &mut counts)?;
    }
    Ok(counts)
}
