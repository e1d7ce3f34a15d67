// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3"
// (SC 2011). philox.glsl has the same functions.

// The upper words of two 64-bit products, from 16-bit halves.
fn philox_high(left: vec2u, right: vec2u) -> vec2u {
    let mask = vec2u(0xffffu);
    let shift = vec2u(16u);
    let lower = (left >> shift) * (right & mask) + (((left & mask) * (right & mask)) >> shift);
    let upper = (left & mask) * (right >> shift) + (lower & mask);
    return (left >> shift) * (right >> shift) + (lower >> shift) + (upper >> shift);
}

// Four random words for each counter and key.
fn philox(counter: vec4u, key: vec2u) -> vec4u {
    let factors = vec2u(0xcd9e8d57u, 0xd2511f53u);
    var state = counter;
    for (var turn = 0u; turn < 10u; turn++) {
        let turn_key = key + vec2u(0x9e3779b9u, 0xbb67ae85u) * turn;
        state = vec4u(philox_high(factors, state.zx) ^ state.yw ^ turn_key, factors * state.zx).xzyw;
    }
    return state;
}

// Four multiples of 2^-24, from 0 up to but not including 1.
fn philox_uniform(bits: vec4u) -> vec4f {
    return vec4f(bits >> vec4u(8u)) * (1.0 / 16777216.0);
}

// Four standard normal numbers, by the Box-Muller transform.
fn philox_normal(bits: vec4u) -> vec4f {
    let above_zero = (vec2f(bits.xz) + 0.5) * (1.0 / 4294967296.0);
    // Near 1, a device's logarithm may have the wrong sign.
    let radius = sqrt(max(-2.0 * log(above_zero), vec2f(0.0)));
    // Sines are accurate only from -pi to pi.
    let angle = (philox_uniform(bits).yw - 0.5) * 6.283185307179586;
    return vec4f(radius * cos(angle), radius * sin(angle)).xzyw;
}
