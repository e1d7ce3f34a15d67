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
    println!(
        "{}\noperations  seconds  device KiB  staging and pinned KiB  resident KiB",
        gpu.device()
    );

    let (steps, mut rows) = (operations.div_ceil(threads * ROUNDS), Vec::new());
    for round in 1..=ROUNDS {
        run_together(&mut programs, steps)?;
        let stats = gpu.stats();
        ensure!(stats.validation_errors == 0, "the validation layer complained");
        let row = [
            stats.bytes_reserved >> 10,
            (stats.bytes_staging + stats.bytes_pinned) >> 10,
            resident(),
        ];
        let (done, seconds) = (round * steps * threads, start.elapsed().as_secs_f64());
        println!("{done:>10}  {seconds:>7.1}  {:>10}  {:>22}  {:>12}", row[0], row[1], row[2]);
        rows.push(row);
    }
    // What a program holds varies by some long buffers.
    let slack = threads * (4 << 10) + (16 << 10);
    for (column, name) in ["device", "staging", "resident"].into_iter().enumerate() {
        let most = |rows: &[[u64; 3]]| rows.iter().map(|row| row[column]).max().unwrap_or(0);
        let (early, late) = (most(&rows[..5]), most(&rows[5..]));
        ensure!(late <= early + slack, "{name} memory grew from {early} to {late} KiB");
    }

    drop(programs);
    drop(world);
    gpu.trim()?;
    let stats = gpu.stats();
    let left = stats.bytes_reserved + stats.bytes_staging + stats.bytes_pinned;
    ensure!(left == 0, "something is left when all has been dropped: {stats:?}");
    println!("every result was right, and memory stayed flat");
    Ok(())
}

/// The process's resident memory in KiB, or 0 where the system does not say.
fn resident() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    line.and_then(|line| line.split_whitespace().next()?.parse().ok()).unwrap_or(0)
}
