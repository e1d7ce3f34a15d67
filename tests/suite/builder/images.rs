//! Short kernels and value kernels with images.

use volten::{Edge, Error, Format, Kernel, Result, Sampler, Vector, args};
use volten_tests::gpu;

use super::both;
use super::pixels::{FORMATS, Picture, Pixel, assert_image, slack, storable};

#[test]
fn a_pixel_of_any_format_becomes_one_of_any_other() -> Result<()> {
    let gpu = gpu();
    for to in storable(&gpu) {
        let builder = Kernel::builder().each_pixel("p").scalar::<f32>("k").returns_image(to);
        for kernel in both(&builder, "return p.argb * k - 0.1;", "return p.argb * k - 0.1;") {
            for (&from, size) in FORMATS.iter().zip([[1, 19], [17, 1], [33, 18]].repeat(2)) {
                let picture = Picture(from, size);
                let result =
                    gpu.call_image(&kernel, args! { p: &picture.upload(&gpu), k: 1.25f32 })?;
                assert_eq!((result.format(), result.size()), (to, size));
                assert_image(&result, slack(from) * 1.25, |x, y| {
                    let [r, g, b, a] = picture.at(x, y);
                    [a, r, g, b].map(|channel| channel * 1.25 - 0.1)
                });
            }
        }
    }
    Ok(())
}

#[test]
fn an_output_image_is_read_and_written_in_every_format() -> Result<()> {
    let gpu = gpu();
    for format in storable(&gpu) {
        let kernels = both(
            &Kernel::builder().output_image("canvas", format).threads("canvas"),
            "fn pixel(image: texture_storage_2d<FORMAT, read_write>) -> vec4f {
                return textureLoad(image, gid.xy);
            }
            fn main() { textureStore(canvas, gid.xy, 1.0 - pixel(canvas) * 0.5); }"
                .replace("FORMAT", crate::shaders::format_names(format)[0])
                .as_str(),
            "void put(writeonly image2D to, vec4 pixel) { imageStore(to, ivec2(gid), pixel); }
            void main() { put(canvas, 1.0 - imageLoad(canvas, ivec2(gid)) * 0.5); }",
        );
        for kernel in kernels {
            let picture = Picture(format, [19, 17]);
            let mut canvas = picture.upload(&gpu);
            gpu.run(&kernel, args! { canvas: &mut canvas })?;
            assert_image(&canvas, 1e-5, |x, y| picture.at(x, y).map(|channel| 1.0 - channel * 0.5));
        }
    }
    Ok(())
}

#[test]
fn every_byte_survives_decoding_and_encoding() -> Result<()> {
    let gpu = gpu();
    let bytes: Vec<_> = (0..=255u8).map(|b| [b, !b, b.wrapping_mul(7), b]).collect();
    for format in [Format::Srgba8, Format::Rgba8] {
        let builder = Kernel::builder().each_pixel("p").output_image("own", format);
        for kernel in both(
            &builder.returns_image(format),
            "textureStore(own, gid.xy, textureLoad(own, gid.xy).gbra); return p;",
            "imageStore(own, ivec2(gid), imageLoad(own, ivec2(gid)).gbra); return p;",
        ) {
            let [p, mut own] =
                [(); 2].map(|()| gpu.upload_image(format, [16, 16], &bytes).unwrap());
            let result = gpu.call_image(&kernel, args! { p: &p, own: &mut own })?;
            assert_eq!(result.read::<[u8; 4]>()?, bytes, "{format}");
            let turned: Vec<_> = bytes.iter().map(|&[r, g, b, a]| [g, b, r, a]).collect();
            assert_eq!(own.read::<[u8; 4]>()?, turned, "{format}");
        }
    }
    Ok(())
}

#[test]
fn one_kernel_samples_with_every_filter_and_edge() -> Result<()> {
    let gpu = gpu();
    let builder = Kernel::builder().input_image("texture").sampler("sampler");
    let kernels = both(
        &builder.returns_image(Format::Rgba32F),
        "let uv = (vec2f(gid.xy) - vec2f(6.25, 5.75)) / vec2f(texture_shape.xy);
         return textureSampleLevel(texture, sampler, uv, 0.0);",
        "vec2 uv = (vec2(gid) - vec2(6.25, 5.75)) / vec2(texture_shape);
         return texture(sampler2D(texture, sampler), uv);",
    );
    let picture = Picture(Format::Rgba16F, [5, 3]);
    let texture = picture.upload(&gpu);
    for kernel in kernels {
        for edge in [Edge::Clamp, Edge::Repeat, Edge::Mirror, Edge::Zero] {
            let sample = |sampler: Sampler| {
                let args = args! { texture: &texture, sampler: sampler.edge(edge) };
                gpu.call_image(&kernel, args.threads([18, 15]))
            };
            assert_image(&sample(Sampler::NEAREST)?, 0.0, |x, y| {
                picture.beyond(edge, x - 7, y - 6)
            });
            // The place is a quarter of a pixel right of that one's centre, and a quarter above it.
            let taps = [(7, 6, 9.0), (6, 6, 3.0), (7, 7, 3.0), (6, 7, 1.0)];
            assert_image(&sample(Sampler::LINEAR)?, 0.01, |x, y| {
                let tap = |c: usize, (dx, dy, weight): (i64, i64, f32)| {
                    picture.beyond(edge, x - dx, y - dy)[c] * weight / 16.0
                };
                [0, 1, 2, 3].map(|channel| taps.map(|each| tap(channel, each)).iter().sum())
            });
        }
    }
    Ok(())
}

