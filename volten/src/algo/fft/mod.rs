//! Fast Fourier transforms.

mod butterfly;
mod number;
mod pass;
mod roots;
mod split;
mod steps;
mod tile;
mod transform;

pub use number::{Complex, FftElement};
pub use transform::Fft;

use self::steps::{Steps, unchanged};
use super::check::{checked_len, wrong_size};
use crate::algo_support::{Length, here};
use crate::rust::{Closure, Elements};
use crate::{Buffer, Element, Recorder, Result};

/// The Fourier transform of `input`, or of each item in a batch, as an [`Fft`] describes it. The result has
/// the shape of the input, except that a real transform has shorter rows on its complex side.
///
/// `input` can be [`mapped`](super::mapped), so that a window or a product costs no pass of its own.
///
/// For n elements in a transform, the root mean square of the error is at most (2 + log₂ n) ε times that of the
/// result, where ε is the type's `EPSILON`. A length with a prime factor over 31 can have twice that.
///
/// ```
/// use volten::algo::{Fft, fft};
///
/// let gpu = volten::Gpu::new()?;
/// let x = gpu.upload(&[1.0, 2.0, 3.0, 4.0f32])?;
/// let spectrum: volten::Buffer<[f32; 2]> = fft(&gpu, &x, Fft::real_forward(4))?;
/// assert_eq!(spectrum.read()?, [[10.0, 0.0], [-2.0, 2.0], [-2.0, 0.0]]);
/// assert_eq!(fft(&gpu, &spectrum, Fft::real_inverse(4))?.read()?, [1.0, 2.0, 3.0, 4.0]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If the size or the input is empty, the input is `Counted` or is not a batch of that size, it is
/// over a [limit](super#limits), it has `f64`s and the device lacks those, or memory runs out.
#[track_caller]
pub fn fft<X: FftElement, Y: FftElement<Real = X::Real>, R: Recorder>(
    r: &R,
    input: impl Elements<R, Item = X>,
    transform: Fft<X, Y>,
) -> Result<Buffer<Y, R>> {
    here(|| run((r, "fft"), &input, transform, &unchanged()))
}

/// As [`fft`](fft()), but calls `finish` on each output element and its `[column, row, plane]`, and returns
/// the results of that. The transform's own output never reaches memory.
///
/// ```
/// use volten::algo::{Fft, fft_map};
///
/// let gpu = volten::Gpu::new()?;
/// let x = gpu.upload(&[[1.0f32, 0.0], [2.0, 1.0]])?;
/// let power = fft_map(&gpu, &x, Fft::forward(2), volten::closure!(|[re, im], _| re * re + im * im))?;
/// assert_eq!(power.read()?, [10.0, 2.0]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If the size or the input is empty, the input is `Counted` or is not a batch of that size, it is
/// over a [limit](super#limits), the device lacks a type, or memory runs out.
#[track_caller]
pub fn fft_map<'a, X: FftElement, Y: FftElement<Real = X::Real>, U: Element, R: Recorder>(
    r: &R,
    input: impl Elements<R, Item = X>,
    transform: Fft<X, Y>,
    finish: impl Closure<'a, (Y, [usize; 3]), U, R>,
) -> Result<Buffer<U, R>> {
    here(|| run((r, "fft_map"), &input, transform, &finish))
}

fn run<'a, X: FftElement, Y: FftElement<Real = X::Real>, U: Element, R: Recorder>(
    (r, operation): (&R, &'static str),
    input: &impl Elements<R, Item = X>,
    transform: Fft<X, Y>,
    finish: &impl Closure<'a, (Y, [usize; 3]), U, R>,
) -> Result<Buffer<U, R>> {
    let length = Length::of(r, [operation, "input"], input)?;
    if length.count().is_some() {
        return Err(wrong_size(
            operation,
            "input",
            "the host must know its length, and it is `Counted`".into(),
        ));
    }
    let (axes, shape) = transform.axes(operation, length.shape())?;
    checked_len::<U>(r, operation, "the result", shape.count())?;
    let mut steps = Steps::<X::Real, R>::new(r, operation);
    axes.into_iter().try_for_each(|lines| steps.add(lines, transform.is_inverse))?;
    steps.run::<X, Y, U>(input, finish, shape)
}
