//! Chooses between the tuned and the portable primitives, from the device's properties alone.

use super::tuning::{Guess, Tuning, Width};
use crate::{DeviceInfo, Feature, Vendor};

#[derive(Clone, Copy, Debug)]
pub(super) enum Path {
    /// Subgroups, and single passes in which tiles look back at earlier ones.
    Tuned(Tuning),
    /// Only what every device has, and no communication between the workgroups of a dispatch.
    Portable,
}

const NEEDED: [Feature; 7] = [
    Feature::FullSubgroups,
    Feature::Subgroup,
    Feature::SubgroupArithmetic,
    Feature::SubgroupBallot,
    Feature::SubgroupExtendedTypes,
    Feature::SubgroupShuffle,
    Feature::SubgroupVote,
];

impl Path {
    pub(super) fn of(device: &DeviceInfo) -> Self {
        let limits = &device.limits;
        let suits = device.vendor != Vendor::Other
            && NEEDED.iter().all(|&feature| device.has(feature))
            && limits.min_subgroup_size >= 8
            && limits.max_subgroup_size <= 64
            && limits.max_shared_bytes >= 32 << 10
            && limits.max_workgroup_threads.min(limits.max_workgroup_size[0]) >= 512;
        if !suits {
            return Self::Portable;
        }
        let is_nvidia = device.vendor == Vendor::Nvidia;
        // Narrow kernels are correct at any subgroup size from 4 to 64, whatever the device reports.
        // Wide ones are not, so they are for hardware that has no smaller size.
        let is_wide =
            is_nvidia && limits.min_subgroup_size >= 32 && limits.max_shared_bytes >= 48 << 10;
        let serves_in_order = is_nvidia || device.vendor == Vendor::Mesa;
        let tuning = Tuning {
            width: if is_wide { Width::Wide } else { Width::Narrow },
            starts_in_order: is_nvidia,
            // Where running workgroups always make progress, waiting is never in vain.
            patience: if is_nvidia { 4096 } else { 256 },
            guess: if serves_in_order { Guess::LowestLaneFirst } else { Guess::None },
        };
        #[cfg(feature = "faults")]
        let tuning = super::injection::adjust(tuning);
        Self::Tuned(tuning)
    }

    /// The first on the tuned path, and the second on the portable one.
    pub(super) fn pick<T>(self, tuned: T, portable: T) -> T {
        match self {
            Self::Tuned(_) => tuned,
            Self::Portable => portable,
        }
    }
}
