//! Gets the shaderc crate a library that links.
//!
//! Debian's `libshaderc.so` and `libshaderc_combined.a` both leave glslang's symbols undefined, and
//! the crate takes them whenever they are installed. So the static archives of shaderc, glslang and
//! SPIRV-Tools are merged into one under the target folder, and the crate is pointed at that.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::{System, probe};
use crate::workspace::{Run, Workspace};

/// Tells the crate where the library is.
pub(crate) const VARIABLE: &str = "SHADERC_LIB_DIR";
const ARCHIVE: &str = "libshaderc_combined.a";
const PACKAGES: [&str; 3] = ["libshaderc-dev", "glslang-dev", "spirv-tools"];
/// Holds SPIRV-Tools' archives on a release that splits them from the programs.
const SPLIT_PACKAGE: &str = "spirv-tools-dev";

fn user_has_chosen() -> bool {
    probe::is_set(&[VARIABLE, "VULKAN_SDK"])
}

/// The Debian packages that are needed to link shaderc and are not there.
pub(super) fn missing(system: System) -> Vec<&'static str> {
    let mut missing = Vec::new();
    if !probe::program("c++") && !probe::is_set(&["CXX"]) {
        missing.push("g++");
    }
    if user_has_chosen() {
        return missing;
    }
    if system == System::Debian {
        missing.extend(PACKAGES.into_iter().filter(|package| !probe::package(package)));
    } else if !probe::library("libshaderc_shared.so") {
        missing.extend(missing_build_tools());
    }
    missing
}

/// The Debian packages that the crate needs to build shaderc from source and that are not there.
fn missing_build_tools() -> Vec<&'static str> {
    ["cmake", "git", "make", "python3"].into_iter().filter(|tool| !probe::program(tool)).collect()
}

/// Gives the folder that [`VARIABLE`] must name, if any, and discards builds made with another.
pub(crate) fn prepare(workspace: &Workspace) -> Result<Option<PathBuf>> {
    let (folder, is_new) = match env::var_os(VARIABLE).filter(|value| !value.is_empty()) {
        Some(chosen) => (PathBuf::from(chosen), false),
        None if user_has_chosen() || System::detect() != System::Debian => return Ok(None),
        None => {
            let folder = workspace.target.join("shaderc");
            let is_new = merge(&folder).context("cannot merge shaderc's static archives")?;
            (folder, is_new)
        }
    };
    let folder = fs::canonicalize(&folder)
        .with_context(|| format!("{VARIABLE} names {}", folder.display()))?;
    // The crate's build script does not run again when the variable or the library changes.
    for (profile, output) in [("dev", "debug"), ("release", "release")] {
        let logs = build_logs(&workspace.target.join(output).join("build"));
        if logs.iter().any(|log| is_new || !links_from(log, &folder)) {
            eprintln!("Rebuilding shaderc-sys against {}", folder.display());
            workspace
                .cargo("clean")
                .args(["--package", "shaderc-sys", "--profile", profile])
                .run()?;
        }
    }
    Ok(Some(folder))
}

/// What the crate's build script has printed in each of its runs.
fn build_logs(build: &Path) -> Vec<String> {
    let runs = probe::entries(build).into_iter();
    runs.filter(|run| probe::name_starts_with(run, "shaderc-sys"))
        .filter_map(|run| fs::read_to_string(run.join("output")).ok())
        .collect()
}

/// Whether a run of the build script was pointed at `folder`. It may have found nothing there and
/// built from source, which a second run would only repeat.
fn links_from(log: &str, folder: &Path) -> bool {
    let searched = log.lines().find_map(|line| line.split_once("shaderc libraries in '"));
    searched
        .and_then(|(_, rest)| fs::canonicalize(rest.strip_suffix('\'')?).ok())
        .is_some_and(|searched| searched == folder)
}

/// Brings the merged archive up to date with the installed packages. Says whether it changed.
fn merge(folder: &Path) -> Result<bool> {
    let packages: Vec<_> = PACKAGES
        .into_iter()
        .chain(probe::package(SPLIT_PACKAGE).then_some(SPLIT_PACKAGE))
        .collect();
    let query = |action| Command::new("dpkg-query").arg(action).args(&packages).read();
    let (versions, stamp) = (query("--show")?, folder.join("packages.txt"));
    if folder.join(ARCHIVE).exists() && fs::read_to_string(&stamp).is_ok_and(|old| old == versions)
    {
        return Ok(false);
    }

    eprintln!("Merging shaderc's static archives into {}", folder.display());
    fs::create_dir_all(folder)?;
    // ar's script language cannot quote, so the output is named relative to the folder.
    let partial = format!("partial{}.a", std::process::id());
    let files = query("--listfiles")?;
    let archives = files.lines().filter(|file| file.ends_with(".a"));
    let additions: String = archives.map(|archive| format!("addlib {archive}\n")).collect();
    ensure!(additions.contains("shaderc"), "libshaderc-dev has none; set {VARIABLE} yourself");
    let mut ar = Command::new("ar").arg("-M").current_dir(folder).stdin(Stdio::piped()).spawn()?;
    let mut script = ar.stdin.take().context("ar has no input")?;
    script.write_all(format!("create {partial}\n{additions}save\nend\n").as_bytes())?;
    drop(script);
    ensure!(ar.wait()?.success(), "`ar -M` failed");
    fs::rename(folder.join(partial), folder.join(ARCHIVE))?;
    fs::write(stamp, versions)?;
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_against_another_library_is_noticed() {
        let here = fs::canonicalize(".").unwrap();
        let log = |place: &str| {
            format!("cargo:warning=shaderc: searching native shaderc libraries in {place}\n")
        };
        assert!(links_from(&log(&format!("'{}'", here.display())), &here));
        assert!(!links_from(&log(&format!("'{}'", here.join("..").display())), &here));
        assert!(!links_from(&log("'/usr/lib' from pkg-config"), &here));
        assert!(!links_from("cargo:rustc-link-lib=dylib=shaderc\n", &here));
    }
}
