// This file has no entry point, so it is only included.

struct Particle {
    position: vec3f,
    velocity: vec3f,
    mass: f32,
}
