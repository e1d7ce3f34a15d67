//! How long a product will take, in cycles of a core. The rates were fitted on an H100.

use super::device::Device;
use super::method::{Method, area};
use super::product::Problem;

/// The time of `method`, with each sum split into `parts` of `depth` values of k.
pub(super) fn cycles(device: &Device, problem: &Problem, method: Method, [parts, depth]: [usize; 2]) -> f64 {
    let groups = method.groups(problem, problem.batches * parts).div_ceil(device.cores) as f64;
    let (work, rate) = match method {
        Method::Direct { threads, block, slices, .. } => (area(block) * threads / slices, 30.0),
        Method::Tiled { tile, block, .. } => (area(tile), 60.0 + area(block) as f64 / 2.0),
        Method::Cooperative { tile, .. } => (area(tile), 300.0 + area(tile) as f64 / 100.0),
    };
    let turns = depth.div_ceil(method.turn()) as f64;
    groups * turns * ((work * method.turn()) as f64 / rate).max(200.0) + if parts > 1 { 7000.0 } else { 0.0 }
}
