//! Waking futures. For each queue, a thread sleeps on the oldest fence that a future needs.
//!
//! The thread starts with the first future that has to wait, and ends with the `Gpu`. It never
//! touches the stream. A waker is user code, so none is cloned, woken or dropped under a lock.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::Waker;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use volten_sys::Fence;

use super::queue::Serial;
use crate::error::{Error, Result};
use crate::report::Caller;

/// How long the thread sleeps on a fence before it looks for deadlines and dropped futures.
const NAP: Duration = Duration::from_millis(100);

#[derive(Debug, Default)]
pub(crate) struct Watcher(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    sleepers: BTreeMap<u64, Sleeper>,
    /// Every unfinished submission up to the latest that a sleeper needs.
    fences: BTreeMap<Serial, Arc<Fence>>,
    finished: Serial,
    thread: Option<JoinHandle<()>>,
    is_closed: bool,
    is_waking: bool,
}

#[derive(Debug)]
pub(crate) struct Sleeper {
    pub serial: Serial,
    pub deadline: Option<Instant>,
    pub waker: Waker,
}

impl Watcher {
    /// `fences` are those after `finished`, up to the sleeper's.
    pub(crate) fn add(
        &self,
        key: u64,
        sleeper: Sleeper,
        finished: Serial,
        fences: Vec<(Serial, Arc<Fence>)>,
    ) -> Result<()> {
        let mut state = self.0.state.lock();
        state.finished = state.finished.max(finished);
        if sleeper.serial <= state.finished {
            drop(state);
            sleeper.waker.wake();
            return Ok(());
        }
        if state.thread.is_none() {
            let (shared, thread) = (self.0.clone(), thread::Builder::new().name("volten".into()));
            state.thread =
                Some(thread.spawn(move || shared.run()).map_err(|error| Error::OutOfMemory {
                    reason: format!("no thread to wake futures starts: {error}"),
                    at: Caller::default(),
                })?);
        }
        state.fences.extend(fences);
        let replaced = state.sleepers.insert(key, sleeper);
        drop(state);
        drop(replaced);
        self.0.changed.notify_one();
        Ok(())
    }

    pub(crate) fn remove(&self, key: u64) {
        let sleeper = self.0.state.lock().sleepers.remove(&key);
        drop(sleeper);
    }

    /// Ends the thread. No future is left.
    pub(crate) fn close(&self) {
        let mut state = self.0.state.lock();
        state.is_closed = true;
        state.fences.clear();
        // A waker may own the last `Gpu`, or wait for a lock that this thread holds. The thread
        // then has no fence, and ends by itself.
        let thread = state.thread.take().filter(|_| !state.is_waking);
        drop(state);
        self.0.changed.notify_one();
        if let Some(thread) = thread {
            // Its panic has been reported.
            let _ = thread.join();
        }
    }
}

impl Shared {
    fn run(&self) {
        let mut state = self.state.lock();
        while !state.is_closed {
            let (now, finished) = (Instant::now(), state.finished);
            let is_due =
                |it: &Sleeper| it.serial <= finished || it.deadline.is_some_and(|at| at <= now);
            let due = state.sleepers.iter().filter(|(_, sleeper)| is_due(sleeper));
            let due: Vec<_> = due.map(|(&key, _)| key).collect();
            if !due.is_empty() {
                let due: Vec<_> = due.iter().filter_map(|key| state.sleepers.remove(key)).collect();
                state.is_waking = true;
                MutexGuard::unlocked(&mut state, || due.into_iter().for_each(wake));
                state.is_waking = false;
                continue;
            }

            let is_wanted = !state.sleepers.is_empty();
            state.fences.retain(|&serial, _| is_wanted && serial > finished);
            let deadlines = state.sleepers.values().filter_map(|sleeper| sleeper.deadline);
            let nap = deadlines.map(|at| at - now).fold(NAP, Duration::min);
            let Some((&serial, fence)) = state.fences.first_key_value() else {
                self.changed.wait_for(&mut state, if is_wanted { nap } else { Duration::MAX });
                continue;
            };
            let fence = fence.clone();
            match MutexGuard::unlocked(&mut state, move || fence.wait(nap)) {
                Ok(true) => state.finished = state.finished.max(serial),
                Ok(false) => {}
                // Each future finds out for itself what is wrong.
                Err(_) => state.sleepers.values_mut().for_each(|it| it.deadline = Some(now)),
            }
        }
    }
}

/// One executor's panic must not strand the futures of others. Its hook has reported it.
fn wake(sleeper: Sleeper) {
    let _ = std::panic::catch_unwind(move || sleeper.waker.wake());
}
