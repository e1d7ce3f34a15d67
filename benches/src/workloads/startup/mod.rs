//! Start-up with volten's disk cache empty and filled.
//!
//! Each run is a child process that opens the device, builds a few kernels from WGSL, runs each
//! once and reads the results. The driver's own shader cache is off, or it would hide volten's.

mod kernels;

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use volten::{Gpu, Kernel, args};

use self::kernels::KERNELS;
use super::{SMALL, random};
use crate::child::Child;
use crate::contender::{POISON, compare};
use crate::stopwatch::Sample;
use crate::{Bench, Contender, Race};

pub(super) const CHILD: Child = Child { name: "startup", part: "without Gpu::new", work: child };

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
    CHILD.spawn(|command| without_driver_cache(command.env("VOLTEN_CACHE", cache)))
}

pub(super) fn without_driver_cache(command: &mut Command) -> &mut Command {
    command.env("__GL_SHADER_DISK_CACHE", "0").env("MESA_SHADER_CACHE_DISABLE", "true")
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
