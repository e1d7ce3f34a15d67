//! Mip levels.

use half::f16;
use volten::algo::generate_mipmaps;
use volten::rust::{Texture, Texture3d, Thread};
use volten::{
    Dimension, Format, Image, ImageDesc, ImageHandle, Kernel, Plan, Recorder, Result, Sampler,
    Vector, args, closure,
};
use volten_tests::gpu;

use super::volumes::{halves, ramp};
use super::{STEP, STEP_IN_PLACE, noise, storable_infinity, three};

#[test]
fn each_level_is_written_read_and_copied_alone() -> Result<()> {
    let gpu = gpu();
    for (desc, last) in [
        (ImageDesc::new(Format::R8, [13, 5]).with_all_levels(), [1, 1, 1]),
        (ImageDesc::layered(Format::Rg8, [7, 9, 3]).with_levels(3), [1, 2, 3]),
        (ImageDesc::volume(Format::Rgba16I, [3, 6, 17]).with_all_levels(), [1, 1, 1]),
        // Level 1 moves in several chunks, whose rows are no multiple of level 0's.
        (ImageDesc::new(Format::Rgba32F, [1403, 801]).with_levels(2), [701, 400, 1]),
    ] {
        let mut image = Image::new(&*gpu, desc)?;
        assert_eq!(image.level(desc.levels() - 1)?.shape().dims(), last);
        let mut written = Vec::new();
        for (index, mut level) in image.levels_mut().enumerate() {
            let bytes = noise(level.shape().count() * desc.format().pixel_bytes(), index);
            match index % 3 {
                2 => level.copy_from(gpu.upload(&[&[0], &bytes[..]].concat())?.slice(1..))?,
                _ => level.write(&bytes)?,
            }
            written.push(bytes);
        }
        let copy = image.try_clone()?;
        image.fill([0.0; 4])?;
        assert!(copy.read::<u8>()? == written[0] && gpu.read(&copy)? == written[0]);
        for (index, bytes) in written.iter().enumerate() {
            let level = copy.level(index)?;
            assert!(
                level.read::<u8>()? == *bytes && level.to_buffer::<u8>()?.read()? == *bytes,
                "{level:?}"
            );
            assert!(image.level(index)?.read::<u8>()?.iter().all(|&byte| byte == 0));
        }
        // It takes the memory of the copy.
        drop((image, copy));
        let uploaded = Image::upload(&*gpu, desc, &written[0])?;
        assert!(uploaded.level(1)?.read::<u8>()?.iter().all(|&byte| byte == 0));
    }
    Ok(())
}

#[test]
fn loads_and_samples_pick_and_blend_levels() -> Result<()> {
    #[volten::kernel]
    fn look(image: &Texture3d, how: Sampler, #[each] at: [f32; 4]) -> [f32; 4] {
        let [x, y, z, level] = at;
        let loaded = image.load_level([(x * 5.0) as usize, 0, 1], level as i32 as usize);
        let sampled = image.sample_level(how, [x, y, z], level);
        [loaded[1], sampled[1], sampled[3], image.levels() as f32]
    }

    let (gpu, sizes) = (gpu(), [[5, 4, 9], [2, 2, 4], [1, 1, 2]]);
    let mut image = Image::new(&*gpu, ImageDesc::volume(Format::Rgba16F, sizes[0]).with_levels(3))?;
    let [first, second, third] = [0, 1, 2].map(|level| ramp(sizes[level], 4 * level + 1));
    for (mut level, pixels) in image.levels_mut().zip([&first, &second, &third]) {
        level.write(&halves(pixels))?;
    }
    let on_cpu = Texture3d::new(sizes[0], first).with_level(second).with_level(third);
    assert_eq!(on_cpu.sample_level(Sampler::LINEAR, [0.5; 3], 0.25)[3], 2.0);
    let builder =
        Kernel::builder().input_image("image").dimension("image", Dimension::D3).sampler("how");
    let kernels = three(
        &builder.each::<Vector<f32, 4>>("at").returns::<Vector<f32, 4>>(),
        "let loaded = textureLoad(image, vec3(i32(at.x * 5), 0, 1), i32(at.w));
        return vec4(loaded.y, textureSampleLevel(image, how, at.xyz, at.w).yw, f32(textureNumLevels(image)));",
        "vec4 loaded = texelFetch(image, ivec3(at.x * 5, 0, 1), int(at.w));
        return vec4(loaded.y, textureLod(sampler3D(image, how), at.xyz, at.w).yw, textureQueryLevels(image));",
        look::kernel(),
    );
    let levels = [-2.0f32, 0.0, 0.25, 0.75, 1.0, 1.625, 2.0, 40.0];
    let points: Vec<_> =
        (0..24).map(|i| [[0.1, 0.3, 0.9][i / 8], 0.6, 0.4, levels[i % 8]]).collect();
    let (at, mut found) = (gpu.upload(&points)?, gpu.zeros::<[f32; 4]>(points.len())?);
    for kernel in &kernels {
        for how in [Sampler::NEAREST, Sampler::LINEAR] {
            gpu.run(kernel, args! { image: &image, how: how, at: &at, result: &mut found })?;
            for (found, &at) in found.read()?.iter().zip(&points) {
                let right = look(&on_cpu, how, at);
                // Vulkan promises four bits for the blend of two levels.
                let is_near = found.iter().zip(right).all(|(a, b)| (a - b).abs() < 0.5);
                assert!(
                    is_near,
                    "{}, {how:?} at {at:?} is {found:?}, not {right:?}",
                    kernel.name()
                );
            }
        }
    }
    Ok(())
}

