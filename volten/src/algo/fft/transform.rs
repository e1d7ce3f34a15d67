//! What is to be transformed, and whether an input fits that.

use std::marker::PhantomData;

use super::super::check::wrong_size;
use super::super::general::Axis;
use super::number::Complex;
use super::steps::Lines;
use crate::{Result, Shape};

/// A Fourier transform from `X`s to `Y`s, for [`fft`](super::fft()).
///
/// Its `size` is a length, `[columns, rows]` or `[columns, rows, planes]`, and any lengths are supported. An
/// input may hold a batch of those, one after another.
///
/// The forward transform is Yₖ = Σ xⱼ exp(−2πi jk / n), along each axis. The inverse has the other sign and
/// divides by n, so it undoes the forward transform, as NumPy's does.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Fft<X, Y> {
    size: Shape,
    pub(super) is_inverse: bool,
    /// Whether the complex side lacks the conjugates along x.
    is_real: bool,
    only: Option<Axis>,
    types: PhantomData<fn(X) -> Y>,
}

impl<C: Complex> Fft<C, C> {
    /// The forward transform of complex numbers.
    pub fn forward(size: impl Into<Shape>) -> Self {
        Self::new(size.into(), false, false)
    }

    /// The inverse transform of complex numbers. It divides by n.
    pub fn inverse(size: impl Into<Shape>) -> Self {
        Self::new(size.into(), true, false)
    }

    /// Transforms along this axis only, whatever an earlier call chose. The size must reach that axis: the
    /// columns of a matrix take `Fft::forward([columns, rows]).along(Axis::Y)`.
    pub fn along(self, axis: Axis) -> Self {
        Self { only: Some(axis), ..self }
    }
}

impl<C: Complex> Fft<C::Real, C> {
    /// The forward transform of real numbers. Of each row it returns the first `columns / 2 + 1`, since the others
    /// are conjugates.
    pub fn real_forward(size: impl Into<Shape>) -> Self {
        Self::new(size.into(), false, true)
    }
}

impl<C: Complex> Fft<C, C::Real> {
    /// The inverse of [`real_forward`](Fft::real_forward). `size` is that of the real numbers here too.
    pub fn real_inverse(size: impl Into<Shape>) -> Self {
        Self::new(size.into(), true, true)
    }
}

impl<X, Y> Fft<X, Y> {
    fn new(size: Shape, is_inverse: bool, is_real: bool) -> Self {
        Self { size, is_inverse, is_real, only: None, types: PhantomData }
    }

    /// The axes to transform for an input of this shape, in their order, and the shape of the result.
    pub(super) fn axes(&self, operation: &str, input: Shape) -> Result<(Vec<Lines>, Shape)> {
        let [x, y, z] = self.size.dims();
        let narrow = if self.is_real { x / 2 + 1 } else { x };
        let held = if self.is_inverse { [narrow, x] } else { [x, narrow] };
        let batch = self.batch(operation, [held[0], y, z], input)?;
        self.check_axis(operation, input)?;
        let mut axes = vec![
            (Axis::X, Lines { len: x, inner: 1, outer: y * z * batch, held }),
            (Axis::Y, Lines { len: y, inner: narrow, outer: z * batch, held: [y; 2] }),
            (Axis::Z, Lines { len: z, inner: narrow * y, outer: batch, held: [z; 2] }),
        ];
        axes.retain(|&(axis, lines)| lines.len > 1 && self.only.is_none_or(|it| it == axis));
        if self.is_real && self.is_inverse {
            axes.reverse();
        }
        let mut axes: Vec<_> = axes.into_iter().map(|it| it.1).collect();
        // The elements must still be moved.
        axes.extend(axes.is_empty().then(|| Lines {
            len: 1,
            inner: 1,
            outer: input.count(),
            held: [1; 2],
        }));
        let [width, rows, planes] = input.dims();
        Ok((axes, [width / held[0] * held[1], rows, planes].into()))
    }

    /// Refuses an axis that the input has and the size lacks, since nothing would be transformed.
    fn check_axis(&self, operation: &str, input: Shape) -> Result<()> {
        let (index, axis) = match self.only {
            Some(axis @ Axis::Y) => (1, axis),
            Some(axis @ Axis::Z) => (2, axis),
            _ => return Ok(()),
        };
        if input.dims()[index] == 1 || self.size.dims()[index..].iter().any(|&len| len > 1) {
            return Ok(());
        }
        let reason = format!(
            "its size, {}, has no axis {axis:?}; give the length of each axis, as in {input}",
            self.size
        );
        Err(wrong_size(operation, "transform", reason))
    }

    /// How many blocks of `expected` an input of this shape is.
    fn batch(&self, operation: &str, expected: [usize; 3], input: Shape) -> Result<usize> {
        let (block, found) = (Shape::from(expected), input.dims());
        // The input may be flatter than the size, but each of its axes except the last must match.
        let rank = |dims: [usize; 3]| dims.iter().rposition(|&it| it != 1).unwrap_or(0);
        let shared = rank(expected).min(rank(found));
        let rest: usize = expected[shared..].iter().fold(1, |all, &it| all.saturating_mul(it));
        let reason = if self.size.count() == 0 {
            return Err(wrong_size(
                operation,
                "transform",
                format!("its size, {}, is empty", self.size),
            ));
        } else if input.count() == 0 {
            format!("it is empty, and a transform of {} takes {block}", self.size)
        } else if found[..shared] != expected[..shared] || !found[shared].is_multiple_of(rest) {
            format!(
                "a transform of {} takes {block} or a batch of those, and got {input}; sizes are [columns, rows, planes]",
                self.size
            )
        } else {
            return Ok(input.count() / block.count());
        };
        Err(wrong_size(operation, "input", reason))
    }
}
