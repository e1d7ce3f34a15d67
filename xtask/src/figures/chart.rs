//! Volten's speed over each peer's, as bars in SVG.

use anyhow::{Context, Result};
use serde_json::Value;

use super::peer::{Peer, TUNED_WORKLOADS};
use super::{list, short, text};

/// Each panel's title, the kind of its peers, and its workloads.
const PANELS: [(&str, Peer, &[&str]); 4] = [
    (
        "CUDA, on whole jobs",
        Peer::Cuda,
        &["cg/32", "cg/256", "cg/2048", "replay", "map_sum", "group_by"],
    ),
    (
        "CUB, cuBLAS and cuFFT",
        Peer::Cuda,
        &["reduce", "scan", "select", "sort", "sort_pairs", "sgemm", "hgemm", "fft/1024", "fft/2d"],
    ),
    (
        "plainly written wgpu",
        Peer::PlainWgpu,
        &[
            "chain",
            "independent",
            "fresh",
            "small_io",
            "upload",
            "download",
            "branches",
            "fused",
            "composite",
        ],
    ),
    ("hand-tuned wgpu", Peer::TunedWgpu, TUNED_WORKLOADS),
];

const PANEL: usize = 290;
const LABELS: usize = 90;
const BARS: f64 = 150.0;
const ROW: usize = 22;

pub(super) fn draw(results: &Value) -> Result<String> {
    let (width, height) = (PANEL * PANELS.len(), 80 + ROW * 9);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' font-family='sans-serif' font-size='13'>\n\
         <rect width='{width}' height='{height}' fill='white'/>\n\
         <text x='10' y='{}' fill='#555'>Speed of volten over that of the fastest peer of each kind. The line is at 1. {}.</text>\n",
        height - 12,
        text(&results["device"]),
    );
    for (panel, (title, peer, names)) in PANELS.into_iter().enumerate() {
        let speeds = names.iter().map(|name| {
            let workload = list(&results["workloads"]).iter().find(|it| it["name"] == *name);
            workload
                .and_then(|it| peer.speed(it))
                .with_context(|| format!("`{name}` has no peer {title}"))
        });
        let speeds = speeds.collect::<Result<Vec<_>>>()?;
        let (x, unit) = (panel * PANEL + LABELS, BARS / speeds.iter().copied().fold(1.0, f64::max));
        svg += &format!("<text x='{x}' y='24' font-weight='bold'>Beside {title}</text>\n");
        for (row, (name, speed)) in names.iter().zip(speeds).enumerate() {
            let (y, length, colour) =
                (38 + row * ROW, speed * unit, if speed >= 1.0 { "#2f6fb0" } else { "#9aa7b4" });
            svg += &format!(
                "<text x='{}' y='{line}' text-anchor='end'>{name}</text>\
                 <rect x='{x}' y='{y}' width='{length:.1}' height='16' fill='{colour}'/>\
                 <text x='{:.1}' y='{line}'>{}×</text>\n",
                x - 6,
                x as f64 + length.max(unit) + 5.0,
                short(speed),
                line = y + 13,
            );
        }
        svg += &format!(
            "<path d='M{:.1} 34v{}' stroke='black'/>\n",
            x as f64 + unit,
            names.len() * ROW + 2
        );
    }
    Ok(svg + "</svg>\n")
}
