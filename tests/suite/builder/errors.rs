//! What a mistake in a declaration or in source is told as.

use bytemuck::{Pod, Zeroable};
use volten::{Element, Error, Kernel, KernelBuilder, Result, args};
use volten_tests::gpu;

use super::both;

fn value() -> KernelBuilder {
    Kernel::builder().name("mine").each::<f32>("filter").returns::<f32>()
}

fn short() -> KernelBuilder {
    Kernel::builder().name("mine").output::<f32>("output")
}

/// `place` is the file, the line and the column; `says` is part of the message.
#[track_caller]
fn assert_at(kernel: Result<Kernel>, place: (&str, u32, u32), text: &str, says: &str) {
    let error = kernel.unwrap_err();
    let Error::Compile { file, line, column, message, source_line, .. } = &error else {
        panic!("{error:?}");
    };
    assert_eq!(((&**file, *line, *column), &**source_line), (place, text), "{error}");
    assert!(message.contains(says) && !message.contains("volten_"), "{error}");
}

#[track_caller]
fn assert_invalid(kernel: Result<Kernel>, says: &str) {
    let error = kernel.unwrap_err();
    assert!(matches!(&error, Error::InvalidKernel { kernel, .. } if kernel == "mine"), "{error:?}");
    assert!(error.to_string().contains(says), "{error}");
}

/// The same source in both languages.
fn twice(builder: KernelBuilder, source: &str) -> [Result<Kernel>; 2] {
    [builder.wgsl(source), builder.glsl(source)]
}

#[test]
fn a_compile_error_is_in_the_users_own_line() {
    let line = "\t/* größe */ return filter * filter + oops; // é";
    for kernel in twice(value(), &format!("\u{feff}// one\r\n\r\n{line}\r\n")) {
        assert_at(kernel, ("mine", 3, 39), line, "oops");
    }
    let line = "fn main(@builtin(global_invocation_id) id: vec3u) { output[id.x] = oops; }";
    assert_at(short().wgsl(&format!("enable\nf16;\n{line}")), ("mine", 3, 68), line, "oops");
    let line = "void main() { output[gl_GlobalInvocationID.x] = oops; }";
    let source = format!("#version 450\n#line 90\n{line}");
    assert_at(short().glsl(&source), ("mine", 3, 49), line, "oops");
    assert_at(short().wgsl("\nenable oops;\nfn main() {}"), ("mine", 2, 8), "enable oops;", "oops");
}

#[test]
fn a_compile_error_has_the_users_own_names() {
    let line = "fn main() { let filter = 1; let filter = 2; }";
    assert_at(short().scalar::<u32>("filter").wgsl(line), ("mine", 1, 33), line, "`filter`");
    let line = "float output; void main() {}";
    assert_at(short().glsl(line), ("mine", 1, 7), line, "`output`");
}

#[test]
fn an_error_in_a_helper_is_under_its_name() {
    let line = "fn bad() -> f32 { return oops; }";
    let builder = value().helper("fine", "// nothing").helper("noise", format!("\n{line}"));
    assert_at(builder.wgsl("return bad();"), ("noise", 2, 26), line, "oops");
    let line = "float bad() { return oops; }";
    let builder = value().helper("fine", "// nothing").helper("noise", format!("\n{line}"));
    assert_at(builder.glsl("return bad();"), ("noise", 2, 22), line, "oops");
}

#[test]
fn source_that_ends_badly_is_not_blamed_on_what_follows_it() {
    let cases = [
        ("return filter // no end", 14, "expected `;`"),
        ("if (filter > 0.0) { return 1.0;", 19, "never closed"),
        ("return 1.0; } ", 13, "closes nothing"),
        ("return (filter];", 15, "is open"),
        ("return 1.0; /* open", 13, "never ends"),
        ("if (filter > 0.0) { return 1.0; }", 34, "every path"),
        ("", 1, "every path"),
    ];
    for (source, column, says) in cases {
        for kernel in twice(value(), source) {
            assert_at(kernel, ("mine", 1, column), source, says);
        }
    }
    for kernel in twice(value(), "return\0 1.0;") {
        assert_at(kernel, ("mine", 1, 7), "return  1.0;", "NUL");
    }
    let endless = "while (true) { if (filter > 0.0) return 1.0; filter += 1.0; }";
    assert!(value().glsl(endless).is_ok());
}

#[test]
fn a_main_that_cannot_be_called_is_explained() {
    let cases = [
        ("fn main(id: vec3u) {}", 9, "cannot take `id`"),
        ("fn main(gid: u32) {}", 14, "is a `vec3u`"),
        ("fn main(gid) {}", 9, "expected a parameter"),
        ("fn main(output: vec3u) {}", 9, "hides the declared `output`"),
        ("fn main(@builtin(oops) a: u32) {}", 18, "oops"),
        ("@compute @workgroup_size(8) fn main() {}", 10, "builder's `workgroup_size`"),
        ("fn mian(gid: vec3u) {}", 1, "name this function `main`"),
    ];
    for (source, column, says) in cases {
        assert_at(short().wgsl(source), ("mine", 1, column), source, says);
    }
    let source = "void mian() {}";
    assert_at(short().glsl(source), ("mine", 1, 1), source, "name this function `main`");
}

#[test]
fn untidy_source_is_the_same_as_clean() -> Result<()> {
    let gpu = gpu();
    let x = gpu.upload(&[1.0f32])?;
    let builder = value().helper("empty", "\u{feff}// größe \\");
    let source = "\u{feff}/* 日本語 */\r\n\treturn filter\r\t+ 1.0; // é \\";
    for kernel in both(&builder, source, source) {
        assert_eq!(gpu.call::<f32>(&kernel, args! { filter: &x })?.read()?, [2.0]);
    }
    Ok(())
}

