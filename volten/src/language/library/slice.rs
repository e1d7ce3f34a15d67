//! Slices and arrays.

use std::slice::{Chunks, ChunksExact, Iter, IterMut, Windows};

use volten_macros::twin;

use super::same;

#[twin]
pub trait SliceMethods<T>: std::ops::IndexMut<usize, Output = T> {
    fn len(&self) -> usize {
        intrinsic!(Len, self)
    }

    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn get(&self, index: usize) -> Option<&T> {
        (index < self.len()).then(|| &self[index])
    }

    fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        same(self.get(index))
    }

    fn first(&self) -> Option<&T> {
        self.get(0)
    }

    fn first_mut(&mut self) -> Option<&mut T> {
        self.get_mut(0)
    }

    fn last(&self) -> Option<&T> {
        self.get(self.len() - 1)
    }

    fn last_mut(&mut self) -> Option<&mut T> {
        same(self.last())
    }

    fn swap(&mut self, a: usize, b: usize) {
        (self[a], self[b]) = (self[b], self[a]);
    }

    fn reverse(&mut self) {
        for index in 0..self.len() / 2 {
            self.swap(index, self.len() - 1 - index);
        }
    }

    fn fill(&mut self, value: T)
    where
        T: Copy,
    {
        for index in 0..self.len() {
            self[index] = value;
        }
    }

    fn copy_from_slice(&mut self, source: &[T])
    where
        T: Copy,
    {
        assert_eq!(self.len(), source.len());
        for (to, from) in self.iter_mut().zip(source) {
            *to = *from;
        }
    }

    fn contains(&self, value: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|own| *own == *value)
    }

    fn split_at(&self, middle: usize) -> (&[T], &[T]) {
        let all: &[T] = same(self);
        (&all[..middle], &all[middle..])
    }

    fn split_at_mut(&mut self, middle: usize) -> (&mut [T], &mut [T]) {
        same(self.split_at(middle))
    }

    fn iter(&self) -> Iter<'_, T> {
        intrinsic!(Iterate, self)
    }

    fn iter_mut(&mut self) -> IterMut<'_, T> {
        intrinsic!(Iterate, self)
    }

    fn chunks(&self, size: usize) -> Chunks<'_, T> {
        let all: &[T] = same(self);
        same(
            (0..all.len())
                .step_by(size)
                .map(|start| &all[start..start + size.min(all.len() - start)]),
        )
    }

    fn chunks_exact(&self, size: usize) -> ChunksExact<'_, T> {
        let all: &[T] = same(self);
        same((0..all.len() / size).map(|index| &all[index * size..(index + 1) * size]))
    }

    fn windows(&self, size: usize) -> Windows<'_, T> {
        assert!(size > 0, "window size must be non-zero");
        let all: &[T] = same(self);
        same((size..=all.len()).map(|end| &all[end - size..end]))
    }
}

impl<T> SliceMethods<T> for [T] {}

#[twin]
pub trait ArrayMethods<T, const N: usize>: std::ops::Index<usize, Output = T> + Sized {
    fn map<U>(self, function: impl FnMut(T) -> U) -> [U; N] {
        std::array::from_fn(|index| function(self[index]))
    }

    fn as_slice(&self) -> &[T] {
        same(self)
    }

    fn as_mut_slice(&mut self) -> &mut [T] {
        same(self)
    }
}

impl<T, const N: usize> ArrayMethods<T, N> for [T; N] {}
