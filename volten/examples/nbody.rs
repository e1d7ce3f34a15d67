//! Bodies that attract each other: structs and operators in kernels, a plan that repeats a step, and
//! a built-in sum. The CPU runs the same functions, and the two must agree.

use std::ops::{Add, Mul};

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use volten::{Element, Gpu, Handle, Param, Plan, Recorder, algo, closure};

const BODIES: usize = 200;
const STEPS: usize = 10;
const DT: f32 = 0.1;
/// Added to each squared distance, so that a close pass does not magnify rounding errors.
const SOFTENING: f32 = 0.1;
const TOLERANCE: f32 = 1e-4;

/// With the feature `glam-0_34`, glam's `Vec3` would serve as well.
#[derive(Clone, Copy, Debug, Pod, Zeroable, Element)]
#[repr(C)]
struct Vec3(f32, f32, f32);

#[volten::function]
impl Add for Vec3 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1, self.2 + other.2)
    }
}

#[volten::function]
impl Mul<f32> for Vec3 {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self(self.0 * factor, self.1 * factor, self.2 * factor)
    }
}

#[volten::function]
impl Vec3 {
    fn to(self, other: Self) -> Self {
        other + self * -1.0
    }

    fn length_squared(self) -> f32 {
        self.0 * self.0 + self.1 * self.1 + self.2 * self.2
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable, Element)]
#[repr(C)]
struct Body {
    position: Vec3,
    velocity: Vec3,
    mass: f32,
}

#[volten::function]
impl Body {
    fn energy(&self) -> f32 {
        0.5 * self.mass * self.velocity.length_squared()
    }
}

#[volten::kernel]
fn step(#[each] body: Body, bodies: &[Body], dt: f32) -> Body {
    let velocity = bodies.iter().fold(body.velocity, |velocity, other| {
        let offset = body.position.to(other.position);
        let nearness = (offset.length_squared() + SOFTENING).sqrt().recip();
        velocity + offset * (other.mass * nearness.powi(3) * dt)
    });
    Body { position: body.position + velocity * dt, velocity, ..body }
}

fn main() -> Result<()> {
    let simulate = Plan::new(|p, (start, dt): (Handle<Body>, Param<f32>)| {
        let end = p.repeat(STEPS, start, |bodies| step::call(p, bodies, bodies, &dt))?;
        let energy = algo::sum(p, &p.map(&end, closure!(|body| body.energy()))?)?;
        Ok((end, energy))
    });

    let gpu = Gpu::new()?;
    let positions = algo::random_normal(&gpu, 1, 3 * BODIES)?.slice(..).cast()?.read()?;
    let at_rest = |position| Body { position, mass: 1.0 / BODIES as f32, ..Body::zeroed() };
    let start: Vec<Body> = positions.into_iter().map(at_rest).collect();
    let (end, energy) = gpu.read(&simulate.job(&gpu).run((&gpu.upload(&start)?, DT))?)?;

    let expected = (0..STEPS)
        .fold(start, |bodies, _| bodies.iter().map(|&body| step(body, &bodies, DT)).collect());
    for (found, expected) in end.iter().zip(&expected) {
        let error = found.position.to(expected.position).length_squared().sqrt();
        ensure!(error < TOLERANCE, "the GPU has {found:?}, and the CPU {expected:?}");
    }
    let expected: f32 = expected.iter().map(Body::energy).sum();
    ensure!((energy[0] / expected - 1.0).abs() < TOLERANCE, "energy {energy:?}, not {expected}");
    println!("{BODIES} bodies have a kinetic energy of {:.4}, as on the CPU", energy[0]);
    Ok(())
}
