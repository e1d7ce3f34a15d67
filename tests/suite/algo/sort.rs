//! Sorting, against the standard library's stable sort.

use volten::algo::{self, InjectedFault, Order};
use volten::{Fallback, Gpu};
use volten_tests::{gpu, gpu_with};

use super::numbers::{Sample, assert_same, lengths, patterns, random};

/// The tiles of every kernel, for keys of 4 bytes and of 8.
const TILES: [&[usize]; 2] = [&[1664, 3072, 8448, 9728], &[1536, 1664, 4864]];

fn largest_tile<K>() -> usize {
    *TILES[size_of::<K>() / 8].last().unwrap()
}

/// Sorts `keys` alone, and with values of one word. Both lie in front of elements that must stay.
fn check<K: Sample>(gpu: &Gpu, keys: &[K], order: Order, case: &str) {
    check_with::<K, 1>(gpu, keys, order, case);
}

fn check_with<K: Sample, const N: usize>(gpu: &Gpu, keys: &[K], order: Order, case: &str)
where
    [u32; N]: bytemuck::Pod,
{
    let (len, case) = (keys.len(), format!("{case}, {order:?}"));
    let mut places: Vec<usize> = (0..len).collect();
    places.sort_by(|&i, &j| match order {
        Order::Ascending => keys[i].order(&keys[j]),
        _ => keys[j].order(&keys[i]),
    });
    places.push(len);
    let keys = [keys, &[K::from_word(77)]].concat();
    let value = |place: usize| std::array::from_fn::<_, N, _>(|i| (place * N + i) as u32);
    let expected: Vec<K> = places.iter().map(|&i| keys[i]).collect();

    let mut alone = gpu.upload(&keys).unwrap();
    algo::sort(gpu, alone.slice_mut(..len), order).unwrap();
    assert_same(&alone.read().unwrap(), &expected, &case);

    let mut keys = gpu.upload(&keys).unwrap();
    let mut values = gpu.upload(&(0..=len).map(value).collect::<Vec<_>>()).unwrap();
    algo::sort_pairs(gpu, keys.slice_mut(..len), values.slice_mut(..len), order).unwrap();
    assert_same(&keys.read().unwrap(), &expected, &format!("{case}, with values"));
    assert_same(&values.read().unwrap(), &places.into_iter().map(value).collect::<Vec<_>>(), &case);
}

fn check_patterns<K: Sample>(gpu: &Gpu) {
    for (name, keys) in patterns::<K>(largest_tile::<K>() + 700) {
        check(gpu, &keys, Order::Ascending, &name);
        if ["random", "extreme"].contains(&&*name) {
            check(gpu, &keys, Order::Descending, &name);
        }
    }
}

/// Random keys with many ties, in tiles that are counted late or ranked again.
fn check_fallbacks<K: Sample>(gpu: &Gpu) {
    let len = 3 * largest_tile::<K>() + 5;
    let keys =
        random(len, 5, |bits| K::from_word((bits % 999).wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    for fault in
        [InjectedFault::LateTiles(&[0, 2]), InjectedFault::ReversedGuess, InjectedFault::NoGuess]
    {
        fault.during(|| check(gpu, &keys, Order::Ascending, &format!("{fault:?}")));
    }
}

fn check_lengths<K: Sample>(gpu: &Gpu) {
    for len in lengths(TILES[size_of::<K>() / 8]) {
        check(gpu, &random(len, 1, K::from_word), Order::Ascending, "random");
    }
    check_with::<K, 3>(gpu, &random(10_001, 2, K::exact), Order::Descending, "wide values");
}

#[test]
fn words_are_sorted_stably() {
    let gpu = gpu();
    check_lengths::<u32>(&gpu);
    check_patterns::<u32>(&gpu);
    check_patterns::<i32>(&gpu);
    check_patterns::<f32>(&gpu);
    check_fallbacks::<u32>(&gpu);
    check_with::<u32, 256>(&gpu, &random(3100, 3, u32::from_word), Order::Ascending, "the widest");
}

#[test]
fn long_keys_are_sorted_stably() {
    let gpu = gpu();
    check_lengths::<u64>(&gpu);
    check_patterns::<u64>(&gpu);
    check_patterns::<i64>(&gpu);
    check_patterns::<f64>(&gpu);
    check_fallbacks::<u64>(&gpu);
}

#[test]
fn a_sort_needs_no_robust_device() {
    let gpu = gpu_with(|builder| builder.fallback(Fallback::StorageGuards));
    let keys = random(20_001, 1, u32::from_word);
    let mut sorted = gpu.upload(&keys).unwrap();
    algo::sort(&*gpu, sorted.slice_mut(..20_000), Order::Ascending).unwrap();
    let mut expected = keys;
    expected[..20_000].sort_unstable();
    assert_same(&sorted.read().unwrap(), &expected, "with guards");
}
