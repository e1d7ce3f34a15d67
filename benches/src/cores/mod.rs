//! Keeps the process off the cores that take the GPU's interrupts, where a fence takes longer.
//!
//! A driver has several interrupt lines, most of them idle, and counts since boot say only where a
//! line used to point. So the cores are those whose counts rise while the device works.

#[cfg(target_os = "linux")]
mod affinity;
#[cfg(target_os = "linux")]
mod interrupts;

use std::fmt;

use anyhow::Result;

use crate::bench::Bench;

/// The cores that the process keeps off, or why there are none.
#[derive(Debug)]
pub struct ExcludedCores(Result<Vec<usize>>);

impl ExcludedCores {
    /// Finds the cores that take the interrupts of `bench`'s device, and moves every thread off
    /// them. Later threads and child processes inherit that.
    pub fn apply(bench: &Bench) -> Self {
        Self(exclude(bench))
    }

    pub(crate) fn cores(&self) -> &[usize] {
        self.0.as_deref().unwrap_or_default()
    }
}

impl fmt::Display for ExcludedCores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Ok(cores) => write!(f, "Excluded cores, which take the GPU's interrupts: {cores:?}"),
            Err(reason) => write!(f, "No core is excluded: {reason:#}"),
        }
    }
}

#[cfg(target_os = "linux")]
fn exclude(bench: &Bench) -> Result<Vec<usize>> {
    use self::interrupts::Counts;

    // These wait in every way that the workloads do, on volten's queue and on each peer's.
    let mut round_trips = crate::workloads::dispatch::round_trip(bench)?;
    let before = Counts::read()?;
    for contender in round_trips.contenders_mut() {
        (0..100).try_for_each(|_| contender.time().map(drop))?;
    }
    let cores = Counts::read()?.busy_since(&before);
    anyhow::ensure!(!cores.is_empty(), "no GPU interrupt was counted while the device worked");
    affinity::exclude(&cores)?;
    Ok(cores)
}

#[cfg(not(target_os = "linux"))]
fn exclude(_: &Bench) -> Result<Vec<usize>> {
    anyhow::bail!("only Linux shows which core takes an interrupt")
}
