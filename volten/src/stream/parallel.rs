//! Long work on the host, shared among threads. One thread cannot fill the bus to a device.

use std::mem::MaybeUninit;
use std::num::NonZero;
use std::sync::LazyLock;
use std::thread;

use parking_lot::Mutex;

use crate::Result;

/// Long transfers go in pieces of about this size, so that host and device work side by side.
pub(super) const CHUNK_BYTES: usize = 4 << 20;

/// At least two, so that one can copy while the other waits for the device.
static THREADS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get).clamp(2, 8));

/// Does `work` for each item, in any order, and stops early if it fails.
pub(super) fn for_each<T>(
    mut items: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(T) -> Result<()> + Sync,
) -> Result<()> {
    if items.len() <= 1 {
        return items.try_for_each(work);
    }
    let helpers = items.len().min(*THREADS) - 1;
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
    thread::scope(|scope| {
        for _ in 0..helpers {
            // A thread that cannot start leaves its share to the others.
            drop(thread::Builder::new().name("volten copy".into()).spawn_scoped(scope, run));
        }
        run();
    });
    state.into_inner().1
}

/// Copies between slices of one length.
pub(super) fn copy(from: &[MaybeUninit<u8>], to: &mut [MaybeUninit<u8>]) {
    let pairs = from.chunks(CHUNK_BYTES).zip(to.chunks_mut(CHUNK_BYTES));
    let _never_fails = for_each(pairs, |(from, to)| {
        to.copy_from_slice(from);
        Ok(())
    });
}

pub(super) fn zero(to: &mut [MaybeUninit<u8>]) {
    let _never_fails = for_each(to.chunks_mut(CHUNK_BYTES), |to| {
        to.fill(MaybeUninit::new(0));
        Ok(())
    });
}
