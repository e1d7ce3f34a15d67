//! How long a product will take, in cycles of a core.
//!
//! A core runs as many workgroups at once as fit. An iteration of their loops takes the longer of two times:
//! that for which they all keep the core busy, and that for which one waits for its loads. The rates were
//! fitted to the times of the more promising choices, on some two hundred shapes on NVIDIA's Hopper. They are
//! used for other devices too.

use super::device::Device;
use super::method::{Method, area};
use super::product::{Problem, Storage};

/// What a workgroup does, or how much of that a core does in a cycle.
#[derive(Clone, Copy)]
struct Amounts {
    /// In an iteration: products, what it fetches, what it fetches at a further cost, the cache lines that
    /// its loads touch, and the numbers that it reads from shared memory.
    iteration: [f64; 5],
    /// Once: threads to start, and sums that it stores in quads, stores singly, stores far apart, and adds up.
    ends: [f64; 5],
}

/// How fast a kind of kernel is.
struct Rates {
    speed: Amounts,
    /// The cycles that a workgroup waits: in an iteration if the product fits in the cache, in one if it does
    /// not, and at its start and end.
    waits: [f64; 3],
    /// The share of a lone workgroup's busy time that does not overlap its waits.
    exposure: f64,
}

/// The rate of what a kind of kernel does not do.
const NONE: f64 = f64::INFINITY;

const DIRECT: Rates = Rates {
    speed: Amounts {
        iteration: [135.0, 18.6, 161.0, 3.0, NONE],
        ends: [48.0, 160.0, 1.34, 1.1, 3.3],
    },
    waits: [756.0, 991.0, 1500.0],
    exposure: 0.34,
};
const TILED: Rates = Rates {
    speed: Amounts {
        iteration: [180.0, 44.5, 12.6, 0.82, 17_500.0],
        ends: [48.0, 7.5, 2.0, NONE, NONE],
    },
    waits: [487.0, 748.0, 2100.0],
    exposure: 0.58,
};
const COOPERATIVE: Rates = Rates {
    speed: Amounts {
        iteration: [8500.0, 168.0, 21.1, 1.06, 55.2],
        ends: [15.2, 6.6, 1.8, NONE, 33.0],
    },
    waits: [209.0, 508.0, 3300.0],
    exposure: 0.29,
};
/// A core's share of the bandwidth of the cache and of memory, in bytes a cycle.
const BANDWIDTHS: [f64; 2] = [28.4, 14.7];
/// The cycles that adding up parts takes: for its barrier and its dispatch, for each part, and for a core's byte.
const ADDING: [f64; 3] = [12000.0, 76.6, 0.09];

/// The registers and threads that the workgroups on a core share. They also share as much shared
/// memory as one workgroup may have.
const REGISTERS: usize = 1 << 16;
const THREADS: usize = 2048;
/// The bytes of a core's share of the cache.
const CACHE: f64 = 3e5;
const LANES: usize = 32;
const CACHE_LINE: usize = 128;

/// The time of `method`, with each sum split into `parts` of `depth` values of k.
pub(super) fn cycles(
    device: &Device,
    problem: &Problem,
    method: Method,
    [parts, depth]: [usize; 2],
) -> f64 {
    let ((rates, amounts), cores) = (amounts(problem, method), device.cores as f64);
    let iterations = match method {
        Method::Direct { deep, .. } => {
            (depth.min(problem.k) as f64 / method.k_per_iteration() as f64).max(1.0 / deep as f64)
        }
        _ => (depth / method.k_per_iteration()) as f64,
    };
    let time =
        |amounts: [f64; 5], speed: [f64; 5]| (0..5).map(|it| amounts[it] / speed[it]).sum::<f64>();
    let busy = iterations * time(amounts.iteration, rates.speed.iteration)
        + time(amounts.ends, rates.speed.ends);
    let (threads, bytes) = (method.threads(), bytes_in(problem) / cores);
    let source = usize::from(bytes > CACHE);
    let alone = iterations * rates.waits[source] + rates.waits[2] + rates.exposure * busy;

    let room = [
        REGISTERS / (method.registers(problem) * threads),
        THREADS / threads,
        device.shared_bytes / method.shared_bytes(problem),
    ];
    let (at_once, groups) = (
        room.into_iter().fold(usize::MAX, usize::min).max(1),
        method.groups(problem, problem.batches * parts).div_ceil(device.cores),
    );
    let (full, round) =
        ((groups - 1) / at_once, |groups: usize| (groups as f64 * busy).hypot(alone));
    let on_cores = full as f64 * round(at_once) + round(groups - full * at_once);

    let result = (problem.len() * problem.sum_bytes()) as f64;
    let adding = ADDING[0] + parts as f64 * (ADDING[1] + result / cores * ADDING[2]);
    on_cores.hypot(bytes / BANDWIDTHS[source]) + if parts > 1 { adding } else { 0.0 }
}

