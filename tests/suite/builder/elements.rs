//! Element types: the shader finds each number where Rust put it.

use std::fmt::Debug;

use bytemuck::{Pod, Zeroable};
use half::f16;
use volten::{Element, Feature, Gpu, Kernel, Matrix, Result, Vector, args};
use volten_tests::gpu;

use super::both;

/// 32 bytes here, and 48 by a shader's rules.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Element)]
#[repr(C)]
struct Vertex {
    position: Vector<f32, 3>,
    normal: Vector<f32, 3>,
    uv: Vector<f32, 2>,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Element)]
#[repr(transparent)]
struct Id(u32);

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Element)]
#[repr(C)]
struct Pair(i32, Id);

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Element)]
#[repr(C)]
struct Nest {
    count: u32,
    corners: [Vertex; 2],
    pair: Pair,
    grid: [[f32; 3]; 2],
    turns: [Matrix<f32, 3, 3>; 2],
}

/// Values whose words are the floats 1, 2, 3 and so on.
fn ramp<T: Pod>(len: usize) -> Vec<T> {
    let words: Vec<_> = (1..=len * size_of::<T>() / 4).map(|word| word as f32).collect();
    bytemuck::pod_collect_to_vec(&words)
}

/// Reads `parts` of three `values` in every way that a kernel can get one, and writes them back in
/// every way. `part` turns the value `v` into a number, in WGSL if that has the type, and in GLSL.
fn check<T: Element + PartialEq + Debug>(
    gpu: &Gpu,
    values: &[T],
    part: (Option<&str>, &str),
    right: impl Fn(&T) -> f32,
) -> Result<()> {
    let builder = Kernel::builder()
        .input::<T>("whole")
        .each::<T>("one")
        .scalar::<T>("given")
        .constant("built", values[2])
        .output::<T>("copies")
        .each_mut::<[f32; 4]>("parts")
        .returns::<T>();
    let source = |part: &str| {
        let read = |(at, from)| format!("parts[{at}] = {};", part.replace('$', from));
        let reads = ["whole[gid.x]", "one", "given", "built"].into_iter().enumerate().map(read);
        reads.collect::<String>() + "copies[gid.x] = one; return whole[2u - gid.x];"
    };
    let wgsl = part.0.map(|part| builder.wgsl(&source(part)));
    for kernel in wgsl.into_iter().chain([builder.glsl(&source(part.1))]) {
        let (kernel, whole) = (kernel?, gpu.upload(values)?);
        let (mut copies, mut parts) = (gpu.zeros::<T>(3)?, gpu.zeros::<[f32; 4]>(3)?);
        let args = args! {
            whole: &whole, one: &whole, given: values[1], copies: &mut copies, parts: &mut parts
        };
        assert_eq!(gpu.call::<T>(&kernel, args)?.read()?, [values[2], values[1], values[0]]);
        assert_eq!(copies.read()?, values);
        let right = |at: usize| [at, at, 1, 2].map(|at| right(&values[at]));
        assert_eq!(parts.read()?, [0, 1, 2].map(right));
    }
    Ok(())
}

fn same(part: &str) -> (Option<&str>, &str) {
    (Some(part), part)
}

#[test]
fn packed_structs_keep_the_hosts_layout() -> Result<()> {
    let gpu = gpu();
    if !gpu.supports(&[Feature::ScalarBlockLayout]) {
        return Ok(());
    }
    assert_eq!(size_of::<Vertex>(), 32);
    let part = same("$.position.z + $.normal.y * 100.0 + $.uv.x * 10000.0");
    check::<Vertex>(&gpu, &ramp(3), part, |v| {
        v.position.0[2] + v.normal.0[1] * 100.0 + v.uv.0[0] * 10000.0
    })?;
    let part = same("$.corners[1].uv.y + $.grid[1][0] * 256.0 + $.turns[1][2].y * 65536.0");
    check::<Nest>(&gpu, &ramp(3), part, |v| {
        v.corners[1].uv.0[1] + v.grid[1][0] * 256.0 + v.turns[1].0[2][1] * 65536.0
    })
}

#[test]
fn arrays_vectors_and_matrices() -> Result<()> {
    let gpu = gpu();
    check::<[f32; 3]>(&gpu, &ramp(3), same("$[2]"), |v| v[2])?;
    check::<Vector<f32, 4>>(&gpu, &ramp(3), same("$.w"), |v| v.0[3])?;
    check::<Matrix<f32, 3, 2>>(&gpu, &ramp(3), same("$[2].x"), |v| v.0[2][0])?;
    let pairs = [Pair(i32::MIN, Id(1)), Pair(-1, Id(2)), Pair(i32::MIN, Id(u32::MAX))];
    let part = (Some("f32($._0 / 65536) + f32($._1 % 7u)"), "float($._0 / 65536) + $._1 % 7u");
    check(&gpu, &pairs, part, |v| (v.0 / 65536) as f32 + (v.1.0 % 7) as f32)
}

