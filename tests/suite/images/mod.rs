//! Images as memory: transfers, order, lifetimes and plans.

mod contents;
mod frames;
mod fusion;
mod mistakes;
mod plans;

use std::sync::LazyLock;

use volten::{Format, Image, Kernel, Recorder, Result, args};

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

/// Bytes with no short period, and below 64 so that they make no NaN.
pub(crate) fn noise(len: usize, seed: usize) -> Vec<u8> {
    let period: Vec<_> = (0..4099).map(|i| ((i * i + seed * 977) % 4099 % 61) as u8).collect();
    let mut bytes = period.repeat(len.div_ceil(period.len()));
    bytes.truncate(len);
    bytes
}
