//! `cargo xtask figures`: turns the benchmark's JSON into the manual's table and the README's table and chart.

mod chart;
mod headlines;
mod peer;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::workspace::Workspace;

const RESULTS: &str = "benches/results.json";
const MARKS: [&str; 2] =
    ["<!-- `cargo xtask figures` writes this table. -->\n", "<!-- End of the table. -->"];

pub(crate) fn write(workspace: &Workspace) -> Result<()> {
    files(workspace)?.into_iter().try_for_each(|(path, text)| Ok(fs::write(path, text)?))
}

pub(crate) fn check(workspace: &Workspace) -> Result<()> {
    for (path, text) in files(workspace)? {
        let is_current = fs::read_to_string(&path).is_ok_and(|old| old == text);
        ensure!(is_current, "{} differs from {RESULTS}; run `cargo xtask figures`", path.display());
    }
    Ok(())
}

fn files(workspace: &Workspace) -> Result<[(PathBuf, String); 3]> {
    let results =
        fs::read(workspace.root.join(RESULTS)).with_context(|| format!("cannot read {RESULTS}"))?;
    let results: Value = serde_json::from_slice(&results)?;
    ensure!(
        list(&results["caveats"]).is_empty(),
        "{RESULTS} is no full run: {}",
        results["caveats"]
    );
    let page = |name: &str, table: String| -> Result<_> {
        let (path, old) =
            (workspace.root.join(name), fs::read_to_string(workspace.root.join(name))?);
        let parts = old
            .split_once(MARKS[0])
            .and_then(|(before, rest)| Some((before, rest.split_once(MARKS[1])?.1)));
        let (before, after) =
            parts.with_context(|| format!("{name} has lost the marks around its table"))?;
        Ok((path, [before, MARKS[0], &table, MARKS[1], after].concat()))
    };
    Ok([
        page("docs/performance.md", table(&results)?)?,
        page("README.md", headlines::table(&results)?)?,
        (workspace.root.join("docs/speed.svg"), chart::draw(&results)?),
    ])
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

fn table(results: &Value) -> Result<String> {
    let mut table =
        format!("\n{}, driver {}.\n\n", text(&results["device"]), text(&results["driver"]));
    table += "| Workload | Work | Medians | Result | Target | |\n|---|---|---|---|---|---|\n";
    for workload in list(&results["workloads"]) {
        let name = text(&workload["name"]);
        ensure!(workload["error"].is_null(), "`{name}` failed: {}", workload["error"]);
        let contenders = list(&workload["contenders"]).iter().filter(|it| it["name"] != "control");
        let times: Vec<_> = contenders
            .map(|it| format!("{}: {}", text(&it["name"]), time(number(&it["seconds"]))))
            .collect();
        let each = |cell: &dyn Fn(&Value) -> String| {
            list(&workload["targets"]).iter().map(cell).collect::<Vec<_>>().join("<br>")
        };
        let values = each(&|it| format!("{}: {}", text(&it["what"]), short(number(&it["value"]))));
        let targets = each(&|it| text(&it["target"]).into());
        let verdicts = each(&|it| if it["met"] == true { "met" } else { "**missed**" }.into());
        let noise = if workload["control"]["met"] == true { "" } else { " (noisy)" };
        let (work, times) = (text(&workload["work"]), times.join("<br>"));
        table += &format!(
            "| `{name}` | {work} | {times} | {values} | {targets} | {verdicts}{noise} |\n"
        );
    }
    Ok(table + "\n")
}

/// Three digits, or a whole number as it is.
fn short(value: f64) -> String {
    let decimals = if value.fract() == 0.0 { 0.0 } else { 2.0 - value.log10().floor() };
    format!("{value:.0$}", decimals.clamp(0.0, 3.0) as usize)
}

fn time(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (scale, unit) =
        units.into_iter().find(|&(scale, _)| seconds >= scale).unwrap_or((1e-9, "ns"));
    format!("{}&nbsp;{unit}", short(seconds / scale))
}
