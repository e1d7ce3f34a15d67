//! Numbers that let a device find a kernel's pipelines without hashing, and notice its end.

use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

/// The serial of the kernel that holds each slot, 0 for none, and the free slots.
static SLOTS: Mutex<(Vec<u64>, Vec<usize>)> = Mutex::new((Vec::new(), Vec::new()));
static MADE: AtomicU64 = AtomicU64::new(0);
static DROPPED: AtomicU64 = AtomicU64::new(0);

/// Names a kernel, during its life and after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct KernelId {
    /// A small index, passed on when the kernel is dropped.
    pub slot: usize,
    /// Never used again.
    serial: u64,
}

impl KernelId {
    pub(crate) fn is_alive(self) -> bool {
        SLOTS.lock().0[self.slot] == self.serial
    }

    /// How many kernels this process has dropped. While this is unchanged, no kernel has died.
    #[inline]
    pub(crate) fn deaths() -> u64 {
        DROPPED.load(Ordering::Acquire)
    }
}

/// Holds a [`KernelId`] until it is dropped.
#[derive(Debug)]
pub(crate) struct Identity(KernelId);

impl Identity {
    pub(crate) fn new() -> Self {
        let serial = MADE.fetch_add(1, Ordering::Relaxed) + 1;
        let (holders, free) = &mut *SLOTS.lock();
        let slot = free.pop().unwrap_or_else(|| {
            holders.push(0);
            holders.len() - 1
        });
        holders[slot] = serial;
        Self(KernelId { slot, serial })
    }

    #[inline]
    pub(crate) fn id(&self) -> KernelId {
        self.0
    }
}

impl Drop for Identity {
    fn drop(&mut self) {
        let (holders, free) = &mut *SLOTS.lock();
        holders[self.0.slot] = 0;
        free.push(self.0.slot);
        DROPPED.fetch_add(1, Ordering::Release);
    }
}
