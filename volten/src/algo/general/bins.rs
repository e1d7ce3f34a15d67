//! Counts items into bins.

use super::super::check::{divisible, parts};
use super::super::number::{Kind, Ordered};
use super::super::words::cleared;
use super::quads::each;
use super::rank::{bits, rank};
use crate::algo_support::Length;
use crate::rust::support::templates::{Items, borrowed, mapped, widest_of};
use crate::rust::{Atomic, Elements, Thread, workgroup};
use crate::{Buffer, Recorder, Result, closure};

const THREADS: usize = 128;
/// The items that a workgroup has in flight.
const STEP: usize = 16 * THREADS;
/// The counters in shared memory.
pub(super) const ROOM: usize = 2048;
/// Each workgroup ends with an atomic for every bin, so there are not many more than run at once.
const MOST_SPANS: usize = 2048;

/// How many of `input` lie in each of `bins` bins from `first` to `last`. `scale` is as `histogram.comp`
/// takes it.
pub(in super::super) fn histogram<T: Ordered, R: Recorder>(
    r: &R,
    input: impl Elements<R, Item = T>,
    bins: u32,
    (range, scale): ([T; 2], [u32; 3]),
) -> Result<Buffer<u32, R>> {
    let len = Length::of(r, ["histogram", "input"], &input)?;
    divisible(["histogram", "input"], &len)?;
    count(
        r,
        &mapped(input, closure!(|item: T| bin_of(item, range, scale, bins))),
        &len,
        bins as usize,
    )
}

#[crate::function]
fn bin_of<T: Ordered>(item: T, [first, last]: [T; 2], scale: [u32; 3], bins: u32) -> u32 {
    let offset = rank(item, 0).0.wrapping_sub(rank(first, 0).0);
    let bin = if const { matches!(T::KIND, Kind::Floating) } {
        let offset = f32::from_bits(bits(item).0) - f32::from_bits(bits(first).0);
        ((offset * f32::from_bits(scale[0])) as u32).min(bins - 1)
    } else {
        let low = offset.wrapping_mul(scale[1]);
        let carries = low.overflowing_add(high_half(offset, scale[2])).1;
        let fraction = high_half(offset, scale[1]) + carries as u32;
        offset.wrapping_mul(scale[0]).wrapping_add(fraction)
    };
    if offset > rank(last, 0).0 - rank(first, 0).0 { bins } else { bin }
}

/// The upper half of a product, on a device that may have no `u64`.
#[crate::function]
fn high_half(a: u32, b: u32) -> u32 {
    let ([a1, a0], [b1, b0]) = ([a >> 16, a & 0xffff], [b >> 16, b & 0xffff]);
    let middle = a1 * b0 + ((a0 * b0) >> 16);
    a1 * b1 + (middle >> 16) + ((a0 * b1 + (middle & 0xffff)) >> 16)
}

/// How often each number below `bins` is among `items`.
pub(super) fn count<I: Elements<R, Item = u32>, R: Recorder>(
    r: &R,
    items: &I,
    len: &Length<R>,
    bins: usize,
) -> Result<Buffer<u32, R>> {
    let mut counts = cleared(r, bins)?;
    for (part, len) in parts(r, len, true, widest_of::<I, R>(), STEP) {
        let span = part.len().div_ceil(MOST_SPANS).next_multiple_of(STEP).max(4 * STEP);
        let threads = part.len().div_ceil(span) * THREADS;
        count_spans::run(r, threads, &borrowed(items, Some(part)), &len, span, &mut counts)?;
    }
    Ok(counts)
}

/// Bins that fit are counted in shared memory first, in as many copies as fit, so that neighbouring
/// threads do not queue for one word.
#[crate::kernel(workgroup_size = [THREADS as u32, 1, 1])]
fn count_spans(
    thread: Thread,
    #[items(Once)] input: &Items<u32>,
    len: usize,
    span: usize,
    counts: &[Atomic<u32>],
    #[shared] tallies: &[Atomic<u32>; ROOM],
) {
    let (own, bins) = (thread.local_index(), counts.len());
    let copies = if bins > ROOM { 0 } else { 1usize << (ROOM / bins).ilog2().min(5) };
    let add = |bin: usize| {
        if bin < bins {
            tallies[bin * copies + (own & (copies - 1))].fetch_add(1);
        }
    };
    let first = thread.workgroup_id()[0] * span;
    let count = len.saturating_sub(first).min(span);
    let steps = if copies == 0 { 0 } else { count / STEP };
    for step in 0..steps {
        let quad = (first + step * STEP) / 4 + own;
        let quads: [_; 4] = std::array::from_fn(|row| input.quad(quad + row * THREADS));
        each(quads, |_, four| each(four, |_, bin| add(bin as usize)));
    }
    for at in (steps * STEP + own..count).step_by(THREADS) {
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
