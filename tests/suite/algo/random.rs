//! Random numbers: the built-in kernels, and the functions that users' kernels call.

use std::f64::consts::TAU;

use volten::{Error, Gpu, Kernel, Param, Plan, Shader, Vector, algo, args};
use volten_tests::gpu;

/// A counter, a key and the result, for Philox4x32-10. These are the known answers that D. E. Shaw
/// Research publishes with Random123, in `tests/kat_vectors`.
const KNOWN: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
    ([0; 4], [0; 2], [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]),
    ([u32::MAX; 4], [u32::MAX; 2], [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]),
    (
        [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344],
        [0xa409_3822, 0x299f_31d0],
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
    ),
];

const SEED: u64 = 0x0123_4567_89ab_cdef;

fn philox(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
    (0..10u32).fold(counter, |[a, b, c, d], round| {
        let (first, second) = (u64::from(c) * 0xcd9e_8d57, u64::from(a) * 0xd251_1f53);
        let low = key[0].wrapping_add(round.wrapping_mul(0x9e37_79b9));
        let high = key[1].wrapping_add(round.wrapping_mul(0xbb67_ae85));
        [
            (first >> 32) as u32 ^ b ^ low,
            first as u32,
            (second >> 32) as u32 ^ d ^ high,
            second as u32,
        ]
    })
}

fn bits(seed: u64, len: usize) -> Vec<u32> {
    let quads = (0..).flat_map(|i| philox([i, 0, 0, 0], [seed as u32, (seed >> 32) as u32]));
    quads.take(len).collect()
}

fn uniform(bits: u32) -> f32 {
    (bits >> 8) as f32 / (1 << 24) as f32
}

#[track_caller]
fn assert_normal(got: &[f32], bits: &[u32]) {
    assert_eq!(got.len(), bits.len());
    for (got, bits) in got.chunks(2).zip(bits.chunks(2)) {
        let radius = (-2.0 * ((f64::from(bits[0]) + 0.5) / 2f64.powi(32)).ln()).sqrt();
        let (sin, cos) = ((f64::from(uniform(bits[1])) - 0.5) * TAU).sin_cos();
        // Vulkan lets a sine be off by 2⁻¹¹, and a logarithm near 1 by 2⁻²¹.
        let is_near = |got: f32, want: f64| (f64::from(got) - want).abs() < 1e-3 + radius * 5e-4;
        assert!(
            is_near(got[0], radius * cos) && is_near(got[1], radius * sin),
            "{bits:?}: {got:?}"
        );
    }
}

#[test]
fn the_reference_gives_the_known_answers() {
    for (counter, key, answer) in KNOWN {
        assert_eq!(philox(counter, key), answer);
    }
}

#[test]
fn every_length_starts_the_same_sequence() {
    let gpu = gpu();
    for (seed, len) in
        [0, 1, 3, 4, 5, 511, 512, 513, 10_002].into_iter().flat_map(|n| [(0, n), (SEED, n)])
    {
        let expected = bits(seed, len);
        assert_eq!(algo::random_bits(&*gpu, seed, len).unwrap().read().unwrap(), expected);
        let floats = algo::random_uniform(&*gpu, seed, len).unwrap().read().unwrap();
        assert_eq!(floats, expected.into_iter().map(uniform).collect::<Vec<_>>());
    }
    assert_eq!(algo::random_bits(&*gpu, 1, [2, 3]).unwrap().shape().dims(), [2, 3, 1]);
}

#[test]
fn normal_numbers_have_the_normal_moments() {
    const LEN: usize = 200_000;
    let gpu = gpu();
    let numbers = algo::random_normal(&*gpu, SEED, LEN).unwrap().read().unwrap();
    assert_normal(&numbers, &bits(SEED, LEN));
    // Each moment, and the variance of that power of one number.
    for (power, moment, variance) in [(1, 0.0, 1.0), (2, 1.0, 2.0), (3, 0.0, 15.0), (4, 3.0, 96.0)]
    {
        let mean = numbers.iter().map(|&x| f64::from(x).powi(power)).sum::<f64>() / LEN as f64;
        assert!((mean - moment).abs() < 4.0 * (variance / LEN as f64).sqrt(), "{power}: {mean}");
    }
}

