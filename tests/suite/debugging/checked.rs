//! Checked mode.

use volten::algo::{self, Order};
use volten::debug::{StrayAccess, StrayIndex};
use volten::{Error, Fallback, Format, Gpu, Handle, Kernel, Plan, Recorder, Shader, args};
use volten_sys::Fault;
use volten_tests::{TestGpu, gpu, gpu_with, in_child};

fn checked() -> TestGpu {
    gpu_with(|builder| builder.checked(true))
}

#[track_caller]
fn stray<T: std::fmt::Debug>(result: volten::Result<T>) -> StrayAccess {
    match result {
        Err(Error::OutOfRange(stray)) => *stray,
        other => panic!("no stray access was reported: {other:?}"),
    }
}

/// The binding, the index and the length.
fn element(stray: &StrayAccess) -> (&str, i64, u32) {
    let StrayIndex::Element { index, len, .. } = stray.index else { panic!("{stray}") };
    (stray.binding.as_deref().unwrap_or(""), index, len)
}

/// `table[x]`.
fn look_up() -> Kernel {
    let builder = Kernel::builder().name("look_up").each::<u32>("x").input::<u32>("table");
    builder.returns::<u32>().wgsl("return table[x];").unwrap()
}

/// Queues one look-up in a table of three.
fn queue(gpu: &Gpu, kernel: &Kernel, indices: &[u32]) -> volten::Buffer<u32> {
    let (x, table) = (gpu.upload(indices).unwrap(), gpu.upload(&[10u32, 20, 30]).unwrap());
    gpu.call(kernel, args! { x: &x, table: &table }).unwrap()
}

#[test]
fn a_stray_read_fails_the_next_read_once() {
    let kernel = look_up();
    // SAFETY: `to_bytes` wrote them.
    let loaded = unsafe { Kernel::from_bytes(&kernel.to_bytes()) }.unwrap();
    let guarded = gpu_with(|builder| builder.checked(true).fallback(Fallback::StorageGuards));
    for (gpu, kernel) in [(checked(), kernel), (guarded, loaded)] {
        let result = queue(&gpu, &kernel, &[0, 2, 3, 1]);
        assert_eq!(
            result.read().unwrap_err().with_location(None).to_string(),
            "`look_up`, thread [2, 0, 0]: read `table` at index 3, where the length is 3; guard \
             the access, or check the thread count and the sizes"
        );
        assert_eq!(result.read().unwrap(), [10, 30, 0, 20]);
        assert_eq!(queue(&gpu, &kernel, &[2]).read().unwrap(), [30]);

        // As a byte offset, this index wraps to 0.
        queue(&gpu, &kernel, &[0x4000_0000]);
        assert_eq!(element(&stray(gpu.wait())), ("table", 0x4000_0000, 3));
        let (x, table) = (gpu.zeros::<u32>(1).unwrap(), gpu.zeros::<u32>(8).unwrap());
        gpu.call::<u32>(&kernel, args! { x: &x, table: table.slice(4..4) }).unwrap();
        assert_eq!(element(&stray(gpu.wait())), ("table", 0, 0));
    }
}

