//! Inputs that do not fit a transform.

use volten::algo::{Axis, Fft, fft, filter};
use volten::{ArgumentProblem, Error, Result, closure};
use volten_tests::gpu;

#[test]
fn shapes_that_do_not_fit_are_errors_that_name_the_call() -> Result<()> {
    let gpu = gpu();
    for (shape, size, words) in [
        ([0, 1, 1], [4, 1, 1], "it is empty"),
        ([4, 1, 1], [4, 0, 1], "its size, 4×0, is empty"),
        ([10, 1, 1], [4, 1, 1], "takes 4 or a batch of those, and got 10"),
        ([6, 2, 1], [4, 1, 1], "got 6×2"),
        ([6, 4, 1], [4, 6, 1], "sizes are [columns, rows, planes]"),
        ([4, 3, 2], [4, 2, 1], "got 4×3×2"),
        ([4, 1, 1], [usize::MAX, 2, 2], "and got 4"),
    ] {
        let input = gpu.zeros::<[f32; 2]>(shape.iter().product())?.with_shape(shape)?;
        let (error, line) = (fft(&*gpu, &input, Fft::forward(size)).unwrap_err(), line!());
        assert!(
            matches!(&error, Error::Argument { problem: ArgumentProblem::Size, kernel, .. } if kernel == "fft"),
            "{error}"
        );
        assert!(error.to_string().contains(words), "{error}");
        assert_eq!(error.location().map(|it| (it.file(), it.line())), Some((file!(), line)));
    }
    let whole = gpu.zeros::<[f32; 2]>(8)?;
    let error = fft(&*gpu, &whole, Fft::real_inverse(8)).unwrap_err();
    assert!(error.to_string().contains("a transform of 8 takes 5"), "{error}");
    let cube = gpu.zeros::<[f32; 2]>(8)?.with_shape([2, 2, 2])?;
    for transform in [Fft::forward(2).along(Axis::Y), Fft::forward([2, 2]).along(Axis::Z)] {
        let error = fft(&*gpu, &cube, transform).unwrap_err();
        assert!(error.to_string().contains("has no axis"), "{error}");
    }
    let counted = filter(&*gpu, &whole, closure!(|z: [f32; 2]| z[0] > 0.0))?;
    let error = fft(&*gpu, &counted, Fft::forward(8)).unwrap_err();
    assert!(error.to_string().contains("`Counted`"), "{error}");
    Ok(())
}
