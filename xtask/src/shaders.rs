//! `cargo xtask shaders`: compiles `shaders/` with the `volten` command.
//!
//! That command is built from volten, which embeds the output. So an output that does not exist yet
//! is stood in for by an empty file while the command is built, and no empty file is left behind.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::setup::Need;
use crate::workspace::{Run, TESTED, Workspace, programs};

const ADVICE: &str = "the built-in kernels are out of date; run `cargo xtask shaders`";

/// Compiles what has changed. `options` go to `volten compile`.
pub(crate) fn compile(options: &[&str]) -> Result<()> {
    let workspace = Workspace::prepare(&[Need::Shaderc, Need::SpirvVal])?;
    let missing = missing_outputs(&workspace)?;
    fs::create_dir_all(workspace.root.join("shaders/compiled"))?;
    missing.iter().try_for_each(|output| fs::write(output, []))?;
    let compiled = command(&workspace, &["--package", "volten-cli", "--features", "glsl"])
        .and_then(|mut volten| volten.arg("--require-spirv-val").args(options).run());
    for output in missing {
        if fs::metadata(&output).is_ok_and(|file| file.len() == 0) {
            fs::remove_file(output)?;
        }
    }
    compiled?;
    if let Some(output) = missing_outputs(&workspace)?.first() {
        bail!("shaders/src/lib.rs embeds {}, which no shader makes", output.display());
    }
    Ok(())
}

/// Checks the output, with the smallest build that can.
pub(crate) fn check_alone() -> Result<()> {
    check(&Workspace::prepare(&[])?, &["--package", "volten-cli"])
}

/// Checks the output, with the build that the tests make too.
pub(crate) fn check_with_tests(workspace: &Workspace) -> Result<()> {
    check(workspace, &[&TESTED[..], &["--bin", "volten", "--example", "compositor"]].concat())
}

fn check(workspace: &Workspace, build: &[&str]) -> Result<()> {
    if let Some(output) = missing_outputs(workspace)?.first() {
        bail!("{ADVICE}: {} is missing", output.display());
    }
    command(workspace, build)?.arg("--check").run().context(ADVICE)
}

/// Builds the `volten` command and aims it at `shaders/`.
fn command(workspace: &Workspace, build: &[&str]) -> Result<Command> {
    let mut built = programs(workspace.cargo("build").args(build))?.into_iter();
    let (_, volten) = built.find(|(name, _)| name == "volten").context("no `volten` was built")?;
    let mut volten = Command::new(volten);
    volten.current_dir(&workspace.root);
    volten.args(["compile", "shaders/glsl", "--out", "shaders/compiled", "--no-rust"]);
    Ok(volten)
}

/// The files that the crate embeds and that do not exist.
fn missing_outputs(workspace: &Workspace) -> Result<Vec<PathBuf>> {
    let folder = workspace.root.join("shaders");
    let source = fs::read_to_string(folder.join("src/lib.rs"))?;
    let names = source.split("\"../compiled/").skip(1).filter_map(|rest| rest.split_once('"'));
    let outputs = names.map(|(name, _)| folder.join("compiled").join(name));
    Ok(outputs.filter(|output| !output.exists()).collect())
}
