//! Makes a window's pixels from an image.

use volten_sys::Packing;

use super::Encoding;
use crate::error::Result;
use crate::resource::buffer::Buffer;
use crate::resource::gpu::Gpu;
use crate::resource::image::Image;
use crate::rust::{Texture, Thread};

/// A word for each pixel of a window of `size`.
pub(super) fn paint(
    gpu: &Gpu,
    image: &Image,
    encoding: Encoding,
    (size, packing): ([u32; 2], Packing),
) -> Result<Buffer<u32>> {
    let (size, own) = (size.map(|it| it as usize), image.size());
    let zoom = (size[0] as f64 / own[0] as f64).min(size[1] as f64 / own[1] as f64);
    let shown = own.map(|it| ((it as f64 * zoom).round() as usize).max(1));
    let corner = [0, 1].map(|axis| ((size[axis] - shown[axis]) / 2) as u32);
    let step = [0, 1].map(|axis| own[axis] as f32 / shown[axis] as f32);
    let is_grey = image.format().channels() == 1;
    let is_linear = encoding == Encoding::Linear || image.format().is_srgb();
    let area = (corner, shown.map(|it| it as u32), step);
    present::call(gpu, size, image, area, is_grey, is_linear, packing.bits, packing.is_blue_first)
}

/// `area` is where the image starts, its size there, and how many of its pixels one of the window's spans.
#[volten_macros::kernel(workgroup_size = [16, 8, 1])]
fn present(
    thread: Thread,
    image: &Texture,
    area: ([u32; 2], [u32; 2], [f32; 2]),
    is_grey: bool,
    is_linear: bool,
    bits: u32,
    is_blue_first: bool,
) -> u32 {
    let (corner, shown, step) = area;
    let (at, opaque) = (
        [0, 1].map(|axis| (thread.id()[axis] as u32).wrapping_sub(corner[axis])),
        u32::MAX << (3 * bits),
    );
    if at[0] >= shown[0] || at[1] >= shown[1] {
        return opaque;
    }
    // Not every format can be filtered by a sampler. This also clamps first, which takes out NaNs.
    let [(left, right, across), (top, bottom, down)] = [0, 1].map(|axis| {
        let centre = ((at[axis] as f32 + 0.5) * step[axis] - 0.5).max(0.0);
        let last = image.size()[axis] - 1;
        ((centre as usize).min(last), (centre as usize + 1).min(last), centre.fract())
    });
    let load =
        |x: usize, y: usize| image.load([x, y]).map(|it| if it > 0.0 { it.min(1.0) } else { 0.0 });
    let [a, b, c, d] = [load(left, top), load(right, top), load(left, bottom), load(right, bottom)];
    let mix = |from: f32, to: f32, share: f32| from + (to - from) * share;
    let [red, green, blue] = [0, 1, 2].map(|it| {
        let value = mix(mix(a[it], b[it], across), mix(c[it], d[it], across), down);
        (if is_linear { encode(value) } else { value } * ((1u32 << bits) - 1) as f32).round() as u32
    });
    let [green, blue] = if is_grey { [red; 2] } else { [green, blue] };
    let [low, high] = if is_blue_first { [blue, red] } else { [red, blue] };
    opaque | high << (2 * bits) | green << bits | low
}

#[volten_macros::function]
fn encode(light: f32) -> f32 {
    if light <= 0.003_130_8 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }
}
