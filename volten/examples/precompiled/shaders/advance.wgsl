#include "particle.wgsl"

struct Step {
    gravity: vec3f,
    seconds: f32,
}

@group(0) @binding(0) var<storage, read_write> particles: array<Particle>;
@group(0) @binding(1) var<uniform> step: Step;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    if gid.x < arrayLength(&particles) {
        let particle = &particles[gid.x];
        particle.velocity += step.gravity * step.seconds;
        particle.position += particle.velocity * step.seconds;
    }
}
