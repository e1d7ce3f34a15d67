//! An element, or one of each of several columns.

use volten_compiler::rust::Parameter;

use super::call::Call;
use super::elements::Elements;
use super::parameters::element;
use super::tuples::for_tuples;
use crate::element::Element;
use crate::error::Result;
use crate::resource::buffer::Buffer;
use crate::resource::counted::Counted;
use crate::resource::length::Count;
use crate::resource::recorder::Recorder;
use crate::shape::Shape;

/// An [`Element`], or a tuple of up to eight `Row`s. A tuple is stored as one buffer for each field.
///
/// Only volten implements it. Its hidden items are not part of the API.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no shader type",
    note = "use an `Element`, such as a number, an array or a struct with `#[derive(Element)]`, or a tuple of those"
)]
#[expect(private_bounds, reason = "this seals the trait")]
pub trait Row: Copy + Fields + 'static {
    /// A [`Buffer`] of it, or a tuple of those.
    type Buffers<R: Recorder>;
    /// The same with a [`Counted`] for each buffer.
    type Counted<R: Recorder>;

    /// The same row of mutable references, as the elements of `&mut` buffers are.
    type Mut;

    #[doc(hidden)]
    fn zero() -> Self;

    /// As for [`Recorder::uninit`].
    #[doc(hidden)]
    unsafe fn uninit<R: Recorder>(r: &R, shape: Shape) -> Result<Self::Buffers<R>>;

    #[doc(hidden)]
    fn reader<R: Recorder>(buffers: &Self::Buffers<R>) -> impl Elements<R, Item = Self>;

    #[doc(hidden)]
    fn writer<R: Recorder>(buffers: &mut Self::Buffers<R>) -> impl Elements<R, Item = Self::Mut>;

    #[doc(hidden)]
    fn counted<R: Recorder>(buffers: Self::Buffers<R>, count: &Count<R>) -> Self::Counted<R>;
}

/// A row as a kernel's parameter.
pub(crate) trait Fields {
    /// The size of its largest element.
    const WIDEST: usize;

    fn parameter(name: &'static str) -> Parameter;

    /// How many words `zip_words` finds in it.
    fn words() -> usize;

    fn pass<R: Recorder>(&self, call: &mut Call<'_, R>);
}

/// The size of the largest element in a `T`.
pub const fn widest_in<T: Row>() -> usize {
    T::WIDEST
}

/// How many words `zip_words` finds in a `T`.
pub fn words_in<T: Row>() -> usize {
    T::words()
}

/// The greatest of some sizes.
pub(super) const fn greatest(mut sizes: &[usize]) -> usize {
    let mut most = 0;
    while let [size, rest @ ..] = sizes {
        (most, sizes) = (if *size > most { *size } else { most }, rest);
    }
    most
}

#[diagnostic::do_not_recommend]
impl<T: Element> Row for T {
    type Buffers<R: Recorder> = Buffer<T, R>;
    type Counted<R: Recorder> = Counted<T, R>;
    type Mut = &'static mut T;

    fn zero() -> Self {
        T::zeroed()
    }

    unsafe fn uninit<R: Recorder>(r: &R, shape: Shape) -> Result<Buffer<T, R>> {
        // SAFETY: the caller has the same duty.
        unsafe { r.uninit(shape.count()) }?.with_shape(shape)
    }

    fn reader<R: Recorder>(buffer: &Buffer<T, R>) -> impl Elements<R, Item = T> {
        buffer
    }

    fn writer<R: Recorder>(buffer: &mut Buffer<T, R>) -> impl Elements<R, Item = Self::Mut> {
        buffer
    }

    fn counted<R: Recorder>(buffer: Buffer<T, R>, count: &Count<R>) -> Counted<T, R> {
        Counted::from_parts(buffer, count.clone())
    }
}

impl<T: Element> Fields for T {
    const WIDEST: usize = size_of::<T>();

    fn parameter(name: &'static str) -> Parameter {
        Parameter::Scalar(name, element::<T>())
    }

    fn words() -> usize {
        element::<T>().words()
    }

    #[inline(always)]
    fn pass<R: Recorder>(&self, call: &mut Call<'_, R>) {
        call.push_value(self);
    }
}

macro_rules! tuple {
    ($($index:tt $ty:ident $name:literal)*) => {
        impl<$($ty: Row),*> Row for ($($ty,)*) {
            type Buffers<R: Recorder> = ($($ty::Buffers<R>,)*);
            type Counted<R: Recorder> = ($($ty::Counted<R>,)*);
            type Mut = ($($ty::Mut,)*);

            fn zero() -> Self {
                ($($ty::zero(),)*)
            }

            unsafe fn uninit<R: Recorder>(r: &R, shape: Shape) -> Result<Self::Buffers<R>> {
                // SAFETY: the caller has the same duty.
                unsafe { Ok(($($ty::uninit(r, shape)?,)*)) }
            }

            fn reader<R: Recorder>(buffers: &Self::Buffers<R>) -> impl Elements<R, Item = Self> {
                ($($ty::reader(&buffers.$index),)*)
            }

            fn writer<R: Recorder>(buffers: &mut Self::Buffers<R>) -> impl Elements<R, Item = Self::Mut> {
                ($($ty::writer(&mut buffers.$index),)*)
            }

            fn counted<R: Recorder>(buffers: Self::Buffers<R>, count: &Count<R>) -> Self::Counted<R> {
                ($($ty::counted(buffers.$index, count),)*)
            }
        }

        impl<$($ty: Row),*> Fields for ($($ty,)*) {
            const WIDEST: usize = greatest(&[$($ty::WIDEST),*]);

            fn parameter(name: &'static str) -> Parameter {
                Parameter::Tuple(vec![$($ty::parameter(name)),*])
            }

            fn words() -> usize {
                [$($ty::words()),*].iter().sum()
            }

            fn pass<R: Recorder>(&self, call: &mut Call<'_, R>) {
                $(self.$index.pass(call);)*
            }
        }
    };
}

for_tuples!(tuple);
