//! Conjugate gradients on a Poisson grid, as plain calls in a plan, beside the same calls in a CUDA graph.

use std::rc::Rc;

use anyhow::{Result, ensure};
use volten::{Handle, Plan, Recorder, algo, closure};

use super::beside_cuda::{BesideCuda, Peer};
use super::random_floats;
use crate::bench::Bench;
use crate::contender::Check;
use crate::race::Race;

const STEPS: usize = 50;

#[volten::function]
fn stencil(p: &[f32], side: usize, at: usize) -> f32 {
    let (x, y) = (at % side, at / side);
    let (left, right) =
        (if x > 0 { p[at - 1] } else { 0.0 }, if x + 1 < side { p[at + 1] } else { 0.0 });
    let (up, down) =
        (if y > 0 { p[at - side] } else { 0.0 }, if y + 1 < side { p[at + side] } else { 0.0 });
    4.0 * p[at] - left - right - up - down
}

pub(super) fn cg<const SIDE: usize, const PERCENT: u32>(bench: &Bench) -> Result<Race<'_>> {
    let (gpu, side) = (&bench.gpu, bench.choose(SIDE.min(64), SIDE));
    let b = random_floats(side * side);
    let work = format!("{STEPS} steps of conjugate gradients on {side}² f32");
    let both =
        BesideCuda::new(bench, work, 4, check(&b, side)).with_share(f64::from(PERCENT) / 100.0);

    let plan = Plan::new(move |r, b: Handle<f32>| {
        let (mut x, mut residual, mut p) =
            (r.zeros::<f32>(b.len())?, b.try_clone()?, b.try_clone()?);
        r.repeat(STEPS, algo::dot(r, &b, &b)?, |last| {
            let image = r.generate(p.len(), closure!(|at| stencil(p, side, at)))?;
            let curvature = algo::dot(r, &p, &image)?;
            r.update((&mut x, &p), closure!(|(x, p)| *x += last[0] / curvature[0] * p))?;
            r.update(
                (&mut residual, &image),
                closure!(|(it, image)| *it -= last[0] / curvature[0] * image),
            )?;
            let next = algo::dot(r, &residual, &residual)?;
            r.update((&mut p, &residual), closure!(|(p, it)| *p = it + next[0] / last[0] * *p))?;
            Ok(next)
        })?;
        Ok(x)
    });
    let (mut job, own_b) = (plan.job(gpu), gpu.upload(&b)?);
    let own = both.volten(None, move |x| {
        *x = None;
        job.run(&own_b).map(|new| *x = Some(new))
    });
    let peer = Peer {
        library: "cg",
        launcher: "peer_cg",
        inputs: &[&b],
        output_words: b.len(),
        scalars: &[side, STEPS],
    };
    // SAFETY: it reads and writes `side`² elements.
    unsafe { both.race(own, peer) }
}

/// Rounding grows from step to step, so the solution is checked within a tolerance.
fn check(b: &[f32], side: usize) -> Check {
    let dot =
        |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum::<f64>() as f32;
    let (mut x, mut residual, mut p, mut last) =
        (vec![0.0; b.len()], b.to_vec(), b.to_vec(), dot(b, b));
    for _ in 0..STEPS {
        let image = Vec::from_iter((0..p.len()).map(|at| stencil(&p, side, at)));
        let length = last / dot(&p, &image);
        x.iter_mut().zip(&p).for_each(|(x, p)| *x += length * p);
        residual.iter_mut().zip(&image).for_each(|(it, image)| *it -= length * image);
        let next = dot(&residual, &residual);
        p.iter_mut().zip(&residual).for_each(|(p, it)| *p = it + next / last * *p);
        last = next;
    }
    Rc::new(move |parts| {
        let got: &[f32] = bytemuck::cast_slice(&parts[0]);
        let errors = Vec::from_iter(got.iter().zip(&x).map(|(a, b)| a - b));
        let error = (dot(&errors, &errors) / dot(&x, &x)).sqrt();
        ensure!(
            got.len() == x.len() && error < 1e-3,
            "the solution is off by {error} of its length"
        );
        Ok(())
    })
}
