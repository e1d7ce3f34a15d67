//! Conversion from and to the `image` crate's pictures.

use half::f16;
use image::{DynamicImage, ImageBuffer};
use volten_types::{Dimension, Format, ImageDesc, Scalar};

use super::Image;
use crate::error::{Error, Result, here};
use crate::resource::recorder::Recorder;

/// Where each channel that `format` stores lies in an RGBA pixel.
fn order(format: Format) -> &'static [usize] {
    if format.is_bgra() { &[2, 1, 0, 3] } else { &[0, 1, 2, 3][..format.channels()] }
}

/// The channels of a format of two or four, from RGBA.
fn from_rgba<T: Copy>(format: Format, rgba: &[T]) -> Vec<T> {
    rgba.chunks_exact(4).flat_map(|pixel| order(format).iter().map(|&at| pixel[at])).collect()
}

/// The reverse. Two channels become RGB, with a blue of 0.
fn to_rgb_or_rgba<T: Copy + Default>(format: Format, stored: Vec<T>) -> Vec<T> {
    match order(format) {
        [0, 1] => stored.chunks_exact(2).flat_map(|it| [it[0], it[1], T::default()]).collect(),
        [2, ..] => from_rgba(format, &stored),
        _ => stored,
    }
}

fn check_convertible(desc: ImageDesc) -> Result<()> {
    let (format, dimension) = (desc.format(), desc.dimension());
    if format.is_integer() || dimension != Dimension::D2 {
        return Err(Error::image(format!(
            "the `image` crate has no picture for a {dimension} image of {format}; upload or read its pixels"
        )));
    }
    Ok(())
}

impl<R: Recorder> Image<R> {
    /// A new image of `format` that holds `picture`. A format of one channel takes its brightness, and one of
    /// two its red and green. Stored values are scaled to the format's range, and no colour space is converted.
    ///
    /// # Errors
    ///
    /// If `format` is one of integers, a side is 0 or over the limit `max_image_size`, memory runs out or the
    /// device is lost.
    #[track_caller]
    pub fn from_dynamic(recorder: &R, format: Format, picture: &DynamicImage) -> Result<Self> {
        here(|| {
            let desc = ImageDesc::new(
                format,
                [picture.width(), picture.height()].map(|side| side as usize),
            );
            check_convertible(desc)?;
            // An `ImageBuffer` may be longer than its pixels.
            let upload =
                |bytes: &[u8]| Self::upload(recorder, desc, &bytes[..desc.bytes() as usize]);
            let floats = || match format.channels() {
                1 => picture.to_luma32f().into_raw(),
                _ => from_rgba(format, &picture.to_rgba32f()),
            };
            match (format.without_srgb(), format.stored_type(), picture) {
                (Format::Rgba8, _, DynamicImage::ImageRgba8(same)) => upload(same),
                (Format::R8, ..) => upload(&picture.to_luma8()),
                (_, Scalar::U8, _) => upload(&from_rgba(format, &picture.to_rgba8())),
                (_, Scalar::F16, _) => {
                    let halves: Vec<_> = floats().into_iter().map(f16::from_f32).collect();
                    upload(bytemuck::cast_slice(&halves))
                }
                _ => upload(bytemuck::cast_slice(&floats())),
            }
        })
    }
}

impl Image {
    /// Waits for the work queued so far, and returns the stored values of level 0.
    ///
    /// | Channels | Of bytes | Of floats |
    /// |---|---|---|
    /// | 1 | `Luma8` | Grey `Rgb32F` |
    /// | 2 | `Rgb8`, with a blue of 0 | `Rgb32F`, with a blue of 0 |
    /// | 4 | `Rgba8` | `Rgba32F` |
    ///
    /// # Errors
    ///
    /// If it is not 2D, its format is one of integers, memory runs out, the wait times out or the device is lost.
    #[track_caller]
    pub fn to_dynamic(&self) -> Result<DynamicImage> {
        here(|| {
            fn whole<P: image::Pixel>(
                image: &Image,
                values: Vec<P::Subpixel>,
            ) -> ImageBuffer<P, Vec<P::Subpixel>> {
                let [width, height] = image.size().map(|side| side as u32);
                ImageBuffer::from_raw(width, height, values)
                    .expect("there is a value for each channel")
            }
            check_convertible(self.image_desc)?;
            let format = self.format();
            let floats = match format.stored_type() {
                Scalar::F32 => self.read::<f32>()?,
                Scalar::F16 => self.read::<f16>()?.into_iter().map(f16::to_f32).collect(),
                _ => {
                    let bytes = to_rgb_or_rgba(format, self.read()?);
                    return Ok(match format.channels() {
                        1 => DynamicImage::ImageLuma8(whole(self, bytes)),
                        2 => DynamicImage::ImageRgb8(whole(self, bytes)),
                        _ => DynamicImage::ImageRgba8(whole(self, bytes)),
                    });
                }
            };
            Ok(match format.channels() {
                1 => DynamicImage::ImageRgb32F(whole(
                    self,
                    floats.into_iter().flat_map(|c| [c; 3]).collect(),
                )),
                2 => DynamicImage::ImageRgb32F(whole(self, to_rgb_or_rgba(format, floats))),
                _ => DynamicImage::ImageRgba32F(whole(self, floats)),
            })
        })
    }
}
