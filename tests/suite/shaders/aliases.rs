//! Any name at a binding binds it.

use volten::{Args, ArgumentProblem, Format, Result, args};
use volten_tests::gpu;

use super::Language::{self, Glsl, Wgsl};
use crate::runtime::blames;

/// Three views of one buffer, of which the code uses the last.
fn views(language: Language) -> &'static str {
    language.pick(
        "@group(0) @binding(1) var<storage> floats: array<f32>;
         @group(0) @binding(1) var<storage> quads: array<vec4u>;
         @group(0) @binding(1) var<storage, read_write> pair: array<i32, 2>;",
        "layout(binding = 1) buffer A { float floats[]; };
         layout(binding = 1) buffer B { uvec4 quads[]; };
         layout(binding = 1) buffer C { int pair[2]; };",
    )
}

#[test]
fn a_buffer_binds_under_a_name_that_the_code_does_not_use() -> Result<()> {
    let gpu = gpu();
    let (floats, quads) = (gpu.upload(&[0.0f32, 1.0])?, gpu.upload(&[[1u32, 2, 3, 4]])?);
    let (pair, short) = (gpu.upload(&[5, 6])?, gpu.upload(&[1.0f32])?);
    for language in Language::BOTH {
        let kernel = language.shader(&language.storing(views(language), "pair[1]")).compile()?;
        let run = |args: Args<'_>| {
            let mut result = gpu.zeros::<i32>(1)?;
            gpu.run(&kernel, args.set("result", &mut result).threads(1))?;
            Ok(result.read()?[0])
        };
        assert_eq!(run(args! { floats: &floats })?, 0x3f80_0000);
        assert_eq!(run(args! { quads: &quads })?, 2);
        assert_eq!(run(args! { pair: &pair })?, 6);
        // The other may be meant for another entry point.
        assert_eq!(run(args! { floats: &floats, pair: &pair })?, 6);
        blames(run(args! { floats: &floats, quads: &quads }), "quads", ArgumentProblem::Repeated);
        blames(run(args! { floats: &short }), "floats", ArgumentProblem::Size);
        blames(run(args! { floats: &pair }), "floats", ArgumentProblem::Type);
        blames(run(args! {}), "pair", ArgumentProblem::Missing);
    }
    Ok(())
}

#[test]
fn a_write_needs_a_mutable_borrow_under_any_name() -> Result<()> {
    let gpu = gpu();
    let source = format!("{} void main() {{ pair[1] = 0x40000000; }}", views(Glsl));
    let (kernel, mut floats) = (Glsl.shader(&source).compile()?, gpu.zeros::<f32>(2)?);
    blames(gpu.run(&kernel, args! { floats: &floats }), "floats", ArgumentProblem::ReadOnly);
    gpu.run(&kernel, args! { floats: &mut floats })?;
    assert_eq!(floats.read()?, [0.0, 2.0]);
    Ok(())
}

#[test]
fn images_and_uniforms_bind_under_any_name() -> Result<()> {
    let gpu = gpu();
    let head = "struct Size { n: i32, m: i32 }
        @group(0) @binding(1) var<uniform> size: Size;
        @group(0) @binding(1) var<uniform> sides: vec2i;
        @group(0) @binding(2) var stored: texture_storage_2d<r32float, read>;
        @group(0) @binding(2) var sampled: texture_2d<f32>;";
    let source = Wgsl.storing(head, "sides.y + i32(textureLoad(sampled, vec2u(), 0).x)");
    let (image, mut result) =
        (gpu.upload_image(Format::R32F, [1, 1], &[30f32])?, gpu.zeros::<i32>(1)?);
    let args = args! { size: [1, 2], stored: &image, result: &mut result };
    gpu.run(&Wgsl.shader(&source).compile()?, args.threads(1))?;
    assert_eq!(result.read()?, [32]);
    Ok(())
}
