//! Rewrites a call that a device cannot take as it stands into operations that it can.

use super::{Call, Groups};
use crate::backend::{Backend, Memory, View};
use crate::kernel::interface::Access;
use crate::{Kernel, Result};

/// Gives `call` to `backend`. A slice that cannot be bound where it lies goes through a copy, an
/// empty one gets a stand-in, and counts in a buffer are clamped first.
#[inline]
pub(crate) fn adapt(backend: &impl Backend, kernel: &Kernel, call: &mut Call) -> Result<()> {
    match call.needs_adapting {
        false => backend.dispatch(kernel, call),
        true if call.launch.is_empty() => Ok(()),
        true => rewrite(backend, kernel, call),
    }
}

fn rewrite<B: Backend>(backend: &B, kernel: &Kernel, call: &mut Call) -> Result<()> {
    let limits = &backend.info().limits;
    let mut temporaries = Vec::new();
    let mut copies_back = Vec::new();
    let mut relocate = |view: &mut View, alignment, access| {
        if view.is_bindable(alignment) {
            return Ok(());
        }
        let memory = match view.region.bytes {
            0 => Memory::zeroed(backend, 4)?,
            _ => Memory::copy_of(backend, view.region)?,
        };
        if access == Access::Write && view.region.bytes > 0 {
            copies_back.push((memory.region(), view.region));
        }
        *view = memory.view(view.shape);
        temporaries.push(memory);
        Ok(())
    };

    for (index, (view, storage)) in
        call.buffers.iter_mut().zip(&kernel.interface().buffers).enumerate()
    {
        if let Some(view) = view {
            call.empty |= u64::from(view.region.bytes == 0) << index;
            relocate(view, limits.storage_alignment, storage.access)?;
        }
    }
    for (_, view) in &mut call.uniforms {
        relocate(view, limits.uniform_alignment, Access::Read)?;
    }
    for (_, view) in &mut call.redirects {
        relocate(view, limits.storage_alignment, Access::Read)?;
    }
    if let Groups::Unclamped(counts, unit) = call.launch.groups {
        temporaries.push(super::indirect::clamp(backend, kernel, call, counts, unit)?);
    }
    backend.dispatch(kernel, call)?;
    copies_back.into_iter().try_for_each(|(from, to)| backend.copy_back(from, to))
}
