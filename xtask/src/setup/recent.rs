//! Gets a shaderc that knows cooperative matrices, which Debian's predates.
//!
//! It is conda-forge's where micromamba is installed, and else the shaderc crate's own source. All
//! of it stays under the target folder, apart from the builds that link the system's shaderc.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use super::{Need, conda, install, probe, shaderc};
use crate::workspace::Workspace;

/// Releases that know `VK_NV_cooperative_matrix2`.
const PACKAGES: [&str; 2] = ["shaderc>=2025.1", "spirv-tools>=2025.1"];

/// A recent shaderc that is ready to be linked.
pub(crate) struct RecentShaderc {
    /// Holds `lib`, `target` and, from conda-forge, `bin`.
    prefix: PathBuf,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    CondaForge,
    Source,
}

impl RecentShaderc {
    /// Installs it, or the tools that build it, unless an earlier run has.
    pub(crate) fn prepare(workspace: &Workspace) -> Result<Self> {
        if !conda::is_available() {
            install(&[Need::ShadercBuild])?;
            eprintln!(
                "Cooperative matrices need shaderc built from source: minutes, the first time"
            );
            // The crate builds from source when the folder that it is given has no library.
            let prefix = workspace.target.join("shaderc-source");
            fs::create_dir_all(prefix.join("lib"))?;
            return Ok(Self { prefix, origin: Origin::Source });
        }
        let prefix = workspace.target.join("shaderc-conda");
        conda::install(&prefix, &PACKAGES).context(
            "cannot install shaderc; take micromamba off the PATH to build it from source",
        )?;
        Ok(Self { prefix, origin: Origin::CondaForge })
    }

    /// Makes a `cargo build` link it.
    pub(crate) fn link<'a>(&self, build: &'a mut Command) -> &'a mut Command {
        build.env(shaderc::VARIABLE, self.prefix.join("lib"));
        build.env("CARGO_TARGET_DIR", self.prefix.join("target"))
    }

    /// Lets a `volten compile` that links it find its library, and a spirv-val of the same age.
    pub(crate) fn equip<'a>(&self, compile: &'a mut Command) -> Result<&'a mut Command> {
        if self.origin == Origin::Source {
            eprintln!("warning: the source build has no spirv-val, so its output is not validated");
            return Ok(compile.arg("--no-spirv-val"));
        }
        for (variable, folder) in [("PATH", "bin"), ("LD_LIBRARY_PATH", "lib")] {
            compile.env(variable, probe::prepended(variable, self.prefix.join(folder))?);
        }
        Ok(compile.arg("--require-spirv-val"))
    }
}
