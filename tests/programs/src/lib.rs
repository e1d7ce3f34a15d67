//! Random Rust kernels, which the build script writes, must give the same on a device as on the
//! CPU. `VOLTEN_TEST_PROGRAMS=FIRST,COUNT` chooses their seeds.
#![cfg(test)]

mod common;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Context, Result, anyhow, ensure};
use volten::{Buffer, Feature, Gpu, Kernel};
use volten_tests::{gpu, gpu_with, spirv_val};

const THREADS: usize = 64;
const EDGES: [u32; 12] =
    [0, 1, 31, 32, 0x7f, 0x80, 0xff, 0x8000, 0xffff, 0x7fff_ffff, 0x8000_0000, u32::MAX];

type Words = [u32; 4];
type Call = fn(&Gpu, u32, &Buffer<Words>, &Buffer<u32>) -> volten::Result<Buffer<Words>>;

struct Program {
    seed: u64,
    features: &'static [Feature],
    cpu: fn(u32, Words, &[u32]) -> Words,
    kernel: fn() -> volten::Result<Kernel>,
    call: Call,
}

macro_rules! program {
    ($seed:literal, $module:ident) => {
        Program {
            seed: $seed,
            features: $module::FEATURES,
            cpu: $module::program,
            kernel: $module::program::kernel,
            call: |gpu, k, inputs, table| $module::program::call(gpu, k, inputs, table),
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/programs.rs"));

#[test]
fn random_rust_agrees_with_the_cpu() {
    let (plain, checked) = (gpu(), gpu_with(|builder| builder.checked(true)));
    let programs: Vec<_> = PROGRAMS.iter().filter(|it| plain.supports(it.features)).collect();
    // A checked `Gpu` reports to whichever thread reads next, so they take turns.
    let (checked, next) = (Mutex::new(checked), AtomicUsize::new(0));
    let failures = Mutex::new(Vec::new());
    let check = |program: &Program| -> Result<()> {
        let bytes = (program.kernel)()?.to_bytes();
        spirv_val(&volten_compiler::Program::from_bytes(&bytes)?)?;
        compare(&plain, program)?;
        // Odd seeds use more than 32-bit types, so this takes as many of them as of even ones.
        if matches!(program.seed % 8, 0 | 5) {
            let gpu = checked.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
            compare(&gpu, program).context("in checked mode")?;
        }
        Ok(())
    };
    let work = || {
        while let Some(program) = programs.get(next.fetch_add(1, Ordering::Relaxed)) {
            let outcome = catch_unwind(AssertUnwindSafe(|| check(program)));
            if let Err(error) = outcome.unwrap_or_else(|_| Err(anyhow!("it panicked"))) {
                let failure = format!("seed {}: {error:#}", program.seed);
                eprintln!("{failure}");
                failures.lock().unwrap().push((program.seed, failure));
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });
    let mut failures = failures.into_inner().unwrap();
    failures.sort();
    let lines: Vec<_> = failures.into_iter().map(|(_, failure)| failure).collect();
    let (failed, total, folder) = (lines.len(), programs.len(), env!("OUT_DIR"));
    assert!(failed == 0, "{failed} of {total} in {folder}/programs.rs:\n{}", lines.join("\n"));
}

fn compare(gpu: &Gpu, program: &Program) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(program.seed);
    let mut word = || match rng.u32(..4) {
        0 => EDGES[rng.u32(..EDGES.len() as u32) as usize],
        1 => rng.i32(-4..9) as u32,
        _ => rng.u32(..),
    };
    let (k, table) = (word(), [(); 16].map(|()| word()));
    let inputs = [(); THREADS].map(|()| [(); 4].map(|()| word()));
    let outputs = (program.call)(gpu, k, &gpu.upload(&inputs)?, &gpu.upload(&table)?)?.read()?;
    ensure!(outputs.len() == THREADS, "there are {} results", outputs.len());
    for (input, got) in inputs.into_iter().zip(outputs) {
        let right = (program.cpu)(k, input, &table);
        ensure!(got == right, "got {got:?}, not {right:?}, from {k}, {input:?} and {table:?}");
    }
    Ok(())
}
