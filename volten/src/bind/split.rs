//! Runs a call that would outlast a watchdog timeout as several dispatches.

use std::borrow::Cow;

use crate::error::Result;
use crate::ir::{Backend, Call, FirstWriter, Groups, Memory, Operation, View};
use crate::kernel::Kernel;

/// The most dispatches that one call becomes, whatever it says of its work.
const MAX_PIECES: u64 = 1 << 14;

/// Hands `call`, whose views are bindable, to `backend`: whole, or as ranges of its workgroups.
pub(super) fn dispatch<B: Backend>(backend: &B, kernel: &Kernel, call: &mut Call) -> Result<()> {
    let limits = &backend.info().limits;
    let pieces = call.work.div_ceil(limits.max_submission_work).min(MAX_PIECES) as u32;
    let grid = if let Groups::Direct(grid) = call.launch.groups { grid } else { [1; 3] };
    let total = grid.into_iter().try_fold(1, u32::checked_mul);
    let Some(total) = total.filter(|&total| total > 1 && pieces > 1) else {
        return backend.perform(Operation::dispatch(kernel, call));
    };

    let len = total.div_ceil(pieces).min(limits.max_groups[0]);
    let runs = (0..total).step_by(len as usize).map(|first| [first, len.min(total - first)]);
    // Each window starts where a binding can.
    let stride = limits.storage_alignment.max(32);
    let mut words = vec![0; runs.len() * stride as usize / 4];
    for (window, run) in words.chunks_mut(stride as usize / 4).zip(runs.clone()) {
        window[..5].copy_from_slice(&[&grid[..], &run].concat());
    }
    let windows = Memory::new(backend, 4 * words.len() as u64, FirstWriter::Host)?;
    backend.perform(Operation::Write {
        to: windows.region(),
        bytes: Cow::Borrowed(bytemuck::cast_slice(&words)),
    })?;

    call.work /= runs.len() as u64;
    (0..).zip(runs).try_for_each(|(index, [_, len])| {
        call.window = Some(View::of_words(windows.region(), index * stride, 5));
        call.launch.groups = Groups::Direct([len, 1, 1]);
        backend.perform(Operation::dispatch(kernel, call))
    })
}
