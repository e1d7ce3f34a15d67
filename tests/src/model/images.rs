//! Operations on images.

use anyhow::Result;
use volten::{Format, Image, args};

use super::kernels::mix;
use super::{IMAGES, Program};

impl Program<'_> {
    pub(super) fn image(&mut self) -> usize {
        self.rng.usize(..IMAGES)
    }

    pub(super) fn keep_image(&mut self, image: Image, twin: Vec<u32>) -> Result<()> {
        self.images[self.rng.usize(..IMAGES)] = (image, twin);
        Ok(())
    }

    /// None has more pixels than the shortest buffer has elements.
    pub(super) fn upload_image(&mut self) -> Result<()> {
        let size = [[1, 33], [7, 9], [8, 8], [21, 3], [64, 1]][self.rng.usize(..5)];
        let pixels = self.words(size[0] * size[1]);
        self.keep_image(self.gpu.upload_image(Format::Rgba8, size, &pixels)?, pixels)
    }

    pub(super) fn call_image(&mut self) -> Result<()> {
        let (index, k) = (self.image(), self.rng.u32(..));
        let (image, twin) = &self.images[index];
        let result = self.gpu.call_image(&self.world.kernels.pixels, args! { p: image, k: k })?;
        self.keep_image(result, twin.iter().map(|&p| mix(p, k)).collect())
    }

    pub(super) fn run_on_image(&mut self) -> Result<()> {
        let (index, k) = (self.image(), self.rng.u32(..));
        let (image, twin) = &mut self.images[index];
        twin.iter_mut().for_each(|p| *p = mix(*p, k));
        Ok(self.gpu.run(&self.world.kernels.pixels_in_place, args! { p: image, k: k })?)
    }

    pub(super) fn fill_image(&mut self) -> Result<()> {
        let (index, word) = (self.image(), self.rng.u32(..));
        self.images[index].1.fill(word);
        Ok(self.images[index].0.fill(word.to_ne_bytes().map(|byte| f32::from(byte) / 255.0))?)
    }

    pub(super) fn image_from_buffer(&mut self) -> Result<()> {
        let image = self.image();
        let (buffer, range) = self.slice_of(self.images[image].1.len());
        let (image, buffer) = (&mut self.images[image], &self.buffers[buffer]);
        image.1.copy_from_slice(&buffer.1[range.clone()]);
        Ok(image.0.copy_from(buffer.0.slice(range))?)
    }

    pub(super) fn image_to_buffer(&mut self) -> Result<()> {
        let image = self.image();
        let (buffer, range) = self.slice_of(self.images[image].1.len());
        let (image, buffer) = (&self.images[image], &mut self.buffers[buffer]);
        buffer.1[range.clone()].copy_from_slice(&image.1);
        Ok(image.0.copy_to(buffer.0.slice_mut(range))?)
    }
}
