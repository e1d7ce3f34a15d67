//! Projects in a temporary folder, which nothing of the checkout's settings reaches: not its lock
//! file, its profiles or its features.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs};

use anyhow::{Context, Result};

use super::Source;
use crate::workspace::{Run, Workspace};

/// The name of each project, and of its program.
pub(super) const NAME: &str = "outside";

/// Which of volten's features a project asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flavour {
    Default,
    Rust,
    Wgsl,
    Glsl,
    Bare,
}

impl Flavour {
    pub(super) fn description(self) -> &'static str {
        match self {
            Self::Default => "default features",
            Self::Rust => "only `rust` and `derive`",
            Self::Wgsl => "only `wgsl`",
            Self::Glsl => "only `glsl`",
            Self::Bare => "no features, precompiled",
        }
    }
}

/// The temporary folder. Dropping this removes it.
pub(super) struct Outside<'a> {
    pub workspace: &'a Workspace,
    pub folder: PathBuf,
    /// Where debug builds go, so that they share their dependencies with later runs.
    pub target: PathBuf,
}

impl<'a> Outside<'a> {
    pub(super) fn new(workspace: &'a Workspace) -> Result<Self> {
        let folder = env::temp_dir().join(format!("volten-package-{}", process::id()));
        fs::create_dir(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        Ok(Self { workspace, folder, target: workspace.target.join("outside") })
    }

    pub(super) fn cargo(&self, project: &Path, command: &str) -> Command {
        let mut cargo = self.workspace.cargo_in(project, command);
        cargo.env("CARGO_TARGET_DIR", &self.target).env("CARGO_INCREMENTAL", "0");
        cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").env("VOLTEN_CACHE", "off");
        cargo
    }

    /// The crates that a build of `project` compiles.
    pub(super) fn dependencies(&self, project: &Path) -> Result<BTreeSet<String>> {
        let mut tree = self.cargo(project, "tree");
        let tree = tree.args(["--edges=normal,build", "--prefix=none"]).read()?;
        Ok(tree.lines().skip(1).filter_map(|line| line.split(' ').next()).map(Into::into).collect())
    }

    /// Makes the README's example, or its twin. The twin is compiled by the `volten` command that
    /// packaging has built.
    pub(super) fn volten_project(&self, source: &Source, flavour: Flavour) -> Result<PathBuf> {
        let only = |features| format!(", default-features = false, features = [{features}]");
        let wgsl = include_str!("../../outside/wgsl.rs");
        let (features, main) = match flavour {
            Flavour::Default => (String::new(), self.readme_example()?),
            Flavour::Rust => (only(r#""rust", "derive""#), self.readme_example()?),
            Flavour::Wgsl => (only(r#""wgsl""#), wgsl.into()),
            Flavour::Glsl => (only(r#""glsl""#), wgsl.replace(".wgsl(", ".glsl(")),
            Flavour::Bare => (only(""), include_str!("../../outside/twin.rs").into()),
        };
        let Source { keys, tables } = source;
        let project = self.project(&format!("volten = {{ {keys}{features} }}\n{tables}"), &main)?;
        if flavour == Flavour::Bare {
            let mut volten = Command::new(self.target.join("debug/volten"));
            volten.current_dir(&project).args(["compile", "shaders", "--out", "compiled"]).run()?;
        }
        Ok(project)
    }

    /// Makes a project in a new folder beside the unpacked archives.
    pub(super) fn project(&self, dependencies: &str, main: &str) -> Result<PathBuf> {
        let project = self.folder.join(format!("{NAME}-{}", fs::read_dir(&self.folder)?.count()));
        fs::create_dir_all(project.join("src"))?;
        fs::create_dir(project.join("shaders"))?;
        for shader in fs::read_dir(self.workspace.root.join("xtask/outside/shaders"))? {
            let shader = shader?;
            fs::copy(shader.path(), project.join("shaders").join(shader.file_name()))?;
        }
        let manifest = format!(
            "[package]\nname = \"{NAME}\"\nedition = \"2024\"\n[workspace]\n\
             [profile.release]\nstrip = true\n[dependencies]\n{dependencies}\n"
        );
        fs::write(project.join("Cargo.toml"), manifest)?;
        fs::write(project.join("src/main.rs"), main)?;
        Ok(project)
    }

    fn readme_example(&self) -> Result<String> {
        let readme = fs::read_to_string(self.workspace.root.join("README.md"))?;
        let example = readme.split_once("```rust").and_then(|(_, rest)| rest.split_once("```"));
        Ok(example.context("the README has no Rust example")?.0.into())
    }
}

impl Drop for Outside<'_> {
    fn drop(&mut self) {
        if let Err(error) = fs::remove_dir_all(&self.folder) {
            eprintln!("warning: cannot remove {}: {error}", self.folder.display());
        }
    }
}
