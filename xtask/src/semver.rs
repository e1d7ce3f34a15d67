//! `cargo xtask semver COMMIT`: whether the checkout breaks the API that a commit had.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::setup::Need;
use crate::workspace::{Run, Workspace, cargo, heading};

const TOOL: &str = "cargo-semver-checks";

/// Features for volten's own tests, which promise nothing.
const PRIVATE: [&str; 2] = ["faults", "fuzzing"];

pub(crate) fn run(commit: &str) -> Result<()> {
    let workspace = Workspace::prepare(&[Need::Shaderc])?;
    let mut git = Command::new("git");
    git.current_dir(&workspace.root).args(["rev-parse", "--verify", "--quiet", "--end-of-options"]);
    let baseline = git.arg(format!("{commit}^{{commit}}")).read();
    let baseline = baseline.with_context(|| format!("`{commit}` is not a commit"))?;
    let tools = install(&workspace)?;
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(env::split_paths(&path).chain([tools]))?;

    let mut failed = Vec::new();
    for member in workspace.published().filter(|member| member.is_library) {
        let mut public = workspace.features(member.name)?;
        public.retain(|feature| !PRIVATE.contains(feature));
        // With none too, since moving an item behind a feature breaks those who lack it.
        let mut sets = vec![public.join(","), String::new()];
        sets.dedup();
        for features in sets {
            let title = format!("{} with features [{features}]", member.name);
            heading(&title);
            let mut check = workspace.cargo("semver-checks");
            check.env("PATH", &path).args(["--package", member.name]);
            check.args(["--baseline-rev", baseline.trim(), "--only-explicit-features"]);
            if !features.is_empty() {
                check.args(["--features", &features]);
            }
            if !check.status()?.success() {
                failed.push(title);
            }
        }
    }
    ensure!(failed.is_empty(), "these checks failed:\n  {}", failed.join("\n  "));
    heading(&format!("Nothing breaks the API of {commit}"));
    Ok(())
}

/// Builds the tool unless cargo has it or an earlier run has, and gives the folder that it goes to.
fn install(workspace: &Workspace) -> Result<PathBuf> {
    let root = workspace.target.join(TOOL);
    let folder = root.join("bin");
    let works = |command: &mut Command| {
        command.arg("--version").output().is_ok_and(|output| output.status.success())
    };
    if !works(&mut Command::new(TOOL)) && !works(&mut Command::new(folder.join(TOOL))) {
        heading(&format!("Building {TOOL} into {}, which takes minutes", root.display()));
        let mut install = cargo();
        // Optimising it would take far longer than it saves.
        install.args(["install", TOOL, "--locked", "--debug"]);
        for setting in [r#"package."*".opt-level=0"#, "debug=false", "incremental=false"] {
            install.args(["--config", &format!("profile.dev.{setting}")]);
        }
        install.arg("--target-dir").arg(root.join("build")).arg("--root").arg(&root).run()?;
    }
    Ok(folder)
}
