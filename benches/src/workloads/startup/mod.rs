//! Start-up with volten's disk cache empty and filled.
//!
//! Each run is a child process that opens the device, builds a few kernels from WGSL, runs each
//! once and reads the results. The driver's own shader cache is off, or it would hide volten's.

mod kernels;

use std::path::Path;
use std::process::{self, Command};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use volten::{Gpu, Kernel, args};

use self::kernels::KERNELS;
use super::{SMALL, random};
use crate::contender::{POISON, compare};
use crate::stopwatch::Sample;
use crate::{Bench, Contender, Race};

/// Set in a child.
const CHILD: &str = "VOLTEN_BENCH_STARTUP_CHILD";

pub(super) fn startup(_: &Bench) -> Result<Race<'_>> {
    // The check, which comes before any timed run, fills this one.
    let filled = private_folder()?;
    let warm = Contender::self_checking("warm cache", move || {
        let sample = spawn(filled.path())?;
        ensure!(filled.path().read_dir()?.next().is_some(), "volten left its cache empty");
        Ok(sample)
    });
    let cold = Contender::self_checking("cold cache", || spawn(private_folder()?.path()));
    let work =
        format!("a new process opens the device, builds {} kernels and runs them", KERNELS.len());
    Ok(Race::new(work, [warm, cold], []).slow())
}

/// volten ignores a cache that others can write to.
fn private_folder() -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    Ok(builder.prefix("volten-bench").tempdir()?)
}

fn spawn(cache: &Path) -> Result<Sample> {
    let output = Command::new(std::env::current_exe()?)
        .env(CHILD, "1")
        .env("VOLTEN_CACHE", cache)
        .env("__GL_SHADER_DISK_CACHE", "0")
        .env("MESA_SHADER_CACHE_DISABLE", "true")
        .output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "the child ended with {}: {}", output.status, errors.trim());
    // A layer or a driver may print before it.
    let line = str::from_utf8(&output.stdout)?.lines().last().context("the child said nothing")?;
    let [time, kernels] = serde_json::from_str::<[f64; 2]>(line)?.map(Duration::from_secs_f64);
    Ok(Sample { time, part: Some(("without Gpu::new", kernels)), allocations: 0 })
}

/// In a child, does the work, prints its times and exits.
pub(crate) fn run_if_child() {
    if std::env::var_os(CHILD).is_none() {
        return;
    }
    match child() {
        Ok(times) => println!("{:?}", times.map(|time| time.as_secs_f64())),
        Err(error) => {
            eprintln!("{error:#}");
            process::exit(1);
        }
    }
    process::exit(0);
}

/// The time to the last result, with and without `Gpu::new`.
fn child() -> Result<[Duration; 2]> {
    let words = random(SMALL);
    let start = Instant::now();
    let gpu = Gpu::new()?;
    let opened = Instant::now();
    let input = gpu.upload(&words)?;
    let mut results = Vec::new();
    for kernel in KERNELS {
        let built = Kernel::wgsl(&kernel.wgsl())?;
        let mut output = gpu.upload(&[POISON; SMALL])?;
        gpu.run(&built, args! { input: &input, output: &mut output }.threads(SMALL))?;
        results.push(output.read()?);
    }
    let times = [start.elapsed(), opened.elapsed()];

    for (kernel, result) in KERNELS.iter().zip(results) {
        compare(&result, &(kernel.cpu)(&words)).context(kernel.name)?;
    }
    Ok(times)
}
