//! From named arguments to a checked dispatch. Nothing here touches a device.

mod adapt;
mod bind;
mod indirect;
mod launch;
mod layout;
mod mistakes;

use smallvec::SmallVec;

pub(crate) use adapt::adapt;
pub(crate) use launch::{Groups, Launch, put_words};

use crate::args::{HostType, List};
use crate::backend::{Backend, FirstWriter, Memory, Region, View, bytes_of};
use crate::kernel::interface::Access;
use crate::{Element, Kernel, Result, Shape};

/// A kernel's arguments in the order of its interface, checked against it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Call {
    /// `None` only for a buffer that the kernel never uses.
    pub buffers: SmallVec<[Option<View>; 12]>,
    /// The uniform blocks that are read from a buffer, by index.
    pub uniforms: SmallVec<[(usize, View); 1]>,
    /// The members that are read from a buffer, by index, ascending. Each index is below 64.
    pub redirects: SmallVec<[(usize, View); 2]>,
    /// The bytes of all blocks, in a row.
    pub data: SmallVec<[u8; 256]>,
    pub launch: Launch,
    /// The buffers that are empty, and stand-ins are bound for.
    pub empty: u64,
    /// Whether it must go through [`adapt`] before a backend can take it.
    pub needs_adapting: bool,
}

impl Call {
    /// The bytes that the descriptor of storage buffer `index` covers: whole words, unless the
    /// shader counts smaller elements.
    #[inline]
    pub(crate) fn bound_region(kernel: &Kernel, index: usize, view: &View) -> Region {
        match kernel.params().extents[index].stride % 4 {
            0 => view.in_words(),
            _ => view.region,
        }
    }

    /// Tells `visit` each region that the kernel reads or writes. Indirect counts are not among them.
    #[inline]
    pub(crate) fn accesses(&self, kernel: &Kernel, mut visit: impl FnMut(Region, Access)) {
        for (index, (view, storage)) in
            self.buffers.iter().zip(&kernel.interface().buffers).enumerate()
        {
            if let Some(view) = view {
                visit(Self::bound_region(kernel, index, view), storage.access);
            }
        }
        for (_, view) in self.uniforms.iter().chain(&self.redirects) {
            visit(view.in_words(), Access::Read);
        }
    }
}

/// Checks a call and gives it to `backend`.
pub(crate) fn run(backend: &impl Backend, kernel: &Kernel, args: &List) -> Result<()> {
    let mut call = Call::default();
    call.bind(kernel, args, backend.id(), &backend.info().limits)?;
    adapt(backend, kernel, &mut call)
}

/// Checks a call of a value kernel, and gives it to `backend` with new memory for the result.
#[inline]
pub(crate) fn run_for_result<T: Element, B: Backend>(
    backend: &B,
    kernel: &Kernel,
    args: &List,
) -> Result<(Memory<B>, Shape)> {
    let limits = &backend.info().limits;
    let mut call = Call::default();
    let ty = HostType::of::<T>(Some(T::LAYOUT));
    let (index, shape) = call.bind_for_result(kernel, args, ty, backend.id(), limits)?;
    let memory = Memory::new(backend, bytes_of::<T>(shape.count())?, FirstWriter::Device)?;
    call.buffers[index] = Some(memory.view(shape));
    adapt(backend, kernel, &mut call)?;
    Ok((memory, shape))
}
