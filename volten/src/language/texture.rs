//! An image inside a kernel.

use volten_macros::twin;

use crate::device::{Edge, Sampler};

/// An image inside a kernel, whose pixels are four floats whatever their format. A kernel reads one
/// as `&Texture`, and writes one as `#[format(..)] x: &mut Texture`.
#[derive(Clone, Debug, PartialEq)]
pub struct Texture {
    size: [usize; 2],
    pixels: Vec<[f32; 4]>,
}

impl Texture {
    /// One for the CPU, row by row. It rounds nothing, as `Format::Rgba32F` does not.
    ///
    /// # Panics
    ///
    /// Unless there are as many `pixels` as `size` says, and at least one.
    #[track_caller]
    pub fn new(size: [usize; 2], pixels: Vec<[f32; 4]>) -> Self {
        let is_right = size[0].checked_mul(size[1]) == Some(pixels.len()) && !pixels.is_empty();
        assert!(is_right, "{} pixels do not make an image of {size:?}", pixels.len());
        Self { size, pixels }
    }

    /// Its pixels, row by row. It is for the CPU alone.
    pub fn pixels(&self) -> &[[f32; 4]] {
        &self.pixels
    }

    /// Its width and height.
    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    fn offset(&self, [x, y]: [usize; 2]) -> Option<usize> {
        (x < self.size[0] && y < self.size[1]).then(|| x + self.size[0] * y)
    }

    /// The pixel at `[x, y]`. Outside the image it is zero.
    pub fn load(&self, at: [usize; 2]) -> [f32; 4] {
        self.offset(at).map_or([0.0; 4], |offset| self.pixels[offset])
    }

    /// Writes the pixel at `[x, y]`, unless that is outside the image.
    pub fn store(&mut self, at: [usize; 2], pixel: [f32; 4]) {
        if let Some(offset) = self.offset(at) {
            self.pixels[offset] = pixel;
        }
    }

    /// Reads it through `sampler`, with 0 to 1 spanning the image. A device blends with weights of about
    /// eight bits, and cannot sample an image that the kernel writes.
    pub fn sample(&self, sampler: Sampler, at: [f32; 2]) -> [f32; 4] {
        let inside = |index: f32, axis: usize| {
            let (index, len) = (index as i64, self.size[axis] as i64);
            let mirrored = index.rem_euclid(2 * len);
            match sampler.0.outside() {
                Edge::Repeat => index.rem_euclid(len) as usize,
                Edge::Mirror => mirrored.min(2 * len - 1 - mirrored) as usize,
                Edge::Zero => usize::try_from(index).unwrap_or(usize::MAX),
                _ => index.clamp(0, len - 1) as usize,
            }
        };
        let pixel = |x: f32, y: f32| self.load([inside(x.floor(), 0), inside(y.floor(), 1)]);
        let [x, y] = [0, 1].map(|axis| at[axis] * self.size[axis] as f32);
        if !sampler.0.is_linear() {
            return pixel(x, y);
        }
        let blend = |a: [f32; 4], b: [f32; 4], at: f32| {
            std::array::from_fn(|i| a[i] + (b[i] - a[i]) * (at - at.floor()))
        };
        let row = |y| blend(pixel(x - 0.5, y), pixel(x + 0.5, y), x - 0.5);
        blend(row(y - 0.5), row(y + 0.5), y - 0.5)
    }
}

#[twin]
impl Texture {
    pub fn size(&self) -> [usize; 2] {
        intrinsic!(Image(Image::Size), self)
    }

    pub fn load(&self, at: [usize; 2]) -> [f32; 4] {
        intrinsic!(Image(Image::Load), self, at)
    }

    pub fn store(&mut self, at: [usize; 2], pixel: [f32; 4]) {
        let () = intrinsic!(Image(Image::Store), self, at, pixel);
    }

    pub fn sample(&self, sampler: Sampler, at: [f32; 2]) -> [f32; 4] {
        intrinsic!(Image(Image::Sample), self, sampler, at)
    }
}
