//! Runs a kernel and a map of its result as one dispatch, so that the result never reaches memory.

use super::argument::Borrowed;
use super::list::List;
use super::submit;
use crate::error::Result;
use crate::ir::passes::{Target, with_epilogue};
use crate::ir::{Backend, Call, FirstWriter, Memory, MemoryId, Region, View};
use crate::kernel::Kernel;
use crate::report::Caller;
use crate::shape::Shape;

/// What both calls name in place of the result. No backend hands it out.
const UNSTORED: MemoryId = MemoryId(u32::MAX);

/// A result of `T`s that needs no memory, for [`run_with_epilogue`].
pub(crate) fn unstored<T>(backend: &impl Backend, shape: Shape, is_mutable: bool) -> Borrowed {
    let region = Region::whole(UNSTORED, (shape.count() * size_of::<T>()) as u64);
    let view = View { region, shape, is_tail: true };
    Borrowed { view, owner: backend.id(), is_mutable, image_desc: None }
}

/// Checks two calls, and hands them to `backend`. The first writes an [`unstored`] result to its store hook,
/// and the second reads that by element. If they cannot be linked, the result gets memory after all.
pub(crate) fn run_with_epilogue(
    backend: &impl Backend,
    [first, second]: [(&Kernel, &List); 2],
    at: Caller,
) -> Result<()> {
    let device = backend.info();
    let bind = |(kernel, args)| {
        let mut call = Call { at, ..Call::default() };
        call.bind(kernel, args, backend.id(), device).map(|()| call)
    };
    let mut calls = [bind(first)?, bind(second)?];
    let target = Target { device, probes: backend.probes(), budget: u64::MAX };
    if let Some((kernel, mut call)) =
        with_epilogue((first.0, &calls[0]), (second.0, &calls[1]), target)
    {
        call.needs_adapting = calls.iter().any(|it| it.needs_adapting);
        return submit(backend, &kernel, &mut call);
    }
    let mut views = calls[0].buffers.iter().flatten();
    let bytes = views.find(|it| it.region.memory == UNSTORED).map_or(0, |it| it.region.bytes);
    let memory = Memory::new(backend, bytes, FirstWriter::Device)?;
    [first.0, second.0].into_iter().zip(&mut calls).try_for_each(|(kernel, call)| {
        call.regions_mut(|it| {
            it.memory = if it.memory == UNSTORED { memory.id } else { it.memory }
        });
        submit(backend, kernel, call)
    })
}