#[test]
fn glam_types() -> Result<()> {
    let gpu = gpu();
    check::<glam::Quat>(&gpu, &ramp(3), same("$.w"), |v| v.w)?;
    check::<glam::Mat4>(&gpu, &ramp(3), same("$[3].y"), |v| v.w_axis.y)?;
    check::<glam::Vec3A>(&gpu, &ramp(3), same("$.z"), |v| v.z)?;
    check::<glam::Mat3A>(&gpu, &ramp(3), same("$[2].y"), |v| v.z_axis.y)?;
    if gpu.supports(&[Feature::ScalarBlockLayout]) {
        check::<glam::Vec3>(&gpu, &ramp(3), same("$.z"), |v| v.z)?;
        check::<glam::Mat3>(&gpu, &ramp(3), same("$[2].y"), |v| v.z_axis.y)?;
    }
    Ok(())
}

#[test]
fn glam_integers_and_doubles() -> Result<()> {
    use glam::{DMat2, DVec2, DVec4, IVec2, UVec4};
    let gpu = gpu();
    let part = (Some("f32($.y)"), "float($.y)");
    check(&gpu, &[-1, 2, -3].map(|n| IVec2::new(9, n)), part, |v| v.y as f32)?;
    check(&gpu, &[1, 2, 1 << 31].map(|n| UVec4::new(9, n, 8, 7)), part, |v| v.y as f32)?;
    if gpu.supports(&[Feature::F64]) {
        check(&gpu, &[0.5, -2.0, 1e30].map(|n| DVec4::new(9.0, n, 8.0, 7.0)), part, |v| {
            v.y as f32
        })?;
        let matrices = [0.5, -2.0, 3.0].map(|n| DMat2::from_cols(DVec2::X, DVec2::new(n, 4.0)));
        check(&gpu, &matrices, (Some("f32($[1].x)"), "float($[1].x)"), |v| v.y_axis.x as f32)?;
    }
    Ok(())
}

#[test]
fn wgsl_has_doubles_with_no_enable_line() -> Result<()> {
    let gpu = gpu();
    if !gpu.supports(&[Feature::F64]) {
        return Ok(());
    }
    let short =
        Kernel::builder().output::<f64>("x").wgsl("fn main(gid: vec3u) { x[gid.x] += 1.0; }")?;
    let mut x = gpu.upload(&[1e15f64])?;
    gpu.run(&short, args! { x: &mut x })?;
    assert_eq!(x.read()?, [1e15 + 1.0]);

    // No declared type has one.
    let inside = Kernel::builder().each::<f32>("x").returns::<f32>();
    let inside = inside.wgsl("let wide = f64(x); return f32(wide * wide - f64(x * x));")?;
    let x = gpu.upload(&[4097.0f32])?;
    assert_eq!(gpu.call::<f32>(&inside, args! { x: &x })?.read()?, [1.0]);
    Ok(())
}

#[test]
fn a_wgsl_function_takes_a_pointer_to_a_field_or_an_element() -> Result<()> {
    let kernel = Kernel::builder()
        .each_mut::<Pair>("p")
        .helper(
            "steps",
            "fn raise(n: ptr<private, i32>) -> i32 { *n += 10; return *n; }
             fn swap(a: ptr<function, u32>, b: ptr<function, u32>) { let t = *a; *a = *b; *b = t; }",
        )
        .wgsl(
            "var a = array(1u, 2u, 3u);
             var b = Pair(0, 7u);
             while raise(&p._0) < 30 { swap(&a[gid.x], &b._1); }
             p._1 = a[0] * 1000u + a[1] * 100u + a[2] * 10u + b._1;",
        )?;
    let gpu = gpu();
    let mut pairs = gpu.upload(&[Pair(25, Id(0)), Pair(11, Id(0))])?;
    gpu.run(&kernel, args! { p: &mut pairs })?;
    assert_eq!(pairs.read()?, [Pair(35, Id(1237)), Pair(31, Id(1732))]);

    let helper = "fn add(a: ptr<private, i32>) { *a += p._0; }
        fn both(a: ptr<function, u32>, b: ptr<function, u32>) { *a += 1u; *b += 1u; }";
    let builder = Kernel::builder().each_mut::<Pair>("p").helper("steps", helper);
    for aliased in ["\nadd(&p._0);", "var a = array(1u, 2u);\nboth(&a[0], &a[gid.x]);"] {
        let error = builder.wgsl(aliased).unwrap_err().to_string();
        assert!(error.contains("kernel:2:1: this call passes a pointer"), "{error}");
    }
    Ok(())
}

