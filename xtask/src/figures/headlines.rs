//! The README's table: for each kind of work, volten's mean speed beside its peer, and its worst.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::peer::{Peer, TUNED_WORKLOADS};
use super::{list, number, text};

/// The work, its peer, that one's kind, and the workloads or their families.
const ROWS: [(&str, &str, Peer, &[&str]); 8] = [
    (
        "Whole jobs, as plain calls in a plan",
        "CUDA graphs, hand-fused CUDA and CUB",
        Peer::Cuda,
        &["cg", "map_sum", "group_by", "replay"],
    ),
    ("Plain kernels", "The same code in CUDA", Peer::Cuda, &["user"]),
    (
        "Reduce, scan, select and sort",
        "CUB",
        Peer::Cuda,
        &["reduce", "scan", "select", "sort", "sort_pairs", "filter"],
    ),
    ("`f32` products of 100 random shapes", "cuBLAS", Peer::Cuda, &["sgemm/sweep"]),
    ("`f16` products of 100 random shapes", "cuBLAS", Peer::Cuda, &["hgemm/sweep"]),
    ("Fourier transforms of 100 random sizes", "cuFFT", Peer::Cuda, &["fft/sweep"]),
    (
        "Dispatches and transfers",
        "wgpu, as a user would first write it",
        Peer::PlainWgpu,
        &["record", "chain", "independent", "round_trip", "small_io", "add", "upload", "download"],
    ),
    (
        "Chains of kernels, uploads and compositing",
        "wgpu, tuned by hand",
        Peer::TunedWgpu,
        TUNED_WORKLOADS,
    ),
];

pub(super) fn table(results: &Value) -> Result<String> {
    let mut table = format!(
        "\n| On an {} | Beside | Speed, as a geometric mean | At worst |\n|---|---|---|---|\n",
        text(&results["device"])
    );
    for (work, peer, kind, families) in ROWS {
        let (mut logarithms, mut all) = (Vec::new(), Vec::new());
        for family in families {
            let is_of = |it: &&Value| {
                text(&it["name"])
                    .strip_prefix(family)
                    .is_some_and(|it| it.is_empty() || it.starts_with('/'))
            };
            let before = all.len();
            for workload in list(&results["workloads"]).iter().filter(is_of) {
                let Some(speed) = kind.speed(workload) else { continue };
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
