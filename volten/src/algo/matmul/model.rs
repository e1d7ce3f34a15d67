//! How long a product will take, in cycles of a core.
//!
//! A core runs as many workgroups at once as fit. A turn of their loops takes as long as the core is busy with all
//! of them, or as one waits for its loads, whichever is more. The rates were fitted to the times of every choice
//! on some two hundred shapes on NVIDIA's Hopper, and stand for other devices too.

use super::device::Device;
use super::method::{Method, area};
use super::product::{Problem, Storage};

/// What a workgroup does, or how much of that a core does in a cycle.
#[derive(Clone, Copy)]
struct Amounts {
    /// In a turn: products, what it fetches, what it fetches at a further cost, and what it reads from nearby.
    turn: [f64; 4],
    /// At its end.
    stores: f64,
}

/// How fast a kind of kernel is.
struct Rates {
    speed: Amounts,
    /// How many times as slowly it stores single numbers.
    scattering: f64,
    /// The cycles that it takes to start a thread.
    per_thread: f64,
    /// Those that a workgroup waits in a turn if the product fits in the cache and if not, and at its two ends.
    waits: [f64; 3],
    /// The share of its busy time in which a lone workgroup's waits do not pass.
    exposure: f64,
}

const DIRECT: Rates = Rates {
    speed: Amounts { turn: [115.0, 17.6, 126.0, 7.5], stores: 9.8 },
    scattering: 1.2,
    per_thread: 0.49,
    waits: [371.0, 738.0, 2000.0],
    exposure: 0.74,
};
const TILED: Rates = Rates {
    speed: Amounts { turn: [168.0, 52.2, 15.4, 206.0], stores: 28.6 },
    scattering: 1.6,
    per_thread: 0.23,
    waits: [474.0, 646.0, 1700.0],
    exposure: 0.4,
};
const COOPERATIVE: Rates = Rates {
    speed: Amounts { turn: [3200.0, 69.9, 16.0, 65.6], stores: 34.1 },
    scattering: 1.6,
    per_thread: 1.8,
    waits: [321.0, 497.0, 2800.0],
    exposure: 0.2,
};
/// The bytes of a core's share of memory's bandwidth.
const MEMORY: f64 = 13.6;
/// The cycles that adding up parts takes: for its barrier and its dispatch, for each part, and for a core's byte.
const ADDING: [f64; 3] = [12000.0, 76.6, 0.09];

/// What the workgroups on a core share, beside as much shared memory as one may have.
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
    let turns = match method {
        Method::Direct { deep, .. } => {
            (depth.min(problem.k) as f64 / method.turn() as f64).max(1.0 / deep as f64)
        }
        _ => (depth / method.turn()) as f64,
    };
    let turn: f64 =
        amounts.turn.iter().zip(rates.speed.turn).map(|(amount, rate)| amount / rate).sum();
    let scattering = if problem.n.is_multiple_of(4) { 1.0 } else { rates.scattering };
    let (threads, bytes) = (method.threads(), bytes_in(problem));
    let busy = turns * turn
        + amounts.stores * scattering / rates.speed.stores
        + threads as f64 * rates.per_thread;
    let alone = turns * rates.waits[usize::from(bytes > CACHE * cores)]
        + rates.waits[2]
        + rates.exposure * busy;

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
    on_cores.hypot(bytes / cores / MEMORY) + if parts > 1 { adding } else { 0.0 }
}

/// Those of the factors and the result.
fn bytes_in(problem: &Problem) -> f64 {
    let factor = |(side, it): (usize, Storage)| {
        side * problem.k * it.format.bytes * if it.is_batched { problem.batches } else { 1 }
    };
    let factors = [problem.m, problem.n].into_iter().zip(problem.factors).map(factor);
    factors.chain([problem.len() * problem.sum_bytes()]).map(|it| it as f64).sum()
}

fn amounts(problem: &Problem, method: Method) -> (&'static Rates, Amounts) {
    let (turn, threads) = (method.turn(), method.threads());
    // Bytes, and the elements of a factor that is not aligned to `unit` of them.
    let staged = |tile: [usize; 2], unit: &dyn Fn(usize) -> usize| {
        let each = [0, 1].map(|it| {
            (tile[it] * turn, problem.factors[it].format.bytes, problem.factors[it].alignment)
        });
        let unaligned =
            each.map(|(len, bytes, alignment)| if alignment < unit(bytes) { len } else { 0 });
        [each[0].0 * each[0].1 + each[1].0 * each[1].1, unaligned[0] + unaligned[1]]
    };
    let (rates, outputs, [fetched, dearer], near, stores) = match method {
        Method::Tiled { tile, block, .. } => (
            &TILED,
            area(tile),
            staged(tile, &|bytes| (4 * bytes).min(16)),
            threads * (block[0] + block[1]) * turn,
            4 * area(tile),
        ),
        Method::Cooperative { tile, patch, slices, .. } => {
            let near = area(tile) / area(patch) * (patch[0] + patch[1]) * turn;
            (&COOPERATIVE, area(tile), staged(tile, &|_| 16), near, (4 + slices) * area(tile))
        }
        Method::Direct { block, slices, deep, .. } => {
            let (blocks, wide) = (threads / slices, problem.larger());
            let [[a_loads, a_lines], [b_loads, b_lines]] =
                [0, 1].map(|it| requests(problem, it, block, [blocks, slices]));
            let bytes = blocks * turn * block[wide] * problem.factors[wide].format.bytes;
            let stores = area(block) * (4 * blocks + if slices > 1 { threads } else { 0 });
            let near = (a_lines + b_lines) * deep * threads / LANES;
            (
                &DIRECT,
                blocks * area(block),
                [(a_loads + b_loads) * deep * threads, bytes],
                near,
                stores,
            )
        }
    };
    (
        rates,
        Amounts {
            turn: [outputs * turn, fetched, dearer, near].map(|it| it as f64),
            stores: stores as f64,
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
    [loads, loads * lines]
}
