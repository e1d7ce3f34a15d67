//! Images on the host and in kernels, and samplers.

use half::f16;
use image::{DynamicImage, RgbaImage};
use volten::{Edge, Format, Image, ImageUse, Kernel, Sampled, Sampler, args};

use crate::support::{Outcome, gpu};

#[test]
fn each_format_stores_a_colour_in_its_own_way() -> Outcome {
    let gpu = gpu()?;
    let colour = [1.0, 0.0, 1.0, 1.0f32];
    let halves = colour.map(f16::from_f32);
    let formats: [(Format, &[u8]); 6] = [
        (Format::Rgba8, &[255, 0, 255, 255]),
        (Format::Srgba8, &[255, 0, 255, 255]),
        (Format::R8, &[255]),
        (Format::R32F, bytemuck::bytes_of(&colour[0])),
        (Format::Rgba16F, bytemuck::bytes_of(&halves)),
        (Format::Rgba32F, bytemuck::bytes_of(&colour)),
    ];
    for (format, pixel) in formats {
        assert!(Format::ALL.contains(&format));
        assert_eq!(format.pixel_bytes(), pixel.len());
        let mut image: Image = gpu.image(format, [3, 2])?;
        assert_eq!((image.format(), image.size()), (format, [3, 2]));
        assert_eq!(gpu.read(&image)?, vec![0; 6 * pixel.len()]);
        image.fill(colour)?;
        assert_eq!(image.read::<u8>()?, pixel.repeat(6));
    }
    Ok(())
}

#[test]
fn pixels_move_between_images_buffers_and_the_host() -> Outcome {
    let gpu = gpu()?;
    let mut image = gpu.upload_image(Format::R32F, [2, 1], &[1.0f32, 2.0])?.with_label("old");
    image.set_label("new");
    let (copy, snapshot) = (image.try_clone()?, image.read_later::<f32>()?);
    image.write(&[3.0f32, 4.0])?;
    assert_eq!([copy.read::<f32>()?, snapshot.wait()?], [[1.0, 2.0]; 2]);

    let mut buffer = image.to_buffer::<f32>()?;
    assert_eq!(buffer.read()?, [3.0, 4.0]);
    copy.copy_to(&mut buffer)?;
    image.copy_from(&buffer)?;
    let mut host = gpu.host_buffer::<f32>(2)?;
    image.read_to_host(&mut host)?;
    host.as_mut_slice()?[0] = 9.0;
    image.write_from_host(&host)?;
    let mut out = [0.0f32; 2];
    image.read_into(&mut out)?;
    assert_eq!(out, [9.0, 2.0]);
    Ok(())
}

#[test]
fn the_image_crates_pictures_convert() -> Outcome {
    let gpu = gpu()?;
    let picture = RgbaImage::from_raw(2, 1, (1..=8).collect()).ok_or("too few bytes")?;
    let picture = DynamicImage::ImageRgba8(picture);
    let image: Image = Image::from_dynamic(&*gpu, Format::Rgba8, &picture)?;
    assert_eq!(image.read::<[u8; 4]>()?, [[1, 2, 3, 4], [5, 6, 7, 8]]);
    assert_eq!(image.to_dynamic()?, picture);
    Ok(())
}

#[test]
fn kernels_read_write_and_return_images() -> Outcome {
    let gpu = gpu()?;
    assert!(gpu.device().supports(Format::R32F, ImageUse::Storage));
    let builder = Kernel::builder()
        .each_pixel("base")
        .input_image("tint")
        .sampler("how")
        .output_image("copy", Format::R32F)
        .returns_image(Format::Rgba32F);
    let wgsl = builder.wgsl(
        "textureStore(copy, gid.xy, textureLoad(copy, gid.xy) + textureLoad(tint, gid.xy, 0));
        return base * textureSampleLevel(tint, how, vec2f(0.75, 0.5), 0.0).r;",
    )?;
    let glsl = builder.glsl(
        "ivec2 at = ivec2(gid.xy);
        imageStore(copy, at, imageLoad(copy, at) + texelFetch(tint, at, 0));
        return base * texture(sampler2D(tint, how), vec2(0.75, 0.5)).r;",
    )?;
    for kernel in [wgsl, glsl] {
        let base = gpu.upload_image(Format::R32F, [2, 1], &[1.0f32, 2.0])?;
        let tint = gpu.upload_image(Format::R32F, [2, 1], &[5.0f32, 10.0])?;
        let mut copy = base.try_clone()?;
        let args = args! { base: &base, tint: &tint, how: Sampler::NEAREST, copy: &mut copy };
        let result = gpu.call_image(&kernel, args)?;
        assert_eq!(result.read::<[f32; 4]>()?, [[10.0, 0.0, 0.0, 10.0], [20.0, 0.0, 0.0, 10.0]]);
        assert_eq!(copy.read::<f32>()?, [6.0, 12.0]);
    }
    Ok(())
}

#[test]
fn a_sampler_says_what_lies_between_and_beyond_pixels() -> Outcome {
    let gpu = gpu()?;
    assert!(gpu.device().supports(Format::Rgba8, ImageUse::Linear));
    let kernel = Kernel::glsl(
        "uniform sampler2D picture;
        buffer Out { float found[]; };
        layout(push_constant) uniform Push { float u; };
        void main() { found[0] = texture(picture, vec2(u, 0.5)).r; }",
    )?;
    let image = gpu.upload_image(Format::Rgba8, [4, 1], &[51u8, 102, 153, 204].map(|v| [v; 4]))?;
    for (sampler, u, expected) in [
        (Sampler::LINEAR, 0.5f32, 0.5),
        (Sampler::NEAREST.edge(Edge::Clamp), 1.375, 0.8),
        (Sampler::NEAREST.edge(Edge::Repeat), 1.375, 0.4),
        (Sampler::NEAREST.edge(Edge::Mirror), 1.375, 0.6),
        (Sampler::NEAREST.edge(Edge::Zero), 1.375, 0.0),
    ] {
        let (picture, mut found): (Sampled<'_>, _) = (image.sampled(sampler), gpu.zeros::<f32>(1)?);
        gpu.run(&kernel, args! { picture, found: &mut found, u }.threads(1))?;
        assert!((found.read()?[0] - expected).abs() < 0.02, "{sampler:?}");
    }
    Ok(())
}
