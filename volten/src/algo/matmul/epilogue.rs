//! Products with the user's function in place of their stores.

use super::super::check::{within_range, wrong_size};
use super::factor::GemmFactor;
use super::product::Factors;
use super::run::multiply;
use super::view::{Layout, MatrixView};
use crate::algo_support::here;
use crate::rust::support::{Argument, Call, Value};
use crate::rust::{Closure, Thread};
use crate::{Buffer, Element, Recorder, Result, Shape, Slice, SliceMut};

/// As [`gemm`](super::gemm), but calls `finish` on each sum and its `[column, row, matrix]`, and returns the
/// results of that. The sums never reach memory, so a bias, an activation or a cast costs next to nothing.
///
/// ```
/// use volten::{algo, closure};
///
/// let gpu = volten::Gpu::new()?;
/// let x = gpu.upload(&[1.0, 2.0f32])?;
/// let weights = gpu.upload(&[1.0, -1.0, 3.0, -3.0f32])?.with_shape([2, 2])?;
/// let bias = gpu.upload(&[0.5, 0.5f32])?;
/// let y = algo::gemm_map(&gpu, &x, &weights, closure!(|sum, [column, ..]| (sum + bias[column]).max(0.0)))?;
/// assert_eq!(y.read()?, [7.5, 0.0]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If the shapes do not fit each other, a factor, the sums or the result is over the device's storage range,
/// the device lacks a type, or memory runs out.
#[track_caller]
pub fn gemm_map<'a, A: GemmFactor, B: GemmFactor<Sum = A::Sum>, U: Element, R: Recorder>(
    r: &R,
    a: impl Into<MatrixView<Slice<'a, A, R>>>,
    b: impl Into<MatrixView<Slice<'a, B, R>>>,
    finish: impl Closure<'a, (A::Sum, [usize; 3]), U, R>,
) -> Result<Buffer<U, R>> {
    here(|| {
        let factors = Factors::of((r, "gemm_map"), a.into(), b.into())?;
        let shape = factors.shape();
        within_range::<U>(r, "gemm_map", "the result", shape.count())?;
        let Some(product) = factors.into_product(Layout::packed(shape)) else {
            return map_sums::call(r, shape, &finish, &r.zeros(shape.count())?.with_shape(shape)?);
        };
        // SAFETY: the function has a result for each sum.
        let mut result = unsafe { r.uninit::<U>(shape.count()) }?.with_shape(shape)?;
        multiply::<A::Sum, R>(r, &product, &mut |kernel, args| {
            let (result, compiled) =
                (&mut result, map_sums::<A::Sum, U>::compiled_for_device(&finish)?);
            let call = with_threads(Call::new(compiled), &shape).closure(&finish);
            call.run_after::<A::Sum>(r, (kernel, args), ("c", shape), |call| call.items(&result))
        })?;
        Ok(result)
    })
}

