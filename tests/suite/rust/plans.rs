//! Rust kernels in plans.

use volten::rust::{Grid, Thread};
use volten::{Handle, Kernel, Param, Plan, Recorder, Result, algo, args, closure};
use volten_tests::gpu;

#[volten::kernel]
fn scale(factor: i32, #[each] x: i32) -> i32 {
    factor * x
}

#[test]
fn rust_fuses_with_wgsl_and_glsl_and_saved_kernels() -> Result<()> {
    let gpu = gpu();
    let of_x = || Kernel::builder().each::<i32>("x").returns::<i32>();
    let (wgsl, glsl) = (of_x().wgsl("return x + 1;")?, of_x().glsl("return x - 7;")?);
    // SAFETY: the bytes are a kernel's.
    let saved = unsafe { Kernel::from_bytes(&scale::kernel()?.to_bytes()) }?;
    let plan = Plan::new(move |p, (x, k): (Handle<i32>, Param<i32>)| {
        let a = p.call::<i32>(&wgsl, args! { x: &scale::call(p, &k, &x)? })?;
        let b =
            p.call::<i32>(&glsl, args! { x: &p.map((&a, &x), closure!(|(a, x)| a * k - x))? })?;
        p.call::<i32>(&saved, args! { factor: 10, x: &b })
    });
    let (mut job, x) = (plan.job(&gpu), gpu.upload(&[1, -2, 3])?);
    for k in [2, -5] {
        let right = [1, -2, 3].map(|x| ((k * x + 1) * k - x - 7) * 10);
        assert_eq!(job.run((&x, k))?.read()?, right);
    }
    assert_eq!(job.explain((&x, 0))?.dispatches(), 1);
    Ok(())
}

#[test]
fn a_closure_gathers_from_a_handle_and_updates_an_input() -> Result<()> {
    let gpu = gpu();
    let plan = Plan::new(|p, (mut x, k): (Handle<u32>, Param<u32>)| {
        let squares = p.generate(4, closure!(|at| (at * at) as u32 + k))?;
        p.update(&mut x, closure!(|x| *x = squares[*x as usize]))?;
        algo::reduce(p, &x, 0, closure!(|a, b| a.max(b)))
    });
    let (mut job, mut x) = (plan.job(&gpu), gpu.upload(&[3, 0, 1])?);
    assert_eq!(job.run((&mut x, 1))?.read()?, [10]);
    assert_eq!(x.read()?, [10, 1, 2]);
    assert_eq!(job.run((&mut x, 5))?.read()?, [9]);
    assert_eq!(x.read()?, [0, 6, 9]);
    Ok(())
}

#[test]
fn a_map_moves_into_the_sum_that_reads_it() -> Result<()> {
    let gpu = gpu();
    let summed = Plan::new(|p, x: Handle<u32>| algo::sum(p, &x));
    let mapped = Plan::new(|p, x: Handle<u32>| algo::sum(p, &p.map(&x, closure!(|x| x * 3 + 1))?));
    let x = gpu.upload(&[2u32; 5000])?;
    assert_eq!(mapped.job(&gpu).run(&x)?.read()?, [35_000]);
    let [plain, linked] = [summed, mapped].map(|it| it.job(&gpu).explain(&x).unwrap().dispatches());
    assert_eq!(linked, plain);
    Ok(())
}

#[test]
fn a_panic_in_one_fused_kernel_leaves_the_others_to_run() -> Result<()> {
    let gpu = gpu();
    let plan = Plan::new(|p, x: Handle<u32>| {
        let less = p.map(&x, closure!(|x| x.checked_sub(1).unwrap() + 50))?;
        p.map(&less, closure!(|x| x + 100))
    });
    let (mut job, x) = (plan.job(&gpu), gpu.upload(&[3, 0])?);
    assert_eq!((job.run(&x)?.read()?, job.explain(&x)?.dispatches()), (vec![152, 100], 1));
    Ok(())
}

#[test]
fn a_stencil_repeats() -> Result<()> {
    #[volten::kernel]
    fn turn(thread: Thread, cells: &Grid<u32>) -> u32 {
        cells[[(thread.x() + 1) % cells.width(), thread.y()]] + 10
    }

    let gpu = gpu();
    let plan = Plan::new(|p, cells: Handle<u32>| {
        p.repeat(4, cells, |cells| turn::call(p, cells.shape(), cells))
    });
    let cells = gpu.upload(&[1, 2, 3, 4, 5, 6])?.with_shape([3, 2])?;
    assert_eq!(plan.job(&gpu).run(&cells)?.read()?, [42, 43, 41, 45, 46, 44]);
    Ok(())
}
