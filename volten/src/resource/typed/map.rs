//! Kernels that are a closure and nothing more.

use volten_compiler::rust::{Kernel, Parameter, Returns};

use super::cache::compiled;
use super::call::{Call, Closure, describe_closure};
use super::parameters::{Argument, Each, EachMut, declare, returns};
use super::threads::Threads;
use crate::element::Element;
use crate::error::Result;
use crate::kernel::name_at_caller;
use crate::language::slots::Slot;
use crate::resource::buffer::{Buffer, Slice, SliceMut};
use crate::resource::recorder::Recorder;
use crate::shape::Shape;

/// Buffers of one shape, of which a closure takes an element each: `&buffer` or a [`Slice`] for a value,
/// `&mut buffer` or a [`SliceMut`] for a mutable reference, or a tuple of up to eight of those.
///
/// Only volten implements it.
#[diagnostic::on_unimplemented(
    message = "a closure cannot take elements of `{Self}`",
    note = "pass `&buffer`, `&mut buffer`, a slice of one, or a tuple of those, whose type is an `Element`"
)]
#[expect(private_bounds, reason = "this seals the trait")]
pub trait Elements<R: Recorder>: Source<R> {
    /// What the closure is given.
    type Item;
}

/// What a closure's argument is made from.
pub(crate) trait Source<R: Recorder> {
    fn parameter(name: &'static str) -> Parameter;

    fn pass<'a>(&'a self, call: &mut Call<'a, R>);
}

macro_rules! buffers {
    ($($ty:ty: $marker:ident => $item:ty,)*) => {$(
        impl<T: Element, R: Recorder> Elements<R> for $ty {
            type Item = $item;
        }

        impl<T: Element, R: Recorder> Source<R> for $ty {
            fn parameter(name: &'static str) -> Parameter {
                declare::<$marker<T>>(name)
            }

            #[inline]
            fn pass<'a>(&'a self, call: &mut Call<'a, R>) {
                Argument::<$marker<T>, R>::pass(self, call);
            }
        }
    )*};
}

buffers! {
    &Buffer<T, R>: Each => T,
    Slice<'_, T, R>: Each => T,
    &Slice<'_, T, R>: Each => T,
    &mut Buffer<T, R>: EachMut => &'static mut T,
    SliceMut<'_, T, R>: EachMut => &'static mut T,
    &mut SliceMut<'_, T, R>: EachMut => &'static mut T,
}

macro_rules! tuples {
    ([$($index:tt $ty:ident $name:literal)*] $($more:tt)*) => {
        impl<R: Recorder, $($ty: Elements<R>),*> Elements<R> for ($($ty,)*) {
            type Item = ($($ty::Item,)*);
        }

        impl<R: Recorder, $($ty: Elements<R>),*> Source<R> for ($($ty,)*) {
            fn parameter(_: &'static str) -> Parameter {
                Parameter::Tuple(vec![$($ty::parameter($name)),*])
            }

            #[inline]
            fn pass<'a>(&'a self, call: &mut Call<'a, R>) {
                $(self.$index.pass(call);)*
            }
        }

        tuples!(@next [$($index $ty $name)*] $($more)*);
    };
    (@next $done:tt) => {};
    (@next [$($done:tt)*] $index:tt $ty:ident $name:literal $($more:tt)*) => {
        tuples!([$($done)* $index $ty $name] $($more)*);
    };
}

tuples!([0 A "first" 1 B "second"] 2 C "third" 3 D "fourth" 4 E "fifth" 5 F "sixth" 6 G "seventh" 7 H "eighth");

/// The size of a buffer that a closure fills. Its type says what the closure is given: the index for a
/// `usize` or a [`Shape`], and the coordinates for a `[usize; 2]` or a `[usize; 3]`.
///
/// Only volten implements it.
#[expect(private_bounds, reason = "this seals the trait")]
pub trait Extent: Into<Shape> + Axes {
    /// What the closure is given.
    type Index;
}

pub(crate) trait Axes {
    const PARAMETER: Parameter;
}

macro_rules! extents {
    ($($ty:ty => $index:ty, $parameter:expr;)*) => {$(
        impl Extent for $ty {
            type Index = $index;
        }

        impl Axes for $ty {
            const PARAMETER: Parameter = $parameter;
        }
    )*};
}

extents! {
    usize => usize, Parameter::Index;
    Shape => usize, Parameter::Index;
    [usize; 2] => Self, Parameter::Coordinates(2);
    [usize; 3] => Self, Parameter::Coordinates(3);
}

/// Starts a call of `closure`, whose one argument comes from an `S`.
#[inline]
#[track_caller]
fn start<'a, S, A, O, R: Recorder>(
    name: &str,
    closure: &impl Closure<'a, A, O, R>,
    signature: impl FnOnce() -> (Parameter, Returns),
) -> Result<Call<'a, R>> {
    let caller = crate::report::Caller::here();
    let kernel = || {
        let (parameter, returns) = signature();
        Kernel::new(
            name_at_caller(name, caller),
            describe_closure(closure),
            vec![parameter],
            returns,
            None,
        )
    };
    Ok(Call::new(compiled((Slot::<S>::new(), closure), kernel)?).closure(closure))
}

#[inline]
#[track_caller]
pub(crate) fn map<'a, I: Elements<R>, T: Element, R: Recorder>(
    r: &R,
    inputs: I,
    closure: impl Closure<'a, (I::Item,), T, R>,
) -> Result<Buffer<T, R>> {
    let mut call =
        start::<I, _, _, _>("map", &closure, || (I::parameter("input"), returns::<T>()))?;
    inputs.pass(&mut call);
    call.call(r)
}

#[inline]
#[track_caller]
pub(crate) fn update<'a, I: Elements<R>, R: Recorder>(
    r: &R,
    buffers: I,
    closure: impl Closure<'a, (I::Item,), (), R>,
) -> Result<()> {
    let mut call =
        start::<I, _, _, _>("update", &closure, || (I::parameter("buffer"), Returns::Nothing))?;
    buffers.pass(&mut call);
    call.run(r)
}

#[inline]
#[track_caller]
pub(crate) fn generate<'a, E: Extent, T: Element, R: Recorder>(
    r: &R,
    shape: E,
    closure: impl Closure<'a, (E::Index,), T, R>,
) -> Result<Buffer<T, R>> {
    let mut call = start::<E, _, _, _>("generate", &closure, || (E::PARAMETER, returns::<T>()))?;
    call.threads(&Threads::new(shape));
    call.call(r)
}
