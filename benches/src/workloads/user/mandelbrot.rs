//! The Mandelbrot set from −2 − 1.5i to 1 + 1.5i: a loop whose length differs between threads.

use std::rc::Rc;

use anyhow::{Result, ensure};
use volten::rust::Thread;
use volten::{Kernel, args};

use super::LIBRARY;
use crate::bench::Bench;
use crate::contender::Check;
use crate::race::Race;
use crate::workloads::beside_cuda::{BesideCuda, Peer};

/// The most iterations for a pixel.
const LIMIT: u32 = 256;

const SOURCE: &str = "
    fn main(gid: vec3u) {
        let cx = f32(gid.x) * spacing - 2.0;
        let cy = f32(gid.y) * spacing - 1.5;
        var zx = 0.0;
        var zy = 0.0;
        var count = 0u;
        while count < limit && zx * zx + zy * zy <= 4.0 {
            let next = zx * zx - zy * zy + cx;
            zy = 2.0 * zx * zy + cy;
            zx = next;
            count++;
        }
        counts[gid.y * side + gid.x] = count;
    }";

#[volten::kernel(workgroup_size = [16, 16, 1])]
fn in_rust(thread: Thread, counts: &mut [u32], side: usize, limit: u32, spacing: f32) {
    let cx = thread.x() as f32 * spacing - 2.0;
    let cy = thread.y() as f32 * spacing - 1.5;
    let (mut zx, mut zy, mut count) = (0.0, 0.0, 0);
    while count < limit && zx * zx + zy * zy <= 4.0 {
        (zx, zy) = (zx * zx - zy * zy + cx, 2.0 * zx * zy + cy);
        count += 1;
    }
    counts[thread.y() * side + thread.x()] = count;
}

pub(crate) fn mandelbrot(bench: &Bench) -> Result<Race<'_>> {
    let (gpu, side) = (&bench.gpu, bench.choose(250, 4096));
    let work = format!("the Mandelbrot set on {side}² pixels, with up to {LIMIT} iterations");
    let both = BesideCuda::new(bench, work, 8, check(side));

    let kernel = Kernel::builder().output::<u32>("counts").scalar::<u32>("side");
    let kernel = kernel.scalar::<u32>("limit").scalar::<f32>("spacing");
    let kernel = kernel.workgroup_size([16, 16, 1]).wgsl(SOURCE)?;
    let own = both.volten(gpu.zeros::<u32>(side * side)?, move |counts| {
        let args =
            args! { counts: counts, side: side as u32, limit: LIMIT, spacing: spacing(side) };
        gpu.run(&kernel, args.threads([side; 2]))
    });
    let both = both.with_rust(gpu.zeros(side * side)?, move |counts| {
        in_rust::run(gpu, [side; 2], counts, side, LIMIT, spacing(side))
    });

    let peer = Peer {
        library: LIBRARY,
        launcher: "peer_mandelbrot",
        inputs: &[],
        output_words: side * side,
        scalars: &[side, LIMIT as usize],
    };
    // SAFETY: it reads nothing, and writes `side` × `side` words.
    unsafe { both.race(own, peer) }
}

fn spacing(side: usize) -> f32 {
    3.0 / side as f32
}

/// Every pixel must hold a count, and every 61st is compared with the CPU's. Of those 1% may differ,
/// since a fused multiply-add rounds differently and that changes a count at the set's edge.
fn check(side: usize) -> Check {
    let pixels = side * side;
    let sample: Vec<_> = (0..pixels).step_by(61).map(|i| (i, iterations(i, side))).collect();
    Rc::new(move |parts| {
        let got = &parts[0];
        ensure!(got.len() == pixels, "expected {pixels} pixels, got {}", got.len());
        ensure!(got.iter().all(|count| (1..=LIMIT).contains(count)), "a pixel holds no count");
        let (wrong, of) = (sample.iter().filter(|&&(i, it)| got[i] != it).count(), sample.len());
        ensure!(100 * wrong <= of, "{wrong} of {of} pixels differ from the CPU's");
        Ok(())
    })
}

fn iterations(pixel: usize, side: usize) -> u32 {
    let [x, y] = [pixel % side, pixel / side].map(|at| at as f32 * spacing(side));
    let (mut zx, mut zy, mut count) = (0.0f32, 0.0f32, 0);
    while count < LIMIT && zx * zx + zy * zy <= 4.0 {
        (zx, zy) = (zx * zx - zy * zy + (x - 2.0), 2.0 * zx * zy + (y - 1.5));
        count += 1;
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contender::POISON;

    #[test]
    fn only_the_right_picture_passes() {
        let right: Vec<_> = (0..100 * 100).map(|pixel| iterations(pixel, 100)).collect();
        let cut_short = right.iter().map(|&count| count.min(LIMIT - 1)).collect();
        let mut holed = right.clone();
        holed[1] = POISON;
        let passes = |picture| check(100)(&[picture]).is_ok();
        assert_eq!([right, cut_short, holed].map(passes), [true, false, false]);
    }
}
