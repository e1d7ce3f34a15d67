//! An error has the user's line, and says what to write instead.

use bytemuck::{Pod, Zeroable};
use volten::{ArgumentProblem, Error, Kernel, KernelBuilder, Result, args};
use volten_tests::gpu;

use crate::runtime::{add, blames};

fn builder() -> KernelBuilder {
    let each = Kernel::builder().each::<f32>("x").each::<f64>("d").scalar::<i32>("n");
    each.input::<f32>("table").output::<f64>("total").output::<f32>("sums").returns::<f32>()
}

/// The error is on line 2, mentions `says`, and shows none of naga's internals.
#[track_caller]
fn assert_explains(kernel: Result<Kernel>, says: &str) {
    let error = kernel.map(drop).unwrap_err();
    let Error::Compile { line: 2, message, .. } = &error else { panic!("{error:?}") };
    assert!(message.contains(says), "`{says}` is not in {error}");
    let prose: String = message.split('`').step_by(2).collect();
    assert!(!prose.contains(['[', '{']) && !message.contains("volten_"), "{error}");
}

#[test]
fn a_misused_declaration_is_explained_in_both_languages() -> Result<()> {
    for (wrong, says, right) in [
        ("return x[gid.x];", "`x` with no index", "return x;"),
        ("sums[n[0]] = x;", "`n` with no index", "sums[n] = x;"),
        ("table[gid.x] = x;", "declare it with `output`", "sums[gid.x] = x;"),
        ("table[0] += x;", "declare it with `output`", "sums[0] += x;"),
    ] {
        let source = |line| format!("sums[1] = table[0];\n{line}\nreturn table[1];");
        assert_explains(builder().wgsl(&source(wrong)), says);
        assert_explains(builder().glsl(&source(wrong)), says);
        builder().wgsl(&source(right))?;
    }
    assert_explains(builder().wgsl("\nreturn f32(arrayLength(&x));"), "`x_shape.x`");
    assert_explains(builder().glsl("\nreturn x.length();"), "`x_shape.x`");
    // These are not the declared names.
    assert_explains(builder().wgsl("let x = table[0];\nreturn x[0];"), "`x` is not an array");
    assert_explains(builder().wgsl("\nreturn f32(table[0] == oops);"), "oops");
    Ok(())
}

#[test]
fn what_is_advised_for_wgsl_compiles() -> Result<()> {
    for (wrong, says, right) in [
        ("_ = gid.x + n;", "`u32(n)`", "_ = gid.x + u32(n);"),
        ("_ = gid * vec3(n);", "`vec3<u32>(vec3(n))`", "_ = gid * vec3<u32>(vec3(n));"),
        ("_ = exp(d);", "`f64(exp(f32(..)))`", "_ = f64(exp(f32(d)));"),
        ("_ = max(x, n);", "convert it to `f32`", "_ = max(x, f32(n));"),
        ("return mix(2.0, 4.0, 0.5);", "`2.0f`", "return mix(2.0f, 4.0, 0.5);"),
        ("let a = smoothstep(2.0, 4.0, 3.0);", "`2.0f`", "let a = smoothstep(2.0f, 4.0, 3.0);"),
        (
            "return determinant(mat2x2(2.0, 0, 0, 1));",
            "`2.0f`",
            "_ = determinant(mat2x2(2.0f, 0, 0, 1));",
        ),
        ("const a = bitcast<f32>(1u);", "`let`", "let a = bitcast<f32>(1u);"),
        ("_ = table[first];", "`u32(first)`", "_ = table[u32(first)];"),
        ("if first { return x; }", "must be `bool`", "if first > 0.0 { return x; }"),
        ("return count;", "`f32(..)`", "return f32(count);"),
        ("_ = arrayLength(table);", "`&table`", "_ = arrayLength(&table);"),
        ("atomicAdd(&total[0], d);", "`Feature::AtomicAddF64`", "atomicAdd(&sums[0], x);"),
        ("atomicMax(&sums[0], x);", "`atomicExchange`", "_ = atomicExchange(&sums[0], x);"),
    ] {
        let source = |line| format!("let first = table[0]; let count = gid.x;\n{line}\nreturn x;");
        assert_explains(builder().wgsl(&source(wrong)), says);
        builder().wgsl(&source(right))?;
    }
    Ok(())
}

