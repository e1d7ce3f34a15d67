//! Value kernels on images that a plan joins.

use volten::{
    Dimension, Format, Gpu, Image, ImageDesc, ImageHandle, Kernel, KernelBuilder, Plan, Recorder,
    Result, Sampler, args, closure,
};
use volten_tests::{gpu, gpu_with};

use super::formats::storable;
use super::{STEP, STEP_IN_PLACE, step, storable_infinity};

/// No multiple of a tile.
const SIZE: [usize; 2] = [37, 19];

/// Channels from a little under 0 to a little over 1.
fn photo(gpu: &Gpu) -> Result<Image> {
    let channel = |at: usize| (at * 7919 % 1013) as f32 / 800.0 - 0.13;
    gpu.upload_image(
        Format::Rgba32F,
        SIZE,
        &Vec::from_iter((0..4 * SIZE[0] * SIZE[1]).map(channel)),
    )
}

fn of_pixel(format: Format) -> KernelBuilder {
    Kernel::builder().each_pixel("p").returns_image(format)
}

/// Runs `$body` eagerly and as a plan of so many dispatches, and gives what each returns.
macro_rules! both {
    ($gpu:expr, $input:expr, in $dispatches:expr, |$r:ident, $x:ident| $body:expr) => {{
        let (gpu, input): (&Gpu, &Image) = ($gpu, $input);
        let eager: Result<_> = (|$r: &Gpu, $x: &Image| $body)(gpu, input);
        let plan = Plan::new(move |$r, $x: ImageHandle| {
            let $x = &$x;
            $body
        });
        let mut job = plan.job(gpu);
        let explanation = job.explain(input)?;
        assert_eq!(explanation.dispatches(), $dispatches, "{explanation}");
        (eager?, job.run(input)?)
    }};
}

#[test]
fn an_image_that_is_never_stored_still_has_its_formats_precision() -> Result<()> {
    let gpu = gpu();
    let photo = photo(&gpu)?;
    for format in storable(&gpu).filter(|format| !format.is_integer()) {
        let narrow = of_pixel(format).wgsl("return p;")?;
        let widen = of_pixel(Format::Rgba32F).glsl("return p;")?;
        let (eager, planned) = both!(&gpu, &photo, in 1, |r, x| {
            r.call_image(&widen, args! { p: &r.call_image(&narrow, args! { p: x })? })
        });
        // Vulkan lets a store round either way, and a read of sRGB be a little off.
        let (step, exact) = match format {
            Format::Rgba8 | Format::R8 | Format::Rg8 | Format::Bgra8 => (1.01 / 255.0, 1e-6),
            Format::Srgba8 | Format::Sbgra8 => (2.4 / 255.0, 2e-3),
            Format::Rgba16F | Format::Rg16F | Format::R16F => (1e-3, 1e-3),
            _ => (0.0, 0.0),
        };
        let (eager, planned) = (eager.read::<f32>()?, planned.read::<f32>()?);
        let over = |most| eager.iter().zip(&planned).filter(|&(a, b)| (a - b).abs() > most).count();
        assert!(over(step) == 0 && over(exact) < eager.len() / 20, "{format}: {}", over(exact));
        if format == Format::Rgba16F {
            assert!(planned.iter().all(|&it| half::f16::from_f32(it).to_f32() == it));
        }
    }
    Ok(())
}

#[test]
fn floats_beyond_a_format_saturate_whether_they_are_stored_or_not() -> Result<()> {
    let gpu = gpu();
    let (most, infinity) = (65_504.0, storable_infinity(&gpu)?);
    let channels = [1e5, -f32::MAX, infinity, -infinity, f32::NAN, 65_520.0, 0.0, 1.0];
    let input = gpu.upload_image(Format::Rgba32F, [2, 1], &channels)?;
    let in_bytes = [1.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 1.0];
    for (format, right) in [
        (Format::Rgba16F, [most, -most, infinity, -infinity, f32::NAN, most, 0.0, 1.0]),
        (Format::Rgba8, in_bytes),
    ] {
        let narrow = of_pixel(format).wgsl("return p;")?;
        let widen = of_pixel(Format::Rgba32F).wgsl("return p;")?;
        let (eager, planned) = both!(&gpu, &input, in 1, |r, x| {
            r.call_image(&widen, args! { p: &r.call_image(&narrow, args! { p: x })? })
        });
        for found in [eager.read::<f32>()?, planned.read()?] {
            assert_eq!(format!("{found:?}"), format!("{right:?}"), "{format}");
        }
    }
    Ok(())
}

