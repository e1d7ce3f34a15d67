//! Value kernels.

use volten::{ArgumentProblem, Error, Fallback, Kernel, Result, Vector, args};
use volten_tests::{gpu, gpu_with};

use super::{assert_each, both, count};

/// From this many threads on, an invocation handles several.
const BATCHED: usize = 1 << 18;

#[test]
fn the_first_example() -> Result<()> {
    let gpu = gpu();

    let double = Kernel::builder().each::<f32>("x").returns::<f32>().wgsl("return x * 2.0;")?;
    let add = Kernel::builder()
        .each::<f32>("x")
        .scalar::<f32>("k")
        .returns::<f32>()
        .wgsl("return x + k;")?;

    let input = gpu.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
    let doubled = gpu.call::<f32>(&double, args! { x: &input })?;
    let result = gpu.call::<f32>(&add, args! { x: &doubled, k: 10.0f32 })?;
    drop(doubled);
    assert_eq!(result.read()?, [12.0, 14.0, 16.0, 18.0]);

    let twice = Kernel::builder()
        .input::<f32>("input")
        .output::<f32>("output")
        .threads("input")
        .wgsl("fn main(gid: vec3u) { output[gid.x] = input[gid.x] * 2.0; }")?;
    let mut output = gpu.zeros::<f32>(4)?;
    gpu.run(&twice, args! { input: &input, output: &mut output })?;
    assert_eq!(output.read()?, [2.0, 4.0, 6.0, 8.0]);
    Ok(())
}

#[test]
fn every_length_round_a_tile_runs_each_thread_once() -> Result<()> {
    let gpu = gpu();
    let builder = Kernel::builder().each::<u32>("x").each_mut::<u32>("runs").returns::<u32>();
    let source = "runs += 1u; return x * 3u + gid.x;";
    let small = [0, 1, 127, 128, 129, 511, 512, 513, BATCHED - 1];
    let large = [0, 1, 127, 128, 129, 383, 384, 385, 511, 512, 513].map(|more| BATCHED + more);
    let x = gpu.upload(&count(BATCHED + 600))?;
    for (kernel, len) in
        both(&builder, source, source).iter().cycle().zip([&small[..], &large].concat())
    {
        let mut runs = gpu.zeros::<u32>(len + 600)?;
        let args = args! { x: x.slice(..len), runs: runs.slice_mut(..len) };
        assert_each(&gpu.call::<u32>(kernel, args)?.read()?, len, |i| i as u32 * 4);
        assert_each(&runs.read()?, len + 600, |i| u32::from(i < len));
    }
    Ok(())
}

#[test]
fn threads_past_the_count_write_nothing_to_a_longer_buffer() -> Result<()> {
    let gpu = gpu();
    let builder = Kernel::builder().output::<u32>("runs").workgroup_size([96, 1, 1]);
    for kernel in both(&builder, "runs[gid.x] += 1u;", "runs[gid.x] += 1u;") {
        for len in [1, 95, 97, BATCHED + 1, BATCHED + 200] {
            let mut runs = gpu.zeros::<u32>(len + 500)?;
            gpu.run(&kernel, args! { runs: &mut runs }.threads(len))?;
            assert_each(&runs.read()?, len + 500, |i| u32::from(i < len));
        }
    }
    Ok(())
}

#[test]
fn a_call_past_the_group_limit_is_split() -> Result<()> {
    let (gpu, len) = (gpu(), 4 * 65_536 * 2 + 3);
    let builder = Kernel::builder().returns::<u32>().workgroup_size([1, 1, 1]);
    let looping = "var n = 0u; for (var i = 0; i < 1; i++) { n += gid.x; } return n;";
    for kernel in both(&builder, looping, "return gid.x;") {
        let got = gpu.call::<u32>(&kernel, args! {}.threads(len))?.read()?;
        assert_each(&got, len, |i| i as u32);
    }
    Ok(())
}

#[test]
fn results_inherit_shapes_and_gid_follows_them() -> Result<()> {
    let gpu = gpu();
    let body = "(gid.x + 100u * gid.y, gid.z, x + 1000u * (x_shape.y + thread_count.z));";
    let builder = Kernel::builder().each::<u32>("x").returns::<Vector<u32, 3>>();
    for size in [[128, 1, 1], [8, 4, 2]] {
        let builder = builder.clone().workgroup_size(size);
        for kernel in both(&builder, &format!("return vec3u{body}"), &format!("return uvec3{body}"))
        {
            for shape @ [w, h, d] in [[7, 1, 1], [1, 9, 1], [13, 5, 1], [5, 3, 7], [67, 65, 61]] {
                let x = gpu.upload(&count(w * h * d))?.with_shape(shape)?;
                let got = gpu.call::<Vector<u32, 3>>(&kernel, args! { x: &x })?;
                assert_eq!(got.shape(), x.shape());
                let right = |i| [i % w + 100 * (i / w % h), i / w / h, i + 1000 * (h + d)];
                assert_each(&got.read()?, w * h * d, |i| Vector(right(i).map(|n| n as u32)));
            }
        }
    }
    Ok(())
}

