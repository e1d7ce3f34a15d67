//! Work that is timed in a process of its own, since only its first time counts.

use std::process::{self, Command};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::stopwatch::Sample;

/// Holds the name of a child's work.
const CHILD: &str = "VOLTEN_BENCH_CHILD";

/// Work that checks its own result.
pub(crate) struct Child {
    pub name: &'static str,
    /// The name of a part of the work.
    pub part: &'static str,
    /// Returns the time of the whole, and of that part.
    pub work: fn() -> Result<[Duration; 2]>,
}

impl Child {
    /// Does the work in a new process, which `prepare` can set up.
    pub(crate) fn spawn(
        &self,
        prepare: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<Sample> {
        let output =
            prepare(Command::new(std::env::current_exe()?).env(CHILD, self.name)).output()?;
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "the child ended with {}: {}",
            output.status,
            errors.trim()
        );
        // A layer or a driver may print before it.
        let line =
            str::from_utf8(&output.stdout)?.lines().last().context("the child said nothing")?;
        let [time, part] = serde_json::from_str::<[f64; 2]>(line)?.map(Duration::from_secs_f64);
        Ok(Sample { time, part: Some((self.part, part)), allocations: 0 })
    }

    /// In that process, does the work, prints its times and exits.
    pub(crate) fn run_if_spawned(&self) {
        if std::env::var_os(CHILD).is_none_or(|name| name != self.name) {
            return;
        }
        match (self.work)() {
            Ok(times) => println!("{:?}", times.map(|time| time.as_secs_f64())),
            Err(error) => {
                eprintln!("{error:#}");
                process::exit(1);
            }
        }
        process::exit(0);
    }
}
