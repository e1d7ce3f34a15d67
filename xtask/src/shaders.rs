//! `cargo xtask shaders`: compiles the committed shaders with the `volten` command.
//!
//! That command is built from volten, which embeds the output. So an output that does not exist yet
//! is stood in for by an empty file while the command is built, and no empty file is left behind.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::setup::Need;
use crate::workspace::{Run, TESTED, Workspace, programs};

const ADVICE: &str = "compiled shaders are out of date; run `cargo xtask shaders`";

/// The arguments of `volten compile` for each output that is committed: the built-in kernels, and
/// the generated code that the command's tests run.
const BUILDS: [&[&str]; 2] = [
    &["shaders/glsl", "--out", "shaders/compiled", "--no-rust", "--allow-unchecked"],
    &["volten/cli/tests/cli/shaders", "--out", "volten/cli/tests/cli/compiled"],
];

/// Compiles what has changed. `options` go to `volten compile`.
pub(crate) fn compile(options: &[&str]) -> Result<()> {
    let workspace = Workspace::prepare(&[Need::Shaderc, Need::SpirvVal])?;
    let missing = missing_outputs(&workspace)?;
    fs::create_dir_all(workspace.root.join("shaders/compiled"))?;
    missing.iter().try_for_each(|output| fs::write(output, []))?;
    let build = ["--package", "volten-cli", "--features", "glsl"];
    let compiled = run(&workspace, &build, &[&["--require-spirv-val"], options].concat());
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
    run(workspace, build, &["--check"])
}

/// Makes the `volten` command with the cargo arguments `build`, and runs it on each of [`BUILDS`].
fn run(workspace: &Workspace, build: &[&str], options: &[&str]) -> Result<()> {
    let mut built = programs(workspace.cargo("build").args(build), "bin")?.into_iter();
    let (_, volten) = built.find(|(name, _)| name == "volten").context("no `volten` was built")?;
    for args in BUILDS {
        let mut command = Command::new(&volten);
        let done =
            command.current_dir(&workspace.root).arg("compile").args(args).args(options).run();
        if options == ["--check"] { done.context(ADVICE)? } else { done? }
    }
    Ok(())
}

/// The files that the crate embeds and that do not exist.
fn missing_outputs(workspace: &Workspace) -> Result<Vec<PathBuf>> {
    let folder = workspace.root.join("shaders");
    let source = fs::read_to_string(folder.join("src/lib.rs"))?;
    let names = source.split("\"../compiled/").skip(1).filter_map(|rest| rest.split_once('"'));
    let outputs = names.map(|(name, _)| folder.join("compiled").join(name));
    Ok(outputs.filter(|output| !output.exists()).collect())
}
