//! Images of every kind: formats, dimensions, levels, transfers, order, lifetimes and plans.

mod atomics;
mod contents;
mod formats;
mod frames;
mod fusion;
mod levels;
mod mistakes;
mod plans;
mod volumes;

use std::sync::LazyLock;

use volten::{Format, Image, Kernel, KernelBuilder, Recorder, Result, args};
use volten_tests::TestGpu;

/// `p * 2 + k` in the red channel, which shows the order of its calls.
static STEP: LazyLock<Kernel> = LazyLock::new(|| {
    let builder = Kernel::builder().name("step").each_pixel("p").scalar::<f32>("k");
    builder.returns_image(Format::R32F).wgsl("return p * 2.0 + k;").unwrap()
});

/// The same in place.
static STEP_IN_PLACE: LazyLock<Kernel> = LazyLock::new(|| {
    let builder = Kernel::builder().output_image("p", Format::R32F).scalar::<f32>("k");
    builder
        .wgsl("fn main() { textureStore(p, gid.xy, textureLoad(p, gid.xy) * 2.0 + k); }")
        .unwrap()
});

fn step<R: Recorder>(r: &R, p: &Image<R>, k: f32) -> Result<Image<R>> {
    r.call_image(&STEP, args! { p: p, k: k })
}

/// A kernel from each language, all of which spirv-val accepts.
#[track_caller]
fn three(builder: &KernelBuilder, wgsl: &str, glsl: &str, rust: Result<Kernel>) -> [Kernel; 3] {
    let [wgsl, glsl] = crate::builder::both(builder, wgsl, glsl);
    [wgsl, glsl, rust.unwrap()].map(|kernel| {
        let program = volten_compiler::Program::from_bytes(&kernel.to_bytes()).unwrap();
        volten_tests::spirv_val(&program).unwrap();
        kernel
    })
}

/// Infinity, or 1 on a device whose own store makes a NaN of it in a 16-bit float, as SwiftShader's does.
fn storable_infinity(gpu: &TestGpu) -> Result<f32> {
    let builder = Kernel::builder().scalar::<f32>("x").output_image("to", Format::Rgba16F);
    let store = builder.wgsl("textureStore(to, gid.xy, vec4f(x));")?;
    let mut image = gpu.image(Format::Rgba16F, [1, 1])?;
    gpu.run(&store, args! { x: f32::INFINITY, to: &mut image }.threads(1))?;
    if image.read::<half::f16>()?[0].is_nan() {
        gpu.skip(&"infinities in images of 16-bit floats");
        return Ok(1.0);
    }
    Ok(f32::INFINITY)
}

/// Bytes with no short period, and below 64 so that they make no NaN.
pub(crate) fn noise(len: usize, seed: usize) -> Vec<u8> {
    let period: Vec<_> = (0..4099).map(|i| ((i * i + seed * 977) % 4099 % 61) as u8).collect();
    let mut bytes = period.repeat(len.div_ceil(period.len()));
    bytes.truncate(len);
    bytes
}
