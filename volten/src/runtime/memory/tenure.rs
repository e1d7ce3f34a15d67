//! Tracks whether a holder still has a block that the allocator may take back.

use std::sync::atomic::{AtomicU8, Ordering};

const BUSY: u8 = 0;
const IDLE: u8 = 1;
const ENDED: u8 = 2;

/// Shared by a block and its holder. It starts busy. Whoever ends it releases the block.
#[derive(Debug, Default)]
pub(crate) struct Tenure(AtomicU8);

impl Tenure {
    /// Makes it busy, and says whether the holder still has the block.
    pub(crate) fn resume(&self) -> bool {
        self.change(IDLE, BUSY)
    }

    pub(crate) fn pause(&self) {
        self.change(BUSY, IDLE);
    }

    /// Ends it if it is idle, and says whether it did.
    pub(super) fn reclaim(&self) -> bool {
        self.change(IDLE, ENDED)
    }

    /// Ends it, and says whether it had not ended yet.
    pub(crate) fn end(&self) -> bool {
        self.0.swap(ENDED, Ordering::AcqRel) != ENDED
    }

    fn change(&self, from: u8, to: u8) -> bool {
        self.0.compare_exchange(from, to, Ordering::AcqRel, Ordering::Acquire).is_ok()
    }
}
