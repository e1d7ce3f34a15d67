//! Collects the outcome of each workload, failed or not, and shows them as a table or as JSON.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow};
use serde_json::{Value, json};
use volten::DeviceInfo;

use crate::cores::ExcludedCores;
use crate::race::{Outcome, Timing};
use crate::target::Verdict;
use crate::{Bench, Effort, Workload};

/// The results of a run. It displays as a table.
#[derive(Debug)]
pub struct Report {
    device: DeviceInfo,
    excluded: ExcludedCores,
    /// How the names of the peers that are left out start.
    without: Vec<String>,
    /// Reasons why the figures are not comparable with the targets.
    caveats: Vec<String>,
    outcomes: Vec<(&'static str, Result<Outcome>)>,
}

impl Report {
    /// An empty report on `bench`'s device. It leaves out each peer whose name starts with one of
    /// `without`.
    pub fn new(bench: &Bench, excluded: ExcludedCores, without: Vec<String>) -> Self {
        let mut caveats: Vec<_> = without.iter().map(|peer| format!("without {peer}")).collect();
        if bench.effort == Effort::Quick {
            caveats.push("a quick run, with small buffers and few rounds".into());
        }
        if cfg!(debug_assertions) {
            caveats.push("a debug build".into());
        }
        for name in ["VOLTEN_VALIDATION", "VOLTEN_FALLBACKS", "VK_INSTANCE_LAYERS"] {
            caveats.extend(std::env::var(name).map(|value| format!("{name}={value}")));
        }
        Self {
            device: bench.gpu.device().clone(),
            excluded,
            without,
            caveats,
            outcomes: Vec::new(),
        }
    }

    /// Runs `workload` and adds its outcome, or its error.
    pub fn run(&mut self, workload: &Workload, bench: &Bench) {
        let run = || workload.set_up(bench)?.without(&self.without).run(bench.effort);
        // wgpu reports its errors by panicking.
        let outcome = catch_unwind(AssertUnwindSafe(run))
            .unwrap_or_else(|_| Err(anyhow!("it panicked; the message is on standard error")));
        self.outcomes.push((workload.name(), outcome));
    }

    /// Whether any workload gave an error or a wrong result.
    pub fn failed(&self) -> bool {
        self.outcomes.iter().any(|(_, outcome)| outcome.is_err())
    }

    /// The table's contents, with times in seconds.
    pub fn to_json(&self) -> Value {
        let workloads = self.outcomes.iter().map(|(name, outcome)| match outcome {
            Ok(outcome) => json!({
                "name": name,
                "work": outcome.work,
                "bytes": outcome.bytes,
                "rounds": outcome.rounds,
                "contenders": outcome.timings.iter().map(timing_json).collect::<Value>(),
                "control": verdict_json(&outcome.control),
                "targets": outcome.verdicts.iter().map(verdict_json).collect::<Value>(),
                "cases": outcome.cases.iter().map(case_line).collect::<Value>(),
            }),
            Err(error) => json!({ "name": name, "error": format!("{error:#}") }),
        });
        json!({
            "device": self.device.name,
            "driver": self.device.driver,
            "excluded_cores": self.excluded.cores(),
            "caveats": self.caveats,
            "workloads": workloads.collect::<Value>(),
        })
    }
}

/// A case of a sweep, with each contender's time.
fn case_line(case: &Outcome) -> String {
    let timings = &case.timings[..case.timings.len() - 1];
    let times: Vec<_> =
        timings.iter().map(|it| format!("{} {}", it.name, time(it.seconds))).collect();
    format!("{}: {}", case.work, times.join(", "))
}

fn timing_json(timing: &Timing) -> Value {
    json!({
        "name": timing.name,
        "seconds": timing.seconds,
        "spread": timing.spread,
        "part": timing.part.map(|(name, seconds)| json!({ "name": name, "seconds": seconds })),
        "allocations_per_run": timing.allocations,
    })
}

fn verdict_json(verdict: &Verdict) -> Value {
    json!({
        "what": verdict.what,
        "value": verdict.value,
        "target": verdict.bound.to_string(),
        "met": verdict.met(),
    })
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Device: {}", self.device)?;
        writeln!(f, "{}", self.excluded)?;
        for caveat in &self.caveats {
            writeln!(f, "Caveat: {caveat}")?;
        }
        writeln!(f, "Targets are set for an H100. Spread is the interquartile range over rounds.")?;
        writeln!(f, "Ratio is a time over the first contender's; the control repeats that one.\n")?;
        line(f, ["", "median", "spread", "ratio", "target", ""])?;
        for (name, outcome) in &self.outcomes {
            match outcome {
                Ok(outcome) => {
                    writeln!(f, "{name}: {}", outcome.work)?;
                    lines(f, outcome)?;
                }
                Err(error) => writeln!(f, "{name}: FAILED: {error:#}")?,
            }
        }
        let outcomes = self.outcomes.iter().filter_map(|(_, outcome)| outcome.as_ref().ok());
        let verdicts = outcomes.clone().flat_map(|outcome| &outcome.verdicts);
        writeln!(
            f,
            "\nTargets met: {} of {}. Noisy controls: {}. Failed workloads: {}.",
            verdicts.clone().filter(|verdict| verdict.met()).count(),
            verdicts.count(),
            outcomes.clone().filter(|outcome| !outcome.control.met()).count(),
            self.outcomes.len() - outcomes.count(),
        )
    }
}

