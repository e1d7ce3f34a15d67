//! The gravity between all pairs of bodies, with no shared memory: bound by arithmetic.

use std::array;
use std::rc::Rc;

use anyhow::{Result, ensure};
use glam::{Vec3, Vec4};
use volten::rust::Thread;
use volten::{Kernel, Vector, args};

use super::LIBRARY;
use crate::bench::Bench;
use crate::contender::Check;
use crate::race::Race;
use crate::workloads::beside_cuda::{BesideCuda, Peer};
use crate::workloads::random_floats;

/// A position and a mass, or an acceleration and a zero.
type Quad = Vector<f32, 4>;

/// What is added to the square of each distance.
const SOFTENING: f32 = 0.01;

const SOURCE: &str = "
    fn main(gid: vec3u) {
        let own = bodies[gid.x];
        var sum = vec3f();
        for (var j = 0u; j < count; j++) {
            let other = bodies[j];
            let d = other.xyz - own.xyz;
            let inverse = inverseSqrt(SOFTENING + d.x * d.x + d.y * d.y + d.z * d.z);
            let pull = other.w * inverse * inverse * inverse;
            sum += d * pull;
        }
        accelerations[gid.x] = vec4f(sum, 0.0);
    }";

#[volten::kernel(workgroup_size = [256, 1, 1])]
fn in_rust(thread: Thread, bodies: &[Vec4], accelerations: &mut [Vec4]) {
    let (own, mut sum) = (bodies[thread.x()], Vec3::ZERO);
    for other in bodies {
        let d = other.truncate() - own.truncate();
        let inverse = (SOFTENING + d.x * d.x + d.y * d.y + d.z * d.z).sqrt().recip();
        let pull = other.w * inverse * inverse * inverse;
        sum += d * pull;
    }
    accelerations[thread.x()] = sum.extend(0.0);
}

pub(crate) fn nbody(bench: &Bench) -> Result<Race<'_>> {
    let (gpu, count) = (&bench.gpu, bench.choose(1000, 65_536));
    let body = |it: &[f32]| Vector([it[0], it[1], it[2], 1.0 + 0.5 * it[3]]);
    let bodies: Vec<Quad> = random_floats(4 * count).chunks(4).map(body).collect();
    let work = format!("the gravity between all pairs of {count} bodies");
    let both = BesideCuda::new(bench, work, 2, check(&bodies));

    let kernel = Kernel::builder().input::<Quad>("bodies").output::<Quad>("accelerations");
    let kernel = kernel.scalar::<u32>("count").constant("SOFTENING", SOFTENING);
    let kernel = kernel.workgroup_size([256, 1, 1]).wgsl(SOURCE)?;
    let own_bodies = gpu.upload(&bodies)?;
    let own = both.volten(gpu.zeros::<Quad>(count)?, move |accelerations| {
        let args = args! { bodies: &own_bodies, accelerations: accelerations, count: count as u32 };
        gpu.run(&kernel, args.threads(count))
    });
    let own_bodies = gpu.upload(&Vec::from_iter(bodies.iter().map(|it| Vec4::from(it.0))))?;
    let both = both.with_rust(gpu.zeros(count)?, move |accelerations| {
        in_rust::run(gpu, count, &own_bodies, accelerations)
    });

    let peer = Peer {
        library: LIBRARY,
        launcher: "peer_nbody",
        inputs: &[bytemuck::cast_slice(&bodies)],
        output_words: 4 * count,
        scalars: &[count],
    };
    // SAFETY: both buffers have four floats for each of `count` bodies.
    unsafe { both.race(own, peer) }
}

/// All pairs would take the CPU too long. So every body must have been written, and about 256 of
/// them must be near the CPU's result.
fn check(bodies: &[Quad]) -> Check {
    // An odd stride visits every place in a workgroup.
    let (count, stride) = (bodies.len(), (bodies.len() / 256) | 1);
    let sample: Vec<_> = (0..count).step_by(stride).map(|i| (i, acceleration(bodies, i))).collect();
    Rc::new(move |parts| {
        let got: &[[f32; 4]] = bytemuck::cast_slice(&parts[0]);
        ensure!(got.len() == count, "expected {count} bodies, got {}", got.len());
        ensure!(got.as_flattened().iter().all(|x| x.is_finite()), "a result is not a number");
        for &(i, (expected, scale)) in &sample {
            let near =
                |(got, expected): (f32, f64)| (f64::from(got) - expected).abs() <= 1e-4 * scale;
            let is_near = got[i].into_iter().zip(expected).all(near);
            ensure!(is_near, "body {i} has {:?}, but the CPU has {expected:?}", got[i]);
        }
        Ok(())
    })
}

/// The acceleration of body `i`, and the sum of its terms' lengths, with which rounding errors grow.
fn acceleration(bodies: &[Quad], i: usize) -> ([f64; 3], f64) {
    bodies.iter().fold(([0.0; 3], 0.0), |(sum, scale), other| {
        let d: [f64; 3] = array::from_fn(|axis| f64::from(other[axis] - bodies[i][axis]));
        let square: f64 = d.iter().map(|d| d * d).sum();
        let pull = f64::from(other[3]) / (square + f64::from(SOFTENING)).sqrt().powi(3);
        (array::from_fn(|axis| sum[axis] + d[axis] * pull), scale + square.sqrt() * pull)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_right_accelerations_pass() {
        let check = check(&[Vector([0.0, 0.0, 0.0, 100.0]), Vector([0.0, 100.0, 0.0, 200.0])]);
        let passes = |[first, second]: [f32; 2]| {
            let floats = [0.0, first, 0.0, 0.0, 0.0, second, 0.0, 0.0];
            check(&[floats.map(f32::to_bits).to_vec()]).is_ok()
        };
        let results = [[0.02, -0.01], [0.02, -0.01001], [0.02, f32::NAN]];
        assert_eq!(results.map(passes), [true, false, false]);
    }
}
