//! Layered and 3D images.

use volten::debug::StrayIndex;
use volten::rust::{Texture3d, TextureArray, Thread};
use volten::{
    Dimension, Edge, Error, Fallback, Format, Image, ImageDesc, ImageHandle, Kernel, Plan,
    Recorder, Result, Sampler, Vector, args, closure,
};
use volten_tests::{gpu, gpu_with};

use super::{noise, three};

const SIZE: [usize; 3] = [5, 3, 4];

pub(super) fn ramp(size: [usize; 3], seed: usize) -> Vec<[f32; 4]> {
    let pixel = |at: usize| [at % 16, (at * at + seed) % 13, at / 7 % 16, seed].map(|it| it as f32);
    (0..size.iter().product()).map(pixel).collect()
}

pub(super) fn halves(pixels: &[[f32; 4]]) -> Vec<[half::f16; 4]> {
    pixels.iter().map(|it| it.map(half::f16::from_f32)).collect()
}

#[test]
fn slices_and_layers_round_trip_by_every_path() -> Result<()> {
    for gpu in [gpu(), gpu_with(|builder| builder.fallback(Fallback::Staging))] {
        // The large ones move in chunks that end in the middle of a slice.
        for desc in [
            ImageDesc::volume(Format::Rg8U, [3, 1, 5]),
            ImageDesc::layered(Format::Rgba32F, [1, 3, 1]),
            ImageDesc::volume(Format::R8, [251, 241, 201]),
            ImageDesc::layered(Format::R32U, [701, 599, 7]),
        ] {
            let [width, height, depth] = desc.size();
            let row = width * desc.format().pixel_bytes();
            let bytes = noise(row * height * depth, 1);
            let image = Image::upload(&*gpu, desc, &bytes)?;
            let buffer = image.try_clone()?.to_buffer::<u8>()?;
            assert_eq!(buffer.shape().dims(), [row, height, depth]);
            let (mut host, mut other) =
                (gpu.host_buffer::<u8>(bytes.len())?, Image::new(&*gpu, desc)?);
            other.copy_from(&buffer)?;
            other.read_to_host(&mut host)?;
            other.fill([0.0; 4])?;
            other.write_from_host(&host)?;
            assert!(buffer.read()? == bytes && other.read::<u8>()? == bytes, "{image:?}");
        }
    }
    Ok(())
}

macro_rules! shifts {
    ($($name:ident: $texture:ident;)*) => {$(
        #[volten::kernel]
        fn $name(thread: Thread, from: &$texture, #[format(Rgba32F)] to: &mut $texture) {
            let [x, y, z] = thread.id();
            let mut pixel = from.load([x.wrapping_sub(1), y, z.wrapping_sub(1)]);
            pixel[1] += to.load([x, y + 1, z])[0] + from.size()[2] as f32;
            to.store([x, y + 1, z], pixel);
        }
    )*};
}

shifts! {
    shift_volume: Texture3d;
    shift_layers: TextureArray;
}

#[test]
fn loads_and_stores_agree_with_the_cpu_inside_and_outside() -> Result<()> {
    let (gpu, threads) = (gpu(), [7, 4, 6]);
    let (from, mut right) =
        (Texture3d::new(SIZE, ramp(SIZE, 1)), Texture3d::new(SIZE, ramp(SIZE, 2)));
    Thread::all(threads).for_each(|thread| shift_volume(thread, &from, &mut right));
    let wgsl = "let at = gid + vec3(0, 1, 0);
        let before = gid - vec3(1, 0, 1);
        let more = textureLoad(to, AT).x + f32(source_shape.z);
        textureStore(to, AT, textureLoad(source, BEFORE, 0) + vec4(0, more, 0, 0));";
    let glsl = "ivec3 at = ivec3(gid) + ivec3(0, 1, 0);
        float more = imageLoad(to, at).x + source_shape.z;
        vec4 pixel = texelFetchOffset(source, ivec3(gid) - ivec3(0, 0, 1), 0, OFFSET);
        imageStore(to, at, pixel + vec4(0, more, 0, 0));";
    for (desc, [at, before, offset], rust) in [
        (
            ImageDesc::volume(Format::Rgba32F, SIZE),
            ["at", "before", "ivec3(-1, 0, 0)"],
            shift_volume::kernel(),
        ),
        (
            ImageDesc::layered(Format::Rgba32F, SIZE),
            ["at.xy, at.z", "before.xy, before.z", "ivec2(-1, 0)"],
            shift_layers::kernel(),
        ),
    ] {
        let builder = Kernel::builder().input_image("source").output_image("to", Format::Rgba32F);
        let builder =
            builder.dimension("source", desc.dimension()).dimension("to", desc.dimension());
        let (wgsl, glsl) =
            (wgsl.replace("AT", at).replace("BEFORE", before), glsl.replace("OFFSET", offset));
        for (kernel, name) in
            three(&builder, &wgsl, &glsl, rust).iter().zip(["source", "source", "from"])
        {
            let [from, mut to] =
                [1, 2].map(|seed| Image::upload(&*gpu, desc, &ramp(SIZE, seed)).unwrap());
            gpu.run(kernel, args! { to: &mut to }.set(name, &from).threads(threads))?;
            assert_eq!(to.read::<[f32; 4]>()?, right.pixels(), "{} on {to:?}", kernel.name());
        }
    }
    Ok(())
}

