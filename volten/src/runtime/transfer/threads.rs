//! Long work on the host, shared among threads. One thread cannot fill the bus to a device.
//!
//! The caller works too, and takes back the shares that no helper has started. So it never waits for
//! a helper that is busy with another thread's copy, which may itself be waiting for the device.

use std::mem::MaybeUninit;
use std::num::NonZero;
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, RwLock};
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::host::copy_past_caches;
use crate::error::Result;

/// Long transfers go in pieces of about this size, so that host and device work side by side.
pub(crate) const CHUNK_BYTES: usize = 4 << 20;

#[derive(Debug)]
pub(crate) struct CopyThreads {
    /// The caller among them, unless the default suits.
    threads: Option<usize>,
    helpers: OnceLock<Option<ThreadPool>>,
}

/// Work that helpers may join until this is dropped, which waits for those that have.
struct Offer(Arc<RwLock<Option<&'static (dyn Fn() + Sync)>>>);

impl Drop for Offer {
    fn drop(&mut self) {
        *self.0.write() = None;
    }
}

impl CopyThreads {
    pub(crate) fn new(threads: Option<usize>) -> Self {
        Self { threads, helpers: OnceLock::new() }
    }

    /// Starts the helpers if need be. Without them, the caller does all the work.
    fn helpers(&self) -> Option<&ThreadPool> {
        // At least two, so that one can copy while the other waits for the device. More than eight
        // were slower on a host with 16 cores.
        let default = || std::thread::available_parallelism().map_or(1, NonZero::get).clamp(2, 8);
        let start = || {
            let helpers =
                self.threads.unwrap_or_else(default).checked_sub(1).filter(|&it| it > 0)?;
            ThreadPoolBuilder::new()
                .num_threads(helpers)
                .thread_name(|_| "volten copy".into())
                .build()
                .ok()
        };
        self.helpers.get_or_init(start).as_ref()
    }

    /// Does `work` for each item, in any order, and stops early if it fails.
    pub(crate) fn for_each<T>(
        &self,
        mut items: impl ExactSizeIterator<Item = T> + Send,
        work: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()> {
        let count = items.len();
        let Some(pool) = (count > 1).then(|| self.helpers()).flatten() else {
            return items.try_for_each(work);
        };
        let state = Mutex::new((items, Ok(())));
        let next = || match &mut *state.lock() {
            (items, Ok(())) => items.next(),
            _ => None,
        };
        let run = || {
            if let Err(error) = std::iter::from_fn(next).try_for_each(&work) {
                state.lock().1 = Err(error);
            }
        };

        // SAFETY: a helper uses the reference only under the offer's read lock, and the offer is
        // dropped, which takes the reference away under the write lock, before `run` is.
        let erased =
            unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(&run) };
        let offer = Offer(Arc::new(RwLock::new(Some(erased))));
        for _ in 0..pool.current_num_threads().min(count - 1) {
            let offer = offer.0.clone();
            pool.spawn(move || offer.read().iter().for_each(|run| run()));
        }
        run();
        drop(offer);
        state.into_inner().1
    }

    /// Copies between slices of one length.
    pub(crate) fn copy(&self, from: &[MaybeUninit<u8>], to: &mut [MaybeUninit<u8>]) {
        assert_eq!(from.len(), to.len());
        if from.len() <= CHUNK_BYTES {
            return to.copy_from_slice(from);
        }
        let pairs = from.chunks(CHUNK_BYTES).zip(to.chunks_mut(CHUNK_BYTES));
        let _never_fails = self.for_each(pairs, |(from, to)| {
            copy_past_caches(from, to);
            Ok(())
        });
    }

    pub(crate) fn zero(&self, to: &mut [MaybeUninit<u8>]) {
        let _never_fails = self.for_each(to.chunks_mut(CHUNK_BYTES), |to| {
            to.fill(MaybeUninit::new(0));
            Ok(())
        });
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::sync::Barrier;
    use std::thread;

    use super::*;
    use crate::error::Error;

    /// The threads that do `items` pieces of work, each of which waits for `together` at once.
    fn workers(threads: &CopyThreads, items: usize, together: usize) -> HashSet<thread::ThreadId> {
        let (seen, barrier) = (Mutex::new(HashSet::new()), Barrier::new(together));
        let work = |_| {
            barrier.wait();
            seen.lock().insert(thread::current().id());
            Ok(())
        };
        threads.for_each(0..items, work).unwrap();
        seen.into_inner()
    }

    #[test]
    fn the_same_few_threads_do_every_copy() {
        let threads = CopyThreads::new(Some(3));
        let first = workers(&threads, 30, 3);
        assert_eq!(first.len(), 3);
        assert_eq!(workers(&threads, 30, 3), first);
        for alone in [0, 1] {
            assert_eq!(
                workers(&CopyThreads::new(Some(alone)), 30, 1),
                [thread::current().id()].into()
            );
        }
    }

    #[test]
    fn a_copy_never_waits_for_a_helper_that_another_holds() {
        let (threads, started, released) =
            (CopyThreads::new(Some(2)), Barrier::new(3), Barrier::new(3));
        thread::scope(|scope| {
            let stall = |_| {
                started.wait();
                released.wait();
                Ok(())
            };
            let threads = &threads;
            scope.spawn(move || threads.for_each(0..2, stall));
            started.wait();
            assert_eq!(workers(threads, 5, 1), [thread::current().id()].into());
            released.wait();
        });
    }

    #[test]
    fn a_failure_comes_back() {
        let work = |item| if item == 7 { Err(Error::DeviceLost) } else { Ok(()) };
        assert!(matches!(CopyThreads::new(None).for_each(0..20, work), Err(Error::DeviceLost)));
    }
}
