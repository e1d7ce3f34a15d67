//! Wrong sizes, types and arguments.

use half::bf16;
use volten::{
    ArgumentProblem as Problem, Dimension, Edge, Error, Format, Image, ImageDesc, Kernel, Result,
    Sampler, args,
};
use volten_tests::{gpu, gpu_with};

use super::{STEP, STEP_IN_PLACE};
use crate::runtime::{add, blames};
use crate::shaders::assert_mentions;

#[test]
fn an_unsupported_size_names_its_limit() -> Result<()> {
    let gpu = gpu_with(|builder| builder.memory_budget(1 << 20));
    let over = gpu.device().limits.max_image_size as usize + 1;
    let p = gpu.image(Format::R32F, [1, 1])?;
    for result in [
        gpu.image(Format::R8, [over, 1]),
        gpu.image(Format::R8, [usize::MAX; 2]),
        gpu.call_image(&STEP, args! { p: &p, k: 0f32 }.threads([1, over])),
    ] {
        assert!(matches!(result, Err(Error::Limit { limit: "max_image_size", .. })), "{result:?}");
    }
    assert!(matches!(gpu.image(Format::R8, [4, 0]), Err(Error::Image { .. })));
    assert!(matches!(gpu.image(Format::Rgba8, [1024; 2]), Err(Error::OutOfMemory { .. })));
    let deep = gpu.call_image(&STEP, args! { p: &p, k: 0f32 }.threads([1, 1, 2]));
    assert!(matches!(deep, Err(Error::Threads { .. })), "{deep:?}");
    assert_eq!(gpu.stats().bytes_in_use, 4);
    Ok(())
}

#[test]
fn a_wrong_pixel_type_or_count_changes_nothing() -> Result<()> {
    let gpu = gpu();
    let mut image = gpu.upload_image(Format::Rgba8, [2, 1], &[1u32, 2])?;
    for result in [
        image.write(&[0.5f32; 2]),
        image.write(&[[0u8; 3]; 2]),
        image.write(&[(); 2]),
        image.read::<u64>().map(drop),
        image.to_buffer::<half::f16>().map(drop),
    ] {
        let error = result.unwrap_err();
        assert!(
            matches!(error, Error::Image { .. }) && error.to_string().contains("[u8; 4]"),
            "{error}"
        );
    }
    for result in [
        image.write(&[0u32; 3]),
        image.read_into(&mut [0u8; 7]),
        image.copy_from(&gpu.zeros::<u32>(1)?),
        image.write_from_host(&gpu.host_buffer::<u32>(1)?),
        gpu.upload_image(Format::R8, [2, 2], &[0u8; 3]).map(drop),
    ] {
        assert!(matches!(result, Err(Error::Length { .. })), "{result:?}");
    }
    assert_eq!(image.read::<u32>()?, [1, 2]);
    let mut halves = gpu.image(Format::Rgba16F, [1, 1])?;
    for result in [halves.write(&[bf16::ONE; 4]), halves.read::<[bf16; 4]>().map(drop)] {
        assert_mentions(&result.unwrap_err().to_string(), &["[f16; 4]", "bf16"]);
    }
    Ok(())
}

