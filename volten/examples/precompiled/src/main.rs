//! Runs kernels that `build.rs` has compiled. The program links no shader compiler.

#![forbid(unsafe_code)]

mod kernels {
    volten::include_kernels!();
}

use kernels::{Advance, Energy, Particle, ScaleF32, ScaleU32};
use volten::Gpu;

fn main() -> volten::Result<()> {
    let gpu = Gpu::builder().logging(100).build()?;
    println!("device: {}", gpu.device());

    // A struct that shaders share is one Rust type, with the shaders' padding.
    let ball = |mass| Particle { velocity: [3.0, 1.0, 0.0], mass, ..Particle::default() };
    let mut particles = gpu.upload(&[ball(2.0), ball(4.0)])?;
    let mut joules = gpu.zeros(2)?;

    Advance { particles: &mut particles, gravity: [0.0, -10.0, 0.0], seconds: 0.5 }.run(&gpu, 2)?;
    Energy { particles: &particles, joules: &mut joules }.run(&gpu, 2)?;
    assert_eq!(particles.read()?[1].position, [1.5, -2.0, 0.0]);
    assert_eq!(joules.read()?, [25.0, 50.0]);

    // Log statements stay in a compiled kernel, and run on a `Gpu` that asks for them.
    let log = gpu.take_log()?.to_string();
    assert!(log.contains("energy [1, 0, 0]: 4.0 kg at (3.0, -4.0, 0.0) m/s"), "{log}");

    // Each variant of a shader is a kernel of its own. A slice does as well as a buffer.
    let mut counts = gpu.upload(&[1, 2, 3, 4])?;
    ScaleU32 { data: counts.slice_mut(1..3), factor: 10 }.run(&gpu, 2)?;
    assert_eq!(counts.read()?, [1, 20, 30, 4]);

    // The kernel and its arguments are also there separately, for a call that counts workgroups.
    let halve = ScaleF32 { data: &mut joules, factor: 0.5 };
    gpu.run(kernels::scale_f32()?, halve.into_args().groups([1, 1, 1]))?;
    assert_eq!(joules.read()?, [12.5, 25.0]);

    println!("every result is right");
    Ok(())
}
