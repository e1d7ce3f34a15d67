//! The geometry of images.

use std::fmt;
use std::ops::Range;

use crate::format::Format;

/// The axes of an image. A kernel takes only images of the dimension that it declares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Dimension {
    /// A width and a height.
    #[default]
    D2,
    /// Layers that each have a width and a height. Samplers and mip levels never blend two layers.
    D2Array,
    /// A volume: a width, a height and a depth.
    D3,
}

impl Dimension {
    /// Every dimension, in the order of its discriminant.
    #[doc(hidden)]
    pub const ALL: &[Self] = &[Self::D2, Self::D2Array, Self::D3];
}

impl fmt::Display for Dimension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::D2 => "2D",
            Self::D2Array => "layered",
            Self::D3 => "3D",
        })
    }
}

/// The format, the size and the mip levels of an image. It is checked when an image is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ImageDesc {
    format: Format,
    dimension: Dimension,
    levels: u16,
    size: [u32; 3],
}

impl ImageDesc {
    /// A 2D image of this width and height, with one level.
    pub fn new(format: Format, [width, height]: [usize; 2]) -> Self {
        Self { dimension: Dimension::D2, ..Self::volume(format, [width, height, 1]) }
    }

    /// A layered image of this width, height and number of layers, with one level.
    pub fn layered(format: Format, size: [usize; 3]) -> Self {
        Self { dimension: Dimension::D2Array, ..Self::volume(format, size) }
    }

    /// A 3D image of this width, height and depth, with one level.
    pub fn volume(format: Format, size: [usize; 3]) -> Self {
        let size = size.map(|side| side.try_into().unwrap_or(u32::MAX));
        Self { format, dimension: Dimension::D3, levels: 1, size }
    }

    /// The same with so many mip levels. Each is half as large as the one before, rounded down, and has
    /// at least one pixel on each side.
    #[must_use]
    pub fn with_levels(self, levels: usize) -> Self {
        Self { levels: levels.try_into().unwrap_or(u16::MAX), ..self }
    }

    /// The same with all the mip levels that its size allows, down to one pixel.
    #[must_use]
    pub fn with_all_levels(self) -> Self {
        let longest = self.size[..self.halved_axes()].iter().fold(1, |a, &b| b.max(a));
        self.with_levels(longest.ilog2() as usize + 1)
    }

    /// How it stores a pixel.
    #[inline]
    pub fn format(self) -> Format {
        self.format
    }

    /// Its axes.
    #[inline]
    pub fn dimension(self) -> Dimension {
        self.dimension
    }

    /// The width, the height, and the depth or the number of layers of level 0. A 2D image has a depth
    /// of 1.
    #[inline]
    pub fn size(self) -> [usize; 3] {
        self.size.map(|side| side as usize)
    }

    /// The number of mip levels.
    #[inline]
    pub fn levels(self) -> usize {
        self.levels.into()
    }

    /// One mip level, as an image of its own.
    #[doc(hidden)]
    #[inline]
    #[must_use]
    pub fn level(mut self, level: usize) -> Self {
        let axes = self.halved_axes();
        self.size[..axes].iter_mut().for_each(|side| *side = (*side >> level.min(31)).max(1));
        Self { levels: 1, ..self }
    }

    /// Where a level lies when the pixels of all are packed, level 0 first.
    #[doc(hidden)]
    #[inline]
    pub fn level_bytes(self, level: usize) -> Range<u64> {
        let bytes = |level| {
            let sides = self.level(level).size.map(u64::from);
            sides.into_iter().fold(self.format.pixel_bytes() as u64, u64::saturating_mul)
        };
        let start = (0..level).map(bytes).fold(0, u64::saturating_add);
        start..start.saturating_add(bytes(level))
    }

    /// The size of all levels when their pixels are packed.
    #[doc(hidden)]
    #[inline]
    pub fn bytes(self) -> u64 {
        self.level_bytes(self.levels().saturating_sub(1)).end
    }

    #[inline]
    fn halved_axes(self) -> usize {
        if self.dimension == Dimension::D3 { 3 } else { 2 }
    }
}

impl fmt::Display for ImageDesc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [width, height, depth] = self.size;
        write!(f, "{width}×{height}")?;
        match self.dimension {
            Dimension::D2 => {}
            Dimension::D2Array => write!(f, ", {depth} layers")?,
            Dimension::D3 => write!(f, "×{depth}")?,
        }
        if self.levels == 1 { Ok(()) } else { write!(f, ", {} levels", self.levels) }
    }
}
