//! `cargo xtask shaders`: compiles the committed shaders with the `volten` command.
//!
//! That command is built from volten, which embeds the output. So an output that does not exist yet
//! is stood in for by an empty file while the command is built, and no empty file is left behind.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::setup::{Need, RecentShaderc};
use crate::workspace::{Run, TESTED, Workspace, programs};

const ADVICE: &str = "compiled shaders are out of date; run `cargo xtask shaders`";

/// The arguments of `volten compile` for each output that any shaderc can make: the built-in
/// kernels, and the generated code that the command's tests run.
const BUILDS: [&str; 2] = [
    "shaders/glsl --out shaders/compiled --no-rust --allow-unchecked",
    "volten/cli/tests/cli/shaders --out volten/cli/tests/cli/compiled",
];

/// The same for the built-in kernels that need a recent shaderc. The underscore keeps their folder
/// out of the first build.
const COOPERATIVE: &str =
    "shaders/glsl/_cooperative --out shaders/compiled/cooperative --no-rust --allow-unchecked";

const WITH_GLSL: [&str; 4] = ["--package", "volten-cli", "--features", "glsl"];

/// Compiles what has changed. `options` go to `volten compile`.
pub(crate) fn compile(options: &[&str]) -> Result<()> {
    let workspace = Workspace::prepare(&[Need::Shaderc, Need::SpirvVal])?;
    let missing = missing_outputs(&workspace)?;
    fs::create_dir_all(workspace.root.join("shaders/compiled/cooperative"))?;
    missing.iter().try_for_each(|output| fs::write(output, []))?;
    let compiled = compile_all(&workspace, options);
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

fn compile_all(workspace: &Workspace, options: &[&str]) -> Result<()> {
    let volten = make_volten(workspace.cargo("build").args(WITH_GLSL))?;
    for args in BUILDS {
        command(workspace, &volten, args).arg("--require-spirv-val").args(options).run()?;
    }
    let check = command(workspace, &volten, COOPERATIVE).arg("--check").output()?;
    if check.status.success() && !options.contains(&"--force") {
        return Ok(());
    }
    let recent = RecentShaderc::prepare(workspace)?;
    let volten = make_volten(recent.link(workspace.cargo("build").args(WITH_GLSL)))?;
    recent.equip(command(workspace, &volten, COOPERATIVE).args(options))?.run()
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
    let volten = make_volten(workspace.cargo("build").args(build))?;
    for args in BUILDS.into_iter().chain([COOPERATIVE]) {
        command(workspace, &volten, args).arg("--check").run().context(ADVICE)?;
    }
    Ok(())
}

/// Makes the `volten` command with a `cargo build`.
fn make_volten(build: &mut Command) -> Result<PathBuf> {
    let mut built = programs(build, "bin")?.into_iter();
    Ok(built.find(|(name, _)| name == "volten").context("no `volten` was built")?.1)
}

fn command(workspace: &Workspace, volten: &Path, args: &str) -> Command {
    let mut command = Command::new(volten);
    command.current_dir(&workspace.root).arg("compile").args(args.split(' '));
    command
}

/// The files that the crate embeds and that do not exist.
fn missing_outputs(workspace: &Workspace) -> Result<Vec<PathBuf>> {
    let folder = workspace.root.join("shaders");
    let source = fs::read_to_string(folder.join("src/lib.rs"))?;
    let names = source.split("\"../compiled/").skip(1).filter_map(|rest| rest.split_once('"'));
    let outputs = names.map(|(name, _)| folder.join("compiled").join(name));
    Ok(outputs.filter(|output| !output.exists()).collect())
}