#[test]
fn wrong_arguments_are_blamed() -> Result<()> {
    let (gpu, elsewhere) = (gpu(), gpu());
    let (mut p, mut bytes) = (gpu.image(Format::R32F, [1, 1])?, gpu.image(Format::Rgba8, [1, 1])?);
    let (buffer, foreign, k) = (gpu.zeros::<f32>(1)?, elsewhere.image(Format::R32F, [1, 1])?, 0f32);
    blames(gpu.call_image(&STEP, args! { p: &buffer, k: k }), "p", Problem::Kind);
    blames(
        gpu.call_image(&STEP, args! { p: p.sampled(Sampler::LINEAR), k: k }),
        "p",
        Problem::Kind,
    );
    blames(gpu.call_image(&STEP, args! { p: &p, k: &p }), "k", Problem::Kind);
    blames(gpu.call_image(&STEP, args! { p: &p, p: &p, k: k }), "p", Problem::Repeated);
    blames(gpu.call_image(&STEP, args! { p: &foreign, k: k }), "p", Problem::Foreign);
    blames(gpu.call_image(&STEP, args! { k: k }), "p", Problem::Missing);
    blames(gpu.run(&STEP, args! { p: &p, k: k }), "result", Problem::Missing);
    blames(gpu.call::<u32>(&add(), args! { x: &p, k: 1u32 }), "x", Problem::Kind);
    blames(gpu.run(&STEP_IN_PLACE, args! { p: &p, k: k }), "p", Problem::ReadOnly);
    let message =
        blames(gpu.run(&STEP_IN_PLACE, args! { p: &mut bytes, k: k }), "p", Problem::Type);
    assert!(message.contains("R32F") && message.contains("Rgba8"), "{message}");
    blames(p.copy_from(&elsewhere.zeros::<f32>(1)?), "from", Problem::Foreign);

    let source = "uniform sampler2D p; buffer B { vec4 b; }; void main() { b = texture(p, b.xy); }";
    let combined = Kernel::glsl(&format!("#version 450\n{source}"))?;
    let args = args! { p: &p }.set("b", k);
    assert!(blames(gpu.run(&combined, args), "p", Problem::Kind).contains("sampled("));
    let error = gpu.call::<f32>(&STEP, args! { p: &p, k: k }).unwrap_err();
    assert!(error.to_string().contains("use `call_image`"), "{error}");
    assert_eq!(gpu.stats().dispatches, 0);
    Ok(())
}

#[test]
fn wrong_volumes_layers_and_levels_are_named() -> Result<()> {
    let gpu = gpu();
    let (limits, new) = (gpu.device().limits, |desc| Image::new(&*gpu, desc));
    for (desc, expected) in [
        (
            ImageDesc::volume(Format::R8, [1, 1, limits.max_volume_size as usize + 1]),
            "max_volume_size",
        ),
        (ImageDesc::volume(Format::Rgba32F, [usize::MAX; 3]).with_all_levels(), "max_volume_size"),
        (
            ImageDesc::layered(Format::R8, [1, 1, limits.max_image_layers as usize + 1]),
            "max_image_layers",
        ),
    ] {
        assert!(
            matches!(new(desc), Err(Error::Limit { limit, .. }) if limit == expected),
            "{desc}"
        );
    }
    let layers = ImageDesc::layered(Format::R8, [4, 7, 100]);
    for (result, expected) in [
        (new(ImageDesc::volume(Format::R8, [1, 1, 0])), "1×1×0 is empty"),
        (new(ImageDesc::new(Format::R8, [0, 0]).with_all_levels()), "is empty"),
        (new(layers.with_levels(0)), "from 1 to 3 mip levels, not 0"),
        (new(layers.with_levels(4)), "from 1 to 3 mip levels, not 4"),
        (new(layers.with_levels(usize::MAX)), "from 1 to 3 mip levels"),
    ] {
        assert_mentions(&result.unwrap_err().to_string(), &[expected]);
    }
    let mut image = new(layers.with_levels(2))?;
    assert_mentions(&image.level(2).unwrap_err().to_string(), &["no level 2", "last is 1"]);
    assert!(matches!(image.level_mut(1)?.write(&[0u8; 2800]), Err(Error::Length { .. })));
    Ok(())
}

