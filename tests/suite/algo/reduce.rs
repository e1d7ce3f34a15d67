//! Sums, dot products and extremes.

use std::cmp::Ordering;

use volten::{Feature, Gpu, algo};
use volten_tests::gpu;

use super::numbers::{Sample, assert_same, fractions, lengths, patterns, random};

/// The shortest spans, and the longest rows for one workgroup.
const EDGES: [usize; 4] = [512, 1024, 2048, 4096];

fn check_sums<T: Sample>(gpu: &Gpu) {
    for len in lengths(&EDGES) {
        let [a, b] = [1, 2].map(|seed| random(len, seed, T::exact));
        let [left, right] = [&a, &b].map(|values| gpu.upload(values).unwrap());
        let sum = a.iter().fold(T::zeroed(), |sum, &x| sum.plus(x));
        let dot = a.iter().zip(&b).fold(T::zeroed(), |sum, (&x, &y)| sum.plus(x.times(y)));
        let square = a.iter().fold(T::zeroed(), |sum, &x| sum.plus(x.times(x)));
        let got =
            [algo::sum(gpu, &left), algo::dot(gpu, &left, &right), algo::dot(gpu, &left, &left)];
        let got = got.map(|result| result.unwrap().read().unwrap()).concat();
        assert_same(&got, &[sum, dot, square], &format!("the sum and dot products of {len}"));
    }
}

fn check_extremes<T: Sample>(gpu: &Gpu) {
    let of_each_length = lengths(&EDGES).into_iter().map(|len| random(len, 4, T::from_word));
    let of_each_length = of_each_length.map(|values| (values.len().to_string(), values));
    for (case, values) in of_each_length.chain(patterns::<T>(20_001)) {
        let first = |order: fn(&T, &T) -> Ordering| {
            let numbers = (0..values.len()).filter(|&i| values[i].is_number());
            let at = numbers.min_by(|&i, &j| order(&values[i], &values[j]));
            Vec::from_iter(at.or((!values.is_empty()).then_some(0)))
        };
        let input = gpu.upload(&values).unwrap();
        for (value, index, at) in [
            (algo::min(gpu, &input), algo::argmin(gpu, &input), first(T::order)),
            (algo::max(gpu, &input), algo::argmax(gpu, &input), first(|a, b| b.order(a))),
        ] {
            let (indices, elements): (Vec<_>, Vec<_>) =
                at.iter().map(|&i| (i as u32, values[i])).unzip();
            assert_same(&index.unwrap().read().unwrap(), &indices, &case);
            let value = value.unwrap().read().unwrap();
            match elements[..] {
                [nan] if !nan.is_number() => assert!(!value[0].is_number(), "{case}"),
                _ => assert_same(&value, &elements, &case),
            }
        }
    }
}

#[test]
fn words_are_reduced() {
    let gpu = gpu();
    check_sums::<u32>(&gpu);
    check_sums::<i32>(&gpu);
    check_sums::<f32>(&gpu);
    check_extremes::<u32>(&gpu);
    check_extremes::<i32>(&gpu);
    check_extremes::<f32>(&gpu);
}

#[test]
fn long_numbers_are_reduced() {
    let gpu = gpu();
    if gpu.supports(&[Feature::Int64, Feature::F64]) {
        check_sums::<u64>(&gpu);
        check_sums::<i64>(&gpu);
        check_sums::<f64>(&gpu);
        check_extremes::<u64>(&gpu);
        check_extremes::<i64>(&gpu);
        check_extremes::<f64>(&gpu);
    }
}

#[test]
fn a_float_sum_is_accurate_and_the_same_in_every_run() {
    let gpu = gpu();
    let mut values: Vec<_> = fractions(1_000_003, 1).into_iter().map(f32::abs).collect();
    let sum =
        |values: &[f32]| algo::sum(&*gpu, &gpu.upload(values).unwrap()).unwrap().read().unwrap()[0];
    let (first, exact) = (sum(&values), values.iter().map(|&x| f64::from(x)).sum::<f64>());
    assert!((f64::from(first) / exact - 1.0).abs() < 1e-6, "{first} for {exact}");
    assert_eq!([(); 4].map(|()| sum(&values)), [first; 4]);

    values[777_777] = f32::INFINITY;
    assert_eq!(sum(&values), f32::INFINITY);
    values[5] = f32::NAN;
    assert!(sum(&values).is_nan());
}
