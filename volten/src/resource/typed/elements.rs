//! What closures and algorithms take their elements from.

use std::ops::Range;

use volten_compiler::Coverage;
use volten_compiler::rust::Parameter;

use super::call::Call;
use super::parameters::{Each, EachMut, declare};
use super::row::{Row, greatest};
use super::tuples::for_tuples;
use crate::element::Element;
use crate::language::items::Items;
use crate::language::slots::Slot;
use crate::resource::buffer::{Buffer, Slice, SliceMut};
use crate::resource::length::{Count, Length};
use crate::resource::recorder::Recorder;
use crate::shape::Shape;

/// What a closure or an algorithm takes its elements from.
///
/// | Pass | For |
/// |---|---|
/// | `&buffer`, a [`Slice`], or a `&`[`Counted`](crate::Counted) | Each element |
/// | `&mut buffer`, a [`SliceMut`], or a `&mut Counted` | A mutable reference to each |
/// | A `Range<u32>` | Its numbers, which take no memory |
/// | [`algo::mapped`](crate::algo::mapped) | What a closure returns for each, which never reaches memory |
/// | A tuple of up to eight of these | A tuple |
///
/// The members of a tuple must have the same shape, and a range must have as many elements. If any
/// member is `Counted`, the first must be, and the least count applies to all.
///
/// Only volten implements it. Its hidden items are not part of the API.
#[diagnostic::on_unimplemented(
    message = "a closure cannot take elements of `{Self}`",
    note = "pass `&buffer`, `&mut buffer`, a slice of one, or a tuple of those, whose type is an `Element`"
)]
#[expect(private_bounds, reason = "this seals the trait")]
pub trait Elements<R: Recorder>: Columns<R> {
    /// What the closure is given.
    type Item;
    /// The type of a result with a `T` for each element: [`Row::Counted`] if it is `Counted`, and
    /// otherwise [`Row::Buffers`].
    type Output<T: Row>;

    /// `length` is of the same kind as its own.
    #[doc(hidden)]
    fn output<T: Row>(&self, buffers: T::Buffers<R>, length: &Length<R>) -> Self::Output<T>;
}

/// Elements as a kernel's parameter.
pub(crate) trait Columns<R: Recorder> {
    /// The same for all that compile to the same code.
    type Key;
    /// Whether its buffers' shapes tell its length.
    const IS_PLAIN: bool;
    /// The size of the largest element in its buffers.
    const WIDEST: usize;

    fn parameter(&self, name: &'static str) -> Parameter;

    /// Adds all of it to a call, or this part of it.
    fn pass<'a>(&'a self, call: &mut Call<'a, R>, part: Option<&Range<usize>>);

    fn measure<'a>(&'a self, sizes: &mut Vec<Size<'a, R>>);
}

/// How long one column is.
pub(crate) enum Size<'a, R: Recorder> {
    Buffer(Shape),
    Range(usize),
    /// With its capacity.
    Counted(usize, &'a Count<R>),
}

/// Implements `Elements` for a type whose length the host knows.
macro_rules! fixed {
    ([$($generics:tt)*] $ty:ty => $item:ty) => {
        impl<R: Recorder, $($generics)*> Elements<R> for $ty {
            type Item = $item;
            type Output<U: Row> = U::Buffers<R>;

            #[inline]
            fn output<U: Row>(&self, buffers: U::Buffers<R>, _: &Length<R>) -> U::Buffers<R> {
                buffers
            }
        }
    };
}

macro_rules! buffers {
    ($($ty:ty: $marker:ident, $is_written:literal => $item:ty,)*) => {$(
        fixed!([T: Element] $ty => $item);

        impl<T: Element, R: Recorder> Columns<R> for $ty {
            type Key = $marker<T>;
            const IS_PLAIN: bool = true;
            const WIDEST: usize = size_of::<T>();

            fn parameter(&self, name: &'static str) -> Parameter {
                declare::<$marker<T>>(name)
            }

            #[inline]
            fn pass<'a>(&'a self, call: &mut Call<'a, R>, part: Option<&Range<usize>>) {
                let all = self.as_slice();
                call.push_buffer(part.map_or(all, |part| all.slice(part.clone())), $is_written);
            }

            fn measure<'a>(&'a self, sizes: &mut Vec<Size<'a, R>>) {
                sizes.push(Size::Buffer(self.shape()));
            }
        }
    )*};
}

