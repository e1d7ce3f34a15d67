//! Wrong sizes, types and arguments.

use volten::{ArgumentProblem as Problem, Error, Format, Kernel, Result, Sampler, args};
use volten_tests::{gpu, gpu_with};

use super::{STEP, STEP_IN_PLACE};
use crate::runtime::{add, blames};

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
