//! Runs a call whose views a device cannot bind at their offsets.

use volten_compiler::ADDRESS_ALIGNMENT;
use volten_compiler::interface::Access;

use super::split;
use crate::error::Result;
use crate::ir::{Backend, Call, Memory, View};
use crate::kernel::Kernel;

/// Hands `call` to `backend`. A slice that is not aligned goes through a copy, and an empty one gets
/// a stand-in.
pub(super) fn dispatch<B: Backend>(backend: &B, kernel: &Kernel, call: &mut Call) -> Result<()> {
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
            let least = if call.addressed >> index & 1 == 1 { ADDRESS_ALIGNMENT } else { 1 };
            relocate(view, limits.storage_alignment.max(least), storage.access)?;
        }
    }
    for (_, view) in &mut call.uniforms {
        relocate(view, limits.uniform_alignment, Access::Read)?;
    }
    for (_, view) in &mut call.redirects {
        relocate(view, limits.storage_alignment, Access::Read)?;
    }
    split::dispatch(backend, kernel, call)?;
    copies_back.into_iter().try_for_each(|(from, to)| backend.copy_back(from, to))
}
