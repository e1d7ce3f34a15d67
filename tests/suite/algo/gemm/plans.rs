//! A plan fuses the maps that follow a product into it, where that changes no result.

use volten::{Buffer, Gpu, Handle, Plan, Planner, Recorder, Result, algo, closure};
use volten_tests::gpu_with;

type Pair<R> = (Buffer<f32, R>, Buffer<f32, R>);

/// Compares a plan with its eager calls, and returns its dispatches beyond those of one product, and its explanation.
fn run(
    [m, k]: [usize; 2],
    eager: fn(&Gpu, &Pair<Gpu>) -> Result<Buffer<f32>>,
    planned: fn(&Planner, &Pair<Planner>) -> Result<Handle<f32>>,
) -> Result<(u64, String)> {
    let gpu = gpu_with(|builder| builder.checked(false));
    let matrix = |size: [usize; 2]| {
        gpu.generate(size, closure!(|[x, y]| ((x * 7 + y * 3) % 5) as f32 - 2.0))
    };
    let inputs = (matrix([k, m])?, matrix([m, k])?);
    let mut job = Plan::new(move |p, inputs: Pair<Planner>| planned(p, &inputs)).job(&gpu);
    assert_eq!(job.run(&inputs)?.read()?, eager(&gpu, &inputs)?.read()?);
    let start = gpu.stats().dispatches;
    algo::matmul(&*gpu, &inputs.0, &inputs.1)?;
    let middle = gpu.stats().dispatches;
    job.run(&inputs)?;
    Ok((gpu.stats().dispatches - middle - (middle - start), job.explain(&inputs)?.to_string()))
}

macro_rules! run {
    ($size:expr, |$r:ident, $inputs:pat_param| $body:expr) => {{
        fn body<R: Recorder>($r: &R, $inputs: &Pair<R>) -> Result<Buffer<f32, R>> {
            $body
        }
        run($size, body, body)?
    }};
}

#[volten::kernel]
fn add_row(thread: volten::rust::Thread, #[each] x: f32, row: &[f32]) -> f32 {
    x + row[thread.x()]
}

#[test]
fn following_maps_run_in_the_product() -> Result<()> {
    for size in [[68, 20], [67, 20], [12, 30_000]] {
        let (more, text) = run!(size, |r, (a, b)| {
            let sums = algo::matmul(r, a, b)?;
            r.map(&add_row::call(r, sums.shape(), &sums, a)?, closure!(|x| x.max(0.0)))
        });
        assert_eq!(more, 0, "{text}");
    }
    // Also after a function of its own, and with a second input.
    let (more, text) = run!([68, 68], |r, (a, b)| {
        let halves = algo::gemm_map(r, a, b, closure!(|sum, [x, ..]| sum / 2.0 + x as f32))?;
        r.map((&halves, a), closure!(|(half, a)| half * a))
    });
    assert_eq!(more, 0, "{text}");
    Ok(())
}

#[test]
fn maps_that_would_see_or_spoil_other_elements_stay_apart() -> Result<()> {
    let (_, text) = run!([68, 68], |r, (a, b)| {
        let sums = algo::matmul(r, a, b)?;
        add_row::call(r, sums.shape(), &sums, &sums)
    });
    assert!(text.contains("a thread reads more than its own element"), "{text}");
    let (_, text) = run!([68, 68], |r, (a, b)| {
        let mut x = a.try_clone()?;
        let sums = algo::matmul(r, &x, b)?;
        r.update((&mut x, &sums), closure!(|(x, sum)| *x += sum)).map(|()| x)
    });
    assert!(text.contains("an input of the first changes"), "{text}");
    let (_, text) = run!([68, 68], |r, (a, b)| {
        let sums = algo::matmul(r, a, b)?;
        algo::matmul(r, &r.map(&sums, closure!(|x| x.min(1.0)))?, &sums)
    });
    assert!(text.contains("several dispatches read the result"), "{text}");
    Ok(())
}

#[test]
fn two_products_can_feed_one_map() -> Result<()> {
    let (_, text) = run!([68, 68], |r, (a, b)| {
        let (first, second) = (algo::matmul(r, a, b)?, algo::matmul(r, b, a)?);
        algo::sum(r, &r.map((&first, &second), closure!(|(x, y)| (x - y).abs()))?)
    });
    assert!(text.contains("is fused with"), "{text}");
    Ok(())
}