#[test]
fn every_kind_of_array_is_checked_in_both_languages() {
    let gpu = checked();
    let glsl = |statement: &str| {
        Shader::glsl(format!(
            "layout(local_size_x = 2, local_size_y = 2) in;
            layout(constant_id = 0) const int FIVE = 5;
            buffer Data {{ uint head[2]; uint items[]; }} data;
            layout(push_constant) uniform Push {{ int i; uint weights[3]; }} push;
            shared uint tile[4];
            void main() {{
                uint local[5] = uint[](1, 2, 3, 4, 5);
                uvec3 lanes = gl_GlobalInvocationID;
                int i = push.i;
                if (gl_GlobalInvocationID.xy == uvec2(3, 1)) {{ {statement} }}
                data.head[0] = push.weights[0];
            }}"
        ))
    };
    let wgsl = |statement: &str| {
        Shader::wgsl(format!(
            "struct Data {{ head: array<u32, 2>, items: array<atomic<u32>> }}
            struct Push {{ i: i32, weights: vec3u }}
            @group(0) @binding(0) var<storage, read_write> data: Data;
            @group(0) @binding(1) var<uniform> push: Push;
            var<workgroup> tile: array<array<u32, 4>, 7>;
            @compute @workgroup_size(2, 2) fn main(@builtin(global_invocation_id) id: vec3u) {{
                var local = array(1u, 2u, 3u, 4u, 5u);
                let i = push.i;
                if all(id.xy == vec2u(3, 1)) {{ {statement} }}
                data.head[0] = push.weights[0];
            }}"
        ))
    };
    // SAFETY: checked mode bounds the one index that is out of range.
    let unchecked = unsafe { glsl("tile[i] = 1;").unchecked() };
    for (shader, i, binding, len, writes) in [
        (glsl("data.items[i] = 1;"), -1, "data", 6, true),
        (glsl("atomicAdd(data.items[i], 1);"), 6, "data", 6, true),
        (glsl("data.head[1] = data.head[i];"), 2, "data", 2, false),
        (glsl("tile[i] = 1;"), -3, "tile", 4, true),
        (glsl("data.head[1] = local[i];"), 5, "local", 5, false),
        (glsl("data.head[1] = local[FIVE];"), 5, "local", 5, false),
        (glsl("data.head[1] = lanes[i];"), 3, "lanes", 3, false),
        (glsl("data.head[1] = push.weights[i];"), 3, "push", 3, false),
        (unchecked, 1 << 20, "tile", 4, true),
        (wgsl("data.head[1] = atomicLoad(&data.items[i]);"), 6, "data", 6, false),
        (wgsl("tile[i][i] = 1u;"), 4, "tile", 4, true),
        (wgsl("local[i] = 1u;"), i32::MIN, "local", 5, true),
        (wgsl("data.head[1] = id[i];"), 3, "", 3, false),
    ] {
        let (kernel, mut data) = (shader.compile().unwrap(), gpu.zeros::<u32>(8).unwrap());
        gpu.run(&kernel, args! { data: &mut data, i: i, weights: [0u32; 3] }.threads([4, 2]))
            .unwrap();
        let found = stray(gpu.wait());
        assert_eq!(element(&found), (binding, i.into(), len), "{found}");
        assert_eq!((found.thread, found.writes, found.count), ([3, 1, 0], writes, 1), "{found}");
    }
}

#[test]
fn pixels_are_checked() {
    let gpu = checked();
    let builder = Kernel::builder().input_image("source").output_image("target", Format::R32F);
    let kernel = builder.scalar::<i32>("a").scalar::<i32>("b").wgsl(
        "fn main() { textureStore(target, vec2(1, b), textureLoad(source, vec2(a, 1), 0)); }",
    );
    let (kernel, source) = (kernel.unwrap(), gpu.image(Format::R8, [3, 2]).unwrap());
    let mut target = gpu.image(Format::R32F, [4, 5]).unwrap();
    let mut run = |a: i32, b: i32| {
        gpu.run(&kernel, args! { source: &source, target: &mut target, a: a, b: b }.threads(1))?;
        gpu.wait()
    };
    run(2, 4).unwrap();
    let says = |result, text: &str| {
        let message = stray(result).to_string();
        assert!(message.contains(text), "{message}");
    };
    says(run(-1, 0), "read `source` at pixel [-1, 1], where the size is [3, 2]");
    says(run(0, 5), "wrote `target` at pixel [1, 5], where the size is [4, 5]");
}

#[test]
fn guarded_accesses_and_volten_s_own_are_no_errors() {
    let gpu = checked();
    let input = gpu.upload(&[1u32; 70]).unwrap();
    let mut output = gpu.zeros::<u32>(70).unwrap();
    let short = || Kernel::builder().input::<u32>("input").output::<u32>("output").threads("input");
    for kernel in [
        // Surplus threads run here, and reach past both ends.
        short().workgroup_size([64, 1, 1]).wgsl(
            "var<workgroup> tile: array<u32, 2000>;
            fn main(gid: vec3u, lid: vec3u) {
                tile[lid.x] = input[gid.x];
                workgroupBarrier();
                output[gid.x] = tile[lid.x];
            }",
        ),
        short().wgsl(
            "fn main(gid: vec3u) {
                var few = array(1u, 2u);
                let next = &input[gid.x + 1u];
                if gid.x < 69u && *next > 0u { output[gid.x] = few[min(gid.x, 1u)]; }
            }",
        ),
        short().glsl(
            "void main() {
                uint few[2] = uint[](1, 2), i = gid.x;
                if (i > 0 && input[i - 1] > 0) output[i] = i < 2 ? few[i] : few[min(i, 1)];
            }",
        ),
    ] {
        gpu.run(&kernel.unwrap(), args! { input: &input, output: &mut output }).unwrap();
        gpu.wait().unwrap();
    }

    // A count on the device may exceed the `each` buffers.
    let bump = Kernel::builder().each_mut::<u32>("x").wgsl("x = 9u;").unwrap();
    let count = gpu.upload(&[500u32]).unwrap();
    gpu.run(&bump, args! { x: &mut output }.threads_from(&count)).unwrap();
    assert_eq!(output.read().unwrap(), [9; 70]);

    let copy = Kernel::builder().each_pixel("p").returns_image(Format::Srgba8).wgsl("return p;");
    let image = gpu.image(Format::Rgba8, [5, 3]).unwrap();
    gpu.call_image(&copy.unwrap(), args! { p: &image }).unwrap();
    gpu.wait().unwrap();
}

