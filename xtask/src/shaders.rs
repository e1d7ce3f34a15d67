//! `cargo xtask shaders`: compiles every committed kernel afresh, and compares or stores the result.
//!
//! The `volten` command that compiles them is built from volten, which embeds the output. So an
//! output that does not exist yet is stood in for by an empty file while the command is built.

mod compare;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

pub(crate) use self::compare::Mode;
use self::compare::{Files, changes};
use crate::setup::{Need, RecentShaderc};
use crate::workspace::{Run, TESTED, Workspace, programs};

/// The sources and the output of the kernels that stay SPIR-V, since volten sets their constants as it runs.
const OPEN: [&str; 2] = ["shaders/glsl/_product", "shaders/compiled/product"];

/// The sources, the committed output and the options of each `volten compile`. The last makes the
/// generated code that the command's tests run.
const BUILDS: [(&str, &str, &[&str]); 2] = [
    ("shaders/glsl", "shaders/compiled", &["--no-rust", "--allow-unchecked"]),
    ("volten/cli/tests/cli/shaders", "volten/cli/tests/cli/compiled", &[]),
];

pub(crate) fn run(mode: Mode) -> Result<()> {
    let workspace = Workspace::prepare(&[])?;
    let (committed, fresh) = (read(&workspace.root)?, read(&recompile(&workspace)?)?);
    let changed = changes(&committed, &fresh, mode)?;
    for file in &changed {
        let path = workspace.root.join(file);
        match fresh.get(*file) {
            Some(bytes) => fs::write(path, bytes)?,
            None => fs::remove_file(path)?,
        }
        eprintln!("{} {file}", if fresh.contains_key(*file) { "wrote" } else { "removed" });
    }
    if let Some(output) = missing_outputs(&workspace)?.first() {
        bail!("shaders/src/lib.rs embeds {}, which no shader makes", output.display());
    }
    if mode != Mode::Check {
        write_instances()?;
    }
    eprintln!("{} compiled files are up to date", fresh.len());
    Ok(())
}

/// Has the unit test that compares the instances of the Rust templates write them instead.
fn write_instances() -> Result<()> {
    let workspace = Workspace::prepare(&[Need::Loader, Need::Driver, Need::Shaderc])?;
    eprintln!("Compiling the instances of volten/src/algo/general");
    let mut test = workspace.cargo("test");
    test.args(TESTED).args(["--lib", "general::instances"]);
    test.env("VOLTEN_WRITE_INSTANCES", workspace.root.join("shaders/compiled/instances"))
        .read()
        .map(drop)
}

/// Compiles everything into a new folder that is laid out as the checkout is, and returns that.
fn recompile(workspace: &Workspace) -> Result<PathBuf> {
    let shaderc = RecentShaderc::prepare(workspace)?;
    let scratch = workspace.target.join("shaders");
    if scratch.exists() {
        fs::remove_dir_all(&scratch)?;
    }
    fs::create_dir_all(&scratch)?;
    // Moved, since where cargo puts it one expects the command that links the system's shaderc.
    let volten = scratch.join("volten-command");
    fs::rename(build_volten(workspace, &shaderc)?, &volten)?;
    for (sources, output, options) in BUILDS {
        eprintln!("Compiling {sources}");
        let mut compile = Command::new(&volten);
        compile.current_dir(&workspace.root).env("VOLTEN_CACHE", "off");
        compile.args(["compile", sources, "--require-spirv-val"]).args(options);
        shaderc.equip(compile.arg("--out").arg(scratch.join(output)))?.read()?;
    }
    compile_open(workspace, &shaderc, &scratch.join(OPEN[1]))?;
    Ok(scratch)
}

/// Each line `// volten: variant NAME [DEFINE]` of a source makes a module.
fn compile_open(workspace: &Workspace, shaderc: &RecentShaderc, output: &Path) -> Result<()> {
    eprintln!("Compiling {}", OPEN[0]);
    fs::create_dir_all(output)?;
    for entry in fs::read_dir(workspace.root.join(OPEN[0]))? {
        let source = entry?.path();
        let (text, stem) =
            (fs::read_to_string(&source)?, source.file_stem().unwrap_or_default().display());
        for variant in text.lines().filter_map(|line| line.strip_prefix("// volten: variant ")) {
            let mut words = variant.split(' ');
            let module = output.join(format!("{stem}_{}.spv", words.next().unwrap_or_default()));
            let mut compile = shaderc.tool("glslc");
            compile.arg("--target-env=vulkan1.2").args(words.map(|it| format!("-D{it}")));
            compile.arg(&source).arg("-o").arg(&module).read()?;
            shaderc.tool("spirv-val").args(["--target-env", "vulkan1.2"]).arg(module).read()?;
        }
    }
    Ok(())
}

fn build_volten(workspace: &Workspace, shaderc: &RecentShaderc) -> Result<PathBuf> {
    let mut build = workspace.cargo("build");
    // With an example, the dependencies get the features that they have in the tests' build.
    shaderc.link(build.args(TESTED).args(["--bin", "volten", "--example", "compositor"]))?;
    let missing = missing_outputs(workspace)?;
    missing.iter().try_for_each(|output| fs::write(output, []))?;
    let built = programs(&mut build, "bin");
    missing.iter().try_for_each(fs::remove_file)?;
    Ok(built?.into_iter().find(|(name, _)| name == "volten").context("no `volten` was built")?.1)
}

/// Reads what the compilers write from the output folders under `root`, which it makes if need
/// be.
fn read(root: &Path) -> Result<Files> {
    let mut files = Files::new();
    for output in BUILDS.map(|it| it.1).into_iter().chain([OPEN[1]]) {
        fs::create_dir_all(root.join(output))?;
        for entry in fs::read_dir(root.join(output))? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if [".kernel", ".spv", "kernels.lock", "kernels.rs"]
                .iter()
                .any(|end| name.ends_with(end))
            {
                let file = format!("{output}/{name}");
                let bytes = fs::read(root.join(&file))?;
                files.insert(file, bytes);
            }
        }
    }
    Ok(files)
}

/// The files that the crate embeds and that do not exist.
fn missing_outputs(workspace: &Workspace) -> Result<Vec<PathBuf>> {
    let folder = workspace.root.join("shaders");
    let source = fs::read_to_string(folder.join("src/lib.rs"))?;
    let names = source.split("\"../compiled/").skip(1).filter_map(|rest| rest.split_once('"'));
    let outputs = names.map(|(name, _)| folder.join("compiled").join(name));
    Ok(outputs.filter(|output| !output.exists()).collect())
}
