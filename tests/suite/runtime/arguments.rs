//! Binding by name, and thread counts.

use volten::{Args, ArgumentProblem as Problem, Error, Kernel, args};
use volten_tests::gpu;

use super::{add, add_in_place, blames, shader, twice};

#[test]
fn each_mistake_is_named_and_changes_nothing() {
    let (gpu, other, kernel) = (gpu(), gpu(), add_in_place());
    let mut data = gpu.upload(&[1u32, 2]).unwrap();
    let (mut foreign, mut floats) = (other.zeros::<u32>(2).unwrap(), gpu.zeros::<f32>(2).unwrap());

    blames(gpu.run(&kernel, args! { data: &mut foreign, k: 1u32 }), "data", Problem::Foreign);
    blames(gpu.copy(&foreign, &mut data), "from", Problem::Foreign);
    let message =
        blames(gpu.run(&kernel, args! { data: &mut data, kk: 1u32 }), "kk", Problem::Unknown);
    assert!(message.contains("`data`, `k`"), "{message}");
    blames(gpu.run(&kernel, args! { data: &mut data }), "k", Problem::Missing);
    blames(gpu.run(&kernel, args! { k: 1u32 }), "data", Problem::Missing);
    blames(gpu.run(&kernel, args! { data: &mut data, k: 1u32, k: 2u32 }), "k", Problem::Repeated);
    let (a, b) = data.split_at_mut(1);
    blames(gpu.run(&kernel, args! { data: a, data: b, k: 1u32 }), "data", Problem::Repeated);
    let message =
        blames(gpu.run(&kernel, args! { data: &mut data, k: 1.0f32 }), "k", Problem::Type);
    assert!(message.contains("expected u32") && message.contains("got f32"), "{message}");
    blames(gpu.run(&kernel, args! { data: &mut data, k: 1 }), "k", Problem::Type);
    blames(gpu.run(&kernel, args! { data: &mut floats, k: 1u32 }), "data", Problem::Type);
    blames(
        gpu.run(&kernel, Args::new().set("data", &mut floats).set("k", 1u32)),
        "data",
        Problem::Type,
    );
    blames(gpu.run(&kernel, args! { data: &data, k: 1u32 }), "data", Problem::ReadOnly);
    blames(gpu.run(&kernel, args! { data: 1u32, k: 1u32 }), "data", Problem::Kind);
    blames(gpu.call::<u32>(&add(), args! { x: &data, k: &data }), "k", Problem::Size);
    blames(gpu.call::<f32>(&add(), args! { x: &data, k: 1u32 }), "result", Problem::Type);
    blames(gpu.run(&add(), args! { x: &data, k: 1u32 }), "result", Problem::Missing);
    let result = gpu.call::<u32>(&kernel, args! { data: &mut data, k: 1u32 });
    assert!(matches!(result, Err(Error::InvalidKernel { .. })));

    assert_eq!(gpu.stats().dispatches, 0);
    gpu.run(&kernel, args! { data: &mut data, k: 1u32 }).unwrap();
    assert_eq!(data.read().unwrap(), [2, 3]);
}

#[test]
fn names_may_be_made_at_run_time_and_be_many() {
    let gpu = gpu();
    let names: Vec<_> = (0..20).map(|i| format!("a_rather_long_name_{i}")).collect();
    // Those that the device cannot bind beside the result are scalars.
    let bound = (gpu.device().limits.max_storage_buffers as usize - 1).min(20);
    let builder = names[..bound].iter().fold(Kernel::builder(), |it, name| it.each::<u32>(name));
    let builder = names[bound..].iter().fold(builder, |it, name| it.scalar::<u32>(name));
    let sum = builder.returns::<u32>().wgsl(&format!("return {};", names.join(" + "))).unwrap();
    let buffers: Vec<_> = (0..20).map(|i| gpu.upload(&[1u32 << i]).unwrap()).collect();
    let args = (0..20).fold(Args::new(), |args, i| match format!("a_rather_long_name_{i}") {
        name if i < bound => args.set(name, &buffers[i]),
        name => args.set(name, 1u32 << i),
    });
    assert_eq!(gpu.call::<u32>(&sum, args).unwrap().read().unwrap(), [(1 << 20) - 1]);
}

