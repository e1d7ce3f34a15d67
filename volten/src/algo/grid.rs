//! Divides work among workgroups that need not communicate.

use crate::{Args, DeviceInfo, Recorder};

/// The threads in a workgroup of the kernels that have no tiles.
pub(super) const THREADS: usize = 128;

/// At least `count` workgroups, in rows that the device can take. The kernel numbers them row by
/// row, and skips the surplus.
pub(super) fn rows_of(device: &DeviceInfo, count: usize) -> [u32; 3] {
    let rows = count.div_ceil(device.limits.max_groups[0] as usize).max(1);
    [count.div_ceil(rows) as u32, rows as u32, 1]
}

/// One long span for each workgroup, as `span.glsl` walks it.
#[derive(Clone, Copy)]
pub(super) struct Spans {
    len: u32,
    span: u32,
}

impl Spans {
    /// A multiple of every workgroup's step.
    const UNIT: u32 = 16 * 512;

    /// At least one span and at most `most`.
    pub(super) fn new(len: u32, most: u32) -> Self {
        Self { len, span: len.div_ceil(most).max(1).next_multiple_of(Self::UNIT) }
    }

    pub(super) fn count(self) -> u32 {
        self.len.div_ceil(self.span).max(1)
    }

    /// Adds the spans to a call's arguments. Those have a `len` already, which may be less than
    /// that of the spans.
    pub(super) fn cover<R: Recorder>(self, args: Args<'_, R>) -> Args<'_, R> {
        args.set("span", self.span).groups([self.count(), 1, 1])
    }
}
