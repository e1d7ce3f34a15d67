//! The extent of a buffer or of a grid of threads.

use std::fmt;

/// Up to three lengths: width, height and depth. In memory x varies fastest, so `(x, y, z)` is at
/// `x + width * (y + height * z)`.
///
/// It is made from a `usize`, a `[usize; 2]` or a `[usize; 3]`; an axis left out has length 1.
/// So a matrix is `[columns, rows]`, the reverse of NumPy's shape. [`Shape::row_major`] takes that order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape([usize; 3]);

impl Shape {
    /// Makes a shape from one to three lengths in the order of NumPy, PyTorch and C, where the last
    /// axis varies fastest.
    ///
    /// ```
    /// let [batch, rows, columns] = [8, 2, 3];
    /// assert_eq!(volten::Shape::row_major([batch, rows, columns]).dims(), [columns, rows, batch]);
    /// assert_eq!(volten::Shape::row_major([rows, columns]).dims(), [columns, rows, 1]);
    /// ```
    #[inline]
    pub fn row_major<const N: usize>(lens: [usize; N]) -> Self {
        const { assert!(1 <= N && N <= 3, "a shape has one to three axes") };
        Self(std::array::from_fn(|axis| if axis < N { lens[N - 1 - axis] } else { 1 }))
    }

    /// Width, height and depth.
    #[inline]
    pub fn dims(self) -> [usize; 3] {
        self.0
    }

    /// The product of the lengths, or `usize::MAX` if that overflows.
    #[inline]
    pub fn count(self) -> usize {
        let [x, y, z] = self.0;
        x.saturating_mul(y).saturating_mul(z)
    }
}

impl From<usize> for Shape {
    #[inline]
    fn from(len: usize) -> Self {
        Self([len, 1, 1])
    }
}

impl From<[usize; 2]> for Shape {
    #[inline]
    fn from([x, y]: [usize; 2]) -> Self {
        Self([x, y, 1])
    }
}

impl From<[usize; 3]> for Shape {
    #[inline]
    fn from(dims: [usize; 3]) -> Self {
        Self(dims)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [x, 1, 1] => write!(f, "{x}"),
            [x, y, 1] => write!(f, "{x}×{y}"),
            [x, y, z] => write!(f, "{x}×{y}×{z}"),
        }
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Shape({self})")
    }
}