#[test]
fn an_each_buffer_or_a_result_that_is_too_short_is_reported() {
    let gpu = checked();
    let builder = Kernel::builder().each::<u32>("a").each::<u32>("b").returns::<u32>();
    let (long, mut short) = (gpu.upload(&[1u32; 6]).unwrap(), gpu.upload(&[1u32; 3]).unwrap());
    for kernel in [builder.wgsl("return a + b;").unwrap(), builder.glsl("return a + b;").unwrap()] {
        let sums = gpu.call::<u32>(&kernel, args! { a: &long, b: &short }.threads([3, 2])).unwrap();
        let found = stray(sums.read());
        assert_eq!((element(&found).0, element(&found).2, found.count), ("b", 3, 3));
        assert_eq!(sums.read().unwrap(), [2, 2, 2, 1, 1, 1]);

        let count = gpu.upload(&[4u32]).unwrap();
        let mut three = gpu.zeros::<u32>(3).unwrap();
        let args = args! { a: &long, b: &long, result: &mut three };
        gpu.run(&kernel, args.threads_from(&count)).unwrap();
        let found = stray(gpu.wait());
        assert_eq!((element(&found), found.writes), (("result", 3, 3), true));
    }

    // This thread is past every `each`, but what it reads there still counts.
    let tally = Kernel::builder().each::<u32>("x").output::<u32>("bins");
    let tally = tally.wgsl("atomicAdd(&bins[x], 1u);").unwrap();
    gpu.run(&tally, args! { x: &long, bins: &mut short }.threads([7, 1])).unwrap();
    assert_eq!(element(&stray(gpu.wait())), ("x", 6, 6));

    let copy = Kernel::builder().each_pixel("p").returns_image(Format::Rgba8).wgsl("return p;");
    let image = gpu.image(Format::Rgba8, [5, 3]).unwrap();
    gpu.call_image(&copy.unwrap(), args! { p: &image }.threads([5, 4])).unwrap();
    assert!(stray(gpu.wait()).to_string().contains("read `p` at pixel"));
}

#[test]
fn a_loop_that_the_driver_cuts_short_is_an_error() {
    let gpu = checked();
    let sum = Kernel::builder().input::<u32>("x").returns::<u32>();
    let sum = sum.wgsl("var s = 0u; for (var i = 0u; i < x_shape.x; i++) { s += x[i]; } return s;");
    let (sum, ones) = (sum.unwrap(), gpu.upload(&[1u32; 100_000]).unwrap());
    let run = |len| gpu.call::<u32>(&sum, args! { x: ones.slice(..len) }.threads(1)).unwrap();
    assert_eq!(run(60_000).read().unwrap(), [60_000]);
    let total = run(100_000);
    match total.read() {
        Err(Error::Driver { reason, .. }) => {
            assert!(reason.contains("loops") && total.read().unwrap() != [100_000], "{reason}")
        }
        total => assert_eq!(total.unwrap(), [100_000]),
    }
}

#[test]
fn built_in_algorithms_report_nothing() {
    let gpu = checked();
    let mut keys = gpu.upload(&(0..1001).rev().collect::<Vec<u32>>()).unwrap();
    assert_eq!(algo::sum(&*gpu, &keys).unwrap().read().unwrap(), [500_500]);
    assert_eq!(algo::inclusive_scan(&*gpu, &keys).unwrap().read().unwrap()[1000], 500_500);
    algo::sort(&*gpu, &mut keys, Order::Ascending).unwrap();
    assert!(keys.read().unwrap().into_iter().eq(0..1001));
}

#[test]
fn a_wait_reports_the_work_before_it_and_no_other() {
    let (gpu, kernel) = (checked(), look_up());
    let before = queue(&gpu, &kernel, &[1]).read_later().unwrap();
    let first = queue(&gpu, &kernel, &[7]).read_later().unwrap();
    queue(&gpu, &kernel, &[8]);
    let second = gpu.wait_later().unwrap();
    // Asking reports nothing.
    while !second.is_ready().unwrap() {
        std::thread::yield_now();
    }
    assert_eq!(before.wait().unwrap(), [20]);
    assert_eq!(element(&stray(pollster::block_on(first))).1, 7);
    assert_eq!(element(&stray(pollster::block_on(second))).1, 8);
    gpu.wait().unwrap();
}

