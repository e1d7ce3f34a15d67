//! Errors say which line of Rust made the call.

use std::time::Duration;

use volten::{
    Error, Format, Gpu, Handle, Kernel, Plan, Recorder, Result, Shader, algo, args, closure,
};
use volten_tests::{gpu, gpu_with};

use super::add;

#[track_caller]
fn assert_at<T>(result: Result<T>, line: u32) {
    let error = result.map(drop).unwrap_err();
    assert_eq!(error.location().map(|it| (it.file(), it.line())), Some((file!(), line)), "{error}");
    assert!(error.to_string().contains(&format!("(at {}:{line}:", file!())), "{error}");
}

#[test]
fn each_kind_of_call_names_its_line() -> Result<()> {
    let (gpu, add) = (gpu(), add());
    let (gpu, mut x) = (&*gpu, gpu.zeros::<u32>(3)?);
    let (floats, image) =
        (gpu.zeros::<f32>(6)?.with_shape([3, 2])?, gpu.image(Format::R8, [1; 2])?);
    assert_at(gpu.run(&add, args! { x: &x }), line!());
    assert_at(gpu.call::<f32>(&add, args! { x: &x, k: 1u32 }), line!());
    assert_at(Recorder::call_image(gpu, &add, args! {}), line!());
    assert_at(gpu.zeros::<u32>(usize::MAX), line!());
    assert_at(gpu.image(Format::R8, [0; 2]), line!());
    assert_at(gpu.copy(&gpu.zeros::<u32>(2)?, &mut x), line!());
    assert_at(x.write(&[1]), line!());
    assert_at(x.slice_mut(..).cast::<u64>(), line!());
    assert_at(x.try_clone()?.with_shape(4), line!());
    assert_at(image.read::<u64>(), line!());
    assert_at(algo::matmul(gpu, &floats, &floats), line!());
    assert_at(algo::dot(gpu, &floats, floats.slice(1..)), line!());
    assert_at(Kernel::wgsl("fn"), line!());
    assert_at(Shader::from_file("absent.wgsl").compile(), line!());
    assert_at(Kernel::builder().name("named").returns::<u32>().glsl("return"), line!());
    // SAFETY: no kernel comes of it.
    assert_at(unsafe { Kernel::from_bytes(&[]) }, line!());
    assert_eq!(Error::other("mine").location(), None);
    Ok(())
}

#[test]
fn a_wait_names_itself_and_a_future_where_it_was_made() -> Result<()> {
    let gpu = gpu_with(|builder| builder.wait_timeout(Duration::from_millis(5)));
    gpu.faults().stall_fences(true);
    let x = gpu.call::<u32>(&add(), args! { x: &gpu.zeros::<u32>(3)?, k: 1u32 })?;
    assert_at(gpu.wait(), line!());
    assert_at(x.read(), line!());
    let (read, done, line) = (x.read_later()?, gpu.wait_later()?, line!());
    assert_at(pollster::block_on(read), line);
    assert_at(pollster::block_on(done), line);
    gpu.faults().stall_fences(false);
    // The drop would wait only 5 ms, and a software driver that is still compiling crashes at exit.
    gpu.wait_later()?.wait_timeout(Duration::MAX)
}

#[test]
fn a_plan_names_the_call_in_its_builder() -> Result<()> {
    let gpu = gpu();
    let line = line!() + 3;
    let products = Plan::new(|p, (a, b): (Handle<f32>, Handle<f32>)| {
        let square = algo::matmul(p, &a, &a)?;
        let wrong = algo::matmul(p, &square, &b)?;
        algo::matmul(p, &wrong, &a)
    });
    let outer =
        Plan::new(move |p, (a, b): (Handle<f32>, Handle<f32>)| p.apply(&products, (&a, &b)));
    let (a, b) = (gpu.zeros::<f32>(4)?.with_shape([2, 2])?, gpu.zeros(3)?.with_shape([1, 3])?);
    assert_at(outer.job(&gpu).run((&a, &b)), line);

    // Only the recording of the plan finds that this does not fit the device.
    let greedy = Kernel::builder().output::<u32>("x");
    let greedy =
        greedy.wgsl("var<workgroup> all: array<u32, 99999>; fn main() { x[0] = all[x[1]]; }")?;
    let line = line!() + 1;
    let late = Plan::new(move |p, mut x: Handle<u32>| p.run(&greedy, args! { x: &mut x }));
    assert_at(late.job(&gpu).run(&mut gpu.zeros(2)?), line);
    Ok(())
}

