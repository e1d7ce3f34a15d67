enable wgpu_debug_printf;

#include "particle.wgsl"

@group(0) @binding(0) var<storage, read> particles: array<Particle>;
@group(0) @binding(1) var<storage, read_write> joules: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    if gid.x < arrayLength(&particles) {
        let particle = particles[gid.x];
        joules[gid.x] = 0.5 * particle.mass * dot(particle.velocity, particle.velocity);
        debugPrintf("%g kg at (%g) m/s", particle.mass, particle.velocity);
    }
}