#[test]
fn an_image_of_another_dimension_or_type_is_blamed() -> Result<()> {
    let gpu = gpu();
    let volume = Image::new(&*gpu, ImageDesc::volume(Format::R32F, [1, 1, 1]))?;
    let mut labels = Image::new(&*gpu, ImageDesc::new(Format::R8I, [2, 2]).with_all_levels())?;
    for (image, expected) in [(&volume, ["a 2D image", "a 3D one"]), (&labels, ["`f32`", "R8I"])] {
        let message =
            blames(gpu.call_image(&STEP, args! { p: image, k: 0f32 }), "p", Problem::Type);
        assert_mentions(&message, &expected);
    }
    let message =
        blames(volten::algo::generate_mipmaps(&*gpu, &mut labels), "image", Problem::Type);
    assert_mentions(&message, &["generate_mipmaps", "R8I"]);

    let builder = Kernel::builder().input_image("p").channel_type::<i32>("p").sampler("how");
    let kernel = builder.returns::<i32>().glsl("return texture(isampler2D(p, how), vec2(3)).r;")?;
    labels.fill_integers([-7; 4])?;
    let sample = |how: Sampler| gpu.call::<i32>(&kernel, args! { p: &labels, how: how }.threads(1));
    assert_eq!(sample(Sampler::NEAREST)?.read()?, [-7]);
    for (how, expected) in
        [(Sampler::LINEAR, "ImageUse::Linear"), (Sampler::NEAREST.edge(Edge::Zero), "Edge::Zero")]
    {
        assert_mentions(&blames(sample(how), "p", Problem::Type), &[expected, "R8I"]);
    }
    Ok(())
}

#[test]
fn a_sampler_need_suit_only_the_images_that_it_meets() -> Result<()> {
    let gpu = gpu();
    let builder =
        Kernel::builder().input_image("ids").channel_type::<u32>("ids").input_image("photo");
    let kernels = crate::builder::both(
        &builder.sampler("blend").sampler("pick").returns::<f32>(),
        "let at = vec2f(0.5);
         return textureSampleLevel(photo, blend, at, 0.0).r + f32(textureGather(0, ids, pick, at).r);",
        "vec2 at = vec2(0.5);
         return texture(sampler2D(photo, blend), at).r + texture(usampler2D(ids, pick), at).r;",
    );
    let ids = gpu.upload_image(Format::R32U, [1, 1], &[7u32])?;
    let photo = gpu.upload_image(Format::R8, [2, 1], &[0u8, 255])?;
    for kernel in kernels {
        let sample = |blend: Sampler, pick: Sampler| {
            let args = args! { ids: &ids, photo: &photo, blend: blend, pick: pick };
            gpu.call::<f32>(&kernel, args.threads(1))
        };
        let found = sample(Sampler::LINEAR.edge(Edge::Zero), Sampler::NEAREST)?.read()?[0];
        assert!((found - 7.5).abs() < 0.01, "{found}");
        blames(sample(Sampler::NEAREST, Sampler::LINEAR), "ids", Problem::Type);
    }
    Ok(())
}

#[test]
fn a_wrong_declaration_of_an_image_is_named() {
    #[volten::kernel(format = R32U)]
    fn floats(#[each_pixel] p: [f32; 4]) -> [f32; 4] {
        p
    }

    let builder = Kernel::builder().each_pixel("p").output_image("to", Format::Rgba8U);
    let compile =
        |builder: volten::KernelBuilder| builder.wgsl("textureStore(to, gid.xy, vec4u(p));");
    let atomic = "imageAtomicAdd(to, ivec2(0), 1u);";
    for (result, expected) in [
        (compile(builder.clone().dimension("q", Dimension::D3)), ["`dimension`", "`q`"]),
        (compile(builder.clone().dimension("result", Dimension::D3)), ["`dimension`", "`result`"]),
        (compile(builder.clone().channel_type::<u64>("p")), ["`p`", "u64"]),
        (compile(builder.clone().channel_type::<i32>("to")), ["Rgba8U", "`i32`"]),
        (builder.wgsl("textureAtomicAdd(to, gid.xy, 1u);"), ["atomics", "R32U"]),
        (builder.glsl(atomic), ["imageAtomicAdd", "r32ui"]),
        (floats::kernel(), ["R32U", "`f32`"]),
    ] {
        assert_mentions(&result.unwrap_err().to_string(), &expected);
    }
}
