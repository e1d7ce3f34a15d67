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

/// Bytes with no short period, and below 64 so that they make no NaN.
pub(crate) fn noise(len: usize, seed: usize) -> Vec<u8> {
    let period: Vec<_> = (0..4099).map(|i| ((i * i + seed * 977) % 4099 % 61) as u8).collect();
    let mut bytes = period.repeat(len.div_ceil(period.len()));
    bytes.truncate(len);
    bytes
}
