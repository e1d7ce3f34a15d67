//! Debian's packages, unpacked under the target folder. Nothing is installed, so it needs no root.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use anyhow::{Context, Result, ensure};

use super::probe;
use crate::workspace::Run;

/// Where packages come from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Origin {
    /// The system's own sources. What the packages depend on is left to the system.
    System,
    /// Debian 13 for this architecture, with all that the packages depend on, libc included.
    /// `NAME/trixie-backports` chooses a backport.
    Trixie(&'static str),
}

/// Makes `root` hold the files of `packages`, unless an earlier run has.
pub(crate) fn unpack(root: &Path, origin: Origin, packages: &[&str]) -> Result<()> {
    let (stamp, wanted) = (root.join("packages.txt"), format!("{origin:?} {}", packages.join(" ")));
    if fs::read_to_string(&stamp).is_ok_and(|old| old == wanted) {
        return Ok(());
    }
    ensure!(probe::program("apt-get"), "this needs Debian, for its {}", packages.join(" and "));
    eprintln!("Unpacking Debian's {} into {}", packages.join(", "), root.display());
    if root.exists() {
        fs::remove_dir_all(root)?;
    }
    let state = root.join("apt");
    let archives = download(&state, origin, packages)
        .with_context(|| format!("cannot download Debian's {}", packages.join(" and ")))?;
    for archive in archives {
        Command::new("dpkg-deb").arg("--extract").arg(archive).arg(root).run()?;
    }
    fs::remove_dir_all(state)?;
    Ok(fs::write(stamp, wanted)?)
}

/// Runs an apt that keeps its lists and downloads in `state`, and believes nothing to be installed.
fn download(state: &Path, origin: Origin, packages: &[&str]) -> Result<Vec<PathBuf>> {
    let archives = state.join("archives");
    fs::create_dir_all(state.join("lists/partial"))?;
    fs::create_dir_all(archives.join("partial"))?;
    fs::write(state.join("status"), "")?;
    let place = |option: &str, name: &str| format!("Dir::{option}={}", state.join(name).display());
    let mut options =
        vec![place("State::Lists", "lists"), place("State::Status", "status"), place("Cache", "")];
    if let Origin::Trixie(architecture) = origin {
        let entry = format!("deb [arch={architecture} signed-by={KEYRING}] {}", mirror()?);
        let sources = format!("{entry} trixie main\n{entry} trixie-backports main\n");
        fs::write(state.join("sources.list"), sources)?;
        options
            .extend([place("Etc::SourceList", "sources.list"), place("Etc::SourceParts", "none")]);
        options.extend(["", "s"].map(|s| format!("APT::Architecture{s}={architecture}")));
    }
    let apt = |action| {
        let mut apt = Command::new("apt-get");
        apt.current_dir(&archives).stdout(io::stderr()).args(["-qq", action]);
        // apt's own unprivileged user may have no way into the target folder.
        apt.arg("-oAPT::Sandbox::User=root")
            .args(options.iter().map(|option| format!("-o{option}")));
        apt
    };
    // One dead third-party source fails the update, and leaves the lists that matter usable.
    if let Err(error) = apt("update").run() {
        eprintln!("warning: {error}");
    }
    match origin {
        Origin::System => apt("download").args(packages).run()?,
        Origin::Trixie(_) => {
            let only = ["--yes", "--download-only", "--no-install-recommends"];
            apt("install").args(only).args(packages).run()?;
        }
    }
    let is_archive = |file: &PathBuf| file.extension().is_some_and(|extension| extension == "deb");
    Ok(probe::entries(&archives).into_iter().filter(is_archive).collect())
}

const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

/// The mirror of Debian's archive that the system uses.
fn mirror() -> Result<String> {
    let mut sources = Command::new("apt-get");
    sources.args(["indextargets", "--no-release-info", "--format=$(REPO_URI)", "Component: main"]);
    let sources = sources.read()?;
    let is_debian = |uri: &&str| uri.ends_with("/debian/") || uri.ends_with("/debian.list/");
    Ok(sources.lines().find(is_debian).context("apt has no mirror of Debian's archive")?.into())
}
