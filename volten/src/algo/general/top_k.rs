//! Finds the first few elements of a sort without sorting the rest.
//!
//! Histograms narrow down the rank of the last one that is wanted, eleven bits at a time. One more pass
//! takes those up to it, and only they are sorted.

use std::sync::Arc;

use super::super::location::here;
use super::super::number::Number;
use super::super::sort::{Order, Sort};
use super::bins::{self, ROOM};
use super::fit::{Fit, fitted, length_of, threads};
use super::look_back::{Chain, Settings, Tile};
use super::quads::{each, load};
use super::rank::{Rank, flip_for, rank};
use super::tile::scan_tile;
use crate::algo_support::Length;
use crate::rust::support::templates::{Items, borrowed, mapped};
use crate::rust::{Atomic, Elements, Row, Thread, workgroup};
use crate::{Buffer, Recorder, Result, closure};

const THREADS: usize = 128;

/// The bits of the last wanted rank that are known, high word first, and how many of the elements that
/// have those are wanted.
type Boundary = [u32; 3];

/// How many elements rank before the boundary, and how many at it.
type Tally = (u32, u32);

/// The first `k` elements that a stable [`sort`](crate::algo::sort) of `input` in `order` would give, in
/// that order, and their indices. If `input` has fewer, it returns them all.
///
/// ```
/// use volten::algo::{self, Order};
///
/// let gpu = volten::Gpu::new()?;
/// let scores = gpu.upload(&[0.2f32, 0.9, 0.1, 0.9, 0.5])?;
/// let (best, places) = algo::top_k(&gpu, &scores, 3, Order::Descending)?;
/// assert_eq!((best.read()?, places.read()?), (vec![0.9, 0.9, 0.5], vec![1, 3, 4]));
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If `input` is over the [limit](crate::algo#limits), a closure in it does what the device cannot, the
/// device lacks its type, or memory runs out.
#[track_caller]
pub fn top_k<I: Elements<R, Item = K>, K: Number, R: Recorder>(
    r: &R,
    input: I,
    k: usize,
    order: Order,
) -> Result<I::Output<(K, u32)>> {
    here(|| {
        let (len, flip) = (length_of(r, ["top_k", "input"], &input)?, flip_for(order));
        let most = k.min(len.capacity()) as u32;
        let count = len.count().map(|it| r.map(&**it, closure!(|len: u32| len.min(most))));
        let wanted = Length::new(most as usize, count.transpose()?.map(Arc::new));
        // SAFETY: the kernel writes all that are wanted.
        let mut best = unsafe { <(K, u32)>::uninit(r, wanted.shape()) }?;
        if most > 0 {
            let boundary = find_boundary(r, &input, [&len, &wanted], flip)?;
            let fit = Fit::of::<Tally>(r);
            Chain::cover::<Tally>(r, fit, len.capacity(), &mut |threads, state, settings| {
                let best = &mut <(K, u32)>::writer(&mut best);
                fitted!(
                    fit::<Tally>,
                    take_best::<K>::run(
                        r, threads, &input, &len, flip, &boundary, best, state, settings
                    )
                )
            })?;
            let (keys, indices) = (best.0.as_mut_slice().cast()?, best.1.as_mut_slice());
            Sort::of::<K>(r, &wanted, order).pairs::<K::Bits>(keys, indices)?;
        }
        Ok(input.output::<(K, u32)>(best, &wanted))
    })
}

fn find_boundary<K: Number, R: Recorder>(
    r: &R,
    input: &impl Elements<R, Item = K>,
    [len, wanted]: [&Length<R>; 2],
    flip: u32,
) -> Result<Buffer<Boundary, R>> {
    let (mut boundary, mut known) = (start::call(r, 1, wanted)?, [0u32; 2]);
    for (word, shift) in
        (0..size_of::<K>() / 4).flat_map(|word| [21u32, 10, 0].map(|it| (word, it)))
    {
        let so_far = &boundary;
        let digit = closure!(|key: K| digit_of(rank(key, flip), so_far[0], known, word, shift));
        let counts = bins::count(r, &mapped(borrowed(input, None), digit), len, ROOM)?;
        let mut next = r.zeros(1)?;
        narrow::run(r, THREADS, &counts, &boundary, word, shift, &mut next)?;
        (boundary, known[word]) = (next, !0 << shift);
    }
    Ok(boundary)
}

#[crate::kernel]
fn start(_thread: Thread, wanted: usize) -> Boundary {
    [0, 0, wanted as u32]
}

/// The bin of a rank, or none if its `known` bits are not the boundary's.
#[crate::function]
fn digit_of(
    (high, low): Rank,
    boundary: Boundary,
    known: [u32; 2],
    word: usize,
    shift: u32,
) -> u32 {
    let differences = (high ^ boundary[0]) & known[0] | (low ^ boundary[1]) & known[1];
    let digit = (if word == 0 { high } else { low } >> shift) % ROOM as u32;
    if differences == 0 { digit } else { u32::MAX }
}

/// Adds the digit in whose bin the last wanted element is.
#[crate::kernel(workgroup_size = [THREADS as u32, 1, 1])]
fn narrow(
    thread: Thread,
    counts: &[u32],
    boundary: Boundary,
    word: usize,
    shift: u32,
    next: &mut [Boundary],
) {
    let (first, wanted) = (thread.x() * (ROOM / THREADS), boundary[2]);
    let own = &counts[first..first + ROOM / THREADS];
    let mut before = workgroup::exclusive_scan(own.iter().sum(), 0u32, |a, b| a + b);
    for (digit, &count) in (first as u32..).zip(own) {
        if before < wanted && wanted - before <= count {
            next[0] = [boundary[0], boundary[1], wanted - before];
            next[0][word] |= digit << shift;
        }
        before += count;
    }
}

#[crate::kernel(workgroup_size = [threads::<Tally>(TUNED), 1, 1])]
#[expect(clippy::too_many_arguments, reason = "a kernel takes each buffer and closure by itself")]
fn take_best<K: Number, const TUNED: bool, const ROWS: usize>(
    thread: Thread,
    #[items(All)] input: &Items<K>,
    len: usize,
    flip: u32,
    boundary: Boundary,
    #[items] best: &mut Items<(K, u32)>,
    state: &[Atomic<u32>],
    settings: Settings,
) {
    let (last, ties) = ((boundary[0], boundary[1]), boundary[2]);
    let tally = |key: K| ((rank(key, flip) < last) as u32, (rank(key, flip) == last) as u32);
    scan_tile::<[K; 4], Tally, ROWS>(
        Tile::take(thread, TUNED, state, settings),
        [len, len],
        ((0, 0), |a: Tally, b: Tally| (a.0 + b.0, a.1 + b.1)),
        |quad, is_whole| load(input, quad, is_whole, len),
        |_, four| four.map(tally),
        |quad, _, tallies, sums| {
            each(tallies, |at, (is_before, is_tie)| {
                let (index, (before, tied)) = (4 * quad + at, sums[at]);
                if (index < len) & ((is_before > 0) | (is_tie > 0) & (tied < ties)) {
                    best.set((before + tied.min(ties)) as usize, (input.get(index), index as u32));
                }
            });
        },
    );
}