#[test]
fn one_report_names_the_first_dispatch_and_counts_all() {
    let (gpu, kernel) = (gpu_with(|builder| builder.checked(true).logging(1)), look_up());
    queue(&gpu, &kernel, &[5; 100]);
    // More submissions than there is room to keep apart.
    for _ in 0..300 {
        queue(&gpu, &kernel, &[6]);
        gpu.flush().unwrap();
    }
    assert!(gpu.take_log().unwrap().records.is_empty());
    let found = stray(gpu.wait());
    assert_eq!((element(&found).1, found.count), (5, 400));
    gpu.wait().unwrap();
}

#[test]
fn a_submission_that_fails_loses_no_report() {
    let (gpu, kernel) = (checked(), look_up());
    queue(&gpu, &kernel, &[0]).read().unwrap();
    for calls in 0.. {
        queue(&gpu, &kernel, &[7]);
        gpu.faults().fail_after(calls, Fault::OutOfHostMemory);
        let flushed = gpu.flush();
        gpu.faults().cancel();
        queue(&gpu, &kernel, &[8, 9]);
        let found = stray(gpu.wait());
        assert_eq!((element(&found).1, found.count), (7, 3), "after {calls} calls");
        if flushed.is_ok() {
            return assert!(calls > 0);
        }
    }
}

#[test]
fn a_fused_replay_names_the_kernel_at_fault() {
    let (gpu, look_up) = (checked(), look_up());
    let pick = Kernel::builder().name("pick").each::<u32>("x").scalar::<[u32; 4]>("map");
    let pick = pick.returns::<u32>().glsl("return map[x];").unwrap();
    let plan = Plan::new(move |p, (x, table): (Handle<u32>, Handle<u32>)| {
        let picked = p.call::<u32>(&pick, args! { x: &x, map: [0u32, 1, 9, 0] })?;
        p.call::<u32>(&look_up, args! { x: &picked, table: &table })
    });
    let (mut job, table) = (plan.job(&gpu), gpu.upload(&[10u32, 20]).unwrap());
    let mut x = gpu.zeros::<u32>(3).unwrap();
    let mut run = |indices: [u32; 3]| {
        x.write(&indices).unwrap();
        job.run((&x, &table)).unwrap().read()
    };
    let found = stray(run([0, 2, 1]));
    assert_eq!(
        (&*found.kernel, element(&found), found.thread),
        ("look_up", ("table", 9, 2), [1, 0, 0])
    );
    assert_eq!(run([0, 1, 3]).unwrap(), [10, 20, 10]);
    let found = stray(run([0, 1, 4]));
    assert_eq!((&*found.kernel, element(&found), found.thread), ("pick", ("map", 4, 4), [2, 0, 0]));
    assert_eq!(gpu.stats().dispatches, 3, "the two kernels were fused");
}

#[test]
fn a_kernel_saved_in_format_1_still_logs_and_reports() {
    let gpu = gpu_with(|builder| builder.checked(true).logging(10));
    let builder = Kernel::builder().name("marked").each::<u32>("x").returns::<u32>();
    let source =
        r#"var few = array(5u, 6u); if x > 1u { debugPrintf("at %u", x); } return few[x];"#;
    let saved = include_bytes!("../../fixtures/saved/marked.v1.volten");
    // SAFETY: `to_bytes` wrote them, from this source.
    for kernel in [builder.wgsl(source), unsafe { Kernel::from_bytes(saved) }] {
        let x = gpu.upload(&[0u32, 1, 0, 2]).unwrap().with_shape([2, 2]).unwrap();
        gpu.call::<u32>(&kernel.unwrap(), args! { x: &x }).unwrap();
        assert_eq!(gpu.take_log().unwrap().to_string(), "marked [1, 1, 0]: at 2\n");
        assert_eq!(element(&stray(gpu.wait())), ("few", 2, 2));
    }
}

#[test]
fn the_environment_switches_it_on_unless_the_builder_has_spoken() {
    in_child(&[("VOLTEN_CHECKED", "1")], || {
        let kernel = look_up();
        stray(queue(&gpu(), &kernel, &[3]).read());
        let off = gpu_with(|builder| builder.checked(false));
        assert_eq!(queue(&off, &kernel, &[3]).read().unwrap(), [0]);
    });
    in_child(&[("VOLTEN_CHECKED", "maybe")], || {
        assert_eq!(
            Gpu::new().unwrap_err().to_string(),
            "VOLTEN_CHECKED is `maybe`; expected 1 or 0"
        );
    });
}