#[test]
fn integers_that_are_never_stored_still_saturate_and_lose_channels() -> Result<()> {
    let gpu = gpu();
    let pixels = [[-70_000, -200, 5, 70_000], [300, -3, i32::MIN, i32::MAX]];
    let input = Image::upload(&*gpu, ImageDesc::volume(Format::Rgba32I, [1, 1, 2]), &pixels)?;
    let copy = |format| {
        let builder = of_pixel(format).channel_type::<i32>("p").dimension("p", Dimension::D3);
        builder.dimension("result", Dimension::D3).wgsl("return p;")
    };
    for (format, right) in [
        (Format::Rgba8I, [[-128, -128, 5, 127], [127, -3, -128, 127]]),
        (Format::Rgba16I, [[-32_768, -200, 5, 32_767], [300, -3, -32_768, 32_767]]),
        (Format::R32I, [[-70_000, 0, 0, 1], [300, 0, 0, 1]]),
    ] {
        let (narrow, widen) = (copy(format)?, copy(Format::Rgba32I)?);
        let (eager, planned) = both!(&gpu, &input, in 1, |r, x| {
            r.call_image(&widen, args! { p: &r.call_image(&narrow, args! { p: x })? })
        });
        assert_eq!([eager.read::<[i32; 4]>()?, planned.read()?], [right; 2], "{format}");
    }
    Ok(())
}

#[test]
fn languages_buffers_and_samplers_mix_in_one_dispatch() -> Result<()> {
    #[volten::kernel(format = Rgba32F)]
    fn tint(#[each_pixel] p: [f32; 4], #[each] weight: f32) -> [f32; 4] {
        p.map(|it| it * weight)
    }

    for is_checked in [false, true] {
        let gpu = gpu_with(|builder| builder.checked(is_checked));
        let lit = of_pixel(Format::Rgba32F).input_image("light").sampler("how");
        let lit = lit.wgsl(
            "return p + textureSampleLevel(light, how, vec2f(gid.xy) / vec2f(p_shape.xy), 0.0);",
        )?;
        let mirror = of_pixel(Format::Rgba32F).input_image("from");
        let mirror =
            mirror.glsl("return p - texelFetch(from, ivec2(p_shape.x - 1 - gid.x, gid.y), 0);")?;
        let red = Kernel::builder().each_pixel("p").returns::<f32>().wgsl("return p.r;")?;
        let (eager, planned) = both!(&gpu, &photo(&gpu)?, in 1, |r, x| {
            let a = r.call_image(&lit, args! { p: x, light: x, how: Sampler::NEAREST })?;
            let b = r.call_image(&lit, args! { p: &a, light: x, how: Sampler::LINEAR })?;
            let c = r.call_image(&mirror, args! { p: &b, from: x })?;
            let weights = r.map(&r.call::<f32>(&red, args! { p: &c })?, closure!(|it| it + 0.5))?;
            tint::call(r, &c, &weights)
        });
        assert!(eager.read::<f32>()? == planned.read::<f32>()?);
    }
    Ok(())
}

#[test]
fn an_image_that_is_needed_too_is_stored_on_the_way() -> Result<()> {
    let gpu = gpu();
    let (eager, planned) = both!(&gpu, &photo(&gpu)?, in 1, |r, x| {
        let first = step(r, x, 1.0)?;
        Ok([step(r, &first, 2.0)?, first])
    });
    for (eager, planned) in eager.iter().zip(planned) {
        assert!(eager.read::<f32>()? == planned.read::<f32>()?);
    }
    Ok(())
}

