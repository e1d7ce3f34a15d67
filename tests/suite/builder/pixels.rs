//! Images on the CPU, as references.

use half::f16;
use volten::{Edge, Feature, Format, Gpu, Image};
use volten_tests::TestGpu;

pub(crate) type Pixel = [f32; 4];

/// The formats that a [`Picture`] can have. `images::formats` tests them all.
pub(crate) const FORMATS: &[Format] =
    &[Format::Rgba8, Format::Srgba8, Format::R8, Format::R32F, Format::Rgba16F, Format::Rgba32F];

/// Those that kernels can store to on this device.
pub(crate) fn storable(gpu: &TestGpu) -> impl Iterator<Item = Format> {
    let is_storable =
        |f: &Format| *f != Format::R8 || gpu.supports(&[Feature::ExtendedImageFormats]);
    FORMATS.iter().copied().filter(is_storable)
}

/// An image in which all near pixels differ, and which every format holds exactly.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Picture(pub Format, pub [usize; 2]);

impl Picture {
    fn bytes(self, index: usize) -> [u8; 4] {
        [0, 1, 2, 3].map(|channel| (index * 37 + channel * 101 + 13) as u8)
    }

    fn floats(self, index: usize) -> Pixel {
        self.bytes(index).map(|byte| f32::from(byte) / 256.0)
    }

    pub(crate) fn upload(self, gpu: &Gpu) -> Image {
        fn all<T>(size: [usize; 2], pixel: impl Fn(usize) -> T) -> Vec<T> {
            (0..size[0] * size[1]).map(pixel).collect()
        }
        let Self(format, size) = self;
        match format {
            Format::R8 => gpu.upload_image(format, size, &all(size, |i| self.bytes(i)[0])),
            Format::R32F => gpu.upload_image(format, size, &all(size, |i| self.floats(i)[0])),
            Format::Rgba32F => gpu.upload_image(format, size, &all(size, |i| self.floats(i))),
            Format::Rgba16F => {
                gpu.upload_image(format, size, &all(size, |i| self.floats(i).map(f16::from_f32)))
            }
            _ => gpu.upload_image(format, size, &all(size, |i| self.bytes(i))),
        }
        .unwrap()
    }

    /// What a kernel loads: zero outside.
    pub(crate) fn at(self, x: i64, y: i64) -> Pixel {
        let Self(format, [width, height]) = self;
        if !(0..width as i64).contains(&x) || !(0..height as i64).contains(&y) {
            return [0.0; 4];
        }
        let index = y as usize * width + x as usize;
        let [r, g, b, a] = self.bytes(index).map(|byte| f32::from(byte) / 255.0);
        match format {
            Format::Rgba8 => [r, g, b, a],
            Format::Srgba8 => [to_linear(r), to_linear(g), to_linear(b), a],
            Format::R8 => [r, 0.0, 0.0, 1.0],
            Format::R32F => [self.floats(index)[0], 0.0, 0.0, 1.0],
            _ => self.floats(index),
        }
    }

    /// The pixel that a sampler finds at any place.
    pub(crate) fn beyond(self, edge: Edge, x: i64, y: i64) -> Pixel {
        let fold = |at: i64, len: usize| match (edge, len as i64) {
            (Edge::Clamp, len) => at.clamp(0, len - 1),
            (Edge::Repeat, len) => at.rem_euclid(len),
            (Edge::Mirror, len) => at.rem_euclid(2 * len).min((-1 - at).rem_euclid(2 * len)),
            _ => at,
        };
        self.at(fold(x, self.1[0]), fold(y, self.1[1]))
    }
}

fn to_linear(c: f32) -> f32 {
    if c <= 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) }
}

fn to_srgb(c: f32) -> f32 {
    if c <= 0.003_130_8 { c * 12.92 } else { 1.055 * c.powf(1.0 / 2.4) - 0.055 }
}

/// Checks that each pixel is `right` to within `slack`, and the rounding of the image's format.
#[track_caller]
pub(crate) fn assert_image(image: &Image, slack: f32, right: impl Fn(i64, i64) -> Pixel) {
    let (format, [width, height]) = (image.format(), image.size());
    let unit = |byte: u8| f32::from(byte) / 255.0;
    let (stored, rounding): (Vec<f32>, f32) = match format {
        Format::R8 => (image.read::<u8>().unwrap().into_iter().map(unit).collect(), 0.6 / 255.0),
        Format::R32F => (image.read().unwrap(), 1e-6),
        Format::Rgba32F => (image.read::<Pixel>().unwrap().concat(), 1e-6),
        Format::Rgba16F => {
            (image.read::<[f16; 4]>().unwrap().concat().into_iter().map(f32::from).collect(), 1e-3)
        }
        _ => {
            (image.read::<[u8; 4]>().unwrap().concat().into_iter().map(unit).collect(), 0.6 / 255.0)
        }
    };
    let channels = if matches!(format, Format::R8 | Format::R32F) { 1 } else { 4 };
    assert_eq!(stored.len(), width * height * channels);
    for (index, got) in stored.into_iter().enumerate() {
        let (x, y, channel) =
            (index / channels % width, index / channels / width, index % channels);
        let value = right(x as i64, y as i64)[channel];
        let [least, most] = [value - slack, value + slack].map(|value| match format {
            Format::Srgba8 if channel < 3 => to_srgb(value.clamp(0.0, 1.0)),
            Format::Rgba8 | Format::Srgba8 | Format::R8 => value.clamp(0.0, 1.0),
            _ => value,
        });
        assert!(
            (least - rounding..=most + rounding).contains(&got),
            "{format}: channel {channel} of ({x}, {y}) holds {got}, not {least} to {most}"
        );
    }
}

/// How far from the true value a device may put a pixel that it loads from a sampled image.
pub(crate) fn slack(format: Format) -> f32 {
    if format == Format::Srgba8 { 0.004 } else { 0.0 }
}
