//! Sums, extremes and histograms of mapped input, of `f16` and of vectors.

use half::f16;
use volten::algo::{self, Binnable};
use volten::{Feature, Gpu, Result, Vector, closure};
use volten_tests::gpu;

use super::super::numbers::{Sample, assert_same, fractions, patterns, random};

/// Mapped input must give what a buffer of the same numbers does.
fn check<T: Sample>(gpu: &Gpu) -> Result<()> {
    let same = closure!(|x: T| x);
    for (case, items) in [0, 1, 9001].into_iter().flat_map(patterns::<T>) {
        let x = gpu.upload(&items)?;
        let mapped = algo::mapped(&x, same);
        assert_eq!(algo::argmin(gpu, mapped)?.read()?, algo::argmin(gpu, &x)?.read()?, "{case}");
        assert_eq!(algo::argmax(gpu, mapped)?.read()?, algo::argmax(gpu, &x)?.read()?, "{case}");
        // Which NaN wins is not promised.
        let numbers = |it: volten::Buffer<T>| {
            it.read().map(|all| Vec::from_iter(all.into_iter().filter(|it| it.is_number())))
        };
        assert_same(&numbers(algo::min(gpu, mapped)?)?, &numbers(algo::min(gpu, &x)?)?, &case);
        assert_same(&numbers(algo::max(gpu, mapped)?)?, &numbers(algo::max(gpu, &x)?)?, &case);
    }
    let x = gpu.upload(&random(9001, 1, T::exact))?;
    assert_same(
        &algo::sum(gpu, algo::mapped(&x, same))?.read()?,
        &algo::sum(gpu, &x)?.read()?,
        "sum",
    );
    let sums = [algo::inclusive_scan(gpu, algo::mapped(&x, same))?, algo::inclusive_scan(gpu, &x)?];
    assert_same(&sums[0].read()?, &sums[1].read()?, "inclusive");
    let sums = [algo::exclusive_scan(gpu, algo::mapped(&x, same))?, algo::exclusive_scan(gpu, &x)?];
    assert_same(&sums[0].read()?, &sums[1].read()?, "exclusive");
    let dot = algo::dot(gpu, &x, algo::mapped(&x, same))?;
    assert_same(&dot.read()?, &algo::dot(gpu, &x, &x)?.read()?, "dot");
    Ok(())
}

#[test]
fn running_sums_of_a_counted_point_to_scan() -> Result<()> {
    let gpu = gpu();
    let kept = algo::filter(&*gpu, &gpu.upload(&[1u32, 2])?, closure!(|it| it > 1))?;
    let error = algo::inclusive_scan(&*gpu, &kept).unwrap_err().to_string();
    assert!(error.contains("inclusive_scan") && error.contains("use `scan`"), "{error}");
    Ok(())
}

#[test]
fn mapped_words_give_what_stored_ones_do() -> Result<()> {
    let gpu = gpu();
    check::<i32>(&gpu)?;
    check::<f32>(&gpu)
}

#[test]
fn mapped_long_numbers_give_what_stored_ones_do() -> Result<()> {
    let gpu = gpu();
    if gpu.supports(&[Feature::Int64, Feature::F64]) {
        check::<u64>(&gpu)?;
        check::<f64>(&gpu)?;
    }
    Ok(())
}

#[test]
fn mapped_numbers_are_binned_as_stored_ones_are() -> Result<()> {
    fn check<T: Binnable>(gpu: &Gpu, items: &[T], range: std::ops::Range<T>) -> Result<()> {
        let x = gpu.upload(items)?;
        for bins in [1, 7, 100, 2048, 2049] {
            let found =
                algo::histogram(gpu, algo::mapped(&x, closure!(|x: T| x)), bins, range.clone())?;
            assert_eq!(
                found.read()?,
                algo::histogram(gpu, &x, bins, range.clone())?.read()?,
                "{bins}"
            );
        }
        Ok(())
    }
    let gpu = gpu();
    check(&gpu, &random(20_003, 1, |bits| bits as i32), -2_000_000_001..1_999_999_999)?;
    check(&gpu, &random(20_003, 1, |bits| bits as i32 % 100), -30..51)?;
    check(&gpu, &[&fractions(20_003, 1)[..], f32::EXTREMES].concat(), -0.5..0.75)
}

#[test]
fn halves_are_added_as_singles() -> Result<()> {
    let gpu = gpu();
    if !gpu.supports(&[Feature::F16, Feature::Int16, Feature::Storage16]) {
        return Ok(());
    }
    let half = f16::from_f32;
    // In `f16`, the sum of the first part would overflow.
    let x =
        gpu.upload(&[vec![half(64.0); 2000], vec![half(-64.0); 1999], vec![half(0.5)]].concat())?;
    assert_eq!(algo::sum(&*gpu, &x)?.read()?, [half(64.5)]);
    let x = gpu.upload(&[f16::NAN, half(-3.0), f16::NEG_INFINITY, half(-0.25), -f16::NAN])?;
    assert_eq!(
        gpu.read(&(algo::min(&*gpu, &x)?, algo::max(&*gpu, &x)?))?,
        (vec![f16::NEG_INFINITY], vec![half(-0.25)])
    );
    let pairs = gpu.upload(&[Vector([half(1.0), half(-2.0)]); 3])?;
    assert_eq!(algo::sum(&*gpu, &pairs)?.read()?, [Vector([half(3.0), half(-6.0)])]);
    Ok(())
}

#[test]
fn vectors_are_reduced_lane_by_lane() -> Result<()> {
    let gpu = &*gpu();
    let points = random(5001, 1, |bits| {
        glam::Vec3::from([0, 8, 16].map(|it| (bits >> it) as i8).map(f32::from))
    });
    let (x, all) = (gpu.upload(&points)?, points.iter().copied());
    assert_eq!(algo::sum(gpu, &x)?.read()?, [all.clone().sum()]);
    assert_eq!(algo::min(gpu, &x)?.read()?.pop(), all.clone().reduce(glam::Vec3::min));
    assert_eq!(algo::max(gpu, &x)?.read()?.pop(), all.reduce(glam::Vec3::max));
    let x = gpu.upload(&[Vector([1i32, -9]), Vector([-4, 2])])?;
    assert_eq!(algo::max(gpu, &x)?.read()?, [Vector([1, 2])]);
    assert!(algo::max(gpu, x.slice(..0))?.is_empty());
    Ok(())
}
