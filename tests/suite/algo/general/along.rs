//! Along an axis.

use volten::algo::{self, Axis, Scan};
use volten::{Buffer, Error, Gpu, Result, Shape, closure};
use volten_tests::gpu;

use super::super::numbers::{assert_same, fractions};
use super::{Monoid, Sample};

#[rustfmt::skip]
const SHAPES: [[usize; 3]; 22] = [
    [0, 3, 2], [3, 0, 2], [2, 3, 0], [1, 1, 1], [1, 700, 3], [2, 3, 5], [3, 1001, 1], [4, 33, 9],
    [7, 300, 2], [16, 40, 3], [33, 70, 1], [64, 129, 2], [130, 5, 40], [255, 31, 1], [1000, 9, 1],
    [1027, 300, 1], [4096, 3, 1], [8193, 2, 2], [40_001, 2, 1], [2, 20_000, 1], [8, 2, 3000], [5, 600, 4],
];

/// The indices of each line along `axis`, in the order of the totals, and the shape of those.
fn lines([x, y, z]: [usize; 3], axis: Axis) -> (Vec<Vec<usize>>, Shape) {
    let [(len, stride), (near, step), (far, leap)] = match axis {
        Axis::X => [(x, 1), (y, x), (z, x * y)],
        Axis::Y => [(y, x), (x, 1), (z, x * y)],
        _ => [(z, x * y), (x, 1), (y, x)],
    };
    let line = |at| (0..len).map(|it| it * stride + at % near * step + at / near * leap).collect();
    ((0..near * far).map(line).collect(), [near, far].into())
}

fn for_each_case<T: Sample>(
    gpu: &Gpu,
    check: impl Fn(&[T], &Buffer<T>, Axis, &str) -> Result<()>,
) -> Result<()> {
    SHAPES.into_iter().try_for_each(|dims| {
        let items = T::many(dims.iter().product());
        let x = gpu.upload(&items)?.with_shape(dims)?;
        let along = |axis| check(&items, &x, axis, &format!("{dims:?} along {axis:?}"));
        [Axis::X, Axis::Y, Axis::Z].into_iter().try_for_each(along)
    })
}

fn check_reduce<T: Sample>(gpu: &Gpu) -> Result<()> {
    for_each_case::<T>(gpu, |items, x, axis, case| {
        let (lines, shape) = lines(x.shape().dims(), axis);
        let total = |line: &Vec<usize>| T::total(line.iter().map(|&at| items[at]));
        let totals =
            algo::reduce_along(gpu, x, axis, T::identity(), closure!(|a: T, b: T| a.then(b)))?;
        assert_eq!(totals.shape(), shape, "{case}");
        assert_same(&totals.read()?, &lines.iter().map(total).collect::<Vec<_>>(), case);
        Ok(())
    })
}

#[test]
fn lines_are_reduced_in_order() -> Result<()> {
    check_reduce::<u32>(&gpu())?;
    check_reduce::<[u32; 5]>(&gpu())
}

#[test]
fn lines_are_scanned_in_order() -> Result<()> {
    let gpu = &*gpu();
    for_each_case::<u32>(gpu, |items, x, axis, case| {
        for (kind, skipped) in [(Scan::Exclusive, 0), (Scan::Inclusive, 1)] {
            let mut expected = items.to_vec();
            for line in lines(x.shape().dims(), axis).0 {
                let totals = u32::running(&line.iter().map(|&at| items[at]).collect::<Vec<_>>());
                line.iter().zip(&totals[skipped..]).for_each(|(&at, &total)| expected[at] = total);
            }
            let totals = algo::scan_along(gpu, x, axis, kind, 1, closure!(|a, b| a.then(b)))?;
            assert_eq!(totals.shape(), x.shape(), "{case}");
            assert_same(&totals.read()?, &expected, &format!("{case}, {kind:?}"));
        }
        Ok(())
    })
}

#[test]
fn each_element_meets_its_lines_total() -> Result<()> {
    let gpu = &*gpu();
    for_each_case::<u32>(gpu, |items, x, axis, case| {
        let mut expected = items.to_vec();
        for line in lines(x.shape().dims(), axis).0 {
            let total = u32::total(line.iter().map(|&at| items[at] ^ 6));
            line.iter().for_each(|&at| expected[at] = total.then(items[at]));
        }
        let (prepare, op) = (closure!(|x: u32| x ^ 6), closure!(|a: u32, b| a.then(b)));
        let finish = closure!(|x, total: u32| total.then(x));
        let results = algo::normalize_along(gpu, x, axis, prepare, 1, op, finish)?;
        assert_eq!(results.shape(), x.shape(), "{case}");
        assert_same(&results.read()?, &expected, case);
        Ok(())
    })
}

#[test]
fn a_softmax_is_one_dispatch() -> Result<()> {
    let gpu = &*gpu();
    let mut logits: Vec<_> = fractions(301 * 7, 1).into_iter().map(|it| 200.0 * it).collect();
    logits[2..400].fill(f32::NEG_INFINITY);
    let x = gpu.upload(&logits)?.with_shape([301, 7])?;
    let join = closure!(|(a, x): (f32, f32), (b, y): (f32, f32)| {
        let most = a.max(b);
        (most, x * (a - most).exp() + y * (b - most).exp())
    });
    let (alone, share) = (
        closure!(|x: f32| (x.max(f32::MIN), 1.0f32)),
        closure!(|x: f32, (most, sum): (f32, f32)| (x - most).exp() / sum),
    );
    let shares =
        algo::normalize_along(gpu, &x, Axis::X, alone, (f32::MIN, 0.0), join, share)?.read()?;
    assert_eq!(gpu.stats().dispatches, 1);
    for (row, shares) in logits.chunks(301).zip(shares.chunks(301)) {
        let sum: f64 = row.iter().map(|&it| f64::from(it).exp()).sum();
        let is_near =
            |(&x, &it): (&f32, &f32)| (f64::from(x).exp() / sum - f64::from(it)).abs() < 1e-4;
        assert!(row.iter().zip(shares).all(is_near), "{shares:?}");
    }
    Ok(())
}

#[test]
fn a_counted_has_no_axes() -> Result<()> {
    let gpu = &*gpu();
    let counted = volten::Counted::new(gpu.zeros::<u32>(4)?, &gpu.upload(&[2])?)?;
    let error = algo::reduce_along(gpu, &counted, Axis::X, 0, closure!(|a, b| a + b)).unwrap_err();
    assert!(
        matches!(&error, Error::Argument { kernel, .. } if &**kernel == "reduce_along"),
        "{error}"
    );
    assert_eq!(error.location().map(|it| it.file()), Some(file!()));
    Ok(())
}
