//! Reduces ranges of items, a thread each, with a tree of totals.
//!
//! Each level has the totals of blocks of the one below. A range is the items at its two ends, and the whole
//! blocks between them, which are a range on the next level. So no thread's work depends much on a length.

use super::super::spans::Rows;
use super::quads::{each, join};
use super::rows::reduce_into;
use crate::algo_support::Length;
use crate::rust::support::templates::{Items, borrowed_mut};
use crate::rust::{Closure, Elements, Row, Thread};
use crate::{Recorder, Result, Slice, closure};

/// The items in a block, so that the tree takes under 1% of their memory.
const BLOCK: usize = 128;
/// The quads that a thread has in flight.
const QUADS: usize = 4;

/// The length of the level above one of `len` items, which is a whole number of quads, or 0 if it is the top.
#[crate::function]
fn next_level(len: usize) -> usize {
    if len < 2 * BLOCK { 0 } else { len.div_ceil(4 * BLOCK) * 4 }
}

/// The total from each of `offsets` to the next.
pub(super) fn reduce_ranges<'a, T: Row, R: Recorder>(
    r: &R,
    (input, len): (&impl Elements<R, Item = T>, &Length<R>),
    offsets: Slice<'_, u32, R>,
    identity: T,
    op: &impl Closure<'a, (T, T), T, R>,
) -> Result<T::Buffers<R>> {
    let levels = std::iter::successors(Some(len.capacity()), |&len| Some(next_level(len)));
    let levels = Vec::from_iter(levels.skip(1).take_while(|&len| len > 0));
    // SAFETY: each level is written before the next reads it.
    let mut tree = unsafe { T::uninit(r, levels.iter().sum::<usize>().max(1).into()) }?;
    if let Some(&count) = levels.first() {
        let (mut all, rows, mut start) =
            (T::writer(&mut tree), Rows { len, width: BLOCK, count }, 0);
        let lowest = &mut borrowed_mut(&mut all, Some(0..count));
        reduce_into::<_, T, T, R>(r, (input, rows), (identity, op), &closure!(|it: T| it), lowest)?;
        for pair in levels.windows(2) {
            reduce_level::run(r, pair[1], &mut all, start, start + pair[0], identity, op)?;
            start += pair[0];
        }
    }
    let (count, first) = (offsets.len() - 1, next_level(len.capacity()));
    // SAFETY: a thread writes each.
    let mut totals = unsafe { T::uninit(r, count.into()) }?;
    reduce_each::run(
        r,
        count,
        input,
        len,
        offsets,
        &T::reader(&tree),
        first,
        identity,
        op,
        &mut T::writer(&mut totals),
    )?;
    Ok(totals)
}

/// The total of the items from `start` to before `end`.
#[crate::function]
fn fold<T: Copy>(
    items: &Items<T>,
    [start, end]: [usize; 2],
    identity: T,
    op: impl Fn(T, T) -> T,
) -> T {
    // Up to three items, all in flight at once.
    let few = |mut total: T, start: usize, end: usize| {
        if start < end {
            let three: [T; 3] = std::array::from_fn(|at| items.get((start + at).min(end - 1)));
            each(three, |at, item| {
                total = op(total, if start + at < end { item } else { identity })
            });
        }
        total
    };
    let (mut quad, quads) = (start.div_ceil(4), end / 4);
    let mut total = few(identity, start, end.min(4 * quad));
    while quad + QUADS <= quads {
        let all: [_; QUADS] = std::array::from_fn(|at| items.quad(quad + at));
        each(all, |_, four| total = op(total, join(four, &op)));
        quad += QUADS;
    }
    while quad < quads {
        total = op(total, join(items.quad(quad), &op));
        quad += 1;
    }
    few(total, 4 * quad, end)
}

/// Writes the level that follows the one from `start` to `end`.
#[crate::kernel(workgroup_size = [32, 1, 1])]
fn reduce_level<T: Row>(
    thread: Thread,
    #[items] tree: &mut Items<T>,
    start: usize,
    end: usize,
    identity: T,
    op: impl Fn(T, T) -> T,
) {
    let first = (start + thread.x() * BLOCK).min(end);
    let total = fold(tree, [first, (first + BLOCK).min(end)], identity, op);
    tree.set(end + thread.x(), total);
}

/// The range on the next level, and the ends that are left on this one.
#[crate::function]
fn split([start, end]: [usize; 2], is_top: bool) -> ([usize; 2], [[usize; 2]; 2]) {
    let [first, last] = [start.div_ceil(BLOCK), end / BLOCK];
    if is_top || first >= last {
        return ([0, 0], [[start, end], [0, 0]]);
    }
    ([first, last], [[start, first * BLOCK], [last * BLOCK, end]])
}

/// `level` is the length of the tree's lowest level.
#[crate::kernel(workgroup_size = [128, 1, 1])]
#[expect(clippy::too_many_arguments, reason = "a kernel takes each buffer and closure by itself")]
fn reduce_each<T: Row>(
    thread: Thread,
    #[items] input: &Items<T>,
    len: usize,
    offsets: &[u32],
    #[items] tree: &Items<T>,
    mut level: usize,
    identity: T,
    op: impl Fn(T, T) -> T,
    #[items] totals: &mut Items<T>,
) {
    let end = (offsets[thread.x() + 1] as usize).min(len);
    let (mut range, ends) = split([(offsets[thread.x()] as usize).min(end), end], level == 0);
    let ([mut left, mut right], mut first) = (ends.map(|it| fold(input, it, identity, &op)), 0);
    while range[0] < range[1] {
        let (inner, ends) = split(range, next_level(level) == 0);
        let [a, b] =
            ends.map(|[start, end]| fold(tree, [first + start, first + end], identity, &op));
        (left, right, range) = (op(left, a), op(b, right), inner);
        (first, level) = (first + level, next_level(level));
    }
    totals.set(thread.x(), op(left, right));
}
