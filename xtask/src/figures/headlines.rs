//! The README's table: for each kind of work, volten's mean speed beside its peer, and its worst.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{list, number, speed, text};

/// The work, its peer, how that one's names start, and the workloads or their families.
const ROWS: [(&str, &str, &str, &[&str]); 7] = [
    (
        "Whole jobs, as plain calls in a plan",
        "CUDA graphs, hand-fused CUDA and CUB",
        "cu",
        &["cg", "map_sum", "group_by", "replay"],
    ),
    ("Plain kernels", "The same code in CUDA", "cu", &["user"]),
    (
        "Reduce, scan, select and sort",
        "CUB",
        "cu",
        &["reduce", "scan", "select", "sort", "sort_pairs", "filter"],
    ),
    ("`f32` products of 100 random shapes", "cuBLAS", "cu", &["sgemm/sweep"]),
    ("`f16` products of 100 random shapes", "cuBLAS", "cu", &["hgemm/sweep"]),
    ("Fourier transforms of 100 random sizes", "cuFFT", "cu", &["fft/sweep"]),
    (
        "Dispatches and transfers",
        "wgpu, as a user would first write it",
        "wgpu",
        &["record", "chain", "independent", "round_trip", "small_io", "add", "upload", "download"],
    ),
];

pub(super) fn table(results: &Value) -> Result<String> {
    let mut table = format!(
        "\n| On an {} | Beside | Speed, as a geometric mean | At worst |\n|---|---|---|---|\n",
        text(&results["device"])
    );
    for (work, peer, prefix, families) in ROWS {
        let (mut logarithms, mut all) = (Vec::new(), Vec::new());
        for family in families {
            let is_of = |it: &&Value| {
                text(&it["name"])
                    .strip_prefix(family)
                    .is_some_and(|it| it.is_empty() || it.starts_with('/'))
            };
            let before = all.len();
            for workload in list(&results["workloads"]).iter().filter(is_of) {
                let Some(speed) = speed(workload, prefix) else { continue };
                logarithms.push(speed.ln());
                all.push(
                    worst_case(workload)
                        .unwrap_or((speed, format!("`{}`", text(&workload["name"])))),
                );
            }
            ensure!(all.len() > before, "`{family}` was not measured beside {peer}");
        }
        let (least, name) = all.iter().min_by(|a, b| a.0.total_cmp(&b.0)).context(work)?;
        let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
        table += &format!("| {work} | {peer} | {mean:.2}× | {least:.2}×, for {name} |\n");
    }
    Ok(table + "\n")
}

/// That of a sweep, with its name.
fn worst_case(workload: &Value) -> Option<(f64, String)> {
    let named = |it: &Value| {
        Some((number(&it["value"]), text(&it["what"]).strip_prefix("the worst, ")?.to_owned()))
    };
    list(&workload["targets"]).iter().find_map(named)
}
