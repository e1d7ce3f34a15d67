//! Measures host wall time and heap allocations.
//!
//! The count covers Rust's global allocator on every thread, but not a driver's own `malloc`.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// What one run of a contender cost.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sample {
    pub time: Duration,
    /// A named part of `time`, reported beside it.
    pub part: Option<(&'static str, Duration)>,
    pub allocations: u64,
}

pub(crate) struct Stopwatch {
    allocations: u64,
    start: Instant,
    part: Option<(&'static str, Duration)>,
}

impl Stopwatch {
    pub(crate) fn start() -> Self {
        Self { allocations: ALLOCATIONS.load(Relaxed), start: Instant::now(), part: None }
    }

    /// Notes the time so far as the sample's part.
    pub(crate) fn lap(&mut self, name: &'static str) {
        self.part = Some((name, self.start.elapsed()));
    }

    /// The cost so far.
    pub(crate) fn sample(&self) -> Sample {
        let time = self.start.elapsed();
        Sample { time, part: self.part, allocations: ALLOCATIONS.load(Relaxed) - self.allocations }
    }
}

static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: the caller keeps the same contract, and `pointer` came from `System`.
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract, and `pointer` came from `System`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allocations_are_counted() {
        let watch = Stopwatch::start();
        for number in 0..100 {
            std::hint::black_box(Box::new(number));
        }
        assert!(watch.sample().allocations >= 100);
    }
}
