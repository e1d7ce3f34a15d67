//! Reduces rows of neighbouring items.
//!
//! A row is cut into spans, and a group of 1 to all of a workgroup's threads takes each, so that short
//! rows keep the lanes busy and a long one the device. Another pass then reduces the spans' totals.

use super::super::check::parts;
use super::fit::{Fit, fitted, threads};
use super::quads::{each, join};
use super::team::Team;
use crate::algo_support::Length;
use crate::rust::support::templates::{Items, borrowed, borrowed_mut, widest_of};
use crate::rust::{Closure, Elements, Row, Thread, Threads};
use crate::{Recorder, Result, Shape};

/// Enough workgroups to keep a large device evenly busy.
const WANTED_SPANS: usize = 1024;
/// The tiles in a span, at most.
const MAX_TILES: usize = 16;

/// The rows, the spans in each, the items in a span, and the threads in a group.
type Layout = [u32; 4];

fn launch<'a, R: Recorder>(
    fit: Fit,
    [width, rows]: [usize; 2],
    span: usize,
) -> (Threads<'a, R>, Layout) {
    let spans = width.div_ceil(span).max(1);
    let group = 1 << (width / fit.items).clamp(1, fit.threads).ilog2();
    let groups = (rows * spans).div_ceil(fit.threads / group) as u32;
    (Threads::groups([groups, 1, 1]), [rows, spans, span, group].map(|it| it as u32))
}

/// The total of each row of `items`, in `shape`. Several rows must be fewer items than a kernel can count.
pub(super) fn reduce_rows<'a, T: Row, R: Recorder>(
    r: &R,
    items: &impl Elements<R, Item = T>,
    (width, shape): (&Length<R>, Shape),
    identity: T,
    op: &impl Closure<'a, (T, T), T, R>,
) -> Result<T::Buffers<R>> {
    let (mut totals, mut spans) = span_totals(r, items, (width, shape), identity, op)?;
    while spans > 1 {
        let width = Length::new(spans, None);
        let next = span_totals(r, &T::reader(&totals), (&width, shape), identity, op)?;
        (totals, spans) = next;
    }
    Ok(totals)
}

/// One pass. It returns the totals, and how many each row has.
fn span_totals<'a, I: Elements<R, Item = T>, T: Row, R: Recorder>(
    r: &R,
    items: &I,
    (width, shape): (&Length<R>, Shape),
    identity: T,
    op: &impl Closure<'a, (T, T), T, R>,
) -> Result<(T::Buffers<R>, usize)> {
    let (fit, len, rows) = (Fit::of::<T>(r), width.capacity(), shape.count());
    let span = fit.tile() << (len * rows / fit.tile() / WANTED_SPANS).clamp(1, MAX_TILES).ilog2();
    let spans = len.div_ceil(span).max(1);
    // SAFETY: each group writes its span's total.
    let mut totals =
        unsafe { T::uninit(r, if spans == 1 { shape } else { (rows * spans).into() }) }?;
    for (part, width) in parts(r, width, rows == 1, widest_of::<I, R>(), span) {
        let (first, spans) = (part.start / span, part.len().div_ceil(span).max(1));
        let (threads, layout) = launch(fit, [part.len(), rows], span);
        let mut all = T::writer(&mut totals);
        let items = &borrowed(items, (rows == 1).then_some(part));
        let totals = &mut borrowed_mut(&mut all, (rows == 1).then_some(first..first + spans));
        fitted!(
            fit::<T>,
            reduce_spans::<T>::run(r, threads, items, &width, layout, identity, op, totals)
        )?;
    }
    Ok((totals, spans))
}

/// Reduces each row of a shape `[width, rows]` and then writes its results, while its items are still in
/// the cache. It returns false, with nothing done, if the rows are too few or too long for a group each.
pub(super) fn normalize_rows<'a, X: Row, T: Row, U: Row, R: Recorder>(
    r: &R,
    (items, shape @ [width, rows]): (&impl Elements<R, Item = X>, [usize; 2]),
    prepare: &impl Closure<'a, (X,), T, R>,
    (identity, op): (T, &impl Closure<'a, (T, T), T, R>),
    finish: &impl Closure<'a, (X, T), U, R>,
    results: &mut impl Elements<R, Item = U::Mut>,
) -> Result<bool> {
    let fit = Fit::of::<T>(r);
    let span = fit.tile() * if rows >= WANTED_SPANS / 4 { 4 * MAX_TILES } else { 4 };
    if width > span {
        return Ok(false);
    }
    let (threads, layout) = launch(fit, shape, span);
    fitted!(
        fit::<T>,
        normalize_spans::<X, T, U>::run(
            r, threads, items, width, layout, prepare, identity, op, finish, results
        )
    )?;
    Ok(true)
}

