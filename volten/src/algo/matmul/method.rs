//! Which kernel makes a product on a device, and in how many parts.
//!
//! The sizes here repeat those in the kernels' `variant` lines, and change with them. No dimension is
//! zero, and the factors and the result fit the storage range.

use super::super::built_in::Loaded;
use super::super::grid::THREADS;
use super::sizes::Sizes;
use crate::{DeviceInfo, DeviceKind, Vendor};

pub(super) type Load = fn() -> Loaded;

/// The rows and columns of the result that a workgroup makes.
type Tile = [usize; 2];

const SMALL: Tile = [64, 64];
const LARGE: Tile = [128, 128];
const LARGE_SHARED_BYTES: u32 = 32 << 10;

/// The kernels need a part's depth to be a multiple of this.
const DEPTH_UNIT: usize = 64;
/// Shallower parts cost more to add up than they save.
const MIN_DEPTH: usize = 256;
/// Some software drivers end a thread's loops after 65,535 turns in all. No kernel takes as many as
/// 50 for each value of K, even with nothing unrolled.
const MAX_SOFTWARE_DEPTH: usize = 1024;
/// The most parts that one thread adds up.
const MAX_PARTS: usize = 1024;
/// The most elements of scratch memory, unless one part takes more.
const MAX_SCRATCH: usize = 8 << 20;

/// A kernel, and how its workgroups cover the result.
#[derive(Clone, Copy)]
pub(super) struct Method {
    pub kernel: Load,
    /// `None` if it has a thread for each element.
    pub tile: Option<Tile>,
}

/// How K is divided.
#[derive(Clone, Copy)]
pub(super) struct Split {
    /// The values of K in a part.
    pub depth: usize,
    /// The most parts in one dispatch.
    pub at_once: usize,
}

/// Chooses among the kernels that need no feature.
pub(super) fn plain(
    device: &DeviceInfo,
    sizes: Sizes,
    [direct, small, large]: [Load; 3],
) -> Method {
    // The large kernel has 256 threads of about 130 registers each, which not every device has.
    let is_roomy = matches!(device.vendor, Vendor::Nvidia | Vendor::Mesa)
        && device.limits.max_shared_bytes >= LARGE_SHARED_BYTES;
    if !can_tile(device) || covered(sizes, SMALL) >= 16 * sizes.len() as u64 {
        Method { kernel: direct, tile: None }
    } else if is_roomy && suits(device, sizes, LARGE) {
        Method::tiled(large, LARGE)
    } else {
        Method::tiled(small, SMALL)
    }
}

/// Whether a thread has the registers for a small tile. Vulkan does not report them, but a GPU that
/// has few also allows few threads in a workgroup. The Raspberry Pi's allows 256, and its compiler
/// fails to allocate registers for the tiled kernel.
fn can_tile(device: &DeviceInfo) -> bool {
    device.vendor != Vendor::Other
        || device.kind == DeviceKind::Software
        || device.limits.max_workgroup_threads > 256
}

/// Whether such tiles keep the device busy, and waste little more than small ones would.
pub(super) fn suits(device: &DeviceInfo, sizes: Sizes, tile: Tile) -> bool {
    tiles(sizes, tile) * sizes.batches >= busy_groups(device)
        && 2 * covered(sizes, tile) <= 3 * covered(sizes, SMALL)
}

/// About how many workgroups give each of the device's cores one.
fn busy_groups(device: &DeviceInfo) -> usize {
    if device.kind == DeviceKind::Software { 4 } else { 128 }
}

/// The tiles in one matrix of the result.
fn tiles(sizes: Sizes, [rows, columns]: Tile) -> usize {
    sizes.m.div_ceil(rows) * sizes.n.div_ceil(columns)
}

/// The elements in all the tiles of the result.
fn covered(sizes: Sizes, tile: Tile) -> u64 {
    (tiles(sizes, tile) * sizes.batches) as u64 * (tile[0] * tile[1]) as u64
}

impl Method {
    pub(super) fn tiled(kernel: Load, tile: Tile) -> Self {
        Self { kernel, tile: Some(tile) }
    }

    /// The workgroups that fill `slots` matrices.
    pub(super) fn groups(self, sizes: Sizes, slots: usize) -> usize {
        match self.tile {
            Some(tile) => tiles(sizes, tile) * slots,
            None => (sizes.m * sizes.n * slots).div_ceil(THREADS),
        }
    }

    pub(super) fn split(self, device: &DeviceInfo, sizes: Sizes) -> Split {
        let (busy, mut parts) = (busy_groups(device), 1);
        if self.groups(sizes, sizes.batches) < busy {
            // Parts can share a workgroup, so count the workgroups of many.
            let groups_of_most = self.groups(sizes, sizes.batches * MAX_PARTS);
            parts = (4 * busy * MAX_PARTS / groups_of_most).min(MAX_PARTS).min(sizes.k / MIN_DEPTH);
        }
        let mut depth = sizes.k.div_ceil(parts.max(1)).next_multiple_of(DEPTH_UNIT);
        if device.kind == DeviceKind::Software {
            depth = depth.min(MAX_SOFTWARE_DEPTH);
        }
        let room = (MAX_SCRATCH / sizes.len()).clamp(1, MAX_PARTS);
        Split { depth, at_once: sizes.k.div_ceil(depth).min(room) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algo::Transposed;
    use crate::{Gpu, Result};

    #[test]
    fn a_gpu_with_few_registers_gets_no_tiles() -> Result<()> {
        let sizes = Sizes::new([2048; 2].into(), [2048; 2].into(), Transposed::Neither)?;
        let unused: Load = || unreachable!();
        let mut device = Gpu::devices()?.remove(0);
        device.limits.max_shared_bytes = LARGE_SHARED_BYTES;
        for (vendor, kind, threads, tile) in [
            // A Raspberry Pi, SwiftShader, a larger GPU of an unlisted vendor, and NVIDIA's.
            (Vendor::Other, DeviceKind::Integrated, 256, None),
            (Vendor::Other, DeviceKind::Software, 256, Some(SMALL)),
            (Vendor::Other, DeviceKind::Integrated, 512, Some(SMALL)),
            (Vendor::Nvidia, DeviceKind::Discrete, 1024, Some(LARGE)),
        ] {
            (device.vendor, device.kind) = (vendor, kind);
            device.limits.max_workgroup_threads = threads;
            assert_eq!(plain(&device, sizes, [unused; 3]).tile, tile, "{kind} with {threads}");
        }
        Ok(())
    }
}
