//! Which kernel on cooperative matrices a device can run.
//!
//! The sizes here repeat those in the kernels' source, and change with them. A driver may do anything
//! with a matrix of a shape that it does not list, so each is looked up first.

use super::super::built_in::built_in;
use super::Sizes;
use super::method::{Load, Method, suits};
use crate::{DeviceInfo, Feature, MatrixElement, MatrixShape};

/// `TILE_M`, `TILE_N`, `TILE_K` and `THREADS` of `matmul_workgroup.comp`.
const WORKGROUP_TILE: [u32; 3] = [128, 256, 64];
const WORKGROUP_THREADS: u32 = 256;

/// A variant of `matmul_subgroup.comp`.
struct Subgroups {
    kernel: Load,
    /// Each dimension of its matrices.
    size: u32,
    /// The largest subgroup with which each of its four patches gets one.
    subgroup: u32,
    tile: [usize; 2],
    shared_bytes: u32,
}

const SUBGROUPS: [Subgroups; 3] = [
    Subgroups {
        kernel: || built_in!(MATMUL_SUBGROUP_16_BY_32),
        size: 16,
        subgroup: 32,
        tile: [128, 128],
        shared_bytes: 40 << 10,
    },
    Subgroups {
        kernel: || built_in!(MATMUL_SUBGROUP_16_BY_64),
        size: 16,
        subgroup: 64,
        tile: [128, 128],
        shared_bytes: 24 << 10,
    },
    Subgroups {
        kernel: || built_in!(MATMUL_SUBGROUP_8_BY_8),
        size: 8,
        subgroup: 8,
        tile: [32, 32],
        shared_bytes: 6 << 10,
    },
];

pub(super) fn choose(device: &DeviceInfo, sizes: Sizes) -> Option<Method> {
    use Feature::{CooperativeMatrix, F16, FullSubgroups, MemoryModel, Subgroup};
    let needs = [CooperativeMatrix, F16, FullSubgroups, MemoryModel, Subgroup];
    if !needs.into_iter().all(|feature| device.has(feature)) {
        return None;
    }
    by_workgroups(device, sizes).or_else(|| by_subgroups(device))
}

fn by_workgroups(device: &DeviceInfo, sizes: Sizes) -> Option<Method> {
    let matrices = device.workgroup_matrices.as_ref()?;
    let divides = |shape: &MatrixShape| {
        shape.threads == WORKGROUP_THREADS
            && (0..3).all(|axis| WORKGROUP_TILE[axis].is_multiple_of(shape.size[axis]))
    };
    let tile = [0, 1].map(|axis| WORKGROUP_TILE[axis] as usize);
    let is_fit = device.vulkan_version >= (1, 3)
        && matrices.shapes.iter().filter(is_mixed).any(divides)
        && WORKGROUP_TILE.iter().all(|&side| side <= matrices.max_dimension)
        && suits(device, sizes, tile);
    let kernel: Load = match sizes.transposed {
        [false, false] => || built_in!(MATMUL_WORKGROUP_NN),
        [false, true] => || built_in!(MATMUL_WORKGROUP_NT),
        [true, false] => || built_in!(MATMUL_WORKGROUP_TN),
        [true, true] => || built_in!(MATMUL_WORKGROUP_TT),
    };
    is_fit.then(|| Method::tiled(kernel, tile))
}

fn by_subgroups(device: &DeviceInfo) -> Option<Method> {
    let limits = &device.limits;
    let fits = |variant: &&Subgroups| {
        let mut shapes = device.matrix_shapes.iter().filter(is_mixed);
        shapes.any(|shape| shape.size == [variant.size; 3])
            && limits.max_subgroup_size <= variant.subgroup
            && limits.max_workgroup_threads.min(limits.max_workgroup_size[0])
                >= 4 * variant.subgroup
            && limits.max_shared_bytes >= variant.shared_bytes
    };
    SUBGROUPS.iter().find(fits).map(|variant| Method::tiled(variant.kernel, variant.tile))
}

/// Whether it multiplies `f16` and sums in `f32`.
fn is_mixed(shape: &&MatrixShape) -> bool {
    (shape.factors, shape.sum) == (MatrixElement::F16, MatrixElement::F32)
}
