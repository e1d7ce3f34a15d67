//! Makes a device's calls fail or stall, so that tests reach the paths that a healthy driver hides.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ash::prelude::VkResult;
use ash::vk;
use parking_lot::{Condvar, Mutex};

/// A way for a Vulkan call to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// One call finds no host memory.
    OutOfHostMemory,
    /// One call finds no device memory.
    OutOfDeviceMemory,
    /// One call, and all after it, find the device lost.
    DeviceLost,
    /// From one call on, fences are stalled, so that waits time out.
    Stall,
}

thread_local!(static OPENING: Faults = Faults::default());

/// The switches of one device.
#[derive(Debug, Default)]
pub struct Faults {
    /// A fault, and the calls that succeed before it.
    planned: Mutex<Option<(u64, Fault)>>,
    stall: Mutex<Stall>,
    released: Condvar,
    without_barriers: AtomicBool,
    frees_early: AtomicBool,
    clock_step: Mutex<Option<Duration>>,
}

#[derive(Debug, Default)]
struct Stall {
    on: bool,
    waiters: usize,
}

impl Faults {
    /// Lets `calls` fallible calls succeed, and makes the next one fail.
    pub fn fail_after(&self, calls: u64, fault: Fault) {
        *self.planned.lock() = Some((calls, fault));
    }

    /// Withdraws a planned fault, and says whether it was still to come.
    pub fn cancel(&self) -> bool {
        self.planned.lock().take().is_some()
    }

    /// While this is on, no fence appears to signal.
    pub fn stall_fences(&self, on: bool) {
        self.stall.lock().on = on;
        self.released.notify_all();
    }

    /// How many threads are blocked on a stalled fence.
    pub fn stalled_threads(&self) -> usize {
        self.stall.lock().waiters
    }

    /// From now on, records no barriers. The validation layer should notice.
    ///
    /// # Safety
    ///
    /// Work then races. The caller trusts none of its results, and runs no kernel that a wrong value
    /// could lead astray.
    pub unsafe fn drop_barriers(&self) {
        self.without_barriers.store(true, Ordering::Relaxed);
    }

    pub(crate) fn drops_barriers(&self) -> bool {
        self.without_barriers.load(Ordering::Relaxed)
    }

    /// From now on, the layer above should forget that pending work uses what is dropped.
    ///
    /// # Safety
    ///
    /// As for [`Self::drop_barriers`], and the caller stops before such memory is destroyed.
    pub unsafe fn free_early(&self) {
        self.frees_early.store(true, Ordering::Relaxed);
    }

    /// Whether [`Self::free_early`] has been called.
    pub fn frees_early(&self) -> bool {
        self.frees_early.load(Ordering::Relaxed)
    }

    /// From now on, the layer above should age its cached memory by `step` at each submission or
    /// wait, and not by the real time.
    pub fn step_clock(&self, step: Duration) {
        *self.clock_step.lock() = Some(step);
    }

    /// What [`Self::step_clock`] has set.
    pub fn clock_step(&self) -> Option<Duration> {
        *self.clock_step.lock()
    }

    /// As [`Self::fail_after`], counting from this thread's next instance on into its next device.
    pub fn fail_while_opening(calls: u64, fault: Fault) {
        OPENING.with(|faults| faults.fail_after(calls, fault));
    }

    pub(crate) fn inherited() -> Self {
        let planned = OPENING.with(|faults| faults.planned.lock().take());
        Self { planned: Mutex::new(planned), ..Self::default() }
    }

    pub(crate) fn before_opening_call() -> VkResult<()> {
        OPENING.with(Self::before_call)
    }

    pub(crate) fn before_call(&self) -> VkResult<()> {
        let mut planned = self.planned.lock();
        let result = match &mut *planned {
            None => return Ok(()),
            Some((0, Fault::DeviceLost)) => return Err(vk::Result::ERROR_DEVICE_LOST),
            Some((0, Fault::OutOfHostMemory)) => Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY),
            Some((0, Fault::OutOfDeviceMemory)) => Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY),
            Some((0, Fault::Stall)) => {
                self.stall_fences(true);
                Ok(())
            }
            Some((calls, _)) => {
                *calls -= 1;
                return Ok(());
            }
        };
        *planned = None;
        result
    }

    /// Whether fences are still stalled after waiting up to `timeout` for them not to be.
    pub(crate) fn stalls_for(&self, timeout: Duration) -> bool {
        let mut stall = self.stall.lock();
        if stall.on && !timeout.is_zero() {
            stall.waiters += 1;
            self.released.wait_while_for(&mut stall, |stall| stall.on, timeout);
            stall.waiters -= 1;
        }
        stall.on
    }
}
