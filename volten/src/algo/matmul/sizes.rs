//! The dimensions of a product, from the shapes of its factors.

use super::super::check::wrong_size;
use crate::{Result, Shape};

/// Which factors of a product are stored transposed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transposed {
    /// A B.
    #[default]
    Neither,
    /// Aᵀ B.
    A,
    /// A Bᵀ.
    B,
    /// Aᵀ Bᵀ.
    Both,
}

/// `batches` products of an `m`×`k` and a `k`×`n` matrix.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sizes {
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub batches: usize,
    /// Of A and of B.
    pub transposed: [bool; 2],
    /// Whether each has a matrix for every product, and not one for them all.
    pub batched: [bool; 2],
}

impl Sizes {
    pub(super) fn new(a: Shape, b: Shape, which: Transposed) -> Result<Self> {
        let transposed =
            [Transposed::A, Transposed::B].map(|it| [it, Transposed::Both].contains(&which));
        let as_used = |shape: Shape, is_transposed| match shape.dims() {
            [columns, rows, batch] if is_transposed => [rows, columns, batch],
            dims => dims,
        };
        let [k, m, a_batch] = as_used(a, transposed[0]);
        let [n, b_rows, b_batch] = as_used(b, transposed[1]);
        let mismatch = |problem: String| {
            let [a, b] = [a, b].map(Shape::dims);
            let reason = format!(
                "{problem}. As [columns, rows, batch], `a` is {a:?} and `b` is {b:?}; set a shape \
                 with `with_shape`"
            );
            wrong_size("matmul", "b", reason)
        };
        if b_rows != k {
            let a_side = if transposed[0] { "row" } else { "column" };
            let b_sides = if transposed[1] { "columns" } else { "rows" };
            return Err(mismatch(format!(
                "expected {k} {b_sides}, one for each {a_side} of `a`, and got {b_rows}"
            )));
        }
        let batched = [a_batch != 1, b_batch != 1];
        if batched == [true; 2] && a_batch != b_batch {
            return Err(mismatch(format!(
                "expected a batch of {a_batch} or of 1, and got {b_batch}"
            )));
        }
        let batches = if batched[0] { a_batch } else { b_batch };
        Ok(Self { m, n, k, batches, transposed, batched })
    }

    pub(super) fn result(self) -> Shape {
        [self.n, self.m, self.batches].into()
    }

    /// The elements of the result.
    pub(super) fn len(self) -> usize {
        self.result().count()
    }
}
