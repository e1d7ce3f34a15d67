//! Which kernel on cooperative matrices a device can run.
//!
//! The sizes here repeat those in the kernels' source, and change with them. A driver may do anything
//! with a matrix of a shape that it does not list, so each is looked up first.

use super::super::built_in::built_in;
use super::method::{Load, Method, suits};
use super::sizes::Sizes;
use crate::{DeviceInfo, Feature, MatrixElement, MatrixShape};

/// `TILE_M`, `TILE_N`, `TILE_K` and `THREADS` of `matmul_workgroup.comp`.
const WORKGROUP_TILE: [u32; 3] = [128, 256, 64];
const WORKGROUP_THREADS: u32 = 256;

/// The variants of `matmul_pipelined.comp` for one size of matrix.
struct Pipelined {
    /// In the order of [`order`].
    kernels: [Load; 4],
    size: u32,
    /// The only size of subgroup that it takes. A workgroup has eight.
    subgroup: u32,
    tile: [usize; 2],
    shared_bytes: u32,
}

const PIPELINED: [Pipelined; 2] = [
    Pipelined {
        kernels: [
            || built_in!(MATMUL_PIPELINED_16_NN),
            || built_in!(MATMUL_PIPELINED_16_NT),
            || built_in!(MATMUL_PIPELINED_16_TN),
            || built_in!(MATMUL_PIPELINED_16_TT),
        ],
        size: 16,
        subgroup: 32,
        tile: [128, 256],
        shared_bytes: 36 << 10,
    },
    Pipelined {
        kernels: [
            || built_in!(MATMUL_PIPELINED_8_NN),
            || built_in!(MATMUL_PIPELINED_8_NT),
            || built_in!(MATMUL_PIPELINED_8_TN),
            || built_in!(MATMUL_PIPELINED_8_TT),
        ],
        size: 8,
        subgroup: 8,
        tile: [32, 64],
        shared_bytes: 9 << 10,
    },
];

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
    pipelined(device, sizes)
        .or_else(|| by_workgroups(device, sizes))
        .or_else(|| by_subgroups(device))
}

fn pipelined(device: &DeviceInfo, sizes: Sizes) -> Option<Method> {
    let Sizes { m, n, k, transposed: [a_is_transposed, b_is_transposed], .. } = sizes;
    let is_regular = k.is_multiple_of(32)
        && (!a_is_transposed || m.is_multiple_of(8))
        && n.is_multiple_of(if b_is_transposed { 4 } else { 8 });
    let limits = &device.limits;
    let fits = |variant: &&Pipelined| {
        has_square(device, variant.size)
            && [limits.min_subgroup_size, limits.max_subgroup_size] == [variant.subgroup; 2]
            && has_room(device, 8 * variant.subgroup, variant.shared_bytes)
            && suits(device, sizes, variant.tile)
    };
    let variant = PIPELINED.iter().find(fits).filter(|_| is_regular)?;
    Some(Method::tiled(variant.kernels[order(sizes)], variant.tile))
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
    let kernels: [Load; 4] = [
        || built_in!(MATMUL_WORKGROUP_NN),
        || built_in!(MATMUL_WORKGROUP_NT),
        || built_in!(MATMUL_WORKGROUP_TN),
        || built_in!(MATMUL_WORKGROUP_TT),
    ];
    is_fit.then(|| Method::tiled(kernels[order(sizes)], tile))
}

fn by_subgroups(device: &DeviceInfo) -> Option<Method> {
    let fits = |variant: &&Subgroups| {
        has_square(device, variant.size)
            && device.limits.max_subgroup_size <= variant.subgroup
            && has_room(device, 4 * variant.subgroup, variant.shared_bytes)
    };
    SUBGROUPS.iter().find(fits).map(|variant| Method::tiled(variant.kernel, variant.tile))
}

/// Counts from 0 through the variants `nn`, `nt`, `tn` and `tt`.
fn order(sizes: Sizes) -> usize {
    2 * usize::from(sizes.transposed[0]) + usize::from(sizes.transposed[1])
}

/// Whether a subgroup multiplies matrices that have `size` in each dimension.
fn has_square(device: &DeviceInfo, size: u32) -> bool {
    device.matrix_shapes.iter().filter(is_mixed).any(|shape| shape.size == [size; 3])
}

fn has_room(device: &DeviceInfo, threads: u32, shared_bytes: u32) -> bool {
    let limits = &device.limits;
    limits.max_workgroup_threads.min(limits.max_workgroup_size[0]) >= threads
        && limits.max_shared_bytes >= shared_bytes
}

/// Whether it multiplies `f16` and sums in `f32`.
fn is_mixed(shape: &&MatrixShape) -> bool {
    (shape.factors, shape.sum) == (MatrixElement::F16, MatrixElement::F32)
}
