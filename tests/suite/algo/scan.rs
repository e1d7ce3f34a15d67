//! Running sums.

use volten::algo::{self, InjectedFault};
use volten::{Feature, Gpu};
use volten_tests::gpu;

use super::numbers::{Sample, assert_same, fractions, lengths, random};

/// The bytes in a tile of the portable kernel and of the tuned one.
const TILE_BYTES: [usize; 2] = [8 << 10, 32 << 10];

fn check<T: Sample>(gpu: &Gpu) {
    for len in lengths(&TILE_BYTES.map(|bytes| bytes / size_of::<T>())) {
        let values = random(len, 1, T::exact);
        let mut sums = vec![T::zeroed()];
        values.iter().for_each(|&x| sums.push(sums[sums.len() - 1].plus(x)));
        let input = gpu.upload(&values).unwrap();
        let inclusive = algo::inclusive_scan(gpu, &input).unwrap().read().unwrap();
        assert_same(&inclusive, &sums[1..], "inclusive");
        let exclusive = algo::exclusive_scan(gpu, &input).unwrap().read().unwrap();
        assert_same(&exclusive, &sums[..len], "exclusive");
    }
}

#[test]
fn words_are_scanned() {
    let gpu = gpu();
    check::<u32>(&gpu);
    check::<i32>(&gpu);
    check::<f32>(&gpu);
    let square = gpu.upload(&[1, 2, 3, 4]).unwrap().with_shape([2, 2]).unwrap();
    assert_eq!(algo::inclusive_scan(&*gpu, &square).unwrap().shape(), square.shape());
}

#[test]
fn long_numbers_are_scanned() {
    let gpu = gpu();
    if gpu.supports(&[Feature::Int64, Feature::F64]) {
        check::<u64>(&gpu);
        check::<i64>(&gpu);
        check::<f64>(&gpu);
    }
}

#[test]
fn a_total_may_be_the_word_that_needs_an_escape() {
    let gpu = gpu();
    // The first tile's total, and every prefix.
    let mut values = vec![0u32; 300_000];
    values[0] = 0xffc5_a396;
    let sums = algo::inclusive_scan(&*gpu, &gpu.upload(&values).unwrap()).unwrap();
    assert!(sums.read().unwrap().iter().all(|&it| it == values[0]));
}

#[test]
fn an_infinity_or_a_nan_reaches_only_later_sums() {
    let gpu = gpu();
    let mut values = vec![1.0f32; 40_000];
    (values[10_005], values[30_007]) = (f32::INFINITY, f32::NAN);
    let sums = algo::exclusive_scan(&*gpu, &gpu.upload(&values).unwrap()).unwrap().read().unwrap();
    let is_right = |i: usize| match i {
        ..=10_005 => sums[i] == i as f32,
        10_006..=30_007 => sums[i] == f32::INFINITY,
        _ => sums[i].is_nan(),
    };
    assert_eq!((0..values.len()).find(|&i| !is_right(i)), None);
}

#[test]
fn floats_are_accurate_and_round_alike_however_late_a_tile_is() {
    let gpu = gpu();
    // A tile leans on the one 127 before it. So tile 257 meets a late one that leans on a late one.
    let values = fractions(259 * TILE_BYTES[1] / 4 + 1, 1);
    let input = gpu.upload(&values).unwrap();
    let scan = || algo::inclusive_scan(&*gpu, &input).unwrap().read().unwrap();
    let first = scan();
    let mut exact = 0.0;
    for (&x, &sum) in values.iter().zip(&first) {
        exact += f64::from(x);
        assert!((f64::from(sum) - exact).abs() < 5e-3, "{sum} for {exact}");
    }
    assert_same(&scan(), &first, "a second run");
    assert_same(&InjectedFault::LateTiles(&[3, 4, 130]).during(scan), &first, "with late tiles");
}
