//! Reduces and scans runs of equal keys.

use std::sync::Arc;

use super::super::check::{countable, wrong_size};
use super::fit::{fitted, threads};
use super::look_back::{Settings, Tile, cover};
use super::quads::{as_bits, load};
use super::rank::is_same;
use super::runs::{Run, fit_runs, reduce_runs, scan_runs};
use super::scan::Scan;
use crate::algo_support::{Length, here};
use crate::rust::support::templates::Items;
use crate::rust::{Atomic, Closure, Elements, Row, Thread};
use crate::{Recorder, Result};

/// For each run of equal neighbouring keys, that key, and the run's elements of `input` joined by `op` as
/// in [`reduce`](super::reduce()). Keys are equal if their bits are. Sort by key first to group them all.
///
/// ```
/// use volten::{algo, closure};
///
/// let gpu = volten::Gpu::new()?;
/// let (shops, sales) = (gpu.upload(&[7u32, 7, 9, 7])?, gpu.upload(&[1.0f32, 2.0, 5.0, 8.0])?);
/// let totals = algo::reduce_by_key(&gpu, &shops, &sales, 0.0, closure!(|a, b| a + b))?;
/// assert_eq!(gpu.read(&totals)?, (vec![7, 9, 7], vec![3.0, 5.0, 8.0]));
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If `keys` and `input` differ in shape or are over the [limit](crate::algo#limits), a closure does what
/// the device cannot, or memory runs out.
#[track_caller]
pub fn reduce_by_key<'a, K: Row, T: Row, R: Recorder>(
    r: &R,
    keys: impl Elements<R, Item = K>,
    input: impl Elements<R, Item = T>,
    identity: T,
    op: impl Closure<'a, (T, T), T, R>,
) -> Result<(K::Counted<R>, T::Counted<R>)> {
    here(|| {
        let (len, fit) = (shared_length(r, "reduce_by_key", &keys, &input)?, fit_runs::<T>(r));
        let shape = len.capacity().into();
        // SAFETY: the kernel writes the count, and all that it lets anyone see.
        let (mut runs, mut count) = unsafe { (<(K, T)>::uninit(r, shape)?, r.uninit(1)?) };
        cover::<Run<T>, R>(r, fit, len.capacity() + 1, &mut |threads, state, settings| {
            let (firsts, totals) = (&mut K::writer(&mut runs.0), &mut T::writer(&mut runs.1));
            fitted!(
                fit::<T>,
                reduce_keyed::<K, T>::run(
                    r, threads, &keys, &input, &len, identity, &op, firsts, totals, &mut count,
                    state, settings
                )
            )
        })?;
        Ok(<(K, T)>::counted(runs, &Arc::new(count)))
    })
}

/// As [`scan`](super::scan()), but each run of equal neighbouring keys starts afresh. Keys are equal if
/// their bits are.
///
/// ```
/// use volten::algo::{self, Scan};
///
/// let gpu = volten::Gpu::new()?;
/// let (keys, values) = (gpu.upload(&[7u32, 7, 9, 9])?, gpu.upload(&[1u32, 2, 3, 4])?);
/// let add = volten::closure!(|a, b| a + b);
/// assert_eq!(algo::scan_by_key(&gpu, &keys, &values, Scan::Inclusive, 0, add)?.read()?, [1, 3, 3, 7]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If `keys` and `input` differ in shape or are over the [limit](crate::algo#limits), only `keys` is `Counted`, a
/// closure does what the device cannot, or memory runs out.
#[track_caller]
pub fn scan_by_key<'a, I: Elements<R, Item = T>, T: Row, R: Recorder>(
    r: &R,
    keys: impl Elements<R, Item: Row>,
    input: I,
    kind: Scan,
    identity: T,
    op: impl Closure<'a, (T, T), T, R>,
) -> Result<I::Output<T>> {
    here(|| {
        let len = shared_length(r, "scan_by_key", &keys, &input)?;
        if len.count().is_some() && !Length::is_counted(&input) {
            let reason =
                "the keys are `Counted`, so it must be too; use `Counted::new` with their count";
            return Err(wrong_size("scan_by_key", "input", reason.into()));
        }
        let totals = scan_equal(r, &keys, (&input, &len), kind, identity, &op)?;
        Ok(input.output::<T>(totals, &len))
    })
}

