//! What a clean release build costs, and how large its stripped program is, beside wgpu.
//!
//! The cost is user and system CPU time, which depends less than the time on a clock does on the
//! number of cores and on what else they are doing. Even that drifts, so the builds run side by
//! side, in the same conditions. Downloads are not counted.

use std::panic::resume_unwind;
use std::path::Path;
use std::process::Command;
use std::{env, fs, thread};

use anyhow::{Context, Result};

use super::Source;
use super::outside::{Flavour, NAME, Outside};
use crate::workspace::{Run, heading};

const WGPU: &str = "bytemuck = \"1\"\npollster = \"0.4\"\nwgpu = \"31\"";

#[derive(Clone, Copy)]
struct Cost {
    crates: usize,
    seconds: f64,
    bytes: u64,
}

pub(super) fn run(outside: &Outside<'_>, source: &Source) -> Result<()> {
    let mut projects = Vec::new();
    for flavour in [Flavour::Bare, Flavour::Rust, Flavour::Default] {
        let name = format!("volten, {}", flavour.description());
        projects.push((name, outside.volten_project(source, flavour)?));
    }
    let wgpu = outside.project(WGPU, include_str!("../../outside/wgpu.rs"))?;
    projects.push(("wgpu 31, default features".into(), wgpu));

    heading("Building all four, each with one job");
    let costs: Result<Vec<Cost>> = thread::scope(|scope| {
        let builds: Vec<_> =
            projects.iter().map(|(_, project)| scope.spawn(|| measure(outside, project))).collect();
        builds.into_iter().map(|build| build.join().unwrap_or_else(|p| resume_unwind(p))).collect()
    });
    let costs = costs?;
    let wgpu = costs[costs.len() - 1];

    println!("| Program | Crates | Build, CPU seconds | Of wgpu's | Stripped, MB | Of wgpu's |");
    println!("|---|---|---|---|---|---|");
    for ((name, _), Cost { crates, seconds, bytes }) in projects.iter().zip(costs) {
        let (time, size) = (seconds / wgpu.seconds, bytes as f64 / wgpu.bytes as f64);
        let megabytes = bytes as f64 / 1e6;
        println!("| {name} | {crates} | {seconds:.0} | {time:.2} | {megabytes:.2} | {size:.2} |");
    }
    Ok(())
}

/// Builds a new project, and runs it.
fn measure(outside: &Outside<'_>, project: &Path) -> Result<Cost> {
    outside.cargo(project, "fetch").run()?;
    let crates = outside.dependencies(project)?.len();
    let mut build = Command::new("sh");
    let script = r#""${CARGO:-cargo}" build --release --frozen -j1 --target-dir target && times"#;
    build.args(["-c", script]);
    let times = build.current_dir(project).env("LC_ALL", "C").read()?;
    let seconds = children_seconds(&times).with_context(|| format!("`times` gave {times:?}"))?;

    let program = project.join(format!("target/release/{NAME}{}", env::consts::EXE_SUFFIX));
    Command::new(&program).env("VOLTEN_CACHE", "off").run()?;
    let bytes = fs::metadata(program)?.len();
    Ok(Cost { crates, seconds, bytes })
}

/// Reads the output of the shell's `times`, whose last line is its children's user and system time.
fn children_seconds(times: &str) -> Option<f64> {
    let seconds = |time: &str| {
        let (minutes, seconds) = time.strip_suffix('s')?.split_once('m')?;
        Some(minutes.parse::<f64>().ok()? * 60.0 + seconds.parse::<f64>().ok()?)
    };
    let (user, system) = times.lines().last()?.split_once(' ')?;
    Some(seconds(user)? + seconds(system)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_childrens_time_counts() {
        assert_eq!(children_seconds("0m0.010s 0m9.000s\n2m3.500000s 0m4.250000s\n"), Some(127.75));
        assert_eq!(children_seconds("Finished"), None);
    }
}