#[test]
fn numbers_of_8_and_16_bits() -> Result<()> {
    use Feature::{F16, Int8, Int16, PushConstant8, PushConstant16, Storage8, Storage16};
    let gpu = gpu();
    if !gpu.supports(&[F16, Int8, Int16, Storage8, Storage16, PushConstant8, PushConstant16]) {
        return Ok(());
    }
    let float = (Some("f32($)"), "float($)");
    check(&gpu, &[1u8, 2, 255], (None, float.1), |&v| v.into())?;
    check(&gpu, &[1i8, -2, -128], (None, float.1), |&v| v.into())?;
    check(&gpu, &[1u16, 2, 65535], float, |&v| v.into())?;
    check(&gpu, &[1i16, -2, -32768], float, |&v| v.into())?;
    check(&gpu, &[0.1, -2.5, 65504.0].map(f16::from_f32), float, |v| v.to_f32())?;
    let pixels = [[1u8, 2, 3], [4, 5, 6], [7, 8, 9]];
    check(&gpu, &pixels, (None, "float($[1])"), |v| v[1].into())
}

#[test]
fn numbers_of_64_bits() -> Result<()> {
    let gpu = gpu();
    if !gpu.supports(&[Feature::F64, Feature::Int64]) {
        return Ok(());
    }
    let part = (Some("f32(i32($ >> 48u))"), "float(int($ >> 48))");
    check(&gpu, &[1, 1 << 50, u64::MAX], part, |v| (v >> 48) as f32)?;
    check(&gpu, &[1, -1 << 50, i64::MIN], part, |v| (v >> 48) as f32)?;
    check(&gpu, &[0.5f64, 1e30, -0.25], (Some("f32($)"), "float($)"), |&v| v as f32)
}

#[test]
fn constants_keep_every_bit() -> Result<()> {
    let gpu = gpu();
    let plain = [0.1, -1e-30, f32::MAX, f32::MIN_POSITIVE, 16_777_215.0, 0.0];
    for values in [plain, [f32::INFINITY, f32::NEG_INFINITY, f32::NAN, -0.0, 1.0, 0.0]] {
        let builder = Kernel::builder().constant("c", values).returns::<f32>();
        for kernel in both(&builder, "return c[gid.x];", "return c[gid.x];") {
            let got = gpu.call::<f32>(&kernel, args! {}.threads(6))?.read()?;
            assert_eq!(bytemuck::cast_slice::<_, u32>(&got), values.map(f32::to_bits));
        }
    }
    Ok(())
}

#[test]
fn a_result_has_no_stale_padding() -> Result<()> {
    let gpu = gpu();
    let builder = Kernel::builder().returns::<glam::Vec3A>();
    for kernel in both(&builder, "return vec3f(1.0);", "return vec3(1.0);") {
        let mut result = gpu.upload(&ramp::<glam::Vec3A>(2))?;
        gpu.run(&kernel, args! { result: &mut result })?;
        assert_eq!(bytemuck::cast_slice::<_, [f32; 4]>(&result.read()?), [[1.0, 1.0, 1.0, 0.0]; 2]);
    }
    Ok(())
}

#[test]
fn a_struct_is_declared_under_its_name_and_its_fields_take_atomics() -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Element)]
    #[repr(C)]
    struct Stats {
        mean: f32,
        bins: [u32; 2],
        pair: Pair,
    }
    let gpu = gpu();
    let kernels = both(
        &Kernel::builder().output::<Stats>("stats").declare::<Vertex>(),
        "atomicAdd(&stats[0].bins[gid.x % 2u], 1u); atomicMin(&stats[0].pair._0, -i32(gid.x));
         var v: Vertex; v.uv.x = 2.0; if gid.x == 0u { stats[0].mean = v.uv.x; }",
        "atomicAdd(stats[0].bins[gid.x % 2u], 1u); atomicMin(stats[0].pair._0, -int(gid.x));
         Vertex v; v.uv.x = 2.0; if (gid.x == 0u) stats[0].mean = v.uv.x;",
    );
    for kernel in kernels {
        let mut stats = gpu.zeros::<Stats>(1)?;
        gpu.run(&kernel, args! { stats: &mut stats }.threads(5))?;
        assert_eq!(stats.read()?, [Stats { mean: 2.0, bins: [3, 2], pair: Pair(-4, Id(0)) }]);
    }
    Ok(())
}

#[test]
fn a_generic_struct_derives() -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Element)]
    #[repr(transparent)]
    struct Row<T, const N: usize>([T; N]);

    check::<Row<f32, 5>>(&gpu(), &ramp(3), same("$[4]"), |v| v.0[4])
}
