//! Each form of `#[volten::kernel]` and `closure!`.

use volten::rust::{Atomic, Closure, Grid, Thread, Threads, unroll, workgroup};
use volten::{Buffer, Element, Error, Gpu, Kernel, algo, args, closure};

use crate::support::{Outcome, on_gpu};

#[volten::function]
fn square(x: i32) -> i32 {
    x * x
}

/// A kernel may be public and documented.
#[volten::kernel]
pub fn blend(gain: i32, #[each] x: i32, #[each] y: &i32) -> i32 {
    gain * square(x) + *y
}

#[test]
fn a_kernel_is_called_run_and_bound_by_name() -> Outcome {
    on_gpu(|gpu| {
        let (x, y) = (gpu.upload(&[1, 2])?, gpu.upload(&[10, 20])?);
        assert_eq!(blend(3, 2, &20), 32);
        assert_eq!(blend::call(gpu, 3, &x, &y)?.read()?, [13, 32]);
        let mut z = gpu.zeros::<i32>(3)?;
        blend::run(gpu, &gpu.upload(&[2])?, &x, y.slice(..), z.slice_mut(1..))?;
        assert_eq!(z.read()?, [0, 12, 28]);
        let named = gpu.call::<i32>(&blend::kernel()?, args! { gain: 1, x: &x, y: &y })?;
        assert_eq!(named.read()?, [11, 24]);
        let (error, line) = (blend::call(gpu, 1, &x, &z).unwrap_err(), line!());
        assert!(matches!(error, Error::Threads { .. }), "{error:?}");
        assert_eq!(error.location().map(|it| it.line()), Some(line));
        Ok(())
    })
}

#[test]
fn every_kind_of_parameter_is_passed() -> Outcome {
    #[volten::kernel]
    fn spread(
        thread: Thread,
        #[constant] terms: &[u32],
        offset: usize,
        is_on: bool,
        pair: (u32, f32),
        table: &[u32],
        grid: &Grid<u32>,
        out: &mut [u32],
        count: &[Atomic<u32>],
    ) {
        let mut sum = table[offset] + grid[[thread.x(), 1]] + pair.0 + pair.1 as u32;
        unroll(terms.len(), |at| sum += terms[at]);
        out[thread.x() + offset] = if is_on { sum } else { 0 };
        count[0].fetch_add(1);
    }

    on_gpu(|gpu| {
        let (table, grid) = (gpu.upload(&[0, 10])?, gpu.upload(&[1, 2, 3, 4])?.with_shape([2, 2])?);
        let (mut out, mut count, two) = (gpu.zeros(4)?, gpu.zeros(1)?, gpu.upload(&[2u32])?);
        let (terms, pair) = (&[100, 200], (1000, 2e3));
        spread::run(gpu, 1, terms, 1, true, pair, &table, &grid, &mut out, &mut count)?;
        assert_eq!(out.read()?, [0, 3313, 0, 0]);
        let threads = Threads::threads_from(&two);
        spread::run(gpu, threads, terms, 1, true, pair, &table, &grid, &mut out, &mut count)?;
        assert_eq!((out.read()?, count.read()?), (vec![0, 3313, 3314, 0], vec![3]));
        Ok(())
    })
}

#[test]
fn a_workgroup_shares_memory_and_totals() -> Outcome {
    #[volten::kernel(workgroup_size = [4, 1, 1])]
    fn mirror(thread: Thread, #[each] x: &mut u32, #[shared] tile: &mut [u32; 4]) {
        tile[thread.local_index()] = workgroup::inclusive_scan(*x, 0, |a, b| a + b);
        workgroup::barrier();
        *x = tile[3 - thread.local_index()];
    }

    on_gpu(|gpu| {
        let mut x = gpu.upload(&[1, 2, 3, 4, 1, 1, 1, 1])?;
        mirror::run(gpu, Threads::inferred(), &mut x)?;
        assert_eq!(x.read()?, [10, 6, 3, 1, 4, 3, 2, 1]);
        Ok(())
    })
}

#[test]
fn a_kernel_is_generic_and_takes_functions() -> Outcome {
    #[volten::kernel]
    fn twice<T: Element>(#[each] x: T, step: impl Fn(T) -> T) -> T {
        step(step(x))
    }

    fn passed_on<'a>(
        gpu: &Gpu,
        x: &Buffer<u32>,
        step: impl Closure<'a, (u32,), u32, Gpu>,
    ) -> volten::Result<Buffer<u32>> {
        gpu.map(x, step)
    }

    on_gpu(|gpu| {
        let (x, k) = (gpu.upload(&[1u32, 2])?, 3);
        assert_eq!(twice::call(gpu, &x, closure!(|x| x * k))?.read()?, [9, 18]);
        assert_eq!(passed_on(gpu, &x, closure!(move |x| x + k))?.read()?, [4, 5]);
        let add = Kernel::builder().each::<u32>("x").scalar::<u32>("k").returns::<u32>();
        let add = add.wgsl("return x + k;")?.closure(args! { k: 5u32 })?;
        assert_eq!(twice::<u32>::call(gpu, &x, add)?.read()?, [11, 12]);
        Ok(())
    })
}

#[test]
fn closures_capture_values_fields_buffers_and_grids() -> Outcome {
    struct Shop {
        prices: Buffer<i32>,
        tax: i32,
    }

    on_gpu(|gpu| {
        let shop = Shop { prices: gpu.upload(&[10, 20])?, tax: 2 };
        let items = gpu.generate(3, closure!(|at| at as u32 % 2))?;
        let mut totals = gpu.upload(&[1; 3])?;
        gpu.update(
            (&mut totals, &items),
            closure!(|(total, item)| *total += shop.prices[item as usize] * shop.tax),
        )?;
        assert_eq!(totals.read()?, [21, 41, 21]);

        let table = gpu.generate([2, 3], closure!(|[x, y]| (10 * y + x) as i32))?;
        let grid = table.as_grid();
        let column = algo::mapped(0..3u32, closure!(|y: u32| -> i32 { grid[[1, y as usize]] }));
        assert_eq!(gpu.map(column, closure!(|it| square(it)))?.read()?, [1, 121, 441]);
        Ok(())
    })
}

#[test]
fn a_checked_kernel_prints_and_panics() -> Outcome {
    #[volten::kernel]
    fn fussy(#[each] x: u32) -> u32 {
        println!("x is {x}");
        assert!(x != 7, "not seven");
        x
    }

    let gpu = Gpu::builder().checked(true).logging(8).build()?;
    let result = fussy::call(&gpu, &gpu.upload(&[7])?)?;
    assert_eq!(gpu.take_log()?.records[0].text(), "x is 7");
    assert!(matches!(gpu.wait(), Err(Error::Panic { thread: [0, 0, 0], .. })), "{result:?}");
    Ok(())
}
