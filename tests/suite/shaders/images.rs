//! Complete shaders with images and samplers.

use volten::{Edge, Feature, Format, Kernel, Result, Sampler, args};
use volten_tests::gpu;

use super::Language::{self, Glsl, Wgsl};
use super::{assert_mentions, format_names, refusal};
use crate::builder::pixels::{FORMATS, Picture, assert_image, slack, storable};

/// A shader that has `head`, and stores the expression `pixel` at each place `at` of `sink`.
fn painting(language: Language, format: Format, head: &str, pixel: &str) -> Result<Kernel> {
    let [wgsl, glsl] = format_names(format);
    let wgsl = format!(
        "@group(3) @binding(7) var sink: texture_storage_2d<{wgsl}, write>;
        {head}
        @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {{
            let at = vec2i(id.xy);
            textureStore(sink, at, {pixel});
        }}"
    );
    let glsl = format!(
        "layout(local_size_x = 8, local_size_y = 8) in;
        layout(set = 3, binding = 7, {glsl}) uniform image2D sink;
        {head}
        void main() {{
            ivec2 at = ivec2(gl_GlobalInvocationID);
            imageStore(sink, at, {pixel});
        }}"
    );
    language.shader(&language.pick(wgsl, glsl)).compile()
}

#[test]
fn storage_images_of_every_format_bind_by_name() -> Result<()> {
    let gpu = gpu();
    for language in Language::BOTH {
        for format in storable(&gpu) {
            let [wgsl, glsl] = format_names(format);
            // Neither declaration says that it is only read.
            let (head, pixel) = language.pick(
                (
                    format!(
                        "@group(0) @binding(0) var source: texture_storage_2d<{wgsl}, read_write>;"
                    ),
                    "textureLoad(source, at.yx)",
                ),
                (format!("layout({glsl}) uniform image2D source;"), "imageLoad(source, at.yx)"),
            );
            let kernel = painting(language, format, &head, pixel)?;
            let picture = Picture(format, [9, 21]);
            let (source, mut sink) = (picture.upload(&gpu), gpu.image(format, [21, 9])?);
            gpu.run(&kernel, args! { source: &source, sink: &mut sink }.threads([21, 9]))?;
            assert_image(&sink, 0.0, |x, y| picture.at(y, x));

            let error = gpu.run(&kernel, args! { source: &source, sink: &sink }.threads(1));
            assert_mentions(&error.unwrap_err().to_string(), &["`sink`", "&mut"]);
        }
    }
    Ok(())
}

#[test]
fn an_image_with_no_format_takes_any() -> Result<()> {
    let gpu = gpu();
    if !gpu.supports(&[Feature::ImageWriteWithoutFormat]) {
        return Ok(());
    }
    let source = "writeonly uniform image2D sink;
        void main() {
            ivec2 at = ivec2(gl_GlobalInvocationID);
            imageStore(sink, at, vec4(vec2(at) / imageSize(sink), 0.75, 1));
        }";
    let kernel = Glsl.shader(source).compile()?;
    for format in storable(&gpu).filter(|&format| format != Format::Srgba8) {
        let mut sink = gpu.image(format, [3, 5])?;
        gpu.run(&kernel, args! { sink: &mut sink }.threads([3, 5]))?;
        assert_image(&sink, 1e-6, |x, y| [x as f32 / 3.0, y as f32 / 5.0, 0.75, 1.0]);
    }
    Ok(())
}

#[test]
fn separate_and_combined_samplers_read_every_format() -> Result<()> {
    let gpu = gpu();
    let build = |language, head, pixel| painting(language, Format::Rgba32F, head, pixel);
    let separate = [
        build(
            Wgsl,
            "@group(0) @binding(0) var how: sampler;
            @group(0) @binding(1) var photo: texture_2d<f32>;
            fn look(t: texture_2d<f32>, s: sampler, at: vec2i) -> vec4f {
                let uv = (vec2f(at) + 0.5) / vec2f(textureDimensions(t));
                return textureSampleLevel(t, s, uv, 3.0, vec2(-8, 7));
            }",
            "look(photo, how, at)",
        )?,
        build(
            Glsl,
            "layout(binding = 0) uniform sampler how;
            layout(binding = 0) uniform texture2D photo;
            vec4 look(texture2D t, sampler s, ivec2 at) {
                vec2 uv = (at + 0.5) / textureSize(sampler2D(t, s), 0);
                return textureOffset(sampler2D(t, s), at.x >= 0 ? uv + 0.0 : -uv, ivec2(-8, 7));
            }",
            "look(photo, how, at)",
        )?,
    ];
    let pixel = "textureLodOffset(photo, (at + 0.5) / textureSize(photo, 0), 0, ivec2(-8, 7))";
    let combined = build(Glsl, "uniform sampler2D photo;", pixel)?;
    let mut sink = gpu.image(Format::Rgba32F, [11, 6])?;
    for (&format, edge) in FORMATS.iter().zip([Edge::Mirror, Edge::Repeat, Edge::Clamp].repeat(2)) {
        let (picture, how) = (Picture(format, [5, 9]), Sampler::NEAREST.edge(edge));
        let (photo, right) = (picture.upload(&gpu), |x, y| picture.beyond(edge, x - 8, y + 7));
        for kernel in &separate {
            sink.write(&[[0.0f32; 4]; 66])?;
            gpu.run(kernel, args! { photo: &photo, how: how, sink: &mut sink }.threads([11, 6]))?;
            assert_image(&sink, slack(format), right);
        }
        sink.write(&[[0.0f32; 4]; 66])?;
        gpu.run(&combined, args! { photo: photo.sampled(how), sink: &mut sink }.threads([11, 6]))?;
        assert_image(&sink, slack(format), right);
    }
    Ok(())
}

