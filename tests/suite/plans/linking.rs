//! Functions linked into the loads of other kernels, and the cache of what has been linked.

use bytemuck::Pod;
use volten::{
    Buffer, Element, Error, Gpu, Handle, Kernel, KernelBuilder, Param, Plan, Recorder, Result,
    algo, args, closure,
};
use volten_tests::{gpu, gpu_with};

use super::{ADD, Words, add};

/// Round the ends of a quad, of a workgroup's step, of a span, and of a map's batches.
const LENGTHS: [usize; 9] = [1, 3, 4, 257, 4095, 4096, 8193, 70_001, (1 << 18) + 5];

fn of_x<In: Element, Out: Element>() -> KernelBuilder {
    Kernel::builder().each::<In>("x").returns::<Out>()
}

/// Runs `$body` on `$input` eagerly and as a plan, which must return the same bits in so many fewer
/// dispatches. Its value is the result.
macro_rules! compare {
    ($gpu:expr, $input:expr, saves $saved:expr, |$r:ident, $x:ident: $ty:ty| $body:expr) => {{
        let (gpu, input): (&Gpu, &Buffer<$ty>) = ($gpu, $input);
        let eager = counted(gpu, || (|$r: &Gpu, $x: &Buffer<$ty>| $body)(gpu, input));
        let plan = Plan::new(move |$r, $x: Handle<$ty>| {
            let $x = &$x;
            $body
        });
        let planned = counted(gpu, || plan.job(gpu).run(input));
        let bits = |values| bytemuck::cast_slice::<_, u8>(values);
        assert_eq!(bits(&planned.0), bits(&eager.0), "{}", input.shape());
        assert_eq!(eager.1 - planned.1, $saved, "{}", input.shape());
        planned.0
    }};
}

/// What `work` returns, and its dispatches.
fn counted<T: Pod>(gpu: &Gpu, work: impl FnOnce() -> Result<Buffer<T>>) -> (Vec<T>, u64) {
    let before = gpu.stats().dispatches;
    (work().unwrap().read().unwrap(), gpu.stats().dispatches - before)
}

fn words(gpu: &Gpu, len: usize) -> Buffer<u32> {
    gpu.upload(&(0..len as u32).collect::<Vec<_>>()).unwrap()
}

#[test]
fn a_map_runs_in_the_load_of_a_sum() {
    let gpu = gpu();
    for len in LENGTHS {
        // An element past the end would add 7.
        let sum =
            compare!(&gpu, &words(&gpu, len), saves 1, |r, x: u32| algo::sum(r, &add(r, x, 7)?));
        assert_eq!(sum, [(0..len as u32).map(|x| x + 7).fold(0, u32::wrapping_add)]);
    }
}

#[test]
fn a_map_runs_in_the_loads_of_the_other_algorithms() {
    let gpu = gpu();
    let odd = of_x::<u32, u32>().wgsl("return ~x & 1;").unwrap();
    for len in [1, 257, 8193, 70_001] {
        let (x, odd) = (&words(&gpu, len), odd.clone());
        assert_eq!(compare!(&gpu, x, saves 1, |r, x: u32| algo::min(r, &add(r, x, 7)?)), [7]);
        let bins =
            compare!(&gpu, x, saves 1, |r, x: u32| algo::histogram(r, &add(r, x, 7)?, 2, 0..16));
        assert_eq!(bins, [1, (len as u32 - 1).min(8)]);

        let sums = compare!(&gpu, x, saves 1, |r, x: u32| algo::inclusive_scan(r, &add(r, x, 7)?));
        assert_eq!(sums[len - 1], (7..len as u32 + 7).fold(0, u32::wrapping_add));
        let eager = algo::select(
            &*gpu,
            &add(&*gpu, x, 7).unwrap(),
            &gpu.call::<u32>(&odd, args! { x }).unwrap(),
        );
        let plan = Plan::new(move |p, x: Words| {
            algo::select(p, &add(p, &x, 7)?, &p.call::<u32>(&odd, args! { x: &x })?)
        });
        let mut job = plan.job(&gpu);
        assert!(gpu.read(&job.run(x).unwrap()).unwrap() == gpu.read(&eager.unwrap()).unwrap());
        assert!(job.explain(x).unwrap().to_string().contains("fused: 3 kernels into 1"));
    }
}

