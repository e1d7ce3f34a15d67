//! The algorithms that take closures, keys and counts.

use volten::algo::{self, Axis, Order, Scan};
use volten::{Counted, Shape, closure};

use crate::support::{Outcome, on_gpu};

#[test]
fn totals_take_an_operator_an_axis_segments_or_keys() -> Outcome {
    on_gpu(|gpu| {
        let x = gpu.upload(&[1u32, 2, 3, 4, 5, 6])?.with_shape(Shape::row_major([2, 3]))?;
        let (add, last) =
            (closure!(|a: u32, b: u32| a + b), closure!(|a, b| if b > 0 { b } else { a }));
        assert_eq!(algo::reduce(gpu, &x, 0, last)?.read()?, [6]);
        assert_eq!(algo::scan(gpu, &x, 0, add)?.read()?, [1, 3, 6, 10, 15, 21]);
        assert_eq!(algo::scan_with(gpu, 1..4u32, Scan::Exclusive, 0, add)?.read()?, [0, 1, 3]);

        assert_eq!(algo::reduce_along(gpu, &x, Axis::X, 0, add)?.read()?, [6, 15]);
        let down = algo::scan_along(gpu, &x, Axis::Y, Scan::Inclusive, 0, add)?;
        assert_eq!(down.read()?, [1, 2, 3, 5, 7, 9]);
        let (alone, rest) = (closure!(|x: u32| x), closure!(|x: u32, sum: u32| sum - x));
        let others = algo::normalize_along(gpu, &x, Axis::X, alone, 0, add, rest)?;
        assert_eq!(others.read()?, [5, 4, 3, 11, 10, 9]);

        let offsets = gpu.upload(&[0, 2, 2, 6])?;
        assert_eq!(algo::reduce_segments(gpu, &x, &offsets, 0, add)?.read()?, [3, 0, 18]);
        let running = algo::scan_segments(gpu, &x, &offsets, Scan::Inclusive, 0, add)?;
        assert_eq!(running.read()?, [1, 3, 3, 7, 12, 18]);

        let keys = gpu.upload(&[7, 7, 8, 7, 7, 7])?.with_shape([3, 2])?;
        let (runs, sums) = algo::reduce_by_key(gpu, &keys, &x, 0, add)?;
        assert_eq!((runs.read()?, sums.read()?), (vec![7, 8, 7], vec![3, 3, 15]));
        let before = algo::scan_by_key(gpu, &keys, &x, Scan::Exclusive, 0, add)?;
        assert_eq!(before.read()?, [0, 1, 0, 0, 4, 9]);
        Ok(())
    })
}

#[test]
fn a_count_stays_on_the_device() -> Outcome {
    on_gpu(|gpu| {
        let x = gpu.upload(&[7, 7, -2, 4, -9])?;
        let (kept, places) = algo::filter(gpu, (&x, 0..5u32), closure!(|(x, _)| x > 0))?;
        assert_eq!((kept.capacity(), places.read()?), (5, vec![0, 1, 3]));
        assert_eq!(algo::min(gpu, &kept)?.read()?, [4]);
        assert_eq!(algo::sum(gpu, algo::mapped(&kept, closure!(|x: i32| x * x)))?.read()?, [114]);
        assert_eq!(algo::unique(gpu, &kept)?.read()?, [7, 4]);

        let (odd, even) = algo::partition(gpu, &x, closure!(|x| x % 2 != 0))?;
        let (mut both, lost) = algo::concat(gpu, &even, &odd, 4)?;
        assert_eq!((both.read()?, lost.read()?), (vec![-2, 4, 7, 7], vec![1]));
        algo::sort(gpu, &mut both, Order::Descending)?;
        assert_eq!(gpu.map(&both, closure!(|x| x + 1))?.read()?, [8, 8, 5, -1]);

        let (padded, count) = Counted::new(x, &gpu.upload(&[2])?)?.into_padded(0)?;
        assert_eq!((padded.read()?, count.read()?), (vec![7, 7, 0, 0, 0], vec![2]));
        Ok(())
    })
}

#[test]
fn elements_are_sorted_ranked_found_and_moved() -> Outcome {
    on_gpu(|gpu| {
        let mut x = gpu.upload(&[21u32, 12, 33, 11])?;
        let order = algo::argsort(gpu, &x, Order::Ascending)?;
        let sorted = algo::gather(gpu, &x, &order)?;
        assert_eq!((order.read()?, sorted.read()?), (vec![3, 1, 0, 2], vec![11, 12, 21, 33]));
        let (best, places) = algo::top_k(gpu, &x, 2, Order::Descending)?;
        assert_eq!((best.read()?, places.read()?), (vec![33, 21], vec![2, 0]));

        let needles = algo::iota(gpu, 11..14)?;
        assert_eq!(algo::lower_bound(gpu, &sorted, &needles)?.read()?, [0, 1, 2]);
        assert_eq!(algo::upper_bound(gpu, &sorted, &needles)?.read()?, [1, 2, 2]);

        algo::sort_by_key(gpu, &mut x, Order::Ascending.bits(0..4), closure!(|x| x % 10))?;
        assert_eq!(x.read()?, [21, 11, 12, 33]);
        algo::scatter(gpu, &needles, &gpu.upload(&[3, 99, 0])?, &mut x)?;
        assert_eq!(x.read()?, [13, 11, 12, 11]);
        Ok(())
    })
}
