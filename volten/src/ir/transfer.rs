//! Copies and fills that a kernel does. Unlike a transfer command, a kernel can be cancelled by the
//! device, and on NVIDIA it is up to four times faster.

use std::borrow::Cow;

use super::call::{Call, Transfer};
use super::launch::{Groups, Launch};
use super::operation::{HeldCall, Operation};
use super::region::{Region, View};
use crate::device::{DeviceInfo, Limits, Vendor};
use crate::error::Result;
use crate::kernel::own::{WORDS_COPY, WORDS_FILL};
use crate::report::Activity;

/// The threads of a workgroup of `words.comp`, and the words that it writes.
const THREADS: u32 = 128;
const WORDS: u32 = 8 * THREADS;

/// The region, extended back to the nearest offset at which a binding can start.
fn covering(region: Region, limits: &Limits) -> Region {
    let skipped = region.offset % limits.storage_alignment.max(4);
    Region { offset: region.offset - skipped, bytes: region.bytes + skipped, ..region }
}

impl Operation<'_> {
    /// Whether it is a copy or a fill that a kernel can do sooner, if it is between buffers on the device.
    #[inline]
    pub(crate) fn is_faster_by_kernel(&self, device: &DeviceInfo) -> bool {
        let (from, to) = match *self {
            Self::Copy { from, to } => (Some(from), to),
            Self::Fill { to, .. } => (None, to),
            _ => return false,
        };
        let is_apart =
            |from: Region| !covering(from, &device.limits).overlaps(covering(to, &device.limits));
        device.vendor == Vendor::Nvidia
            && (to.offset | to.bytes).is_multiple_of(4)
            && from.is_none_or(|it| it.offset.is_multiple_of(4) && is_apart(it))
    }

    /// The dispatches that do a copy between buffers or a fill. It is of whole words.
    pub(crate) fn by_kernel(&self, limits: &Limits) -> Result<Vec<Operation<'static>>> {
        let (kernel, activity, from, to, word) = match *self {
            Self::Copy { from, to } => (WORDS_COPY.get()?, Activity::Copy, Some(from), to, 0),
            Self::Fill { to, word } => (WORDS_FILL.get()?, Activity::Fill, None, to, word),
            _ => return Ok(vec![self.clone().into_owned()]),
        };
        let most = (limits.max_storage_range - limits.storage_alignment) / 256 * 256;
        let dispatch = |offset: u64| {
            let bytes = most.min(to.bytes - offset);
            let (mut call, mut words) = (Call::default(), [(bytes / 4) as u32, 0, 0, word]);
            for (region, start) in [to].into_iter().chain(from).zip(&mut words[1..]) {
                let bound = covering(region.part(offset, bytes), limits);
                call.buffers.push(Some(View::of_words(bound, 0, bound.bytes as usize / 4)));
                *start = (bound.bytes - bytes) as u32 / 4;
            }
            let groups = words[0].div_ceil(WORDS);
            let rows = groups.div_ceil(limits.max_groups[0]);
            let groups = [groups.div_ceil(rows), rows, 1];
            call.launch = Launch {
                threads: [groups[0] * THREADS, rows, 1],
                groups: Groups::Direct(groups),
                batch: 1,
            };
            (call.data, call.transfer) =
                (bytemuck::bytes_of(&words).into(), Some(Transfer { activity, bytes }));
            Operation::Dispatch {
                kernel: Cow::Borrowed(kernel),
                call: HeldCall::Owned(call.into()),
            }
        };
        Ok((0..to.bytes).step_by(most as usize).map(dispatch).collect())
    }
}
