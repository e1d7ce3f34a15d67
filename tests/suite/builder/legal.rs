//! Legal source that a compiler, or a reading of its tokens, could take for wrong.

use volten::{Feature, Gpu, Kernel, KernelBuilder, Result, args};
use volten_tests::gpu;

use super::both;

fn value() -> KernelBuilder {
    Kernel::builder().each::<f32>("x").returns::<f32>()
}

fn of_two(gpu: &Gpu, kernel: &Kernel) -> Result<f32> {
    Ok(gpu.call::<f32>(kernel, args! { x: &gpu.upload(&[2.0f32])? })?.read()?[0])
}

#[test]
fn subgroups_can_be_enabled() -> Result<()> {
    let gpu = gpu();
    if !gpu.supports(&[Feature::SubgroupArithmetic]) {
        return Ok(());
    }
    let builder = Kernel::builder().each_mut::<f32>("x").workgroup_size([1, 1, 1]);
    for directives in [
        "enable subgroups;",
        "enable f16, subgroups;",
        "enable subgroups, f16,; requires subgroup_id, pointer_composite_access;",
        "diagnostic(off, subgroup_uniformity); enable /* all */ subgroups,\nsubgroups;",
    ] {
        let short = format!("{directives} fn main() {{ x = subgroupAdd(x) + 1.0; }}");
        let complete = format!(
            "{directives} @group(0) @binding(0) var<storage, read_write> x: array<f32>;
             @compute @workgroup_size(1) fn main() {{ x[0] = subgroupAdd(x[0]) + 1.0; }}"
        );
        let mut x = gpu.upload(&[2.0f32])?;
        gpu.run(&builder.wgsl(&short)?, args! { x: &mut x })?;
        gpu.run(&Kernel::wgsl(&complete)?, args! { x: &mut x })?;
        assert_eq!(x.read()?, [4.0], "{directives}");
    }
    let error = builder.wgsl("enable subgroups, nothing; fn main() {}").unwrap_err().to_string();
    assert!(error.contains("1:19") && error.contains("nothing"), "{error}");
    Ok(())
}

#[test]
fn pointers_may_share_a_variable_unless_a_write_could_show() -> Result<()> {
    let gpu = gpu();
    let builder = value().helper(
        "pairs",
        "struct Pair { a: f32, b: array<f32, 2> }
         alias P = ptr<function, f32>;
         var<private> global = Pair(3.0, array(4.0, 5.0));
         fn sum(p: P, q: P) -> f32 { return *p + *q; }
         fn put(p: P, v: f32) { if v > 0.0 { *p = v; } }
         fn swap(p: P, q: P) { let t = *p; put(p, *q); put(q, t); }
         fn with_whole(p: P, s: ptr<function, Pair>) -> f32 { return *p + s.b[1]; }
         fn spoil(p: P, s: ptr<function, Pair>) -> f32 { s.a = 9.0; return *p; }
         fn with_global(p: ptr<private, f32>) -> f32 { return *p + global.a; }
         fn spoil_global(p: ptr<private, f32>) -> f32 { global.a = 9.0; return *p; }",
    );
    let compile = |body| builder.wgsl(&format!("var s = Pair(x, array(10.0, 20.0));\n{body}"));
    for (body, right) in [
        ("return sum(&s.a, &s.b[0]);", 12.0),
        ("return sum(&s.b[gid.x], &s.b[gid.x]);", 20.0),
        ("swap(&s.a, &s.b[gid.x]); return s.a * 10.0 + s.b[0];", 102.0),
        ("swap(&s.b[0], &s.b[1]); return s.b[0] - s.b[1];", 10.0),
        ("return with_whole(&s.a, &s);", 22.0),
        ("return with_global(&global.b[1]);", 8.0),
    ] {
        assert_eq!(of_two(&gpu, &compile(body)?)?, right, "{body}");
    }
    for body in [
        "swap(&s.a, &s.a); return x;",
        "swap(&s.b[0], &s.b[gid.x]); return x;",
        "return spoil(&s.a, &s);",
        "return spoil_global(&global.a);",
    ] {
        let error = compile(body).unwrap_err().to_string();
        assert!(error.starts_with("kernel:2:") && error.contains("passes a pointer"), "{error}");
    }
    Ok(())
}

#[test]
fn only_a_function_is_main() -> Result<()> {
    let gpu = gpu();
    for (wgsl, glsl) in [
        ("const main = 2.0; return main;", "float main = x; return main;"),
        ("var<function> main = x; return main;", "float a = 0.0, main[1] = {x}; return main[0];"),
    ] {
        for kernel in both(&value(), wgsl, glsl) {
            assert_eq!(of_two(&gpu, &kernel)?, 2.0);
        }
    }
    Ok(())
}

#[test]
fn code_that_is_switched_off_is_not_read() -> Result<()> {
    let gpu = gpu();
    let builder = value().helper("settings", "#define LEVEL 2\n#ifndef LEVEL\n#define OFF\n#endif");
    for source in [
        "#ifdef OFF\n$\n#endif\nreturn x;",
        "#ifdef LEVEL\nreturn x;\n#else\n#ifdef LEVEL\n$\n#endif\n#endif",
        "#undef LEVEL\nreturn x;\n#ifdef LEVEL\n$ { ( stray\n#endif",
    ] {
        let [wgsl, glsl] = ["fn main() {}", "void main() {}"].map(|main| source.replace('$', main));
        for kernel in both(&builder, &wgsl, &glsl) {
            assert_eq!(of_two(&gpu, &kernel)?, 2.0, "{source}");
        }
    }
    for source in [
        "#if 0\nvoid main() {}\n#endif\nreturn x;",
        "#if LEVEL * \\\n 2 < 4\nfloat f() {}\n#elif defined(LEVEL)\nreturn x;\n#endif",
    ] {
        assert_eq!(of_two(&gpu, &builder.glsl(source)?)?, 2.0, "{source}");
    }

    let source = "#ifdef OFF\n$\n#else\n%\n#endif";
    let wgsl =
        source.replace('$', "fn main() {}").replace('%', "fn main(gid: vec3u) { i = gid.x; }");
    let glsl = source.replace('$', "uvec3 gid;").replace('%', "void main() { i = gid.x; }");
    for kernel in both(&Kernel::builder().each_mut::<u32>("i"), &wgsl, &glsl) {
        let mut i = gpu.zeros::<u32>(3)?;
        gpu.run(&kernel, args! { i: &mut i })?;
        assert_eq!(i.read()?, [0, 1, 2]);
    }
    Ok(())
}
