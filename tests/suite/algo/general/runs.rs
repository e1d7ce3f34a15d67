//! By segment and by key.

use volten::algo::{self, InjectedFault, Scan};
use volten::{Error, Gpu, Result, closure};
use volten_tests::gpu;

use super::super::numbers::{assert_same, random};
use super::{Monoid, Sample, offsets_of, run_lengths};

/// The scan that starts afresh at each of `starts`.
fn scanned<T: Sample>(items: &[T], starts: &[u32], kind: Scan) -> Vec<T> {
    let ends = [&[0], starts, &[items.len() as u32]].concat();
    let scan = |ends: &[u32]| {
        let run = &items[ends[0] as usize..ends[1] as usize];
        T::running(run)[usize::from(kind == Scan::Inclusive)..][..run.len()].to_vec()
    };
    ends.windows(2).flat_map(scan).collect()
}

fn totals<T: Sample>(items: &[T], offsets: &[u32]) -> Vec<T> {
    offsets.windows(2).map(|it| T::total(items[it[0] as usize..it[1] as usize].to_vec())).collect()
}

fn check_segments<T: Sample>(gpu: &Gpu) -> Result<()> {
    let (identity, op) = (T::identity(), closure!(|a: T, b: T| a.then(b)));
    for (case, lengths) in run_lengths(20_000) {
        for margin in [0, 5] {
            let offsets = offsets_of(margin, &lengths);
            let items = T::many(offsets[lengths.len()] as usize + margin);
            let (x, ends) = (gpu.upload(&items)?, gpu.upload(&offsets)?);
            let found = algo::reduce_segments(gpu, &x, &ends, identity, op)?;
            assert_same(&found.read()?, &totals(&items, &offsets), case);
            for kind in [Scan::Inclusive, Scan::Exclusive] {
                let found = algo::scan_segments(gpu, &x, &ends, kind, identity, op)?;
                assert_same(&found.read()?, &scanned(&items, &offsets, kind), case);
            }
        }
    }
    Ok(())
}

#[test]
fn segments_are_joined_in_order() -> Result<()> {
    check_segments::<u32>(&gpu())
}

#[test]
fn segments_of_longer_elements_are_joined_in_order_with_late_tiles() -> Result<()> {
    InjectedFault::LateTiles(&[0, 2]).during(|| check_segments::<[u32; 3]>(&gpu()))
}

#[test]
fn wrong_offsets_do_no_harm() -> Result<()> {
    let gpu = &*gpu();
    let (x, add) = (gpu.upload(&[1u32; 9000])?, closure!(|a: u32, b: u32| a + b));
    let sums =
        |offsets: &[u32]| algo::reduce_segments(gpu, &x, &gpu.upload(offsets)?, 0, add)?.read();
    assert_eq!(sums(&[8000, 9001, u32::MAX])?, [1000, 0]);
    assert!(matches!(sums(&[]), Err(Error::Argument { argument, .. }) if &*argument == "offsets"));
    for offsets in [vec![9000, 5000, 0], random(3000, 1, |bits| bits as u32 % 10_000)] {
        drop(gpu.upload(&vec![u32::MAX; offsets.len() - 1])?);
        let lens = offsets.windows(2).map(|it| it[1].min(9000).saturating_sub(it[0]));
        assert_eq!(sums(&offsets)?, Vec::from_iter(lens));
    }
    Ok(())
}

#[test]
fn runs_of_equal_keys_are_joined_in_order() -> Result<()> {
    let (gpu, op) = (&*gpu(), closure!(|a: u32, b: u32| a.then(b)));
    for (case, mut lengths) in run_lengths(20_000) {
        lengths.retain(|&len| len > 0);
        // Neighbours differ in one column only, or in the sign of a zero, and a NaN equals itself.
        let key = |run: usize| [(1u32, 0.0), (1, -0.0), (2, -0.0), (2, f32::NAN)][run % 4];
        let keys = (0..).zip(&lengths).flat_map(|(run, &len)| vec![key(run); len]);
        let (words, floats): (Vec<_>, Vec<_>) = keys.unzip();
        let (items, offsets) = (u32::many(words.len()), offsets_of(0, &lengths));
        let (x, keys) = (gpu.upload(&items)?, (&gpu.upload(&words)?, &gpu.upload(&floats)?));

        let ((words, floats), found) = gpu.read(&algo::reduce_by_key(gpu, keys, &x, 1, op)?)?;
        let firsts: (Vec<_>, Vec<_>) = (0..lengths.len()).map(key).unzip();
        assert_same(&words, &firsts.0, case);
        assert_same(&floats, &firsts.1, case);
        assert_same(&found, &totals(&items, &offsets), case);
        let (words, floats) = gpu.read(&algo::unique(gpu, keys)?)?;
        assert_same(&words, &firsts.0, case);
        assert_same(&floats, &firsts.1, case);
        for kind in [Scan::Inclusive, Scan::Exclusive] {
            let found = algo::scan_by_key(gpu, keys, &x, kind, 1, op)?;
            assert_same(&found.read()?, &scanned(&items, &offsets, kind), case);
        }
    }
    let (two, three) = (gpu.zeros::<u32>(2)?, gpu.zeros::<u32>(3)?);
    let error = algo::reduce_by_key(gpu, &two, &three, 1, op).unwrap_err().to_string();
    assert!(error.contains("`reduce_by_key`") && error.contains("shapes 3 and 2"), "{error}");
    Ok(())
}