fn shared_length<R: Recorder>(
    r: &R,
    operation: &str,
    keys: &impl Elements<R, Item: Row>,
    input: &impl Elements<R, Item: Row>,
) -> Result<Length<R>> {
    let names = [operation, "input and keys"];
    let length = Length::of_both(r, names, input, keys)?;
    countable(names, length.capacity()).map(|_| length)
}

pub(super) fn scan_equal<'a, K: Row, T: Row, R: Recorder>(
    r: &R,
    keys: &impl Elements<R, Item = K>,
    (input, len): (&impl Elements<R, Item = T>, &Length<R>),
    kind: Scan,
    identity: T,
    op: &impl Closure<'a, (T, T), T, R>,
) -> Result<T::Buffers<R>> {
    let (fit, is_inclusive) = (fit_runs::<T>(r), kind == Scan::Inclusive);
    // SAFETY: each tile writes all its totals.
    let mut all = unsafe { T::uninit(r, len.shape()) }?;
    cover::<Run<T>, R>(r, fit, len.capacity(), &mut |threads, state, settings| {
        let totals = &mut T::writer(&mut all);
        fitted!(
            fit::<T>,
            scan_keyed::<K, T>::run(
                r,
                threads,
                keys,
                input,
                len,
                is_inclusive,
                identity,
                op,
                totals,
                state,
                settings
            )
        )
    })?;
    Ok(all)
}

/// The key before a quad, and its own.
#[crate::function]
fn fetch<K: Copy>(keys: &Items<K>, quad: usize, is_whole: bool, len: usize) -> (K, [K; 4]) {
    (keys.get((4 * quad).clamp(1, len) - 1), load(keys, quad, is_whole, len))
}

/// Past the end the last key repeats, so nothing starts after `len`.
#[crate::function]
fn heads<K: Copy>(
    quad: usize,
    (previous, four): (K, [K; 4]),
    before: Option<(K, [K; 4])>,
    len: usize,
) -> u32 {
    let previous = if let Some((_, before)) = before { before[3] } else { previous };
    as_bits(std::array::from_fn(|at| {
        let (index, previous) = (4 * quad + at, if at == 0 { previous } else { four[at - 1] });
        (index == 0) | (index == len) | !is_same(previous, four[at])
    }))
}

#[crate::kernel(workgroup_size = [threads::<Run<T>>(TUNED), 1, 1])]
#[expect(clippy::too_many_arguments, reason = "a kernel takes each buffer and closure by itself")]
fn reduce_keyed<K: Row, T: Row, const TUNED: bool, const ROWS: usize>(
    thread: Thread,
    #[items] keys: &Items<K>,
    #[items(All)] input: &Items<T>,
    len: usize,
    identity: T,
    op: impl Fn(T, T) -> T,
    #[items] firsts: &mut Items<K>,
    #[items] totals: &mut Items<T>,
    count: &mut [u32],
    state: &[Atomic<u32>],
    settings: Settings,
) {
    if len == 0 && thread.x() == 0 {
        count[0] = 0;
    }
    reduce_runs::<(K, [K; 4]), T, ROWS>(
        Tile::take(thread, TUNED, state, settings),
        (input, len),
        (identity, op),
        (
            |quad, is_whole| fetch(keys, quad, is_whole, len),
            |quad, it, before| heads(quad, it, before, len),
        ),
        |head: usize, runs, total| {
            if runs > 0 {
                totals.set(runs - 1, total);
            }
            if head < len {
                // Keeping the key since it was fetched would take too many registers.
                firsts.set(runs, keys.get(head));
            } else {
                count[0] = runs as u32;
            }
        },
    );
}

#[crate::kernel(workgroup_size = [threads::<Run<T>>(TUNED), 1, 1])]
#[expect(clippy::too_many_arguments, reason = "a kernel takes each buffer and closure by itself")]
fn scan_keyed<K: Row, T: Row, const TUNED: bool, const ROWS: usize>(
    thread: Thread,
    #[items] keys: &Items<K>,
    #[items(All)] input: &Items<T>,
    len: usize,
    is_inclusive: bool,
    identity: T,
    op: impl Fn(T, T) -> T,
    #[items] totals: &mut Items<T>,
    state: &[Atomic<u32>],
    settings: Settings,
) {
    scan_runs::<(K, [K; 4]), T, ROWS>(
        Tile::take(thread, TUNED, state, settings),
        (input, len, is_inclusive),
        (identity, op),
        (
            |quad, is_whole| fetch(keys, quad, is_whole, len),
            |quad, it, before| heads(quad, it, before, len),
        ),
        totals,
    );
}
