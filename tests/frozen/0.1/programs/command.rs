//! Each subcommand and flag of the `volten` command.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;
use volten::{Kernel, args};

use crate::support::{Outcome, gpu, path};

const FILL: &str = "#include <value.wgsl>
    @group(0) @binding(0) var<storage, read_write> numbers: array<u32>;
    @compute @workgroup_size(1) fn main() { numbers[0] = VALUE; }
    @compute @workgroup_size(1) fn other() {}";

/// A folder in which to run the command.
struct Project(TempDir);

impl Project {
    fn new() -> Outcome<Self> {
        let project = Self(tempfile::tempdir()?);
        fs::create_dir(project.path("include"))?;
        fs::write(project.path("include/value.wgsl"), "const VALUE = TENS * 10 + ONE;")?;
        fs::write(project.path("fill.wgsl"), FILL)?;
        fs::write(project.path("idle.comp"), "#version 450\nvoid main() {}")?;
        Ok(project)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The command that cargo has built above this test, with the words of `line`.
    fn command(&self, line: &str) -> Outcome<Command> {
        let (test, name) = (env::current_exe()?, format!("volten{}", env::consts::EXE_SUFFIX));
        let program = test.ancestors().map(|folder| folder.join(&name)).find(|it| it.is_file());
        let mut command = Command::new(program.ok_or("build volten-cli first, with `glsl`")?);
        command.current_dir(self.0.path()).args(line.split(' '));
        Ok(command)
    }

    /// What the command prints. It must succeed.
    fn run(&self, line: &str) -> Outcome<String> {
        let output = self.command(line)?.output()?;
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    }

    /// Whether the command understands the line and then fails.
    fn fails(&self, line: &str) -> Outcome<bool> {
        Ok(self.command(line)?.output()?.status.code() == Some(1))
    }

    /// The number that a compiled `fill` writes.
    fn filled(&self) -> Outcome<u32> {
        // SAFETY: the command saved it.
        let fill = unsafe { Kernel::from_bytes(&fs::read(self.path("out/fill.kernel"))?) }?;
        let gpu = gpu()?;
        let mut numbers = gpu.zeros::<u32>(1)?;
        gpu.run(&fill, args! { numbers: &mut numbers })?;
        Ok(numbers.read()?[0])
    }
}

#[test]
fn compile_takes_sources_includes_and_macros() -> Outcome {
    let project = Project::new()?;
    let short = "compile fill.wgsl idle.comp -o out -I include -D TENS=4 -D ONE";
    let long =
        "compile fill.wgsl idle.comp --out out --include include --define TENS=5 --define ONE";
    assert!(project.fails(&format!("{short} --check"))?);
    project.run(short)?;
    project.run(&format!("{short} --check"))?;
    assert_eq!(project.filled()?, 41);
    for file in ["out/idle.kernel", "out/kernels.rs", "out/kernels.lock"] {
        assert!(project.path(file).is_file(), "{file}");
    }
    assert!(project.fails(&format!("{long} --check"))?);
    project.run(long)?;
    assert_eq!(project.filled()?, 51);
    Ok(())
}

#[test]
fn compile_replaces_a_strangers_file_only_by_force() -> Outcome {
    let project = Project::new()?;
    fs::create_dir(project.path("out"))?;
    fs::write(project.path("out/idle.kernel"), "mine")?;
    assert!(project.fails("compile idle.comp -o out --no-rust")?);
    project.run("compile idle.comp -o out --no-rust --force")?;
    assert_ne!(fs::read(project.path("out/idle.kernel"))?, b"mine");
    assert!(!project.path("out/kernels.rs").exists());
    Ok(())
}

#[test]
fn compile_needs_spirv_val_only_if_told_to() -> Outcome {
    let project = Project::new()?;
    for (flag, code) in [("--require-spirv-val", 1), ("--no-spirv-val", 0)] {
        let mut command = project.command(&format!("compile idle.comp -o out {flag}"))?;
        assert_eq!(
            command.env("PATH", project.path("include")).output()?.status.code(),
            Some(code)
        );
    }
    Ok(())
}

#[test]
fn compile_accepts_unchecked_variants_only_if_told_to() -> Outcome {
    let project = Project::new()?;
    let source = "#version 450\n// volten: variant raw unsafe:unchecked\nvoid main() {}";
    fs::write(project.path("idle.comp"), source)?;
    assert!(project.fails("compile idle.comp -o out")?);
    project.run("compile idle.comp -o out --allow-unchecked")?;
    assert!(project.path("out/idle_raw.kernel").is_file());
    Ok(())
}

#[test]
fn compile_takes_over_the_output_of_this_release() -> Outcome {
    let project = Project::new()?;
    fs::create_dir(project.path("out"))?;
    for file in fs::read_dir(path("compiled"))? {
        let file = file?;
        fs::copy(file.path(), project.path("out").join(file.file_name()))?;
    }
    project.run("compile idle.comp -o out")?;
    assert!(project.path("out/idle.kernel").exists() && !project.path("out/blend.kernel").exists());
    Ok(())
}

#[test]
fn inspect_reads_source_spirv_and_saved_kernels() -> Outcome {
    let project = Project::new()?;
    fs::copy(path("spirv/scale.spv"), project.path("scale.spv"))?;
    fs::copy(path("saved/weigh.kernel"), project.path("weigh.kernel"))?;
    assert!(project.run("inspect scale.spv")?.contains("factor"));
    assert!(project.run("inspect weigh.kernel")?.contains("gravity"));
    assert!(project.run("inspect idle.comp")?.contains("idle"));
    assert!(project.run("inspect fill.wgsl -I include -D TENS -D ONE=1")?.contains("numbers"));
    let long = "inspect fill.wgsl --include include --define TENS --define ONE --entry-point";
    project.run(&format!("{long} other"))?;
    assert!(project.fails(&format!("{long} missing"))?);
    Ok(())
}

#[test]
fn devices_lists_the_device_in_use() -> Outcome {
    let (project, gpu) = (Project::new()?, gpu()?);
    let brief = project.run("devices")?;
    assert!(brief.contains(&gpu.device().name));
    for line in ["devices -v", "devices --verbose"] {
        assert!(project.run(line)?.lines().count() > brief.lines().count());
    }
    Ok(())
}

#[test]
fn it_has_help_and_a_version() -> Outcome {
    let project = Project::new()?;
    for line in
        ["help", "-h", "--help", "help compile", "compile -h", "inspect --help", "devices -h"]
    {
        assert!(project.run(line)?.contains("volten"));
    }
    for line in ["-V", "--version"] {
        assert!(project.run(line)?.starts_with("volten "));
    }
    Ok(())
}