#[test]
fn a_map_runs_in_the_loads_of_algorithms_with_closures() {
    let gpu = gpu();
    for len in [5, 70_001] {
        let x = &words(&gpu, len);
        let found = compare!(&gpu, x, saves 1, |r, x: u32| algo::reduce(r, &add(r, x, 7)?, 0, closure!(|a, b| a.max(b))));
        assert_eq!(found, [len as u32 + 6]);
        compare!(&gpu, x, saves 1, |r, x: u32| algo::scan(r, &add(r, x, 7)?, 0, closure!(|a, b| a.max(b))));
        compare!(&gpu, x, saves 2, |r, x: u32| {
            let (a, b) = (add(r, x, 7)?, add(r, x, 1)?);
            let kept = algo::filter(r, (&a, &b), closure!(|(a, _)| a % 3 == 0))?;
            algo::dot(r, &kept.0, &kept.1)
        });
    }
}

#[test]
fn updates_in_place_and_kernels_with_several_results_fuse() -> Result<()> {
    #[volten::kernel]
    fn split(#[each] x: &mut f32, #[each] rest: &mut f32) -> f32 {
        (*x, *rest) = (*x * 0.3, *rest + *x);
        *x
    }

    #[volten::kernel]
    fn times(#[each] x: f32) -> f32 {
        if x > 0.0 { x * 1.7 } else { unreachable!() }
    }

    fn work<R: Recorder>(r: &R, x: &Buffer<f32, R>) -> Result<Buffer<f32, R>> {
        let (mut x, mut rest) = (x.try_clone()?, x.try_clone()?);
        let plus = Kernel::builder().each_mut::<f32>("sum").each::<f32>("x").wgsl("sum += x;")?;
        for _ in 0..3 {
            let part = split::call(r, &mut x, &mut rest)?;
            r.run(&plus, args! { sum: &mut rest, x: &part })?;
            // It returns zero for some, whatever was there.
            times::run(r, &rest, &mut x)?;
            r.run(&plus, args! { sum: &mut x, x: &part })?;
        }
        Ok(x)
    }

    let gpu = gpu();
    for len in [1, 5000] {
        let x = gpu.upload(&Vec::from_iter((0..len).map(|i| (i as f32 * 0.737).sin() * 3.3)))?;
        compare!(&gpu, &x, saves 11, |r, x: f32| work(r, x));
    }
    Ok(())
}

#[test]
fn floats_are_rounded_and_added_as_in_eager_calls() {
    let gpu = gpu();
    let square = of_x::<f32, f32>().each::<f32>("y").wgsl("let d = x - y; return d * d;").unwrap();
    let scale = of_x::<f32, f32>().glsl("return x * 0.3;").unwrap();
    for len in LENGTHS {
        let x: Vec<_> = (0..len).map(|i| (i as f32 * 0.737).sin() * 3.3).collect();
        let (square, scale) = (square.clone(), scale.clone());
        compare!(&gpu, &gpu.upload(&x).unwrap(), saves 2, |r, x: f32| {
            let y = r.call::<f32>(&scale, args! { x: x })?;
            algo::sum(r, &r.call::<f32>(&square, args! { x: x, y: &y })?)
        });
    }
}

