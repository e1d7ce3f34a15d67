//! Reduces rows of neighbouring items, span by span. Of a row's workgroups, the last to take a ticket joins
//! the totals of all. None waits for another.

use super::super::spans::{Launch, Layout, MAX_ITEMS, Rows, WANTED_SPANS, lay_out};
use super::fit::{Fit, fitted, threads};
use super::quads::{each, join};
use super::team::Team;
use crate::rust::support::templates::{Items, borrowed, fence, widest_of, words_in, zip_words};
use crate::rust::{Atomic, Closure, Elements, Row, Thread, Threads};
use crate::{Recorder, Result, Shape, closure};

/// The totals that a thread has in flight.
const TOTALS: usize = 4;

/// The total of each of the `rows` of `items`, in `shape`.
pub(super) fn reduce_rows<'a, T: Row, R: Recorder>(
    r: &R,
    items: &impl Elements<R, Item = T>,
    (rows, shape): (Rows<'_, R>, Shape),
    identity: T,
    op: &impl Closure<'a, (T, T), T, R>,
) -> Result<T::Buffers<R>> {
    // SAFETY: a thread writes the total of each row.
    let mut totals = unsafe { T::uninit(r, shape) }?;
    reduce_into::<_, T, T, R>(
        r,
        (items, rows),
        (identity, op),
        &closure!(|it: T| it),
        &mut T::writer(&mut totals),
    )?;
    Ok(totals)
}

