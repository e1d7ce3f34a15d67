//! `cargo xtask lint`: everything that can be checked without a device.
//!
//! Warnings are denied through clippy's own arguments, since `RUSTFLAGS` would rebuild every
//! dependency. A failing step does not stop the later ones.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::setup::Need;
use crate::workspace::{Run, Workspace, heading};
use crate::{frozen, mpi, precompiled, shaders};

pub(crate) fn run() -> Result<()> {
    let workspace = Workspace::prepare(&[Need::Shaderc])?;
    let mut failed = Vec::new();
    let mut step = |title: &str, action: &dyn Fn() -> Result<()>| {
        heading(title);
        if let Err(error) = action() {
            eprintln!("error: {error:#}");
            failed.push(title.to_owned());
        }
    };
    let clippy =
        |mut cargo: Command, args: &[&str]| cargo.args(args).args(["--", "-Dwarnings"]).run();
    let rustdoc = |args: &[&str]| {
        workspace.cargo("doc").env("RUSTDOCFLAGS", "-Dwarnings").arg("--no-deps").args(args).run()
    };
    let example = workspace.project(precompiled::FOLDER)?;
    let (fuzz, mpi) = (workspace.project("fuzz")?, workspace.project(mpi::FOLDER)?);

    step("rustfmt", &|| workspace.cargo("fmt").args(["--all", "--check"]).run());
    step("rustfmt: precompiled", &|| workspace.cargo_in(&example, "fmt").arg("--check").run());
    step("rustfmt: mpi", &|| workspace.cargo_in(&mpi, "fmt").arg("--check").run());
    step("shaders", &|| shaders::run(shaders::Mode::Check));
    step("figures", &|| crate::figures::check(&workspace));
    step("the manual", &|| crate::manual::check(&workspace));
    step("frozen programs", &|| frozen::check(&workspace));
    step("layers", &|| crate::layers::check(&workspace));
    step("clippy", &|| {
        // Frozen programs could not follow a new lint.
        let args =
            ["--workspace", "--exclude", frozen::PACKAGES, "--all-targets", "--all-features"];
        clippy(workspace.cargo("clippy"), &args)
    });
    step("clippy: precompiled", &|| clippy(workspace.cargo_in(&example, "clippy"), &[]));
    step("rustfmt: fuzz", &|| workspace.cargo_in(&fuzz, "fmt").arg("--check").run());
    step("clippy: fuzz", &|| {
        clippy(workspace.cargo_in(&fuzz, "clippy"), &["--no-default-features"])
    });
    // The step `clippy` has checked all features together, and `default` is among those listed.
    for feature in [""].into_iter().chain(workspace.features("volten")?) {
        let args = ["--package", "volten", "--no-default-features", "--features", feature];
        step(&format!("volten with features [{feature}]"), &|| {
            clippy(workspace.cargo("clippy"), &args)
        });
    }
    step("rustdoc", &|| rustdoc(&["--workspace", "--all-features"]));
    step("rustdoc: volten with default features", &|| rustdoc(&["--package", "volten"]));

    ensure!(failed.is_empty(), "these checks failed:\n  {}", failed.join("\n  "));
    heading("Every check passed");
    Ok(())
}
