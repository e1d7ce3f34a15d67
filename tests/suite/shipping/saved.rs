//! A saved kernel of any form runs wherever and whenever it is loaded.

use std::fs;

use volten::{Dimension, Format, Gpu, Image, ImageDesc, Kernel, Sampler, SavedKernel, args};
use volten_tests::gpu;

use super::Shared;
use crate::shaders::leave_the_users_cache_alone;

/// Saved in format 1, from the sources in [`compile_all`]. They must never be made again.
pub(super) const VERSION_1: [&[u8]; 3] = [
    include_bytes!("../../fixtures/saved/complete.v1.volten"),
    include_bytes!("../../fixtures/saved/short.v1.volten"),
    include_bytes!("../../fixtures/saved/value.v1.volten"),
];

fn load(bytes: &[u8]) -> Kernel {
    // SAFETY: every caller passes what `to_bytes` wrote.
    unsafe { Kernel::from_bytes(bytes) }.unwrap()
}

/// A complete shader, a short kernel with two outputs, and a value kernel.
fn compile_all() -> [Kernel; 3] {
    leave_the_users_cache_alone();
    let complete = volten::Shader::glsl(
        "layout(local_size_x = 4) in;
        struct Line { vec2 slope; float height; };
        layout(set = 1, binding = 2) uniform View { Line line; };
        layout(binding = 0) buffer Data { float data[]; };
        layout(push_constant) uniform Push { uint n; };
        shared float tile[4];
        void main() {
            uint i = gl_GlobalInvocationID.x, l = gl_LocalInvocationIndex;
            if (i < n) tile[l] = data[i];
            barrier();
            if (i < n) data[i] = tile[l ^ 1] * line.slope.y + line.height;
        }",
    );
    let short = Kernel::builder()
        .name("short")
        .input::<u32>("numbers")
        .scalar::<u32>("divisor")
        .output::<u32>("quotients")
        .output::<u32>("remainders")
        .threads("numbers")
        .wgsl(
            "fn main(gid: vec3u) {
                quotients[gid.x] = numbers[gid.x] / divisor;
                remainders[gid.x] = numbers[gid.x] % divisor;
            }",
        );
    let value = Kernel::builder()
        .name("value")
        .each::<i32>("x")
        .scalar::<i32>("k")
        .returns::<i32>()
        .wgsl("return x * k + i32(gid.x);");
    [complete.name("complete").compile(), short, value].map(Result::unwrap)
}

fn run_all(gpu: &Gpu, kernels: &[Kernel; 3]) {
    assert_eq!(kernels.each_ref().map(Kernel::name), ["complete", "short", "value"]);
    let [complete, short, value] = kernels;

    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C)]
    struct Line([f32; 2], f32);
    let mut data = gpu.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0]).unwrap();
    gpu.run(complete, args! { data: &mut data, line: Line([0.0, 10.0], 0.5), n: 5u32 }).unwrap();
    // The last reads shared memory that nothing wrote, so the hardening was saved too.
    assert_eq!(data.read().unwrap(), [20.5, 10.5, 40.5, 30.5, 0.5]);

    let numbers = gpu.upload(&[7u32, 20, 33]).unwrap();
    let [mut q, mut r] = [(); 2].map(|()| gpu.upload(&[9u32; 4]).unwrap());
    let args = args! { numbers: &numbers, divisor: 6u32, quotients: &mut q, remainders: &mut r };
    gpu.run(short, args).unwrap();
    assert_eq!([q.read().unwrap(), r.read().unwrap()], [[1, 3, 5, 9], [1, 2, 3, 9]]);

    // The long one takes the path on which a thread handles several elements.
    for len in [3, (1 << 20) + 3] {
        let x = gpu.upload(&(0..len).collect::<Vec<i32>>()).unwrap();
        let result = gpu.call::<i32>(value, args! { x: &x, k: -3 }).unwrap();
        assert!(result.read().unwrap().into_iter().eq((0..len).map(|i| i * -2)));
    }
}

#[test]
fn kernels_saved_in_format_1_still_run() {
    run_all(&gpu(), &VERSION_1.map(load));
}

