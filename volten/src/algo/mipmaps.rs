//! Computes each mip level of an image from the one before.

use crate::algo_support::here;
use crate::rust::{Texture, Texture3d, TextureArray, Thread};
use crate::{ArgumentProblem, Dimension, Error, Format, Image, ImageUse, Recorder, Result};

/// Fills every mip level of `image` but the first. A pixel is the mean of the area or the volume that it
/// covers in the level before, so odd sizes lose no row. An sRGB image is averaged in linear light, and
/// colours are not weighted by alpha.
///
/// ```
/// use volten::{Format, Image, ImageDesc};
///
/// let gpu = volten::Gpu::new()?;
/// let desc = ImageDesc::new(Format::R32F, [2, 2]).with_all_levels();
/// let mut image = Image::upload(&gpu, desc, &[1.0f32, 2.0, 3.0, 6.0])?;
/// volten::algo::generate_mipmaps(&gpu, &mut image)?;
/// assert_eq!(image.level(1)?.read::<f32>()?, [3.0]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If its format is one of integers or lacks [`ImageUse::Storage`], it belongs to another `Gpu`, memory runs
/// out or the device is lost.
#[track_caller]
pub fn generate_mipmaps<R: Recorder>(r: &R, image: &mut Image<R>) -> Result<()> {
    here(|| {
        let (format, dimension) = (image.format(), image.desc().dimension());
        let refuse = |reason| {
            Err(Error::argument("generate_mipmaps", "image", ArgumentProblem::Type, reason))
        };
        if format.is_integer() {
            return refuse(format!(
                "the pixels of {format} are integers, which have no mean; write each level with a kernel"
            ));
        }
        if !r.device().supports(format, ImageUse::Storage) {
            return refuse(format!(
                "{} lacks `ImageUse::Storage` for {format}; use another format",
                r.device().name
            ));
        }
        let mut levels = image.levels_mut();
        let Some(mut from) = levels.next() else { return Ok(()) };
        for mut to in levels {
            let threads = to.shape();
            match dimension {
                Dimension::D3 => halve_volume::run(r, threads, format, &from, &mut to),
                Dimension::D2Array => halve_layers::run(r, threads, format, &from, &mut to),
                _ => halve_image::run(r, threads, format, &from, &mut to),
            }?;
            from = to;
        }
        Ok(())
    })
}

#[crate::kernel(format = format, workgroup_size = [16, 8, 1])]
fn halve_image(thread: Thread, #[constant] format: Format, from: &Texture) -> [f32; 4] {
    let ([width, height], _) = (from.size(), format);
    mean(thread, [width, height, 1], |[x, y, _]| from.load([x, y]))
}

#[crate::kernel(format = format, dimension = D2Array, workgroup_size = [16, 8, 1])]
fn halve_layers(thread: Thread, #[constant] format: Format, from: &TextureArray) -> [f32; 4] {
    let _ = format;
    mean(thread, from.size(), |at| from.load(at))
}

#[crate::kernel(format = format, dimension = D3, workgroup_size = [16, 8, 1])]
fn halve_volume(thread: Thread, #[constant] format: Format, from: &Texture3d) -> [f32; 4] {
    let _ = format;
    mean(thread, from.size(), |at| from.load(at))
}

/// The mean of what this thread's pixel covers in a level of `size`.
#[crate::function]
fn mean(thread: Thread, size: [usize; 3], load: impl Fn([usize; 3]) -> [f32; 4]) -> [f32; 4] {
    let [(left, across), (top, down), (front, deep)] =
        [0, 1, 2].map(|axis| footprint(thread.id()[axis], thread.count()[axis], size[axis]));
    let (mut sum, mut least, mut most) = ([0.0; 4], [f32::INFINITY; 4], [f32::NEG_INFINITY; 4]);
    for (z, deep) in deep.into_iter().enumerate() {
        for (y, down) in down.into_iter().enumerate() {
            for (x, across) in across.into_iter().enumerate() {
                let weight = across * down * deep;
                if weight > 0.0 {
                    let pixel = load([left + x, top + y, front + z]);
                    sum = [0, 1, 2, 3].map(|channel| sum[channel] + weight * pixel[channel]);
                    least = [0, 1, 2, 3].map(|channel| least[channel].min(pixel[channel]));
                    most = [0, 1, 2, 3].map(|channel| most[channel].max(pixel[channel]));
                }
            }
        }
    }
    // The rounded weights may not add up to 1, and a store may round down, so an even area would darken.
    [0, 1, 2, 3].map(|channel| match sum[channel] {
        sum if sum < least[channel] => least[channel],
        sum if sum > most[channel] => most[channel],
        sum => sum,
    })
}

/// The first of `before` pixels that the one `at` of `len` covers, and its share of three from there on.
#[crate::function]
fn footprint(at: usize, len: usize, before: usize) -> (usize, [f32; 3]) {
    if before == len {
        (at, [1.0, 0.0, 0.0])
    } else if before == 2 * len {
        (2 * at, [0.5, 0.5, 0.0])
    } else {
        (2 * at, [len - at, len, at + 1].map(|share| share as f32 / before as f32))
    }
}