fn lines(f: &mut fmt::Formatter<'_>, outcome: &Outcome) -> fmt::Result {
    for (place, timing) in outcome.timings.iter().enumerate() {
        let (mut target, mut remarks) = (String::new(), Vec::new());
        if place + 1 == outcome.timings.len() {
            target = outcome.control.bound.to_string();
            let word = if outcome.control.met() { "steady" } else { "NOISY" };
            remarks.push(format!("{word}, rounds: {}", outcome.rounds));
        } else {
            remarks.extend(outcome.bytes.map(|bytes| rate(bytes as f64 / timing.seconds)));
            remarks.extend(timing.part.map(|(name, seconds)| format!("{} {name}", time(seconds))));
        }
        let spread =
            if outcome.rounds > 1 { format!("{:.0}%", timing.spread * 100.0) } else { "-".into() };
        let ratio = format!("{:.2}", timing.seconds / outcome.timings[0].seconds);
        let remarks = remarks.join(", ");
        line(f, [timing.name, &time(timing.seconds), &spread, &ratio, &target, &remarks])?;
    }
    outcome.cases.iter().try_for_each(|case| writeln!(f, "    {}", case_line(case)))?;
    for verdict in &outcome.verdicts {
        let decimals = if verdict.value.fract() == 0.0 { 0 } else { 3 };
        let value = format!("{:.decimals$}", verdict.value);
        let word = if verdict.met() { "met" } else { "MISSED" };
        line(
            f,
            [&format!("→ {}", verdict.what), "", "", &value, &verdict.bound.to_string(), word],
        )?;
    }
    Ok(())
}

fn line(f: &mut fmt::Formatter<'_>, cells: [&str; 6]) -> fmt::Result {
    let [name, median, spread, ratio, target, remark] = cells;
    let text = format!("  {name:<26}{median:>10}{spread:>8}{ratio:>8}{target:>9}  {remark}");
    writeln!(f, "{}", text.trim_end())
}

pub(crate) fn time(seconds: f64) -> String {
    match seconds {
        ..1e-6 => format!("{:.0} ns", seconds * 1e9),
        ..1e-3 => format!("{:.2} µs", seconds * 1e6),
        _ => format!("{:.2} ms", seconds * 1e3),
    }
}

fn rate(bytes_a_second: f64) -> String {
    match bytes_a_second {
        ..1e11 => format!("{:.2} GB/s", bytes_a_second / 1e9),
        _ => format!("{:.3} TB/s", bytes_a_second / 1e12),
    }
}
