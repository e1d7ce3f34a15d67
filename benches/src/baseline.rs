//! Compares a run with an earlier one, both in the form of [`Report::to_json`].
//!
//! A time shows a change on one machine. A ratio to a peer also carries over to another machine of
//! the same kind, so both are shown, and either can flag a workload.
//!
//! [`Report::to_json`]: crate::report::Report::to_json

use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::peers::wgpu::PLAIN;
use crate::race::CONTROL;
use crate::report::time;

/// How much a time or a ratio may grow before it is flagged.
const TOLERANCE: f64 = 0.05;

/// The results of an earlier run.
#[derive(Debug)]
pub struct Baseline(Value);

impl Baseline {
    /// Reads a file that `--json` wrote.
    ///
    /// # Errors
    /// If the file cannot be read, or holds no results.
    pub fn read(file: &Path) -> Result<Self> {
        let parse = || {
            let results: Value = serde_json::from_slice(&fs::read(file)?)?;
            ensure!(results["workloads"].is_array(), "it lists no workloads; --json writes one");
            Ok(Self(results))
        };
        parse().with_context(|| format!("cannot read the baseline {}", file.display()))
    }

    /// A table of each workload in `results`, now and in the baseline.
    pub fn compare<'a>(&'a self, results: &'a Value) -> impl fmt::Display + 'a {
        Comparison { now: results, then: &self.0 }
    }
}

struct Comparison<'a> {
    now: &'a Value,
    then: &'a Value,
}

impl fmt::Display for Comparison<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Baseline: {}, {}", text(&self.then["device"]), text(&self.then["driver"]))?;
        for caveat in list(&self.then["caveats"]) {
            writeln!(f, "Caveat of the baseline: {}", text(caveat))?;
        }
        line(f, ["", "now", "baseline", "change", ""])?;
        let (mut compared, mut slower) = (0, Vec::new());
        for now in list(&self.now["workloads"]) {
            let name = text(&now["name"]);
            let then = match counterpart(now, self.then) {
                Ok(then) => then,
                Err(reason) => {
                    writeln!(f, "{name}: not compared: {reason}")?;
                    continue;
                }
            };
            let noisy = [now, then].iter().any(|run| run["control"]["met"] == false);
            writeln!(f, "{name}{}", if noisy { " (noisy)" } else { "" })?;
            let rows = rows(now, then);
            rows.iter().try_for_each(|row| row.write(f))?;
            compared += 1;
            slower.extend(rows.iter().any(Row::is_slower).then_some(name));
        }
        let (percent, count) = (TOLERANCE * 100.0, slower.len());
        write!(f, "\nOver {percent:.0}% slower than the baseline: {count} of {compared}.")?;
        slower.iter().try_for_each(|name| write!(f, " {name}"))?;
        writeln!(f)
    }
}

/// The same work in `baseline`.
fn counterpart<'a>(workload: &Value, baseline: &'a Value) -> Result<&'a Value> {
    ensure!(workload["error"].is_null(), "it failed");
    let then = named(&baseline["workloads"], &workload["name"]).context("the baseline lacks it")?;
    ensure!(then["error"].is_null(), "it failed in the baseline");
    // What follows a semicolon only names a peer that was not measured.
    let [work, old_work] =
        [workload, then].map(|run| text(&run["work"]).split(';').next().unwrap_or_default());
    ensure!(work == old_work, "the baseline's work is {old_work}");
    Ok(then)
}

/// The first contender's time, and its ratio to each peer that both runs have.
fn rows(now: &Value, then: &Value) -> Vec<Row> {
    let seconds = |name: &Value| {
        let of = |run: &Value| contender(run, name)?["seconds"].as_f64();
        of(now).zip(of(then))
    };
    let own_name = &now["contenders"][0]["name"];
    let Some(own) = seconds(own_name) else { return Vec::new() };
    let peers = list(&now["contenders"]).iter().skip(1).map(|peer| &peer["name"]);
    let ratios = peers.filter(|&name| name != CONTROL).filter_map(|name| {
        let (peer, what) = (seconds(name)?, format!("time ÷ {}", text(name)));
        let show = |ratio| format!("{ratio:.3}");
        Some(Row { what, now: own.0 / peer.0, then: own.1 / peer.1, show })
    });
    let first = Row { what: text(own_name).into(), now: own.0, then: own.1, show: time };
    [first].into_iter().chain(ratios).collect()
}