/// Checks the functions of one language, given a way to make a value kernel that has them.
fn check_helpers(gpu: &Gpu, kernel: impl Fn(volten::KernelBuilder, &str) -> Kernel) {
    let with_counter = || Kernel::builder().each::<Vector<u32, 4>>("counter");
    let generate = with_counter().each::<Vector<u32, 2>>("key").returns::<Vector<u32, 4>>();
    let random = bits(SEED, 6000);
    let random = random.chunks(6).map(|w| ([w[0], w[1], w[2], w[3]], [w[4], w[5]]));
    let cases: Vec<_> =
        KNOWN.into_iter().chain(random.map(|(c, k)| (c, k, philox(c, k)))).collect();
    let counter = gpu.upload(&cases.iter().map(|case| Vector(case.0)).collect::<Vec<_>>()).unwrap();
    let key = gpu.upload(&cases.iter().map(|case| Vector(case.1)).collect::<Vec<_>>()).unwrap();
    let generate = kernel(generate, "return philox(counter, key);");
    let words = gpu.call::<Vector<u32, 4>>(&generate, args! { counter: &counter, key: &key });
    let expected: Vec<_> = cases.iter().map(|case| Vector(case.2)).collect();
    assert_eq!(words.unwrap().read().unwrap(), expected);

    // These counters include the least and the greatest words.
    let words: Vec<u32> = cases.iter().flat_map(|case| case.0).collect();
    let floats = |body| {
        let convert = kernel(with_counter().returns::<Vector<f32, 4>>(), body);
        let quads = gpu.call::<Vector<f32, 4>>(&convert, args! { counter: &counter }).unwrap();
        quads.cast::<f32>().read().unwrap()
    };
    let expected: Vec<_> = words.iter().copied().map(uniform).collect();
    assert_eq!(floats("return philox_uniform(counter);"), expected);
    assert_normal(&floats("return philox_normal(counter);"), &words);
}

#[test]
fn a_wgsl_kernel_gets_the_known_answers() {
    check_helpers(&gpu(), |builder, body| {
        builder.helper("philox", algo::PHILOX_WGSL).wgsl(body).unwrap()
    });
}

#[test]
fn a_glsl_kernel_gets_the_known_answers() {
    check_helpers(&gpu(), |builder, body| {
        builder.helper("philox", algo::PHILOX_GLSL).glsl(body).unwrap()
    });
}

#[test]
fn a_complete_shader_includes_the_generator() {
    let gpu = gpu();
    let source = "#include \"philox\"
        @group(0) @binding(0) var<storage, read_write> words: vec4u;
        @compute @workgroup_size(1) fn main() { words = philox(vec4u(), vec2u()); }";
    let kernel = Shader::wgsl(source).include("philox", algo::PHILOX_WGSL).compile().unwrap();
    let mut words = gpu.zeros::<[u32; 4]>(1).unwrap();
    gpu.run(&kernel, args! { words: &mut words }.threads(1)).unwrap();
    assert_eq!(words.read().unwrap(), [KNOWN[0].2]);
}

#[test]
fn a_plan_takes_a_new_seed_on_each_run() {
    let gpu = gpu();
    let mut job = Plan::new(|p, seed: Param<u64>| algo::random_bits(p, &seed, 9)).job(&gpu);
    for seed in [SEED, 1, SEED] {
        assert_eq!(job.run(seed).unwrap().read().unwrap(), bits(seed, 9));
    }
}

#[test]
fn a_seed_on_the_device_must_be_one_number() {
    let gpu = gpu();
    let seeds = gpu.upload(&[1, SEED]).unwrap();
    let words = algo::random_bits(&*gpu, seeds.slice(1..), 5).unwrap();
    assert_eq!(words.read().unwrap(), bits(SEED, 5));
    let error = algo::random_bits(&*gpu, &seeds, 5).unwrap_err();
    assert!(error.to_string().contains("`seed`: expected 1 element and got 2"), "{error}");
}

#[test]
fn too_many_numbers_are_an_error() {
    let error = algo::random_normal(&*gpu(), 0, [usize::MAX, 2]).unwrap_err();
    assert!(matches!(error, Error::Limit { .. }), "{error}");
}
