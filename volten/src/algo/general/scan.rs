//! Scans all the elements, in one pass.

use super::super::chain::Chain;
use super::super::check::parts;
use super::fit::{Fit, divisible_length, fitted, threads};
use super::look_back::{Settings, Tile};
use super::quads::{each, join, load, store};
use crate::algo_support::{Length, here};
use crate::rust::support::templates::{
    Items, borrowed, borrowed_mut, round_exactly, widest_in, widest_of, words_in,
};
use crate::rust::{Atomic, Closure, Elements, Row, Thread, Threads};
use crate::{Recorder, Result};

/// Whether the total for an element has that element in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scan {
    /// It has.
    Inclusive,
    /// It has only those before, so the first total is the identity.
    Exclusive,
}

/// For each element of `input`, it and all before it joined by `op`, as in [`reduce`](super::reduce()).
/// The result has the shape of `input`.
///
/// ```
/// use volten::algo::{self, Scan};
/// use volten::closure;
///
/// let gpu = volten::Gpu::new()?;
/// let (numbers, most) = (gpu.upload(&[3u32, 1, 4, 1])?, closure!(|a: u32, b: u32| a.max(b)));
/// assert_eq!(algo::scan(&gpu, &numbers, 0, most)?.read()?, [3, 3, 4, 4]);
/// assert_eq!(algo::scan_with(&gpu, &numbers, Scan::Exclusive, 0, most)?.read()?, [0, 3, 3, 4]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If the columns of `input` differ in shape, `op` does what the device cannot, shared memory has no room
/// for the elements, or memory runs out.
#[track_caller]
#[doc(alias("prefix_sum"))]
pub fn scan<'a, I: Elements<R, Item = T>, T: Row, R: Recorder>(
    r: &R,
    input: I,
    identity: T,
    op: impl Closure<'a, (T, T), T, R>,
) -> Result<I::Output<T>> {
    here(|| scan_all(r, "scan", &input, Scan::Inclusive, identity, &op))
}

/// As [`scan`], inclusive or exclusive.
///
/// # Errors
///
/// If the columns of `input` differ in shape, `op` does what the device cannot, shared memory has no room
/// for the elements, or memory runs out.
#[track_caller]
pub fn scan_with<'a, I: Elements<R, Item = T>, T: Row, R: Recorder>(
    r: &R,
    input: I,
    kind: Scan,
    identity: T,
    op: impl Closure<'a, (T, T), T, R>,
) -> Result<I::Output<T>> {
    here(|| scan_all(r, "scan_with", &input, kind, identity, &op))
}

fn scan_all<'a, I: Elements<R, Item = T>, T: Row, R: Recorder>(
    r: &R,
    operation: &str,
    input: &I,
    kind: Scan,
    identity: T,
    op: &impl Closure<'a, (T, T), T, R>,
) -> Result<I::Output<T>> {
    let length = divisible_length(r, [operation, "input"], input)?;
    let totals = scan_into_buffers(r, (input, &length), kind == Scan::Inclusive, identity, op)?;
    Ok(input.output::<T>(totals, &length))
}

pub(super) fn scan_into_buffers<'a, I: Elements<R, Item = T>, T: Row, R: Recorder>(
    r: &R,
    (input, length): (&I, &Length<R>),
    is_inclusive: bool,
    identity: T,
    op: &impl Closure<'a, (T, T), T, R>,
) -> Result<T::Buffers<R>> {
    let (fit, tile) = (Fit::of::<T>(r), Fit::of::<T>(r).tile());
    // SAFETY: each tile writes all its totals.
    let mut totals = unsafe { T::uninit(r, length.shape()) }?;
    let mut chain = Chain::new(r, [length.capacity().div_ceil(tile), tile], words_in::<T>())?;
    for (part, len) in parts(r, length, true, widest_of::<I, R>().max(widest_in::<T>()), tile) {
        let (tiles, mut all) = (part.start / tile..part.end.div_ceil(tile), T::writer(&mut totals));
        let (items, totals) =
            (&borrowed(input, Some(part.clone())), &mut borrowed_mut(&mut all, Some(part)));
        chain.run(tiles, &mut |groups, state, settings| {
            let threads = Threads::groups(groups);
            fitted!(
                fit::<T>,
                scan_tiles::<T>::run(
                    r,
                    threads,
                    items,
                    &len,
                    is_inclusive,
                    identity,
                    op,
                    totals,
                    state,
                    settings
                )
            )
        })?;
    }
    Ok(totals)
}

#[crate::kernel(workgroup_size = [threads::<T>(TUNED), 1, 1])]
#[expect(clippy::too_many_arguments, reason = "a kernel takes each buffer and closure by itself")]
pub(super) fn scan_tiles<T: Row, const TUNED: bool, const ROWS: usize>(
    thread: Thread,
    #[items(All)] input: &Items<T>,
    len: usize,
    is_inclusive: bool,
    identity: T,
    op: impl Fn(T, T) -> T,
    #[items] totals: &mut Items<T>,
    state: &[Atomic<u32>],
    settings: Settings,
) {
    // A late tile's total comes from a second copy of the code.
    round_exactly();
    let tile = Tile::take(thread, TUNED, state, settings);
    let (team, size) = (tile.team, 4 * ROWS * tile.team.threads);
    if tile.index * size >= len {
        return;
    }
    let (is_whole, quad) =
        ((tile.index + 1) * size <= len, |row: usize| tile.quad::<ROWS>(tile.index, row));
    let rows: [[T; 4]; ROWS] = if is_whole {
        std::array::from_fn(|row| load(input, quad(row), true, len))
    } else {
        std::array::from_fn(|row| load(input, quad(row), false, len))
    };
    let mut total = identity;
    let starts =
        team.scan_lanes(rows.map(|row| join(row, &op)), identity, &op).map(|(earlier, all)| {
            let start = op(total, earlier);
            total = op(total, all);
            start
        });
    let (before, total) = team.across(total, team.threads, identity, &op);
    tile.post_total(total, identity);

    // This needs no prefix, so it is done while earlier tiles catch up.
    let rows: [[T; 4]; ROWS] = std::array::from_fn(|row| {
        let mut total = op(before, starts[row]);
        rows[row].map(|item| {
            let earlier = total;
            total = op(total, item);
            if is_inclusive { total } else { earlier }
        })
    });
    let prefix = tile.prefix(identity, &op, |late| {
        let total = (0..tile.rolled(ROWS)).fold(identity, |total, row| {
            let sum = join(input.quad(tile.quad::<ROWS>(late, row)), &op);
            op(total, team.scan_lanes([sum], identity, &op)[0].1)
        });
        team.across(total, team.threads, identity, &op).1
    });
    let rows = rows.map(|row| row.map(|total| op(prefix, total)));
    if is_whole {
        each(rows, |row, four| store(totals, (quad(row), true, len), four));
    } else {
        each(rows, |row, four| store(totals, (quad(row), false, len), four));
    }
}
