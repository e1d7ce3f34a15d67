//! The user's functions on load and on store, num-complex's types, plans and watchdogs.

use rustfft::num_complex::{Complex32, Complex64};
use volten::algo::{Fft, fft, fft_map, mapped};
use volten::{Buffer, Handle, Plan, Recorder, Result, closure};
use volten_tests::{gpu, gpu_with};

use super::{assert_close, check_complex, noise};

const SIZE: [usize; 2] = [12, 5];

/// The cyclic convolution of two pictures.
fn convolve<R: Recorder>(r: &R, a: &Buffer<f32, R>, b: &Buffer<f32, R>) -> Result<Buffer<f32, R>> {
    let filter: Buffer<Complex32, R> = fft(r, b, Fft::real_forward(SIZE))?;
    let times =
        closure!(|z: Complex32, [x, y, _]: [usize; 3]| z * filter[y * (SIZE[0] / 2 + 1) + x]);
    fft(r, &fft_map(r, a, Fft::real_forward(SIZE), times)?, Fft::real_inverse(SIZE))
}

#[test]
fn a_convolution_is_the_same_eagerly_and_in_a_plan() -> Result<()> {
    let (gpu, [width, height]) = (gpu(), SIZE);
    let mut job = Plan::new(|p, (a, b): (Handle<f32>, Handle<f32>)| convolve(p, &a, &b)).job(&gpu);
    for seed in 0..2 {
        let values = &noise::<f32>(width * height + seed)[..width * height];
        let (a, b): (Vec<_>, Vec<_>) = values.iter().map(|it| (it.re as f32, it.im as f32)).unzip();
        let term = |to: usize, from: usize| {
            let [x, y] = [
                (to + width - from % width) % width,
                (to / width + height - from / width) % height,
            ];
            f64::from(a[from]) * f64::from(b[y * width + x])
        };
        let sum = |to| Complex64::from((0..a.len()).map(|from| term(to, from)).sum::<f64>());
        let inputs = (gpu.upload(&a)?.with_shape(SIZE)?, gpu.upload(&b)?.with_shape(SIZE)?);
        let eager = convolve(&*gpu, &inputs.0, &inputs.1)?.read()?;
        assert_eq!(job.run(&inputs)?.read()?, eager);
        let found: Vec<_> = eager.iter().map(|&it| Complex64::from(f64::from(it))).collect();
        assert_close::<f32>(
            &found,
            &Vec::from_iter((0..a.len()).map(sum)),
            [width, height, 1],
            "a convolution",
        );
    }
    Ok(())
}

#[test]
fn functions_run_in_the_transforms_own_dispatch() -> Result<()> {
    let (gpu, len) = (gpu(), 48);
    let (cycles, gain) = (gpu.upload(&[3u32, 7])?, 2.0);
    let wave = closure!(|at: u32| {
        let turns = (at % 48 * cycles[at as usize / 48] % 48) as f32 / 48.0;
        Complex32::from_polar(gain, (turns - 0.5) * std::f32::consts::TAU)
    });
    let before = gpu.stats().dispatches;
    let peak =
        closure!(|z: Complex32, [x, ..]: [usize; 3]| if z.norm() > 48.0 { x as u32 } else { 0 });
    let found = fft_map(&*gpu, mapped(0..2 * len as u32, wave), Fft::forward(len), peak)?;
    assert_eq!(gpu.stats().dispatches - before, 1);
    assert_eq!(Vec::from_iter(found.read()?.into_iter().filter(|&it| it != 0)), [3, 48 + 7]);
    Ok(())
}

#[test]
fn complex_numbers_have_their_arithmetic_in_kernels() -> Result<()> {
    #[volten::kernel]
    fn all(#[each] a: Complex32, #[each] b: Complex32) -> [Complex32; 8] {
        let mut changed = a;
        changed *= b;
        changed /= Complex32 { im: 2.0, re: 1.0 };
        changed -= -b * 3.0;
        let (radius, angle) = b.to_polar();
        let polar = Complex32::new(radius, angle + a.norm_sqr());
        [
            a + b,
            a * b,
            a / b,
            changed,
            a.conj().inv(),
            (a + 1.5).exp(),
            polar,
            2.0 * Complex32::i() - 1.0,
        ]
    }
    let (gpu, [a, b]) = (gpu(), [Complex32::new(0.5, -1.25), Complex32::new(-2.0, 0.75)]);
    let found = all::call(&*gpu, &gpu.upload(&[a])?, &gpu.upload(&[b])?)?.read()?[0];
    for (found, expected) in found.into_iter().zip(all(a, b)) {
        assert!((found - expected).norm() <= 2e-3 * expected.norm(), "{found} for {expected}");
    }
    Ok(())
}

#[test]
fn a_long_transform_is_split() -> Result<()> {
    let gpu = gpu_with(|builder| builder.max_submission_work(1 << 20));
    check_complex::<f32>(&gpu, [64, 1, 1], 1000)?;
    assert!(gpu.stats().dispatches >= 2 * 8, "{} dispatches", gpu.stats().dispatches);
    Ok(())
}