/// In a run that has no tuned peer beside it, the plain one is named only `wgpu`.
fn contender<'a>(workload: &'a Value, name: &Value) -> Option<&'a Value> {
    let find = |name: &Value| named(&workload["contenders"], name);
    find(name).or_else(|| if name == PLAIN { find(&"wgpu".into()) } else { None })
}

/// A figure of which less is better.
struct Row {
    what: String,
    now: f64,
    then: f64,
    show: fn(f64) -> String,
}

impl Row {
    fn change(&self) -> f64 {
        self.now / self.then - 1.0
    }

    fn is_slower(&self) -> bool {
        self.change() > TOLERANCE
    }

    fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [now, then] = [self.now, self.then].map(self.show);
        let change = format!("{:+.1}%", self.change() * 100.0);
        line(f, [&self.what, &now, &then, &change, if self.is_slower() { "SLOWER" } else { "" }])
    }
}

fn line(f: &mut fmt::Formatter<'_>, [what, now, then, change, remark]: [&str; 5]) -> fmt::Result {
    writeln!(f, "{}", format!("  {what:<28}{now:>11}{then:>11}{change:>9}  {remark}").trim_end())
}

fn named<'a>(entries: &'a Value, name: &Value) -> Option<&'a Value> {
    list(entries).iter().find(|entry| entry["name"] == *name)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::peers::wgpu::TUNED;

    fn workload(name: &str, work: &str, seconds: &[f64]) -> Value {
        let contenders = ["volten", "ash"].iter().zip(seconds);
        let contenders = contenders.map(|(name, it)| json!({ "name": name, "seconds": it }));
        json!({ "name": name, "work": work, "contenders": contenders.collect::<Value>() })
    }

    fn compare(now: &[Value], then: &[Value]) -> String {
        Baseline(json!({ "workloads": then })).compare(&json!({ "workloads": now })).to_string()
    }

    #[test]
    fn a_time_or_a_ratio_that_grows_past_the_tolerance_is_flagged() {
        let now = [
            ("near", [1.04, 2.0]),
            ("time", [1.06, 2.12]),
            ("ratio", [1.0, 1.8]),
            ("fast", [0.5, 2.0]),
        ];
        let table = compare(
            &now.map(|(name, seconds)| workload(name, "", &seconds)),
            &now.map(|(name, _)| workload(name, "", &[1.0, 2.0])),
        );
        assert!(table.ends_with("2 of 4. time ratio\n"), "{table}");
        assert!(table.contains("0.556      0.500   +11.1%  SLOWER"), "{table}");
    }

    #[test]
    fn a_lone_wgpu_peer_is_the_baseline_of_the_plain_one_only() {
        let run = |names: &[&str]| {
            let contenders = names.iter().map(|name| json!({ "name": name, "seconds": 1.0 }));
            [json!({ "name": "chain", "contenders": contenders.collect::<Value>() })]
        };
        let table = compare(&run(&["volten", PLAIN, TUNED]), &run(&["volten", "wgpu"]));
        assert!(table.contains(PLAIN) && !table.contains(TUNED), "{table}");
    }

    #[test]
    fn only_the_same_work_is_compared() {
        let now = [("new", "1 MiB"), ("shrunk", "1 MiB"), ("alone", "8 MiB; ash not measured")];
        let table = compare(
            &now.map(|(name, work)| workload(name, work, &[2.0])),
            &["shrunk", "alone"].map(|name| workload(name, "8 MiB", &[1.0, 1.0])),
        );
        assert!(table.contains("new: not compared: the baseline lacks it"), "{table}");
        assert!(table.contains("shrunk: not compared: the baseline's work is 8 MiB"), "{table}");
        assert!(table.ends_with("1 of 1. alone\n"), "{table}");
    }
}
