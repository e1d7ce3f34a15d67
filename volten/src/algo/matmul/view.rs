//! Matrices that lie in part of a buffer.

use std::ops::{Bound, RangeBounds};

use bytemuck::Pod;

use super::super::check::wrong_size;
use crate::algo_support::here;
use crate::{Buffer, Recorder, Result, Shape, Slice, SliceMut};

/// A batch of matrices in `S`, which is a [`Slice`] or a [`SliceMut`], for [`gemm`](super::gemm) and its like.
/// Making one copies nothing.
///
/// Its shape is `[columns, rows, batch]`. A buffer or a slice converts into a view of all of it.
///
/// ```
/// use volten::algo::{MatrixView, gemm};
///
/// let gpu = volten::Gpu::new()?;
/// let a = gpu.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0f32])?.with_shape([3, 2])?;
/// let right = MatrixView::from(&a).columns(1..);
/// assert_eq!(gemm(&gpu, right, right.transposed())?.read()?, [13.0, 28.0, 28.0, 61.0]);
/// # Ok::<(), volten::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct MatrixView<S> {
    pub(super) elements: S,
    pub(super) layout: Layout,
}

/// Where the elements of a view are. All lie among the first `len`, and neighbours along x or along y are adjacent.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub dims: [usize; 3],
    pub strides: [usize; 3],
    pub start: usize,
    pub len: usize,
    pub is_transposed: bool,
}

impl Layout {
    pub(super) fn packed(shape: Shape) -> Self {
        let dims @ [columns, rows, _] = shape.dims();
        let strides = [1, columns, columns.saturating_mul(rows)];
        Self { dims, strides, start: 0, len: shape.count(), is_transposed: false }
    }

    pub(super) fn transposed(mut self) -> Self {
        self.dims.swap(0, 1);
        self.strides.swap(0, 1);
        Self { is_transposed: !self.is_transposed, ..self }
    }

    /// The axes that have several elements, from that of the longest stride to that of the shortest.
    #[cfg(feature = "rust")]
    pub(super) fn nesting(self) -> impl Iterator<Item = usize> {
        let mut axes = [2, 1, 0];
        for at in [0, 1, 0] {
            if self.strides[axes[at]] < self.strides[axes[at + 1]] {
                axes.swap(at, at + 1);
            }
        }
        axes.into_iter().filter(move |&axis| self.dims[axis] > 1)
    }

    /// How far the last element is from the first, counting only these axes.
    pub(super) fn reach(self, axes: impl Iterator<Item = usize>) -> usize {
        let reach =
            |axis: usize| self.dims[axis].saturating_sub(1).saturating_mul(self.strides[axis]);
        axes.map(reach).fold(0, usize::saturating_add)
    }
}

impl<S> MatrixView<S> {
    /// Its shape, as `[columns, rows, batch]`.
    pub fn shape(&self) -> Shape {
        self.layout.dims.into()
    }

    /// The transpose of each matrix.
    pub fn transposed(self) -> Self {
        Self { layout: self.layout.transposed(), ..self }
    }

    /// These columns of each matrix.
    ///
    /// # Panics
    ///
    /// If the range is not inside the view.
    #[track_caller]
    pub fn columns(self, range: impl RangeBounds<usize>) -> Self {
        self.narrowed(0, range)
    }

    /// These rows of each matrix.
    ///
    /// # Panics
    ///
    /// If the range is not inside the view.
    #[track_caller]
    pub fn rows(self, range: impl RangeBounds<usize>) -> Self {
        self.narrowed(1, range)
    }

    #[track_caller]
    fn narrowed(mut self, axis: usize, range: impl RangeBounds<usize>) -> Self {
        let (layout, name) = (&mut self.layout, ["columns", "rows"][axis]);
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => layout.dims[axis],
        };
        let len = layout.dims[axis];
        assert!(
            start <= end && end <= len,
            "the {name} {start}..{end} are not among a view's {len}"
        );
        layout.dims[axis] = end - start;
        layout.start = layout.start.saturating_add(start.saturating_mul(layout.strides[axis]));
        self
    }

    /// A view of `shape` that starts at the same element. Its rows are `row_stride` elements apart, and its
    /// matrices `batch_stride`. So the heads of an attention layer, which lie side by side, can be a batch.
    ///
    /// # Errors
    ///
    /// If the new view does not end inside the buffer or the slice.
    #[track_caller]
    pub fn strided(
        self,
        shape: impl Into<Shape>,
        row_stride: usize,
        batch_stride: usize,
    ) -> Result<Self> {
        let shape = shape.into();
        let strides = [1, row_stride, batch_stride];
        let layout = Layout { dims: shape.dims(), strides, is_transposed: false, ..self.layout };
        let last = layout.start.saturating_add(layout.reach(0..3));
        if shape.count() == 0 || last < layout.len {
            return Ok(Self { layout, ..self });
        }
        let reason = format!(
            "{shape} with strides of {row_stride} and {batch_stride} ends at element {last}, and there are {}",
            layout.len
        );
        here(|| Err(wrong_size("strided", "shape", reason)))
    }
}

macro_rules! conversions {
    ($($from:ty => $to:ident,)*) => {$(
        impl<'a, T: Pod, R: Recorder> From<$from> for MatrixView<$to<'a, T, R>> {
            fn from(elements: $from) -> Self {
                Self { layout: Layout::packed(elements.shape()), elements: elements.into() }
            }
        }
    )*};
}

conversions! {
    &'a Buffer<T, R> => Slice,
    Slice<'a, T, R> => Slice,
    &'a mut Buffer<T, R> => SliceMut,
    SliceMut<'a, T, R> => SliceMut,
}