#[test]
fn a_kernel_with_images_is_saved_whole() {
    let gpu = gpu();
    let compiled = Kernel::builder()
        .name("images")
        .each_pixel("base")
        .input_image("tint")
        .sampler("how")
        .output_image("alphas", Format::R32F)
        .threads("base")
        .returns_image(Format::Srgba8)
        .wgsl(
            "textureStore(alphas, gid.xy, base.aaaa);
            textureStore(alphas, gid.xy + 100000, vec4f());
            return base * textureSampleLevel(tint, how, vec2f(0.5), 0.0);",
        );
    let bytes = compiled.unwrap().to_bytes();
    for saved in [&bytes[..], include_bytes!("../../fixtures/saved/images.v1.volten")] {
        let kernel = load(saved);
        assert_eq!(kernel.to_bytes(), saved);
        let base = gpu
            .upload_image(Format::Rgba8, [2, 1], &[[255u8, 255, 0, 255], [0, 255, 255, 0]])
            .unwrap();
        let tint = gpu.upload_image(Format::Rgba32F, [1, 1], &[[0.2f32, 1.0, 0.6, 0.2]]).unwrap();
        let mut alphas = gpu.image(Format::R32F, [2, 1]).unwrap();
        let args = args! { base: &base, tint: &tint, how: Sampler::NEAREST, alphas: &mut alphas };
        let result = gpu.call_image(&kernel, args).unwrap();
        assert_eq!(result.read::<[u8; 4]>().unwrap(), [[124, 255, 0, 51], [0, 255, 203, 0]]);
        assert_eq!(alphas.read::<f32>().unwrap(), [1.0, 0.0]);
    }
}

#[test]
fn a_kernel_with_volumes_and_integers_is_saved_in_format_2() -> volten::Result<()> {
    let compiled = Kernel::builder()
        .name("volumes")
        .each_pixel("label")
        .channel_type::<u32>("label")
        .dimension("label", Dimension::D3)
        .input_image("tints")
        .dimension("tints", Dimension::D2Array)
        .output_image("counts", Format::R32I)
        .returns_image(Format::Rgba8I)
        .dimension("result", Dimension::D3)
        .wgsl(
            "textureAtomicAdd(counts, vec2(label.r, 0), 1);
            return vec4i(textureLoad(tints, vec2(0), label.r, 1));",
        )?;
    let gpu = gpu();
    let label = Image::upload(&*gpu, ImageDesc::volume(Format::R8U, [1, 1, 4]), &[1u8, 0, 9, 1])?;
    let mut tints = Image::new(&*gpu, ImageDesc::layered(Format::Rg32F, [2, 2, 2]).with_levels(2))?;
    tints.level_mut(1)?.write(&[[3f32, -4.0], [500.0, 6.0]])?;
    for saved in
        [&compiled.to_bytes()[..], include_bytes!("../../fixtures/saved/volumes.v2.volten")]
    {
        let (kernel, mut counts) = (load(saved), gpu.image(Format::R32I, [2, 1])?);
        assert_eq!((saved[8], &kernel.to_bytes()[..]), (2, saved));
        let result =
            gpu.call_image(&kernel, args! { label: &label, tints: &tints, counts: &mut counts })?;
        assert_eq!(
            result.read::<[i8; 4]>()?,
            [[127, 6, 0, 1], [3, -4, 0, 1], [0; 4], [127, 6, 0, 1]]
        );
        assert_eq!(counts.read::<i32>()?, [1, 2]);
    }
    Ok(())
}

#[test]
fn a_new_process_runs_what_another_saved() {
    let shared = Shared::new();
    let path = |name: &str| shared.path.join(name);
    shared.process("off", || {
        for kernel in compile_all() {
            fs::write(path(kernel.name()), kernel.to_bytes()).unwrap();
        }
    });
    shared.process("off", || {
        let saved = ["complete", "short", "value"].map(|name| fs::read(path(name)).unwrap());
        let kernels = saved.each_ref().map(|bytes| load(bytes));
        run_all(&gpu(), &kernels);
        assert!(kernels.map(|kernel| kernel.to_bytes()) == saved, "saving again changed them");
        assert!(compile_all().map(|kernel| kernel.to_bytes()) == saved, "compiling is not stable");
    });
}

#[test]
fn bytes_load_at_any_alignment_and_on_any_thread() {
    let shifted = VERSION_1.map(|bytes| [&[0], bytes].concat());
    let kernels = std::thread::spawn(move || shifted.map(|bytes| load(&bytes[1..])));
    assert_eq!(kernels.join().unwrap().map(|kernel| kernel.to_bytes()), VERSION_1);
}

#[test]
fn serde_carries_the_bytes() {
    let json = serde_json::to_string(&compile_all().each_ref().map(SavedKernel::new)).unwrap();
    let saved: [SavedKernel; 3] = serde_json::from_str(&json).unwrap();
    // SAFETY: this test saved them.
    run_all(&gpu(), &saved.map(|saved| unsafe { saved.load() }.unwrap()));

    let junk: SavedKernel = serde_json::from_str("[1, 2, 3]").unwrap();
    assert_eq!(junk.as_bytes(), [1, 2, 3]);
    // SAFETY: no kernel comes of them.
    assert!(matches!(unsafe { junk.load() }, Err(volten::Error::Damaged { .. })));
}
