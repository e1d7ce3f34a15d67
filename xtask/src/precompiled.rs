//! The example project that precompiles its shaders. It is outside the workspace, so that the
//! tests' features do not reach it, but it shares the workspace's versions and target folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::workspace::{Run, Workspace, programs};

pub(crate) const FOLDER: &str = "volten/examples/precompiled";

/// Builds its own programs and the manual's, and makes sure that they hold no shader compiler.
pub(crate) fn build(workspace: &Workspace) -> Result<Vec<(String, PathBuf)>> {
    let folder = workspace.project(FOLDER)?;
    let programs = programs(&mut workspace.cargo_in(&folder, "build"), "bin")?;
    ensure!(programs.len() == 3, "it should have three programs: {programs:?}");
    let tree =
        workspace.cargo_in(&folder, "tree").args(["--edges=normal", "--prefix=none"]).read()?;
    let links = |name: &str| tree.lines().any(|line| line.split(' ').next() == Some(name));
    ensure!(links("volten"), "cargo does not list volten among its dependencies");
    for compiler in ["naga", "shaderc", "volten-macros"] {
        ensure!(!links(compiler), "it links {compiler}");
    }
    Ok(programs)
}

/// Checks that `mistakes.rs` has an error on each line marked `// error[CODE]`, and no other.
pub(crate) fn check_mistakes(workspace: &Workspace) -> Result<()> {
    let folder = workspace.project(FOLDER)?;
    let code = |text: &str| Some(text.split_once(" error[")?.1.split_once(']')?.0.to_owned());
    let source = fs::read_to_string(folder.join("mistakes.rs"))?;
    let expected: BTreeSet<(usize, String)> =
        (1..).zip(source.lines()).filter_map(|(line, text)| Some((line, code(text)?))).collect();

    let mut cargo = workspace.cargo_in(&folder, "build");
    cargo.args(["--test", "mistakes", "--message-format=short", "--color=never"]);
    let messages = String::from_utf8_lossy(&cargo.output()?.stderr).into_owned();
    let error = |message: &str| {
        let line = message.strip_prefix("mistakes.rs:")?.split(':').next()?.parse().ok()?;
        Some((line, code(message)?))
    };
    let found: BTreeSet<_> = messages.lines().filter_map(error).collect();
    if found != expected {
        eprint!("{messages}");
    }
    ensure!(!expected.is_empty() && found == expected, "expected {expected:?}, got {found:?}");
    Ok(())
}
