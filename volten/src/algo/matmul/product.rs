//! A product whose arguments have been checked, in the terms of its kernels.

use super::super::check::{countable, within_range, wrong_size};
use super::factor::{Format, GemmFactor};
use super::view::{Layout, MatrixView};
use crate::{Recorder, Result, Shape, Slice};

/// All that the choice of a kernel depends on: `batches` products of an `m`×`k` and a `k`×`n` matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Problem {
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub batches: usize,
    pub factors: [Storage; 2],
    /// Whether the result can be stored four numbers at a time.
    pub is_in_quads: bool,
}

/// How a factor lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Storage {
    pub format: &'static Format,
    /// Whether k runs along a line.
    pub is_along_k: bool,
    /// The greatest power of two, up to 16, that divides the size and the offset of each line in bytes.
    pub alignment: usize,
    /// Whether it has a matrix for every product, and not one for them all.
    pub is_batched: bool,
}

/// A factor, whose layout has k along x.
pub(super) struct Input<'a, R: Recorder> {
    pub bytes: Slice<'a, u8, R>,
    format: &'static Format,
    layout: Layout,
}

/// Two factors that fit each other.
pub(super) struct Factors<'a, R: Recorder>(pub [Input<'a, R>; 2]);

/// A product with a layout for its result. No dimension is zero.
pub(super) struct Product<'a, R: Recorder> {
    pub problem: Problem,
    pub factors: [Slice<'a, u8, R>; 2],
    /// For A, B and the result, as `product.glsl` has them.
    pub layouts: [[u32; 3]; 3],
}

impl<'a, R: Recorder> Factors<'a, R> {
    pub(super) fn of<A: GemmFactor, B: GemmFactor>(
        (r, operation): (&R, &str),
        a: MatrixView<Slice<'a, A, R>>,
        b: MatrixView<Slice<'a, B, R>>,
    ) -> Result<Self> {
        check_shapes(operation, [a.layout, b.layout])?;
        // With a stride of 0 a row can be longer than its buffer.
        countable([operation, "a"], a.layout.dims[0])?;
        within_range::<A>(r, operation, "a", a.elements.len())?;
        within_range::<B>(r, operation, "b", b.elements.len())?;
        let factors = Self([
            Input { bytes: a.elements.cast()?, format: A::FORMAT, layout: a.layout },
            Input { bytes: b.elements.cast()?, format: B::FORMAT, layout: b.layout.transposed() },
        ]);
        within_range::<A::Sum>(r, operation, "a × b", factors.shape().count()).map(|_| factors)
    }

    /// The shape of the result.
    pub(super) fn shape(&self) -> Shape {
        let [[_, m, a_batch], [_, n, b_batch]] = self.0.each_ref().map(|it| it.layout.dims);
        [n, m, if a_batch == 1 { b_batch } else { a_batch }].into()
    }

    /// `result` has the product's shape. It returns `None` if that is empty, or if K is 0.
    pub(super) fn into_product(self, mut result: Layout) -> Option<Product<'a, R>> {
        let [mut a, mut b] = self.0;
        if result.dims.contains(&0) || a.layout.dims[0] == 0 {
            return None;
        }
        // Kernels store rows, and (A B)ᵀ is Bᵀ Aᵀ.
        if result.strides[0] != 1 && result.dims[0] > 1 {
            (a, b, result) = (b, a, result.transposed());
        }
        if b.layout.dims[2] == 1
            && let (Some(rows), Some(result_rows)) = (stacked(a.layout), stacked(result))
        {
            (a.layout, result) = (rows, result_rows);
        }
        let ([n, m, batches], k) = (result.dims, a.layout.dims[0]);
        let [(a_storage, a_layout), (b_storage, b_layout)] = [&a, &b].map(Input::describe);
        let c_layout = [result.start, stride(result, 1), stride(result, 2)];
        let is_in_quads = c_layout.iter().chain([&n]).all(|it| it.is_multiple_of(4));
        Some(Product {
            problem: Problem { m, n, k, batches, factors: [a_storage, b_storage], is_in_quads },
            factors: [a.bytes, b.bytes],
            layouts: [a_layout, b_layout, c_layout].map(|layout| layout.map(|it| it as u32)),
        })
    }
}

/// The stride of an axis, or 0 if it has only one element.
fn stride(layout: Layout, axis: usize) -> usize {
    if layout.dims[axis] > 1 { layout.strides[axis] } else { 0 }
}

/// A batch as the rows of one matrix, if they are evenly spaced.
fn stacked(layout: Layout) -> Option<Layout> {
    let ([columns, rows, batch], [x, y, z]) = (layout.dims, layout.strides);
    let y = if rows == 1 { z } else { y };
    (batch > 1 && (x == 1 || columns == 1) && y.checked_mul(rows) == Some(z)).then(|| Layout {
        dims: [columns, rows * batch, 1],
        strides: [1, y, 0],
        ..layout
    })
}

impl<R: Recorder> Input<'_, R> {
    fn describe(&self) -> (Storage, [usize; 3]) {
        let Self { format, layout, .. } = *self;
        let is_along_k =
            if layout.dims[0] > 1 { layout.strides[0] == 1 } else { layout.strides[1] != 1 };
        let across = usize::from(is_along_k);
        let bytes =
            [layout.start, stride(layout, across), stride(layout, 2)].map(|it| it * format.bytes);
        let line = layout.dims[1 - across] * format.bytes;
        let alignment = 1 << bytes.iter().fold(16 | line, |all, it| all | it).trailing_zeros();
        (Storage { format, is_along_k, alignment, is_batched: bytes[2] != 0 }, bytes)
    }
}

fn check_shapes(operation: &str, [a, b]: [Layout; 2]) -> Result<()> {
    let ([k, _, a_batch], [_, b_rows, b_batch]) = (a.dims, b.dims);
    let problem = if b_rows != k {
        // As they are stored, which is how their owner thinks of them.
        let a_side = if a.is_transposed { "row" } else { "column" };
        let b_sides = if b.is_transposed { "columns" } else { "rows" };
        format!("expected {k} {b_sides}, one for each {a_side} of `a`, and got {b_rows}")
    } else if a_batch != 1 && b_batch != 1 && a_batch != b_batch {
        format!("expected a batch of {a_batch} or of 1, and got {b_batch}")
    } else {
        return Ok(());
    };
    let [a, b] = [a, b].map(|it| if it.is_transposed { it.transposed() } else { it }.dims);
    let reason = format!(
        "{problem}. As [columns, rows, batch], `a` is {a:?} and `b` is {b:?}; set a shape with `with_shape`"
    );
    Err(wrong_size(operation, "b", reason))
}

impl Problem {
    /// The elements of the result.
    pub(super) fn len(&self) -> usize {
        self.m * self.n * self.batches
    }

    pub(super) fn sum_bytes(&self) -> usize {
        self.factors[0].format.sum.bytes
    }

    /// 0 if A has the longer side, and 1 if B has.
    pub(super) fn larger(&self) -> usize {
        usize::from(self.n >= self.m)
    }
}