#[test]
fn a_linked_function_keeps_its_place_shapes_tables_and_types() {
    let gpu = gpu();
    let kernel = of_x::<[u8; 2], i32>().input::<u32>("table").scalar::<[i32; 2]>("k");
    let kernel = kernel.helper("count", "int calls = 1;").glsl(
        "calls++;
        return int(x[1]) * k[1] - int(gid.y * table[gid.x] + thread_count.x + table_shape.x) * calls;",
    );
    if !gpu.supports(&[volten::Feature::Int8, volten::Feature::Storage8]) {
        return;
    }
    let kernel = kernel.unwrap();
    let x = gpu.upload(&vec![[1u8, 3]; 101 * 50]).unwrap().with_shape([101, 50]).unwrap();
    let sum = compare!(&gpu, &x, saves 1, |r, x: [u8; 2]| {
        let table = r.upload(&[5u32, 6])?;
        algo::sum(r, &r.call::<i32>(&kernel, args! { x: x, table: &table, k: [0, -4] })?)
    });
    assert_eq!(sum, [101 * 50 * (-12 - 2 * 103) - 2 * 11 * (0..50).sum::<i32>()]);
}

#[test]
fn both_factors_of_a_dot_product_can_be_functions() {
    let gpu = gpu();
    let x = words(&gpu, 5000);
    compare!(&gpu, &x, saves 1, |r, x: u32| algo::dot(r, x, &add(r, x, 1)?));
    compare!(&gpu, &x, saves 2, |r, x: u32| algo::dot(r, &add(r, x, 2)?, &add(r, x, 1)?));
    compare!(&gpu, &x, saves 1, |r, x: u32| {
        let y = add(r, x, 1)?;
        algo::dot(r, &y, &y)
    });
}

/// Appends what each algorithm returns for `y`, and then `y`.
fn with_y<R: Recorder>(
    r: &R,
    result: &Buffer<u32, R>,
    y: &Buffer<u32, R>,
) -> Result<Buffer<u32, R>> {
    let mut both = r.zeros(result.len() + y.len())?;
    r.copy(result, both.slice_mut(..result.len()))?;
    r.copy(y, both.slice_mut(result.len()..)).map(|()| both)
}

#[test]
fn a_map_whose_result_is_needed_too_stores_it_from_the_load() {
    let gpu = gpu();
    for len in LENGTHS {
        let x = &words(&gpu, len);
        let both = compare!(&gpu, x, saves 1, |r, x: u32| {
            let y = add(r, x, 7)?;
            with_y(r, &algo::max(r, &y)?, &y)
        });
        assert!(both.into_iter().eq([len as u32 + 6].into_iter().chain(7..len as u32 + 7)));
        compare!(&gpu, x, saves 1, |r, x: u32| {
            let y = add(r, x, 7)?;
            with_y(r, &algo::exclusive_scan(r, &y)?, &y)
        });
        compare!(&gpu, x, saves 1, |r, x: u32| {
            let y = add(r, x, 7)?;
            with_y(r, &algo::histogram(r, &y, 3, 0..300)?, &y)
        });
        compare!(&gpu, x, saves 1, |r, x: u32| {
            let y = add(r, x, 7)?;
            with_y(r, &algo::sum(r, &algo::filter(r, &y, closure!(|y| y % 3 == 0))?)?, &y)
        });
    }
}

