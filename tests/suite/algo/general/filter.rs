//! `filter` and `partition`.

use volten::algo::{self, InjectedFault};
use volten::{Result, closure};
use volten_tests::gpu;

use super::super::numbers::{assert_same, lengths};
use super::{Sample, TILES};

#[test]
fn words_are_filtered_in_order() -> Result<()> {
    let gpu = &*gpu();
    for len in lengths(&TILES[2..]).into_iter().chain([260 * 8192 + 3]) {
        let items = u32::many(len);
        let x = gpu.upload(&items)?;
        for least in [0, 1 << 31, u32::MAX - (1 << 22), u32::MAX] {
            let expected: Vec<_> = items.iter().copied().filter(|&it| it > least).collect();
            let filter = || algo::filter(gpu, &x, closure!(|x| x > least))?.read();
            assert_same(&filter()?, &expected, &format!("over {least} of {len}"));
            if len < 1 << 20 {
                assert_same(&InjectedFault::LateTiles(&[1]).during(filter)?, &expected, "late");
            }
        }
    }
    Ok(())
}

#[test]
fn columns_are_parted_together() -> Result<()> {
    let gpu = &*gpu();
    for len in lengths(&[256, 512]) {
        let items = <[u32; 3]>::many(len);
        let (x, is_chosen) =
            (gpu.upload(&items)?, closure!(|(x, _): ([u32; 3], u32)| x[1] % 3 == 0));
        let (yes, no) = gpu.read(&algo::partition(gpu, (&x, 0..len as u32), is_chosen)?)?;
        for (found, side) in [(yes, true), (no, false)] {
            let rows = items.iter().copied().zip(0..).filter(|it| (it.0[1] % 3 == 0) == side);
            assert_eq!(found, rows.unzip::<_, u32, Vec<_>, Vec<_>>(), "of {len}");
        }
    }
    Ok(())
}
