//! The end of a device: when its last owner is dropped, or with the process.

use std::mem::ManuallyDrop;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Context;
use crate::device::DeviceKind;
use crate::runtime::sync::{QUEUES, Watcher};

static SOFTWARE: Mutex<Vec<Weak<Context>>> = Mutex::new(Vec::new());

thread_local!(static EXITING: Exiting = const { Exiting });

/// `exit` destroys its thread's locals before it runs any handler, so one that is added then is first.
struct Exiting;

impl Drop for Exiting {
    fn drop(&mut self) {
        add_exit_handler();
    }
}

fn add_exit_handler() {
    extern "C" fn wait() {
        let contexts = std::mem::take(&mut *SOFTWARE.lock());
        contexts.iter().filter_map(Weak::upgrade).for_each(|it| _ = it.finishes_in_time());
    }
    // SAFETY: the handler is a plain function, which may run at any time.
    unsafe { libc::atexit(wait) };
}

impl Context {
    /// A software device compiles and runs kernels on threads of this process, which crash if `exit`
    /// destroys the driver's globals under them. So `exit` first waits for what has been submitted.
    pub(super) fn wait_at_exit(self: &Arc<Self>) {
        if self.info().kind == DeviceKind::Software {
            let mut contexts = SOFTWARE.lock();
            contexts.retain(|context| context.strong_count() > 0);
            contexts.push(Arc::downgrade(self));
            self.precede_exit_handlers();
        }
    }

    /// Handlers run in reverse, and the driver may add some for each kernel that it compiles.
    pub(super) fn precede_exit_handlers(&self) {
        if self.info().kind == DeviceKind::Software {
            add_exit_handler();
            _ = EXITING.try_with(|_| ());
        }
    }

    /// Waits for what has been submitted. `false` means that the timeout passed first.
    pub(super) fn finishes_in_time(&self) -> bool {
        let start = Instant::now();
        let fences = self
            .locked
            .try_lock_for(self.timeout)
            .map(|mut stream| QUEUES.map(|kind| stream.queue(kind).last_fence()));
        let left = || self.timeout.saturating_sub(start.elapsed());
        // A lost device runs nothing, and running out of memory is for the next wait to report.
        fences
            .is_some_and(|fences| fences.iter().flatten().all(|it| it.wait(left()).unwrap_or(true)))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // What was never submitted can no longer be seen, and is dropped unrun.
        let has_finished = self.timeout == Duration::MAX || self.finishes_in_time();
        self.watchers.iter().for_each(Watcher::close);
        if !has_finished {
            return tracing::warn!("{} is still busy, so its memory is leaked", self.info().name);
        }
        // On a lost device nothing is running; any other failure is a lack of memory, which is temporary.
        while let Err(volten_sys::Error::OutOfMemory { .. }) = self.device.wait_idle() {
            std::thread::sleep(Duration::from_millis(1));
        }
        // SAFETY: nothing uses them after this.
        unsafe {
            ManuallyDrop::drop(&mut self.locked);
            ManuallyDrop::drop(&mut self.target);
        }
    }
}
