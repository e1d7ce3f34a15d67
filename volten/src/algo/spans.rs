//! Runs a kernel that reduces rows of neighbouring items. The device's side is `general/rows.rs`.
//!
//! A row is cut into spans. Each span is reduced by a group of threads, from one thread to a whole
//! workgroup, so that short rows keep the lanes busy and a long row keeps the device busy. The spans depend
//! on the lengths and the device alone, so floats are added in the same order in every run.

use std::ops::Range;

use super::check::parts;
use super::fit::Fit;
use crate::algo_support::Length;
use crate::{Buffer, Recorder, Result};

/// Enough workgroups to keep a large device evenly busy.
pub(super) const WANTED_SPANS: usize = 2048;
/// There are at most `SHORT_SPANS` spans until each thread has `SHORT_QUADS` quads, since each span
/// ends by taking a ticket.
const SHORT_SPANS: usize = 256;
const SHORT_QUADS: usize = 16;
/// The items in a span, at least, so that the totals take under 1% of the memory.
const MIN_SPAN: usize = 256;
/// A row of up to this many quads a thread is done sooner by one workgroup than by several that must
/// synchronise.
const LONE_QUADS: usize = 4;
/// The items that a thread takes, at most.
pub(super) const MAX_ITEMS: usize = 512;

/// The number of rows, the items in a row, the spans in a row, the items in a span and the threads in a
/// group. Then, for a row that takes several dispatches, the spans before this dispatch and the spans in all.
pub(super) type Layout = [u32; 7];

/// The workgroups and the layout for `rows` of `width` items.
pub(super) fn lay_out(fit: Fit, [width, rows]: [usize; 2], span: usize) -> ([u32; 3], Layout) {
    let spans = width.div_ceil(span).max(1);
    let group = if spans > 1 {
        fit.threads
    } else {
        1 << (width / items_for(fit, rows)).clamp(1, fit.threads).ilog2()
    };
    let groups = (rows * spans).div_ceil(fit.threads / group) as u32;
    ([groups, 1, 1], [rows, width, spans, span, group, 0, spans].map(|it| it as u32))
}

/// The items that a thread takes of a short row. A lone row can have all the threads.
fn items_for(fit: Fit, rows: usize) -> usize {
    if rows == 1 { 1 } else { fit.items.min(16) }
}

/// One dispatch.
pub(super) struct Launch<'a, R: Recorder> {
    /// Its items, and how many of those there are.
    pub part: Range<usize>,
    #[cfg_attr(not(feature = "rust"), expect(dead_code, reason = "a slice has no count"))]
    pub len: Length<R>,
    pub groups: [u32; 3],
    pub layout: Layout,
    /// A ticket counter for each row, and then the total of each span.
    pub state: &'a mut Buffer<u32, R>,
}

/// Some rows, of which the last ends at `len`. Unless there is only one, a kernel must be able to index all
/// their items.
pub(super) struct Rows<'a, R: Recorder> {
    pub len: &'a Length<R>,
    pub width: usize,
    pub count: usize,
}

impl<'a, R: Recorder> Rows<'a, R> {
    pub(super) fn one(len: &'a Length<R>) -> Self {
        Self { len, width: len.capacity(), count: 1 }
    }

    /// Calls `launch` to queue each dispatch. `words` is the size of a total, and `bytes` that of the widest
    /// element.
    pub(super) fn reduce(
        self,
        r: &R,
        fit: Fit,
        [words, bytes]: [usize; 2],
        launch: &mut dyn FnMut(Launch<'_, R>) -> Result<()>,
    ) -> Result<()> {
        let Self { len, width, count } = self;
        let (all, quad) = (len.capacity(), (4 * fit.threads).max(MIN_SPAN));
        let span = match width <= LONE_QUADS * quad {
            true => LONE_QUADS * quad,
            false => (all / SHORT_SPANS)
                .min(SHORT_QUADS * quad)
                .max(all / WANTED_SPANS)
                .min(MAX_ITEMS * fit.threads)
                .max(quad),
        };
        let span = 1 << span.ilog2();
        let spans = width.div_ceil(span);
        let mut state = match spans {
            // SAFETY: a lone span takes no ticket, and posts no total.
            ..=1 => unsafe { r.uninit(1) }?,
            _ => r.zeros(count * (1 + spans * words))?,
        };
        for (part, len) in parts(r, len, count == 1, bytes, span) {
            let (groups, mut layout) = lay_out(fit, [width.min(part.len()), count], span);
            if spans > 1 {
                layout[4..]
                    .copy_from_slice(&[fit.threads, part.start / span, spans].map(|it| it as u32));
            }
            launch(Launch { part, len, groups, layout, state: &mut state })?;
        }
        Ok(())
    }
}
