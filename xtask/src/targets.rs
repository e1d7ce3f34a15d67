//! `cargo xtask targets`: type-checks the published crates for other systems. Nothing is linked.

use anyhow::{Result, ensure};

use crate::setup::cross::{CrossRust, TARGETS};
use crate::workspace::{Run, Workspace, heading};

pub(crate) fn check() -> Result<()> {
    let workspace = Workspace::prepare(&[])?;
    let rust = CrossRust::prepare(&workspace)?;
    let mut failed = Vec::new();
    for target in TARGETS {
        heading(target);
        let mut check = rust.cargo("check", target)?;
        check.current_dir(&workspace.root).args(["--all-features", "--keep-going"]);
        check.args(workspace.published().flat_map(|member| ["--package", member.name]));
        if check.run().is_err() {
            failed.push(target);
        }
    }
    ensure!(failed.is_empty(), "the crates do not type-check for {}", failed.join(", "));
    heading("The crates type-check for every target");
    Ok(())
}
