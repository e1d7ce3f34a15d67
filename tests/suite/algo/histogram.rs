//! Histograms.

use std::ops::{Bound, RangeInclusive};

use volten::algo::{self, Binnable};
use volten::{ArgumentProblem, Error, Gpu};
use volten_tests::gpu;

use super::numbers::{Sample, assert_same, lengths, patterns, random};

fn check<T: Binnable + Into<i128>>(gpu: &Gpu, values: &[T], bins: usize, range: RangeInclusive<T>) {
    let (first, last): (i128, i128) = ((*range.start()).into(), (*range.end()).into());
    let mut expected = vec![0; bins];
    for value in values.iter().map(|&x| x.into()).filter(|x| (first..=last).contains(x)) {
        expected[((value - first) * bins as i128 / (last - first + 1)) as usize] += 1;
    }
    let counts = algo::histogram(gpu, &gpu.upload(values).unwrap(), bins, range).unwrap();
    assert_same(&counts.read().unwrap(), &expected, &format!("from {first} to {last}"));
}

#[test]
fn integers_are_binned_exactly() {
    let gpu = gpu();
    for len in lengths(&[2048, 8192]) {
        check(&gpu, &random(len, 1, |bits| bits as u32 % 300), 256, 0..=255);
    }
    // On either side of what shared memory holds.
    for bins in [1, 3, 257, 4096, 4097, 8192, 8193] {
        check(&gpu, &random(30_000, 2, i32::from_word), bins, -2_000_000_000..=1_234_567_891);
        check(&gpu, &random(3000, 2, |bits| i32::from(bits as i8)), bins, -100..=6);
    }
    for (_, values) in patterns::<u32>(10_000) {
        check(&gpu, &values, 1000, 0..=u32::MAX);
        check(&gpu, bytemuck::cast_slice(&values), 7, i32::MIN..=i32::MAX);
    }
    let edges = (1..1000).flat_map(|bin| [0, 1].map(|up| ((bin << 32) / 1000u64) as u32 + up));
    check(&gpu, &edges.collect::<Vec<_>>(), 1000, 0..=u32::MAX);
}

#[test]
fn each_end_of_a_range_may_be_open_or_closed() {
    let gpu = gpu();
    let count = |counts: volten::Result<volten::Buffer<u32>>| counts.unwrap().read().unwrap();
    let integers = gpu.upload(&[i32::MIN, -1, 0, 1, 2, i32::MAX]).unwrap();
    assert_eq!(count(algo::histogram(&*gpu, &integers, 2, ..)), [2, 4]);
    assert_eq!(count(algo::histogram(&*gpu, &integers, 2, 0..2)), [1, 1]);

    let floats = gpu.upload(&[f32::EXTREMES, &[-1.0, 0.25, 0.5, 0.75, 1.0]].concat()).unwrap();
    assert_eq!(count(algo::histogram(&*gpu, &floats, 4, 0.0..1.0)), [3, 1, 1, 1]);
    assert_eq!(count(algo::histogram(&*gpu, &floats, 4, 0.0..=1.0)), [3, 1, 1, 2]);
    let open = (Bound::Excluded(-1.0), Bound::Included(-0.0));
    assert_eq!(count(algo::histogram(&*gpu, &floats, 2, open)), [0, 2]);
}

#[test]
fn floats_are_binned() {
    let gpu = gpu();
    // Each lies well inside one of the tenths from -6 to 6.
    let tenths = random(50_000, 1, |bits| (bits % 120) as usize);
    let values: Vec<_> = tenths.iter().map(|&tenth| tenth as f32 / 10.0 - 5.97).collect();
    let mut expected = [0; 120];
    tenths.iter().for_each(|&tenth| expected[tenth] += 1);
    let counts = algo::histogram(&*gpu, &gpu.upload(&values).unwrap(), 100, -5.0..5.0).unwrap();
    assert_same(&counts.read().unwrap(), &expected[10..110], "tenths");
}

#[test]
fn senseless_bins_are_errors() {
    let gpu = gpu();
    let (integers, floats) = (gpu.upload(&[1u32]).unwrap(), gpu.upload(&[1f32]).unwrap());
    for (name, result) in [
        ("bins", algo::histogram(&*gpu, &integers, 0, ..)),
        ("bins", algo::histogram(&*gpu, &integers, usize::MAX, ..)),
        ("range", algo::histogram(&*gpu, &integers, 1, 3..3)),
        ("range", algo::histogram(&*gpu, &floats, 1, 0.0..)),
        ("range", algo::histogram(&*gpu, &floats, 1, 1.0..0.0)),
        ("range", algo::histogram(&*gpu, &floats, 1, f32::NAN..1.0)),
        ("range", algo::histogram(&*gpu, &floats, 1, f32::MIN..f32::MAX)),
    ] {
        let error = result.unwrap_err();
        let Error::Argument { argument, problem: ArgumentProblem::Size, .. } = &error else {
            panic!("{error}");
        };
        assert_eq!(argument, name);
    }
}
