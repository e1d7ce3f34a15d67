//! Fitting a kernel's workgroups and subgroups to a device.

use volten_compiler::Program;
use volten_compiler::interface::Grid;
use volten_types::Feature;

use crate::device::{DeviceInfo, Limits, Vendor};
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::report::Caller;

/// From this many threads on, a call has workgroups enough to fill a device even if they are folded.
pub(crate) const FOLD_FROM: u64 = 1 << 22;
/// Sixteen such workgroups fill a core of NVIDIA's, and the older ones hold no more.
const FOLDED: u32 = 128;

/// Whether a large call of `kernel` is faster if each invocation runs several threads. On NVIDIA,
/// starting an invocation takes about as long as running a short thread.
#[cold]
pub(crate) fn gains_by_folding(device: &DeviceInfo, kernel: &Kernel) -> bool {
    let interface = kernel.interface();
    let threads = interface.workgroup_size.into_iter().fold(1, u32::saturating_mul);
    (device.vendor, interface.grid) == (Vendor::Nvidia, Grid::Tiled)
        && threads.is_multiple_of(2 * FOLDED)
        && kernel.straight_len().is_some()
}

/// A builder's kernel on fewer invocations, if that is `wanted` or its workgroup is too large.
pub(super) fn fold(
    device: &DeviceInfo,
    program: &Program,
    wanted: bool,
) -> Result<Option<Program>> {
    let (interface, limits) = (program.interface(), &device.limits);
    let size = interface.workgroup_size;
    let threads = size.into_iter().fold(1, u32::saturating_mul);
    let fits = threads <= limits.max_workgroup_threads
        && (0..3).all(|axis| size[axis] <= limits.max_workgroup_size[axis]);
    if fits && !wanted || interface.grid == Grid::Unguarded {
        return Ok(None);
    }
    let row = limits.max_workgroup_threads.min(limits.max_workgroup_size[0]);
    program.folded(row.min(if wanted { FOLDED } else { threads })).map_err(Error::from_compiler)
}

/// What a pipeline asks of its subgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Subgroups {
    Any,
    /// Every lane is active, at the size that the device chooses.
    Full,
    /// The same, at this size.
    Sized(u32),
}

impl Subgroups {
    /// `max_sized` is [`Device::max_sized_subgroups`](volten_sys::Device::max_sized_subgroups).
    pub(super) fn of(device: &DeviceInfo, max_sized: u32, program: &Program) -> Result<Self> {
        let (interface, limits) = (program.interface(), &device.limits);
        let (size, can_fill) = (interface.workgroup_size, device.has(Feature::FullSubgroups));
        if !interface.features.contains(Feature::CooperativeMatrix) {
            let is_full = can_fill
                && interface.features.contains(Feature::Subgroup)
                && size[0].is_multiple_of(limits.max_subgroup_size);
            return Ok(if is_full { Self::Full } else { Self::Any });
        }
        // Vulkan allows cooperative matrices only in full subgroups.
        let kernel = program.name().into();
        if !can_fill {
            let (feature, device) = (Feature::FullSubgroups, device.name.clone());
            return Err(Error::MissingFeature {
                kernel,
                feature,
                device,
                advice: "".into(),
                at: Caller::default(),
            });
        }
        Self::filling(limits, max_sized, size).ok_or_else(|| Error::InvalidKernel {
            kernel,
            reason: format!(
                "cooperative matrices need whole subgroups, and its workgroup is {} threads wide; on {}, make that a multiple of {}",
                size[0], device.name, limits.max_subgroup_size
            ), at: Caller::default() })
    }

    /// Subgroups that fill each row of a workgroup of `size`, as large as can be.
    fn filling(limits: &Limits, max_sized: u32, size: [u32; 3]) -> Option<Self> {
        if size[0].is_multiple_of(limits.max_subgroup_size) {
            return Some(Self::Full);
        }
        let (lanes, threads) = (1 << size[0].trailing_zeros(), size.iter().product::<u32>());
        (lanes >= limits.min_subgroup_size && threads / lanes <= max_sized)
            .then_some(Self::Sized(lanes))
    }

    pub(super) fn size(self) -> Option<u32> {
        if let Self::Sized(size) = self { Some(size) } else { None }
    }

    /// `program` counting its subgroup's lanes, if it asks for their number and the device could
    /// misreport that. On a truthful device the two are equal, since its subgroups are full.
    pub(super) fn count_lanes(
        self,
        device: &DeviceInfo,
        program: &Program,
    ) -> Result<Option<Program>> {
        // NVIDIA's hardware has this one size, and its compiler gains from knowing it.
        let is_certain = (device.vendor, device.limits.max_subgroup_size) == (Vendor::Nvidia, 32);
        if self == Self::Any || is_certain || !device.has(Feature::SubgroupBallot) {
            return Ok(None);
        }
        program.counting_lanes().map_err(Error::from_compiler)
    }
}

#[cfg(test)]
mod tests {
    use super::Subgroups::{self, Full, Sized};

    #[test]
    fn a_narrow_workgroup_gets_smaller_subgroups_where_a_pipeline_can_choose() {
        let instance = volten_sys::Instance::new(Default::default()).unwrap();
        let mut limits = instance.adapters().unwrap()[0].info().limits;
        (limits.min_subgroup_size, limits.subgroup_size, limits.max_subgroup_size) = (32, 64, 64);
        for (size, max_sized, expected) in [
            ([128, 1, 1], 0, Some(Full)),
            ([32, 1, 1], 16, Some(Sized(32))),
            ([96, 2, 1], 6, Some(Sized(32))),
            ([96, 2, 1], 5, None),
            ([32, 2, 1], 0, None),
            ([16, 4, 1], 16, None),
        ] {
            assert_eq!(Subgroups::filling(&limits, max_sized, size), expected, "{size:?}");
        }
    }
}
