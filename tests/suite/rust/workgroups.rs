//! Shared memory, barriers, and what workgroups and subgroups do together.

use volten::rust::{Atomic, Thread, Threads, subgroup, workgroup};
use volten::{Feature, Result};
use volten_tests::gpu;

use super::algorithms::{IDENTITY, compose, maps};
use super::validate;

#[test]
fn a_kernel_with_a_barrier_returns_a_result() -> Result<()> {
    #[volten::kernel(workgroup_size = [64, 1, 1])]
    fn mirror(thread: Thread, #[each] x: u32, #[shared] tile: &mut [u32; 64]) -> u32 {
        let untouched = tile[thread.local_index()];
        tile[thread.local_index()] = if thread.in_range() { x } else { 7777 };
        workgroup::barrier();
        tile[63 - thread.local_index()] + untouched
    }

    let gpu = gpu();
    let x = gpu.upload(&(0..150).collect::<Vec<_>>())?;
    let right: Vec<_> = (0..150).map(|at| if at ^ 63 < 150 { at ^ 63 } else { 7777 }).collect();
    assert_eq!(mirror::call(&*gpu, Threads::inferred(), &x)?.read()?, right);
    validate(mirror::kernel());
    Ok(())
}

#[test]
fn a_tiled_product_is_right_at_its_edges() -> Result<()> {
    const TILE: usize = 8;

    #[volten::kernel(workgroup_size = [TILE as u32, TILE as u32, 1])]
    fn product(
        thread: Thread,
        a: &volten::rust::Grid<i32>,
        b: &volten::rust::Grid<i32>,
        #[shared] tiles: &mut [[[i32; TILE]; TILE]; 2],
    ) -> i32 {
        let ([x, y, _], [column, row, _], mut sum) = (thread.id(), thread.local_id(), 0);
        for start in (0..a.width()).step_by(TILE) {
            tiles[0][row][column] = a[[start + column, y]];
            tiles[1][row][column] = b[[x, start + row]];
            workgroup::barrier();
            sum += (0..TILE).map(|at| tiles[0][row][at] * tiles[1][at][column]).sum::<i32>();
            workgroup::barrier();
        }
        sum
    }

    let (gpu, [rows, inner, columns]) = (gpu(), [11, 19, 13]);
    let numbers = |len| (0..len as i32).map(|at| at * 7 % 23 - 11).collect::<Vec<_>>();
    let (a, b) = (numbers(rows * inner), numbers(inner * columns));
    let cell =
        |at| (0..inner).map(|k| a[at / columns * inner + k] * b[k * columns + at % columns]).sum();
    let right: Vec<i32> = (0..rows * columns).map(cell).collect();
    let a = gpu.upload(&a)?.with_shape([inner, rows])?;
    let b = gpu.upload(&b)?.with_shape([columns, inner])?;
    assert_eq!(product::call(&*gpu, [columns, rows], &a, &b)?.read()?, right);
    Ok(())
}

#[test]
fn shared_atomics_count() -> Result<()> {
    #[volten::kernel(workgroup_size = [32, 1, 1])]
    fn count(
        thread: Thread,
        #[each] digit: u32,
        #[shared] bins: &[Atomic<u32>; 10],
        #[shared] most: &Atomic<u32>,
        totals: &[Atomic<u32>],
    ) {
        if thread.in_range() {
            bins[digit as usize].fetch_add(1);
            most.fetch_max(digit);
        }
        workgroup::barrier();
        if thread.local_index() == 0 {
            for (total, bin) in totals.iter().zip(bins) {
                total.fetch_add(bin.load());
            }
            totals[10].fetch_max(most.load());
        }
    }

    let gpu = gpu();
    let digits = gpu.upload(&(0..333).map(|at| at % 9).collect::<Vec<_>>())?;
    let mut totals = gpu.zeros(11)?;
    count::run(&*gpu, Threads::inferred(), &digits, &mut totals)?;
    assert_eq!(totals.read()?, [37, 37, 37, 37, 37, 37, 37, 37, 37, 0, 8]);
    validate(count::kernel());
    Ok(())
}

