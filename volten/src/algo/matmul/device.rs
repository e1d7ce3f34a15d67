//! What the choice of a product's kernel knows of a device.

use super::product::Problem;
use crate::{DeviceInfo, DeviceKind, Feature, MatrixShape, Vendor};

/// A device, as one type of product sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Device {
    pub index: usize,
    pub cores: usize,
    pub is_software: bool,
    /// The most threads in a workgroup.
    pub threads: usize,
    pub shared_bytes: usize,
    /// About how many words a thread can keep before its compiler spills.
    pub registers: usize,
    pub matrices: Option<Matrices>,
}

/// The cooperative matrices for a product's types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Matrices {
    /// M, N and K.
    pub size: [usize; 3],
    /// The fewest threads in a subgroup, and the most.
    pub lanes: [usize; 2],
}

impl Device {
    pub(super) fn of(device: &DeviceInfo, problem: &Problem) -> Self {
        let (limits, is_software) = (&device.limits, device.kind == DeviceKind::Software);
        let guessed_cores = match device.kind {
            DeviceKind::Software => 4,
            DeviceKind::Discrete => 48,
            _ => 12,
        };
        Self {
            index: device.index,
            cores: device.cores.filter(|_| !is_software).map_or(guessed_cores, |it| it as usize),
            is_software,
            threads: limits.max_workgroup_threads.min(limits.max_workgroup_size[0]) as usize,
            shared_bytes: limits.max_shared_bytes as usize,
            // Vulkan does not report registers, but a GPU that has few also allows few threads in a
            // workgroup. The Raspberry Pi's allows 256, and its compiler fails to allocate registers for
            // any tile.
            registers: match device.vendor {
                Vendor::Nvidia | Vendor::Mesa => 255,
                Vendor::Amd => 168,
                Vendor::Other if !is_software && limits.max_workgroup_threads <= 256 => 48,
                _ => 128,
            },
            matrices: Matrices::of(device, problem),
        }
    }
}

impl Matrices {
    /// Picks a matrix shape that the driver lists, since any other is undefined behaviour.
    fn of(device: &DeviceInfo, problem: &Problem) -> Option<Self> {
        use Feature::{CooperativeMatrix, FullSubgroups, MemoryModel, Subgroup};
        let [a, b] = problem.factors.map(|it| it.format);
        let (element, _) = a.cooperative.filter(|_| a == b)?;
        let arithmetic = match element {
            crate::MatrixElement::F16 => Feature::F16,
            crate::MatrixElement::Bf16 => Feature::CooperativeMatrixBf16,
            _ => Feature::Int8,
        };
        let needs = [CooperativeMatrix, FullSubgroups, MemoryModel, Subgroup, arithmetic];
        // The kernel moves whole units of 16 bytes, along whichever sides lie in a line.
        let [a_line, b_line] = [0, 1].map(|it| if problem.factors[it].is_along_k { 2 } else { it });
        let suits = |shape: &&MatrixShape| {
            (shape.factors, shape.sum) == (element, a.sum.element)
                && shape.size.iter().all(|side| side.is_power_of_two() && (4..=64).contains(side))
                && [a_line, b_line].iter().all(|&axis| shape.size[axis] as usize * a.bytes >= 16)
        };
        let shapes = device.matrix_shapes.iter().filter(suits);
        // The squarest, and then the shallowest.
        let key = |shape: &&MatrixShape| (shape.size[0].abs_diff(shape.size[1]), shape.size[2]);
        let shape = shapes.min_by_key(key).filter(|_| needs.iter().all(|&it| device.has(it)))?;
        let lanes = [device.limits.min_subgroup_size, device.limits.max_subgroup_size];
        Some(Self { size: shape.size.map(|it| it as usize), lanes: lanes.map(|it| it as usize) })
    }
}