#[test]
fn kernels_stay_apart_where_one_dispatch_would_be_wrong() -> Result<()> {
    let gpu = gpu();
    let photo = photo(&gpu)?;
    let mut pairs = Vec::new();
    // It reads a neighbour's pixel.
    let shift = Kernel::builder().input_image("p").returns_image(Format::R32F);
    let shift = shift.wgsl("return textureLoad(p, gid.xy + 1, 0);")?;
    pairs.push(
        both!(&gpu, &photo, in 2, |r, x| r.call_image(&shift, args! { p: &step(r, x, 1.0)? })),
    );
    // It writes by itself.
    pairs.push(both!(&gpu, &photo, in 2, |r, x| {
        let mut p = step(r, x, 1.0)?;
        r.run(&STEP_IN_PLACE, args! { p: &mut p, k: 1f32 }).map(|()| p)
    }));
    // It overwrites what the other reads.
    pairs.push(both!(&gpu, &photo, in 2, |r, x| {
        let mut p = r.upload_image(Format::R32F, x.size(), &[3f32; SIZE[0] * SIZE[1]])?;
        let q = step(r, &p, 1.0)?;
        r.run(&STEP, args! { p: &q, k: 1f32, result: &mut p }).map(|()| p)
    }));
    // The bytes that it writes are read as sRGB.
    let bytes = of_pixel(Format::Rgba8).wgsl("return p;")?;
    pairs.push(both!(&gpu, &photo, in 2, |r, x| {
        let mut p = r.image(Format::Srgba8, x.size())?;
        r.run(&bytes, args! { p: x, result: &mut p })?;
        step(r, &p, 1.0)
    }));
    for (case, (eager, planned)) in pairs.iter().enumerate() {
        assert!(eager.read::<f32>()? == planned.read::<f32>()?, "{case}");
    }
    Ok(())
}

#[test]
fn saved_kernels_fuse_as_far_as_the_device_has_bindings() -> Result<()> {
    let gpu = gpu();
    let over = of_pixel(Format::Rgba32F).each_pixel("q").wgsl("return p * 0.5 + q;")?;
    // SAFETY: volten has just saved it.
    let over = unsafe { Kernel::from_bytes(&over.to_bytes()) }?;
    let layers = (0..30).map(|_| photo(&gpu)).collect::<Result<Vec<_>>>()?;
    let blend = |p: Image, q: &Image| gpu.call_image(&over, args! { p: &p, q });
    let eager = layers.iter().try_fold(photo(&gpu)?, blend)?;
    let plan = Plan::new(move |p, layers: Vec<ImageHandle>| {
        let first = p.call_image(&over, args! { p: &layers[0], q: &layers[0] })?;
        layers[1..].iter().try_fold(first, |all, q| p.call_image(&over, args! { p: &all, q }))
    });
    let mut job = plan.job(&gpu);
    let explanation = job.explain(&layers)?;
    assert!(explanation.dispatches() <= 15, "{explanation}");
    assert!(job.run(&layers)?.read::<f32>()? == eager.read::<f32>()?);
    Ok(())
}

#[test]
fn seeded_random_graphs_give_what_their_calls_do() -> Result<()> {
    fn perform<R: Recorder>(
        r: &R,
        [sum, shift]: &[Kernel; 2],
        x: &Image<R>,
        seed: u64,
    ) -> Result<Vec<Image<R>>> {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut all = (0..4).map(|k| step(r, x, k as f32)).collect::<Result<Vec<_>>>()?;
        for _ in 0..random.usize(3..25) {
            let [to, a, b] = [0; 3].map(|_| random.usize(..4));
            match (random.u32(..8), all.get_disjoint_mut([to, a])) {
                (0, Ok([to, a])) => r.run(&STEP, args! { p: &*a, k: 1f32, result: to })?,
                (1, _) => r.run(&STEP_IN_PLACE, args! { p: &mut all[to], k: 1f32 })?,
                (2, _) => all[to] = r.call_image(shift, args! { p: &all[a], q: &all[b] })?,
                _ => all[to] = r.call_image(sum, args! { p: &all[a], q: &all[b] })?,
            }
        }
        all.truncate(2);
        Ok(all)
    }

    let gpu = gpu();
    let kernels = [
        of_pixel(Format::R32F).each_pixel("q").wgsl("return p + q;")?,
        of_pixel(Format::R32F)
            .input_image("q")
            .wgsl("return p - textureLoad(q, gid.xy + 1, 0);")?,
    ];
    let (photo, mut fused) = (photo(&gpu)?, 0);
    for seed in 0..24 {
        let shared = kernels.clone();
        let mut job = Plan::new(move |p, x: ImageHandle| perform(p, &shared, &x, seed)).job(&gpu);
        let explanation = job.explain(&photo)?.to_string();
        fused += usize::from(explanation.contains("is fused with"));
        for (planned, eager) in job.run(&photo)?.iter().zip(perform(&*gpu, &kernels, &photo, seed)?)
        {
            assert!(planned.read::<f32>()? == eager.read::<f32>()?, "{seed}: {explanation}");
        }
    }
    assert!(fused >= 16, "only {fused} had a fusion to test");
    Ok(())
}
