//! Conversion from and to the `image` crate's pictures.

use half::f16;
use image::{DynamicImage, ImageBuffer};
use volten_types::Format;

use super::Image;
use crate::error::{Result, here};
use crate::resource::recorder::Recorder;

impl<R: Recorder> Image<R> {
    /// A new image of `format` that holds `picture`. A format of one channel takes its brightness.
    /// Stored values are scaled to the format's range, and no colour space is converted.
    ///
    /// # Errors
    ///
    /// If a side is 0 or over the limit `max_image_size`, memory runs out or the device is lost.
    #[track_caller]
    pub fn from_dynamic(recorder: &R, format: Format, picture: &DynamicImage) -> Result<Self> {
        here(|| {
            let size = [picture.width(), picture.height()].map(|side| side as usize);
            let upload = |bytes: &[u8]| {
                // An `ImageBuffer` may be longer than its pixels.
                Self::upload(
                    recorder,
                    format,
                    size,
                    &bytes[..size[0] * size[1] * format.pixel_bytes()],
                )
            };
            match (format, picture) {
                (Format::Rgba8 | Format::Srgba8, DynamicImage::ImageRgba8(same)) => upload(same),
                (Format::R8, _) => upload(&picture.to_luma8()),
                (Format::R32F, _) => upload(bytemuck::cast_slice(&picture.to_luma32f())),
                (Format::Rgba32F, _) => upload(bytemuck::cast_slice(&picture.to_rgba32f())),
                (Format::Rgba16F, _) => {
                    let halves: Vec<_> =
                        picture.to_rgba32f().iter().map(|&c| f16::from_f32(c)).collect();
                    upload(bytemuck::cast_slice(&halves))
                }
                _ => upload(&picture.to_rgba8()),
            }
        })
    }
}

impl Image {
    /// Waits for the work queued so far, and returns the stored values: `Luma8` for `R8`, `Rgba8` for
    /// the other formats of bytes, grey `Rgb32F` for `R32F`, and otherwise `Rgba32F`.
    ///
    /// # Errors
    ///
    /// If memory runs out, the wait times out or the device is lost.
    #[track_caller]
    pub fn to_dynamic(&self) -> Result<DynamicImage> {
        here(|| {
            fn whole<P: image::Pixel>(
                image: &Image,
                values: Vec<P::Subpixel>,
            ) -> ImageBuffer<P, Vec<P::Subpixel>> {
                let [width, height] = image.image_desc.size;
                ImageBuffer::from_raw(width, height, values)
                    .expect("there is a value for each channel")
            }
            Ok(match self.format() {
                Format::R8 => DynamicImage::ImageLuma8(whole(self, self.read()?)),
                Format::R32F => {
                    let grey = self.read::<f32>()?.into_iter().flat_map(|c| [c; 3]);
                    DynamicImage::ImageRgb32F(whole(self, grey.collect()))
                }
                Format::Rgba32F => DynamicImage::ImageRgba32F(whole(self, self.read()?)),
                Format::Rgba16F => {
                    let floats = self.read::<f16>()?.into_iter().map(f16::to_f32);
                    DynamicImage::ImageRgba32F(whole(self, floats.collect()))
                }
                _ => DynamicImage::ImageRgba8(whole(self, self.read()?)),
            })
        })
    }
}
