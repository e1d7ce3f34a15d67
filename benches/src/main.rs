//! `volten-bench`: runs the workloads and prints one table.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use volten_benches::{Baseline, Bench, Effort, ExcludedCores, Report, WORKLOADS, Workload};

/// Times volten beside hand-written ash and wgpu, on the device that volten picks (VOLTEN_DEVICE
/// chooses another). A wrong result or an error fails the run; a missed target does not.
#[derive(Parser)]
#[command(name = "volten-bench")]
struct Options {
    /// The workloads to run [default: all]. A name also selects its variants, NAME/...
    #[arg(value_name = "WORKLOAD", value_parser = workload_names())]
    workloads: Vec<String>,
    /// Use small buffers and few rounds: a check that everything works, not a measurement
    #[arg(long)]
    quick: bool,
    /// Also write the results as JSON, to FILE or else to standard output in the table's place
    #[arg(long, value_name = "FILE")]
    json: Option<Option<PathBuf>>,
    /// Compare with the JSON of an earlier run, and flag what is over 5% slower
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Save time by not checking or timing the peers whose names start with PEER, such as wgpu
    #[arg(long, value_name = "PEER")]
    without: Vec<String>,
}

fn workload_names() -> PossibleValuesParser {
    let names = WORKLOADS.iter().flat_map(|workload| [workload.family(), workload.name()]);
    PossibleValuesParser::new(names.collect::<BTreeSet<_>>())
}

impl Options {
    fn selects(&self, workload: &Workload) -> bool {
        let named = |name: &String| name == workload.name() || name == workload.family();
        self.workloads.is_empty() || self.workloads.iter().any(named)
    }
}

fn main() -> Result<ExitCode> {
    // SAFETY: no other thread has been started.
    unsafe { volten_benches::init() };
    let options = Options::parse();
    // Before the run, which may overwrite the same file.
    let baseline = options.baseline.as_deref().map(Baseline::read).transpose()?;
    let bench = Bench::new(if options.quick { Effort::Quick } else { Effort::Full })?;

    let mut report = Report::new(&bench, ExcludedCores::apply(&bench), options.without.clone());
    for workload in WORKLOADS.iter().filter(|workload| options.selects(workload)) {
        eprint!("running {}", workload.name());
        let start = Instant::now();
        report.run(workload, &bench);
        eprintln!(": {:.1} s", start.elapsed().as_secs_f64());
        // After each, so that a run that is cut short keeps what it has measured.
        if let Some(Some(file)) = &options.json {
            std::fs::write(file, format!("{:#}\n", report.to_json()))
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
    }

    let (json, mut tables) = (report.to_json(), report.to_string());
    if let Some(baseline) = baseline {
        tables += &format!("\n{}", baseline.compare(&json));
    }
    match &options.json {
        None | Some(Some(_)) => print!("{tables}"),
        Some(None) => {
            eprint!("{tables}");
            println!("{json:#}");
        }
    }
    Ok(if report.failed() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
