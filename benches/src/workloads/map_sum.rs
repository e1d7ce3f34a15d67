//! Σ(x − y)², as a value kernel and a sum in a plan, beside one hand-fused CUDA kernel.

use std::rc::Rc;

use anyhow::{Result, ensure};
use volten::{Handle, Kernel, Plan, Recorder, algo, args};

use super::beside_cuda::{BesideCuda, Peer};
use super::random_floats;
use crate::bench::Bench;
use crate::contender::Check;
use crate::race::Race;

pub(super) fn map_sum(bench: &Bench) -> Result<Race<'_>> {
    let (gpu, size) = (&bench.gpu, bench.fit(256));
    let len = size.words();
    let (x, y) = (random_floats(len), random_floats(len));
    let work = format!("Σ(x − y)² on 2^{} f32, as a map and a sum in a plan", len.ilog2());
    let both = BesideCuda::new(bench, work, 16, check(&x, &y));

    let square = Kernel::builder().each::<f32>("x").each::<f32>("y").returns::<f32>();
    let square = square.wgsl("let d = x - y; return d * d;")?;
    let plan = Plan::new(move |p, (x, y): (Handle<f32>, Handle<f32>)| {
        algo::sum(p, &p.call::<f32>(&square, args! { x: &x, y: &y })?)
    });
    let (mut job, own_x, own_y) = (plan.job(gpu), gpu.upload(&x)?, gpu.upload(&y)?);
    let own = both.volten(None, move |sum| {
        *sum = None;
        *sum = Some(job.run((&own_x, &own_y))?);
        Ok(())
    });

    let (library, launcher) = ("map_sum", "peer_map_sum");
    let peer = Peer { library, launcher, inputs: &[&x, &y], output_words: 1, scalars: &[len] };
    // SAFETY: it reads `len` elements of each input, and writes one.
    Ok(unsafe { both.race(own, peer) }?.moving(2 * size.bytes))
}

/// The order of the additions is free, so the sum is checked within a tolerance.
fn check(x: &[f32], y: &[f32]) -> Check {
    let expected: f64 = x.iter().zip(y).map(|(x, y)| f64::from(x - y).powi(2)).sum();
    Rc::new(move |parts| {
        let got: &[f32] = bytemuck::cast_slice(&parts[0]);
        let is_near = matches!(*got, [sum] if (f64::from(sum) - expected).abs() <= 1e-5 * expected);
        ensure!(is_near, "the sum is {got:?}, but the CPU has {expected}");
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_right_sum_passes() {
        let check = check(&[4.0, 1.0], &[1.0, 5.0]);
        let passes = |sum: f32| check(&[vec![sum.to_bits()]]).is_ok();
        assert_eq!([25.0, 25.001, f32::NAN].map(passes), [true, false, false]);
    }
}
