//! The kernels that can compute a product, each with all its sizes. The sources in `shaders/glsl/_product`
//! fix no sizes, and only state what they require of them.

use super::device::{Device, Matrices};
use super::product::Problem;

/// Rows and columns.
type Sides = [usize; 2];

/// A kernel, with the sizes that it is compiled for. All are powers of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Method {
    /// `slices` threads share a `block`, and each takes `deep` quads of k in an iteration.
    Direct { threads: usize, block: Sides, slices: usize, deep: usize },
    /// A workgroup makes a `tile`, `step` values of k at a time, and a thread a `block` of that.
    Tiled { tile: Sides, block: Sides, step: usize },
    /// The same, where `slices` subgroups share a `patch`.
    Cooperative { tile: Sides, patch: Sides, step: usize, slices: usize, matrices: Matrices },
}

/// The threads and the slices of a direct kernel.
const DIRECT: &[[usize; 2]] = &[[128, 1], [128, 8], [128, 32], [256, 32], [256, 256], [512, 64]];

/// Tiles, blocks and steps.
const TILED: &[(Sides, Sides, usize)] = &[
    ([128, 128], [8, 8], 16),
    ([128, 64], [8, 8], 16),
    ([64, 128], [8, 8], 16),
    ([64, 64], [8, 4], 16),
    ([64, 32], [4, 4], 32),
    ([32, 64], [4, 4], 32),
    ([32, 32], [4, 4], 16),
    ([64, 16], [4, 4], 16),
    ([16, 64], [4, 4], 16),
    ([128, 4], [4, 4], 8),
    ([4, 128], [4, 4], 8),
];

/// Tiles and patches, counted in matrices. Then the matrices along a slice of a step, and the slices.
const COOPERATIVE: &[(Sides, Sides, usize, usize)] = &[
    ([8, 16], [4, 4], 1, 1),
    ([8, 8], [4, 4], 1, 1),
    ([8, 8], [4, 4], 1, 2),
    ([8, 8], [4, 2], 2, 1),
    ([4, 8], [2, 4], 1, 2),
    ([4, 4], [2, 2], 2, 1),
    ([2, 4], [2, 2], 1, 4),
    ([4, 2], [2, 2], 1, 4),
    ([2, 2], [1, 1], 2, 1),
    ([1, 2], [1, 2], 1, 8),
    ([2, 1], [2, 1], 1, 8),
];

/// The rows of tiles that run together.
const BAND: usize = 8;
/// The most shared memory in which the slices of a direct kernel add up their sums.
const ROUND_BYTES: usize = 16 << 10;
/// The words that a thread needs besides its numbers.
const SPARE_REGISTERS: usize = 28;

impl Method {
    /// All the methods that the device can run. There is at least one.
    pub(super) fn all(device: &Device, problem: &Problem) -> Vec<Self> {
        let tiled = TILED.iter().map(|&(tile, block, step)| Self::Tiled { tile, block, step });
        let cooperative = device.matrices.into_iter().flat_map(|matrices| {
            let [m, n, k] = matrices.size;
            let scaled = move |sides: Sides| sides.map(|it| it * m.max(n));
            COOPERATIVE.iter().map(move |&(tile, patch, deep, slices)| {
                let (tile, patch, step) = (scaled(tile), scaled(patch), deep * slices * k);
                Self::Cooperative { tile, patch, step, slices, matrices }
            })
        });
        let fits = |method: &Self| {
            method.threads() <= device.threads
                && method.shared_bytes(problem) <= device.shared_bytes
                && method.registers(problem) <= device.registers
                && (0..2).all(|factor| method.units(problem, factor)[1] <= method.threads())
        };
        let simplest = Self::Direct { threads: 128, block: [1, 1], slices: 1, deep: 1 };
        let others = Self::direct(problem).chain(tiled).chain(cooperative).filter(fits);
        [simplest].into_iter().chain(others.filter(|&it| it != simplest)).collect()
    }

    /// A block spans a thin side, so that the larger factor is read once.
    fn direct(problem: &Problem) -> impl Iterator<Item = Self> {
        let (sides, wide) =
            ([problem.m, problem.n].map(usize::next_power_of_two), problem.larger());
        let is_along_k = problem.factors[wide].is_along_k;
        let mut blocks = Vec::new();
        for (thin, width) in [(16, 4), (8, 4), (4, 4), (4, 1)] {
            // A block of many columns would read B and write the result in pieces.
            let mut block = [thin, thin.min(4)];
            block[wide] = if is_along_k { width } else { 4 };
            let block = [0, 1].map(|axis| block[axis].min(sides[axis]));
            blocks.extend((!blocks.contains(&block)).then_some(block));
        }
        blocks.into_iter().flat_map(|block| {
            let deep = 1 << (24 / (block[0] + block[1])).clamp(1, 4).ilog2();
            DIRECT.iter().map(move |&[threads, slices]| Self::Direct {
                threads,
                block,
                slices,
                deep,
            })
        })
    }

    pub(super) fn threads(self) -> usize {
        match self {
            Self::Direct { threads, .. } => threads,
            Self::Tiled { tile, block, .. } => area(tile) / area(block),
            Self::Cooperative { tile, patch, slices, matrices, .. } => {
                area(tile) / area(patch) * slices * matrices.lanes[1]
            }
        }
    }

    /// The values of k that one iteration of its loop takes. The length of a part of a sum must be
    /// a multiple of this.
    pub(super) fn k_per_iteration(self) -> usize {
        match self {
            Self::Direct { slices, deep, .. } => 4 * slices * deep,
            Self::Tiled { step, .. } => step,
            Self::Cooperative { step, .. } => 2 * step,
        }
    }