#[test]
fn a_gather_gives_one_channel_of_four_pixels() -> Result<()> {
    let gpu = gpu();
    let picture = Picture(Format::Rgba8, [8, 4]);
    for language in Language::BOTH {
        let (head, pixel) = language.pick(
            (
                "@group(0) @binding(0) var photo: texture_2d<f32>; @group(0) @binding(1) var how: sampler;",
                "textureGather(2, photo, how, vec2f(at + 1) / vec2f(8, 4))",
            ),
            (
                "uniform texture2D photo; uniform sampler how;",
                "textureGather(sampler2D(photo, how), (at + 1) / vec2(8, 4), 2)",
            ),
        );
        let kernel = painting(language, Format::Rgba32F, head, pixel)?;
        let (photo, mut sink) = (picture.upload(&gpu), gpu.image(Format::Rgba32F, [8, 4])?);
        let how = Sampler::NEAREST.edge(Edge::Zero);
        gpu.run(&kernel, args! { photo: &photo, how: how, sink: &mut sink }.threads([8, 4]))?;
        assert_image(&sink, 1e-5, |x, y| {
            [(0, 1), (1, 1), (1, 0), (0, 0)].map(|(dx, dy)| picture.at(x + dx, y + dy)[2])
        });
    }
    Ok(())
}

#[test]
fn unused_images_are_optional_and_aliases_are_one_argument() -> Result<()> {
    let gpu = gpu();
    let head = "layout(binding = 0) uniform sampler2D idle;
        layout(binding = 1) uniform sampler spare;
        layout(binding = 2) uniform samplerCube sky;
        layout(set = 3, binding = 7, r32f) uniform image2D before;
        layout(set = 3, binding = 8) uniform Settings { float step; };
        layout(push_constant) uniform Push { float factor; };";
    let kernel = painting(Glsl, Format::R32F, head, "imageLoad(before, at) * factor + step")?;
    let mut image = gpu.upload_image(Format::R32F, [2, 1], &[1.0f32, 2.0])?;
    gpu.run(&kernel, args! { before: &mut image, step: 1.0f32, factor: 2.0f32 }.threads(2))?;

    let (idle, spare, factor) =
        (gpu.image(Format::R8, [1, 1])?, Sampler::LINEAR, gpu.upload(&[10f32])?);
    let args = args! {
        sink: &mut image, idle: idle.sampled(spare), spare: spare, step: 0.5f32, factor: &factor
    };
    gpu.run(&kernel, args.threads(2))?;
    assert_eq!(image.read::<f32>()?, [30.5, 50.5]);
    Ok(())
}

#[test]
fn other_kinds_of_image_are_refused_by_name() {
    let supported = "2D, layered and 3D images";
    for (declaration, value, expected) in [
        ("uniform sampler1D it;", "textureSize(it, 0)", ["a 1D image", supported]),
        ("uniform samplerCube it;", "textureSize(it, 0).x", ["a cube image", supported]),
        ("uniform sampler1DArray it;", "textureSize(it, 0).x", ["a 1D image", supported]),
        ("uniform sampler2DMS it;", "textureSize(it).x", ["multisampled", supported]),
        ("uniform sampler2DShadow it;", "textureSize(it, 0).x", ["a depth image", supported]),
        ("uniform samplerBuffer it;", "textureSize(it)", ["a texel buffer", supported]),
        ("uniform sampler2D it[2];", "textureSize(it[1], 0).x", ["an array", supported]),
        ("layout(rgb10_a2) uniform image2D it;", "imageSize(it).x", ["Rgb10A2", "4 channels"]),
        (
            "layout(r32f) uniform image2D it;",
            "int(imageAtomicExchange(it, ivec2(0), 1.0))",
            ["atomics", "R32U"],
        ),
        (
            "uniform texture2D it; uniform samplerShadow s;",
            "int(textureLod(sampler2DShadow(it, s), vec3(0), 0))",
            ["a depth image", supported],
        ),
    ] {
        let reason = refusal(&Glsl.shader(&Glsl.storing(declaration, value)));
        assert_mentions(&reason, &["`it`", expected[0], expected[1]]);
    }
    for (ty, expected) in [
        ("texture_cube_array<f32>", "a cube image"),
        ("texture_depth_2d", "a depth image"),
        ("texture_storage_2d<rgba8snorm, write>", "Rgba8Snorm"),
    ] {
        let head = format!("@group(1) @binding(0) var it: {ty};");
        let source = Wgsl.storing(&head, "i32(textureDimensions(it).x)");
        assert_mentions(&refusal(&Wgsl.shader(&source)), &["`it`", expected]);
    }
}
