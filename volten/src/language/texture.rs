//! Images inside a kernel.

use std::ops::Index;

use volten_macros::twin;
use volten_types::Dimension;

use super::atomic::Atomic;
use super::texels::{Texels, widened};
use crate::device::Sampler;

macro_rules! textures {
    ($($(#[$doc:meta])* $name:ident: $dimension:ident, $axes:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// | A kernel takes | To | With pixels `P` of |
        /// |---|---|---|
        #[doc = concat!("| `x: &", stringify!($name), "<P>` | Load or sample | `[f32; 4]`, `[u32; 4]` or `[i32; 4]`, as the format is read |")]
        #[doc = concat!("| `#[format(..)] x: &mut ", stringify!($name), "<P>` | Load and store | The same |")]
        #[doc = concat!("| `x: &", stringify!($name), "<P>` | Index | `Atomic<u32>` or `Atomic<i32>`, for `R32U` or `R32I` |")]
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name<P = [f32; 4]>(Texels<P>);

        impl<P> $name<P> {
            /// One for the CPU, with x fastest. It rounds nothing, as a format of 32-bit channels does not.
            ///
            /// # Panics
            ///
            /// Unless there are as many `pixels` as `size` says, and at least one.
            #[track_caller]
            pub fn new(size: [usize; $axes], pixels: Vec<P>) -> Self {
                Self(Texels::new(Dimension::$dimension, widened(size, 1), pixels))
            }

            /// The same with one more mip level. It is for the CPU alone.
            ///
            /// # Panics
            ///
            /// Unless there are as many `pixels` as that level has.
            #[must_use]
            #[track_caller]
            pub fn with_level(self, pixels: Vec<P>) -> Self {
                Self(self.0.with_level(pixels))
            }

            /// The pixels of level 0, with x fastest. It is for the CPU alone.
            pub fn pixels(&self) -> &[P] {
                &self.0.levels[0].1
            }

            /// The size of level 0.
            pub fn size(&self) -> [usize; $axes] {
                std::array::from_fn(|axis| self.0.levels[0].0[axis])
            }

            /// The number of mip levels. An image that the kernel writes shows one.
            pub fn levels(&self) -> usize {
                self.0.levels.len()
            }
        }

        impl<T: Copy + Default> $name<[T; 4]> {
            /// A pixel of level 0. Outside the image it is zero.
            pub fn load(&self, at: [usize; $axes]) -> [T; 4] {
                self.load_level(at, 0)
            }

            /// A pixel of a mip level, or of the last if it has no such level.
            pub fn load_level(&self, at: [usize; $axes], level: usize) -> [T; 4] {
                self.0.get(widened(at, 0), level).copied().unwrap_or_default()
            }

            /// Writes a pixel, unless it is outside the image.
            pub fn store(&mut self, at: [usize; $axes], pixel: [T; 4]) {
                self.0.store(widened(at, 0), pixel);
            }
        }

        impl $name {
            /// Reads level 0 through `sampler`, with 0 to 1 spanning the image. A device blends with weights
            /// of about eight bits, and cannot sample an image that the kernel writes.
            pub fn sample(&self, sampler: Sampler, at: [f32; $axes]) -> [f32; 4] {
                self.sample_level(sampler, at, 0.0)
            }

            /// The same at a level of detail. A linear sampler blends the two nearest mip levels.
            pub fn sample_level(&self, sampler: Sampler, at: [f32; $axes], level: f32) -> [f32; 4] {
                self.0.sample(sampler, widened(at, 0.0), level)
            }
        }

        /// Outside the image this panics on the CPU. On a device the atomic is dropped.
        impl<T> Index<[usize; $axes]> for $name<Atomic<T>> {
            type Output = Atomic<T>;

            #[track_caller]
            fn index(&self, at: [usize; $axes]) -> &Atomic<T> {
                let Some(pixel) = self.0.get(widened(at, 0), 0) else {
                    panic!("index out of bounds: the size is {:?} but the index is {at:?}", self.size())
                };
                pixel
            }
        }

        #[twin]
        impl<P> $name<P> {
            pub fn size(&self) -> [usize; $axes] {
                intrinsic!(Image(Image::Size), self)
            }

            pub fn levels(&self) -> usize {
                intrinsic!(Image(Image::Levels), self)
            }
        }

        #[twin]
        impl<T: Copy + Default> $name<[T; 4]> {
            pub fn load(&self, at: [usize; $axes]) -> [T; 4] {
                self.load_level(at, 0)
            }

            pub fn load_level(&self, at: [usize; $axes], level: usize) -> [T; 4] {
                intrinsic!(Image(Image::LoadLevel), self, at, level)
            }

            pub fn store(&mut self, at: [usize; $axes], pixel: [T; 4]) {
                let () = intrinsic!(Image(Image::Store), self, at, pixel);
            }
        }

        #[twin]
        impl $name {
            pub fn sample(&self, sampler: Sampler, at: [f32; $axes]) -> [f32; 4] {
                self.sample_level(sampler, at, 0.0)
            }

            pub fn sample_level(&self, sampler: Sampler, at: [f32; $axes], level: f32) -> [f32; 4] {
                intrinsic!(Image(Image::SampleLevel), self, sampler, at, level)
            }
        }

        #[twin]
        impl<T> Index<[usize; $axes]> for $name<Atomic<T>> {
            type Output = Atomic<T>;

            fn index(&self, at: [usize; $axes]) -> &Atomic<T> {
                intrinsic!(Image(Image::Index), self, at)
            }
        }
    )*};
}

textures! {
    /// A 2D image inside a kernel.
    Texture: D2, 2;
    /// A layered image inside a kernel. The third coordinate is the layer, which a sample rounds and clamps.
    TextureArray: D2Array, 3;
    /// A 3D image inside a kernel.
    Texture3d: D3, 3;
}
