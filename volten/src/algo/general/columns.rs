//! Reduces and scans along an axis whose items are a stride apart. Neighbouring threads take neighbouring
//! columns, and a column is cut into spans if they are too few to fill a device.

use super::quads::each;
use crate::rust::support::templates::Items;
use crate::rust::{Closure, Elements, Row, Thread, workgroup};
use crate::{Recorder, Result, Shape};

/// Enough threads to keep a large device's memory busy.
const WANTED_THREADS: usize = 1 << 18;
/// The threads that share a span of a long column.
const SHARERS: usize = 4;
/// The rows in a span, at least, so that the totals take under 1% of the memory, and at most.
const MIN_SPAN: usize = 128;
const MAX_SPAN: usize = 4096;
/// The loads that a thread has in flight.
const ROWS: usize = 4;

/// The items between two of a column, the length of a column, and the planes of columns.
pub(super) type Extent = [usize; 3];

/// The threads of a workgroup that exchanges quads of `T`.
const fn threads<T>() -> u32 {
    super::fit::threads::<T>(false)
}

fn span_for([stride, len, planes]: Extent) -> usize {
    (SHARERS * stride.div_ceil(4) * len * planes / WANTED_THREADS).clamp(MIN_SPAN, MAX_SPAN)
}

/// The total of each column, in `shape`.
pub(super) fn reduce_columns<'a, T: Row, R: Recorder>(
    r: &R,
    items: &impl Elements<R, Item = T>,
    (extent, shape): (Extent, Shape),
    identity: T,
    op: &impl Closure<'a, (T, T), T, R>,
) -> Result<T::Buffers<R>> {
    let (mut totals, mut extent) = span_totals(r, items, (extent, shape), identity, op)?;
    while extent[1] > 1 {
        let next = span_totals(r, &T::reader(&totals), (extent, shape), identity, op)?;
        (totals, extent) = next;
    }
    Ok(totals)
}

/// One pass. It returns the totals and their extent, and gives them `shape` if a column has only one.
fn span_totals<'a, T: Row, R: Recorder>(
    r: &R,
    items: &impl Elements<R, Item = T>,
    (extent @ [stride, len, planes], shape): (Extent, Shape),
    identity: T,
    op: &impl Closure<'a, (T, T), T, R>,
) -> Result<(T::Buffers<R>, Extent)> {
    let (span, threads) = (span_for(extent), threads::<T>() as usize);
    let spans = len.div_ceil(span).max(1);
    let sharers = if len >= 2 * ROWS * SHARERS { SHARERS.min(threads) } else { 1 };
    let shape = if spans == 1 { shape } else { (stride * spans * planes).into() };
    // SAFETY: a thread writes the total of each span of each column.
    let mut totals = unsafe { T::uninit(r, shape) }?;
    let threads = (stride.div_ceil(4) * spans * planes * sharers).next_multiple_of(threads);
    let layout = [stride, len, planes, spans, span.min(len), sharers].map(|it| it as u32);
    reduce_spans::run(r, threads, items, layout, identity, op, &mut T::writer(&mut totals))?;
    Ok((totals, [stride, spans, planes]))
}

/// The running totals down each column, in `shape`.
pub(super) fn scan_columns<'a, T: Row, R: Recorder>(
    r: &R,
    items: &impl Elements<R, Item = T>,
    (extent @ [stride, len, planes], shape): (Extent, Shape),
    (is_inclusive, identity): (bool, T),
    op: &impl Closure<'a, (T, T), T, R>,
) -> Result<T::Buffers<R>> {
    let span =
        if stride * planes >= WANTED_THREADS && len <= MAX_SPAN { len } else { span_for(extent) };
    let spans = len.div_ceil(span.max(1));
    let earlier = if spans > 1 {
        let (totals, extent) = span_totals(r, items, (extent, shape), identity, op)?;
        scan_totals(r, &totals, extent, identity, op)?
    } else {
        // SAFETY: the first span reads nothing of those before it.
        unsafe { T::uninit(r, 1.into()) }?
    };
    // SAFETY: each thread writes the whole of its span.
    let mut all = unsafe { T::uninit(r, shape) }?;
    let (threads, layout) =
        (stride * spans * planes, [stride, len, spans, span].map(|it| it as u32));
    let earlier = &T::reader(&earlier);
    scan_spans::run(
        r,
        threads,
        items,
        earlier,
        layout,
        is_inclusive,
        identity,
        op,
        &mut T::writer(&mut all),
    )?;
    Ok(all)
}

