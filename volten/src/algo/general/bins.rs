//! Counts items into bins.

use super::super::counting::{Binning, SIZES, count_in_spans};
use super::super::number::{Ordered, Ranking};
use super::super::path::Path;
use super::fit::divisible_length;
use super::quads::each;
use super::rank::{bits, rank_by};
use crate::algo_support::Length;
use crate::rust::support::templates::{
    Items, borrowed, high_half, mapped, round_exactly, widest_of,
};
use crate::rust::{Atomic, Elements, Thread, workgroup};
use crate::{Buffer, Recorder, Result, closure};

/// How many of `input` lie in each bin.
pub(in super::super) fn histogram<T: Ordered, R: Recorder>(
    r: &R,
    input: impl Elements<R, Item = T>,
    binning: Binning,
    ranking: Ranking,
) -> Result<Buffer<u32, R>> {
    let (len, bins) = (divisible_length(r, ["histogram", "input"], &input)?, binning[2] as usize);
    let items = mapped(input, closure!(|item: T| bin_of(bits(item).0, binning, ranking)));
    match Path::of(r.device()) {
        Path::Tuned(_) => count::<_, R, { SIZES[0].0 }, { SIZES[0].1 }>(r, &items, &len, bins),
        Path::Portable => count::<_, R, { SIZES[1].0 }, { SIZES[1].1 }>(r, &items, &len, bins),
    }
}

/// The bin of the number that has these bits, or one past the last.
#[crate::function]
pub(super) fn bin_of(
    item: u32,
    [first, last, bins, whole, high, low]: Binning,
    ranking: Ranking,
) -> u32 {
    let [offset, width] =
        [item, last].map(|it| rank_by(it, ranking).0.wrapping_sub(rank_by(first, ranking).0));
    let bin = if ranking[0] != 0 {
        let offset = f32::from_bits(item) - f32::from_bits(first);
        ((offset * f32::from_bits(whole)) as u32).min(bins - 1)
    } else {
        let carries = offset.wrapping_mul(high).overflowing_add(high_half(offset, low)).1;
        offset.wrapping_mul(whole).wrapping_add(high_half(offset, high) + carries as u32)
    };
    if offset > width { bins } else { bin }
}

/// How often each number below `bins` is among `items`.
pub(super) fn count<
    I: Elements<R, Item = u32>,
    R: Recorder,
    const THREADS: usize,
    const ROOM: usize,
>(
    r: &R,
    items: &I,
    len: &Length<R>,
    bins: usize,
) -> Result<Buffer<u32, R>> {
    count_in_spans(
        r,
        (len, widest_of::<I, R>()),
        [bins, THREADS],
        &mut |part, len, [threads, span], counts| {
            count_spans::<THREADS, ROOM>::run(
                r,
                threads,
                &borrowed(items, Some(part)),
                &len,
                span,
                counts,
            )
        },
    )
}

/// Bins that fit are counted in shared memory first, in as many copies as fit, so that neighbouring
/// threads do not queue for one word.
#[crate::kernel(workgroup_size = [THREADS as u32, 1, 1])]
pub(super) fn count_spans<const THREADS: usize, const ROOM: usize>(
    thread: Thread,
    #[items(Once)] input: &Items<u32>,
    len: usize,
    span: usize,
    counts: &[Atomic<u32>],
    #[shared] tallies: &[Atomic<u32>; ROOM],
) {
    // A histogram of floats is the same on every path.
    round_exactly();
    let (own, bins, stride) = (thread.local_index(), counts.len(), 16 * THREADS);
    let copies = if bins > ROOM { 0 } else { 1usize << (ROOM / bins).ilog2().min(5) };
    let add = |bin: usize| {
        if bin < bins {
            tallies[bin * copies + (own & (copies - 1))].fetch_add(1);
        }
    };
    let first = thread.workgroup_id()[0] * span;
    let count = len.saturating_sub(first).min(span);
    let steps = if copies == 0 { 0 } else { count / stride };
    for step in 0..steps {
        let quad = (first + step * stride) / 4 + own;
        let quads: [_; 4] = std::array::from_fn(|row| input.quad(quad + row * THREADS));
        each(quads, |_, four| each(four, |_, bin| add(bin as usize)));
    }
    for at in (steps * stride + own..count).step_by(THREADS) {
        match input.get(first + at) as usize {
            bin if bin < bins && copies == 0 => _ = counts[bin].fetch_add(1),
            bin => add(bin),
        }
    }
    workgroup::barrier();
    for bin in (own..bins.min(ROOM)).step_by(THREADS) {
        // Each thread starts at another copy, and so in another bank.
        let copy = |at: usize| tallies[bin * copies + ((bin + at) & (copies - 1))].load();
        let sum: u32 = (0..copies).map(copy).sum();
        if sum > 0 {
            counts[bin].fetch_add(sum);
        }
    }
}