/// Calls `update` on each element of `c`, with its sum of [`gemm`](super::gemm) and its `[column, row, matrix]`. That
/// accumulates a product, or writes it to part of a buffer. The sums never reach memory.
///
/// ```
/// use volten::algo::{MatrixView, gemm_update};
///
/// let gpu = volten::Gpu::new()?;
/// let a = gpu.upload(&[1.0, 2.0f32])?.with_shape([1, 2])?;
/// let mut c = gpu.upload(&[10.0f32; 6])?.with_shape([3, 2])?;
/// let (b, part) = (MatrixView::from(&a).transposed(), MatrixView::from(&mut c).columns(1..));
/// gemm_update(&gpu, &a, b, part, volten::closure!(|c, sum, _| *c += sum))?;
/// assert_eq!(c.read()?, [10.0, 11.0, 12.0, 10.0, 12.0, 14.0]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If the shapes do not fit each other, the rows or the matrices of `c` overlap or interleave, a buffer is
/// over the device's storage range, the device lacks a type, or memory runs out.
#[track_caller]
pub fn gemm_update<'a, A: GemmFactor, B: GemmFactor<Sum = A::Sum>, U: Element, R: Recorder>(
    r: &R,
    a: impl Into<MatrixView<Slice<'a, A, R>>>,
    b: impl Into<MatrixView<Slice<'a, B, R>>>,
    c: impl Into<MatrixView<SliceMut<'a, U, R>>>,
    update: impl Closure<'a, (&'static mut U, A::Sum, [usize; 3]), (), R>,
) -> Result<()> {
    here(|| {
        let (factors, MatrixView { mut elements, layout }) =
            (Factors::of((r, "gemm_update"), a.into(), b.into())?, c.into());
        check_result(layout, factors.shape())?;
        if layout.dims.contains(&0) {
            return Ok(());
        }
        within_range::<U>(r, "gemm_update", "c", layout.len)?;
        within_range::<A::Sum>(r, "gemm_update", "a sum for each element of c", layout.len)?;
        let (shape, places) = (Shape::from(layout.len), places_in(layout));
        let has_gaps = Shape::from(layout.dims).count() < layout.len;
        let mut c = elements.as_mut_slice().with_shape(shape)?;
        let Some(product) = factors.into_product(layout) else {
            return update_sums::run(r, shape, has_gaps, &update, places, c, &r.zeros(layout.len)?);
        };
        multiply::<A::Sum, R>(r, &product, &mut |kernel, args| {
            let (c, compiled) =
                (&mut c, update_sums::<A::Sum, U>::compiled_for_device(has_gaps, &update)?);
            let mut call = with_threads(Call::new(compiled), &shape).closure(&update);
            Argument::<Value<Places>, R>::pass(&places, &mut call);
            call.items(&c).run_after::<A::Sum>(r, (kernel, args), ("c", shape), |call| call)
        })
    })
}

fn with_threads<'a, R: Recorder>(mut call: Call<'a, R>, threads: &'a Shape) -> Call<'a, R> {
    Argument::<Value<Thread>, R>::pass(threads, &mut call);
    call
}

fn check_result(layout: Layout, expected: Shape) -> Result<()> {
    let (found, expected) = (layout.dims, expected.dims());
    let overlaps =
        |(index, axis)| layout.strides[axis] <= layout.reach(layout.nesting().skip(index + 1));
    let reason = if found != expected {
        format!("expected the product's [columns, rows, batch], {expected:?}, and got {found:?}")
    } else if !found.contains(&0) && layout.nesting().enumerate().any(overlaps) {
        "its rows or its matrices overlap or interleave; give it longer strides".into()
    } else {
        return Ok(());
    };
    Err(wrong_size("gemm_update", "c", reason))
}

/// What maps an element's index to its coordinates in a view. The rows hold the three strides, longest
/// first; the axis of each; the view's shape; and its start.
type Places = [[u32; 3]; 4];

fn places_in(layout: Layout) -> Places {
    let (mut strides, mut axes) = ([u32::MAX; 3], [3; 3]);
    for (rank, axis) in layout.nesting().enumerate() {
        (strides[rank], axes[rank]) = (layout.strides[axis] as u32, axis as u32);
    }
    [strides, axes, layout.dims.map(|it| it as u32), [layout.start as u32, 0, 0]]
}

#[crate::kernel]
fn map_sums<S: Element, U: Element>(
    thread: Thread,
    finish: impl Fn(S, [usize; 3]) -> U,
    #[each] sum: S,
) -> U {
    finish(sum, thread.id())
}

#[crate::kernel]
fn update_sums<S: Element, U: Element>(
    thread: Thread,
    #[constant] has_gaps: bool,
    update: impl Fn(&mut U, S, [usize; 3]),
    places: Places,
    #[each] c: &mut U,
    #[each] sum: S,
) {
    let [strides, axes, shape, [start, ..]] = places;
    let locate = || {
        let mut rest = (thread.x() as u32).wrapping_sub(start);
        let steps = strides.map(|stride| {
            let steps = rest / stride;
            rest -= steps * stride;
            steps
        });
        let along = |axis: u32, rank: usize| if axes[rank] == axis { steps[rank] } else { 0 };
        ([0, 1, 2].map(|axis| along(axis, 0) + along(axis, 1) + along(axis, 2)), rest)
    };
    // It meets elements that have no sum only if it could not be linked into the product.
    if has_gaps {
        let ([x, y, z], rest) = locate();
        if thread.x() < start as usize
            || rest != 0
            || x >= shape[0]
            || y >= shape[1]
            || z >= shape[2]
        {
            return;
        }
    }
    update(c, sum, locate().0.map(|it| it as usize));
}
