//! A thread's place, grids, scattered writes and atomics.

use volten::rust::{Atomic, Grid, Thread, Threads};
use volten::{Feature, Result};
use volten_tests::gpu;

use super::validate;

#[volten::kernel]
fn place(thread: Thread) -> [u32; 7] {
    let ([x, y, z], [width, height, depth]) = (thread.id(), thread.count());
    [x, y, z, width, height, depth, thread.index()].map(|it| it as u32)
}

#[test]
fn threads_know_their_place_as_on_the_cpu() -> Result<()> {
    let gpu = gpu();
    for count in [[1, 1, 1], [300, 1, 1], [7, 50, 1], [3, 5, 11]] {
        let right: Vec<_> = Thread::all(count).map(place).collect();
        assert_eq!(place::call(&*gpu, count)?.read()?, right);
    }
    Ok(())
}

#[test]
fn threads_know_their_workgroup() -> Result<()> {
    #[volten::kernel(workgroup_size = [4, 2, 1])]
    fn group(thread: Thread) -> [[u32; 3]; 5] {
        let all = [
            thread.local_id(),
            thread.workgroup_id(),
            thread.workgroup_count(),
            thread.workgroup_size(),
            [thread.local_index(); 3],
        ];
        all.map(|it| it.map(|it| it as u32))
    }

    let gpu = gpu();
    let right = |[x, y]: [u32; 2]| {
        [[x % 4, y % 2, 0], [x / 4, y / 2, 0], [2, 3, 1], [4, 2, 1], [x % 4 + y % 2 * 4; 3]]
    };
    let all = |width, height| (0..height).flat_map(move |y| (0..width).map(move |x| right([x, y])));
    assert_eq!(group::call(&*gpu, [6, 5])?.read()?, all(6, 5).collect::<Vec<_>>());
    let whole = group::call(&*gpu, Threads::groups([2, 3, 1]))?;
    assert_eq!(whole.read()?, all(8, 6).collect::<Vec<_>>());
    Ok(())
}

#[volten::kernel]
fn scatter(thread: Thread, #[each] to: u32, places: &mut [u32]) {
    places[to as usize] = thread.x() as u32 + 1;
}

#[test]
fn a_count_is_inferred_or_read_from_the_device() -> Result<()> {
    let gpu = gpu();
    let (to, count) = (gpu.upload(&[3, 0, 99, 1])?, gpu.upload(&[2])?);
    let (mut all, mut some) = (gpu.zeros(4)?, gpu.zeros(4)?);
    scatter::run(&*gpu, Threads::inferred(), &to, &mut all)?;
    scatter::run(&*gpu, Threads::threads_from(&count), &to, &mut some)?;
    assert_eq!(gpu.read(&(all, some))?, (vec![2, 4, 0, 1], vec![2, 0, 0, 1]));
    Ok(())
}

#[test]
fn generic_code_counts_the_threads_of_workgroups_that_are_read_from_the_device() -> Result<()> {
    #[volten::kernel(workgroup_size = [16, 1, 1])]
    fn count<T: volten::algo::Number>(_thread: Thread, one: T, total: &[volten::rust::Atomic<T>]) {
        total[0].fetch_add(one);
    }

    let gpu = gpu();
    let (groups, mut total) = (gpu.upload(&[3, 2])?, gpu.zeros(1)?);
    count::<i32>::run(&*gpu, Threads::groups_from(&groups), -1, &mut total)?;
    assert_eq!(total.read()?, [-96]);
    Ok(())
}

#[volten::kernel]
fn permute(thread: Thread, from: &Grid<u32>, to: &mut Grid<u32>) {
    let [x, y, z] = thread.id();
    to[[z, x, y]] = from[[x, y, z]] + 1000 * (from.depth() + to.height()) as u32;
}

#[test]
fn grids_are_indexed_as_on_the_cpu() -> Result<()> {
    let gpu = gpu();
    let from = Grid::new([2, 3, 4], (0..24).collect());
    let mut to = Grid::new([4, 2, 3], vec![0; 24]);
    let mut on_device = gpu.zeros(24)?.with_shape(to.dims())?;
    let input = gpu.upload(from.as_slice())?.with_shape(from.dims())?;
    permute::run(&*gpu, from.dims(), &input, &mut on_device)?;
    Thread::all(from.dims()).for_each(|thread| permute(thread, &from, &mut to));
    assert_eq!(on_device.read()?, to.as_slice());
    Ok(())
}

#[test]
fn an_index_past_one_axis_does_not_reach_the_next_row() -> Result<()> {
    #[volten::kernel]
    fn shift(thread: Thread, from: &Grid<u32>, to: &mut Grid<u32>) -> u32 {
        let [x, y, _] = thread.id();
        to[[x + 1, y]] = from[[x, y]];
        from[[x.wrapping_sub(1), y]]
    }

    let gpu = gpu();
    let from = gpu.upload(&[1, 2, 3, 4])?.with_shape([2, 2])?;
    let mut to = gpu.zeros(4)?.with_shape([2, 2])?;
    assert_eq!(shift::call(&*gpu, [2, 2], &from, &mut to)?.read()?, [0, 1, 0, 3]);
    assert_eq!(to.read()?, [0, 1, 0, 3]);
    Ok(())
}

