//! `reduce`, `scan` and `scan_with`.

use volten::algo::{self, InjectedFault};
use volten::{Feature, Gpu, Result, closure};
use volten_tests::gpu;

use super::super::numbers::{assert_same, fractions, lengths};
use super::{Monoid, Sample, TILES};

fn check<T: Sample>(gpu: &Gpu, lengths: &[usize]) -> Result<()> {
    let (identity, op) = (T::identity(), closure!(|a: T, b: T| a.then(b)));
    for &len in lengths {
        let items = T::many(len);
        let (x, totals) = (gpu.upload(&items)?, T::running(&items));
        assert_same(&algo::reduce(gpu, &x, identity, op)?.read()?, &totals[len..], "reduce");
        assert_same(&algo::scan(gpu, &x, identity, op)?.read()?, &totals[1..], "scan");
        let exclusive = algo::scan_with(gpu, &x, algo::Scan::Exclusive, identity, op)?;
        assert_same(&exclusive.read()?, &totals[..len], "scan_with");
    }
    Ok(())
}

#[test]
fn words_are_joined_in_order() -> Result<()> {
    // The last has tiles that lean on a prefix, and spans of several tiles.
    check::<u32>(&gpu(), &[lengths(&TILES), vec![31, 33, 70, 1000, 520 * 8192 + 5]].concat())
}

#[test]
fn longer_elements_are_joined_in_order() -> Result<()> {
    let gpu = gpu();
    check::<[u32; 2]>(&gpu, &lengths(&TILES[2..]))?;
    check::<[u32; 9]>(&gpu, &[lengths(&TILES[..2]), vec![70_001]].concat())
}

#[test]
fn elements_too_long_for_subgroups_are_joined_in_order() -> Result<()> {
    check::<[u32; 17]>(&gpu(), &[0, 1, 63, 64, 65, 5000])
}

#[test]
fn narrow_elements_are_joined_in_order() -> Result<()> {
    let gpu = gpu();
    if !gpu.supports(&[Feature::Int8, Feature::Storage8]) {
        return Ok(());
    }
    check::<[u8; 2]>(&gpu, &lengths(&TILES[2..]))
}

#[test]
fn a_tuple_of_mapped_columns_is_joined() -> Result<()> {
    let gpu = &*gpu();
    let (items, table) = (u32::many(5001), gpu.upload(&[0.5f32, 2.0, -1.0])?);
    let x = gpu.upload(&items)?;
    let pairs = closure!(|(x, at): (u32, u32)| (x, table[at as usize % 3]));
    let (input, op) = (
        algo::mapped((x.slice(1..), 1..5001), pairs),
        closure!(|a: (u32, f32), b: (u32, f32)| (a.0.then(b.0), a.1 + b.1)),
    );
    let (words, floats) = algo::reduce(gpu, input.clone(), (1, 0.0), op)?;
    assert_eq!(
        (words.read()?, floats.read()?),
        (vec![u32::total(items[1..].to_vec())], vec![2500.0])
    );
    let (words, floats) = algo::scan(gpu, input, (1, 0.0), op)?;
    assert_same(&words.read()?, &u32::running(&items[1..])[1..], "scan");
    assert_eq!(floats.slice(..4).read()?, [2.0, 1.0, 1.5, 3.5]);
    Ok(())
}

#[test]
fn floats_are_accurate_and_round_alike_however_late_a_tile_is() -> Result<()> {
    let gpu = &*gpu();
    // A tile leans on the one 127 or 255 before it, so some meet a late one that leans on a late one.
    let values = fractions(515 * 8192 + 1, 1);
    let (x, add) = (gpu.upload(&values)?, closure!(|a: f32, b: f32| a + b));
    let scan = || algo::scan(gpu, &x, 0.0, add)?.read();
    let (first, mut exact) = (scan()?, 0.0);
    for (&x, &sum) in values.iter().zip(&first) {
        exact += f64::from(x);
        assert!((f64::from(sum) - exact).abs() < 1e-2, "{sum} for {exact}");
    }
    assert_same(&scan()?, &first, "a second run");
    let late = InjectedFault::LateTiles(&[3, 4, 130, 258]).during(scan)?;
    assert_same(&late, &first, "with late tiles");

    let sums = [(); 2].map(|()| algo::reduce(gpu, &x, 0.0, add).unwrap().read().unwrap());
    assert_same(&sums[0], &sums[1], "a second sum");
    assert!((f64::from(sums[0][0]) - exact).abs() < 1e-2, "{sums:?} for {exact}");
    Ok(())
}

#[test]
fn a_scan_leaves_no_old_bytes_in_an_elements_padding() -> Result<()> {
    let gpu = &*gpu();
    let x = gpu.upload(&[glam::Vec3A::ONE; 4099])?;
    drop(gpu.upload(&[u32::MAX; 4 * 4099])?);
    let sums = algo::scan(gpu, &x, glam::Vec3A::ZERO, closure!(|a, b| a + b))?;
    let expected = (1..=4099).map(|it| it as f32).map(|it| [it, it, it, 0.0]);
    assert_same(&sums.cast::<[f32; 4]>().read()?, &expected.collect::<Vec<_>>(), "sums");
    Ok(())
}
