//! A device with Vulkan's minimum limits.

use volten::{Args, Error, Format, Handle, Kernel, Plan, args};
use volten_sys::Imitation::MinimumLimits;
use volten_tests::gpu_with;

use super::imitating;

#[test]
fn a_default_image_kernel_runs_and_so_does_its_saved_form() {
    let gpu = imitating(MinimumLimits);
    let kernel = Kernel::builder().each_pixel("x").returns_image(Format::R32F);
    let kernel = kernel.wgsl("return vec4f(x.r + f32(1000 * gid.y + gid.x));").unwrap();
    // SAFETY: these bytes have just been saved.
    let saved = unsafe { Kernel::from_bytes(&kernel.to_bytes()) }.unwrap();
    let input = gpu.upload_image(Format::R32F, [37, 41], &[0.5f32; 37 * 41]).unwrap();
    let expected: Vec<_> = (0..37 * 41).map(|i| (i / 37 * 1000 + i % 37) as f32 + 0.5).collect();
    for kernel in [kernel, saved] {
        let result = gpu.call_image(&kernel, args! { x: &input }).unwrap();
        assert_eq!(result.read::<f32>().unwrap(), expected);
    }
}

#[test]
fn a_short_kernel_keeps_its_workgroup_and_each_thread_starts_afresh() {
    let gpu = imitating(MinimumLimits);
    let source = "var<private> calls = 1u;
        var<private> large: array<u32, 300>;
        fn main() {
            calls += 1;
            large[lid.x] += 1;
            if (lid.y == 3) { return; }
            out = array(lid.x + 100 * lid.y + 10000 * lid.z, wid.x + 100 * wid.y, calls, large[lid.x]);
        }";
    for size @ [x, y, z] in [[16, 16, 1], [200, 1, 1], [5, 7, 9], [1, 1, 70]] {
        let kernel = Kernel::builder().each_mut::<[u32; 4]>("out").workgroup_size(size);
        let shape = [2 * x + 1, y + 1, z].map(|len| len as usize);
        let zeros = gpu.zeros::<[u32; 4]>(shape.iter().product()).unwrap();
        let mut out = zeros.with_shape(shape).unwrap();
        gpu.run(&kernel.wgsl(source).unwrap(), args! { out: &mut out }).unwrap();
        for (i, found) in (0..).zip(out.read().unwrap()) {
            let (column, row) = (i % (2 * x + 1), i / (2 * x + 1));
            let (row, plane) = (row % (y + 1), row / (y + 1));
            let local = column % x + 100 * (row % y) + 10_000 * plane;
            let expected = [local, column / x + 100 * (row / y), 2, 1];
            assert_eq!(found, if row % y == 3 { [0; 4] } else { expected }, "{size:?} at {i}");
        }
    }
}

#[test]
fn a_wide_value_kernel_runs_in_batches_from_a_count_and_fused() {
    const LEN: u32 = (1 << 18) + 777;
    let gpu = imitating(MinimumLimits);
    let wide = || Kernel::builder().workgroup_size([512, 1, 1]);
    let count = wide().returns::<u32>().wgsl("return gid.x;").unwrap();
    let numbers = gpu.call::<u32>(&count, Args::new().threads(LEN as usize)).unwrap();
    assert!(numbers.read().unwrap().into_iter().eq(0..LEN));

    let double = wide().each::<u32>("x").returns::<u32>().wgsl("return 2 * x;").unwrap();
    let plan = Plan::new(move |p, x: Handle<u32>| {
        let twice = volten::Recorder::call::<u32>(p, &double, args! { x: &x })?;
        volten::Recorder::call::<u32>(p, &double, args! { x: &twice })
    });
    let result = plan.job(&gpu).run(&numbers).unwrap();
    assert!(result.read().unwrap().into_iter().eq((0..LEN).map(|i| 4 * i)));

    let bump = wide().each_mut::<u32>("x").glsl("x += 1;").unwrap();
    let (mut marks, threads) = (gpu.zeros::<u32>(1000).unwrap(), gpu.upload(&[700u32]).unwrap());
    gpu.run(&bump, args! { x: &mut marks }.threads_from(&threads)).unwrap();
    assert_eq!(marks.read().unwrap(), [vec![1; 700], vec![0; 300]].concat());
}

#[test]
fn checked_mode_names_the_thread_of_a_large_workgroup() {
    let gpu = gpu_with(|builder| builder.imitate(&[MinimumLimits]).checked(true));
    let kernel = Kernel::builder().input::<u32>("x").returns::<u32>().workgroup_size([16, 16, 1]);
    let kernel = kernel.wgsl("return x[u32(gid.x == 3 && gid.y == 13)];").unwrap();
    let x = gpu.zeros::<u32>(1).unwrap();
    let result = gpu.call::<u32>(&kernel, args! { x: &x }.threads([16, 16])).unwrap().read();
    let Err(Error::OutOfRange(access)) = result else { panic!("{result:?}") };
    assert_eq!((access.thread, access.count), ([3, 13, 0], 1));
}

#[test]
fn threads_that_work_together_need_a_whole_workgroup() {
    let gpu = imitating(MinimumLimits);
    let kernel = Kernel::builder().each_mut::<u32>("x").workgroup_size([16, 16, 1]);
    let kernel = kernel.wgsl("fn main() { workgroupBarrier(); x = 1; }").unwrap();
    let result = gpu.run(&kernel, args! { x: &mut gpu.zeros::<u32>(1).unwrap() });
    assert!(
        matches!(result, Err(Error::Limit { limit: "max_workgroup_threads", .. })),
        "{result:?}"
    );
}
