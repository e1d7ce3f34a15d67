//! Iterators. A device has those that can compute any item from its index.

use std::iter::{
    Cloned, Copied, Enumerate, Filter, Map, Product, Rev, Skip, StepBy, Sum, Take, Zip, empty,
};
use std::ops::{Range, RangeFrom, RangeInclusive};
use std::{array, slice};

use volten_macros::twin;

use super::same;

/// What a `for` loop on a device can go through.
#[diagnostic::on_unimplemented(
    message = "a device cannot iterate over `{Self}`",
    note = "it has ranges, arrays and slices, with `rev`, `step_by`, `enumerate`, `zip`, `take`, `skip`, `map`, `filter` and `copied`"
)]
#[twin]
pub trait IntoIteratorMethods: IntoIterator + Sized {
    fn into_iter(self) -> Self::IntoIter {
        intrinsic!(Iterate, self)
    }
}

/// Checks what a `for` loop goes through.
pub fn iterable<I: IntoIteratorMethods>(values: I) -> I {
    values
}

impl<T, const N: usize> IntoIteratorMethods for [T; N] {}
impl<T, const N: usize> IntoIteratorMethods for &[T; N] {}
impl<T, const N: usize> IntoIteratorMethods for &mut [T; N] {}
impl<T> IntoIteratorMethods for &[T] {}
impl<T> IntoIteratorMethods for &mut [T] {}

macro_rules! iterators {
    ($([$($generics:tt)*] $ty:ty,)*) => {$(
        impl<$($generics)*> IntoIteratorMethods for $ty where Self: Iterator {}
        impl<$($generics)*> IteratorMethods for $ty where Self: Iterator {}
    )*};
}

// An adapter can be made only from one of the others.
iterators! {
    [T] Range<T>,
    [T] RangeInclusive<T>,
    [T] RangeFrom<T>,
    [T, const N: usize] array::IntoIter<T, N>,
    [T] slice::Iter<'_, T>,
    [T] slice::IterMut<'_, T>,
    [T] slice::Chunks<'_, T>,
    [T] slice::ChunksExact<'_, T>,
    [T] slice::Windows<'_, T>,
    [I] Rev<I>,
    [I] StepBy<I>,
    [I] Enumerate<I>,
    [I] Take<I>,
    [I] Skip<I>,
    [I] Copied<I>,
    [I] Cloned<I>,
    [A, B] Zip<A, B>,
    [I, F] Map<I, F>,
    [I, F] Filter<I, F>,
}

/// Adapters take `Fn`, since a device does not call them for the items that it skips.
#[twin]
pub trait IteratorMethods: Iterator + Sized {
    fn rev(self) -> Rev<Self> {
        intrinsic!(Adapt(Adapter::Rev), self)
    }

    fn step_by(self, step: usize) -> StepBy<Self> {
        intrinsic!(Adapt(Adapter::StepBy), self, step)
    }

    fn enumerate(self) -> Enumerate<Self> {
        intrinsic!(Adapt(Adapter::Enumerate), self)
    }

    fn zip<U: IntoIteratorMethods>(self, other: U) -> Zip<Self, U::IntoIter> {
        intrinsic!(Adapt(Adapter::Zip), self, other)
    }

    fn take(self, count: usize) -> Take<Self> {
        intrinsic!(Adapt(Adapter::Take), self, count)
    }

    fn skip(self, count: usize) -> Skip<Self> {
        intrinsic!(Adapt(Adapter::Skip), self, count)
    }

    fn map<B, F: Fn(Self::Item) -> B>(self, function: F) -> Map<Self, F> {
        intrinsic!(Adapt(Adapter::Map), self, function)
    }

    fn filter<F: Fn(&Self::Item) -> bool>(self, test: F) -> Filter<Self, F> {
        intrinsic!(Adapt(Adapter::Filter), self, test)
    }

    fn copied<'a, T: Copy + 'a>(self) -> Copied<Self>
    where
        Self: Iterator<Item = &'a T>,
    {
        same(self.map(|item| *item))
    }

