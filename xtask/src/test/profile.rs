//! The devices that stand in for other people's GPUs.

use std::ffi::OsString;

use anyhow::{Context, Result};

use crate::setup::conda;
use crate::setup::debian::{self, Origin};
use crate::workspace::Workspace;

/// A device to run the suite on.
pub(super) struct Profile {
    pub name: &'static str,
    device: Device,
    /// Filters for the tests that are most likely to fail here alone.
    part: &'static [&'static str],
}

enum Device {
    SwiftShader,
    /// The system's lavapipe, with this many threads in a subgroup.
    Subgroups(u32),
    /// conda-forge's lavapipe and validation layer.
    Current,
    /// The system's lavapipe, which volten-sys disguises as the profile's name says.
    Imitated,
}

/// The model-based test, with the proofs that it and the layer notice a missing barrier.
const MODEL: &[&str] = &["runtime::programs::", "runtime::barriers::"];

/// The test that reads `VOLTEN_TEST_SUBGROUP_SIZE`.
const SUBGROUP_SIZE: &str = "the_driver_has_the_profiles_subgroup_size";

const SUBGROUP_ALGORITHMS: &[&str] = &[
    "algo::reduce",
    "algo::scan",
    "algo::select",
    "algo::sort",
    "flat::words",
    "filter::words",
    "runs_of_equal_keys",
    "rust::workgroups",
];

pub(super) const CURRENT: Profile = Profile {
    name: "current",
    device: Device::Current,
    part: &[
        "kernel_on_cooperative_matrices",
        "product_on_cooperative_matrices",
        "algo::plans",
        "plans::loops",
        "runtime::large",
        "safety::",
        "debugging::checked",
        "interop::",
        "devices::",
        "runtime::threads",
    ],
};

pub(super) const ALL: [Profile; 8] = [
    Profile {
        name: "swiftshader",
        device: Device::SwiftShader,
        part: &[
            "algo::plans",
            "gemm::plans",
            "fft::functions",
            "general::counted",
            "safety::",
            "builder::",
            "images::",
            "shaders::limits",
            "rust::floats",
            "rust::glam",
        ],
    },
    Profile { name: "subgroups-4", device: Device::Subgroups(4), part: SUBGROUP_ALGORITHMS },
    Profile { name: "subgroups-16", device: Device::Subgroups(16), part: SUBGROUP_ALGORITHMS },
    CURRENT,
    Profile {
        name: "minimum-limits",
        device: Device::Imitated,
        part: &[
            "algo::plans",
            "general::flat",
            "gemm::kernels::seeded",
            "fft::lengths::large_primes",
            "builder::",
            "images::",
            "limits::",
            "rust::workgroups",
        ],
    },
    Profile {
        name: "small-heap",
        device: Device::Imitated,
        part: &["runtime::memory", "transfers::"],
    },
    Profile {
        name: "non-coherent",
        device: Device::Imitated,
        part: &["runtime::buffers", "transfers::", "images::contents", "debugging::"],
    },
    Profile { name: "wrong-subgroup-size", device: Device::Imitated, part: SUBGROUP_ALGORITHMS },
];

/// The profiles in a comma list, or all of them.
pub(super) fn named(names: &str) -> Result<Vec<&'static Profile>> {
    if names == "all" {
        return Ok(ALL.iter().collect());
    }
    let find = |name| {
        ALL.iter().find(|profile| profile.name == name).with_context(|| {
            format!("`{name}` is no profile; use `all` or {}", ALL.map(|it| it.name).join(", "))
        })
    };
    names.split(',').map(find).collect()
}

impl Profile {
    /// Fetches what it needs, and returns the variables that choose it.
    pub(super) fn prepare(&self, workspace: &Workspace) -> Result<Vec<(&'static str, OsString)>> {
        let mut variables = vec![("VOLTEN_DEVICE", "llvmpipe".into())];
        match self.device {
            Device::SwiftShader => {
                let root = workspace.target.join("swiftshader");
                debian::unpack(&root, Origin::System, &["chromium-common"])?;
                let driver = root.join("usr/lib/chromium/vk_swiftshader_icd.json");
                variables = vec![
                    ("VOLTEN_DEVICE", "SwiftShader".into()),
                    ("VK_DRIVER_FILES", driver.into()),
                ];
            }
            Device::Subgroups(size) => variables.extend([
                ("LP_NATIVE_VECTOR_WIDTH", (32 * size).to_string().into()),
                // Mesa's cache does not tell the widths apart.
                ("MESA_SHADER_CACHE_DISABLE", "1".into()),
                ("VOLTEN_TEST_SUBGROUP_SIZE", size.to_string().into()),
            ]),
            Device::Current => {
                let chosen = conda::current_vulkan(workspace)?;
                variables.extend(chosen.into_iter().map(|(name, path)| (name, path.into())));
                variables.push(("VOLTEN_TEST_REQUIRES", "cooperativeMatrix".into()));
            }
            Device::Imitated => variables.push(("VOLTEN_IMITATE", self.name.into())),
        }
        Ok(variables)
    }

    /// Filters for the part of the suite that CI runs on it.
    pub(super) fn part(&self) -> Vec<&'static str> {
        let size = matches!(self.device, Device::Subgroups(_)).then_some(SUBGROUP_SIZE);
        MODEL.iter().chain(self.part).copied().chain(size).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn profiles_are_chosen_by_name() -> Result<()> {
        let names = |list| named(list).map(|all| all.iter().map(|it| it.name).collect::<Vec<_>>());
        assert_eq!(names("current,small-heap")?, ["current", "small-heap"]);
        assert_eq!(names("all")?.len(), ALL.len());
        assert!(names("current,typo").is_err_and(|error| error.to_string().contains("`typo`")));
        Ok(())
    }
}
