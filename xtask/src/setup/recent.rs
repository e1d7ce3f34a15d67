//! The one shaderc that makes the committed kernels, so that every machine makes the same bytes.
//!
//! It is conda-forge's, since Debian 12's predates cooperative matrices.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::json;

use super::{conda, probe};
use crate::workspace::{Run, Workspace};

/// glslang writes the code, and shaderc's package alone would accept many of its releases.
const PACKAGES: [&str; 3] = ["shaderc==2026.3", "glslang==16.6.0", "spirv-tools==2026.4"];

/// The pinned shaderc, ready to be linked.
pub(crate) struct RecentShaderc {
    /// Holds `lib` and `bin`.
    prefix: PathBuf,
}

impl RecentShaderc {
    /// Installs it, unless an earlier run has.
    pub(crate) fn prepare(workspace: &Workspace) -> Result<Self> {
        let prefix = workspace.target.join("shaderc-conda");
        conda::install(&prefix, &PACKAGES)
            .context("cannot install the shaderc that makes the committed kernels")?;
        Ok(Self { prefix })
    }

    /// Makes a `cargo build` link it, by overriding the build script of shaderc-sys.
    ///
    /// Cargo keeps that crate and its dependents apart from those that link the system's shaderc,
    /// and shares all others, so neither build makes the other stale.
    pub(crate) fn link<'a>(&self, build: &'a mut Command) -> Result<&'a mut Command> {
        let host = Command::new("rustc").args(["--print", "host-tuple"]).read()?;
        let folder = format!("native={}", self.prefix.join("lib").display());
        for (key, value) in [("search", folder.as_str()), ("lib", "dylib=shaderc")] {
            let setting = format!("target.{}.shaderc.rustc-link-{key}", host.trim());
            build.arg("--config").arg(format!("{setting}={}", json!([value])));
        }
        Ok(build)
    }

    /// One of the programs that come with it.
    pub(crate) fn tool(&self, name: &str) -> Command {
        Command::new(self.prefix.join("bin").join(name))
    }

    /// Lets a `volten compile` that links it find its library, and a spirv-val of the same age.
    pub(crate) fn equip<'a>(&self, compile: &'a mut Command) -> Result<&'a mut Command> {
        for (variable, folder) in [("PATH", "bin"), ("LD_LIBRARY_PATH", "lib")] {
            compile.env(variable, probe::prepended(variable, self.prefix.join(folder))?);
        }
        Ok(compile)
    }
}