#[test]
fn no_cut_of_a_source_makes_the_builder_panic() {
    let wgsl = "enable f16; @compute fn main(@builtin(workgroup_id) é: vec3u, gid: vec3<u32>) { \
                let p = &output[é.x]; atomicAdd(p, 1.0); /* ü */ }";
    for (at, _) in wgsl.char_indices().skip(1) {
        for cut in [&wgsl[..at], &wgsl[at..]] {
            if let Err(error) = short().wgsl(cut) {
                assert!(!error.to_string().contains("volten_"), "{error}");
            }
        }
    }
}

#[test]
fn contradictory_declarations_are_refused() {
    let cases = [
        (value().scalar::<f32>("filter"), "`filter` is declared twice"),
        (value().scalar::<f32>(""), "no identifier"),
        (value().scalar::<f32>("1a"), "no identifier"),
        (value().scalar::<f32>("a; b"), "no identifier"),
        (value().scalar::<f32>("gid"), "is taken"),
        (value().scalar::<f32>("volten_x"), "is taken"),
        (value().scalar::<f32>("return"), "choose another"),
        (value().workgroup_size([64, 0, 1]), "[64, 0, 1]"),
        (value().threads("nothing"), "`nothing`, which is no buffer or image; it has `filter`"),
        (value().scalar::<u32>("n").threads("n"), "`n`, which is no buffer"),
        (value().scalar::<[f32; 0]>("none"), "length 0"),
        ((0..64).fold(value(), |b, i| b.input::<f32>(format!("b{i}"))), "66 buffers"),
    ];
    for (builder, says) in cases {
        twice(builder, "return 1.0;").into_iter().for_each(|kernel| assert_invalid(kernel, says));
    }
    for kernel in twice(value().each::<[f32; 4096]>("large"), "return 1.0;") {
        assert!(matches!(kernel, Err(Error::Limit { needed: 16384, .. })));
    }
    assert_invalid(value().input::<u8>("bytes").wgsl("return 1.0;"), "no 8-bit");
}

#[test]
fn types_that_a_shader_cannot_have_are_refused() {
    #[derive(Clone, Copy, Pod, Zeroable, Element)]
    #[repr(C, packed)]
    struct Twin(u16, u32);
    let first = value().input::<Twin>("a");
    assert_invalid(first.glsl("return 1.0;"), "multiple of its size");

    let first = {
        #[derive(Clone, Copy, Pod, Zeroable, Element)]
        #[repr(C)]
        struct Same(u32);
        value().input::<Same>("a")
    };
    #[derive(Clone, Copy, Pod, Zeroable, Element)]
    #[repr(C)]
    struct Same(f32);
    assert_invalid(first.input::<Same>("b").wgsl("return 1.0;"), "share a name");

    let mixed = value().input::<glam::Vec3>("a").input::<glam::Vec3A>("b");
    assert_invalid(mixed.wgsl("return a[0].x + b[0].x;"), "other padding");
}

#[test]
fn source_that_contradicts_its_form_is_refused() {
    assert_invalid(value().wgsl("workgroupBarrier(); return 1.0;"), "barriers");
    let waits = value().helper("wait", "void wait() { barrier(); }");
    assert_invalid(waits.glsl("wait(); return 1.0;"), "barriers");
    assert!(waits.glsl("return 1.0;").is_ok());
    let shares = value().helper("tile", "var<workgroup> tile: f32;");
    assert_invalid(shares.wgsl("return tile;"), "shared memory");
    for built_in in ["gl_LocalInvocationID", "gl_WorkGroupID"] {
        assert_invalid(value().glsl(&format!("return {built_in}.x;")), "built-ins of a workgroup");
    }
    assert_invalid(value().wgsl("fn main() {}"), "has a `main`");
    assert_invalid(value().glsl("void main() {}"), "has a `main`");
    for kernel in twice(Kernel::builder().name("mine").each::<f32>("x"), "x = 1.0;") {
        assert_invalid(kernel, "gives nothing");
    }
    let own = "@group(0) @binding(0) var<uniform> own: f32; fn main() { output[0] = own; }";
    assert_invalid(short().wgsl(own), "binds `own` itself");
    let own = "layout(push_constant) uniform Own { float k; }; void main() { output[0] = k; }";
    assert_invalid(short().glsl(own), "binds `Own` itself");
}

#[test]
fn what_cannot_be_made_safe_is_refused() {
    let raw = "#extension GL_EXT_spirv_intrinsics : require
               spirv_instruction(id = 127) float negate(float x);";
    let address = "#extension GL_EXT_buffer_reference : require
                   layout(buffer_reference) buffer Node;
                   layout(buffer_reference) buffer Node { Node next; float x; };
                   float negate(float x) { Node node; return node.next.x; }";
    for helper in [raw, address] {
        let kernel = value().helper("negate", helper).glsl("return negate(filter);");
        assert!(matches!(kernel, Err(Error::UnsafeKernel { .. })), "{kernel:?}");
    }
}

#[test]
fn an_input_cannot_be_written() {
    let builder = Kernel::builder().input::<f32>("a");
    for kernel in
        [builder.wgsl("fn main() {\n a[0] = 1.0; }"), builder.glsl("void main() {\n a[0] = 1.0; }")]
    {
        assert!(matches!(kernel, Err(Error::Compile { line: 2, .. })), "{kernel:?}");
    }
}
