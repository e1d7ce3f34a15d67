//! `cargo xtask drivers`: has the compilers of Mesa's GPU drivers compile the built-in kernels.
//!
//! Mesa's DRM shim stands in for the kernel's driver, so everything compiles and nothing
//! computes. The drivers are Debian 13's, and run on that release's own libraries.

use std::env::consts::{ARCH, OS};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::setup::cross::{ARM64_LINUX, CrossRust};
use crate::setup::debian::{self, Origin};
use crate::setup::{self, Need};
use crate::workspace::{Run, TESTED, Workspace, heading, programs};

const PROGRAM: &str = "volten-compile-all";

#[derive(Clone, Copy)]
enum Driver {
    /// With the shim's name for the GPU.
    Radv(&'static str),
    /// With the chipset's number, in hexadecimal.
    Nvk(&'static str),
    /// Debian builds it for Arm alone, so it is emulated.
    V3dv,
}

const GPUS: [(&str, Driver); 6] = [
    ("polaris", Driver::Radv("polaris10")),
    ("rdna2", Driver::Radv("navi21")),
    ("rdna3", Driver::Radv("navi31")),
    ("turing", Driver::Nvk("162")),
    ("ampere", Driver::Nvk("172")),
    ("raspberry-pi-4", Driver::V3dv),
];

/// Compiles for the GPUs that are named, or for all.
pub(crate) fn run(names: &[&str]) -> Result<()> {
    ensure!((OS, ARCH) == ("linux", "x86_64"), "this needs Debian on x86-64");
    let known = GPUS.map(|(name, _)| name);
    for name in names {
        ensure!(known.contains(name), "`{name}` is no GPU; use {}", known.join(", "));
    }
    let workspace = Workspace::prepare(&[Need::Shaderc])?;
    let mut failed = Vec::new();
    for (name, driver) in GPUS.into_iter().filter(|gpu| names.is_empty() || names.contains(&gpu.0))
    {
        heading(name);
        if let Err(error) = driver.command(&workspace).and_then(|mut command| command.run()) {
            eprintln!("error: {error:#}");
            failed.push(name);
        }
    }
    ensure!(failed.is_empty(), "the kernels do not all compile for {}", failed.join(", "));
    heading("Every kernel compiled, and the layer was silent");
    Ok(())
}

impl Driver {
    /// Fetches and builds what it needs, and returns the command that compiles with it.
    fn command(self, workspace: &Workspace) -> Result<Command> {
        let (manifest, shim) = match self {
            Self::Radv(_) => ("radeon", "amdgpu"),
            Self::Nvk(_) => ("nouveau", "nouveau"),
            Self::V3dv => ("broadcom", "v3d"),
        };
        let is_emulated = matches!(self, Self::V3dv);
        let (architecture, folder, loader) = if is_emulated {
            ("arm64", "aarch64-linux-gnu", "ld-linux-aarch64.so.1")
        } else {
            ("amd64", "x86_64-linux-gnu", "ld-linux-x86-64.so.2")
        };
        let program = if is_emulated { build_for_arm64(workspace)? } else { build(workspace)? };
        let root = workspace.target.join("drivers").join(architecture);
        // Debian 13's own shim lacks a kernel feature that its V3DV requires.
        let shims = if is_emulated { "mesa-drm-shim/trixie-backports" } else { "mesa-drm-shim" };
        let packages = ["mesa-vulkan-drivers", shims, "vulkan-validationlayers"];
        debian::unpack(&root, Origin::Trixie(architecture), &packages)?;

        let (libraries, vulkan) =
            (root.join("usr/lib").join(folder), root.join("usr/share/vulkan"));
        let mut command = Command::new(if is_emulated { "qemu-aarch64" } else { "env" });
        command.arg(libraries.join(loader)).arg("--library-path").arg(&libraries);
        command.arg("--preload").arg(format!("lib{shim}_noop_drm_shim.so"));
        command.arg(program).arg(workspace.root.join("shaders/compiled"));
        command.env("VK_DRIVER_FILES", vulkan.join(format!("icd.d/{manifest}_icd.json")));
        command.env("VK_LAYER_PATH", vulkan.join("explicit_layer.d"));
        command.env("VK_LOADER_LAYERS_DISABLE", "~implicit~").env_remove("VOLTEN_DEVICE");
        command.env("MESA_SHADER_CACHE_DISABLE", "1").env("VOLTEN_CACHE", "off");
        match self {
            Self::Radv(gpu) => command.env("AMDGPU_GPU_ID", gpu),
            Self::Nvk(chipset) => command.env("NOUVEAU_CHIPSET", chipset),
            Self::V3dv => command.arg("--no-submit"),
        };
        Ok(command)
    }
}

fn build(workspace: &Workspace) -> Result<PathBuf> {
    // With a test, the build has the features of `cargo xtask test`, and shares its output.
    find_program(workspace.cargo("build").args(TESTED).args(["--test", "suite"]))
}

fn build_for_arm64(workspace: &Workspace) -> Result<PathBuf> {
    setup::install(&[Need::Arm64])?;
    let mut build = CrossRust::prepare(workspace)?.cargo("build", ARM64_LINUX)?;
    build.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    // There is no shaderc for Arm here. A `Shader` refers to it, though the program's are all SPIR-V.
    build.env("RUSTFLAGS", "-Dwarnings -Clink-arg=-Wl,--unresolved-symbols=ignore-in-object-files");
    build.current_dir(&workspace.root);
    find_program(build.args(["--package", "volten-tests", "--bin", PROGRAM]))
}

fn find_program(build: &mut Command) -> Result<PathBuf> {
    let built = programs(build, "bin")?.into_iter().find(|(name, _)| name == PROGRAM);
    Ok(built.with_context(|| format!("cargo did not build {PROGRAM}"))?.1)
}