#[test]
fn each_thread_gets_the_size_of_its_own_level() -> Result<()> {
    let gpu = gpu();
    let image = Image::new(&*gpu, ImageDesc::layered(Format::R8, [13, 2, 5]).with_all_levels())?;
    let builder = Kernel::builder().input_image("image").dimension("image", Dimension::D2Array);
    let kernels = crate::builder::both(
        &builder.each::<i32>("level").returns::<Vector<u32, 4>>(),
        "return vec4(textureDimensions(image, level), textureNumLayers(image), 0);",
        "return uvec4(textureSize(image, level), 0);",
    );
    let levels = gpu.upload(&[2, 0, 1, 3, 4, -1])?;
    let right = [[3, 1], [13, 2], [6, 1], [1, 1], [1, 1], [1, 1]].map(|[w, h]| [w, h, 5, 0]);
    for kernel in &kernels {
        let mut sizes = gpu.zeros::<[u32; 4]>(6)?;
        gpu.run(kernel, args! { image: &image, level: &levels, result: &mut sizes })?;
        assert_eq!(sizes.read()?, right, "{}", kernel.name());
    }
    Ok(())
}

#[test]
fn one_level_is_captured_and_combined_with_a_sampler() -> Result<()> {
    let gpu = gpu();
    let mut image = Image::new(&*gpu, ImageDesc::new(Format::R32F, [4, 1]).with_all_levels())?;
    image.level_mut(1)?.write(&[3.0f32, 4.0])?;
    let level = image.level(1)?;
    let texture = level.as_texture::<Texture>();
    let loaded = gpu.map(0..3u32, closure!(|x| texture.load([x as usize, 0])[0]))?;
    assert_eq!(loaded.read()?, [3.0, 4.0, 0.0]);

    let kernel = Kernel::glsl(
        "#version 450
        layout(binding = 0) uniform sampler2D photo;
        layout(binding = 1) buffer Out { float found[]; };
        void main() { found[0] = textureLod(photo, vec2(0.9), 1).x; }",
    )?;
    let (photo, mut found) = (level.sampled(Sampler::NEAREST), gpu.zeros::<f32>(1)?);
    gpu.run(&kernel, args! { photo: photo, found: &mut found }.threads(1))?;
    assert_eq!(found.read()?, [4.0]);
    Ok(())
}

/// The mean of the part of `before` that each pixel of an image of `size` covers.
fn shrunk(before: &[f32], from: [usize; 3], size: [usize; 3]) -> Vec<f32> {
    let coordinates = |at: usize, [width, height, _]: [usize; 3]| {
        [at % width, at / width % height, at / width / height]
    };
    let share = |to: [usize; 3], own: [usize; 3], axis: usize| {
        let scale = from[axis] as f32 / size[axis] as f32;
        let (start, own) = (to[axis] as f32 * scale, own[axis] as f32);
        ((start + scale).min(own + 1.0) - start.max(own)).max(0.0) / scale
    };
    let mean = |to| {
        let weight = |own| {
            (0..3)
                .map(|axis| share(coordinates(to, size), coordinates(own, from), axis))
                .product::<f32>()
        };
        before.iter().enumerate().map(|(own, value)| weight(own) * value).sum()
    };
    (0..size.iter().product()).map(mean).collect()
}

