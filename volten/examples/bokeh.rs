//! A town at night through a lens that is out of focus: a convolution with the shape of the aperture, by
//! Fourier transforms. The CPU sums some pixels directly, and the two must agree. It writes `bokeh.png`.

use anyhow::{Result, ensure};
use volten::algo::{Fft, fft, fft_map};
use volten::rust::{Grid, Thread, philox, philox_uniform};
use volten::{Buffer, Gpu, Handle, Plan, Recorder, closure};

const WIDTH: usize = 720;
const HEIGHT: usize = 400;
const SIZE: [usize; 2] = [WIDTH, HEIGHT];
/// From the aperture's centre to the middle of a side.
const RADIUS: f32 = 17.0;
/// The convolution wraps around, so this much of each edge is cut off.
const MARGIN: usize = 20;

/// Four numbers from 0 to 1 for a cell of a grid.
#[volten::function]
fn random(cell: [usize; 2], grid: u32) -> [f32; 4] {
    philox_uniform(philox([cell[0] as u32, cell[1] as u32, grid, 0], [16, 0]))
}

/// The light in a plane for each of red, green and blue. Lamps are far brighter than white.
#[volten::kernel]
fn town(thread: Thread) -> f32 {
    let [x, y, channel] = thread.id();
    let roof = 110 + (150.0 * random([x / 48, 0], 0)[0]) as usize;
    if y < roof {
        let low = y as f32 / 260.0;
        return [0.004, 0.006, 0.04][channel] + low.powi(4) * [0.5, 0.12, 0.06][channel];
    }
    let [chance, hue, power, _] = random([x / 2, y / 2], 1);
    let is_lit = x % 12 > 6 && y % 16 > 9 && random([x / 12, y / 16], 2)[0] < 0.3;
    if chance < 0.002 {
        let colours = [[1.0, 0.45, 0.1], [1.0, 0.75, 0.35], [1.0, 0.1, 0.08], [0.1, 0.6, 1.0]];
        (10.0 + 150.0 * power.powi(3)) * colours[(4.0 * hue) as usize][channel]
    } else if is_lit {
        [0.3, 0.17, 0.05][channel]
    } else {
        0.004
    }
}

/// A hexagon with a bright rim. Its centre is at the origin, so it lies in the four corners.
#[volten::kernel]
fn aperture(thread: Thread) -> f32 {
    let [x, y, _] = thread.id();
    let [x, y] = [x.min(WIDTH - x) as f32, y.min(HEIGHT - y) as f32];
    let distance = y.max(0.866 * x + 0.5 * y);
    let brightness = 0.85 + 0.6 * (distance / RADIUS).min(1.0).powi(6);
    brightness * (RADIUS + 0.5 - distance).clamp(0.0, 1.0) / (3.464 * RADIUS * RADIUS)
}

/// The product of the spectra is made as the second is stored, so it costs no pass of its own.
fn blur<R: Recorder>(r: &R, planes: &Buffer<f32, R>) -> volten::Result<Buffer<f32, R>> {
    let lens: Buffer<[f32; 2], R> = fft(r, &aperture::call(r, SIZE)?, Fft::real_forward(SIZE))?;
    let times = closure!(|[a, b]: [f32; 2], [x, y, _]: [usize; 3]| {
        let [c, d] = lens[y * (WIDTH / 2 + 1) + x];
        [a * c - b * d, a * d + b * c]
    });
    fft(r, &fft_map(r, planes, Fft::real_forward(SIZE), times)?, Fft::real_inverse(SIZE))
}

/// The left quarter stays in focus.
#[volten::kernel(format = Rgba8)]
fn develop(thread: Thread, sharp: &Grid<f32>, blurred: &Grid<f32>) -> [f32; 4] {
    let [x, y] = [thread.x() + MARGIN, thread.y() + MARGIN];
    let [red, green, blue] = [0, 1, 2].map(|channel| {
        let light = if x < WIDTH / 4 { sharp[[x, y, channel]] } else { blurred[[x, y, channel]] };
        (1.0 - (-1.5 * light.max(0.0)).exp()).powf(1.0 / 2.2)
    });
    [red, green, blue, 1.0]
}

fn main() -> Result<()> {
    let gpu = Gpu::new()?;
    let sharp = town::call(&gpu, [WIDTH, HEIGHT, 3])?;
    let blurred = Plan::new(|p, planes: Handle<f32>| blur(p, &planes)).job(&gpu).run(&sharp)?;

    let (light, found) = (sharp.read()?, blurred.read()?);
    let lens = Thread::all(SIZE).map(|thread| (thread.id(), aperture(thread)));
    let lens: Vec<_> = lens.filter(|&(_, weight)| weight > 0.0).collect();
    for at in (0..found.len()).step_by(997) {
        let (plane, x, y) = (at - at % (WIDTH * HEIGHT), at % WIDTH, at / WIDTH % HEIGHT);
        let near = |[right, down, _]: [usize; 3]| (y + down) % HEIGHT * WIDTH + (x + right) % WIDTH;
        let sum: f32 =
            lens.iter().map(|&(offset, weight)| weight * light[plane + near(offset)]).sum();
        ensure!((found[at] - sum).abs() < 1e-4, "the GPU has {}, and the CPU {sum}", found[at]);
    }

    let size = SIZE.map(|side| side - 2 * MARGIN);
    let pixels = develop::call(&gpu, size, &sharp, &blurred)?.read::<u8>()?;
    let [width, height] = size.map(|side| side as u32);
    image::save_buffer("bokeh.png", &pixels, width, height, image::ColorType::Rgba8)?;
    println!("wrote bokeh.png; the light is spread as on the CPU");
    Ok(())
}
