//! `volten-soak`: the model-based test, for long, with an eye on memory.

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use volten::Gpu;
use volten_tests::model::{World, run_together};

const ROUNDS: u64 = 10;

/// Runs random programs against a CPU model. It fails on a wrong result, a validation message, or
/// memory that keeps growing.
#[derive(Parser)]
#[command(bin_name = "cargo xtask soak")]
struct Options {
    /// How many operations to run in all
    #[arg(default_value_t = 1_000_000)]
    operations: u64,
    /// How many threads share them, and one `Gpu`
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u64).range(1..=256))]
    threads: u64,
    /// The first thread's seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn main() -> Result<()> {
    let Options { operations, threads, seed } = Options::parse();
    let (gpu, start) = (Gpu::new()?, Instant::now());
    let world = World::new(&gpu)?;
    let programs = (0..threads).map(|thread| world.program(seed.wrapping_add(thread)));
    let mut programs = programs.collect::<Result<Vec<_>>>()?;
    println!("{}\nMemory is in KiB.", gpu.device());
    println!("operations  seconds   device  staging  heap in use  heap kept free  resident");

    let (steps, mut samples) = (operations.div_ceil(threads * ROUNDS), Vec::new());
    for round in 1..=ROUNDS {
        run_together(&mut programs, steps)?;
        ensure!(gpu.stats().validation_errors == 0, "the validation layer complained");
        let sample @ Sample { device, staging, heap: Heap { used, free }, resident } =
            Sample::of(&gpu);
        let (done, seconds) = (round * steps * threads, start.elapsed().as_secs_f64());
        println!(
            "{done:>10}  {seconds:>7.1}  {device:>7}  {staging:>7}  {used:>11}  {free:>14}  {resident:>8}"
        );
        samples.push(sample);
    }
    // What a program holds varies by some long buffers.
    let slack = threads * (4 << 10) + (16 << 10);
    let (early, late) = samples.split_at(samples.len() / 2);
    let check = |name: &str, figure: fn(&Sample) -> u64| {
        let [early, late] = [early, late].map(|half| half.iter().map(figure).max().unwrap_or(0));
        ensure!(late <= early + slack, "{name} memory grew from {early} to {late} KiB");
        Ok(())
    };
    check("device", |it| it.device)?;
    check("staging", |it| it.staging)?;
    check("heap", |it| it.heap.used)?;
    check("resident", |it| it.resident)?;

    drop(programs);
    drop(world);
    gpu.trim()?;
    let stats = gpu.stats();
    let left = stats.bytes_reserved + stats.bytes_staging + stats.bytes_pinned;
    ensure!(left == 0, "something is left when all has been dropped: {stats:?}");
    println!("every result was right, and memory stayed flat");
    Ok(())
}

/// Memory at one moment, in KiB.
#[derive(Clone, Copy)]
struct Sample {
    device: u64,
    /// With pinned memory.
    staging: u64,
    heap: Heap,
    resident: u64,
}

impl Sample {
    fn of(gpu: &Gpu) -> Self {
        let stats = gpu.stats();
        Self {
            device: stats.bytes_reserved >> 10,
            staging: (stats.bytes_staging + stats.bytes_pinned) >> 10,
            heap: Heap::now(),
            resident: resident(),
        }
    }
}

/// What `malloc` holds for Rust and for the driver, or zeros where the C library does not say.
#[derive(Clone, Copy, Default)]
struct Heap {
    used: u64,
    /// Freed, but not given back to the system.
    free: u64,
}

impl Heap {
    fn now() -> Self {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        {
            // SAFETY: it takes nothing, and locks each arena while it counts.
            let info = unsafe { libc::mallinfo2() };
            Self {
                used: (info.uordblks + info.hblkhd) as u64 >> 10,
                free: info.fordblks as u64 >> 10,
            }
        }
        #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
        Self::default()
    }
}

/// The process's resident memory in KiB, or 0 where the system does not say.
fn resident() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    line.and_then(|line| line.split_whitespace().next()?.parse().ok()).unwrap_or(0)
}
