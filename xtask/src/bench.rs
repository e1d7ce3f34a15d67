//! `cargo xtask bench`: builds the CUDA peers where there is an `nvcc`, and runs the benchmarks.
//!
//! Each `benches/cuda/NAME.cu` becomes a shared library. A line `// nvcc: ARG ...` in it adds
//! arguments, such as a library to link.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result};

use crate::workspace::{Run, Workspace, heading};

/// Where `volten-bench` looks for the libraries.
const FOLDER: &str = "VOLTEN_BENCH_CUDA";

pub(crate) fn run(workspace: &Workspace, args: &[OsString]) -> Result<ExitCode> {
    let mut cargo = workspace.cargo("run");
    cargo.args(["--package", "volten-benches", "--bin", "volten-bench"]);
    if env::var_os(FOLDER).is_none() {
        match nvcc() {
            Some(nvcc) => _ = cargo.env(FOLDER, build_peers(workspace, &nvcc)?),
            None => eprintln!("there is no nvcc, so the CUDA peers are not measured"),
        }
    }
    crate::launch(cargo, args)
}

/// The compiler on the path, else in CUDA's folder.
fn nvcc() -> Option<PathBuf> {
    let cuda = PathBuf::from(env::var_os("CUDA_PATH").unwrap_or("/usr/local/cuda".into()));
    ["nvcc".into(), cuda.join("bin/nvcc")]
        .into_iter()
        .find(|nvcc| Command::new(nvcc).arg("--version").output().is_ok())
}

/// Builds each library that is older than a source, and gives their folder.
fn build_peers(workspace: &Workspace, nvcc: &Path) -> Result<PathBuf> {
    let folder = workspace.target.join("cuda");
    fs::create_dir_all(&folder)?;
    let entries = fs::read_dir(workspace.root.join("benches/cuda"))?;
    let files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    let modified = |file: &PathBuf| fs::metadata(file).and_then(|file| file.modified()).ok();
    let newest = files.iter().filter_map(modified).max();

    for source in files.iter().filter(|file| file.extension().is_some_and(|end| end == "cu")) {
        let name = source.file_stem().context("a source has no name")?.to_string_lossy();
        let library = folder.join(format!("{DLL_PREFIX}{name}{DLL_SUFFIX}"));
        if modified(&library) >= newest {
            continue;
        }
        heading(&format!("building the CUDA peer `{name}`"));
        let text = fs::read_to_string(source)?;
        let extra = text.lines().filter_map(|line| line.strip_prefix("// nvcc:"));
        let mut command = Command::new(nvcc);
        command.args(["-O3", "-std=c++17", "-arch=native", "-shared", "-Xcompiler", "-fPIC"]);
        command.arg(source).arg("-o").arg(&library).args(extra.flat_map(str::split_whitespace));
        // The other peers are still worth measuring.
        if let Err(error) = command.run() {
            eprintln!("warning: {error:#}, so `{name}` is not measured");
            _ = fs::remove_file(library);
        }
    }
    Ok(folder)
}