#[test]
fn keywords_temporaries_and_qualified_names_work_in_the_macro() {
    let gpu = gpu();
    let kernel = shader(
        "struct A { k: u32, in: u32 } struct B { k: u32, other: u32 }
         @group(0) @binding(0) var<storage, read_write> data: array<u32>;
         @group(0) @binding(1) var<storage> extra: array<u32>;
         @group(1) @binding(0) var<uniform> a: A;
         @group(1) @binding(1) var<uniform> b: B;",
        "if i == 0u { data[0] = a.k + a.in + b.k + extra[0]; }",
    );
    let mut data = gpu.zeros::<u32>(1).unwrap();
    let extra = || gpu.upload(&[1000u32]).unwrap();
    gpu.run(
        &kernel,
        args! { data: &mut data, extra: &extra(), a.k: 1u32, r#in: 10u32, b.k: 100u32 }.threads(1),
    )
    .unwrap();
    assert_eq!(data.read().unwrap(), [1111]);
    let message = blames(gpu.run(&kernel, args! { in: 1u32, k: 1u32 }), "k", Problem::Ambiguous);
    assert!(message.contains("`a.k`") && message.contains("`b.k`"), "{message}");
    blames(gpu.run(&kernel, args! { a: [1u32, 2], in: 1u32 }), "in", Problem::Repeated);
}

#[test]
fn a_name_alone_is_its_own_value() {
    let gpu = gpu();
    let (x, k) = (&gpu.upload(&[1u32, 2]).unwrap(), 10u32);
    let data = &mut gpu.call::<u32>(&add(), args! { x, k }).unwrap();
    gpu.run(&add_in_place(), args! { data: &mut *data, k, }).unwrap();
    assert_eq!(data.read().unwrap(), [21, 22]);
}

#[test]
fn a_uniform_block_or_one_member_can_come_from_a_buffer() {
    let gpu = gpu();
    let kernel = shader(
        "struct P { a: u32, b: u32 }
         @group(0) @binding(0) var<storage, read_write> data: array<u32>;
         @group(0) @binding(1) var<uniform> p: P;",
        "if i == 0u { data[0] = p.a * 10u + p.b; }",
    );
    let (mut data, mut numbers) =
        (gpu.zeros::<u32>(3).unwrap(), gpu.upload(&[0u32, 1, 2]).unwrap());
    gpu.run(&add_in_place(), args! { data: &mut numbers, k: 1u32 }).unwrap();
    gpu.run(&kernel, args! { data: data.slice_mut(0..1), p: &numbers }).unwrap();
    gpu.run(&kernel, args! { data: data.slice_mut(1..2), p: numbers.slice(1..) }).unwrap();
    gpu.run(&kernel, args! { data: data.slice_mut(2..3), a: 7u32, b: numbers.slice(2..) }).unwrap();
    blames(gpu.run(&kernel, args! { data: &mut data, p: numbers.slice(..1) }), "p", Problem::Size);
    assert_eq!(data.read().unwrap(), [12, 23, 73]);
}

#[test]
fn the_thread_count_is_never_guessed() {
    let gpu = gpu();
    let (short, long) = (gpu.zeros::<u32>(6).unwrap(), gpu.zeros::<u32>(8).unwrap());
    let mut out = gpu.zeros::<u32>(8).unwrap();
    let copy = shader(
        "@group(0) @binding(0) var<storage> a: array<u32>;
         @group(0) @binding(1) var<storage, read_write> b: array<u32>;",
        "b[i] = a[i];",
    );
    let sum = Kernel::builder()
        .each::<u32>("a")
        .each::<u32>("b")
        .returns::<u32>()
        .wgsl("return a + b;")
        .unwrap();
    let grid = long.as_slice().with_shape([4, 2]).unwrap();
    let results = [
        gpu.run(&copy, args! { a: &long, b: &mut out }),
        gpu.call::<u32>(&sum, args! { a: &short, b: &long }).map(drop),
        gpu.call::<u32>(&sum, args! { a: grid, b: &long }).map(drop),
        gpu.call::<u32>(&sum, args! { a: grid, b: grid }.threads([2, 4])).map(drop),
    ];
    for result in results {
        assert!(matches!(result, Err(Error::Threads { .. })), "{result:?}");
    }
}

#[test]
fn threads_and_groups_override_the_default() {
    let gpu = gpu();
    let mut data = gpu.zeros::<u32>(200).unwrap();
    gpu.run(&add_in_place(), args! { data: &mut data, k: 1u32 }.threads(65)).unwrap();
    gpu.run(&add_in_place(), args! { data: &mut data, k: 10u32 }.groups([1, 1, 1])).unwrap();
    gpu.run(&add_in_place(), args! { data: &mut data, k: 99u32 }.groups([1, 0, 1])).unwrap();
    assert_eq!(data.read().unwrap(), [&[11; 64][..], &[1; 64], &[0; 72]].concat());

    let mut output = gpu.zeros::<u32>(200).unwrap();
    gpu.run(&twice(), args! { input: &data, output: &mut output }.threads(2)).unwrap();
    assert_eq!(output.slice(..3).read().unwrap(), [22, 22, 0]);
}

#[test]
fn an_impossible_thread_count_names_the_limit() {
    let gpu = gpu();
    let mut data = gpu.zeros::<u32>(4).unwrap();
    let input = gpu.zeros::<u32>(4).unwrap();
    let too_many = gpu.device().limits.max_groups[1] as usize + 1;
    let result =
        gpu.run(&add_in_place(), args! { data: &mut data, k: 1u32 }.threads([1, too_many]));
    assert!(matches!(result, Err(Error::Limit { limit: "max_groups", .. })), "{result:?}");
    for threads in [[usize::MAX, 1, 1], [usize::MAX; 3], [u32::MAX as usize; 3]] {
        let results = [
            gpu.run(&add_in_place(), args! { data: &mut data, k: 1u32 }.threads(threads)),
            gpu.run(&twice(), args! { input: &input, output: &mut data }.threads(threads)),
            gpu.call::<u32>(&add(), args! { x: &input, k: 1u32 }.threads(threads)).map(drop),
        ];
        assert!(
            results.iter().all(|result| matches!(result, Err(Error::Limit { .. }))),
            "{results:?}"
        );
    }
}

#[test]
fn a_call_that_is_repeated_is_checked_each_time() {
    let (gpu, elsewhere) = (gpu(), gpu());
    let kernel = shader(
        "@group(0) @binding(0) var<storage, read_write> data: array<u32, 4>;
         @group(0) @binding(1) var<uniform> k: u32;",
        "if i < 4u { data[i] += k; }",
    );
    // Each call has the same names, at the same addresses.
    fn with<'a>(data: impl volten::Arg<'a>, k: impl volten::Arg<'a>) -> Args<'a> {
        args! { data: data, k: k }.threads(4)
    }
    macro_rules! run {
        ($data:expr, $k:expr) => {
            gpu.run(&kernel, with($data, $k))
        };
    }
    let (mut data, mut foreign) =
        (gpu.zeros::<u32>(8).unwrap(), elsewhere.zeros::<u32>(8).unwrap());
    let ten = gpu.upload(&[10u32]).unwrap();
    for _ in 0..2 {
        run!(&mut data, 1u32).unwrap();
        blames(run!(&data, 1u32), "data", Problem::ReadOnly);
        blames(run!(&mut foreign, 1u32), "data", Problem::Foreign);
        blames(run!(data.slice_mut(..3), 1u32), "data", Problem::Size);
        blames(run!(&mut data, 1.0f32), "k", Problem::Type);
        blames(run!(1u32, 1u32), "data", Problem::Kind);
        run!(data.slice_mut(3..7), &ten).unwrap();
        run!(data.slice_mut(1..5), 100u32).unwrap();
    }
    assert_eq!(data.read().unwrap(), [2, 202, 202, 222, 220, 20, 20, 0]);
}
