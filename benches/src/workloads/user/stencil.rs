//! One step of diffusion on a square grid whose edges are clamped: bound by memory.

use std::rc::Rc;

use anyhow::Result;
use volten::rust::Thread;
use volten::{Kernel, args};

use super::LIBRARY;
use crate::bench::Bench;
use crate::contender::{Check, compare};
use crate::race::Race;
use crate::workloads::beside_cuda::{BesideCuda, Peer};

const SOURCE: &str = "
    fn main(gid: vec3u) {
        let x = gid.x;
        let y = gid.y;
        let left = grid[y * side + max(x, 1u) - 1u];
        let right = grid[y * side + min(x + 1u, side - 1u)];
        let up = grid[(max(y, 1u) - 1u) * side + x];
        let down = grid[min(y + 1u, side - 1u) * side + x];
        next[y * side + x] = 0.5 * grid[y * side + x] + 0.125 * (left + right + up + down);
    }";

#[volten::kernel(workgroup_size = [32, 8, 1])]
fn in_rust(thread: Thread, grid: &[f32], next: &mut [f32], side: usize) {
    let [x, y, _] = thread.id();
    let left = grid[y * side + x.max(1) - 1];
    let right = grid[y * side + (x + 1).min(side - 1)];
    let up = grid[(y.max(1) - 1) * side + x];
    let down = grid[(y + 1).min(side - 1) * side + x];
    next[y * side + x] = 0.5 * grid[y * side + x] + 0.125 * (left + right + up + down);
}

pub(crate) fn stencil(bench: &Bench) -> Result<Race<'_>> {
    let (gpu, side) = (&bench.gpu, bench.choose(500, 8192));
    // Whole numbers of 20 bits, so that nothing is rounded in any order of the operations.
    let mut rng = fastrand::Rng::new();
    let grid: Vec<f32> = (0..side * side).map(|_| rng.u32(..1 << 20) as f32).collect();
    let expected = step(&grid, side);
    let check: Check = Rc::new(move |parts| compare(&parts[0], bytemuck::cast_slice(&expected)));
    let both = BesideCuda::new(bench, format!("a 5-point stencil on {side}² f32"), 16, check);

    let kernel = Kernel::builder().input::<f32>("grid").output::<f32>("next").scalar::<u32>("side");
    let kernel = kernel.workgroup_size([32, 8, 1]).wgsl(SOURCE)?;
    let own_grid = gpu.upload(&grid)?;
    let own = both.volten(gpu.zeros::<f32>(grid.len())?, move |next| {
        let args = args! { grid: &own_grid, next: next, side: side as u32 };
        gpu.run(&kernel, args.threads([side; 2]))
    });
    let own_grid = gpu.upload(&grid)?;
    let both = both.with_rust(gpu.zeros(grid.len())?, move |next| {
        in_rust::run(gpu, [side; 2], &own_grid, next, side)
    });

    let peer = Peer {
        library: LIBRARY,
        launcher: "peer_stencil",
        inputs: &[&grid],
        output_words: grid.len(),
        scalars: &[side],
    };
    // SAFETY: both grids have `side` × `side` elements.
    Ok(unsafe { both.race(own, peer) }?.moving(8 * grid.len() as u64))
}

fn step(grid: &[f32], side: usize) -> Vec<f32> {
    let at = |x: usize, y: usize| grid[y.min(side - 1) * side + x.min(side - 1)];
    let next = |x: usize, y: usize| {
        let (left, up) = (at(x.saturating_sub(1), y), at(x, y.saturating_sub(1)));
        0.5 * at(x, y) + 0.125 * (left + at(x + 1, y) + up + at(x, y + 1))
    };
    (0..side).flat_map(|y| (0..side).map(move |x| next(x, y))).collect()
}
