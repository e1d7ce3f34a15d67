//! `sort_by_key`, `argsort` and `top_k`.

use volten::algo::{self, Order};
use volten::{Error, Feature, Gpu, Result, closure};
use volten_tests::gpu;

use super::super::numbers::{Sample, assert_same, patterns, random};
use super::{offsets_of, run_lengths};

fn check<T: Sample>(gpu: &Gpu) -> Result<()> {
    for (case, items) in [0, 1, 9001].into_iter().flat_map(patterns::<T>) {
        let x = gpu.upload(&items)?;
        for order in [Order::Ascending, Order::Descending] {
            let mut indices: Vec<_> = (0..items.len() as u32).collect();
            indices.sort_by(|&a, &b| {
                let (a, b) = if order == Order::Ascending { (a, b) } else { (b, a) };
                items[a as usize].order(&items[b as usize])
            });
            let case = format!("{case}, {order:?}");
            assert_same(&algo::argsort(gpu, &x, order)?.read()?, &indices, &case);
            for k in [0, 1, 100, usize::MAX] {
                let (best, places) = gpu.read(&algo::top_k(gpu, &x, k, order)?)?;
                assert_same(&places, &indices[..k.min(items.len())], &case);
                assert_same(
                    &best,
                    &Vec::from_iter(places.iter().map(|&at| items[at as usize])),
                    &case,
                );
            }
        }
    }
    Ok(())
}

#[test]
fn words_are_ranked_as_a_stable_sort_would() -> Result<()> {
    let gpu = gpu();
    check::<i32>(&gpu)?;
    check::<f32>(&gpu)
}

#[test]
fn long_numbers_are_ranked_as_a_stable_sort_would() -> Result<()> {
    let gpu = gpu();
    if gpu.supports(&[Feature::F64]) { check::<f64>(&gpu) } else { Ok(()) }
}

#[test]
fn only_the_chosen_bits_count() -> Result<()> {
    let gpu = gpu();
    if !gpu.supports(&[Feature::Int64]) {
        return Ok(());
    }
    let (items, key) = (random(9001, 1, |bits| bits), closure!(|x: u64| !x));
    for bits in [0..0, 64..64, 0..1, 3..11, 5..14, 28..52, 32..64, 31..64, 7..50, 0..64] {
        let mut expected = items.clone();
        expected.sort_by_key(|&it| (u128::from(it) % (1 << bits.end)) >> bits.start);
        let mut x = gpu.upload(&items)?;
        algo::sort_by_key(&*gpu, &mut x, Order::Descending.bits(bits.clone()), key)?;
        assert_same(&x.read()?, &expected, &format!("{bits:?}"));
    }
    let x = gpu.upload(&[0x21u32, 0x12, 0x03])?;
    assert_eq!(algo::argsort(&*gpu, &x, Order::Ascending.bits(4..8))?.read()?, [2, 1, 0]);
    let error = algo::argsort(&*gpu, &x, Order::Ascending.bits(8..33)).unwrap_err();
    assert!(
        matches!(&error, Error::Argument { argument, .. } if &**argument == "order"),
        "{error}"
    );
    Ok(())
}

#[test]
fn segments_are_sorted_apart() -> Result<()> {
    let (gpu, key) = (&*gpu(), closure!(|[key, _]: [i32; 2]| key));
    for (case, lengths) in run_lengths(10_000) {
        let offsets = offsets_of(3, &lengths);
        let items = random(offsets[lengths.len()] as usize + 4, 1, |it| {
            [it as i32 % 50, (it >> 32) as i32]
        });
        let mut expected = items.clone();
        for ends in [&[0], &offsets[..], &[items.len() as u32]].concat().windows(2) {
            expected[ends[0] as usize..ends[1] as usize].sort_by_key(|it| -it[0]);
        }
        let (mut x, ends) = (gpu.upload(&items)?, gpu.upload(&offsets)?);
        algo::sort_by_key(gpu, &mut x, Order::Descending.segments(&ends), key)?;
        assert_same(&x.read()?, &expected, case);

        // Offsets that decrease lose nothing.
        let wrong = gpu.upload(&Vec::from_iter(offsets.into_iter().rev()))?;
        algo::sort_by_key(gpu, &mut x, Order::Ascending.segments(&wrong), key)?;
        let [mut found, mut expected] = [x.read()?, items];
        [&mut found, &mut expected].into_iter().for_each(|it| it.sort_unstable());
        assert_same(&found, &expected, case);
    }
    Ok(())
}

#[test]
fn elements_of_any_size_are_sorted() -> Result<()> {
    let gpu = gpu();
    if gpu.supports(&[Feature::Int8, Feature::Storage8]) {
        let mut words = gpu.upload(&[*b"out", *b"sit", *b"ant", *b"owl", *b"zoo"])?;
        algo::sort_by_key(
            &*gpu,
            words.slice_mut(1..),
            Order::Ascending,
            closure!(|it| it[0] as u32),
        )?;
        assert_eq!(words.read()?.as_flattened(), b"outantowlsitzoo");
    }
    Ok(())
}
