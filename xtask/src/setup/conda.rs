//! Packages from conda-forge, kept under the target folder, for what Debian has too old.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use anyhow::{Result, ensure};

use super::probe;
use crate::workspace::{Run, Workspace};

/// Makes `prefix` hold `packages`, unless an earlier run has.
pub(super) fn install(prefix: &Path, packages: &[&str]) -> Result<()> {
    let stamp = prefix.join("packages.txt");
    if fs::read_to_string(&stamp).ok() == Some(packages.join(" ")) {
        return Ok(());
    }
    ensure!(
        cfg!(target_os = "linux") && probe::program("micromamba"),
        "this needs Linux, and `micromamba` on the PATH; it is one file, and needs no root: see \
         https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
    );
    eprintln!("Installing conda-forge's {} into {}", packages.join(", "), prefix.display());
    if prefix.exists() {
        fs::remove_dir_all(prefix)?;
    }
    let mut create = Command::new("micromamba");
    create.args(["create", "--yes", "--quiet", "--override-channels"]);
    create.args(["--channel", "conda-forge", "--prefix"]).arg(prefix).args(packages);
    create.stdout(io::stderr()).run()?;
    Ok(fs::write(stamp, packages.join(" "))?)
}

/// Installs a current lavapipe and validation layer, and gives the variables that choose them.
pub(crate) fn current_vulkan(workspace: &Workspace) -> Result<Vec<(&'static str, PathBuf)>> {
    let prefix = workspace.target.join("vulkan");
    install(&prefix, &["mesa-lavapipe", "vulkan-validation-layers"])?;
    let driver = prefix.join(format!("share/vulkan/icd.d/lvp_icd.{}.json", env::consts::ARCH));
    // The manifest names the library without its folder, which must not shadow the system's others.
    let library = "libVkLayer_khronos_validation.so";
    let manifest = "VkLayer_khronos_validation.json";
    let text = fs::read_to_string(prefix.join("share/vulkan/explicit_layer.d").join(manifest))?;
    let layers = prefix.join("layers");
    fs::create_dir_all(&layers)?;
    fs::write(layers.join(manifest), text.replace(library, &format!("../lib/{library}")))?;
    // A program that links shaderc loads the C++ runtime first, and the system's is too old for them.
    let runtime = "libstdc++.so.6";
    fs::copy(prefix.join("lib").join(runtime), layers.join(runtime))?;
    let libraries = probe::prepended("LD_LIBRARY_PATH", layers.clone())?.into();
    // With none, lavapipe makes one, and crashes if another process does so first.
    let run = prefix.join("run");
    fs::create_dir_all(&run)?;
    Ok(vec![
        ("VK_DRIVER_FILES", driver),
        ("VK_LAYER_PATH", layers),
        ("LD_LIBRARY_PATH", libraries),
        ("XDG_RUNTIME_DIR", run),
    ])
}
