//! The extent of a buffer or of a grid of threads.

use std::fmt;

/// Up to three lengths: width, height and depth. Elements lie with x fastest, so `(x, y, z)` is at
/// `x + width * (y + height * z)`.
///
/// It is made from a `usize`, a `[usize; 2]` or a `[usize; 3]`; an axis left out has length 1.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape([usize; 3]);

impl Shape {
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
