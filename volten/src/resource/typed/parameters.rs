//! What a kernel's parameters can be, and what a call can pass for each.

use volten_compiler::rust::{self, Parameter, Returns};

use super::call::Call;
use super::row::{Fields, Row};
use super::threads::Threads;
use crate::device::Sampler;
use crate::element::Element;
use crate::language::atomic::Atomic;
use crate::language::grid::Grid;
use crate::language::number::Primitive;
use crate::language::slots::Slot;
use crate::language::thread::Thread;
use crate::resource::args::AsArgument;
use crate::resource::buffer::{Buffer, Slice, SliceMut};
use crate::resource::recorder::Recorder;
use crate::shape::Shape;

macro_rules! markers {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<T: ?Sized>(Slot<T>);
    )*};
}

markers! {
    /// The parameter `x: T`.
    Value,
    /// The parameter `x: &T`.
    Whole,
    /// The parameter `x: &mut T`.
    WholeMut,
    /// The parameter `#[each] x: T`.
    Each,
    /// The parameter `#[each] x: &mut T`.
    EachMut,
    /// The parameter `#[each_pixel] x: T`.
    EachPixel,
    /// The parameter `#[shared] x: &mut T`.
    Shared,
}

/// A parameter that a kernel can have.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take this",
    label = "not a parameter for a device",
    note = "take an `Element`, a `usize` or a `bool`; `&[T]` or `&Grid<T>` for a buffer; or mark an `Element` with `#[each]`",
    note = "a `&mut Texture` needs `#[format(..)]`; the documentation of `volten::kernel` lists every parameter"
)]
pub trait Declared {
    /// What the compiler is told.
    fn parameter(name: &'static str) -> Parameter;
}

/// What the compiler is told of the parameter `P`.
pub fn declare<P: Declared>(name: &'static str) -> Parameter {
    P::parameter(name)
}

pub(crate) fn element<T: Element>() -> rust::Element {
    rust::Element::of::<T>(T::LAYOUT, T::FORM)
}

macro_rules! declared {
    ($([$($generics:tt)*] $ty:ty: $name:pat => $parameter:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Declared for $ty {
            fn parameter($name: &'static str) -> Parameter {
                $parameter
            }
        }
    )*};
}

declared! {
    [T: Row] Value<T>: name => T::parameter(name);
    [] Value<usize>: name => Parameter::Scalar(name, element::<u32>());
    [] Value<isize>: name => Parameter::Scalar(name, element::<i32>());
    [] Value<bool>: name => Parameter::Bool(name);
    [] Value<Thread>: _ => Parameter::Nothing;
    [] Value<Sampler>: name => Parameter::Sampler(name);
    [T: Element] Each<T>: name => Parameter::Each(name, element::<T>(), false);
    [T: Element] EachMut<T>: name => Parameter::Each(name, element::<T>(), true);
    [T: Element] Whole<[T]>: name => Parameter::Slice(name, element::<T>(), false);
    [T: Element] WholeMut<[T]>: name => Parameter::Slice(name, element::<T>(), true);
    [T: Primitive] Whole<[Atomic<T>]>: name => Parameter::Slice(name, element::<T>(), true);
    [T: Element] Whole<Grid<T>>: name => Parameter::Grid(name, element::<T>(), false);
    [T: Element] WholeMut<Grid<T>>: name => Parameter::Grid(name, element::<T>(), true);
    [T: Primitive] Whole<Grid<Atomic<T>>>: name => Parameter::Grid(name, element::<T>(), true);
    [T: Element] Shared<T>: name => Parameter::Shared(name, element::<T>());
    [T: Primitive] Shared<Atomic<T>>: name => Parameter::Shared(name, element::<T>());
    [T: Primitive, const N: usize] Shared<[Atomic<T>; N]>: name => Parameter::Shared(name, element::<[T; N]>());
}

/// That a kernel returns a `T`.
pub fn returns<T: Element>() -> Returns {
    Returns::Element(element::<T>())
}

/// What a call can pass for the parameter `P`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not suit the kernel's parameter `{P}`",
    label = "wrong type or mutability",
    note = "`Value<T>` takes a `T`, or a `Param` or buffer of one; `Each` and `Whole` take `&buffer` or a `Slice`; `EachMut`, `WholeMut` and atomics take `&mut buffer` or a `SliceMut`",
    note = "a `Gpu` takes buffers and a plan's builder takes handles"
)]
pub trait Argument<P, R: Recorder> {
    /// Adds it to a call.
    fn pass<'a>(&'a self, call: &mut Call<'a, R>);
}

macro_rules! arguments {
    ($([$($generics:tt)*] $parameter:ty, $ty:ty: |$it:ident, $call:ident| $pass:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<R: Recorder, $($generics)*> Argument<$parameter, R> for $ty {
            #[inline(always)]
            fn pass<'a>(&'a self, $call: &mut Call<'a, R>) {
                let $it = self;
                $pass
            }
        }
    )*};
}

arguments! {
    [T: Row] Value<T>, T: |it, call| Fields::pass(it, call);
    [] Value<usize>, usize: |it, call| call.push_size::<u32, _>(*it);
    [] Value<isize>, isize: |it, call| call.push_size::<i32, _>(*it);
    [] Value<bool>, bool: |it, call| call.push_size::<u32, _>(*it);
    [] Value<Sampler>, Sampler: |it, call| call.push::<()>(None, it.as_argument());
    [] Value<Thread>, Threads<'_, R>: |it, call| call.threads(it);
    [] Value<Thread>, usize: |it, call| call.threads(&Threads::new(*it));
    [] Value<Thread>, [usize; 2]: |it, call| call.threads(&Threads::new(*it));
    [] Value<Thread>, [usize; 3]: |it, call| call.threads(&Threads::new(*it));
    [] Value<Thread>, Shape: |it, call| call.threads(&Threads::new(*it));
}

/// Lets each of some kinds of buffer be passed for each of some parameters.
macro_rules! buffers {
    ($bound:ident: $($parameter:ty),* => $types:tt) => { $(buffers!(@one $bound $parameter, $types);)* };
    (@one $bound:ident $parameter:ty, [$($ty:ty),*]) => {
        arguments! { $([T: $bound] $parameter, $ty: |it, call| call.push::<T>(Some(T::LAYOUT), it.as_argument());)* }
    };
}

buffers!(Element: Value<T>, Each<T>, Whole<[T]>, Whole<Grid<T>> => [&Buffer<T, R>, Slice<'_, T, R>, &Slice<'_, T, R>, &SliceMut<'_, T, R>]);
buffers!(Element: EachMut<T>, WholeMut<[T]>, WholeMut<Grid<T>> => [&mut Buffer<T, R>, SliceMut<'_, T, R>, &mut SliceMut<'_, T, R>]);
buffers!(Primitive: Whole<[Atomic<T>]>, Whole<Grid<Atomic<T>>> => [&mut Buffer<T, R>, SliceMut<'_, T, R>, &mut SliceMut<'_, T, R>]);
