//! Releasing resources without waiting for the stream's lock.
//!
//! The lock's holder may be waiting for a queue that the dropping thread has locked. So a drop that
//! finds it taken leaves a note, which the next holder reads before anything else.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Mutex, MutexGuard};

use super::Context;
use crate::ir::MemoryId;
use crate::runtime::stream::Stream;

#[derive(Debug)]
pub(super) enum Dropped {
    Block(MemoryId),
    Profiler,
}

#[derive(Debug, Default)]
pub(super) struct Notes {
    has_any: AtomicBool,
    list: Mutex<Vec<Dropped>>,
}

impl Context {
    #[inline]
    pub(super) fn give_back(&self, dropped: Dropped) {
        match self.locked.try_lock() {
            Some(mut stream) => dropped.return_to(&mut stream),
            None => {
                let mut list = self.notes.list.lock();
                list.push(dropped);
                self.notes.has_any.store(true, Ordering::Release);
            }
        }
    }

    /// The stream, whether or not the device is lost.
    #[inline]
    pub(super) fn stream(&self) -> MutexGuard<'_, Stream> {
        let mut stream = self.locked.lock();
        if self.notes.has_any.load(Ordering::Acquire) {
            self.read_notes(&mut stream);
        }
        stream
    }

    #[cold]
    fn read_notes(&self, stream: &mut Stream) {
        let mut list = self.notes.list.lock();
        self.notes.has_any.store(false, Ordering::Relaxed);
        list.drain(..).for_each(|dropped| dropped.return_to(stream));
    }
}

impl Dropped {
    #[inline]
    fn return_to(self, Stream { allocator, instruments, queue, transfers, .. }: &mut Stream) {
        match self {
            Self::Block(id) => allocator.release(id),
            Self::Profiler => instruments.timings.stop([queue, &mut transfers.queue]),
        }
    }
}
