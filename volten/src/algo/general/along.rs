//! Reduces and scans along an axis of a shape.

use super::super::check::wrong_size;
use super::super::spans::Rows;
use super::columns::{Extent, reduce_columns, scan_columns};
use super::fit::length_of;
use super::keys::scan_equal;
use super::rows::{normalize_rows, reduce_rows};
use super::scan::Scan;
use crate::algo_support::{Length, here};
use crate::rust::support::templates::{Items, borrowed, mapped};
use crate::rust::{Closure, Elements, Row, Thread};
use crate::{Recorder, Result, Shape, closure};

/// An axis of a [`Shape`], which is `[columns, rows, planes]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Axis {
    /// Along each row, whose elements are neighbours in memory.
    X,
    /// Down each column.
    Y,
    /// Through the planes.
    Z,
}

/// An input's shape, as the lines along one axis.
#[derive(Clone, Copy)]
struct Lines {
    shape: Shape,
    extent: Extent,
    /// The shape without the axis.
    rest: Shape,
}

impl Lines {
    fn of<R: Recorder>(
        r: &R,
        operation: &str,
        input: &impl Elements<R>,
        axis: Axis,
    ) -> Result<Self> {
        let length = length_of(r, [operation, "input"], input)?;
        if length.count().is_some() {
            let reason = "a `Counted` has no axes; use `reduce` or `scan`, or segments".into();
            return Err(wrong_size(operation, "input", reason));
        }
        let [x, y, z] = length.shape().dims();
        let (extent, rest) = match axis {
            Axis::X => ([1, x, y.saturating_mul(z)], [y, z]),
            Axis::Y => ([x, y, z], [x, z]),
            Axis::Z => ([x.saturating_mul(y), z, 1], [x, y]),
        };
        // An empty axis can leave more totals than there were elements.
        super::super::check::countable([operation, "input"], Shape::from(rest).count())?;
        Ok(Self { shape: length.shape(), extent, rest: rest.into() })
    }

    fn reduce<'a, T: Row, R: Recorder>(
        self,
        r: &R,
        input: &impl Elements<R, Item = T>,
        identity: T,
        op: &impl Closure<'a, (T, T), T, R>,
    ) -> Result<T::Buffers<R>> {
        match self.extent {
            [1, width, count] => {
                let rows = Rows { len: &Length::new(self.shape, None), width, count };
                reduce_rows(r, input, (rows, self.rest), identity, op)
            }
            extent => reduce_columns(r, input, (extent, self.rest), identity, op),
        }
    }
}

/// The elements of each line along `axis` joined by `op`, as in [`reduce`](super::reduce()). The result
/// has the shape of `input` without that axis.
///
/// ```
/// use volten::algo::{self, Axis};
///
/// let gpu = volten::Gpu::new()?;
/// let matrix = gpu.upload(&[1, 2, 3, 4, 5, 6])?.with_shape([3, 2])?;
/// let add = volten::closure!(|a, b| a + b);
/// assert_eq!(algo::reduce_along(&gpu, &matrix, Axis::X, 0, add)?.read()?, [6, 15]);
/// assert_eq!(algo::reduce_along(&gpu, &matrix, Axis::Y, 0, add)?.read()?, [5, 7, 9]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If `input` is `Counted`, is over the [limit](crate::algo#limits) or has columns of different shapes, a
/// closure does what the device cannot, or memory runs out.
#[track_caller]
pub fn reduce_along<'a, T: Row, R: Recorder>(
    r: &R,
    input: impl Elements<R, Item = T>,
    axis: Axis,
    identity: T,
    op: impl Closure<'a, (T, T), T, R>,
) -> Result<T::Buffers<R>> {
    here(|| Lines::of(r, "reduce_along", &input, axis)?.reduce(r, &input, identity, &op))
}

