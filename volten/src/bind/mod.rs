//! From named arguments to a checked dispatch. Nothing here touches a device.

mod aliases;
mod argument;
#[cfg(feature = "rust")]
mod epilogue;
mod errors;
mod images;
mod indirect;
mod large;
mod launch;
mod list;
mod names;
mod relocate;
mod split;

pub(crate) use argument::{Argument, Borrowed, RustType};
#[cfg(feature = "rust")]
pub(crate) use epilogue::{run_with_epilogue, unstored};
pub(crate) use list::{List, Size};

use self::errors::with_label;
use crate::element::Element;
use crate::error::Result;
use crate::ir::{
    Backend, BoundImage, Call, FirstWriter, Groups, Memory, Operation, bytes_of, checked_image,
};
use crate::kernel::Kernel;
use crate::recycled::Recycled;
use crate::report::Caller;
use crate::shape::Shape;

/// Checks a call and gives it to `backend`.
#[inline]
pub(crate) fn run(backend: &impl Backend, kernel: &Kernel, args: &List, at: Caller) -> Result<()> {
    let mut call = Recycled::<Call>::default();
    call.at = at;
    call.bind(kernel, args, backend.id(), backend.info())
        .map_err(|error| with_label(error, backend, args))?;
    submit(backend, kernel, &mut call)
}

/// Checks a call of a value kernel, and gives it to `backend` with new memory for the result.
#[inline]
pub(crate) fn run_for_result<T: Element, B: Backend>(
    backend: &B,
    kernel: &Kernel,
    args: &List,
    at: Caller,
) -> Result<(Memory<B>, Shape)> {
    let mut call = Recycled::<Call>::default();
    call.at = at;
    let ty = RustType::of::<T>(Some(T::LAYOUT));
    let (index, shape) = call
        .bind_for_result(kernel, args, ty, backend.id(), backend.info())
        .map_err(|error| with_label(error, backend, args))?;
    let memory = Memory::new(backend, bytes_of::<T>(shape.count())?, FirstWriter::Device)?;
    call.buffers[index] = Some(memory.view(shape));
    submit(backend, kernel, &mut call)?;
    Ok((memory, shape))
}

/// The same for a value kernel that returns pixels.
pub(crate) fn run_for_image<B: Backend>(
    backend: &B,
    kernel: &Kernel,
    args: &List,
    at: Caller,
) -> Result<Memory<B>> {
    let mut call = Recycled::<Call>::default();
    call.at = at;
    let (index, image_desc) = call
        .bind_for_image(kernel, args, backend.id(), backend.info())
        .map_err(|error| with_label(error, backend, args))?;
    let desc = checked_image(image_desc, &backend.info().limits)?;
    let memory = Memory::unwritten(backend, desc, FirstWriter::Device)?;
    let view = memory.view(image_desc.size().into());
    call.images[index] = Some(BoundImage { view, format: image_desc.format(), sampler: None });
    submit(backend, kernel, &mut call).map(|()| memory)
}

/// Hands `call` to `backend`, after what it needs done first.
#[inline]
fn submit(backend: &impl Backend, kernel: &Kernel, call: &mut Call) -> Result<()> {
    match call.needs_adapting {
        false => backend.perform(Operation::dispatch(kernel, call)),
        true => adapt(backend, kernel, call),
    }
}

#[cold]
fn adapt(backend: &impl Backend, kernel: &Kernel, call: &mut Call) -> Result<()> {
    if let Some(mut parts) = call.in_parts(kernel, backend.info())? {
        return parts.iter_mut().try_for_each(|part| relocate::dispatch(backend, kernel, part));
    }
    call.address(kernel, backend.info())?;
    match call.launch.groups {
        _ if call.launch.is_empty() => Ok(()),
        Groups::Unclamped(counts, unit) => indirect::dispatch(backend, kernel, call, counts, unit),
        _ => relocate::dispatch(backend, kernel, call),
    }
}
