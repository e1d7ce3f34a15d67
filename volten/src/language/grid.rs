//! A buffer with its shape.

use std::ops::{Index, IndexMut};

use volten_macros::function;

use crate::shape::Shape;

/// Elements with a shape, indexed by `[x, y]` or `[x, y, z]`. A kernel takes a buffer as `&Grid<T>` or
/// `&mut Grid<T>`.
///
/// An index past the end of any axis panics on the CPU. On a device it reads zero, or writes nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grid<T> {
    // The compiler fills these in by name.
    items: Vec<T>,
    shape: [usize; 3],
}

impl<T> Grid<T> {
    /// Makes one, for running a kernel on the CPU. In `items`, x varies fastest.
    ///
    /// # Panics
    ///
    /// If the number of elements in `shape` is not the length of `items`.
    #[track_caller]
    pub fn new(shape: impl Into<Shape>, items: Vec<T>) -> Self {
        let shape = shape.into();
        assert!(shape.count() == items.len(), "{} items do not fill {shape}", items.len());
        Self { items, shape: shape.dims() }
    }
}

#[function]
impl<T> Grid<T> {
    /// The width, the height and the depth.
    pub fn dims(&self) -> [usize; 3] {
        self.shape
    }

    /// The length along x.
    pub fn width(&self) -> usize {
        self.shape[0]
    }

    /// The length along y.
    pub fn height(&self) -> usize {
        self.shape[1]
    }

    /// The length along z.
    pub fn depth(&self) -> usize {
        self.shape[2]
    }

    /// All elements, with x fastest.
    pub fn as_slice(&self) -> &[T] {
        &self.items[..]
    }

    /// All elements, mutably, with x fastest.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.items[..]
    }

    #[track_caller]
    fn offset(&self, [x, y]: [usize; 2], z: usize) -> usize {
        let [width, height, depth] = self.shape;
        let (is_in_plane, is_in_depth) = ((x < width) & (y < height), z < depth);
        assert!(
            is_in_plane,
            "index out of bounds: the grid is {width}×{height} but the index is [{x}, {y}]"
        );
        assert!(is_in_depth, "index out of bounds: the depth is {depth} but z is {z}");
        let offset = x + width * (y + height * z);
        if is_in_plane & is_in_depth { offset } else { usize::MAX }
    }
}

macro_rules! indices {
    ($($len:literal: $at:ident => $plane:expr, $z:expr;)*) => {$(
        #[function]
        impl<T> Index<[usize; $len]> for Grid<T> {
            type Output = T;

            #[track_caller]
            fn index(&self, $at: [usize; $len]) -> &T {
                &self.items[self.offset($plane, $z)]
            }
        }

        #[function]
        impl<T> IndexMut<[usize; $len]> for Grid<T> {
            #[track_caller]
            fn index_mut(&mut self, $at: [usize; $len]) -> &mut T {
                let offset = self.offset($plane, $z);
                &mut self.items[offset]
            }
        }
    )*};
}

indices! {
    2: at => at, 0;
    3: at => [at[0], at[1]], at[2];
}
