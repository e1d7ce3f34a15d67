//! The example project that precompiles its shaders. It is outside the workspace, so that the
//! tests' features do not reach it, but it shares the workspace's versions and target folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::workspace::{Run, Workspace, programs};

/// The project's folder, given the workspace's lock file to start from.
pub(crate) fn folder(workspace: &Workspace) -> Result<PathBuf> {
    let folder = workspace.root.join("volten/examples/precompiled");
    fs::copy(workspace.root.join("Cargo.lock"), folder.join("Cargo.lock"))?;
    Ok(folder)
}

/// Builds the program, and makes sure that it holds no shader compiler.
pub(crate) fn build(workspace: &Workspace) -> Result<(String, PathBuf)> {
    let folder = folder(workspace)?;
    let program = programs(&mut workspace.cargo_in(&folder, "build"), "bin")?.pop();
    let tree =
        workspace.cargo_in(&folder, "tree").args(["--edges=normal", "--prefix=none"]).read()?;
    let links = |name: &str| tree.lines().any(|line| line.split(' ').next() == Some(name));
    ensure!(links("volten"), "cargo does not list volten among its dependencies");
    for compiler in ["naga", "shaderc"] {
        ensure!(!links(compiler), "it links {compiler}");
    }
    program.context("it has no program")
}

/// Checks that `mistakes.rs` has an error on each line marked `// error[CODE]`, and no other.
pub(crate) fn check_mistakes(workspace: &Workspace) -> Result<()> {
    let folder = folder(workspace)?;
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
