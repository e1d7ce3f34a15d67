// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3"
// (SC 2011). philox.wgsl has the same functions.

// Four random words for each counter and key.
uvec4 philox(uvec4 counter, uvec2 key) {
    for (int turn = 0; turn < 10; turn++) {
        uvec2 high, low;
        umulExtended(uvec2(0xcd9e8d57u, 0xd2511f53u), counter.zx, high, low);
        counter.xz = high ^ counter.yw ^ key;
        counter.yw = low;
        key += uvec2(0x9e3779b9u, 0xbb67ae85u);
    }
    return counter;
}

// Four multiples of 2^-24, from 0 up to but not including 1.
vec4 philox_uniform(uvec4 bits) {
    return vec4(bits >> 8) * (1.0 / 16777216.0);
}

// Four standard normal numbers, by the Box-Muller transform.
vec4 philox_normal(uvec4 bits) {
    vec2 above_zero = (vec2(bits.xz) + 0.5) * (1.0 / 4294967296.0);
    // Near 1, a device's logarithm may have the wrong sign.
    vec2 radius = sqrt(max(-2.0 * log(above_zero), 0.0));
    // Sines are accurate only from -pi to pi.
    vec2 angle = (philox_uniform(bits).yw - 0.5) * 6.283185307179586;
    return vec4(radius * cos(angle), radius * sin(angle)).xzyw;
}
