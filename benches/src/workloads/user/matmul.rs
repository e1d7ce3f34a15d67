//! A naive matrix product, one thread an element: bound by loads from the cache.

use anyhow::Result;
use volten::rust::Thread;
use volten::{Kernel, args};

use super::LIBRARY;
use crate::bench::Bench;
use crate::race::Race;
use crate::workloads::beside_cuda::{BesideCuda, Peer};
use crate::workloads::matmul::{apply, probe};
use crate::workloads::random_floats;

const SOURCE: &str = "
    fn main(gid: vec3u) {
        var sum = 0.0;
        for (var k = 0u; k < side; k++) { sum += a[gid.y * side + k] * b[k * side + gid.x]; }
        c[gid.y * side + gid.x] = sum;
    }";

#[volten::kernel(workgroup_size = [16, 16, 1])]
fn in_rust(thread: Thread, a: &[f32], b: &[f32], c: &mut [f32], side: usize) {
    let ([x, y, _], mut sum) = (thread.id(), 0.0);
    for k in 0..side {
        sum += a[y * side + k] * b[k * side + x];
    }
    c[y * side + x] = sum;
}

pub(crate) fn matmul(bench: &Bench) -> Result<Race<'_>> {
    let (gpu, side) = (&bench.gpu, bench.choose(120, 2048));
    let (a, b) = (random_floats(side * side), random_floats(side * side));
    let v: Vec<f64> = random_floats(side).iter().map(|x| x.signum().into()).collect();
    let check = probe(v.clone(), apply(&a, &apply(&b, &v)));
    let both = BesideCuda::new(bench, format!("a naive {side}³ product in f32"), 2, check);

    let kernel = Kernel::builder().input::<f32>("a").input::<f32>("b").output::<f32>("c");
    let kernel = kernel.scalar::<u32>("side").workgroup_size([16, 16, 1]).wgsl(SOURCE)?;
    let (own_a, own_b) = (gpu.upload(&a)?, gpu.upload(&b)?);
    let own = both.volten(gpu.zeros::<f32>(a.len())?, move |c| {
        gpu.run(&kernel, args! { a: &own_a, b: &own_b, c: c, side: side as u32 }.threads([side; 2]))
    });
    let (own_a, own_b) = (gpu.upload(&a)?, gpu.upload(&b)?);
    let both = both.with_rust(gpu.zeros(a.len())?, move |c| {
        in_rust::run(gpu, [side; 2], &own_a, &own_b, c, side)
    });

    let peer = Peer {
        library: LIBRARY,
        launcher: "peer_matmul",
        inputs: &[&a, &b],
        output_words: a.len(),
        scalars: &[side],
    };
    // SAFETY: each matrix has `side` × `side` elements.
    unsafe { both.race(own, peer) }
}
