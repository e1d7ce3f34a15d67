//! Heat spreads through an insulated plate: a 2D stencil, iterated by a plan. The CPU runs the same
//! functions, and the two must agree. It writes `heat.png`.

use anyhow::{Result, ensure};
use volten::rust::{Grid, Thread};
use volten::{Gpu, Handle, Plan, Recorder};

const SIZE: [usize; 2] = [320, 200];
const STEPS_A_RUN: usize = 50;
const RUNS: usize = 8;

/// A hot ring and a hot bar.
#[volten::kernel]
fn ignite(thread: Thread) -> f32 {
    let [x, y] = [thread.x() as i32, thread.y() as i32 - 100];
    let is_in_ring = (51 * 51..69 * 69).contains(&((x - 110).pow(2) + y.pow(2)));
    if is_in_ring || (x - 250).abs() < 14 && y.abs() < 70 { 1.0 } else { 0.0 }
}

/// No heat crosses an edge, since the cell beyond it counts as the cell itself.
#[volten::kernel]
fn diffuse(thread: Thread, plate: &Grid<f32>) -> f32 {
    let [x, y, _] = thread.id();
    let (left, right) = (x.saturating_sub(1), (x + 1).min(plate.width() - 1));
    let (up, down) = (y.saturating_sub(1), (y + 1).min(plate.height() - 1));
    0.2 * (plate[[x, y]] + plate[[left, y]] + plate[[right, y]] + plate[[x, up]] + plate[[x, down]])
}

#[volten::kernel(format = Rgba8)]
fn glow(#[each] heat: f32) -> [f32; 4] {
    [4.0 * heat, 4.0 * heat - 1.0, 4.0 * heat - 2.0, 1.0]
}

fn main() -> Result<()> {
    // However many steps there are, they alternate between two temporaries.
    let advance = Plan::new(|p, plate: Handle<f32>| {
        p.repeat(STEPS_A_RUN, plate, |plate| diffuse::call(p, SIZE, plate))
    });

    let gpu = Gpu::new()?;
    let mut job = advance.job(&gpu);
    let first = job.run(&ignite::call(&gpu, SIZE)?)?;

    let start = Grid::new(SIZE, Thread::all(SIZE).map(ignite).collect());
    let expected = (0..STEPS_A_RUN).fold(start, |plate, _| {
        Grid::new(SIZE, Thread::all(SIZE).map(|thread| diffuse(thread, &plate)).collect())
    });
    for (found, expected) in first.read()?.iter().zip(expected.as_slice()) {
        ensure!((found - expected).abs() < 1e-4, "the GPU has {found}, and the CPU {expected}");
    }

    // Each run's output is the next one's input.
    let plate = gpu.repeat(RUNS - 1, first, |plate| job.run(plate))?;
    let total = |cells: &[f32]| cells.iter().copied().map(f64::from).sum::<f64>();
    let (before, after) = (total(expected.as_slice()), total(&plate.read()?));
    ensure!((after / before - 1.0).abs() < 1e-3, "the heat went from {before} to {after}");

    let pixels = glow::call(&gpu, &plate)?.read::<u8>()?;
    let [width, height] = SIZE.map(|side| side as u32);
    image::save_buffer("heat.png", &pixels, width, height, image::ColorType::Rgba8)?;
    println!("the first {STEPS_A_RUN} steps went as on the CPU");
    println!("wrote heat.png after {} steps; the heat is still {after:.1}", RUNS * STEPS_A_RUN);
    Ok(())
}
