//! Benchmarks of volten beside hand-written ash and wgpu.
//!
//! A [`Workload`] sets up a [`Race`]: several [`Contender`]s that do the same work on the same
//! device, and the targets that volten should meet. `volten-bench` interleaves them and prints a
//! [`Report`]; the criterion benchmarks time them one at a time. Neither gives a time for a
//! contender whose output differs from the CPU's.

mod baseline;
mod bench;
mod child;
mod contender;
mod cores;
mod peers;
mod race;
mod report;
mod stopwatch;
mod sweep;
mod target;
mod workloads;

pub use baseline::Baseline;
pub use bench::{Bench, Effort};
pub use contender::Contender;
pub use cores::ExcludedCores;
pub use race::{Race, WARM_UP};
pub use report::Report;
pub use workloads::{WORKLOADS, Workload};

/// Prepares the process; call it first in `main`. It switches volten's disk cache off, except in
/// a child that a workload has spawned, where it does the child's work and exits.
///
/// # Safety
/// It changes the environment, so no other thread may be running.
pub unsafe fn init() {
    workloads::CHILDREN.iter().for_each(child::Child::run_if_spawned);
    // SAFETY: the caller promises that this is the only thread.
    unsafe { std::env::set_var("VOLTEN_CACHE", "off") };
}
