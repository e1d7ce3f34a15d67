//! Buffers over the storage range. The device checks the results, which are too long for the host.

use volten::algo::{self, Axis, Order};
use volten::{Buffer, Error, Gpu, Result, closure};
use volten_tests::{gpu, gpu_with};

use crate::runtime::large::{ADDRESSES, over_the_range};

fn one(result: Result<Buffer<u32>>) -> u32 {
    result.unwrap().read().unwrap()[0]
}

/// Checks a claim of each element, which is given with its index.
macro_rules! holds {
    ($gpu:expr, $input:expr, $len:expr, $($claim:tt)*) => {
        let truths = algo::sum($gpu, algo::mapped(($input, 0..$len), closure!($($claim)*)));
        assert_eq!(one(truths), $len, "{}", stringify!($($claim)*));
    };
}

/// The first odd numbers, whose sums are the squares.
fn odd_numbers(gpu: &Gpu) -> Result<(Buffer<u32>, u32)> {
    let len = over_the_range(gpu, 4);
    let mut odd = gpu.zeros::<u32>(len)?;
    for start in (0..len).step_by(1 << 24) {
        let end = len.min(start + (1 << 24));
        let numbers = (odd.slice_mut(start..end), start as u32..end as u32);
        gpu.update(numbers, closure!(|(it, at)| *it = 2 * at + 1))?;
    }
    Ok((odd, len as u32))
}

fn check_any_length(gpu: &Gpu) -> Result<()> {
    let (odd, len) = odd_numbers(gpu)?;
    assert_eq!(one(algo::sum(gpu, &odd)), len.wrapping_mul(len));
    assert_eq!([algo::min(gpu, &odd), algo::max(gpu, &odd)].map(one), [1, 2 * len - 1]);
    assert_eq!(one(algo::histogram(gpu, &odd, 1, 2..)), len - 1);
    assert_eq!(
        one(algo::reduce(gpu, &odd, 0, closure!(|a, b| if b == 0 { a } else { b }))),
        2 * len - 1
    );
    let squares = algo::scan_with(
        gpu,
        &odd,
        algo::Scan::Exclusive,
        0,
        closure!(|a: u32, b| a.wrapping_add(b)),
    )?;
    holds!(gpu, &squares, len, |(sum, at): (u32, u32)| (sum == at.wrapping_mul(at)) as u32);
    let ones = gpu.map(&odd, closure!(|it| it & 1))?;
    assert_eq!(one(algo::dot(gpu, &odd, &ones)), len.wrapping_mul(len));
    Ok(())
}

#[test]
fn reductions_and_scans_take_any_length() -> Result<()> {
    let gpu = gpu();
    if gpu.supports(ADDRESSES) { check_any_length(&gpu) } else { Ok(()) }
}

#[test]
fn without_addresses_they_run_in_parts_and_the_others_name_the_limit() -> Result<()> {
    let gpu = &*gpu_with(|builder| builder.imitate(&[volten_sys::Imitation::MinimumLimits]));
    check_any_length(gpu)?;
    let mut long = gpu.zeros::<u32>(over_the_range(gpu, 4))?;
    for result in [
        algo::argmax(gpu, &long).map(drop),
        algo::select(gpu, &long, &long).map(drop),
        algo::filter(gpu, &long, closure!(|it| it > 0)).map(drop),
        algo::sort(gpu, &mut long, Order::Ascending),
    ] {
        assert!(
            matches!(result, Err(Error::Limit { limit: "max_storage_range", .. })),
            "{result:?}"
        );
    }
    Ok(())
}

#[test]
fn selections_and_moves_reach_past_the_range() -> Result<()> {
    let gpu = gpu();
    if !gpu.supports(ADDRESSES) {
        return Ok(());
    }
    let gpu = &*gpu;
    let (odd, len) = odd_numbers(gpu)?;
    assert_eq!(one(algo::argmax(gpu, &odd)), len - 1);
    holds!(gpu, &algo::exclusive_scan(gpu, &odd)?, len, |(sum, at): (u32, u32)| (sum
        == at.wrapping_mul(at))
        as u32);
    assert_eq!(one(algo::select(gpu, &odd, &odd).map(|it| it.1)), len);
    let rest = algo::filter(gpu, &odd, closure!(|it| it != 3))?;
    assert_eq!(one(algo::sum(gpu, &rest)), len.wrapping_mul(len) - 3);
    assert_eq!(algo::top_k(gpu, &rest, 2, Order::Descending)?.1.read()?, [len - 2, len - 3]);
    drop(rest);
    let backwards = algo::mapped(0..len, closure!(|at: u32| len - 1 - at));
    holds!(gpu, &algo::gather(gpu, &odd, backwards)?, len, |(it, at): (u32, u32)| (it
        == 2 * (len - at) - 1)
        as u32);
    let rows = odd.slice(..len as usize / 3 * 3).with_shape([len as usize / 3, 3])?;
    let most = algo::reduce_along(gpu, rows, Axis::X, 0, closure!(|a, b| a.max(b)))?;
    assert_eq!(most.read()?, [1, 2, 3].map(|row| 2 * row * (len / 3) - 1));
    Ok(())
}

#[test]
fn a_sort_reaches_past_the_range() -> Result<()> {
    let gpu = gpu();
    if !gpu.supports(ADDRESSES) {
        return Ok(());
    }
    // Long values keep the keys few, since a software device would take a minute to sort the rest.
    let (gpu, len) = (&*gpu, over_the_range(&gpu, 1024) as u32);
    let mut values = gpu.zeros::<u32>(256 * len as usize)?;
    gpu.update((&mut values, 0..256 * len), closure!(|(it, at)| *it = at))?;
    let mut keys = gpu.map(0..len, closure!(|at| at % 2))?;
    algo::sort_pairs(gpu, &mut keys, values.slice_mut(..).cast::<[u32; 256]>()?, Order::Ascending)?;
    let evens = len.div_ceil(2);
    holds!(gpu, &values, 256 * len, |(it, at): (u32, u32)| {
        let row = if at / 256 < evens { at / 256 * 2 } else { (at / 256 - evens) * 2 + 1 };
        (it == row * 256 + at % 256) as u32
    });
    Ok(())
}
