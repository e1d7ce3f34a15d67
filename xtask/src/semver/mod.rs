//! `cargo xtask semver [COMMIT]`: whether the checkout breaks the API of a release, or of a commit.
//!
//! cargo-semver-checks compares the two sides' rustdoc JSON. It is made here and not by the tool,
//! so that items which a crate re-exports from its siblings can be [grafted](graft) in.

mod graft;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::releases::RELEASES;
use crate::setup::Need;
use crate::workspace::{Run, Workspace, cargo, heading};

const TOOL: &str = "cargo-semver-checks";
/// It reads the JSON of only a few releases of Rust, so a new one may need a later version.
const TOOL_VERSION: &str = "0.51.0";

/// What the tool gives rustdoc when it makes the JSON itself.
const RUSTDOC_FLAGS: &str = "-Zunstable-options --output-format=json --cap-lints=allow \
                             --document-private-items --document-hidden-items";

/// Features for volten's own tests, which promise nothing.
const PRIVATE: [&str; 2] = ["faults", "fuzzing"];

/// The JSON of each published library, by its name in Rust.
type Api = BTreeMap<String, Value>;

/// Only builds the tool, which needs no package and no lock on the workspace's own build.
pub(crate) fn prepare() -> Result<()> {
    install(&Workspace::prepare(&[])?.target.join("semver")).map(drop)
}

pub(crate) fn run(commit: Option<&str>) -> Result<()> {
    let workspace = Workspace::prepare(&[Need::Shaderc])?;
    let folder = workspace.target.join("semver");
    let commits =
        commit.map_or_else(|| RELEASES.iter().filter_map(|it| it.commit).collect(), |it| vec![it]);
    let mut failed = Vec::new();
    for commit in &commits {
        let baseline = check_out(&workspace, commit, &folder.join("baseline"))?;
        let tool = install(&folder)?;
        for (set, flags) in feature_sets(&baseline)? {
            heading(&format!("Documenting {commit} and the checkout with {set}"));
            let old = document(&baseline, &folder, &flags)?;
            let new = document(&workspace, &folder, &flags)?;
            // A crate that the baseline lacks has promised nothing.
            for name in old.keys() {
                let title = format!("{name} with {set}, against {commit}");
                heading(&title);
                let mut check = Command::new(&tool);
                // With this, a break fails whatever the versions are, and a deprecation does not.
                check.args(["semver-checks", "--release-type", "minor"]);
                for (side, api) in [("baseline", &old), ("current", &new)] {
                    let file = folder.join(format!("{side}.json"));
                    fs::write(&file, graft::with_siblings(name, api)?.to_string())?;
                    check.arg(format!("--{side}-rustdoc")).arg(file);
                }
                if !check.status()?.success() {
                    failed.push(title);
                }
            }
        }
    }
    ensure!(failed.is_empty(), "these checks failed:\n  {}", failed.join("\n  "));
    heading(&format!("Nothing breaks the API of {}", commits.join(" or ")));
    Ok(())
}

/// Unpacks `commit` into `folder`.
fn check_out(workspace: &Workspace, commit: &str, folder: &Path) -> Result<Workspace> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir_all(folder)?;
    let archive = folder.with_extension("tar");
    let mut git = Command::new("git");
    git.current_dir(&workspace.root).args(["archive", "--output"]).arg(&archive);
    git.args(["--end-of-options", commit]).run().with_context(|| {
        format!("cannot read the commit `{commit}`; a shallow clone needs `git fetch --unshallow`")
    })?;
    Command::new("tar").current_dir(folder).arg("-xf").arg(archive).run()?;
    workspace.beside(folder)
}

/// The name and cargo's flags of each set. Both sides get the baseline's features, so it is a break
/// to remove one, or to move an item behind a new one.
fn feature_sets(baseline: &Workspace) -> Result<[(&'static str, Vec<String>); 3]> {
    let mut all = Vec::new();
    for member in baseline.published().filter(|member| member.is_library) {
        let public = baseline.features(member.name)?.into_iter().filter(|it| !PRIVATE.contains(it));
        all.extend(public.map(|feature| format!("--features={}/{feature}", member.name)));
    }
    let none = vec!["--no-default-features".to_owned()];
    Ok([("all features", all), ("default features", Vec::new()), ("no features", none)])
}

/// Documents the published libraries in one build, so each has the features that the others ask for.
fn document(workspace: &Workspace, folder: &Path, flags: &[String]) -> Result<Api> {
    // `RUSTC_BOOTSTRAP` makes build scripts run again, so this has a target folder of its own.
    let target = folder.join("build");
    let libraries: Vec<_> = workspace.published().filter(|member| member.is_library).collect();
    let cargo = |command: &str| {
        let mut cargo = workspace.cargo(command);
        cargo.env("CARGO_TARGET_DIR", &target).arg("--quiet");
        cargo.args(libraries.iter().map(|member| format!("--package={}", member.name)));
        cargo
    };
    // The sides share their dependencies, but cargo would take one side's crates for the other's.
    cargo("clean").run()?;
    let mut doc = cargo("doc");
    doc.env("RUSTC_BOOTSTRAP", "1").env("RUSTDOCFLAGS", RUSTDOC_FLAGS);
    doc.args(["--no-deps", "--lib"]).args(flags).run()?;

    let mut api = Api::new();
    for name in libraries.iter().map(|member| member.name.replace('-', "_")) {
        let file = target.join(format!("doc/{name}.json"));
        api.insert(name, serde_json::from_slice(&fs::read(&file)?)?);
        fs::remove_file(file)?;
    }
    Ok(api)
}

/// Gives the tool: the one on the `PATH`, or else one that is built into `folder` once.
fn install(folder: &Path) -> Result<PathBuf> {
    let root = folder.join(format!("{TOOL}-{TOOL_VERSION}"));
    let built = root.join("bin").join(TOOL);
    let works = |tool: &&Path| {
        Command::new(tool).arg("--version").output().is_ok_and(|output| output.status.success())
    };
    if let Some(tool) = [Path::new(TOOL), &built].into_iter().find(works) {
        return Ok(tool.into());
    }
    heading(&format!("Building {TOOL} into {}, which takes minutes", root.display()));
    let mut install = cargo();
    // Optimising it would take far longer than it saves.
    install.args(["install", TOOL, "--version", TOOL_VERSION, "--locked", "--debug"]);
    for setting in [r#"package."*".opt-level=0"#, "debug=false", "incremental=false"] {
        install.args(["--config", &format!("profile.dev.{setting}")]);
    }
    install.arg("--target-dir").arg(root.join("build")).arg("--root").arg(&root).run()?;
    fs::remove_dir_all(root.join("build"))?;
    Ok(built)
}
