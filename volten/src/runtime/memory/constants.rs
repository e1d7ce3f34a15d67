//! Small data that the host writes once for the device to read: uniform blocks and short writes.
//!
//! They are packed one after another into an upload block. No byte of it is written twice, so it
//! needs no barrier, and a full block is reused only when it is idle.

use std::ops::Range;

use volten_sys::Span;

use super::pool::Pool;
use crate::ir::Region;

/// The largest alignment that Vulkan lets a device ask of a binding.
const ALIGNMENT: u64 = 256;

/// Writes constants into room that has been reserved.
pub(crate) struct Constants<'a> {
    buffer: &'a volten_sys::Buffer,
    free: Range<u64>,
}

impl<'a> Constants<'a> {
    #[inline]
    pub(crate) fn room_for(bytes: u64) -> u64 {
        bytes.next_multiple_of(ALIGNMENT)
    }

    /// # Safety
    ///
    /// Nothing else, on the host or the device, uses the range `free` of `buffer`.
    pub(crate) unsafe fn new(buffer: &'a volten_sys::Buffer, free: Range<u64>) -> Self {
        Self { buffer, free }
    }

    /// # Safety
    ///
    /// `room` has just come from [`Allocator::take_constants`](super::Allocator::take_constants).
    #[inline]
    pub(crate) unsafe fn in_pool(pool: &'a Pool, room: Region) -> Self {
        let buffer = pool[room.memory].resource.buffer().expect("constants lie in a buffer");
        Self { buffer, free: room.range() }
    }

    /// The device address at which it will put the next, if its buffer has one.
    pub(crate) fn next_address(&self) -> Option<u64> {
        Some(self.buffer.address()? + self.free.start)
    }

    pub(crate) fn put(&mut self, bytes: &[u8]) -> Span {
        let (offset, len) = (self.free.start, bytes.len() as u64);
        self.free.start += Self::room_for(len);
        assert!(self.free.start <= self.free.end, "too little room was reserved for constants");
        let span = self.buffer.span(offset, len);
        let start = self.buffer.mapped().expect("upload memory is mapped");
        // SAFETY: `span` has checked the bounds, and the range is this writer's alone.
        unsafe {
            start
                .add(offset as usize)
                .as_ptr()
                .copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        };
        span
    }
}
