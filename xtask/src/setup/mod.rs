//! Finds which system packages a command lacks, and installs them or names them.
//!
//! A need is met by whatever provides it, be that a package, an SDK or a path in the environment.
//! Nothing is installed for a need that is met, or at a terminal without the user's consent.

pub(crate) mod conda;
pub(crate) mod cross;
pub(crate) mod debian;
mod probe;
mod recent;
pub(crate) mod shaderc;

use std::io::{self, IsTerminal};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

pub(crate) use self::recent::RecentShaderc;
use crate::workspace::Run;

/// Something that a command needs from the system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    Loader,
    /// Any Vulkan driver.
    Driver,
    Lavapipe,
    ValidationLayer,
    SpirvVal,
    /// A virtual screen, and the libraries with which a window opens on it.
    Screen,
    /// shaderc, and a C++ toolchain to link it.
    Shaderc,
    /// Open MPI, and libclang, with which the mpi crate reads its header.
    Mpi,
    /// A linker and an emulator for arm64 programs.
    Arm64,
}

impl Need {
    fn description(self) -> &'static str {
        match self {
            Self::Loader => "the Vulkan loader",
            Self::Driver => "a Vulkan driver (your GPU's, or Mesa's lavapipe)",
            Self::Lavapipe => "Mesa's lavapipe driver (or set VOLTEN_DEVICE to another device)",
            Self::ValidationLayer => "the Khronos validation layer",
            Self::SpirvVal => "spirv-val, from SPIRV-Tools",
            Self::Screen => "Xvfb and X11's libraries, to test a window",
            Self::Shaderc => "a C++ compiler, and shaderc (or CMake, git and Python to build it)",
            Self::Mpi => "Open MPI with its headers, and libclang",
            Self::Arm64 => "gcc for arm64 Linux, and QEMU's user-mode emulator",
        }
    }

    /// The Debian packages that would meet this need. None, if it is met.
    fn missing(self, system: System) -> Vec<&'static str> {
        let (met, package) = match self {
            Self::Loader => (probe::library("libvulkan.so.1"), "libvulkan1"),
            Self::Driver => (probe::driver(""), "mesa-vulkan-drivers"),
            Self::Lavapipe => (probe::driver("lvp_icd"), "mesa-vulkan-drivers"),
            Self::ValidationLayer => (probe::validation_layer(), "vulkan-validationlayers"),
            Self::SpirvVal => (probe::program("spirv-val"), "spirv-tools"),
            Self::Screen => {
                let libraries = [
                    ("libX11-xcb.so.1", "libx11-xcb1"),
                    ("libXcursor.so.1", "libxcursor1"),
                    ("libXi.so.6", "libxi6"),
                    ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
                ];
                let missing =
                    libraries.into_iter().filter(|it| !probe::library(it.0)).map(|it| it.1);
                return missing.chain((!probe::program("Xvfb")).then_some("xvfb")).collect();
            }
            Self::Arm64 if !probe::program("aarch64-linux-gnu-gcc") => {
                return vec!["gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross", "qemu-user"];
            }
            Self::Arm64 => (probe::program("qemu-aarch64"), "qemu-user"),
            Self::Shaderc => return shaderc::missing(system),
            Self::Mpi => return missing_for_mpi(),
        };
        if met { Vec::new() } else { vec![package] }
    }
}

fn missing_for_mpi() -> Vec<&'static str> {
    let has_mpi = probe::program("mpirun")
        && probe::program("mpicc")
        // Debian's has both programs without the headers.
        && (probe::package("libopenmpi-dev") || !probe::package("openmpi-bin"));
    let has_clang = probe::is_set(&["LIBCLANG_PATH"])
        || probe::package("libclang-dev")
        || probe::library("libclang.so");
    let packages =
        [(has_mpi, "openmpi-bin"), (has_mpi, "libopenmpi-dev"), (has_clang, "libclang-dev")];
    packages.into_iter().filter(|(met, _)| !met).map(|(_, package)| package).collect()
}

/// The sort of machine, as far as set-up cares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum System {
    /// Debian, Ubuntu or a relative.
    Debian,
    /// The same, but a release from before shaderc was packaged.
    OldDebian,
    OtherLinux,
    /// macOS or Windows, where volten's own errors say what is missing.
    NotLinux,
}

impl System {
    fn detect() -> Self {
        if !cfg!(target_os = "linux") {
            return Self::NotLinux;
        }
        Self::from_os_release(&fs::read_to_string("/etc/os-release").unwrap_or_default())
    }