buffers! {
    &Buffer<T, R>: Each, false => T,
    Slice<'_, T, R>: Each, false => T,
    &Slice<'_, T, R>: Each, false => T,
    &mut Buffer<T, R>: EachMut, true => &'static mut T,
    SliceMut<'_, T, R>: EachMut, true => &'static mut T,
    &mut SliceMut<'_, T, R>: EachMut, true => &'static mut T,
}

fixed!([] Range<u32> => u32);

impl<R: Recorder> Columns<R> for Range<u32> {
    type Key = Self;
    const IS_PLAIN: bool = false;
    const WIDEST: usize = 1;

    fn parameter(&self, name: &'static str) -> Parameter {
        Parameter::Counter(name)
    }

    fn pass<'a>(&'a self, call: &mut Call<'a, R>, part: Option<&Range<usize>>) {
        call.push_value(&(self.start + part.map_or(0, |part| part.start as u32)));
    }

    fn measure<'a>(&'a self, sizes: &mut Vec<Size<'a, R>>) {
        sizes.push(Size::Range(self.len()));
    }
}

macro_rules! tuple {
    ($($index:tt $ty:ident $name:literal)*) => {
        impl<R: Recorder, $($ty: Elements<R>),*> Elements<R> for ($($ty,)*) {
            type Item = ($($ty::Item,)*);
            type Output<T: Row> = A::Output<T>;

            #[inline]
            fn output<T: Row>(&self, buffers: T::Buffers<R>, length: &Length<R>) -> A::Output<T> {
                self.0.output::<T>(buffers, length)
            }
        }

        impl<R: Recorder, $($ty: Elements<R>),*> Columns<R> for ($($ty,)*) {
            type Key = ($($ty::Key,)*);
            const IS_PLAIN: bool = $($ty::IS_PLAIN)&&*;
            const WIDEST: usize = greatest(&[$($ty::WIDEST),*]);

            fn parameter(&self, _: &'static str) -> Parameter {
                Parameter::Tuple(vec![$(self.$index.parameter($name)),*])
            }

            #[inline]
            fn pass<'a>(&'a self, call: &mut Call<'a, R>, part: Option<&Range<usize>>) {
                $(self.$index.pass(call, part);)*
            }

            fn measure<'a>(&'a self, sizes: &mut Vec<Size<'a, R>>) {
                $(self.$index.measure(sizes);)*
            }
        }
    };
}

for_tuples!(tuple);

/// The items of the [`Elements`] that a call passes for `&Items<T>`, and for `&mut Items<T>`.
pub trait Passed {
    /// For `&Items<T>`.
    type Read;
    /// For `&mut Items<T>`.
    type Written;
}

impl<T: Row> Passed for Items<T> {
    type Read = T;
    type Written = T::Mut;
}

/// What the compiler is told of an `#[items]` parameter.
pub fn items_parameter<R: Recorder>(
    name: &'static str,
    elements: &impl Elements<R>,
    coverage: Option<Coverage>,
) -> Parameter {
    Parameter::Items(elements.parameter(name).into(), coverage)
}

/// A value whose type tells apart elements that need other code.
#[inline]
pub fn key_of<I: Elements<R>, R: Recorder>(_: &I) -> impl Sized + use<I, R> {
    Slot::<I::Key>::new()
}

/// The size of the largest element in the buffers of an `I`.
pub const fn widest_of<I: Elements<R>, R: Recorder>() -> usize {
    I::WIDEST
}

impl<'a, R: Recorder> Call<'a, R> {
    /// Adds the arguments of an `#[items]` parameter.
    #[inline]
    #[must_use]
    pub fn items(mut self, elements: &'a impl Elements<R>) -> Self {
        elements.pass(&mut self, None);
        self
    }
}