#[test]
fn a_storage_barrier_orders_a_buffer() -> Result<()> {
    #[volten::kernel(workgroup_size = [64, 1, 1])]
    fn swap(thread: Thread, cells: &mut [u32]) -> u32 {
        cells[thread.x()] = 3 * thread.x() as u32;
        workgroup::storage_barrier();
        cells[thread.x() ^ 63]
    }

    let gpu = gpu();
    let right: Vec<_> = (0..256).map(|at| 3 * (at ^ 63)).collect();
    assert_eq!(swap::call(&*gpu, 256, &mut gpu.zeros(256)?)?.read()?, right);
    validate(swap::kernel());
    Ok(())
}

#[test]
fn a_workgroup_reduces_and_scans_in_order() -> Result<()> {
    fn check<const SIZE: u32>(gpu: &volten::Gpu) -> Result<()> {
        #[volten::kernel(workgroup_size = [SIZE, 1, 1])]
        fn together<const SIZE: u32>(#[each] x: [u32; 2]) -> [[u32; 2]; 3] {
            let mut total = IDENTITY;
            for _ in 0..2 {
                total = compose(total, workgroup::reduce(x, IDENTITY, compose));
            }
            let inclusive = workgroup::inclusive_scan(x, IDENTITY, compose);
            [total, inclusive, workgroup::exclusive_scan(x, IDENTITY, compose)]
        }

        let inputs = maps(301);
        let right = inputs.chunks(SIZE as usize).flat_map(|group| {
            let first = |len: usize| group[..len].iter().copied().fold(IDENTITY, compose);
            let total = compose(first(group.len()), first(group.len()));
            (0..group.len()).map(move |at| [total, first(at + 1), first(at)])
        });
        let found = together::<SIZE>::call(gpu, &gpu.upload(&inputs)?)?.read()?;
        assert_eq!(found, right.collect::<Vec<_>>(), "in workgroups of {SIZE}");
        validate(together::<SIZE>::kernel());
        Ok(())
    }

    let gpu = gpu();
    check::<1>(&gpu).and(check::<7>(&gpu)).and(check::<100>(&gpu)).and(check::<128>(&gpu))
}

#[test]
fn a_workgroup_reduces_tuples_and_options() -> Result<()> {
    #[volten::kernel(workgroup_size = [4, 2, 1])]
    fn first_negative(thread: Thread, #[each] x: f32) -> [f32; 2] {
        let own = (x < 0.0).then_some((thread.local_index(), x));
        let first = workgroup::reduce(own, None, |a, b| a.or(b));
        first.map_or([-1.0; 2], |(at, x)| [at as f32, x])
    }

    let gpu = gpu();
    let x =
        gpu.upload(&[1.0, 1.0, 1.0, 1.0, 1.0, 1.0, -2.0, -3.0, 1.0, 1.0])?.with_shape([5, 2])?;
    let found = first_negative::call(&*gpu, Threads::inferred(), &x)?.read()?;
    assert_eq!(found[3..6], [[5.0, -2.0], [-1.0, -1.0], [5.0, -2.0]]);
    Ok(())
}

#[test]
fn a_subgroups_barrier_shows_its_lanes_each_others_writes() -> Result<()> {
    #[volten::kernel(workgroup_size = [64, 1, 1])]
    fn both_ways(#[each] x: u32, #[shared] all: &mut [u32; 64]) -> [u32; 2] {
        let own = (subgroup::id() * subgroup::size() + subgroup::lane()) as usize;
        all[own] = x;
        subgroup::barrier();
        [all[own ^ 1], subgroup::shuffle_xor(x, 1)]
    }

    let gpu = gpu();
    validate(both_ways::kernel());
    if gpu.supports(&[Feature::SubgroupShuffle]) {
        let found = both_ways::call(&*gpu, &gpu.upload(&Vec::from_iter(1..=64))?)?.read()?;
        assert!(found.iter().all(|&[shared, shuffled]| shared == shuffled), "{found:?}");
    }
    Ok(())
}

