//! Kernels that this release saved, in `saved/`, and kernels that the running release saves.

use std::fs;

use bytemuck::{Pod, Zeroable};
use volten::{
    Element, Error, Format, Gpu, Handle, Kernel, Param, Plan, Recorder, Sampler, SavedKernel,
    Shader, Vector, args,
};

use crate::support::{Outcome, add, gpu, gpu_with, path};

#[derive(Clone, Copy, Pod, Zeroable, Element)]
#[repr(C)]
struct Body {
    at: Vector<f32, 3>,
    mass: f32,
}

/// Compiles the source from which `saved/NAME.kernel` was made.
fn compile(name: &str) -> volten::Result<Kernel> {
    let builder = Kernel::builder().name(name);
    match name {
        "weigh" => builder
            .each::<Body>("body")
            .scalar::<f32>("gravity")
            .constant("OFFSET", 1.0f32)
            .helper("height", "fn height(b: Body) -> f32 { return b.at.z + OFFSET; }")
            .returns::<f32>()
            .wgsl("return body.mass * gravity * height(body);"),
        "look_up" => builder
            .each::<f32>("x")
            .input::<u32>("table")
            .returns::<u32>()
            .glsl("return table[uint(x)] + 100u * gid.x + 1000u * table_shape.x;"),
        "tally" => builder
            .each_mut::<u32>("total")
            .each::<u32>("x")
            .input::<u32>("bonus")
            .wgsl(r#"total += x + bonus[gid.x]; if x == 7u { debugPrintf("x is %u", x); }"#),
        "short" => builder
            .input::<u32>("values")
            .output::<u32>("sum")
            .threads("values")
            .workgroup_size([2, 1, 1])
            .wgsl(
                "var<workgroup> part: array<u32, 2>;
                fn main(gid: vec3u, lid: vec3u) {
                    part[lid.x] = select(1000u, values[gid.x], in_range);
                    workgroupBarrier();
                    if lid.x == 0u { atomicAdd(&sum[0], part[0] + part[1]); }
                }",
            ),
        "images" => builder
            .each_pixel("base")
            .input_image("tint")
            .sampler("how")
            .output_image("copy", Format::R32F)
            .returns_image(Format::Srgba8)
            .wgsl(
                "textureStore(copy, gid.xy, base);
                return base * textureSampleLevel(tint, how, vec2f(0.5), 0.0);",
            ),
        _ => Shader::glsl(
            "layout(local_size_x = 4) in;
            layout(set = 1, binding = 2) uniform Line { float slope; } line;
            layout(binding = 0) buffer Data { float data[]; };
            layout(binding = 1) uniform sampler2D height;
            layout(push_constant) uniform Push { uint n; };
            void main() {
                uint i = gl_GlobalInvocationID.x;
                if (i < n) data[i] = data[i] * line.slope + texture(height, vec2(0.5)).r;
            }",
        )
        .name(name)
        .compile(),
    }
}

fn load(bytes: &[u8]) -> Outcome<Kernel> {
    // SAFETY: every caller passes what `to_bytes` wrote.
    Ok(unsafe { Kernel::from_bytes(bytes) }?)
}

/// The kernel as it was shipped, the same saved again, and one that is compiled and saved now.
fn versions(name: &str) -> Outcome<[Kernel; 3]> {
    let shipped = load(&fs::read(path(&format!("saved/{name}.kernel")))?)?;
    assert_eq!(shipped.name(), name);
    Ok([load(&shipped.to_bytes())?, load(&compile(name)?.to_bytes())?, shipped])
}

#[test]
fn value_kernels_run_and_fuse_with_each_other_and_with_new_ones() -> Outcome {
    let gpu = gpu()?;
    let body = |z, mass| Body { at: Vector([9.0, 9.0, z]), mass };
    let bodies = gpu.upload(&[body(0.0, 0.5), body(1.0, 0.5), body(4.0, 1.0)])?;
    let table = gpu.upload(&[5u32, 6, 7])?;
    for (weigh, look_up) in versions("weigh")?.into_iter().zip(versions("look_up")?) {
        let x = gpu.call::<f32>(&weigh, args! { body: &bodies, gravity: 2.0f32 })?;
        let found = gpu.call::<u32>(&look_up, args! { x: &x, table: &table })?;
        assert_eq!(found.read()?, [3006, 3107, 3200]);

        let add = add()?;
        let plan =
            Plan::new(move |p, (body, gravity, table): (Handle<Body>, Param<f32>, Handle<u32>)| {
                let x = p.call::<f32>(&weigh, args! { body: &body, gravity: &gravity })?;
                let x = p.call::<u32>(&look_up, args! { x: &x, table: &table })?;
                p.call::<u32>(&add, args! { x: &x, k: 1u32 })
            });
        let mut job = plan.job(&gpu);
        assert_eq!(job.run((&bodies, 2.0, &table))?.read()?, [3007, 3108, 3201]);
        assert_eq!(job.explain((&bodies, 2.0, &table))?.dispatches(), 1);
    }
    Ok(())
}

#[test]
fn a_value_kernel_runs_at_any_length() -> Outcome {
    const LEN: u32 = (1 << 20) + 3;
    let gpu = gpu()?;
    let (x, bonus) = (gpu.upload(&Vec::from_iter(0..LEN))?, gpu.zeros::<u32>(1)?);
    for tally in versions("tally")? {
        let mut total = x.try_clone()?;
        gpu.run(&tally, args! { total: &mut total, x: &x, bonus: &bonus })?;
        assert!(total.read()?.into_iter().eq((0..LEN).map(|i| 2 * i)));
    }
    Ok(())
}

#[test]
fn a_saved_kernel_logs_and_is_checked() -> Outcome {
    let gpu = gpu_with(Gpu::builder().logging(8).checked(true))?;
    let (x, bonus) = (gpu.upload(&[1u32, 7])?, gpu.upload(&[10u32])?);
    for tally in versions("tally")? {
        let mut total = gpu.zeros::<u32>(2)?;
        gpu.run(&tally, args! { total: &mut total, x: &x, bonus: &bonus })?;
        assert_eq!(Vec::from_iter(gpu.take_log()?.records.iter().map(|it| it.text())), ["x is 7"]);
        let Err(Error::OutOfRange(access)) = gpu.wait() else { panic!("it was not reported") };
        assert_eq!(access.binding.as_deref(), Some("bonus"));
        assert_eq!(total.read()?, [11, 7]);
    }
    Ok(())
}

#[test]
fn a_short_kernel_keeps_its_workgroup_and_its_threads() -> Outcome {
    let gpu = gpu()?;
    for short in versions("short")? {
        let mut sum = gpu.zeros::<u32>(1)?;
        gpu.run(&short, args! { values: &gpu.upload(&[1u32, 2, 3])?, sum: &mut sum })?;
        assert_eq!(sum.read()?, [1006]);
    }
    Ok(())
}

#[test]
fn a_kernel_keeps_its_images() -> Outcome {
    let gpu = gpu()?;
    let base = gpu.upload_image(Format::Rgba8, [2, 1], &[[255u8; 4], [0, 255, 0, 255]])?;
    let tint = gpu.upload_image(Format::Rgba32F, [1, 1], &[[1.0f32, 0.0, 1.0, 1.0]])?;
    for images in versions("images")? {
        let mut copy = gpu.image(Format::R32F, [2, 1])?;
        let args = args! { base: &base, tint: &tint, how: Sampler::NEAREST, copy: &mut copy };
        let result = gpu.call_image(&images, args)?;
        assert_eq!(result.format(), Format::Srgba8);
        assert_eq!(result.read::<[u8; 4]>()?, [[255, 0, 255, 255], [0, 0, 0, 255]]);
        assert_eq!(copy.read::<f32>()?, [1.0, 0.0]);
    }
    Ok(())
}

#[test]
fn a_complete_shader_keeps_its_names_and_types() -> Outcome {
    let gpu = gpu()?;
    let image = gpu.upload_image(Format::R32F, [1, 1], &[0.5f32])?;
    let height = image.sampled(Sampler::NEAREST);
    for complete in versions("complete")? {
        let mut data = gpu.upload(&[1.0f32, 2.0, 3.0])?;
        let args = args! { Data: &mut data, line.slope: 10.0f32, height, n: 2u32 };
        gpu.run(&complete, args.threads(3))?;
        assert_eq!(data.read()?, [10.5, 20.5, 3.0]);
        let args = args! { data: &mut data, slope: 10u32, height, n: 2u32 };
        assert!(matches!(gpu.run(&complete, args.threads(3)), Err(Error::Argument { .. })));
    }
    Ok(())
}

#[test]
fn serde_carries_the_bytes_as_an_array_in_json() -> Outcome {
    let bytes = fs::read(path("saved/short.kernel"))?;
    let saved: SavedKernel = serde_json::from_str(&serde_json::to_string(&bytes)?)?;
    assert_eq!(saved.as_bytes(), bytes);
    // SAFETY: `to_bytes` wrote them.
    let kernel = unsafe { saved.load() }?;
    let json = serde_json::to_string(&SavedKernel::new(&kernel))?;
    assert_eq!(load(&serde_json::from_str::<Vec<u8>>(&json)?)?.name(), "short");
    Ok(())
}
