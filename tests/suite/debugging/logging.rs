//! Log statements in kernels.

use std::time::Duration;

use volten::debug::LogValue::{self, Bool, F32, F64, I32, I64, U32, U64, Vector};
use volten::{Error, Feature, Gpu, Handle, Kernel, KernelBuilder, Plan, Recorder, Shader, args};
use volten_tests::{TestGpu, gpu, gpu_with};

type Line = (String, [u32; 3], String);

fn logging(records: u32) -> TestGpu {
    gpu_with(|builder| builder.logging(records))
}

/// The kernel, the thread and the text of each record, sorted. None may have been dropped.
fn lines(gpu: &Gpu) -> Vec<Line> {
    let log = gpu.take_log().unwrap();
    assert_eq!(log.dropped, 0);
    let mut lines: Vec<_> =
        log.records.iter().map(|it| (it.kernel.clone(), it.thread, it.text())).collect();
    lines.sort();
    lines
}

fn line(kernel: &str, x: u32, text: &str) -> Line {
    (kernel.to_owned(), [x, 0, 0], text.to_owned())
}

fn value(name: &str) -> KernelBuilder {
    Kernel::builder().name(name).each::<u32>("x").returns::<u32>()
}

/// Logs each element.
fn show() -> Kernel {
    Kernel::builder().name("show").each_mut::<u32>("x").wgsl(r#"debugPrintf("%u", x);"#).unwrap()
}

/// The values of the one record that a complete shader logs.
fn values_of(gpu: &Gpu, shader: Shader) -> Vec<LogValue> {
    gpu.run(&shader.compile().unwrap(), args! {}.threads(1)).unwrap();
    let [record] = gpu.take_log().unwrap().records.try_into().unwrap();
    record.values
}

fn wgsl_main(enables: &str, body: &str) -> Shader {
    let header = format!("enable wgpu_debug_printf{enables};\n@compute @workgroup_size(1)");
    Shader::wgsl(format!(
        "{header} fn main(@builtin(local_invocation_index) i: u32) {{\n{body}\n}}"
    ))
}

fn glsl_main(header: &str, body: &str) -> Shader {
    let header = format!("#extension GL_EXT_debug_printf : enable\n{header}");
    Shader::glsl(format!("{header}\nlayout(local_size_x = 1) in;\nvoid main() {{\n{body}\n}}"))
}

/// Kernels that double `x` in place, and log its odd elements.
fn every_form() -> Vec<Kernel> {
    let value = || Kernel::builder().name("k").each_mut::<u32>("x");
    let short = || Kernel::builder().name("k").output::<u32>("x");
    let complete = |shader: Shader| shader.name("k").compile();
    let kernels = [
        value().wgsl(r#"if x % 2u == 1u { debugPrintf("odd x: %u", x); } x *= 2u;"#),
        value().glsl(r#"if (x % 2u == 1u) debugPrintfEXT("odd x: %u", x); x *= 2u;"#),
        short().wgsl(
            r#"fn odd(n: u32) -> u32 { if n % 2u == 1u { debugPrintf("odd x: %u", n); } return n; }
            fn main(gid: vec3u) { x[gid.x] = 2u * odd(x[gid.x]); }"#,
        ),
        short().glsl(
            r#"void main() {
                if (x[gid.x] % 2u == 1u) debugPrintfEXT("odd x: %u", x[gid.x]);
                x[gid.x] *= 2u;
            }"#,
        ),
        complete(Shader::wgsl(
            r#"enable wgpu_debug_printf;
            override two = 2u;
            @group(0) @binding(0) var<storage, read_write> x: array<u32>;
            @compute @workgroup_size(2) fn main(@builtin(global_invocation_id) id: vec3u) {
                if x[id.x] % 2u == 1u { debugPrintf("odd x: %u", x[id.x]); }
                x[id.x] *= two;
            }"#,
        )),
        complete(Shader::glsl(
            r#"#extension GL_EXT_debug_printf : enable
            #define SHOW(what) debugPrintfEXT("odd x: %u", what)
            layout(local_size_x = 2) in;
            buffer X { uint x[]; };
            void main() {
                uint i = gl_GlobalInvocationID.x;
                if (x[i] % 2u == 1u) SHOW(x[i]);
                x[i] *= 2u;
            }"#,
        )),
    ];
    kernels.map(Result::unwrap).into()
}

#[test]
fn every_form_logs_in_both_languages_once_saved_and_only_when_asked() {
    let (on, off) = (logging(100), gpu());
    for kernel in every_form() {
        // SAFETY: `to_bytes` wrote them.
        let loaded = unsafe { Kernel::from_bytes(&kernel.to_bytes()) }.unwrap();
        let both = vec![line("k", 1, "odd x: 7"), line("k", 3, "odd x: 9")];
        for (gpu, kernel, expected) in
            [(&on, &kernel, &both), (&on, &loaded, &both), (&off, &kernel, &vec![])]
        {
            let mut x = gpu.upload(&[4u32, 7, 8, 9]).unwrap();
            gpu.run(kernel, args! { x: &mut x }).unwrap();
            assert_eq!(lines(gpu), *expected);
            assert_eq!(x.read().unwrap(), [8, 14, 16, 18]);
        }
    }
}

#[test]
fn values_keep_their_types() {
    let gpu = logging(1);
    let expected = [
        U32(u32::MAX),
        I32(-2),
        F32(0.5),
        Bool(true),
        Vector(vec![F32(1.0), F32(-2.5), F32(0.0)]),
        Vector(vec![I32(-1), I32(0)]),
        Vector(vec![Bool(false), Bool(true)]),
    ];
    let wgsl = r#"debugPrintf("", ~i, -2, 0.5, i == 0u, vec3f(1.0, -2.5, f32(i)), vec2(-1, 0), vec2(false, true));"#;
    assert_eq!(values_of(&gpu, wgsl_main("", wgsl)), expected);
    let glsl = r#"uint i = gl_LocalInvocationIndex;
        debugPrintfEXT("", ~i, -2, 0.5, i == 0, vec3(1.0, -2.5, i), ivec2(-1, 0), bvec2(false, true));"#;
    assert_eq!(values_of(&gpu, glsl_main("", glsl)), expected);
}

#[test]
fn wide_and_narrow_numbers_come_whole() {
    let gpu = logging(1);
    if !gpu.supports(&[Feature::F64, Feature::Int64, Feature::F16, Feature::Int16]) {
        return;
    }
    let expected =
        [Vector(vec![F64(0.1), F64(-1e300)]), U64(1 << 40 | 3), I64(-5), F32(1.5), I32(-7)];
    let wgsl =
        r#"debugPrintf("", vec2(0.1lf + f64(i), -1e300lf), 0x10000000003lu, -5li, 1.5h, i16(-7));"#;
    assert_eq!(values_of(&gpu, wgsl_main(", wgpu_f64, f16, wgpu_int16", wgsl)), expected);
    let types = "#extension GL_EXT_shader_explicit_arithmetic_types : enable";
    let glsl =
        r#"debugPrintfEXT("", dvec2(0.1lf, -1e300lf), 0x10000000003ul, -5l, 1.5hf, int16_t(-7));"#;
    assert_eq!(values_of(&gpu, glsl_main(types, glsl)), expected);
}

#[test]
fn a_message_is_not_code() {
    let gpu = logging(10);
    let written = r#"input } ) // /* # N \"é\" \\ fn main() 100%%\n"#;
    let text = "input } ) // /* # N \"é\" \\ fn main() 100%\n";
    let builder = || Kernel::builder().name("k").each_mut::<u32>("input");
    let short = [
        builder().wgsl(&format!("debugPrintf(\"{written}\"); input += 1u; // \"")),
        builder().glsl(&format!("debugPrintfEXT(\"{written}\"); input += 1u; // \"")),
    ];
    for kernel in short.map(Result::unwrap) {
        let mut input = gpu.zeros::<u32>(1).unwrap();
        gpu.run(&kernel, args! { input: &mut input }).unwrap();
        assert_eq!(input.read().unwrap(), [1]);
        assert_eq!(lines(&gpu), [line("k", 0, text)]);
    }
    let complete = wgsl_main("", &format!("debugPrintf(\"{written}\");")).define("N", 3).name("k");
    gpu.run(&complete.compile().unwrap(), args! {}.threads(1)).unwrap();
    assert_eq!(lines(&gpu), [line("k", 0, text)]);
}

#[test]
fn glsl_keeps_a_message_that_goes_on_and_ignores_any_pragma() {
    let gpu = logging(1);
    let header = "#pragma region Größe\n#pragma message(\"note\") a == b";
    let statement = "debugPrintfEXT(\"größer \\\n// als °\");";
    let kernel = glsl_main(header, statement).name("k").compile().unwrap();
    gpu.run(&kernel, args! {}.threads(1)).unwrap();
    assert_eq!(lines(&gpu), [line("k", 0, "größer // als °")]);
    let error = glsl_main(header, &format!("{statement}\noops;")).compile().unwrap_err();
    assert!(matches!(error, Error::Compile { line: 8, column: 1, .. }), "{error}");
}

#[test]
fn a_record_names_the_thread_and_not_the_invocation() {
    let gpu = logging(1000);
    let source = r#"if x % 99991u == 5u { debugPrintf("%v3u", gid); } return x;"#;
    let (kernel, len) = (value("k").wgsl(source).unwrap(), 1 << 20);
    // In so large a call, an invocation runs several threads.
    let x = gpu.upload(&(0..len).collect::<Vec<u32>>()).unwrap();
    for [width, height] in [[len, 1], [64, 128]] {
        let shape = [width, height, len / width / height].map(|side| side as usize);
        let x = x.try_clone().unwrap().with_shape(shape).unwrap();
        gpu.call::<u32>(&kernel, args! { x: &x }).unwrap();
        let at = |i: u32| [i % width, i / width % height, i / width / height];
        let text = |[x, y, z]: [u32; 3]| ("k".to_owned(), [x, y, z], format!("{x}, {y}, {z}"));
        let mut expected: Vec<_> = (5..len).step_by(99991).map(at).map(text).collect();
        expected.sort();
        assert_eq!(lines(&gpu), expected);
    }
}

#[test]
fn surplus_threads_log_nothing() {
    let gpu = logging(1000);
    let kernel = Kernel::builder().name("k").workgroup_size([8, 8, 1]);
    let kernel = kernel.wgsl(r#"fn main() { workgroupBarrier(); debugPrintf("here"); }"#).unwrap();
    gpu.run(&kernel, args! {}.threads([1, 9])).unwrap();
    let expected: Vec<Line> = (0..9).map(|y| ("k".into(), [0, y, 0], "here".into())).collect();
    assert_eq!(lines(&gpu), expected);
}

#[test]
fn a_full_log_counts_what_it_drops_and_starts_afresh() {
    let (gpu, show) = (logging(10), show());
    let mut first = gpu.upload(&[1u32; 4]).unwrap();
    let mut second = gpu.upload(&(0..5000).collect::<Vec<u32>>()).unwrap();
    gpu.run(&show, args! { x: &mut first }).unwrap();
    gpu.run(&show, args! { x: &mut second }).unwrap();
    let log = gpu.take_log().unwrap();
    assert_eq!((log.records.len(), log.dropped), (10, 4994));
    assert!(log.records[..4].iter().all(|record| record.values == [U32(1)]));
    assert!(log.records[4..].iter().all(|record| record.values == [U32(record.thread[0])]));
    assert!(log.to_string().lines().nth(10).unwrap().starts_with("4994 more did not fit"));

    assert_eq!(lines(&gpu), []);
    gpu.run(&show, args! { x: first.slice_mut(..1) }).unwrap();
    drop(show);
    gpu.trim().unwrap();
    assert_eq!(lines(&gpu), [line("show", 0, "1")]);
}

#[test]
fn a_thread_s_records_are_in_order() {
    let gpu = logging(1000);
    let source = r#"for (uint i = 0; i < 5; i++) debugPrintfEXT("%u", i); return x;"#;
    let x = gpu.zeros::<u32>(100).unwrap();
    gpu.call::<u32>(&value("k").glsl(source).unwrap(), args! { x: &x }).unwrap();
    let mut next = [0; 100];
    for record in gpu.take_log().unwrap().records {
        let next = &mut next[record.thread[0] as usize];
        assert_eq!(record.values, [U32(*next)]);
        *next += 1;
    }
    assert_eq!(next, [5; 100]);
}

#[test]
fn each_replay_logs_and_fused_kernels_keep_their_names() {
    let gpu = logging(100);
    let double = value("double").wgsl(r#"debugPrintf("from %u", x); return x * 2u;"#).unwrap();
    let next = value("next").glsl(r#"debugPrintfEXT("from %u", x); return x + 1u;"#).unwrap();
    let plan = Plan::new(move |p, x: Handle<u32>| {
        let doubled = p.call::<u32>(&double, args! { x: &x })?;
        p.call::<u32>(&next, args! { x: &doubled })
    });
    let (mut job, mut x) = (plan.job(&gpu), gpu.zeros::<u32>(2).unwrap());
    for n in 1..4 {
        x.write(&[n, 10 * n]).unwrap();
        assert_eq!(job.run(&x).unwrap().read().unwrap(), [2 * n + 1, 20 * n + 1]);
        let expected =
            [("double", 0, n), ("double", 1, 10 * n), ("next", 0, 2 * n), ("next", 1, 20 * n)];
        assert_eq!(lines(&gpu), expected.map(|(name, x, n)| line(name, x, &format!("from {n}"))));
    }
    assert_eq!(gpu.stats().dispatches, 3, "the two kernels were fused");
}

#[test]
fn a_timeout_loses_no_record() {
    let gpu = gpu_with(|builder| builder.logging(10).wait_timeout(Duration::ZERO));
    let (show, mut x) = (show(), gpu.upload(&[1u32, 2]).unwrap());
    gpu.faults().stall_fences(true);
    gpu.run(&show, args! { x: x.slice_mut(..1) }).unwrap();
    assert!(matches!(gpu.take_log(), Err(Error::Timeout { .. })));
    gpu.run(&show, args! { x: &mut x }).unwrap();
    gpu.faults().stall_fences(false);
    let log = loop {
        match gpu.take_log() {
            Err(Error::Timeout { .. }) => std::thread::sleep(Duration::from_millis(1)),
            log => break log.unwrap(),
        }
    };
    assert_eq!((log.records.len(), log.dropped), (3, 0));
}

#[test]
fn statements_that_fit_no_record_are_errors() {
    let many = ", vec4(1.0)".repeat(8);
    let long = "é".repeat(513);
    for (arguments, says) in [
        ("\"m\", mat2x2(1.0, 2.0, 3.0, 4.0)".to_owned(), "no scalar or vector"),
        (format!("\"m\"{many}"), "has 32 numbers"),
        (format!("\"{long}\""), "over 1024 bytes"),
        ("1".to_owned(), "string"),
        (String::new(), ""),
        (r#""a" + "b""#.to_owned(), "string"),
        (r#""m", "n""#.to_owned(), "string"),
        ("\"open".to_owned(), "string"),
    ] {
        let wgsl = wgsl_main("", &format!("debugPrintf({arguments});")).compile().unwrap_err();
        assert!(matches!(wgsl, Error::Compile { line: 3, .. }), "{wgsl}");
        let glsl = glsl_main("", &format!("debugPrintfEXT({arguments});")).compile().unwrap_err();
        for message in [wgsl, glsl].map(|error| error.to_string()) {
            assert!(message.contains(says) && !message.contains("panicked"), "{message}");
        }
    }
    let huge = Gpu::builder().logging(u32::MAX).build();
    assert!(matches!(huge, Err(Error::Limit { limit: "max_storage_range", .. })), "{huge:?}");
}