#[test]
fn subgroups_work_together() -> Result<()> {
    #[volten::kernel(workgroup_size = [64, 1, 1])]
    fn together(#[each] x: i32) -> [i32; 24] {
        let (lane, size, is_odd) = (subgroup::lane(), subgroup::size(), x & 1 == 1);
        let (up, down) = (subgroup::shuffle_up(x, 1), subgroup::shuffle_down(x, 1));
        [
            (subgroup::id() * size + lane) as i32,
            size as i32,
            (subgroup::count() * size) as i32,
            subgroup::elect().into(),
            subgroup::all(is_odd).into(),
            subgroup::any(is_odd).into(),
            subgroup::ballot(is_odd).map(u32::count_ones).iter().sum::<u32>() as i32,
            subgroup::broadcast_first(x),
            subgroup::shuffle([0, x], size - 1 - lane)[1],
            subgroup::shuffle_xor(x, 1),
            if lane > 0 { up } else { 0 },
            if lane + 1 < size { down } else { 0 },
            subgroup::sum(x),
            subgroup::product(x),
            subgroup::min(x),
            subgroup::max(x as u32) as i32,
            subgroup::and(x),
            subgroup::or(x),
            subgroup::xor(x),
            subgroup::inclusive_sum(x),
            subgroup::exclusive_sum(x as f32) as i32,
            subgroup::inclusive_product(x),
            subgroup::exclusive_product(x),
            subgroup::max(x as f32) as i32,
        ]
    }

    let gpu = gpu();
    validate(together::kernel());
    use Feature as F;
    let features = [
        F::SubgroupVote,
        F::SubgroupArithmetic,
        F::SubgroupBallot,
        F::SubgroupShuffle,
        F::SubgroupShuffleRelative,
    ];
    if !gpu.supports(&features) {
        return Ok(());
    }
    let inputs: Vec<_> = (0..64).map(|at| (at * 37 % 101 - 50) | (at / 32)).collect();
    let found = together::call(&*gpu, &gpu.upload(&inputs)?)?.read()?;
    // A device may deal the threads to its lanes in any way.
    let mut threads: Vec<_> = found.iter().zip(inputs).collect();
    threads.sort_by_key(|it| it.0[0]);
    let size = found[0][1] as usize;
    for group in threads.chunk_by(|a, b| a.0[0] as usize / size == b.0[0] as usize / size) {
        let x: Vec<_> = group.iter().map(|it| it.1).collect();
        let odd = x.iter().filter(|&it| it & 1 == 1).count();
        let fold = |len: usize, start, join: fn(i32, i32) -> i32| {
            x[..len].iter().copied().fold(start, join)
        };
        for (lane, (found, _)) in group.iter().enumerate() {
            let right = [
                64,
                (lane == 0).into(),
                (odd == size).into(),
                (odd > 0).into(),
                odd as i32,
                x[0],
                x[size - 1 - lane],
                x[lane ^ 1],
                lane.checked_sub(1).map_or(0, |at| x[at]),
                x.get(lane + 1).copied().unwrap_or(0),
                fold(size, 0, i32::wrapping_add),
                fold(size, 1, i32::wrapping_mul),
                fold(size, i32::MAX, i32::min),
                fold(size, 0, |a, b| (a as u32).max(b as u32) as i32),
                fold(size, -1, |a, b| a & b),
                fold(size, 0, |a, b| a | b),
                fold(size, 0, |a, b| a ^ b),
                fold(lane + 1, 0, i32::wrapping_add),
                fold(lane, 0, i32::wrapping_add),
                fold(lane + 1, 1, i32::wrapping_mul),
                fold(lane, 1, i32::wrapping_mul),
                fold(size, i32::MIN, i32::max),
            ];
            assert_eq!(found[2..], right, "in lane {lane} of {x:?}");
        }
    }
    Ok(())
}