#[test]
fn generated_levels_are_means_of_areas_eagerly_and_in_plans() -> Result<()> {
    let gpu = gpu();
    let plan = Plan::new(|r, x: ImageHandle| {
        let mut copy = x.try_clone()?;
        generate_mipmaps(r, &mut copy).map(|()| copy)
    });
    let mut job = plan.job(&gpu);
    for desc in [
        ImageDesc::new(Format::R32F, [19, 6]),
        ImageDesc::layered(Format::R32F, [3, 10, 5]),
        ImageDesc::volume(Format::R32F, [4, 3, 11]),
    ] {
        let (desc, mut size) = (desc.with_all_levels(), desc.size());
        let mut right: Vec<_> =
            noise(size.iter().product(), 2).into_iter().map(f32::from).collect();
        let mut eager = Image::upload(&*gpu, desc, &right)?;
        let planned = job.run(&eager)?;
        generate_mipmaps(&*gpu, &mut eager)?;
        for index in 0..desc.levels() {
            let (level, next) = (eager.level(index)?, eager.level(index)?.shape().dims());
            (right, size) = (shrunk(&right, size, next), next);
            let found = level.read::<f32>()?;
            assert!(
                found.iter().zip(&right).all(|(a, b)| (a - b).abs() < 1e-3),
                "{level:?}: {found:?}"
            );
            assert_eq!(planned.level(index)?.read::<f32>()?, found, "{level:?}");
        }
    }
    let desc = ImageDesc::new(Format::Srgba8, [2, 1]).with_all_levels();
    let mut image = Image::upload(&*gpu, desc, &[[0u8; 4], [255; 4]])?;
    generate_mipmaps(&*gpu, &mut image)?;
    let [grey, _, _, alpha] = image.level(1)?.read::<[u8; 4]>()?[0];
    assert!((187..=188).contains(&grey) && (127..=128).contains(&alpha), "{grey}, {alpha}");
    Ok(())
}

#[test]
fn an_even_colour_is_the_same_in_every_level() -> Result<()> {
    let gpu = gpu();
    let colour = [0.75, -3.0, storable_infinity(&gpu)?, 1.0];
    let desc = |format| ImageDesc::volume(format, [63, 47, 7]).with_all_levels();
    let mut halves =
        Image::upload(&*gpu, desc(Format::Rgba16F), &vec![colour.map(f16::from_f32); 63 * 47 * 7])?;
    let mut floats = Image::upload(&*gpu, desc(Format::Rgba32F), &vec![colour; 63 * 47 * 7])?;
    generate_mipmaps(&*gpu, &mut halves)?;
    generate_mipmaps(&*gpu, &mut floats)?;
    for level in 1..floats.desc().levels() {
        let mut found = floats.level(level)?.read::<[f32; 4]>()?;
        found.extend(halves.level(level)?.read::<[f16; 4]>()?.iter().map(|it| it.map(f32::from)));
        assert_eq!(found.iter().find(|&&it| it != colour), None, "level {level}");
    }
    Ok(())
}

#[test]
fn a_kernel_writes_one_level_and_the_others_are_kept() -> Result<()> {
    #[volten::kernel]
    fn corners(_thread: Thread, image: &Texture) -> [f32; 3] {
        [0, 1, 2].map(|level| image.load_level([0, 0], level)[0])
    }

    fn steps<R: Recorder>(r: &R, seed: &Image<R>) -> Result<volten::Buffer<[f32; 3], R>> {
        let mut image = Image::new(r, ImageDesc::new(Format::R32F, [4, 4]).with_levels(3))?;
        image.fill([1.0; 4])?;
        // This overwrites level 0 alone, so the fill must stay.
        r.run(&STEP, args! { p: seed, k: 1f32, result: &mut image })?;
        r.run(&STEP_IN_PLACE, args! { p: image.level_mut(2)?, k: 5f32 })?;
        let doubled = r.call_image(&STEP, args! { p: image.level(2)?, k: 0f32 })?;
        image.level_mut(2)?.copy_from(&doubled.to_buffer::<f32>()?)?;
        image.level_mut(1)?.write(&[3f32; 4])?;
        r.run(&STEP_IN_PLACE, args! { p: &mut image, k: 0f32 })?;
        corners::call(r, 1, &image)
    }

    let gpu = gpu();
    let seed = gpu.upload_image(Format::R32F, [4, 4], &[10f32; 16])?;
    let mut job = Plan::new(|r, seed: ImageHandle| steps(r, &seed)).job(&gpu);
    for found in [steps(&*gpu, &seed)?, job.run(&seed)?, job.run(&seed)?] {
        assert_eq!(found.read()?, [[42.0, 3.0, 14.0]]);
    }
    Ok(())
}
