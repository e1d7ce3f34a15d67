//! The checkout, and cargo run on it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::setup::{self, Need};

/// Selects what is tested. Every build that uses this and includes a test or an example gets the
/// same features, and so shares its output with the others.
pub(crate) const TESTED: [&str; 4] =
    ["--workspace", "--exclude", "volten-benches", "--all-features"];

/// A checkout on a machine that has what a command needs.
pub(crate) struct Workspace {
    pub root: PathBuf,
    pub target: PathBuf,
    /// What `cargo metadata` says of the members.
    metadata: Value,
    /// The value for `SHADERC_LIB_DIR`, if the build needs one.
    shaderc: Option<PathBuf>,
}

/// A crate that goes to the registry.
pub(crate) struct Published<'a> {
    pub name: &'a str,
    pub version: &'a str,
    /// Whether it has a library, which may be one of procedural macros.
    pub is_library: bool,
}

impl Workspace {
    /// Finds the checkout and installs what is missing of `needs`.
    pub(crate) fn prepare(needs: &[Need]) -> Result<Self> {
        setup::install(needs)?;
        let here = env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
        let mut workspace = Self::at(Path::new(&here))?;
        if needs.contains(&Need::Shaderc) {
            workspace.shaderc = setup::shaderc::prepare(&workspace)?;
        }
        Ok(workspace)
    }

    /// Another checkout, which builds with what has been prepared for this one.
    pub(crate) fn beside(&self, folder: &Path) -> Result<Self> {
        Ok(Self { shaderc: self.shaderc.clone(), ..Self::at(folder)? })
    }

    fn at(folder: &Path) -> Result<Self> {
        let mut metadata = cargo();
        metadata.current_dir(folder).args(["metadata", "--no-deps", "--format-version=1"]);
        let metadata: Value = serde_json::from_str(&metadata.read()?)?;
        let path = |key: &str| {
            metadata[key].as_str().map(PathBuf::from).context("cargo's metadata lacks a path")
        };
        let (root, target) = (path("workspace_root")?, path("target_directory")?);
        Ok(Self { root, target, metadata, shaderc: None })
    }

    /// A cargo command on the workspace.
    pub(crate) fn cargo(&self, command: &str) -> Command {
        self.cargo_in(&self.root, command)
    }

    /// A cargo command on the project in `folder`, which builds into the workspace's target folder.
    pub(crate) fn cargo_in(&self, folder: &Path, command: &str) -> Command {
        let mut cargo = cargo();
        cargo
            .current_dir(folder)
            .arg(command)
            .arg("--manifest-path")
            .arg(folder.join("Cargo.toml"));
        cargo.env("CARGO_TARGET_DIR", &self.target);
        cargo.envs(self.shaderc.iter().map(|folder| (setup::shaderc::VARIABLE, folder)));
        cargo
    }

    /// The folder of a project that is no member, given the workspace's lock file to start from.
    pub(crate) fn project(&self, path: &str) -> Result<PathBuf> {
        let folder = self.root.join(path);
        fs::copy(self.root.join("Cargo.lock"), folder.join("Cargo.lock"))?;
        Ok(folder)
    }

    /// The members that are published.
    pub(crate) fn published(&self) -> impl Iterator<Item = Published<'_>> {
        let members = self.metadata["packages"].as_array().into_iter().flatten();
        members.filter(|member| member["publish"].is_null()).filter_map(|member| {
            let (name, version) = (member["name"].as_str()?, member["version"].as_str()?);
            let mut kinds = member["targets"].as_array()?.iter().map(|target| &target["kind"][0]);
            let is_library = kinds.any(|kind| kind == "lib" || kind == "proc-macro");
            Some(Published { name, version, is_library })
        })
    }

    /// The names of a member's features.
    pub(crate) fn features(&self, package: &str) -> Result<Vec<&str>> {
        let mut packages = self.metadata["packages"].as_array().into_iter().flatten();
        let features = packages
            .find(|member| member["name"] == package)
            .and_then(|member| member["features"].as_object())
            .with_context(|| format!("the workspace has no package `{package}`"))?;
        Ok(features.keys().map(String::as_str).collect())
    }
}

/// The cargo that started xtask.
pub(crate) fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
}

/// Runs a `cargo build`, and gives the name and path of each `bin` or `example` that it makes.
pub(crate) fn programs(build: &mut Command, kind: &str) -> Result<Vec<(String, PathBuf)>> {
    let program = |line: &str| {
        let message: Value = serde_json::from_str(line).ok()?;
        if message["target"]["kind"][0] != kind || message["profile"]["test"] == true {
            return None;
        }
        Some((message["target"]["name"].as_str()?.into(), message["executable"].as_str()?.into()))
    };
    let messages = build.arg("--message-format=json-render-diagnostics").read()?;
    let mut programs: Vec<_> = messages.lines().filter_map(program).collect();
    programs.sort();
    Ok(programs)
}

/// Announces a step.
pub(crate) fn heading(title: &str) {
    eprintln!("\n==> {title}");
}

/// Running a command to its end, with failure as an error that names it.
pub(crate) trait Run {
    /// Runs it.
    fn run(&mut self) -> Result<()>;
    /// Runs it and gives its stdout.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| format!("cannot start `{}`", shown(self)))?;
        ensure!(status.success(), "`{}` failed ({status})", shown(self));
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stderr(Stdio::inherit()).output();
        let output = output.with_context(|| format!("cannot start `{}`", shown(self)))?;
        ensure!(output.status.success(), "`{}` failed ({})", shown(self), output.status);
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

fn shown(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name();
    let words = program.into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}
