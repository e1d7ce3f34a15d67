//! Matrix products.
//!
//! A product whose sums are long is split along K. Its parts go to scratch memory and are added in a
//! fixed order, so a result depends on the device and the shapes, and never on timing.

#[cfg(feature = "half-2")]
mod cooperative;
mod factor;
mod method;
mod sizes;

pub use factor::Factor;
pub use sizes::Transposed;

use self::method::Method;
use self::sizes::Sizes;
use super::built_in::built_in;
use super::check::within_range;
use super::grid::{THREADS, rows_of};
use super::location::here;
use super::words::Words;
use crate::{Buffer, Recorder, Result, Slice, SliceMut, args};

/// The product of two matrices, or of each pair in a batch. It is summed in `f32`.
///
/// Matrices lie row by row, so a shape is `[columns, rows, batch]`: `[K, M]` times `[N, K]` gives
/// `[N, M]`. A single matrix on either side serves the whole batch of the other.
///
/// ```
/// let gpu = volten::Gpu::new()?;
/// let a = gpu.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0f32])?.with_shape([3, 2])?;
/// let column = gpu.upload(&[100.0, 10.0, 1.0])?.with_shape([1, 3])?;
/// assert_eq!(volten::algo::matmul(&gpu, &a, &column)?.read()?, [123.0, 456.0]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If the shapes do not fit each other, a factor or the result is over the device's storage range,
/// or memory runs out.
#[track_caller]
pub fn matmul<'a, T: Factor, R: Recorder>(
    r: &R,
    a: impl Into<Slice<'a, T, R>>,
    b: impl Into<Slice<'a, T, R>>,
) -> Result<Buffer<f32, R>> {
    here(|| matmul_transposed(r, a, b, Transposed::Neither))
}

/// As [`matmul`], reading one factor or both as its transpose. That takes no copy.
///
/// ```
/// use volten::algo::{Transposed, matmul_transposed};
///
/// let gpu = volten::Gpu::new()?;
/// let rows = gpu.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0f32])?.with_shape([3, 2])?;
/// let dots = matmul_transposed(&gpu, &rows, &rows, Transposed::B)?;
/// assert_eq!(dots.read()?, [14.0, 32.0, 32.0, 77.0]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// As for [`matmul`].
#[track_caller]
pub fn matmul_transposed<'a, T: Factor, R: Recorder>(
    r: &R,
    a: impl Into<Slice<'a, T, R>>,
    b: impl Into<Slice<'a, T, R>>,
    transposed: Transposed,
) -> Result<Buffer<f32, R>> {
    here(|| {
        let (a, b, device) = (a.into(), b.into(), r.device());
        let sizes = Sizes::new(a.shape(), b.shape(), transposed)?;
        within_range::<T>(r, "matmul", "a", a.len())?;
        within_range::<T>(r, "matmul", "b", b.len())?;
        within_range::<f32>(r, "matmul", "a × b", sizes.len())?;
        let result = if sizes.len() == 0 || sizes.k == 0 {
            r.zeros(sizes.len())?
        } else {
            multiply(r, [Words::of(r, a)?, Words::of(r, b)?], sizes, T::choose(device, sizes))?
        };
        result.with_shape(sizes.result())
    })
}

fn multiply<R: Recorder>(
    r: &R,
    [a, b]: [Words<'_, R>; 2],
    sizes: Sizes,
    method: Method,
) -> Result<Buffer<f32, R>> {
    let (device, len) = (r.device(), sizes.len());
    let split = method.split(device, sizes);
    let run = |c: SliceMut<'_, f32, R>, first_depth: usize, parts: usize| {
        let slots = parts * sizes.batches;
        let args = args! {
            a: a.get(), b: b.get(), c: c,
            m: sizes.m as u32, n: sizes.n as u32, k: sizes.k as u32,
            batches: sizes.batches as u32, slots: slots as u32,
            first_depth: first_depth as u32, part_depth: split.depth as u32,
            a_transposed: u32::from(sizes.transposed[0]),
            b_transposed: u32::from(sizes.transposed[1]),
            a_step: u32::from(sizes.batched[0]), b_step: u32::from(sizes.batched[1]),
        };
        let depth = (sizes.k - first_depth).min(parts * split.depth);
        let args = args.work((2 * len as u64).saturating_mul(depth as u64));
        r.run((method.kernel)()?, args.groups(rows_of(device, method.groups(sizes, slots))))
    };

    // SAFETY: a product writes each of its slots whole, and so does the first addition.
    let mut result = unsafe { r.uninit::<f32>(len) }?;
    if split.depth >= sizes.k {
        run((&mut result).into(), 0, 1)?;
        return Ok(result);
    }
    // SAFETY: an addition reads only the parts that the product before it has written.
    let mut scratch = unsafe { r.uninit::<f32>(split.at_once * len) }?;
    for first_depth in (0..sizes.k).step_by(split.at_once * split.depth) {
        let parts = (sizes.k - first_depth).div_ceil(split.depth).min(split.at_once);
        run((&mut scratch).into(), first_depth, parts)?;
        let args = args! {
            parts: &scratch, c: &mut result,
            len: len as u32, count: parts as u32, resumes: u32::from(first_depth > 0),
        };
        r.run(built_in!(MATMUL_ADD)?, args.groups(rows_of(device, len.div_ceil(THREADS))))?;
    }
    Ok(result)
}
