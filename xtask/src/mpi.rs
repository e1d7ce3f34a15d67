//! The MPI example. It is outside the workspace, so that no other build needs MPI or libclang.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::setup::{self, Need};
use crate::workspace::{Workspace, programs};

pub(crate) const NAME: &str = "mpi";
pub(crate) const FOLDER: &str = "volten/examples/mpi";

/// Open MPI's parameters that keep a job on this machine.
const LOCAL: [(&str, &str); 5] = [
    ("pml", "ob1"),
    ("btl", "self,tcp"),
    ("btl_tcp_if_include", "lo"),
    ("oob_tcp_if_include", "lo"),
    ("plm_rsh_agent", "false"),
];

/// Installs what the example needs, so that a machine without it still runs the other tests.
pub(crate) fn build(workspace: &Workspace) -> Result<(String, PathBuf)> {
    setup::install(&[Need::Mpi])?;
    let mut cargo = workspace.cargo_in(&workspace.project(FOLDER)?, "build");
    programs(cargo.args(["--features", "mpi"]), "bin")?.pop().context("it has no program")
}

/// The command that runs `program` as two ranks, which talk over loopback.
pub(crate) fn two_ranks(program: &Path) -> Result<Command> {
    let mut mpirun = Command::new("mpirun");
    if setup::is_root()? {
        mpirun.arg("--allow-run-as-root");
    }
    mpirun.args(["-n", "2", "--host", "localhost:2", "--bind-to", "none", "--timeout", "120"]);
    for (name, value) in LOCAL {
        mpirun.args(["--mca", name, value]);
    }
    // Otherwise hwloc looks for GPUs by connecting to X servers.
    mpirun.env("HWLOC_COMPONENTS", "-gl,-opencl").stdin(Stdio::null()).arg(program);
    Ok(mpirun)
}