/// Writes what `finish` makes of each row's total.
pub(super) fn reduce_into<'a, I: Elements<R, Item = T>, T: Row, U: Row, R: Recorder>(
    r: &R,
    (items, rows): (&I, Rows<'_, R>),
    (identity, op): (T, &impl Closure<'a, (T, T), T, R>),
    finish: &impl Closure<'a, (T,), U, R>,
    results: &mut impl Elements<R, Item = U::Mut>,
) -> Result<()> {
    let (fit, is_one) = (Fit::of::<T>(r), rows.count == 1);
    rows.reduce(
        r,
        fit,
        [words_in::<T>(), widest_of::<I, R>()],
        &mut |Launch { part, len, groups, layout, state }| {
            let (threads, items) =
                (Threads::groups(groups), &borrowed(items, is_one.then_some(part)));
            fitted!(
                fit::<T>,
                reduce_spans::<T, U>::run(
                    r, threads, items, &len, layout, identity, op, finish, results, state
                )
            )
        },
    )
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
    let span = fit.threads * if rows >= WANTED_SPANS / 8 { 2 * MAX_ITEMS } else { 4 * fit.items };
    if width > span {
        return Ok(false);
    }
    let (groups, layout) = lay_out(fit, shape, span);
    fitted!(
        fit::<T>,
        normalize_spans::<X, T, U>::run(
            r,
            Threads::groups(groups),
            items,
            width * rows,
            layout,
            prepare,
            identity,
            op,
            finish,
            results
        )
    )?;
    Ok(true)
}

/// The items that a group of threads takes. One past the last span has none.
#[derive(Clone, Copy)]
struct Span {
    team: Team,
    row: usize,
    /// Its number in the row.
    index: usize,
    is_real: bool,
    /// The threads in the group.
    group: usize,
    first: usize,
    /// Where its first whole quad would start, and whether that can be after `first` in any span.
    aligned: usize,
    has_heads: bool,
    end: usize,
}

#[crate::function]
impl Span {
    fn of(thread: Thread, is_tuned: bool, len: usize, layout: Layout) -> Self {
        let [rows, width, spans, span, group, ..] = layout.map(|it| it as usize);
        let (team, shift) = (Team::of(thread, is_tuned), group.trailing_zeros());
        let wanted = thread.workgroup_id()[0] * (team.threads >> shift) + (team.thread() >> shift);
        let row = if rows == 1 { 0 } else { wanted / spans };
        let (index, is_real) = (wanted - row * spans, wanted < rows * spans);
        let first = if is_real { (row * width + index * span).min(len) } else { len };
        let end = first + width.saturating_sub(index * span).min(span).min(len - first);
        let (aligned, has_heads) = (((first + 3) & !3).min(end), (rows > 1) & (width % 4 != 0));
        Self { team, row, index, is_real, group, first, aligned, has_heads, end }
    }

    /// The thread's number in its group.
    fn own(self) -> usize {
        self.team.thread() & (self.group - 1)
    }

    /// What `prepare` makes of its items, joined. Every thread of the group gets it. Each item is loaded once.
    fn total<X: Copy, T: Copy, const ROWS: usize>(
        self,
        items: &Items<X>,
        prepare: impl Fn(X) -> T,
        identity: T,
        op: impl Fn(T, T) -> T,
    ) -> T {
        // Each team, or its share of one, takes a piece.
        let (team, lanes) = (self.team, self.team.lanes.min(self.group));
        let (row, lane) = (4 * lanes, self.own() & (lanes - 1));
        let piece = ((self.end - self.aligned + 4 * self.group - 1)
            >> (4 * self.group).trailing_zeros())
            * row;
        let start = (self.aligned + (self.own() >> lanes.trailing_zeros()) * piece).min(self.end);
        let (end, mut at, mut total) = ((start + piece).min(self.end), start, identity);
        let quad = |index: usize| items.quad(index).map(&prepare);
        let one_by_one = |from: usize, to: usize| {
            (from..to).fold(identity, |sum, at| op(sum, prepare(items.get(at))))
        };
        if self.has_heads {
            let head = one_by_one(self.first, if self.own() == 0 { self.aligned } else { 0 });
            total = team.join_lanes([head], lanes, &op)[0];
        }

        // The groups in a team loop alike, so that all its lanes meet at each shuffle. Two neighbouring quads
        // a lane take half the shuffles, and still load at full speed.
        let quads = (end - start) >> row.trailing_zeros();
        for _ in 0..if ROWS > 1 { team.least(quads / 4) } else { 0 } {
            let first = at / 4 + 2 * lane;
            let pairs = [first, first + 2 * lanes].map(|it| [quad(it), quad(it + 1)]);
            let sums =
                team.join_lanes(pairs.map(|[a, b]| op(join(a, &op), join(b, &op))), lanes, &op);
            total = op(total, op(sums[0], sums[1]));
            at += 4 * row;
        }
        for _ in 0..team.greatest((end - at + row - 1) >> row.trailing_zeros()) {
            let own = at + 4 * lane;
            let sum = if own + 4 <= end { join(quad(own / 4), &op) } else { one_by_one(own, end) };
            total = op(total, team.join_lanes([sum], lanes, &op)[0]);
            at += row;
        }
        if self.group > team.lanes {
            team.across(total, self.group, identity, &op).1
        } else {
            total
        }
    }
}

/// The totals of `spans` spans from the word `first` of `state` on, joined by a whole workgroup.
#[crate::function]
fn join_totals<T: Copy>(
    team: Team,
    (state, first, words): (&[Atomic<u32>], usize, usize),
    spans: usize,
    identity: T,
    op: impl Fn(T, T) -> T,
) -> T {
    let share = spans.div_ceil(team.threads);
    let (start, mut total) = ((team.thread() * share).min(spans), identity);
    let end = (start + share).min(spans);
    for from in (start..end).step_by(TOTALS) {
        let totals: [T; TOTALS] = std::array::from_fn(|index| {
            let mut at = first + (from + index).min(end - 1) * words;
            zip_words(identity, identity, |_, _| {
                at += 1;
                state[at - 1].load()
            })
        });
        each(totals, |index, next| {
            total = op(total, if from + index < end { next } else { identity })
        });
    }
    team.across(team.join_lanes([total], team.lanes, &op)[0], team.threads, identity, &op).1
}

#[crate::kernel(workgroup_size = [threads::<T>(TUNED), 1, 1])]
#[expect(clippy::too_many_arguments, reason = "a kernel takes each buffer and closure by itself")]
pub(super) fn reduce_spans<T: Row, U: Row, const TUNED: bool, const ROWS: usize>(
    thread: Thread,
    #[items(Once)] input: &Items<T>,
    len: usize,
    layout: Layout,
    identity: T,
    op: impl Fn(T, T) -> T,
    finish: impl Fn(T) -> U,
    #[items] results: &mut Items<U>,
    state: &[Atomic<u32>],
) {
    let ([rows, .., earlier, spans], span) =
        (layout.map(|it| it as usize), Span::of(thread, TUNED, len, layout));
    let mut total = span.total::<T, T, ROWS>(input, |item| item, identity, &op);
    if spans > 1 {
        let mut words = 0;
        zip_words(identity, identity, |word, _| {
            words += 1;
            word
        });
        let (first, mut ticket) = (rows + span.row * spans * words, 0);
        if span.own() == 0 {
            let mut at = first + (earlier + span.index) * words;
            zip_words(identity, total, |_, word| {
                state[at].store(word);
                at += 1;
                word
            });
            fence();
            ticket = state[span.row].fetch_add(1);
        }
        if span.team.broadcast(ticket) as usize != spans - 1 {
            return;
        }
        fence();
        total = join_totals(span.team, (state, first, words), spans, identity, &op);
    }
    if span.is_real && span.own() == 0 {
        results.set(span.row, finish(total));
    }
}

#[crate::kernel(workgroup_size = [threads::<T>(TUNED), 1, 1])]
#[expect(clippy::too_many_arguments, reason = "a kernel takes each buffer and closure by itself")]
fn normalize_spans<X: Row, T: Row, U: Row, const TUNED: bool, const ROWS: usize>(
    thread: Thread,
    #[items(All)] input: &Items<X>,
    len: usize,
    layout: Layout,
    prepare: impl Fn(X) -> T,
    identity: T,
    op: impl Fn(T, T) -> T,
    finish: impl Fn(X, T) -> U,
    #[items] results: &mut Items<U>,
) {
    let span = Span::of(thread, TUNED, len, layout);
    let total = span.total::<X, T, ROWS>(input, prepare, identity, op);
    for quad in (span.aligned.div_ceil(4) + span.own()..span.end / 4).step_by(span.group) {
        results.set_quad(quad, input.quad(quad).map(|item| finish(item, total)));
    }
    let (head, tail) = (span.aligned - span.first, (span.end & !3).max(span.aligned));
    for edge in (span.own()..head + span.end - tail).step_by(span.group) {
        let at = if edge < head { span.first + edge } else { tail + edge - head };
        results.set(at, finish(input.get(at), total));
    }
}
