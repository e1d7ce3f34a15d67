//! A Rust that has the standard library of other targets. It is conda-forge's, which needs no rustup.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use super::{conda, probe};
use crate::workspace::Workspace;

pub(crate) const ARM64_LINUX: &str = "aarch64-unknown-linux-gnu";

pub(crate) const TARGETS: [&str; 4] =
    ["x86_64-pc-windows-msvc", "aarch64-apple-darwin", "aarch64-linux-android", ARM64_LINUX];

/// A release that conda-forge has for all the targets.
const RUST: &str = "rust==1.93.1";

pub(crate) struct CrossRust {
    /// Holds `bin`.
    prefix: PathBuf,
    /// Where it builds, apart from the other toolchain.
    output: PathBuf,
}

impl CrossRust {
    /// Installs it, unless an earlier run has.
    pub(crate) fn prepare(workspace: &Workspace) -> Result<Self> {
        let libraries = TARGETS.map(|target| format!("rust-std-{target}"));
        let packages: Vec<_> =
            [RUST].into_iter().chain(libraries.iter().map(AsRef::as_ref)).collect();
        let prefix = workspace.target.join("cross");
        conda::install(&prefix, &packages).context("cannot install a Rust for other targets")?;
        Ok(Self { prefix, output: workspace.target.join("cross-build") })
    }

    /// A cargo command for `target`, in which a warning is an error.
    pub(crate) fn cargo(&self, command: &str, target: &str) -> Result<Command> {
        let tools = self.prefix.join("bin");
        let mut cargo = Command::new(tools.join("cargo"));
        cargo.env("RUSTC", tools.join("rustc")).env("PATH", probe::prepended("PATH", tools)?);
        cargo.env("CARGO_TARGET_DIR", &self.output).env("RUSTFLAGS", "-Dwarnings");
        cargo.env("CARGO_INCREMENTAL", "0").args([command, "--target", target]);
        // There is no shaderc or C++ compiler for the target, so this overrides their build scripts.
        for library in ["shaderc", "cplusplus"] {
            cargo.arg("--config").arg(format!("target.{target}.{library}.rustc-link-lib=[]"));
        }
        Ok(cargo)
    }
}
