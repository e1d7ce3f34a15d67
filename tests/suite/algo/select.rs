//! Selection by flags.

use std::fmt::Debug;

use bytemuck::Pod;
use volten::Gpu;
use volten::algo::{self, Flag, InjectedFault};
use volten_tests::gpu;

use super::numbers::{assert_same, lengths, random};

/// Of the portable kernel and of the tuned one.
const TILES: [usize; 2] = [512, 8192];

/// Both functions, on elements of `N` words. The flags are a slice with set flags after it.
fn check<const N: usize, F: Flag + PartialEq + Debug>(gpu: &Gpu, flags: &[F])
where
    [u32; N]: Pod,
{
    let len = flags.len();
    let values =
        random(len, 9, |bits| std::array::from_fn(|i| (bits as u32).wrapping_add(i as u32)));
    let is_kept = values.iter().zip(flags).filter(|(_, flag)| **flag != F::zeroed());
    let kept: Vec<[u32; N]> = is_kept.map(|(value, _)| *value).collect();
    let then = |rest: u32| [kept.clone(), vec![[rest; N]; len - kept.len()]].concat();
    let input = gpu.upload(&values).unwrap();
    let flags = gpu.upload(&[flags, bytemuck::cast_slice(&[!0u32])].concat()).unwrap();

    let (output, count) = algo::select(gpu, &input, flags.slice(..len)).unwrap();
    assert_eq!(count.read().unwrap(), [kept.len() as u32], "of {len}");
    assert_same(&output.read().unwrap(), &then(0), "select");

    let mut output = gpu.upload(&vec![[7; N]; len]).unwrap();
    let count = algo::select_into(gpu, &input, flags.slice(..len), &mut output).unwrap();
    assert_eq!(count.read().unwrap(), [kept.len() as u32], "of {len}");
    assert_same(&output.read().unwrap(), &then(7), "select_into");
}

/// About half are set, each with any one bit.
fn half(len: usize) -> Vec<u32> {
    random(len, 1, |bits| (bits as u32 & 1) << ((bits >> 1) % 32))
}

fn half_of_bytes(len: usize) -> Vec<u8> {
    random(len, 1, |bits| (bits as u8 & 1) << ((bits >> 1) % 8))
}

#[test]
fn flagged_elements_are_kept_in_order() {
    let gpu = gpu();
    for len in lengths(&TILES) {
        check::<1, _>(&gpu, &half(len));
        check::<1, _>(&gpu, &half_of_bytes(len));
        check::<3, _>(&gpu, &half(len));
    }
    check::<256, _>(&gpu, &half_of_bytes(TILES[1] + 3));
}

#[test]
fn all_or_few_or_none_may_be_kept() {
    let gpu = gpu();
    let len = 3 * TILES[1] + 2;
    for flags in [vec![0, 0], vec![255, 255], random(len, 1, |bits| u8::from(bits % 9000 == 0))] {
        let flags: Vec<u8> = flags.into_iter().cycle().take(len).collect();
        check::<1, _>(&gpu, &flags);
        check::<2, _>(&gpu, &flags.into_iter().map(u32::from).collect::<Vec<_>>());
    }
}

#[test]
fn a_selection_does_not_wait_for_late_tiles() {
    let gpu = gpu();
    InjectedFault::LateTiles(&[0, 2]).during(|| {
        check::<1, _>(&gpu, &half(5 * TILES[1] + 1));
        check::<1, _>(&gpu, &half_of_bytes(5 * TILES[1] + 1));
    });
}
