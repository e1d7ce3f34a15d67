//! Fourier transforms, against rustfft in `f64`.

mod functions;
mod lengths;
mod mistakes;

use rustfft::FftPlanner;
use rustfft::num_complex::Complex64;
use volten::algo::{Axis, Complex, Fft, FftElement, fft};
use volten::{Gpu, Result};

/// `f32` or `f64`.
trait Real: FftElement<Real = Self> + Into<f64> {
    const EPSILON: f64;

    fn of(value: f64) -> Self;
}

impl Real for f32 {
    const EPSILON: f64 = f32::EPSILON as f64;

    fn of(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    const EPSILON: f64 = f64::EPSILON;

    fn of(value: f64) -> Self {
        value
    }
}

/// Seeded numbers that a `T` holds exactly.
fn noise<T: Real>(len: usize) -> Vec<Complex64> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    let mut next = || T::of(rng.f64() * 2.0 - 1.0).into();
    (0..len).map(|_| Complex64::new(next(), next())).collect()
}

fn narrow<T: Real>(values: &[Complex64]) -> Vec<[T; 2]> {
    values.iter().map(|it| [T::of(it.re), T::of(it.im)]).collect()
}

fn widen<T: Real>(values: Vec<[T; 2]>) -> Vec<Complex64> {
    values.into_iter().map(|[re, im]| Complex64::new(re.into(), im.into())).collect()
}

/// Transforms each block of `size` along these axes.
fn reference(
    mut values: Vec<Complex64>,
    size: [usize; 3],
    axes: &[usize],
    is_inverse: bool,
) -> Vec<Complex64> {
    let mut planner = FftPlanner::new();
    for &axis in axes {
        let (len, inner) = (size[axis], size[..axis].iter().product::<usize>());
        let transform =
            if is_inverse { planner.plan_fft_inverse(len) } else { planner.plan_fft_forward(len) };
        for (plane, column) in (0..values.len() / len).map(|line| (line / inner, line % inner)) {
            let places = (0..len).map(|at| (plane * len + at) * inner + column);
            let mut line: Vec<_> = places.clone().map(|at| values[at]).collect();
            transform.process(&mut line);
            let divisor = if is_inverse { len as f64 } else { 1.0 };
            places.zip(line).for_each(|(at, value)| values[at] = value / divisor);
        }
    }
    values
}

/// Holds each block of `found` to the stated bound for a transform of `size`.
#[track_caller]
fn assert_close<T: Real>(
    found: &[Complex64],
    expected: &[Complex64],
    size: [usize; 3],
    what: &str,
) {
    assert_eq!(found.len(), expected.len(), "{what} of {size:?}");
    let is_smooth = |len: usize| (2..32).fold(len, |rest, it| rest / power_in(rest, it)) == 1;
    let len = size.iter().product::<usize>();
    let bound = (2.0 + (len as f64).log2())
        * T::EPSILON
        * if size.into_iter().all(is_smooth) { 1.0 } else { 2.0 };
    for (index, (found, expected)) in found.chunks(len).zip(expected.chunks(len)).enumerate() {
        let error: f64 = found.iter().zip(expected).map(|(a, b)| (a - b).norm_sqr()).sum();
        let error = (error / expected.iter().map(|it| it.norm_sqr()).sum::<f64>()).sqrt();
        assert!(error <= bound, "{what} {index} of {size:?} is off by {error:e}, over {bound:e}");
    }
}

/// The greatest power of `factor` that divides `len`.
fn power_in(len: usize, factor: usize) -> usize {
    std::iter::successors(Some(1), |it| Some(it * factor))
        .take_while(|&it| len.is_multiple_of(it))
        .last()
        .unwrap()
}

/// Both directions, on a batch.
fn check_complex<T: Real>(gpu: &Gpu, size: [usize; 3], batch: usize) -> Result<()>
where
    [T; 2]: Complex<Real = T>,
{
    let values = noise::<T>(size.iter().product::<usize>() * batch);
    let input = gpu.upload(&narrow::<T>(&values))?;
    for (transform, is_inverse) in [(Fft::forward(size), false), (Fft::inverse(size), true)] {
        let expected = reference(values.clone(), size, &[0, 1, 2], is_inverse);
        assert_close::<T>(
            &widen(fft(gpu, &input, transform)?.read()?),
            &expected,
            size,
            "the transform",
        );
    }
    Ok(())
}

/// From real numbers, and back from their half of a spectrum.
fn check_real<T: Real>(gpu: &Gpu, size: [usize; 3], batch: usize) -> Result<()>
where
    [T; 2]: Complex<Real = T>,
{
    let ([x, y, z], half) = (size, size[0] / 2 + 1);
    let values: Vec<_> =
        noise::<T>(x * y * z * batch).into_iter().map(|it| Complex64::from(it.re)).collect();
    let whole = reference(values.clone(), size, &[0, 1, 2], false);
    let expected: Vec<_> = whole.chunks(x).flat_map(|row| &row[..half]).copied().collect();
    let input = gpu.upload(&Vec::from_iter(values.iter().map(|it| T::of(it.re))))?;
    let spectrum =
        fft(gpu, &input.with_shape([x, y, z * batch])?, Fft::<T, [T; 2]>::real_forward(size))?;
    assert_eq!(spectrum.shape().dims(), [half, y, z * batch]);
    assert_close::<T>(&widen(spectrum.read()?), &expected, size, "the real transform");

    let spectrum = gpu.upload(&narrow::<T>(&expected))?;
    let found = fft(gpu, &spectrum, Fft::<[T; 2], T>::real_inverse(size))?.read()?;
    let found: Vec<_> = found.into_iter().map(|it| Complex64::from(it.into())).collect();
    assert_close::<T>(&found, &values, size, "the real inverse");
    Ok(())
}

#[test]
fn one_axis_of_a_shape_is_transformed_alone() -> Result<()> {
    let (gpu, size) = (volten_tests::gpu(), [6, 20, 7]);
    let values = noise::<f32>(6 * 20 * 7);
    let input = gpu.upload(&narrow::<f32>(&values))?.with_shape(size)?;
    for (index, axis) in [Axis::X, Axis::Y, Axis::Z].into_iter().enumerate() {
        let found = fft(&*gpu, &input, Fft::forward(size).along(axis))?;
        assert_eq!(found.shape(), input.shape());
        assert_close::<f32>(
            &widen(found.read()?),
            &reference(values.clone(), size, &[index], false),
            size,
            "an axis",
        );
    }
    Ok(())
}
