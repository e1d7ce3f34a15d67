//! `volten-bench`: runs the workloads and prints one table.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use volten_benches::{Bench, Effort, Report, WORKLOADS, Workload};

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
}

fn workload_names() -> PossibleValuesParser {
    PossibleValuesParser::new(WORKLOADS.iter().map(Workload::name))
}

impl Options {
    fn selects(&self, workload: &Workload) -> bool {
        let family = workload.name().split('/').next();
        let named = |name: &String| name == workload.name() || Some(name.as_str()) == family;
        self.workloads.is_empty() || self.workloads.iter().any(named)
    }
}

fn main() -> Result<ExitCode> {
    // SAFETY: no other thread has been started.
    unsafe { volten_benches::init() };
    let options = Options::parse();
    let bench = Bench::new(if options.quick { Effort::Quick } else { Effort::Full })?;

    let mut report = Report::new(&bench);
    for workload in WORKLOADS.iter().filter(|workload| options.selects(workload)) {
        eprintln!("running {}", workload.name());
        report.run(workload, &bench);
        // After each, so that a run that is cut short keeps what it has measured.
        if let Some(Some(file)) = &options.json {
            std::fs::write(file, format!("{:#}\n", report.to_json()))
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
    }

    match &options.json {
        None | Some(Some(_)) => print!("{report}"),
        Some(None) => {
            eprint!("{report}");
            println!("{:#}", report.to_json());
        }
    }
    Ok(if report.failed() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