/// The same for the totals of spans, whose type is then the same at each level.
fn scan_totals<'a, T: Row, R: Recorder>(
    r: &R,
    totals: &T::Buffers<R>,
    extent: Extent,
    identity: T,
    op: &impl Closure<'a, (T, T), T, R>,
) -> Result<T::Buffers<R>> {
    scan_columns(r, &T::reader(totals), (extent, extent.into()), (true, identity), op)
}

#[crate::kernel(workgroup_size = [threads::<T>(), 1, 1])]
fn reduce_spans<T: Row>(
    thread: Thread,
    #[items(All)] input: &Items<T>,
    layout: [u32; 6],
    identity: T,
    op: impl Fn(T, T) -> T,
    #[items] totals: &mut Items<T>,
) {
    // A workgroup's first threads each have a quad of columns, and the others share those.
    let [stride, len, planes, spans, span, sharers] = layout.map(|it| it as usize);
    let (own, width) = (thread.local_index(), thread.workgroup_size()[0] / sharers);
    let (quads, index) = (stride.div_ceil(4), thread.workgroup_id()[0] * width + own % width);
    let (column, which) = (index % quads * 4, index / quads);
    let (is_real, run) = (which < spans * planes, span.div_ceil(sharers));
    let first = which % spans * span;
    let mut row = first + own / width * run;
    let end = if is_real { (row + run).min(first + span).min(len) } else { 0 };
    let start = |row: usize| (which / spans * len + row) * stride + column;

    let mut sums = [identity; 4];
    while stride % 4 == 0 && row + ROWS <= end {
        let rows: [_; ROWS] = std::array::from_fn(|at| input.quad(start(row + at) / 4));
        each(rows, |_, four| sums = std::array::from_fn(|at| op(sums[at], four[at])));
        row += ROWS;
    }
    for row in row..end {
        let four: [T; 4] =
            std::array::from_fn(|at| input.get(start(row) + at.min(stride - 1 - column)));
        sums = std::array::from_fn(|at| op(sums[at], four[at]));
    }

    workgroup::exchange(own, sums, |all: &[[T; 4]]| {
        if is_real && own < width {
            let mut sums = sums;
            for sharer in 1..sharers {
                sums = std::array::from_fn(|at| op(sums[at], all[own + sharer * width][at]));
            }
            each(sums, |at, sum| {
                if column + at < stride {
                    totals.set(which * stride + column + at, sum);
                }
            });
        }
    });
}

/// `earlier` has the running total at the end of each span.
#[crate::kernel]
#[expect(clippy::too_many_arguments, reason = "a kernel takes each buffer and closure by itself")]
fn scan_spans<T: Row>(
    thread: Thread,
    #[items(All)] input: &Items<T>,
    #[items] earlier: &Items<T>,
    layout: [u32; 4],
    is_inclusive: bool,
    identity: T,
    op: impl Fn(T, T) -> T,
    #[items] totals: &mut Items<T>,
) {
    let [stride, len, spans, span] = layout.map(|it| it as usize);
    let (column, which) = (thread.x() % stride, thread.x() / stride);
    let first = which % spans * span;
    let end = (first + span).min(len);
    let place = |row: usize| (which / spans * len + row) * stride + column;
    let mut total = if first > 0 { earlier.get(thread.x() - stride) } else { identity };
    for row in (first..end).step_by(ROWS) {
        let items: [T; ROWS] = std::array::from_fn(|at| input.get(place((row + at).min(end - 1))));
        each(items, |at, item| {
            if row + at < end {
                let after = op(total, item);
                totals.set(place(row + at), if is_inclusive { after } else { total });
                total = after;
            }
        });
    }
}