    fn cloned<'a, T: Copy + 'a>(self) -> Cloned<Self>
    where
        Self: Iterator<Item = &'a T>,
    {
        same(self.copied())
    }

    fn for_each(self, action: impl FnMut(Self::Item)) {
        for item in items(self) {
            action(item);
        }
    }

    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut so_far: B, join: F) -> B {
        self.for_each(|item| so_far = join(so_far, item));
        so_far
    }

    fn reduce(self, join: impl FnMut(Self::Item, Self::Item) -> Self::Item) -> Option<Self::Item> {
        self.fold(None, |so_far: Option<Self::Item>, item| {
            Some(so_far.map_or(item, |so_far| join(so_far, item)))
        })
    }

    fn sum<S: Sum<Self::Item>>(self) -> S {
        let add = |a: u32, b: u32| -> u32 { intrinsic!(Arithmetic(Binary::Add), a, b) };
        self.fold(on_host!(S::sum(empty::<Self::Item>())), |sum: S, item| {
            intrinsic!(Lanes, add, sum, item)
        })
    }

    fn product<P: Product<Self::Item>>(self) -> P {
        let multiply = |a: u32, b: u32| -> u32 { intrinsic!(Arithmetic(Binary::Mul), a, b) };
        self.fold(on_host!(P::product(empty::<Self::Item>())), |product: P, item| {
            intrinsic!(Lanes, multiply, product, item)
        })
    }

    fn count(self) -> usize {
        self.fold(0, |count, _| count + 1)
    }

    fn last(self) -> Option<Self::Item> {
        self.reduce(|_, item| item)
    }

    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce(|a, b| std::cmp::min(a, b))
    }

    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce(|a, b| std::cmp::max(a, b))
    }

    fn min_by_key<K: Ord>(self, key: impl FnMut(&Self::Item) -> K) -> Option<Self::Item> {
        let keyed = self.map(|item| (key(&item), item));
        Some(keyed.reduce(|a, b| if b.0 < a.0 { b } else { a })?.1)
    }

    fn max_by_key<K: Ord>(self, key: impl FnMut(&Self::Item) -> K) -> Option<Self::Item> {
        let keyed = self.map(|item| (key(&item), item));
        Some(keyed.reduce(|a, b| if b.0 < a.0 { a } else { b })?.1)
    }

    fn find_map<B>(self, function: impl FnMut(Self::Item) -> Option<B>) -> Option<B> {
        for item in items(self) {
            if let Some(found) = function(item) {
                return Some(found);
            }
        }
        None
    }

    fn find(self, test: impl FnMut(&Self::Item) -> bool) -> Option<Self::Item> {
        self.find_map(|item| test(&item).then_some(item))
    }

    fn position(self, test: impl FnMut(Self::Item) -> bool) -> Option<usize> {
        let mut index = usize::MAX;
        self.find_map(|item| {
            index += 1;
            test(item).then_some(index)
        })
    }

    fn any(self, test: impl FnMut(Self::Item) -> bool) -> bool {
        self.find_map(|item| test(item).then_some(())).is_some()
    }

    fn all(self, test: impl FnMut(Self::Item) -> bool) -> bool {
        !self.any(|item| !test(item))
    }
}

/// An iterator, as something that generic code can loop over.
#[twin]
fn items<I: Iterator>(iterator: I) -> [I::Item; 0] {
    same(iterator)
}

#[twin]
pub trait RangeMethods<T: PartialOrd> {
    fn contains(&self, value: &T) -> bool;
}

#[twin]
impl<T: PartialOrd> RangeMethods<T> for Range<T> {
    fn contains(&self, value: &T) -> bool {
        (self.start <= *value) & (*value < self.end)
    }
}

/// `start..=last`, as a device has it.
struct Inclusive<T> {
    start: T,
    last: T,
}

#[twin]
impl<T: PartialOrd> RangeMethods<T> for RangeInclusive<T> {
    fn contains(&self, value: &T) -> bool {
        let range: &Inclusive<T> = same(self);
        (range.start <= *value) & (*value <= range.last)
    }
}
