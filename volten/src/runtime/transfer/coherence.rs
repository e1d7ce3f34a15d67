//! Flushes and invalidates a block whose memory is not coherent, once for each change of writer.

use parking_lot::Mutex;
use volten_compiler::interface::Access;
use volten_sys::HostCache;

use crate::error::{Error, Result};

/// Who touches mapped memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Host,
    Device,
}

#[derive(Debug)]
pub(crate) struct Coherence {
    cache: HostCache,
    bytes: u64,
    /// The side whose writes the other cannot see yet.
    ahead: Mutex<Option<Side>>,
}

impl Coherence {
    /// For the first `bytes` of a block, all of which `first_writer` is about to write.
    pub(crate) fn new(cache: HostCache, bytes: u64, first_writer: Side) -> Self {
        Self { cache, bytes, ahead: Mutex::new(Some(first_writer)) }
    }

    /// Lets `side` see what the other wrote, before an `access` of its own.
    ///
    /// # Safety
    ///
    /// The block is alive, and the other side has finished writing.
    pub(crate) unsafe fn hand_to(&self, side: Side, access: Access) -> Result<()> {
        let mut ahead = self.ahead.lock();
        if ahead.is_some_and(|writer| writer != side) {
            // SAFETY: the other side is done, and `side` touches nothing until this has returned.
            let shown = unsafe {
                match side {
                    Side::Host => self.cache.invalidate(self.bytes),
                    Side::Device => self.cache.flush(self.bytes),
                }
            };
            shown.map_err(Error::from_sys)?;
            *ahead = None;
        }
        if access == Access::Write {
            *ahead = Some(side);
        }
        Ok(())
    }
}