/// The items that a group of threads takes.
#[derive(Clone, Copy)]
struct Span {
    team: Team,
    /// Its number among all spans. A group past the last has the last one's items.
    index: usize,
    is_real: bool,
    /// The threads in the group.
    group: usize,
    first: usize,
    /// Where its first whole quad would start.
    aligned: usize,
    end: usize,
}

#[crate::function]
impl Span {
    fn of(thread: Thread, is_tuned: bool, width: usize, layout: Layout) -> Self {
        let ([rows, spans, span, group], team) =
            (layout.map(|it| it as usize), Team::of(thread, is_tuned));
        let wanted = thread.workgroup_id()[0] * (team.threads / group) + team.thread() / group;
        let index = wanted.min(rows * spans - 1);
        let start = index % spans * span;
        let first = index / spans * width + start;
        let end = first + width.saturating_sub(start).min(span);
        let aligned = ((first + 3) & !3).min(end);
        Self { team, index, is_real: index == wanted, group, first, aligned, end }
    }

    /// The thread's number in its group.
    fn own(self) -> usize {
        self.team.thread() & (self.group - 1)
    }

    /// What `prepare` makes of its items, joined. Every thread of the group gets it.
    fn total<X: Copy, T: Copy, const ROWS: usize>(
        self,
        items: &Items<X>,
        prepare: impl Fn(X) -> T,
        identity: T,
        op: impl Fn(T, T) -> T,
    ) -> T {
        // Each team, or its share of one, takes a piece. That is rows of one quad a lane.
        let (team, lanes) = (self.team, self.team.lanes.min(self.group));
        let (row, lane) = (4 * lanes, self.own() & (lanes - 1));
        let piece = (self.end - self.aligned).div_ceil(4 * self.group) * row;
        let start = (self.aligned + self.own() / lanes * piece).min(self.end);
        let end = (start + piece).min(self.end);
        let (mut at, mut total) = (start + 4 * lane, identity);

        // The groups in a team loop alike, so that all its lanes meet at each shuffle.
        let steps = team.least((end - start) / (ROWS * row));
        for _ in 0..steps {
            let quads: [_; ROWS] = std::array::from_fn(|index| items.quad(at / 4 + index * lanes));
            let sums = team.join_lanes(quads.map(|it| join(it.map(&prepare), &op)), lanes, &op);
            each(sums, |_, sum| total = op(total, sum));
            at += ROWS * row;
        }
        for _ in 0..!team.least(!((end - start).div_ceil(row) - steps * ROWS)) {
            let mut sum = identity;
            if at + 4 <= end {
                sum = join(items.quad(at / 4).map(&prepare), &op);
            } else {
                for at in at..end {
                    sum = op(sum, prepare(items.get(at)));
                }
            }
            total = op(total, team.join_lanes([sum], lanes, &op)[0]);
            at += row;
        }

        if self.group > team.lanes {
            total = team.across(total, self.group, identity, &op).1;
        }
        for at in (self.first..self.aligned).rev() {
            total = op(prepare(items.get(at)), total);
        }
        total
    }
}

#[crate::kernel(workgroup_size = [threads::<T>(TUNED), 1, 1])]
fn reduce_spans<T: Row, const TUNED: bool, const ROWS: usize>(
    thread: Thread,
    #[items(All)] input: &Items<T>,
    width: usize,
    layout: Layout,
    identity: T,
    op: impl Fn(T, T) -> T,
    #[items] totals: &mut Items<T>,
) {
    let span = Span::of(thread, TUNED, width, layout);
    let total = span.total::<T, T, ROWS>(input, |item| item, identity, op);
    if span.is_real && span.own() == 0 {
        totals.set(span.index, total);
    }
}

#[crate::kernel(workgroup_size = [threads::<T>(TUNED), 1, 1])]
#[expect(clippy::too_many_arguments, reason = "a kernel takes each buffer and closure by itself")]
fn normalize_spans<X: Row, T: Row, U: Row, const TUNED: bool, const ROWS: usize>(
    thread: Thread,
    #[items(All)] input: &Items<X>,
    width: usize,
    layout: Layout,
    prepare: impl Fn(X) -> T,
    identity: T,
    op: impl Fn(T, T) -> T,
    finish: impl Fn(X, T) -> U,
    #[items] results: &mut Items<U>,
) {
    let span = Span::of(thread, TUNED, width, layout);
    let total = span.total::<X, T, ROWS>(input, prepare, identity, op);
    if !span.is_real {
        return;
    }
    for quad in (span.aligned / 4 + span.own()..span.end / 4).step_by(span.group) {
        results.set_quad(quad, input.quad(quad).map(|item| finish(item, total)));
    }
    let (head, tail) = (span.aligned - span.first, (span.end & !3).max(span.aligned));
    for edge in (span.own()..head + span.end - tail).step_by(span.group) {
        let at = if edge < head { span.first + edge } else { tail + edge - head };
        results.set(at, finish(input.get(at), total));
    }
}