#[test]
fn a_complete_shader_gets_a_line_where_naga_gives_none() {
    for (line, says) in [
        (
            "fn f(a: f32) { for (var i = 0; i < 2; i++) { if t[i] < t[u32(a[i])] {} } }",
            "`a` is not",
        ),
        ("fn f(a: vec3u) { _ = a[3]; }", "Index 3"),
        ("fn f(a: S) { _ = a == a; }", "a struct"),
        ("fn f() { t[0] = 1.0; }", "`t` is read-only"),
        ("fn f(a: f32) { _ = select(a, a, 1); }", "`i32`"),
        ("fn f(p: ptr<workgroup, f32>) {}", "pass an index"),
        ("override a = 1.0; override b = a[0];", "`a` is not"),
        ("var<workgroup> a: atomic<f64>;", "`Feature::AtomicAddF64`"),
        ("@group(0) @binding(1) var<storage> a: array<bool>;", "no `bool`"),
        ("struct Open { a: array<f32>, b: f32 }", "'a'"),
    ] {
        let source = format!(
            "enable wgpu_f64; struct S {{ a: f32 }} fn g() -> f32 {{ return t[0] * K[0]; }}\n{line}
             @group(0) @binding(0) var<storage> t: array<f32>; const K = array(1.0, 2.0);
             @compute @workgroup_size(1) fn main() {{ _ = t[1] + g(); }}"
        );
        assert_explains(Kernel::wgsl(&source), says);
    }
}

#[test]
fn a_wrong_rust_type_is_told_its_conversion() -> Result<()> {
    let gpu = gpu();
    let x = gpu.upload(&[1u32, 2])?;
    let says = |result, name, advice| {
        let message = blames::<()>(result, name, ArgumentProblem::Type);
        assert!(message.contains(advice) && !message.contains("padding"), "{message}");
    };
    says(gpu.call::<u32>(&add(), args! { x: &x, k: x.len() }).map(drop), "k", "`as u32`");
    says(gpu.call::<u32>(&add(), args! { x: &x, k: 2u64 }).map(drop), "k", "`as u32`");
    says(gpu.call::<f32>(&add(), args! { x: &x, k: 1u32 }).map(drop), "result", "`call::<u32>`");
    let floats = gpu.upload(&[0.0f32])?;
    says(gpu.call::<u32>(&add(), args! { x: &floats, k: 1u32 }).map(drop), "x", "cast::<u32>()");
    Ok(())
}

#[test]
fn bytes_for_an_array_of_structs_are_told_their_cast() -> Result<()> {
    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(C)]
    struct Raw([u8; 18]);

    let gpu = gpu();
    if !gpu.supports(&[volten::Feature::Storage8, volten::Feature::Storage16]) {
        return Ok(());
    }
    let kernel = Kernel::glsl(
        "#extension GL_EXT_shader_8bit_storage : require
         #extension GL_EXT_shader_16bit_storage : require
         struct Block { float16_t scale; uint8_t weights[16]; };
         buffer Blocks { Block blocks[]; };
         buffer Result { uint result[]; };
         void main() { result[0] = uint(blocks[1].weights[3]); }",
    )?;
    let (bytes, mut result) = (gpu.upload(&(0..36).collect::<Vec<u8>>())?, gpu.zeros::<u32>(1)?);
    let refused = gpu.run(&kernel, args! { blocks: &bytes, result: &mut result }.threads(1));
    let message = blames(refused, "blocks", ArgumentProblem::Type);
    assert!(message.contains(".slice(..).cast::<Raw>()?") && message.contains("Raw([u8; 18])"));
    let blocks = bytes.slice(..).cast::<Raw>()?;
    gpu.run(&kernel, args! { blocks: blocks, result: &mut result }.threads(1))?;
    assert_eq!(result.read()?, [23]);
    Ok(())
}
