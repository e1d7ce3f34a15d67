//! Matrix products.

mod choice;
mod device;
#[cfg(feature = "rust")]
mod epilogue;
mod factor;
mod kernels;
mod method;
mod model;
mod product;
mod run;
mod tune;
mod view;

#[cfg(feature = "rust")]
pub use epilogue::{gemm_map, gemm_update};
pub use factor::{Factor, GemmFactor};
pub use tune::tune_gemm;
pub use view::MatrixView;

use self::product::Factors;
use self::view::Layout;
use crate::algo_support::here;
use crate::{Buffer, Element, Recorder, Result, Slice};

/// Which factors of a product are stored transposed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transposed {
    /// A B.
    #[default]
    Neither,
    /// Aᵀ B.
    A,
    /// A Bᵀ.
    B,
    /// Aᵀ Bᵀ.
    Both,
}

/// The product of two matrices, or of each pair in a batch. It is summed in `f32`.
///
/// Matrices are row-major, so a shape is `[columns, rows, batch]`: `[K, M]` times `[N, K]` returns
/// `[N, M]`. A single matrix on either side is broadcast over the other's batch.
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
/// If the shapes do not fit each other, a factor or the result is over the device's storage range, or
/// memory runs out.
#[track_caller]
pub fn matmul_transposed<'a, T: Factor, R: Recorder>(
    r: &R,
    a: impl Into<Slice<'a, T, R>>,
    b: impl Into<Slice<'a, T, R>>,
    transposed: Transposed,
) -> Result<Buffer<f32, R>> {
    let view = |slice: Slice<'a, T, R>, which| match MatrixView::from(slice) {
        view if [which, Transposed::Both].contains(&transposed) => view.transposed(),
        view => view,
    };
    let (a, b) = (view(a.into(), Transposed::A), view(b.into(), Transposed::B));
    here(|| sums(r, Factors::of((r, "matmul"), a, b)?))
}

/// As [`matmul`], for [views](MatrixView) and for any two [types](GemmFactor) that have the same sum type. A
/// narrow type is widened as it is read.
///
/// ```
/// let gpu = volten::Gpu::new()?;
/// let a = gpu.upload(&[100i8, -100, 1, 2])?.with_shape([2, 2])?;
/// assert_eq!(volten::algo::gemm(&gpu, &a, &a)?.read()?, [9900i32, -10200, 102, -96]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If the shapes do not fit each other, a factor or the result is over the device's storage range, the device
/// lacks `f64` and the factors have it, or memory runs out.
#[track_caller]
pub fn gemm<'a, A: GemmFactor, B: GemmFactor<Sum = A::Sum>, R: Recorder>(
    r: &R,
    a: impl Into<MatrixView<Slice<'a, A, R>>>,
    b: impl Into<MatrixView<Slice<'a, B, R>>>,
) -> Result<Buffer<A::Sum, R>> {
    here(|| sums(r, Factors::of((r, "gemm"), a.into(), b.into())?))
}

fn sums<S: Element, R: Recorder>(r: &R, factors: Factors<'_, R>) -> Result<Buffer<S, R>> {
    let shape = factors.shape();
    let Some(product) = factors.into_product(Layout::packed(shape)) else {
        return r.zeros(shape.count())?.with_shape(shape);
    };
    // SAFETY: a product writes all of it.
    let mut result = unsafe { r.uninit::<S>(shape.count()) }?.with_shape(shape)?;
    run::multiply::<S, R>(r, &product, &mut |kernel, args| {
        r.run(kernel, args.set("c", &mut result))
    })?;
    Ok(result)
}
