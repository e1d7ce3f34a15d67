//! Elements that are made of others.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use volten_compiler::rust::Parameter;

use super::call::{Call, Closure, closure_parameter};
use super::elements::{Columns, Elements, Size};
use super::row::Row;
use crate::resource::length::Length;
use crate::resource::recorder::Recorder;

/// What [`mapped`] returns: a `T` for each element of an `I`, by the closure `F`.
#[derive(Clone, Copy)]
#[must_use = "it computes nothing until an algorithm or a map takes it"]
pub struct Mapped<'a, I, F, T> {
    input: I,
    closure: F,
    types: PhantomData<fn() -> &'a T>,
}

/// What `closure` returns for each element of `input`, as the input of an algorithm or a map. That
/// computes each value where it would load it, so none reaches memory.
///
/// An algorithm may call the closure on an element more than once.
///
/// ```
/// use volten::{algo, closure};
///
/// let gpu = volten::Gpu::new()?;
/// let (x, y) = (gpu.upload(&[1.0f32, 5.0])?, gpu.upload(&[4.0f32, 1.0])?);
/// let squares = algo::mapped((&x, &y), closure!(|(x, y)| (x - y) * (x - y)));
/// assert_eq!(algo::sum(&gpu, squares)?.read()?, [25.0]);
/// # Ok::<(), volten::Error>(())
/// ```
pub fn mapped<'a, I, F, T: Row, R: Recorder>(input: I, closure: F) -> Mapped<'a, I, F, T>
where
    I: Elements<R, Item: Row>,
    F: Closure<'a, (I::Item,), T, R>,
{
    Mapped { input, closure, types: PhantomData }
}

impl<I: fmt::Debug, F, T> fmt::Debug for Mapped<'_, I, F, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mapped").field("input", &self.input).finish_non_exhaustive()
    }
}

impl<'a, I, F, T: Row, R: Recorder> Elements<R> for Mapped<'a, I, F, T>
where
    I: Elements<R>,
    F: Closure<'a, (I::Item,), T, R>,
{
    type Item = T;
    type Output<U: Row> = I::Output<U>;

    fn output<U: Row>(&self, buffers: U::Buffers<R>, length: &Length<R>) -> I::Output<U> {
        self.input.output::<U>(buffers, length)
    }
}

impl<'a, I, F, T: Row, R: Recorder> Columns<R> for Mapped<'a, I, F, T>
where
    I: Elements<R>,
    F: Closure<'a, (I::Item,), T, R>,
{
    type Key = Mapped<'a, I::Key, F, T>;
    const IS_PLAIN: bool = I::IS_PLAIN;
    const WIDEST: usize = I::WIDEST;

    fn parameter(&self, name: &'static str) -> Parameter {
        Parameter::Mapped([self.input.parameter(name), closure_parameter(&self.closure)].into())
    }

    fn pass<'b>(&'b self, call: &mut Call<'b, R>, part: Option<&Range<usize>>) {
        self.input.pass(call, part);
        call.push_closure(&self.closure);
    }

    fn measure<'b>(&'b self, sizes: &mut Vec<Size<'b, R>>) {
        self.input.measure(sizes);
    }
}

/// Borrowed elements. If it has a range, a kernel gets only the elements in that, but its length is
/// still that of all.
#[derive(Debug)]
pub struct Borrowed<'a, I>(&'a I, Option<Range<usize>>);

/// Borrows elements for reading.
pub fn borrowed<I, R: Recorder>(elements: &I, part: Option<Range<usize>>) -> Borrowed<'_, I>
where
    I: Elements<R, Item: Row>,
{
    Borrowed(elements, part)
}

/// Borrows elements for writing.
pub fn borrowed_mut<I>(elements: &mut I, part: Option<Range<usize>>) -> Borrowed<'_, I> {
    Borrowed(elements, part)
}

impl<I: Elements<R>, R: Recorder> Elements<R> for Borrowed<'_, I> {
    type Item = I::Item;
    type Output<T: Row> = I::Output<T>;

    fn output<T: Row>(&self, buffers: T::Buffers<R>, length: &Length<R>) -> I::Output<T> {
        self.0.output::<T>(buffers, length)
    }
}

impl<I: Elements<R>, R: Recorder> Columns<R> for Borrowed<'_, I> {
    type Key = I::Key;
    const IS_PLAIN: bool = I::IS_PLAIN;
    const WIDEST: usize = I::WIDEST;

    fn parameter(&self, name: &'static str) -> Parameter {
        self.0.parameter(name)
    }

    fn pass<'a>(&'a self, call: &mut Call<'a, R>, part: Option<&Range<usize>>) {
        self.0.pass(call, self.1.as_ref().or(part));
    }

    fn measure<'a>(&'a self, sizes: &mut Vec<Size<'a, R>>) {
        self.0.measure(sizes);
    }
}