#[test]
fn an_update_runs_in_a_load_only_if_that_takes_each_element_once() {
    fn updated<R: Recorder>(r: &R, x: &Buffer<u32, R>) -> Result<Buffer<u32, R>> {
        let mut y = x.try_clone()?;
        r.update(&mut y, closure!(|it: &mut u32| *it = it.wrapping_mul(10) + 1)).map(|()| y)
    }

    let gpu = gpu();
    for len in LENGTHS {
        let x = &words(&gpu, len);
        compare!(&gpu, x, saves 1, |r, x: u32| {
            let y = updated(r, x)?;
            with_y(r, &algo::dot(r, &y, &y)?, &y)
        });
        compare!(&gpu, x, saves 1, |r, x: u32| {
            let y = updated(r, x)?;
            with_y(r, &algo::dot(r, x, &y)?, &y)
        });
        // Rows that start inside a quad.
        compare!(&gpu, x, saves 1, |r, x: u32| {
            let y = updated(r, x)?.with_shape(if len % 3 == 0 { [len / 3, 3] } else { [1, len] })?;
            with_y(r, &algo::reduce_along(r, &y, algo::Axis::X, 0, closure!(|a, b| a ^ b))?, &y)
        });
        // A scan may load a tile again, and two columns load each element twice.
        compare!(&gpu, x, saves 0, |r, x: u32| algo::inclusive_scan(r, &updated(r, x)?));
        compare!(&gpu, x, saves 0, |r, x: u32| {
            let y = updated(r, x)?;
            algo::sum(r, algo::mapped((&y, &y), closure!(|(a, b): (u32, u32)| a | b >> 1)))
        });
        // A count on the device may leave elements out.
        compare!(&gpu, x, saves 0, |r, x: u32| {
            let mut y = updated(r, x)?;
            let first = algo::filter(r, x, closure!(|x| x < 1))?;
            let sum = algo::dot(r, &first, &y)?;
            y.slice_mut(..1).fill(0)?;
            with_y(r, &sum, &y)
        });
    }
}

#[test]
fn a_parameter_reaches_a_linked_function() {
    let gpu = gpu();
    let plan = Plan::new(|p, (x, k): (Words, Param<u32>)| {
        algo::sum(p, &p.call::<u32>(&ADD, args! { x: &x, k: &k })?)
    });
    let (mut job, x) = (plan.job(&gpu), words(&gpu, 100));
    assert_eq!(job.explain((&x, 0)).unwrap().dispatches(), 1);
    assert!(job.explain((&x, 0)).unwrap().temporary_bytes() < 400);
    for k in [1, 1000] {
        assert_eq!(job.run((&x, k)).unwrap().read().unwrap(), [4950 + 100 * k]);
    }
}

#[test]
fn a_map_stays_apart_where_linking_would_be_wrong_or_slow() {
    let gpu = gpu();
    let x = words(&gpu, 1000);
    // Only a part of its result is loaded.
    compare!(&gpu, &x, saves 0, |r, x: u32| algo::sum(r, add(r, x, 1)?.slice(..999)));
    // Its input changes before the sum.
    compare!(&gpu, &x, saves 0, |r, x: u32| {
        let mut input = x.try_clone()?;
        let y = add(r, &input, 1)?;
        input.slice_mut(..1).fill(9)?;
        algo::dot(r, &y, &input)
    });
    // Its input is shorter than its result.
    compare!(&gpu, &x, saves 0, |r, x: u32| {
        algo::sum(r, &r.call::<u32>(&ADD, args! { x: x, k: 1u32 }.threads(4099))?)
    });
    // It has a loop, or its elements are of another size.
    let looping =
        of_x::<u32, u32>().wgsl("var s = 0u; for (var i = x; i > 0; i /= 2) { s++; } return s;");
    let (looping, pairs) =
        (looping.unwrap(), of_x::<u32, [u32; 2]>().wgsl("return array(x, 1u);").unwrap());
    compare!(&gpu, &x, saves 0, |r, x: u32| algo::sum(r, &r.call::<u32>(&looping, args! { x: x })?));
    compare!(&gpu, &x, saves 0, |r, x: u32| algo::sum(r, &r.call::<[u32; 2]>(&pairs, args! { x: x })?.cast::<u32>()));
}