#[test]
fn a_gather_out_of_range_gives_zero() -> Result<()> {
    let builder = Kernel::builder().input::<u32>("table").each::<u32>("at").returns::<u32>();
    let kernels = both(
        &builder,
        "return table[at] + 100u * arrayLength(&table);",
        "return table[at] + 100u * table.length();",
    );
    for gpu in [gpu(), gpu_with(|builder| builder.fallback(Fallback::StorageGuards))] {
        let table = gpu.upload(&[5u32, 6, 7, 8])?;
        let at = gpu.upload(&[2u32, 0, 3, 1_000_000])?;
        for kernel in &kernels {
            let got = gpu.call::<u32>(kernel, args! { table: table.slice(..3), at: &at })?;
            assert_eq!(got.read()?, [307, 305, 300, 300]);
        }
    }
    Ok(())
}

#[test]
fn further_outputs_and_a_result_given_to_run() -> Result<()> {
    let gpu = gpu();
    let builder = Kernel::builder().each::<u32>("x").output::<u32>("odd").returns::<u32>();
    let kernels = both(
        &builder,
        "atomicAdd(&odd[0], x % 2u); return x / 2u;",
        "atomicAdd(odd[0], x % 2u); return x / 2u;",
    );
    let x = gpu.upload(&count(9))?;
    for kernel in kernels {
        let (mut odd, mut halves) = (gpu.zeros::<u32>(1)?, gpu.zeros::<u32>(9)?);
        gpu.run(&kernel, args! { x: &x, odd: &mut odd, result: &mut halves })?;
        assert_eq!(odd.read()?, [4]);
        assert_each(&halves.read()?, 9, |i| i as u32 / 2);
    }

    let builder = Kernel::builder().each::<u32>("result").returns::<u32>();
    for kernel in both(&builder, "return result + 1u;", "return result + 1u;") {
        let mut out = gpu.zeros::<u32>(9)?;
        gpu.run(&kernel, args! { result: &x, result_: &mut out })?;
        assert_each(&out.read()?, 9, |i| i as u32 + 1);
    }
    Ok(())
}

#[test]
fn a_scalar_can_be_a_buffer_of_one_element() -> Result<()> {
    let gpu = gpu();
    let builder = Kernel::builder()
        .each::<f32>("x")
        .scalar::<f32>("k")
        .scalar::<Vector<f32, 3>>("v")
        .returns::<f32>();
    let x = gpu.upload(&[1.0f32, 2.0])?;
    let (k, v) = (gpu.upload(&[10.0f32])?, gpu.upload(&[Vector([0.0f32, 0.0, 5.0])])?);
    for kernel in both(&builder, "return x * k + v.z;", "return x * k + v.z;") {
        let got = gpu.call::<f32>(&kernel, args! { x: &x, k: &k, v: Vector([1.0f32; 3]) })?;
        assert_eq!(got.read()?, [11.0, 21.0]);
        let got = gpu.call::<f32>(&kernel, args! { x: &x, k: 2.0f32, v: &v })?;
        assert_eq!(got.read()?, [7.0, 9.0]);
    }
    Ok(())
}

#[test]
fn scalars_may_outgrow_the_push_constants() -> Result<()> {
    let gpu = gpu();
    let builder = Kernel::builder().scalar::<[u32; 100]>("table").returns::<u32>();
    let table: [u32; 100] = std::array::from_fn(|i| (i * i) as u32);
    for kernel in both(&builder, "return table[gid.x];", "return table[gid.x];") {
        assert_eq!(gpu.call::<u32>(&kernel, args! { table: table }.threads(100))?.read()?, table);
    }
    Ok(())
}

#[test]
fn helpers_see_the_declarations_and_each_thread_starts_afresh() -> Result<()> {
    let gpu = gpu();
    let builder = Kernel::builder().scalar::<u32>("k").constant("N", 2u32).returns::<u32>();
    let wgsl = "var<private> state = 5u; var<private> log: array<u32, N>;
                fn next() -> u32 { state += k; log[1] += 1u; return state + log[1]; }";
    let glsl = "uint state = 5u; uint log[N];
                uint next() { state += k; log[1] += 1u; return state + log[1]; }";
    let body = "k += 1u; next(); return next() + gid.x;";
    let kernels = [
        builder.clone().helper("next", wgsl).helper("next", wgsl).wgsl(body)?,
        builder.helper("next", glsl).glsl(body)?,
    ];
    for kernel in kernels {
        let got = gpu.call::<u32>(&kernel, args! { k: 9u32 }.threads(BATCHED + 200))?;
        assert_each(&got.read()?, BATCHED + 200, |i| i as u32 + 27);
    }
    Ok(())
}

#[test]
fn all_that_is_declared_is_required_even_if_unused() -> Result<()> {
    let gpu = gpu();
    let builder = Kernel::builder()
        .input::<u32>("a")
        .each::<u32>("b")
        .input::<u32>("c")
        .scalar::<u32>("k")
        .returns::<u32>();
    let (x, c) = (gpu.upload(&[1u32, 2])?, gpu.upload(&[7u32])?);
    for kernel in both(&builder, "return c[0];", "return c[0];") {
        assert_eq!(
            gpu.call::<u32>(&kernel, args! { a: &x, b: &x, c: &c, k: 0u32 })?.read()?,
            [7, 7]
        );
        for args in [args! { b: &x, c: &c, k: 0u32 }, args! { a: &x, b: &x, c: &c }] {
            let error = gpu.call::<u32>(&kernel, args).unwrap_err();
            assert!(matches!(error, Error::Argument { problem: ArgumentProblem::Missing, .. }));
        }
    }
    Ok(())
}
