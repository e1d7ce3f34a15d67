//! Finds the first few elements of a sort without sorting the rest.
//!
//! Histograms narrow down the rank of the last one that is wanted, eleven bits at a time. One more pass
//! takes those up to it, and only they are sorted.

use std::sync::Arc;

use super::super::number::Number;
use super::super::sort::{Order, Sort};
use super::bins;
use super::fit::{Fit, fitted, length_of, threads};
use super::look_back::{Settings, Tile, cover};
use super::quads::{as_bits, each, load};
use super::rank::{Rank, flip_for, is_before, is_same, rank};
use crate::algo_support::{Length, here};
use crate::rust::support::templates::{Items, borrowed, mapped};
use crate::rust::{Atomic, Elements, Row, Thread, workgroup};
use crate::{Buffer, Recorder, Result, closure};

const THREADS: usize = 128;
/// The bins of a digit.
const ROOM: usize = 2048;
/// So many are sorted sooner by comparing each with all than by a pass for each byte.
const FEW: usize = 1024;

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
            let fit = Fit::of::<K>(r);
            cover::<Tally, R>(r, fit, len.capacity(), &mut |threads, state, settings| {
                let best = &mut <(K, u32)>::writer(&mut best);
                fitted!(
                    fit::<K>,
                    take_best::<K>::run(
                        r, threads, &input, &len, flip, &boundary, best, state, settings
                    )
                )
            })?;
            if wanted.capacity() <= FEW {
                // SAFETY: each that is wanted has a place of its own.
                let mut sorted = unsafe { <(K, u32)>::uninit(r, wanted.shape()) }?;
                sort_few::run(
                    r,
                    wanted.capacity(),
                    &<(K, u32)>::reader(&best),
                    &wanted,
                    flip,
                    &mut <(K, u32)>::writer(&mut sorted),
                )?;
                return Ok(input.output::<(K, u32)>(sorted, &wanted));
            }
            let (keys, indices) = (best.0.as_mut_slice().cast()?, best.1.as_mut_slice());
            Sort::of::<K>(r, &wanted, order).pairs::<K::Bits>(keys, indices, None)?;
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
        let counts = bins::count::<_, R, THREADS, ROOM>(
            r,
            &mapped(borrowed(input, None), digit),
            len,
            ROOM,
        )?;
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

#[crate::kernel(workgroup_size = [threads::<K>(TUNED), 1, 1])]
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
    let (tile, last, ties) =
        (Tile::take(thread, TUNED, state, settings), (boundary[0], boundary[1]), boundary[2]);
    let (team, size, add) =
        (tile.team, 4 * ROWS * tile.team.threads, |a: Tally, b: Tally| (a.0 + b.0, a.1 + b.1));
    if tile.index * size >= len {
        return;
    }
    // Four bits for the elements of a quad that rank before the boundary, and four for those at it.
    let judge = |quad: usize, is_whole: bool| {
        let ranks = load(input, quad, is_whole, len).map(|key| rank(key, flip));
        let real = if is_whole { 15 } else { (1 << len.saturating_sub(4 * quad).min(4)) - 1 };
        [
            as_bits(ranks.map(|it| is_before(it, last))) & real,
            as_bits(ranks.map(|it| is_same(it, last))) & real,
        ]
    };
    let tally = |[before, at]: [u32; 2]| (before.count_ones(), at.count_ones());
    let of_team = |own: Tally| (team.sum(own.0), team.sum(own.1));
    let quad = |row: usize| tile.quad::<ROWS>(tile.index, row);
    let rows: [[u32; 2]; ROWS] = if (tile.index + 1) * size <= len {
        std::array::from_fn(|row| judge(quad(row), true))
    } else {
        std::array::from_fn(|row| judge(quad(row), false))
    };
    let mut bits = [0; 2];
    each(rows, |row, [before, at]| {
        bits = [bits[0] | before << (4 * row), bits[1] | at << (4 * row)]
    });
    let own = of_team(tally(bits));
    let (earlier, total) = team.across(own, team.threads, (0, 0), add);
    tile.post_total(total, (0, 0));
    let prefix = tile.prefix((0, 0), add, |late| {
        let rows =
            (0..tile.rolled(ROWS)).map(|row| tally(judge(tile.quad::<ROWS>(late, row), true)));
        team.across(of_team(rows.fold((0, 0), add)), team.threads, (0, 0), add).1
    });

    let mut earlier = add(prefix, earlier);
    for row in 0..if own == (0, 0) { 0 } else { ROWS } {
        let bits = bits.map(|it| it >> (4 * row) & 15);
        let [(lanes, all)] = team.scan_lanes([tally(bits)], (0, 0), add);
        let (mut before, mut tied) = add(earlier, lanes);
        for at in 0..4 {
            let ([is_early, is_tie], index) = (bits.map(|it| it >> at & 1), 4 * quad(row) + at);
            if (is_early > 0) | (is_tie > 0) & (tied < ties) {
                best.set((before + tied.min(ties)) as usize, (input.get(index), index as u32));
            }
            (before, tied) = (before + is_early, tied + is_tie);
        }
        earlier = add(earlier, all);
    }
}

#[crate::kernel(workgroup_size = [32, 1, 1])]
fn sort_few<K: Number>(
    thread: Thread,
    #[items] best: &Items<(K, u32)>,
    len: usize,
    flip: u32,
    #[items] sorted: &mut Items<(K, u32)>,
) {
    if thread.x() < len {
        let own = rank(best.get(thread.x()).0, flip);
        let is_ahead = |at: usize| {
            let other = rank(best.get(at).0, flip);
            (is_before(other, own) | is_same(other, own) & (at < thread.x())) as usize
        };
        sorted.set((0..len).map(is_ahead).sum(), best.get(thread.x()));
    }
}