#[test]
fn logs_and_checks_are_those_of_the_eager_calls() {
    let kernel = of_x::<u32, u32>().name("peek").input::<u32>("table");
    let kernel = kernel.wgsl(r#"debugPrintf("%u", x); return table[x];"#).unwrap();
    let plan = Plan::new(move |p, x: Words| {
        let table = p.upload(&[1u32, 2])?;
        algo::sum(p, &p.call::<u32>(&kernel, args! { x: &x, table: &table })?)
    });
    let gpu = gpu_with(|builder| builder.checked(true));
    let error = plan.job(&gpu).run(&words(&gpu, 3)).unwrap().read().unwrap_err();
    assert!(
        matches!(&error, Error::OutOfRange(at) if (&*at.kernel, at.thread) == ("peek", [2, 0, 0]))
    );

    let gpu = gpu_with(|builder| builder.logging(10));
    assert_eq!(plan.job(&gpu).run(&words(&gpu, 3)).unwrap().read().unwrap(), [3]);
    assert_eq!(gpu.take_log().unwrap().records.len(), 3);
}

#[test]
fn any_kernel_can_offer_its_loads() {
    let gpu = gpu();
    let source = "struct Params { shift: u32 }
        @group(0) @binding(0) var<storage> pairs: array<vec2u>;
        @group(0) @binding(1) var<uniform> params: Params;
        @group(0) @binding(2) var picture: texture_2d<f32>;
        @group(0) @binding(3) var<storage, read_write> out: array<u32>;
        @compute @workgroup_size(4) fn main(@builtin(global_invocation_id) gid: vec3u) {
            out[gid.x] = pairs[gid.x + params.shift][gid.x % 2] + 100 * arrayLength(&pairs)
                + u32(textureLoad(picture, vec2(0), 0).x);
        }";
    let plain = Kernel::wgsl(source).unwrap();
    let kernel = plain.with_load_hook("pairs").unwrap();
    let out = compare!(&gpu, &words(&gpu, 8), saves 1, |r, x: u32| {
        let (mut out, picture) = (r.zeros::<u32>(4)?, r.upload_image(volten::Format::R32F, [1, 1], &[1000.0f32])?);
        let pairs = add(r, x, 10)?;
        let args = args! { pairs: &pairs, shift: 1u32, picture: &picture, out: &mut out };
        r.run(&kernel, args.threads(4)).map(|()| out)
    });
    assert_eq!(out, [1412, 1415, 1416, 1400]);

    for (buffer, reason) in [("out", "not write"), ("params", "no buffer")] {
        let error = plain.with_load_hook(buffer).unwrap_err();
        assert!(
            matches!(error, Error::InvalidKernel { .. }) && error.to_string().contains(reason),
            "{error}"
        );
    }
    let structs = source.replace("array<vec2u>", "array<array<u32, 2>>");
    assert!(Kernel::wgsl(&structs).unwrap().with_load_hook("pairs").is_err());
}

#[test]
fn one_linked_kernel_serves_every_job_and_shape() {
    let gpu = gpu();
    // Its builder compiles a new kernel each time.
    let plan = Plan::new(|p, x: Words| {
        let triple = of_x::<u32, u32>().wgsl("return 3u * x;")?;
        add(p, &p.call(&triple, args! { x: &x })?, 1)
    });
    for len in 1..10 {
        let result = plan.job(&gpu).run(&words(&gpu, len)).unwrap().read().unwrap();
        assert!(result.into_iter().eq((0..len as u32).map(|x| 3 * x + 1)));
    }
    assert_eq!(gpu.stats().pipelines, 1);
}

#[test]
fn a_function_of_format_1_links() {
    let gpu = gpu();
    // SAFETY: `to_bytes` wrote them.
    let value =
        unsafe { Kernel::from_bytes(include_bytes!("../../fixtures/saved/value.v1.volten")) }
            .unwrap();
    let sum = compare!(&gpu, &gpu.upload(&[1, 2, 3]).unwrap(), saves 2, |r, x: i32| {
        let once = r.call::<i32>(&value, args! { x: x, k: 10 })?;
        algo::sum(r, &r.call::<i32>(&value, args! { x: &once, k: -1 })?)
    });
    assert_eq!(sum, [-60]);
}