#[test]
fn a_part_of_a_slice_guards_its_own_ends() -> Result<()> {
    #[volten::kernel]
    fn poke(_thread: Thread, at: usize, items: &mut [u32]) -> [u32; 2] {
        let part = &mut items[1..3];
        part[at] = 9;
        [part[at], part[at..].len() as u32]
    }

    let gpu = gpu();
    let mut items = gpu.upload(&[1, 2, 3, 4, 5])?;
    assert_eq!(poke::call(&*gpu, 1, 2, &mut items)?.read()?, [[0, 0]]);
    assert_eq!(poke::call(&*gpu, 1, u32::MAX as usize, &mut items)?.read()?, [[0, 0]]);
    assert_eq!(poke::call(&*gpu, 1, 1, &mut items)?.read()?, [[9, 1]]);
    assert_eq!(items.read()?, [1, 2, 9, 4, 5]);
    Ok(())
}

#[test]
fn a_loop_keeps_its_guards_unless_every_index_is_inside() -> Result<()> {
    /// Sums along a line from `[x, y]` through the grid, and along a row's own slice.
    #[volten::kernel]
    fn walk(#[each] [x, y, dx, dy, len]: [u32; 5], grid: &Grid<u32>) -> [u32; 2] {
        let [x, y, dx, dy, len] = [x, y, dx, dy, len].map(|it| it as usize);
        let row = &grid.as_slice()[grid.width()..][..grid.width()];
        let line = (0..len).map(|at| grid[[x + at * dx, y + at * dy]]).sum();
        [line, (x..x + len).map(|at| row[at]).sum()]
    }

    let (gpu, cells) = (gpu(), Vec::from_iter((0..35).map(|at| at * at + 1)));
    let steps = super::pairs(&[0, 1, 2, u32::MAX, 1 << 31]);
    let mut cases = Vec::new();
    for [x, y] in super::pairs(&[0, 1, 4, 6, 7]) {
        cases.extend(steps.iter().flat_map(|&[dx, dy]| (0..9).map(move |len| [x, y, dx, dy, len])));
    }
    let cell = |x: u32, y: u32| if x < 7 && y < 5 { cells[(7 * y + x) as usize] } else { 0 };
    let right = cases.iter().map(|&[x, y, dx, dy, len]| {
        let along = |start: u32, step: u32, at: u32| start.wrapping_add(at.wrapping_mul(step));
        let line: u32 = (0..len).map(|at| cell(along(x, dx, at), along(y, dy, at))).sum();
        [line, (x..x + len).map(|at| cell(at, 1)).sum()]
    });
    let grid = gpu.upload(&cells)?.with_shape([7, 5])?;
    assert!(walk::call(&*gpu, &gpu.upload(&cases)?, &grid)?.read()?.into_iter().eq(right));
    validate(walk::kernel());
    Ok(())
}

macro_rules! integer_atomics {
    ($($test:ident: $ty:ty, $features:expr;)*) => {$(
        #[test]
        fn $test() -> Result<()> {
            #[volten::kernel]
            fn apply(#[each] x: $ty, cells: &[Atomic<$ty>]) {
                cells[0].fetch_add(x);
                cells[1].fetch_sub(x);
                cells[2].fetch_min(x);
                cells[3].fetch_max(x);
                cells[4].fetch_and(x | !0xf0f);
                cells[5].fetch_or(x & 0xf0f0);
                cells[6].fetch_xor(x);
                cells[8].fetch_xor(cells[7].swap(5));
                cells[9].store(7);
                let mut seen = cells[10].load();
                while let Err(other) = cells[10].compare_exchange(seen, seen.wrapping_mul(x | 1)) {
                    seen = other;
                }
            }

            let gpu = gpu();
            if !gpu.supports($features) {
                return Ok(());
            }
            let mut random = fastrand::Rng::with_seed(1);
            let inputs: Vec<_> = (0..300).map(|_| random.u64(..) as $ty).collect();
            let mut cells = gpu.upload(&[0x1234; 11])?;
            apply::run(&*gpu, &gpu.upload(&inputs)?, &mut cells)?;
            let on_cpu = [0x1234; 11].map(Atomic::new);
            inputs.iter().for_each(|&x| apply(x, &on_cpu));
            assert_eq!(cells.read()?, on_cpu.map(|it| it.load()));
            validate(apply::kernel());
            Ok(())
        }
    )*};
}

integer_atomics! {
    atomics_on_u32_agree_with_the_cpu: u32, &[];
    atomics_on_i32_agree_with_the_cpu: i32, &[];
    atomics_on_i64_agree_with_the_cpu: i64, &[Feature::Int64, Feature::AtomicInt64];
}

#[test]
fn floats_are_added_atomically_in_a_grid() -> Result<()> {
    #[volten::kernel]
    fn splat(#[each] x: u32, sums: &Grid<Atomic<f32>>) {
        sums[[x as usize % 2, 0]].fetch_add(0.5);
        sums[[x as usize % 2, 1]].fetch_sub(x as f32);
    }

    let gpu = gpu();
    validate(splat::kernel());
    if gpu.supports(&[Feature::AtomicAddF32]) {
        let mut sums = gpu.zeros(4)?.with_shape([2, 2])?;
        splat::run(&*gpu, &gpu.generate(200, volten::closure!(|at| at as u32))?, &mut sums)?;
        assert_eq!(sums.read()?, [50.0, 50.0, -9900.0, -10_000.0]);
    }
    Ok(())
}
