//! WGSL and GLSL in the place of a closure.

use volten::{
    Args, ArgumentProblem, Error, Handle, Kernel, KernelBuilder, Param, Plan, Result, algo, args,
};
use volten_tests::gpu;

use super::super::numbers::assert_same;
use super::Sample;

fn binary() -> KernelBuilder {
    Kernel::builder().each::<u32>("a").each::<u32>("b").returns::<u32>()
}

#[test]
fn an_operator_comes_from_wgsl_or_glsl() -> Result<()> {
    const THEN: &str =
        "return (((a & 0xffffu) * b) & 0xffffu) | (((a >> 16u) * b + (b >> 16u)) << 16u);";
    let (gpu, items) = (&*gpu(), u32::many(9001));
    let (x, totals) = (gpu.upload(&items)?, u32::running(&items));
    for kernel in [binary().wgsl(THEN)?, binary().glsl(THEN)?] {
        let op = kernel.closure(args! {})?;
        assert_eq!(algo::reduce(gpu, &x, 1, &op)?.read()?, totals[9001..]);
        assert_same(&algo::scan(gpu, &x, 1, &op)?.read()?, &totals[1..], "scan");
    }
    Ok(())
}

#[test]
fn a_kernel_captures_scalars_and_buffers_and_takes_tuples() -> Result<()> {
    let gpu = &*gpu();
    let builder =
        Kernel::builder().scalar::<f32>("limit").each::<u32>("item").input::<f32>("prices");
    let is_dear = builder.each::<f32>("count").returns::<u32>();
    let is_dear = is_dear.wgsl("return u32(prices[item] * count > limit);")?;
    let plan =
        Plan::new(move |p, (items, counts, limit): (Handle<u32>, Handle<f32>, Param<f32>)| {
            let prices = volten::Recorder::upload(p, &[1.0f32, 10.0])?;
            let keep = is_dear.closure(args! { prices: &prices, limit: &limit })?;
            Ok(algo::filter(p, (&items, &counts), keep)?.1)
        });
    let (items, counts) = (gpu.upload(&[0, 1, 1, 0])?, gpu.upload(&[30.0, 2.0, 5.0, 7.0])?);
    let mut job = plan.job(gpu);
    assert_eq!(job.run((&items, &counts, 25.0))?.read()?, [30.0, 5.0]);
    assert_eq!(job.run((&items, &counts, 8.0))?.read()?, [30.0, 2.0, 5.0]);
    Ok(())
}

#[test]
fn each_call_of_a_kernel_starts_afresh_and_each_source_is_its_own_closure() -> Result<()> {
    let (gpu, mut pipelines) = (&*gpu(), Vec::new());
    for step in [3, 5, 3] {
        let builder =
            Kernel::builder().helper("state", "uint calls;").each::<u32>("x").returns::<u32>();
        let kernel = builder.glsl(&format!("calls += {step}u; return x + calls;"))?;
        let (one, other) = (kernel.closure(args! {})?, kernel.closure(args! {})?);
        let twice = gpu.map::<_, u32>(algo::mapped::<_, _, u32, _>(0..2, one), other)?;
        assert_eq!(twice.read()?, [2 * step, 2 * step + 1]);
        let sum = algo::sum::<u32, _>(gpu, algo::mapped(0..100, kernel.closure(args! {})?))?;
        assert_eq!(sum.read()?, [4950 + 100 * step]);
        pipelines.push(gpu.stats().pipelines);
    }
    assert!(pipelines[0] < pipelines[1] && pipelines[1] == pipelines[2], "{pipelines:?}");
    Ok(())
}

#[test]
fn a_kernel_that_does_not_fit_is_refused() -> Result<()> {
    let gpu = &*gpu();
    let x = gpu.upload(&[1u32, 2])?;
    let error = |kernel: &Kernel, args: Args<'_>| {
        kernel.closure(args).and_then(|op| algo::reduce(gpu, &x, 0, op)).unwrap_err()
    };
    let unary = Kernel::builder().each::<u32>("a");
    for (kernel, expected) in [
        (
            unary.clone().returns::<u32>().wgsl("return a;")?,
            "takes `each` of (u32), and the closure has (u32, u32)",
        ),
        (
            unary.each::<u32>("b").returns::<f32>().wgsl("return 1.0;")?,
            "returns (f32), and the closure has (u32)",
        ),
        (binary().wgsl("return gid.x;")?, "its thread's place"),
        (binary().output::<u32>("log").wgsl("log[0] = a; return b;")?, "writes to `log`"),
    ] {
        let error = error(&kernel, args! {});
        assert!(
            matches!(error, Error::InvalidKernel { .. }) && error.to_string().contains(expected),
            "{error}"
        );
    }
    let scaled = binary().scalar::<u32>("k").wgsl("return a + k * b;")?;
    for (args, expected) in [
        (args! {}, ArgumentProblem::Missing),
        (args! { k: 1u32, a: &x }, ArgumentProblem::Unknown),
        (args! { k: 1u32 }.set("k", 2u32), ArgumentProblem::Repeated),
        (args! { k: 1.0f32 }, ArgumentProblem::Type),
    ] {
        let error = error(&scaled, args);
        assert!(matches!(error, Error::Argument { problem, .. } if problem == expected), "{error}");
    }
    Ok(())
}
