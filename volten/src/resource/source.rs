//! The inputs of the algorithms that need no front end. They take whatever converts to a slice, and
//! with the Rust front end other things too.

use crate::element::Element;
use crate::resource::buffer::{Slice, SliceMut};
use crate::resource::length::Length;
use crate::resource::recorder::Recorder;
#[cfg(feature = "rust")]
use crate::resource::{counted::Counted, typed::adapters::Mapped, typed::elements::Elements};

/// An input of an algorithm: `&buffer` or a [`Slice`], and with the feature `rust` a `&Counted`, a
/// `Range<u32>` or what `algo::mapped` returns.
///
/// Only volten implements it. Its items are hidden, and are not part of the API.
#[diagnostic::on_unimplemented(
    message = "an algorithm cannot read elements from `{Self}`",
    note = "pass `&buffer`, a slice of one, a `&Counted`, or what `algo::mapped` returns"
)]
#[expect(private_bounds, reason = "this seals the trait")]
pub trait Source<'a, T: Element, R: Recorder>: Sized + Read<'a, T, R> {
    #[doc(hidden)]
    #[cfg(feature = "rust")]
    type Elements: Elements<R, Item = T>;

    /// Passes `more` to one of the closures. Only that one is compiled.
    #[doc(hidden)]
    fn either_with<M, O>(
        self,
        more: M,
        if_slice: impl FnOnce(Slice<'a, T, R>, M) -> O,
        #[cfg(feature = "rust")] otherwise: impl FnOnce(Self::Elements, M) -> O,
    ) -> O;

    #[doc(hidden)]
    fn either<O>(
        self,
        if_slice: impl FnOnce(Slice<'a, T, R>) -> O,
        #[cfg(feature = "rust")] otherwise: impl FnOnce(Self::Elements) -> O,
    ) -> O {
        self.either_with(
            (),
            |slice, ()| if_slice(slice),
            #[cfg(feature = "rust")]
            |elements, ()| otherwise(elements),
        )
    }

    #[doc(hidden)]
    #[cfg(feature = "rust")]
    fn into_elements(self) -> Self::Elements;
}

trait Read<'a, T, R> {}

#[diagnostic::do_not_recommend]
impl<'a, S: Into<Slice<'a, T, R>>, T: Element, R: Recorder> Read<'a, T, R> for S {}

#[diagnostic::do_not_recommend]
impl<'a, S: Into<Slice<'a, T, R>>, T: Element, R: Recorder> Source<'a, T, R> for S {
    #[cfg(feature = "rust")]
    type Elements = Slice<'a, T, R>;

    fn either_with<M, O>(
        self,
        more: M,
        if_slice: impl FnOnce(Slice<'a, T, R>, M) -> O,
        #[cfg(feature = "rust")] _: impl FnOnce(Self::Elements, M) -> O,
    ) -> O {
        if_slice(self.into(), more)
    }

    #[cfg(feature = "rust")]
    fn into_elements(self) -> Self::Elements {
        self.into()
    }
}

#[cfg(feature = "rust")]
macro_rules! elements {
    ($([$($generics:tt)*] $ty:ty => $item:ty,)*) => {$(
        impl<'a, R: Recorder, $($generics)*> Read<'a, $item, R> for $ty {}

        impl<'a, R: Recorder, $($generics)*> Source<'a, $item, R> for $ty
        where
            Self: Elements<R, Item = $item>,
        {
            type Elements = Self;

            fn either_with<M, O>(
                self,
                more: M,
                _: impl FnOnce(Slice<'a, $item, R>, M) -> O,
                otherwise: impl FnOnce(Self, M) -> O,
            ) -> O {
                otherwise(self, more)
            }

            fn into_elements(self) -> Self {
                self
            }
        }
    )*};
}

#[cfg(feature = "rust")]
elements! {
    [T: Element] &'a Counted<T, R> => T,
    [T: Element, I, F] Mapped<'_, I, F, T> => T,
    [] std::ops::Range<u32> => u32,
}

/// Whether both are the same elements of the same buffer.
pub fn is_same_slice<T, R: Recorder>(a: Slice<'_, T, R>, b: Slice<'_, T, R>) -> bool {
    (a.recorder().id(), a.region()) == (b.recorder().id(), b.region())
}

/// An input that an algorithm reorders in place: `&mut buffer` or a [`SliceMut`], and with the
/// feature `rust` a `&mut Counted`.
///
/// Only volten implements it. Its items are hidden, and are not part of the API.
#[diagnostic::on_unimplemented(
    message = "an algorithm cannot write elements to `{Self}`",
    note = "pass `&mut buffer`, a `SliceMut` or a `&mut Counted`"
)]
#[expect(private_bounds, reason = "this seals the trait")]
pub trait SourceMut<'a, T, R: Recorder>: Written<'a, T, R> {
    /// Nothing that the host reads may depend on an element past the length.
    #[doc(hidden)]
    unsafe fn with_length(self) -> (SliceMut<'a, T, R>, Length<R>);
}

trait Written<'a, T, R> {}

#[diagnostic::do_not_recommend]
impl<'a, S: Into<SliceMut<'a, T, R>>, T, R: Recorder> Written<'a, T, R> for S {}

#[cfg(feature = "rust")]
impl<'a, T, R: Recorder> Written<'a, T, R> for &'a mut Counted<T, R> {}

#[diagnostic::do_not_recommend]
impl<'a, S: Into<SliceMut<'a, T, R>>, T, R: Recorder> SourceMut<'a, T, R> for S {
    unsafe fn with_length(self) -> (SliceMut<'a, T, R>, Length<R>) {
        let slice = self.into();
        let length = Length::new(slice.shape(), None);
        (slice, length)
    }
}

#[cfg(feature = "rust")]
impl<'a, T, R: Recorder> SourceMut<'a, T, R> for &'a mut Counted<T, R> {
    unsafe fn with_length(self) -> (SliceMut<'a, T, R>, Length<R>) {
        let length = self.length();
        (self.split_mut().0.into(), length)
    }
}
