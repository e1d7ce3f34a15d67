//! Views, and what is refused.

use volten::algo::{self, MatrixView};
use volten::{ArgumentProblem, Error, Result, closure};
use volten_tests::gpu;

#[test]
fn heads_that_lie_side_by_side_are_a_batch() -> Result<()> {
    // Two rows, each with two heads of three.
    let gpu = gpu();
    let x = gpu.upload(&Vec::from_iter((1..=12).map(|it| it as f32)))?;
    let heads = MatrixView::from(&x).strided([3, 2, 2], 6, 3)?;
    let scores = algo::gemm(&*gpu, heads, heads.transposed())?;
    assert_eq!(scores.read()?, [14.0, 50.0, 50.0, 194.0, 77.0, 167.0, 167.0, 365.0]);

    let mut mixed = gpu.zeros::<f32>(12)?;
    let place = closure!(|c: &mut f32, sum: f32, [x, y, z]: [usize; 3]| *c =
        sum * 1000.0 + (100 * z + 10 * y + x) as f32);
    let swap = gpu.upload(&[0.0, 1.0, 1.0, 0.0f32])?.with_shape([2, 2])?;
    algo::gemm_update(
        &*gpu,
        &swap,
        heads,
        MatrixView::from(&mut mixed).strided([3, 2, 2], 6, 3)?,
        place,
    )?;
    let expected = [7000, 8001, 9002, 10100, 11101, 12102, 1010, 2011, 3012, 4110, 5111, 6112];
    assert_eq!(mixed.read()?, expected.map(|it| it as f32));
    Ok(())
}

#[test]
fn a_product_of_nothing_is_zero() -> Result<()> {
    let gpu = gpu();
    let (a, mut c) =
        (gpu.zeros::<f32>(6)?.with_shape([3, 2])?, gpu.upload(&[1.0f32; 6])?.with_shape([3, 2])?);
    let none = MatrixView::from(&a).columns(3..);
    assert_eq!(algo::gemm(&*gpu, none, none.transposed())?.read()?, [0.0; 4]);
    let marked = algo::gemm_map(
        &*gpu,
        none,
        none.transposed(),
        closure!(|sum, [x, y, _]| sum + (10 * y + x) as f32),
    )?;
    assert_eq!(marked.read()?, [0.0, 1.0, 10.0, 11.0]);
    algo::gemm_update(
        &*gpu,
        none,
        none.transposed(),
        MatrixView::from(&mut c).columns(1..),
        closure!(|c, sum, _| *c = sum),
    )?;
    assert_eq!(c.read()?, [1.0, 0.0, 0.0, 1.0, 0.0, 0.0]);
    let no_rows = MatrixView::from(&a).rows(..0);
    assert_eq!(
        algo::gemm(&*gpu, no_rows, MatrixView::from(&a).transposed())?.shape().dims(),
        [2, 0, 1]
    );
    Ok(())
}

#[test]
fn views_that_do_not_fit_are_errors_that_name_the_call() -> Result<()> {
    let gpu = gpu();
    let (a, mut c) = (gpu.zeros::<f32>(6)?.with_shape([3, 2])?, gpu.zeros::<f32>(6)?);
    let (view, add) =
        (MatrixView::from(&a), closure!(|c: &mut f32, sum: f32, _: [usize; 3]| *c += sum));
    let mut other = gpu.zeros::<f32>(6)?;
    let overlapping = MatrixView::from(&mut other).strided([2, 2], 1, 0)?;
    let overlap = algo::gemm_update(&*gpu, view, view.transposed(), overlapping, add);
    for (result, call, words) in [
        (overlap, "gemm_update", "overlap"),
        (
            algo::gemm_update(&*gpu, view, view.transposed(), &mut c, add),
            "gemm_update",
            "[2, 2, 1], and got [6, 1, 1]",
        ),
        (algo::gemm(&*gpu, view, view).map(drop), "gemm", "expected 3 rows"),
        (
            algo::gemm_map(&*gpu, view, view, closure!(|sum, _| sum)).map(drop),
            "gemm_map",
            "expected 3 rows",
        ),
        (algo::tune_gemm(&gpu, view, view), "tune_gemm", "expected 3 rows"),
        (
            view.columns(1..).strided([3, 2], 3, 0).map(drop),
            "strided",
            "ends at element 6, and there are 6",
        ),
        (view.strided([2, 2, 2], usize::MAX, usize::MAX).map(drop), "strided", "and there are 6"),
    ] {
        let error = result.unwrap_err();
        assert!(
            matches!(&error, Error::Argument { problem: ArgumentProblem::Size, kernel, .. } if kernel == call),
            "{error}"
        );
        assert!(error.to_string().contains(words), "{error}");
        assert_eq!(error.location().map(|it| it.file()), Some(file!()));
    }
    Ok(())
}

#[test]
#[should_panic(expected = "the rows 1..3 are not among a view's 2")]
fn a_range_outside_a_view_panics() {
    let gpu = gpu();
    let _ = MatrixView::from(&gpu.zeros::<f32>(6).unwrap().with_shape([3, 2]).unwrap()).rows(1..3);
}

#[test]
fn a_sum_too_long_to_count_is_over_a_limit() -> Result<()> {
    let gpu = gpu();
    let one = gpu.upload(&[1.0f32])?;
    for len in [u32::MAX as usize, (1 << 32) + 5, usize::MAX] {
        let column = MatrixView::from(&one).strided([1, len], 0, 0)?;
        let error = algo::gemm(&*gpu, column.transposed(), column).unwrap_err();
        assert!(matches!(error, Error::Limit { .. }), "{error}");
    }
    Ok(())
}