    fn from_os_release(text: &str) -> Self {
        let says = |keys: [&str; 2], words: &[&str]| {
            let pairs = text.lines().filter_map(|line| line.split_once('='));
            pairs
                .filter(|(key, _)| keys.contains(key))
                .flat_map(|(_, value)| value.split([' ', '"', '\'']))
                .any(|word| words.contains(&word))
        };
        if !says(["ID", "ID_LIKE"], &["debian", "ubuntu"]) {
            Self::OtherLinux
        } else if says(["VERSION_CODENAME", "UBUNTU_CODENAME"], &["bullseye", "focal", "jammy"]) {
            Self::OldDebian
        } else {
            Self::Debian
        }
    }
}

/// Makes sure that every one of `needs` is met.
pub(crate) fn install(needs: &[Need]) -> Result<()> {
    let system = System::detect();
    if system == System::NotLinux {
        if !needs.is_empty() && env::var_os("VULKAN_SDK").is_none() {
            eprintln!("This command needs, mostly from the Vulkan SDK:{}", list(needs));
        }
        return Ok(());
    }
    let unmet = || -> Vec<Need> {
        needs.iter().copied().filter(|need| !need.missing(system).is_empty()).collect()
    };
    let lacking = unmet();
    if lacking.is_empty() {
        return Ok(());
    }
    if system == System::OtherLinux {
        bail!("install these with your system's package manager, then retry:{}", list(&lacking));
    }

    let mut packages: Vec<_> = lacking.iter().flat_map(|need| need.missing(system)).collect();
    packages.sort_unstable();
    packages.dedup();
    let by_hand = format!("sudo apt-get install {}", packages.join(" "));
    eprintln!("This machine lacks:{}\nPackages: {}", list(&lacking), packages.join(" "));
    if io::stdin().is_terminal() {
        eprint!("Install them with apt-get? [Y/n] ");
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        ensure!(is_yes(&answer), "nothing was installed; to do it yourself: {by_hand}");
    }
    apt_install(&packages).with_context(|| format!("cannot install; try `{by_hand}`"))?;
    let lacking = unmet();
    ensure!(lacking.is_empty(), "the packages are installed, but not found:{}", list(&lacking));
    Ok(())
}

/// Return alone agrees. The end of input does not.
fn is_yes(answer: &str) -> bool {
    !answer.is_empty() && ["", "y", "yes"].contains(&answer.trim().to_lowercase().as_str())
}

fn list(needs: &[Need]) -> String {
    needs.iter().map(|need| format!("\n  - {}", need.description())).collect()
}

pub(crate) fn is_root() -> Result<bool> {
    Ok(Command::new("id").arg("-u").read()?.trim() == "0")
}

fn apt_install(packages: &[&str]) -> Result<()> {
    let is_root = is_root()?;
    ensure!(is_root || probe::program("sudo"), "you are not root, and there is no sudo");
    let apt = |action| {
        let sudo: &[&str] = match (is_root, io::stdin().is_terminal()) {
            (true, _) => &[],
            (false, true) => &["sudo"],
            (false, false) => &["sudo", "--non-interactive"],
        };
        let mut apt = Command::new("env");
        apt.args(sudo).args(["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
        // A new machine often runs its own updates, which hold the lock for a while.
        apt.args(["-o", "DPkg::Lock::Timeout=300", action]).stdout(io::stderr());
        apt
    };
    // One dead third-party source fails the update, and leaves the lists that matter usable.
    if let Err(error) = apt("update").run() {
        eprintln!("warning: {error}");
    }
    apt("install").args(["--yes", "--no-install-recommends"]).args(packages).run()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn systems_are_told_apart() {
        for (text, system) in [
            ("ID=debian\nVERSION_CODENAME=bookworm", System::Debian),
            ("ID=ubuntu\nID_LIKE=debian\nVERSION_CODENAME=noble", System::Debian),
            ("ID=ubuntu\nID_LIKE=debian\nVERSION_CODENAME=jammy", System::OldDebian),
            ("ID=linuxmint\nID_LIKE=\"ubuntu debian\"\nUBUNTU_CODENAME=jammy", System::OldDebian),
            ("NAME=\"not debian\"\nID=fedora", System::OtherLinux),
            ("", System::OtherLinux),
        ] {
            assert_eq!(System::from_os_release(text), system, "{text}");
        }
    }

    #[test]
    fn only_a_yes_installs() {
        assert!(["\n", "y\n", "Yes\r\n"].into_iter().all(is_yes));
        assert!(!["", "n\n", "yesterday\n"].into_iter().any(is_yes));
    }
}
