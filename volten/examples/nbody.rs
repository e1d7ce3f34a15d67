//! Bodies that attract each other: a struct in kernels, a plan that repeats a step, and a built-in
//! sum. The CPU runs the same simulation, and the two must agree.

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use volten::{Element, Gpu, Handle, Kernel, Param, Plan, Recorder, Vector, algo, args};

const BODIES: usize = 200;
const STEPS: usize = 10;
const DT: f32 = 0.1;
/// Added to each squared distance, so that a close pass does not magnify rounding errors.
const SOFTENING: f32 = 0.1;
const TOLERANCE: f32 = 1e-4;

#[derive(Clone, Copy, Debug, Pod, Zeroable, Element)]
#[repr(C)]
struct Body {
    position: Vector<f32, 3>,
    velocity: Vector<f32, 3>,
    mass: f32,
}

fn main() -> Result<()> {
    let step = Kernel::builder()
        .input::<Body>("bodies")
        .scalar::<f32>("dt")
        .constant("SOFTENING", SOFTENING)
        .returns::<Body>()
        .wgsl(
            "var body = bodies[gid.x];
             for (var i = 0u; i < arrayLength(&bodies); i++) {
                 let to = bodies[i].position - body.position;
                 let near = inverseSqrt(dot(to, to) + SOFTENING);
                 body.velocity += to * (bodies[i].mass * near * near * near * dt);
             }
             body.position += body.velocity * dt;
             return body;",
        )?;
    let kinetic = Kernel::builder()
        .each::<Body>("body")
        .returns::<f32>()
        .wgsl("return 0.5 * body.mass * dot(body.velocity, body.velocity);")?;
    let simulate = Plan::new(move |p, (start, dt): (Handle<Body>, Param<f32>)| {
        let end = p.repeat(STEPS, start, |bodies| p.call(&step, args! { bodies, dt: &dt }))?;
        let energy = algo::sum(p, &p.call::<f32>(&kinetic, args! { body: &end })?)?;
        Ok((end, energy))
    });

    let gpu = Gpu::new()?;
    let positions = algo::random_normal(&gpu, 1, 3 * BODIES)?.slice(..).cast()?.read()?;
    let at_rest = |position| Body { position, mass: 1.0 / BODIES as f32, ..Body::zeroed() };
    let start: Vec<Body> = positions.into_iter().map(at_rest).collect();
    let (end, energy) = gpu.read(&simulate.job(&gpu).run((&gpu.upload(&start)?, DT))?)?;

    let expected = (0..STEPS).fold(start, |bodies, _| step_on_cpu(&bodies));
    for (found, expected) in end.iter().zip(&expected) {
        let close = |i| (found.position[i] - expected.position[i]).abs() < TOLERANCE;
        ensure!((0..3).all(close), "the GPU has {found:?}, and the CPU {expected:?}");
    }
    let expected: f32 = expected.iter().map(|b| 0.5 * b.mass * squared(b.velocity.0)).sum();
    ensure!((energy[0] / expected - 1.0).abs() < TOLERANCE, "energy {energy:?}, not {expected}");
    println!("{BODIES} bodies have a kinetic energy of {:.4}, as on the CPU", energy[0]);
    Ok(())
}

fn step_on_cpu(bodies: &[Body]) -> Vec<Body> {
    let mut next = bodies.to_vec();
    for body in &mut next {
        for other in bodies {
            let to = [0, 1, 2].map(|i| other.position[i] - body.position[i]);
            let pull = other.mass * (squared(to) + SOFTENING).powf(-1.5);
            (0..3).for_each(|i| body.velocity[i] += to[i] * pull * DT);
        }
        (0..3).for_each(|i| body.position[i] += body.velocity[i] * DT);
    }
    next
}

fn squared([x, y, z]: [f32; 3]) -> f32 {
    x * x + y * y + z * z
}
