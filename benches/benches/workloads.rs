//! The workloads under criterion, which tracks each contender's time from one run to the next.
//! For ratios between contenders use `volten-bench`, which interleaves them.

use std::time::Duration;

use anyhow::Result;
use criterion::{Criterion, SamplingMode};
use volten_benches::{Bench, Effort, ExcludedCores, WARM_UP, WORKLOADS};

fn main() -> Result<()> {
    // SAFETY: no other thread has been started.
    unsafe { volten_benches::init() };
    // Cargo passes `--bench` to measure; `cargo test` only wants to see each benchmark run.
    let measuring = std::env::args().any(|argument| argument == "--bench");
    let bench = Bench::new(if measuring { Effort::Full } else { Effort::Quick })?;
    eprintln!("{}", ExcludedCores::apply(&bench));
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(WARM_UP)
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();

    for workload in WORKLOADS {
        let mut race = workload.set_up(&bench)?;
        let mut group = criterion.benchmark_group(workload.name());
        group.sampling_mode(SamplingMode::Flat);
        for contender in race.contenders_mut() {
            // Criterion calls this only if its filter matches, and then many times.
            let mut checked = false;
            group.bench_function(contender.name(), |bencher| {
                if !std::mem::replace(&mut checked, true) {
                    contender.check().expect("the output should match the CPU's");
                }
                bencher.iter_custom(|runs| {
                    (0..runs).map(|_| contender.time().expect("the contender should run")).sum()
                });
            });
        }
        group.finish();
    }
    criterion.final_summary();
    Ok(())
}