#[test]
fn checked_mode_names_the_call_at_fault_even_if_it_was_fused() -> Result<()> {
    let gpu = gpu_with(|builder| builder.checked(true));
    let look_up = Kernel::builder().each::<u32>("x").input::<u32>("table").returns::<u32>();
    let (look_up, add) = (look_up.wgsl("return table[x];")?, add());
    let (near, far) = (gpu.upload(&[0u32])?, gpu.upload(&[7u32])?);
    let line = line!() + 2;
    gpu.call::<u32>(&look_up, args! { x: &near, table: &far })?;
    gpu.call::<u32>(&look_up, args! { x: &far, table: &far })?;
    gpu.call::<u32>(&look_up, args! { x: &near, table: &far })?;
    assert_at(gpu.wait(), line);

    let line = line!() + 2;
    let plan = Plan::new(move |p, x: Handle<u32>| {
        let found = p.call::<u32>(&look_up, args! { x: &x, table: &x })?;
        p.call::<u32>(&add, args! { x: &found, k: 1u32 })
    });
    assert_at(plan.job(&gpu).run(&far)?.read(), line);
    assert_eq!(gpu.stats().dispatches, 4, "the two kernels were fused");
    Ok(())
}

#[test]
fn the_dispatches_of_an_algorithm_name_its_call() -> Result<()> {
    let gpu = gpu_with(|builder| builder.checked(true));
    let (x, table) = (gpu.upload(&[1u32, 2, 9])?, gpu.zeros::<u32>(3)?);
    let stray = closure!(|a: u32, b: u32| a + table[b as usize]);
    let (_sum, line) = (algo::reduce(&*gpu, &x, 0, stray)?, line!());
    assert_at(gpu.wait(), line);

    let line = line!() + 2;
    let plan = Plan::new(|p, x: Handle<f32>| {
        let product = algo::matmul(p, &x, &x)?;
        assert!(algo::dot(p, &x, x.slice(1..)).is_err());
        let sums = algo::inclusive_scan(p, &product)?;
        p.map(&sums, closure!(|it| it + 1.0))
    });
    let text = plan.job(&gpu).explain(&gpu.zeros::<f32>(64)?.with_shape([8, 8])?)?.to_string();
    for line in [line, line + 2, line + 3] {
        assert!(text.contains(&format!("locations.rs:{line}")), "{line}: {text}");
    }
    let map = format!("locations.rs:{}", line + 3);
    assert!(text.lines().all(|it| it.matches(&map).count() <= 1), "its name says it: {text}");
    Ok(())
}

#[test]
fn a_kernel_that_its_constant_makes_wrong_names_its_call() {
    #[volten::kernel(format = format)]
    fn white(_thread: volten::rust::Thread, #[constant] format: Format) -> [f32; 4] {
        let _ = format;
        [1.0; 4]
    }
    assert_at(white::call(&*gpu(), [1, 1], Format::R32U), line!());
}

#[test]
fn a_function_of_the_users_can_pass_the_blame_on() -> Result<()> {
    #[track_caller]
    fn too_large(gpu: &Gpu) -> Result<()> {
        gpu.zeros::<u64>(usize::MAX).map(drop)
    }
    assert_at(too_large(&gpu()), line!());
    Ok(())
}

#[test]
fn a_kernel_with_no_name_is_named_after_its_line() -> Result<()> {
    let builder = Kernel::builder().returns::<u32>();
    let (kernel, line) = (builder.wgsl("return 1u;")?, line!());
    assert_eq!(kernel.name(), format!("kernel ({}:{line})", file!()));
    assert_eq!(builder.name("kernel").wgsl("return 1u;")?.name(), "kernel");
    Ok(())
}
