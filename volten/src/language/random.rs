//! Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3"
//! (SC 2011).

use volten_macros::function;

use super::items::high_half;

/// Four random words for each counter and key, the same on the CPU and on every device. Those for the
/// counter `[i, 0, 0, 0]` are the elements from `4 * i` of [`random_bits`](crate::algo::random_bits),
/// whose seed is the key with its low word first. They are not cryptographic.
#[function]
#[must_use]
pub fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    const FACTORS: [u32; 2] = [0xd251_1f53, 0xcd9e_8d57];
    // An array's `map` is unrolled, so the kernel has no loop, and a plan can fuse it.
    let _ = [(); 10].map(|()| {
        let [a, b, c, d] = counter;
        counter = [
            high_half(FACTORS[1], c) ^ b ^ key[0],
            FACTORS[1].wrapping_mul(c),
            high_half(FACTORS[0], a) ^ d ^ key[1],
            FACTORS[0].wrapping_mul(a),
        ];
        key = [key[0].wrapping_add(0x9e37_79b9), key[1].wrapping_add(0xbb67_ae85)];
    });
    counter
}

/// Random words as multiples of 2⁻²⁴, from 0 up to but not including 1.
#[function]
#[must_use]
pub fn philox_uniform(bits: [u32; 4]) -> [f32; 4] {
    bits.map(|word| (word >> 8) as f32 * (1.0 / 16_777_216.0))
}

/// Random words as standard normal numbers, by the Box–Muller transform.
#[function]
#[must_use]
pub fn philox_normal(bits: [u32; 4]) -> [f32; 4] {
    let uniform = philox_uniform(bits);
    let [[a, b], [c, d]] = [0, 2].map(|at: usize| {
        let above_zero = (bits[at] as f32 + 0.5) * (1.0 / 4_294_967_296.0);
        // Near 1, a device's logarithm may have the wrong sign.
        let radius = (-2.0 * above_zero.ln()).max(0.0).sqrt();
        // Sines are accurate only from -π to π.
        let angle = (uniform[at + 1] - 0.5) * std::f32::consts::TAU;
        [radius * angle.cos(), radius * angle.sin()]
    });
    [a, b, c, d]
}