/// As [`scan`](super::scan()), for each line along `axis`. The result has the shape of `input`.
///
/// ```
/// use volten::algo::{self, Axis, Scan};
///
/// let gpu = volten::Gpu::new()?;
/// let add = volten::closure!(|a, b| a + b);
/// let image = gpu.upload(&[1, 2, 3, 4, 5, 6])?.with_shape([3, 2])?;
/// let rows = algo::scan_along(&gpu, &image, Axis::X, Scan::Inclusive, 0, add)?;
/// let areas = algo::scan_along(&gpu, &rows, Axis::Y, Scan::Inclusive, 0, add)?;
/// assert_eq!(areas.read()?, [1, 3, 6, 5, 12, 21]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If `input` is `Counted`, is over the [limit](crate::algo#limits) or has columns of different shapes, a
/// closure does what the device cannot, or memory runs out.
#[track_caller]
pub fn scan_along<'a, T: Row, R: Recorder>(
    r: &R,
    input: impl Elements<R, Item = T>,
    axis: Axis,
    kind: Scan,
    identity: T,
    op: impl Closure<'a, (T, T), T, R>,
) -> Result<T::Buffers<R>> {
    here(|| {
        let Lines { shape, extent, .. } = Lines::of(r, "scan_along", &input, axis)?;
        let [1, width, _] = extent else {
            return scan_columns(
                r,
                &input,
                (extent, shape),
                (kind == Scan::Inclusive, identity),
                &op,
            );
        };
        let width = width as u32;
        let rows = mapped::<_, _, u32, R>(0..shape.count() as u32, closure!(|at: u32| at / width));
        scan_equal(r, &rows, (&input, &Length::new(shape, None)), kind, identity, &op)
    })
}

/// For each element of `input`, what `finish` makes of it and of its line's total. That total is what
/// `prepare` makes of the line's elements, joined by `op` as in [`reduce_along`].
///
/// Along [`Axis::X`] this is one kernel, which reads memory once, unless the rows are few and very long.
///
/// ```
/// use volten::algo::{self, Axis};
/// use volten::closure;
///
/// let gpu = volten::Gpu::new()?;
/// let votes = gpu.upload(&[1u32, 3, 5, 5])?.with_shape([2, 2])?;
/// let (count, add) = (closure!(|votes: u32| votes as f32), closure!(|a, b| a + b));
/// let share = closure!(|votes, total| (100.0 * votes as f32 / total + 0.5) as u32);
/// let shares = algo::normalize_along(&gpu, &votes, Axis::X, count, 0.0, add, share)?;
/// assert_eq!(shares.read()?, [25, 75, 50, 50]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If `input` is `Counted`, is over the [limit](crate::algo#limits) or has columns of different shapes, a
/// closure does what the device cannot, or memory runs out.
#[track_caller]
#[doc(alias("softmax"))]
pub fn normalize_along<'a, X: Row, T: Row, U: Row, R: Recorder>(
    r: &R,
    input: impl Elements<R, Item = X>,
    axis: Axis,
    prepare: impl Closure<'a, (X,), T, R>,
    identity: T,
    op: impl Closure<'a, (T, T), T, R>,
    finish: impl Closure<'a, (X, T), U, R>,
) -> Result<U::Buffers<R>> {
    here(|| {
        let lines = Lines::of(r, "normalize_along", &input, axis)?;
        let [stride, len, planes] = lines.extent;
        // SAFETY: either kernel writes a result for each element.
        let mut all = unsafe { U::uninit(r, lines.shape) }?;
        {
            let (rows, results) = ((&input, [len, planes]), &mut U::writer(&mut all));
            if stride != 1
                || !normalize_rows::<X, T, U, R>(
                    r,
                    rows,
                    &prepare,
                    (identity, &op),
                    &finish,
                    results,
                )?
            {
                let totals =
                    lines.reduce(r, &mapped(borrowed(&input, None), &prepare), identity, &op)?;
                let (threads, totals) = (lines.shape.count(), &T::reader(&totals));
                finish_items::<X, T, U>::run(
                    r, threads, &input, totals, stride, len, &finish, results,
                )?;
            }
        }
        Ok(all)
    })
}

#[crate::kernel]
fn finish_items<X: Row, T: Row, U: Row>(
    thread: Thread,
    #[items(All)] input: &Items<X>,
    #[items] totals: &Items<T>,
    stride: usize,
    len: usize,
    finish: impl Fn(X, T) -> U,
    #[items] results: &mut Items<U>,
) {
    let at = thread.x();
    results.set(at, finish(input.get(at), totals.get(at / (stride * len) * stride + at % stride)));
}
