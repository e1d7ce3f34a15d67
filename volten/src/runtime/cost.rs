//! About how long a command keeps the device busy, which decides when its batch is submitted.
//!
//! Where that is known it counts as work, and a batch may hold as much as a watchdog allows. A kernel
//! with a loop may take any time, so unless its caller states its work, its threads count as weight. A batch
//! holds little weight.

use super::batch::Tally;
use crate::ir::Call;
use crate::kernel::Kernel;

/// So many threads of unknown work, or bytes of a transfer command, weigh as one more command.
const THREADS_PER_WEIGHT: u64 = 1 << 14;
const BYTES_PER_WEIGHT: u64 = 64 << 10;
/// A result of four bytes, with the loads that lead to it, takes as long as this many operations.
const WORK_PER_WORD: u64 = 512;

/// A transfer command. It counts as weight, since the host may be waiting for its staging memory.
pub(super) fn of_transfer(bytes: u64) -> Tally {
    Tally { weight: 1 + bytes / BYTES_PER_WEIGHT, ..Tally::default() }
}

/// A call of `kernel` with this many threads.
#[inline]
pub(super) fn of_dispatch(kernel: &Kernel, call: &Call, threads: u64) -> Tally {
    let is_small = threads.max(call.work) < THREADS_PER_WEIGHT;
    let (weight, work) =
        if is_small { (1, call.work) } else { weight_and_work(kernel, call, threads) };
    Tally { dispatches: call.transfer.is_none().into(), weight, work, ..Tally::default() }
}

#[inline(never)]
fn weight_and_work(kernel: &Kernel, call: &Call, threads: u64) -> (u64, u64) {
    let of_words = |words: u64| words.max(threads).saturating_mul(WORK_PER_WORD);
    if let Some(transfer) = call.transfer {
        (1, of_words(transfer.bytes / 4))
    } else if call.work > 0 {
        // Each operation touches at most one word.
        let bound: u64 = call.buffers.iter().flatten().map(|view| view.region.bytes / 4).sum();
        (1, call.work.max(of_words(bound.min(call.work))))
    } else if let Some(instructions) = kernel.straight_len() {
        (1, threads.saturating_mul(WORK_PER_WORD.max(instructions)))
    } else {
        (1 + threads / THREADS_PER_WEIGHT, 0)
    }
}
