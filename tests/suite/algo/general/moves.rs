//! `gather`, `scatter`, `iota` and the searches.

use volten::algo;
use volten::{Feature, Gpu, Result, closure};
use volten_tests::gpu;

use super::super::numbers::{Sample, patterns, random};

#[test]
fn columns_are_gathered_and_scattered_and_a_wrong_index_does_no_harm() -> Result<()> {
    let gpu = &*gpu();
    for len in [0, 1, 1000] {
        let (words, triples) =
            (algo::iota(gpu, 7..7 + len)?, gpu.map(0..len, closure!(|at| [at; 3]))?);
        let mut order: Vec<_> = (0..len).chain([len, u32::MAX]).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut order);
        let indices = gpu.upload(&order)?.with_shape([1, order.len()])?;

        let found = algo::gather(gpu, (&words, &triples), &indices)?;
        let row = |&at: &u32| if at < len { (at + 7, [at; 3]) } else { (0, [0; 3]) };
        assert_eq!(
            (gpu.read(&found)?, found.0.shape()),
            (order.iter().map(row).unzip(), indices.shape())
        );

        let mut back = (gpu.zeros(len as usize)?, gpu.zeros(len as usize)?);
        algo::scatter(gpu, (&found.0, &found.1), &indices, (&mut back.0, &mut back.1))?;
        assert_eq!(gpu.read(&back)?, gpu.read(&(&words, &triples))?);
        let error = algo::scatter(gpu, &words, &indices, &mut back.0).unwrap_err();
        assert!(error.to_string().contains("`values and indices`"), "{error}");
    }
    #[expect(clippy::reversed_empty_ranges, reason = "it is under test")]
    let reversed = 5..2;
    assert!(algo::iota(gpu, reversed)?.is_empty());
    Ok(())
}

fn check_search<T: Sample>(gpu: &Gpu) -> Result<()> {
    for (case, mut sorted) in [0, 1, 2, 1025].into_iter().flat_map(patterns::<T>) {
        let needles = [&sorted[..], T::EXTREMES, &random(50, 9, T::from_word)].concat();
        sorted.sort_by(T::order);
        let (x, wanted) = (gpu.upload(&sorted)?, gpu.upload(&needles)?);
        let bounds = |needle| {
            let place = |most| sorted.partition_point(|it| it.order(needle) <= most) as u32;
            (place(std::cmp::Ordering::Less), place(std::cmp::Ordering::Equal))
        };
        let found = (algo::lower_bound(gpu, &x, &wanted)?, algo::upper_bound(gpu, &x, &wanted)?);
        assert_eq!(gpu.read(&found)?, needles.iter().map(bounds).unzip(), "{case}");
    }
    Ok(())
}

#[test]
fn needles_are_found_in_the_order_of_a_sort() -> Result<()> {
    let gpu = gpu();
    check_search::<u32>(&gpu)?;
    check_search::<i32>(&gpu)?;
    check_search::<f32>(&gpu)?;
    if gpu.supports(&[Feature::Int64, Feature::F64]) {
        check_search::<i64>(&gpu)?;
        check_search::<f64>(&gpu)?;
    }
    Ok(())
}
