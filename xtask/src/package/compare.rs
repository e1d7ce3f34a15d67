//! What a clean release build costs, and how large its stripped program is, beside wgpu.
//!
//! The cost is user and system CPU time, which depends less than the time on a clock does on the
//! number of cores and on what else they are doing. Downloads are not counted.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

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
    let mut rows = Vec::new();
    for flavour in [Flavour::Bare, Flavour::Default] {
        let name = format!("volten, {}", flavour.description());
        heading(&name);
        rows.push((name, measure(outside, &outside.volten_project(source, flavour)?)?));
    }
    heading("wgpu");
    let wgpu = measure(outside, &outside.project(WGPU, include_str!("../../outside/wgpu.rs"))?)?;
    rows.push(("wgpu 31, default features".into(), wgpu));

    println!("| Program | Crates | Build, CPU seconds | Of wgpu's | Stripped, MB | Of wgpu's |");
    println!("|---|---|---|---|---|---|");
    for (name, Cost { crates, seconds, bytes }) in rows {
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
    build
        .args(["-c", r#""${CARGO:-cargo}" build --release --frozen --target-dir target && times"#]);
    let times = build.current_dir(project).env("LC_ALL", "C").read()?;
    let seconds = children_seconds(&times).with_context(|| format!("`times` gave {times:?}"))?;

    let program = project.join(format!("target/release/{NAME}{}", env::consts::EXE_SUFFIX));
    Command::new(&program).env("VOLTEN_CACHE", "off").run()?;
    let bytes = fs::metadata(program)?.len();
    eprintln!("{seconds:.1} CPU seconds, {bytes} bytes");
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