#[test]
fn buffers_and_images_mix_with_either_kind_of_result() -> Result<()> {
    let gpu = gpu();
    let (near, far) = (Picture(Format::Rgba8, [7, 5]), Picture(Format::Rgba32F, [3, 9]));
    let weights: Vec<_> = (0..35).map(|index| index as f32 / 35.0).collect();
    let (p, other) = (near.upload(&gpu), far.upload(&gpu));
    let (weight, table) = (gpu.upload(&weights)?.with_shape([7, 5])?, gpu.upload(&[0.25f32, 0.5])?);
    let right = |x: i64, y: i64| -> Pixel {
        let (weight, added) = (weights[(y * 7 + x) as usize], [0.25, 0.5][x as usize % 2] + 7.0);
        [0, 1, 2, 3].map(|c| near.at(x, y)[c] * weight + far.at(y, x)[c] + added / 16.0)
    };
    let builder = Kernel::builder().each::<f32>("weight").each_pixel("p").input::<f32>("table");
    let builder = builder.input_image("other").sampler("unused").scalar::<f32>("k");
    let wgsl = "return p * weight + textureLoad(other, gid.yx, 0) + (table[gid.x % 2] + f32(p_shape.x)) * k;";
    let glsl = "return p * weight + texelFetch(other, ivec2(gid.yx), 0) + (table[gid.x % 2] + p_shape.x) * k;";
    let args = || {
        args! { weight: &weight, p: &p, table: &table, other: &other, unused: Sampler::LINEAR, k: 0.0625f32 }
    };
    for kernel in both(&builder.clone().returns_image(Format::Rgba32F), wgsl, glsl) {
        assert_image(&gpu.call_image(&kernel, args())?, 1e-5, right);
        let mut own = gpu.image(Format::Rgba32F, [7, 5])?;
        gpu.run(&kernel, args().set("result", &mut own))?;
        assert_image(&own, 1e-5, right);
    }
    for kernel in both(&builder.returns::<Vector<f32, 4>>(), wgsl, glsl) {
        let result = gpu.call::<Vector<f32, 4>>(&kernel, args())?;
        assert_eq!(result.shape(), weight.shape());
        let pixels: Vec<Pixel> = result.read()?.into_iter().map(Into::into).collect();
        assert_image(&gpu.upload_image(Format::Rgba32F, [7, 5], &pixels)?, 1e-5, right);
    }
    Ok(())
}

#[test]
fn threads_that_follow_a_buffer_gather_from_an_image() -> Result<()> {
    let gpu = gpu();
    let picture = Picture(Format::R32F, [20, 15]);
    let places: Vec<_> = (0..300).rev().map(|index| Vector([index % 20, index / 20])).collect();
    let right: Vec<_> =
        places.iter().map(|&Vector([x, y])| picture.at(x.into(), y.into())[0]).collect();
    let builder =
        Kernel::builder().each::<Vector<i32, 2>>("at").input_image("map").returns::<f32>();
    for kernel in
        both(&builder, "return textureLoad(map, at, 0).r;", "return texelFetch(map, at, 0).r;")
    {
        assert!(volten::build::describe(&kernel).contains("128 x 1 x 1"));
        let (at, map) = (gpu.upload(&places)?, picture.upload(&gpu));
        let args = args! { at: &at, map: &map };
        assert_eq!(gpu.call::<f32>(&kernel, args)?.read()?, right);
    }
    Ok(())
}

#[test]
fn surplus_threads_meet_barriers_and_store_no_pixel() -> Result<()> {
    let gpu = gpu();
    let builder = Kernel::builder().each_pixel("p").output_image("sums", Format::R32F);
    for kernel in both(
        &builder.workgroup_size([4, 4, 1]),
        "var<workgroup> sum: atomic<u32>;
        fn main() {
            atomicAdd(&sum, 100u + u32(p.r));
            workgroupBarrier();
            textureStore(sums, gid.xy, vec4f(f32(atomicLoad(&sum))));
        }",
        "shared uint sum;
        void main() {
            atomicAdd(sum, 100u + uint(p.r));
            barrier();
            imageStore(sums, ivec2(gid), vec4(sum));
        }",
    ) {
        let p = gpu.upload_image(Format::R32F, [3, 2], &[1.0f32; 6])?;
        let mut sums = gpu.image(Format::R32F, [4, 4])?;
        gpu.run(&kernel, args! { p: &p, sums: &mut sums })?;
        assert_image(&sums, 0.0, |x, y| [if x < 3 && y < 2 { 1606.0 } else { 0.0 }; 4]);
    }
    Ok(())
}

#[test]
fn mistakes_with_images_are_named() {
    let builder = || Kernel::builder().input_image("photo");
    let own = "@group(0) @binding(0) var mine: texture_2d<f32>;
        fn main() { _ = textureLoad(mine, gid.xy, 0); }";
    for (result, expected) in [
        (builder().sampler("photo").wgsl("fn main() {}"), "`photo` is declared twice"),
        (
            builder().sampler("s").threads("s").wgsl("fn main() {}"),
            "no buffer or image; it has `photo`",
        ),
        (builder().wgsl("let p = textureLoad(photo, gid.xy, 0);"), "gives nothing"),
        (builder().returns_image(Format::R8).wgsl("fn main() {}"), "has a `main`"),
        (builder().wgsl(own), "binds `mine` itself; declare that with `input_image`"),
    ] {
        let error = result.unwrap_err();
        assert!(matches!(error, Error::InvalidKernel { .. }), "{error}");
        assert!(error.to_string().contains(expected), "{error}");
    }
    for result in [
        builder().wgsl("fn main() {\n textureStore(photo, gid.xy, vec4f()); }"),
        builder().glsl("void main() {\n imageStore(photo, ivec2(0), vec4(0)); }"),
        builder().returns_image(Format::R32F).glsl("\nreturn vec2(0);"),
    ] {
        assert!(matches!(result, Err(Error::Compile { line: 2, .. })), "{result:?}");
    }
}