    /// The workgroups that fill `slots` matrices.
    pub(super) fn groups(self, problem: &Problem, slots: usize) -> usize {
        let count =
            |sides: Sides| problem.m.div_ceil(sides[0]) * problem.n.div_ceil(sides[1]) * slots;
        match self {
            Self::Direct { threads, block, slices, .. } => count(block).div_ceil(threads / slices),
            Self::Tiled { tile, .. } | Self::Cooperative { tile, .. } => count(tile),
        }
    }

    /// The lines of a factor in a cooperative step, and the units of 16 bytes in each.
    fn units(self, problem: &Problem, factor: usize) -> [usize; 2] {
        let Self::Cooperative { tile, step, .. } = self else { return [0; 2] };
        let storage = problem.factors[factor];
        let [lines, len] =
            if storage.is_along_k { [tile[factor], step] } else { [step, tile[factor]] };
        [lines, len * storage.format.bytes / 16]
    }

    /// The quads of sums that each thread of a direct kernel puts in shared memory at once.
    fn round(self, problem: &Problem) -> usize {
        let Self::Direct { threads, block, slices, .. } = self else { return 0 };
        (ROUND_BYTES / (4 * problem.sum_bytes() * threads))
            .clamp(1, area(block).div_ceil(4).min(slices))
    }

    pub(super) fn shared_bytes(self, problem: &Problem) -> usize {
        match self {
            Self::Direct { slices: 1, .. } => 4 * problem.sum_bytes(),
            Self::Direct { threads, .. } => self.round(problem) * threads * 4 * problem.sum_bytes(),
            Self::Tiled { tile, step, .. } => 2 * step * (tile[0] + tile[1]) * problem.sum_bytes(),
            Self::Cooperative { tile, patch, slices, matrices, .. } => {
                let halves =
                    [0, 1].map(|it| self.units(problem, it)).map(|[lines, len]| lines * (len + 1));
                let strips =
                    area(tile) / area(patch) * slices * matrices.size[0] * (patch[1] / 4 + 2);
                16 * strips.max(2 * (halves[0] + halves[1]))
            }
        }
    }

    /// About how many words a thread keeps.
    pub(super) fn registers(self, problem: &Problem) -> usize {
        let words = problem.sum_bytes() / 4;
        SPARE_REGISTERS
            + match self {
                Self::Direct { block, deep, .. } => {
                    words * (area(block) + (block[0] + block[1]) * (2 + deep))
                }
                Self::Tiled { tile, block, step } => {
                    let squares = ((tile[0] + tile[1]) * step / 16).div_ceil(self.threads());
                    words * (area(block) + block[0] + block[1] + 16 * squares)
                }
                Self::Cooperative { patch, step, slices, matrices, .. } => {
                    let bytes =
                        (patch[0] + patch[1]) * step / slices * problem.factors[0].format.bytes;
                    let fetched = |factor: usize| {
                        let fetches = area(self.units(problem, factor)).div_ceil(self.threads());
                        fetches * if problem.factors[factor].alignment < 4 { 5 } else { 4 }
                    };
                    (area(patch) + bytes / 2) / matrices.lanes[1] + 2 * (fetched(0) + fetched(1))
                }
            }
    }

    /// Its SPIR-V and its name, and the values of its own constants.
    pub(super) fn source(
        self,
        problem: &Problem,
    ) -> (&'static [u8], &'static str, Vec<(&'static str, usize)>) {
        let (format, wide) = (problem.factors[0].format, problem.larger());
        let mut constants = vec![("THREADS", self.threads())];
        let mut set = |names: &[&'static str], values: &[usize]| {
            constants.extend(names.iter().copied().zip(values.iter().copied()));
        };
        let (spirv, name) = match self {
            Self::Direct { block, slices, deep, .. } => {
                set(&["BLOCK_M", "BLOCK_N"], &block);
                set(&["SLICES", "DEEP", "ROUND"], &[slices, deep, self.round(problem)]);
                // If neighbours cannot share its lines by their blocks, those that read the same ones lie together.
                let is_along_k = problem.factors[wide].is_along_k;
                set(
                    &["LANES_ALONG_K", "LANES_DOWN"],
                    &[is_along_k, is_along_k == (wide == 1)].map(usize::from),
                );
                (format.sum.direct, "matmul_direct")
            }
            Self::Tiled { tile, block, step } => {
                set(&["TILE_M", "TILE_N", "BLOCK_M", "BLOCK_N"], [tile, block].as_flattened());
                set(&["STEP", "BAND"], &[step, BAND]);
                (format.sum.tiled, "matmul_tiled")
            }
            Self::Cooperative { tile, patch, step, slices, matrices: Matrices { size, lanes } } => {
                set(&["TILE_M", "TILE_N", "PATCH_M", "PATCH_N"], [tile, patch].as_flattened());
                set(&["STEP", "BAND", "SLICES"], &[step, BAND, slices]);
                set(&["MATRIX_M", "MATRIX_N", "MATRIX_K"], &size);
                set(&["HAS_HELPERS"], &[(lanes[0] != lanes[1]).into()]);
                (format.cooperative.map_or(&[][..], |it| it.1), "matmul_cooperative")
            }
        };
        (spirv, name, constants)
    }
}

pub(super) fn area([rows, columns]: Sides) -> usize {
    rows * columns
}
