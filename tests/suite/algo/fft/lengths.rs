//! Every radix, every kind of pass, and seeded sizes.

use volten::algo::{Fft, fft};
use volten::{DeviceKind, Feature, Result};
use volten_tests::gpu;

use super::{check_complex, check_real};

#[test]
fn every_radix_is_right() -> Result<()> {
    let gpu = gpu();
    (1..=17)
        .chain([19, 23, 29, 31])
        .try_for_each(|len| check_complex::<f32>(&gpu, [len, 1, 1], 301))
}

#[test]
fn lines_of_several_stages_are_right() -> Result<()> {
    let gpu = gpu();
    [32, 100, 243, 1000, 1024, 31 * 17, 1792]
        .into_iter()
        .try_for_each(|len| check_complex::<f32>(&gpu, [len, 1, 1], 11))
}

#[test]
fn lines_of_several_passes_are_right() -> Result<()> {
    let gpu = gpu();
    let sizes = [[8192, 1, 1], [30_030, 1, 1], [3, 9000, 1], [20, 5000, 1]];
    sizes.into_iter().try_for_each(|size| check_complex::<f32>(&gpu, size, 2))?;
    // Three passes.
    let len = if gpu.device().kind == DeviceKind::Software { 1 << 20 } else { 5 << 20 };
    check_complex::<f32>(&gpu, [len, 1, 1], 1)
}

#[test]
fn large_primes_are_right() -> Result<()> {
    let gpu = gpu();
    // The squares of the last one's indices need more than 32 bits.
    let sizes = [[37, 1, 1], [1009, 1, 1], [5, 2 * 41, 1], [2, 43, 1], [70_001, 1, 1]];
    sizes.into_iter().try_for_each(|size| check_complex::<f32>(&gpu, size, 3))
}

#[test]
fn planes_and_volumes_are_right() -> Result<()> {
    let gpu = gpu();
    let sizes = [[64, 64, 1], [2, 48, 1], [1, 10, 9], [24, 3, 50], [16, 16, 16]];
    sizes.into_iter().try_for_each(|size| check_complex::<f32>(&gpu, size, 3))
}

#[test]
fn real_numbers_are_right() -> Result<()> {
    let gpu = gpu();
    let sizes = [
        [1, 1, 1],
        [2, 1, 1],
        [1, 6, 1],
        [15, 1, 1],
        [256, 1, 1],
        [43, 1, 1],
        [10_000, 1, 1],
        [30, 8, 1],
        [7, 4, 5],
    ];
    sizes.into_iter().try_for_each(|size| check_real::<f32>(&gpu, size, 3))
}

#[test]
fn doubles_are_right() -> Result<()> {
    let gpu = gpu();
    if gpu.supports(&[Feature::F64]) {
        for size in [[1024, 1, 1], [9000, 1, 1], [101, 1, 1], [15, 13, 14]] {
            check_complex::<f64>(&gpu, size, 2)?;
        }
        check_real::<f64>(&gpu, [50, 6, 1], 2)?;
    }
    Ok(())
}

#[test]
fn seeded_sizes_are_right() -> Result<()> {
    let (gpu, mut rng) = (gpu(), fastrand::Rng::with_seed(16));
    for _ in 0..if gpu.device().kind == DeviceKind::Software { 3 } else { 20 } {
        let axes = rng.usize(1..=3);
        let size = [0, 1, 2].map(|axis| {
            if axis < axes { (rng.f64() * 15.0 / axes as f64).exp2() as usize } else { 1 }
        });
        let check = if rng.bool() { check_complex::<f32> } else { check_real::<f32> };
        check(&gpu, size, rng.usize(1..6))?;
    }
    Ok(())
}

#[test]
fn a_prime_length_overflows_no_sooner_than_its_result() -> Result<()> {
    let gpu = gpu();
    for (len, value) in [(37, 1e36f32), (1009, 1e35), (70_001, 1e33)] {
        let found =
            fft(&*gpu, &gpu.upload(&vec![[value, 0.0]; len])?, Fft::forward(len))?.read()?;
        let sum = value * len as f32;
        assert!((found[0][0] / sum - 1.0).abs() < 1e-5, "{:?} for {sum}", found[0]);
        assert!(found.as_flattened()[1..].iter().all(|it| it.abs() < 1e-5 * sum), "{len}");
    }
    Ok(())
}

#[test]
fn a_real_inverse_ignores_the_imaginary_parts_that_must_be_zero() -> Result<()> {
    let gpu = gpu();
    for len in [32, 37, 74] {
        let mut spectrum = vec![[1.0f32, 0.0]; len / 2 + 1];
        spectrum[0][1] = 1e8;
        spectrum[len / 2][1] = if len % 2 == 0 { f32::NAN } else { 0.0 };
        let found = fft(&*gpu, &gpu.upload(&spectrum)?, Fft::real_inverse(len))?.read()?;
        let is_right = |(at, it): (usize, &f32)| (it - f32::from(at == 0)).abs() < 1e-5;
        assert!(found.iter().enumerate().all(is_right), "{found:?}");
    }
    Ok(())
}
