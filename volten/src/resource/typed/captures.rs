//! What a `closure!` can capture. Method lookup finds each through any references to it.

use volten_compiler::rust::Parameter;

use super::call::Call;
use super::parameters::{Value, Whole, declare};
use crate::device::Sampler;
use crate::element::Element;
use crate::language::grid::Grid;
use crate::language::slots::Slot;
use crate::resource::args::AsArgument;
use crate::resource::buffer::{Buffer, Slice};
use crate::resource::gpu::Gpu;
use crate::resource::recorder::Recorder;

/// The traits that find a [`Capture`].
pub mod lookup {
    pub use super::{CaptureMemory as _, CaptureValue as _};
}

/// Passes what a closure has captured, and returns the type that it has inside.
#[inline(always)]
pub fn capture<'a, C: Capture<'a, R>, R: Recorder>(
    call: &mut Call<'a, R>,
    name: &'static str,
    captured: C,
) -> Slot<C::Inside> {
    call.note(|| C::parameter(name));
    captured.pass(call);
    Slot::new()
}

/// Something that has been captured, and stays borrowed for `'a`.
#[diagnostic::on_unimplemented(
    message = "this closure cannot capture `{Self}`",
    note = "upload a `Vec` or a slice first; a `Gpu` takes buffers, and a plan's builder takes handles and `Param`s; code for any `Recorder` takes a `Param` as a `&Buffer<T, R>`"
)]
pub trait Capture<'a, R: Recorder> {
    /// Its type inside the closure.
    type Inside;

    /// What the compiler is told.
    fn parameter(name: &'static str) -> Parameter;

    /// Adds it to a call.
    fn pass(self, call: &mut Call<'a, R>);
}

/// A value that a closure can capture.
pub trait Copied: Copy {
    /// What the compiler is told.
    fn parameter(name: &'static str) -> Parameter;

    /// Adds it to a call.
    fn pass<R: Recorder>(self, call: &mut Call<'_, R>);
}

macro_rules! copied {
    ($([$($generics:tt)*] $ty:ty: |$it:ident, $call:ident| $pass:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Copied for $ty {
            fn parameter(name: &'static str) -> Parameter {
                declare::<Value<Self>>(name)
            }

            #[inline(always)]
            fn pass<R: Recorder>(self, $call: &mut Call<'_, R>) {
                let $it = self;
                $pass
            }
        }
    )*};
}

copied! {
    [T: Element] T: |it, call| call.push_value(&it);
    [] usize: |it, call| call.push_size::<u32, _>(it);
    [] isize: |it, call| call.push_size::<i32, _>(it);
    [] bool: |it, call| call.push_size::<u32, _>(it);
    [] Sampler: |it, call| call.push::<()>(None, it.as_argument());
}

/// A captured value.
#[derive(Debug)]
pub struct ByValue<T>(T);

/// Captures a value.
pub trait CaptureValue: Sized {
    /// Captures it.
    fn captured_by_closure(&self) -> ByValue<Self>;
}

impl<T: Copied> CaptureValue for T {
    #[inline(always)]
    fn captured_by_closure(&self) -> ByValue<T> {
        ByValue(*self)
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T: Copied, R: Recorder> Capture<'a, R> for ByValue<T> {
    type Inside = T;

    fn parameter(name: &'static str) -> Parameter {
        T::parameter(name)
    }

    #[inline(always)]
    fn pass(self, call: &mut Call<'a, R>) {
        self.0.pass(call);
    }
}

/// Captures what is on the device.
pub trait CaptureMemory<'a> {
    /// What is passed.
    type Captured;

    /// Captures it.
    fn captured_by_closure(self) -> Self::Captured;
}

impl<'a, T, R: Recorder> CaptureMemory<'a> for &'a Buffer<T, R> {
    type Captured = Slice<'a, T, R>;

    #[inline]
    fn captured_by_closure(self) -> Self::Captured {
        self.into()
    }
}

impl<'a, T, R: Recorder> CaptureMemory<'a> for &Slice<'a, T, R> {
    type Captured = Slice<'a, T, R>;

    #[inline]
    fn captured_by_closure(self) -> Self::Captured {
        *self
    }
}

/// It is no [`Capture`], and is here so that the error says so.
impl<'a, T> CaptureMemory<'a> for &'a [T] {
    type Captured = Self;

    fn captured_by_closure(self) -> Self {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<'a, 'b: 'a, T: Element, R: Recorder> Capture<'a, R> for Slice<'b, T, R> {
    type Inside = &'static [T];

    fn parameter(name: &'static str) -> Parameter {
        declare::<Whole<[T]>>(name)
    }

    #[inline(always)]
    fn pass(self, call: &mut Call<'a, R>) {
        call.push::<T>(Some(T::LAYOUT), self.as_argument());
    }
}

/// A buffer that a closure captures as a [`Grid`]. [`Buffer::as_grid`] makes one.
#[derive(Debug)]
pub struct GridRef<'a, T, R: Recorder = Gpu>(Slice<'a, T, R>);

impl<T: Element, R: Recorder> Buffer<T, R> {
    /// Itself, for a closure to capture as a [`&Grid<T>`](Grid), which `[x, y]` indexes. A closure sees a plain
    /// `&Buffer` as a slice.
    ///
    /// ```
    /// let gpu = volten::Gpu::new()?;
    /// let matrix = gpu.upload(&[1, 2, 3, 4])?.with_shape([2, 2])?;
    /// let grid = matrix.as_grid();
    /// assert_eq!(gpu.generate(2, volten::closure!(|i| grid[[i, i]]))?.read()?, [1, 4]);
    /// # Ok::<(), volten::Error>(())
    /// ```
    pub fn as_grid(&self) -> GridRef<'_, T, R> {
        GridRef(self.into())
    }
}

impl<T, R: Recorder> Clone for GridRef<'_, T, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, R: Recorder> Copy for GridRef<'_, T, R> {}

impl<'a, T, R: Recorder> CaptureMemory<'a> for GridRef<'a, T, R> {
    type Captured = Self;

    fn captured_by_closure(self) -> Self {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<'a, 'b: 'a, T: Element, R: Recorder> Capture<'a, R> for GridRef<'b, T, R> {
    type Inside = &'static Grid<T>;

    fn parameter(name: &'static str) -> Parameter {
        declare::<Whole<Grid<T>>>(name)
    }

    fn pass(self, call: &mut Call<'a, R>) {
        self.0.pass(call);
    }
}