/// The bytes of the factors and the result.
fn bytes_in(problem: &Problem) -> f64 {
    let factor = |(side, it): (usize, Storage)| {
        side * problem.k * it.format.bytes * if it.is_batched { problem.batches } else { 1 }
    };
    let factors = [problem.m, problem.n].into_iter().zip(problem.factors).map(factor);
    factors.chain([problem.len() * problem.sum_bytes()]).map(|it| it as f64).sum()
}

fn amounts(problem: &Problem, method: Method) -> (&'static Rates, Amounts) {
    let (depth, threads) = (method.k_per_iteration(), method.threads());
    // Bytes, the elements that are not aligned to `unit` of those, and cache lines.
    let staged = |tile: [usize; 2], step: usize, unit: &dyn Fn(usize) -> usize| {
        let [a, b] = [0, 1].map(|it| {
            let Storage { format, is_along_k, alignment, .. } = problem.factors[it];
            let (len, line) = (tile[it] * depth, if is_along_k { step } else { tile[it] });
            let unaligned = if alignment < unit(format.bytes) { len } else { 0 };
            [len * format.bytes, unaligned, len / line * (line * format.bytes).div_ceil(CACHE_LINE)]
        });
        [0, 1, 2].map(|it| a[it] + b[it])
    };
    let (rates, sums, [fetched, dearer, lines], shared, [far_apart, added]) = match method {
        Method::Tiled { tile, block, step } => {
            let shared = threads * (block[0] + block[1]) * depth;
            (&TILED, area(tile), staged(tile, step, &|bytes| (4 * bytes).min(16)), shared, [0; 2])
        }
        Method::Cooperative { tile, patch, step, slices, .. } => {
            let shared = area(tile) / area(patch) * (patch[0] + patch[1]) * depth;
            let added = (slices - 1) * area(tile);
            (&COOPERATIVE, area(tile), staged(tile, step, &|_| 16), shared, [0, added])
        }
        Method::Direct { block, slices, deep, .. } => {
            let (blocks, wide) = (threads / slices, problem.larger());
            let [[a_loads, a_lines], [b_loads, b_lines]] =
                [0, 1].map(|it| requests(problem, it, block, [blocks, slices]));
            let Storage { format, is_along_k, .. } = problem.factors[wide];
            let fetches = [
                (a_loads + b_loads) * deep * threads,
                blocks * depth * block[wide] * format.bytes,
                (a_lines + b_lines) * deep * threads / LANES,
            ];
            let (sums, goes_down) = (blocks * area(block), is_along_k == (wide == 1));
            let ends =
                if slices > 1 { [0, sums * slices] } else { [sums * usize::from(goes_down), 0] };
            (&DIRECT, sums, fetches, 0, ends)
        }
    };
    let [in_quads, singly] = if problem.n.is_multiple_of(4) { [sums, 0] } else { [0, sums] };
    let iteration = [sums * depth, fetched, dearer, lines, shared].map(|it| it as f64);
    (
        rates,
        Amounts {
            iteration,
            ends: [threads, in_quads, singly, far_apart, added].map(|it| it as f64),
        },
    )
}

/// For a quad of k in a direct kernel and one factor: the loads of a thread, and the
/// cache lines that those of a subgroup touch.
fn requests(
    problem: &Problem,
    factor: usize,
    block: [usize; 2],
    [blocks, slices]: [usize; 2],
) -> [usize; 2] {
    let (storage, wide) = (problem.factors[factor], problem.larger());
    let (side, bytes) = (block[factor], storage.format.bytes);
    let loads = match storage.is_along_k || side >= 4 {
        true => {
            side * ((4 * bytes / storage.alignment.max(4)).max(1)
                + usize::from(storage.alignment < 4))
        }
        false => 4 * side,
    };
    // How many values of k its lanes have, and how many blocks along the thin side.
    let (depths, thin) = match problem.factors[wide].is_along_k {
        true => (slices.min(LANES), [problem.m, problem.n][1 - wide].div_ceil(block[1 - wide])),
        false => (LANES.div_ceil(blocks), 1),
    };
    let thin = thin.min(LANES / depths);
    let sides = if factor == wide { (LANES / depths).div_ceil(thin) } else { thin };
    let lines = match storage.is_along_k {
        true => sides * (depths * 4 * bytes).div_ceil(CACHE_LINE),
        false => depths * (sides * side * bytes).div_ceil(CACHE_LINE),
    };
    // If each lane has several long lines to itself, the cache loses them between its loads.
    let is_crowded =
        storage.is_along_k && sides == LANES && side > 1 && problem.k * bytes > CACHE_LINE / 4;
    [loads, (loads * lines) << usize::from(is_crowded)]
}
