//! Looks for programs, libraries and Vulkan manifests where Linux and the Vulkan loader look.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub(super) fn program(name: &str) -> bool {
    paths("PATH").iter().any(|folder| folder.join(name).is_file())
}

pub(super) fn library(name: &str) -> bool {
    let is_known = |ldconfig| {
        let listing = Command::new(ldconfig).arg("-p").output();
        listing.is_ok_and(|listing| String::from_utf8_lossy(&listing.stdout).contains(name))
    };
    let folders = paths("LD_LIBRARY_PATH").into_iter().chain(["/usr/lib".into()]);
    folders.into_iter().any(|folder| folder.join(name).exists())
        || ["/sbin/ldconfig", "ldconfig"].into_iter().any(is_known)
}

/// Whether there is a driver whose manifest's name starts with `prefix`.
pub(super) fn driver(prefix: &str) -> bool {
    // With one of these set, the loader would not see what a package installs.
    is_set(&["VK_DRIVER_FILES", "VK_ICD_FILENAMES"])
        || manifest("icd.d", "VK_ADD_DRIVER_FILES", prefix)
}

pub(super) fn validation_layer() -> bool {
    is_set(&["VK_LAYER_PATH"])
        || manifest("explicit_layer.d", "VK_ADD_LAYER_PATH", "VkLayer_khronos_validation")
}

pub(super) fn is_set(variables: &[&str]) -> bool {
    variables.iter().any(|variable| !paths(variable).is_empty())
}

/// Whether Debian's package manager has `package` installed.
pub(super) fn package(package: &str) -> bool {
    let mut query = Command::new("dpkg-query");
    query.args(["--show", "--showformat=${db:Status-Status}\n", package]).output().is_ok_and(
        |output| String::from_utf8_lossy(&output.stdout).lines().any(|line| line == "installed"),
    )
}

/// The paths in a folder. None, if it cannot be read.
pub(super) fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

pub(super) fn name_starts_with(path: &Path, prefix: &str) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(prefix))
}

fn manifest(kind: &str, extra: &str, prefix: &str) -> bool {
    let xdg = ["XDG_CONFIG_HOME", "XDG_CONFIG_DIRS", "XDG_DATA_HOME", "XDG_DATA_DIRS"];
    let home = env::home_dir().unwrap_or_default();
    let bases = ["/etc", "/etc/xdg", "/usr/local/share", "/usr/share"].map(PathBuf::from);
    let bases = bases.into_iter().chain([home.join(".config"), home.join(".local/share")]);
    let folders = bases.chain(xdg.into_iter().flat_map(paths));
    let places = folders.map(|base| base.join("vulkan").join(kind)).chain(paths(extra));
    places.flat_map(|place| if place.is_file() { vec![place] } else { entries(&place) }).any(
        |file| name_starts_with(&file, prefix) && file.extension().is_some_and(|e| e == "json"),
    )
}

fn paths(variable: &str) -> Vec<PathBuf> {
    let value = env::var_os(variable).unwrap_or_default();
    env::split_paths(&value).filter(|path| !path.as_os_str().is_empty()).collect()
}

/// The value for `variable` that has `folder` searched before those that it lists now.
pub(super) fn prepended(variable: &str, folder: PathBuf) -> Result<OsString, env::JoinPathsError> {
    env::join_paths([folder].into_iter().chain(paths(variable)))
}
