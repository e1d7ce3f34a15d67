//! Kernels that are a closure and nothing more.

use volten_compiler::rust::{Kernel, Parameter, Returns};

use super::cache::compiled;
use super::call::{Call, Closure, closure_parameter};
use super::elements::Elements;
use super::parameters::returns;
use super::threads::Threads;
use crate::element::Element;
use crate::error::{Result, here};
use crate::language::slots::Slot;
use crate::resource::buffer::Buffer;
use crate::resource::length::Length;
use crate::resource::recorder::Recorder;
use crate::shape::Shape;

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
        Kernel::new(caller.name(name), closure_parameter(closure), vec![parameter], returns, None)
    };
    Ok(Call::new(compiled((Slot::<S>::new(), closure), kernel)?).closure(closure))
}

#[inline]
#[track_caller]
pub(crate) fn map<'a, I: Elements<R>, T: Element, R: Recorder>(
    r: &R,
    inputs: I,
    closure: impl Closure<'a, (I::Item,), T, R>,
) -> Result<I::Output<T>> {
    let signature = || (inputs.parameter("input"), returns::<T>());
    let mut call = start::<I::Key, _, _, _>("map", &closure, signature)?.items(&inputs);
    if const { I::IS_PLAIN } {
        return call.call(r).map(|it| inputs.output::<T>(it, &Length::new(0, None)));
    }
    let length = here(|| Length::of(r, ["map", "inputs"], &inputs))?;
    call.threads(&length.threads());
    if length.count().is_none() {
        return call.call(r).map(|it| inputs.output::<T>(it, &length));
    }
    // SAFETY: the kernel writes all that the count lets anyone see.
    let result = unsafe { r.uninit::<T>(length.capacity()) }?;
    call.push_buffer(result.as_slice(), true);
    call.run(r).map(|()| inputs.output::<T>(result, &length))
}

#[inline]
#[track_caller]
pub(crate) fn update<'a, I: Elements<R>, R: Recorder>(
    r: &R,
    buffers: I,
    closure: impl Closure<'a, (I::Item,), (), R>,
) -> Result<()> {
    let signature = || (buffers.parameter("buffer"), Returns::Nothing);
    let mut call = start::<I::Key, _, _, _>("update", &closure, signature)?.items(&buffers);
    if const { I::IS_PLAIN } {
        return call.run(r);
    }
    let length = here(|| Length::of(r, ["update", "buffers"], &buffers))?;
    call.threads(&length.threads());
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
