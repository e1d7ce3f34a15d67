//! Stray coordinates, levels and offsets in images.

use volten::{Edge, Error, Feature, Format, Kernel, Result, Sampler, Vector, args};
use volten_tests::gpu;

use super::{both_gpus, glsl, wgsl};
use crate::builder::both;
use crate::builder::pixels::{Picture, assert_image, slack, storable};

type Place = Vector<i32, 2>;

/// Each pair of these is a place. In an image of 5 by 3, only (1, 1) is inside.
const AXIS: [i32; 9] = [1, -1, 5, 8, 65_537, 1 << 24, 1 << 30, i32::MAX, i32::MIN];

fn places() -> Vec<Place> {
    AXIS.iter().flat_map(|&y| AXIS.map(|x| Vector([x, y]))).collect()
}

#[test]
fn a_stray_load_gives_zero_and_a_stray_store_is_dropped() -> Result<()> {
    let gpu = gpu();
    let at = gpu.upload(&places())?.with_shape([9, 9])?;
    for format in storable(&gpu) {
        let builder = Kernel::builder().each::<Place>("at").input_image("photo");
        for kernel in both(
            &builder.output_image("canvas", format).returns_image(Format::Rgba32F),
            "let sum = textureLoad(photo, at, at.x) + textureLoad(canvas, vec2u(at));
             textureStore(canvas, at, vec4f(1.0));
             return sum;",
            "vec4 sum = texelFetch(photo, at, at.x) + imageLoad(canvas, at);
             imageStore(canvas, at, vec4(1.0));
             return sum;",
        ) {
            let picture = Picture(format, [5, 3]);
            let [photo, mut canvas, neighbour] = [(); 3].map(|()| picture.upload(&gpu));
            let sums =
                gpu.call_image(&kernel, args! { at: &at, photo: &photo, canvas: &mut canvas })?;
            assert_image(&sums, slack(format), |x, y| {
                picture.at(AXIS[x as usize].into(), AXIS[y as usize].into()).map(|c| c * 2.0)
            });
            assert_image(
                &canvas,
                0.0,
                |x, y| if (x, y) == (1, 1) { [1.0; 4] } else { picture.at(x, y) },
            );
            assert_image(&neighbour, 0.0, |x, y| picture.at(x, y));
        }
    }
    Ok(())
}

#[test]
fn every_level_is_the_only_one() -> Result<()> {
    let sizes = [
        wgsl(
            "@group(0) @binding(0) var photo: texture_2d<f32>;
            @group(0) @binding(1) var<storage, read_write> data: array<i32>;
            @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
                let size = textureDimensions(photo, data[id.x]);
                data[id.x] = i32(size.x * 100 + size.y * 10 + textureNumLevels(photo));
            }",
        ),
        glsl(
            "#extension GL_EXT_samplerless_texture_functions : require
            uniform texture2D photo;
            buffer Data { int data[]; };
            void main() {
                ivec2 size = textureSize(photo, data[gl_GlobalInvocationID.x]);
                data[gl_GlobalInvocationID.x] = size.x * 100 + size.y * 10 + textureQueryLevels(photo);
            }",
        ),
    ];
    let gpu = gpu();
    for kernel in sizes {
        let (photo, mut data) = (gpu.image(Format::Rgba8, [5, 3])?, gpu.upload(&AXIS)?);
        gpu.run(&kernel, args! { photo: &photo, data: &mut data }.threads(9))?;
        assert_eq!(data.read()?, [531; 9]);
    }
    Ok(())
}

#[test]
fn the_offset_of_a_fetch_counts_before_the_guard() -> Result<()> {
    let builder = Kernel::builder().input_image("photo").returns_image(Format::Rgba32F);
    let kernel =
        builder.glsl("return texelFetchOffset(photo, ivec2(gid) - 2, 0, ivec2(-1, 1));")?;
    let (gpu, picture) = (gpu(), Picture(Format::R32F, [5, 3]));
    let moved = gpu.call_image(&kernel, args! { photo: &picture.upload(&gpu) }.threads([10, 6]))?;
    assert_image(&moved, 0.0, |x, y| picture.at(x - 3, y - 1));
    Ok(())
}

#[test]
fn a_gathers_variable_offset_is_clamped() -> Result<()> {
    let builder = Kernel::builder().input::<Place>("by").input_image("photo").sampler("how");
    let kernel = builder.returns_image(Format::R32F).glsl(
        "return textureGatherOffset(sampler2D(photo, how), vec2(0.5), by[gid.y * 9 + gid.x]).wwww;",
    )?;
    let picture = Picture(Format::R32F, [32, 32]);
    // A guard on `by` puts a branch between the sampler and the gather.
    for gpu in both_gpus().iter().filter(|gpu| gpu.supports(&[Feature::ImageGatherExtended])) {
        let (by, photo) = (gpu.upload(&places())?, picture.upload(gpu));
        let args = args! { by: &by, photo: &photo, how: Sampler::NEAREST }.threads([9, 9]);
        let near = |index: i64| 15 + i64::from(AXIS[index as usize].clamp(-8, 7));
        assert_image(&gpu.call_image(&kernel, args)?, 0.0, |x, y| picture.at(near(x), near(y)));
    }
    Ok(())
}

#[test]
fn a_constant_offset_beyond_what_vulkan_promises_is_refused() {
    let builder =
        Kernel::builder().input_image("photo").sampler("how").returns_image(Format::Rgba8);
    for result in [
        builder.wgsl("return textureSampleLevel(photo, how, vec2f(), 0.0, vec2(8, 0));"),
        builder.wgsl("return textureGather(0, photo, how, vec2f(), vec2(0, -9));"),
        builder.glsl("return textureGatherOffset(sampler2D(photo, how), vec2(0), ivec2(20, 0));"),
        builder.glsl(
            "const ivec2 o[] = { ivec2(0), ivec2(1), ivec2(2), ivec2(0, -9) };
            return textureGatherOffsets(sampler2D(photo, how), vec2(0), o);",
        ),
    ] {
        let error = result.unwrap_err();
        assert!(matches!(error, Error::UnsafeKernel { .. }), "{error}");
        assert!(error.to_string().contains("-8 to 7"), "{error}");
    }
}

#[test]
fn sampling_at_absurd_places_sees_only_the_image() -> Result<()> {
    let gpu = gpu();
    let builder = Kernel::builder().each::<f32>("u").input_image("photo").sampler("how");
    let u = gpu.upload(&[1e9, -1e9, 1e30, f32::MIN, f32::INFINITY, f32::NEG_INFINITY, f32::NAN])?;
    let photo = gpu.upload_image(Format::Rgba16F, [5, 3], &[[half::f16::ONE; 4]; 15])?;
    for kernel in both(
        &builder.returns::<f32>(),
        "return textureSampleLevel(photo, how, vec2f(u, -u), u).r;",
        "return textureGrad(sampler2D(photo, how), vec2(u, -u), vec2(u), vec2(u)).r;",
    ) {
        for edge in [Edge::Clamp, Edge::Repeat, Edge::Mirror] {
            let args = args! { u: &u, photo: &photo, how: Sampler::NEAREST.edge(edge) };
            // Vulkan gives no value for a place that is not finite, but the device must survive.
            assert_eq!(gpu.call::<f32>(&kernel, args)?.read()?[..3], [1.0; 3], "{edge:?}");
        }
    }
    Ok(())
}