#[test]
fn a_volume_is_sampled_trilinearly_and_layers_one_at_a_time() -> Result<()> {
    #[volten::kernel]
    fn in_volume(image: &Texture3d, how: Sampler, #[each] at: [f32; 4]) -> [f32; 4] {
        image.sample(how, [at[0], at[1], at[2]])
    }

    #[volten::kernel]
    fn in_layers(image: &TextureArray, how: Sampler, #[each] at: [f32; 4]) -> [f32; 4] {
        image.sample(how, [at[0], at[1], at[2] * 4.0])
    }

    let (gpu, pixels) = (gpu(), ramp(SIZE, 3));
    let (volume, layers) =
        (Texture3d::new(SIZE, pixels.clone()), TextureArray::new(SIZE, pixels.clone()));
    // The centre of eight pixels, worked out by hand.
    let corners = [0, 1, 5, 6, 15, 16, 20, 21].map(|at| pixels[at][1]);
    let centre = volume.sample(Sampler::LINEAR, [0.2, 1.0 / 3.0, 0.25])[1];
    assert!((centre - corners.iter().sum::<f32>() / 8.0).abs() < 1e-4);

    let steps = [-1.3f32, -0.1, 0.05, 0.3, 0.55, 0.95, 1.22];
    let points: Vec<_> =
        (0..343).map(|i| [steps[i % 7], steps[i / 7 % 7], steps[i / 49], 0.0]).collect();
    let (at, mut found) = (gpu.upload(&points)?, gpu.zeros::<[f32; 4]>(points.len())?);
    let builder =
        Kernel::builder().input_image("image").sampler("how").each::<Vector<f32, 4>>("at");
    let builder =
        |dimension| builder.clone().dimension("image", dimension).returns::<Vector<f32, 4>>();
    let volumes = three(
        &builder(Dimension::D3),
        "return textureSampleLevel(image, how, at.xyz, 0.0);",
        "return texture(sampler3D(image, how), at.xyz);",
        in_volume::kernel(),
    );
    let arrays = three(
        &builder(Dimension::D2Array),
        "return textureSampleLevel(image, how, at.xy, i32(round(at.z * 4.0)), 0.0);",
        "return texture(sampler2DArray(image, how), at.xyz * vec3(1, 1, 4));",
        in_layers::kernel(),
    );
    for (desc, kernels) in [
        (ImageDesc::volume(Format::Rgba16F, SIZE), volumes),
        (ImageDesc::layered(Format::Rgba16F, SIZE), arrays),
    ] {
        let image = Image::upload(&*gpu, desc, &halves(&pixels))?;
        let edges = [Edge::Clamp, Edge::Repeat, Edge::Mirror, Edge::Zero]
            .map(|it| Sampler::LINEAR.edge(it));
        for (how, kernel) in
            edges.into_iter().chain([Sampler::NEAREST; 2]).zip(kernels.iter().cycle())
        {
            gpu.run(kernel, args! { image: &image, how: how, at: &at, result: &mut found })?;
            for (found, &at) in found.read()?.iter().zip(&points) {
                let right = match desc.dimension() {
                    Dimension::D3 => in_volume(&volume, how, at),
                    _ => in_layers(&layers, how, at),
                };
                let is_near = found.iter().zip(right).all(|(a, b)| (a - b).abs() < 0.2);
                assert!(is_near, "{image:?}, {how:?} at {at:?} is {found:?}, not {right:?}");
            }
        }
    }
    Ok(())
}

#[volten::kernel(format = R32U, dimension = D2Array)]
fn number(thread: Thread) -> [u32; 4] {
    [thread.index() as u32; 4]
}

#[volten::kernel(format = R32U, dimension = D2Array)]
fn add(#[each_pixel] a: [u32; 4], #[each_pixel] b: [u32; 4]) -> [u32; 4] {
    [a[0] + 100 * b[0]; 4]
}

#[test]
fn kernels_return_layers_that_plans_fuse_and_closures_capture() -> Result<()> {
    let gpu = gpu();
    let plan = Plan::new(|r, x: ImageHandle| {
        let sum = add::call(r, &x, &number::call(r, x.desc().size())?)?;
        let image = sum.as_texture::<TextureArray<[u32; 4]>>();
        r.map(0..5u32, closure!(|layer| image.load([1, 0, layer as usize])[0]))
    });
    let (x, mut job) = (number::call(&*gpu, SIZE)?, plan.job(&gpu));
    assert_eq!(x.desc(), ImageDesc::layered(Format::R32U, SIZE));
    assert!(x.read::<u32>()?.into_iter().eq(0..60));
    assert_eq!(job.explain(&x)?.dispatches(), 2);
    assert_eq!(job.run(&x)?.read()?, [101, 1616, 3131, 4646, 0]);
    Ok(())
}

#[test]
fn checked_mode_names_all_three_coordinates() -> Result<()> {
    let gpu = gpu_with(|builder| builder.checked(true));
    let desc = ImageDesc::volume(Format::R32F, SIZE);
    let builder = Kernel::builder().output_image("to", Format::R32F).dimension("to", Dimension::D3);
    let kernel = builder.glsl("imageStore(to, ivec3(1, 2, -3), vec4(1));")?;
    gpu.run(&kernel, args! { to: &mut Image::new(&*gpu, desc)? }.threads(1))?;
    let Err(Error::OutOfRange(access)) = gpu.wait() else { panic!("the store was not reported") };
    assert!(
        matches!(access.index, StrayIndex::Voxel { at: [1, 2, -3], size: [5, 3, 4], .. }),
        "{access}"
    );
    assert!(access.writes && access.binding.as_deref() == Some("to"), "{access}");
    Ok(())
}
