//! Parts of images, and the regions in which Vulkan copies them.

use ash::vk;
use volten_types::{Dimension, ImageDesc};

/// Some whole rows of one mip level of an image, or all its levels, as commands take them. The rows of
/// each layer or slice follow those of the one before. It keeps nothing alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    pub(crate) image: vk::Image,
    pub(crate) views: Views,
    /// That of the whole image.
    pub(crate) desc: ImageDesc,
    /// `None` stands for all of several.
    level: Option<u8>,
    /// The rows of that level, or of level 0.
    first: u32,
    count: u32,
}

/// The views through which shaders reach an image. A storage view has one level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Views {
    pub sampled: vk::ImageView,
    pub storage: vk::ImageView,
}

/// A box of pixels in one level.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Area {
    /// Where it starts among the packed pixels of its [`Rows`].
    pub packed_offset: u64,
    pub subresource: vk::ImageSubresourceLayers,
    pub offset: vk::Offset3D,
    pub extent: vk::Extent3D,
}

impl Rows {
    /// All of one level, or with `None` of every level.
    #[inline]
    pub(crate) fn new(image: vk::Image, views: Views, desc: ImageDesc, level: Option<u8>) -> Self {
        let [_, height, depth] = desc.level(level.unwrap_or(0).into()).size();
        let level = level.or((desc.levels() == 1).then_some(0));
        Self { image, views, desc, level, first: 0, count: (height * depth) as u32 }
    }

    /// The size of one row when its pixels are packed. Of several levels, it is that of the first.
    pub fn row_bytes(self) -> u64 {
        let [width, ..] = self.desc.level(self.level.unwrap_or(0).into()).size();
        (width * self.desc.format().pixel_bytes()) as u64
    }

    /// The size of all of them.
    pub fn bytes(self) -> u64 {
        match self.level {
            Some(_) => self.row_bytes() * u64::from(self.count),
            None => self.desc.bytes(),
        }
    }

    /// The rows that take the `bytes` bytes from `offset` on when they are packed.
    ///
    /// # Panics
    ///
    /// Unless those are whole rows inside it, and it has one level.
    pub fn part(self, offset: u64, bytes: u64) -> Self {
        let row = self.row_bytes();
        assert!(self.level.is_some(), "part of several levels");
        assert!(offset <= self.bytes() && bytes <= self.bytes() - offset, "rows out of bounds");
        assert!(offset.is_multiple_of(row) && bytes.is_multiple_of(row), "part of a row");
        Self { first: self.first + (offset / row) as u32, count: (bytes / row) as u32, ..self }
    }

    /// Every level and layer of its image.
    pub(crate) fn whole_image(self) -> vk::ImageSubresourceRange {
        let is_layered = self.desc.dimension() == Dimension::D2Array;
        vk::ImageSubresourceRange::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .level_count(self.desc.levels() as u32)
            .layer_count(if is_layered { self.desc.size()[2] as u32 } else { 1 })
    }

    /// The boxes that make it up, in order.
    pub(crate) fn areas(self) -> impl Iterator<Item = Area> {
        let levels = self.level.map_or(0..self.desc.levels() as u8, |level| level..level + 1);
        let mut packed_offset = 0;
        let one_level = move |level| match self.level {
            Some(_) => self,
            None => Self::new(self.image, self.views, self.desc, Some(level)),
        };
        levels.flat_map(move |level| one_level(level).boxes(level)).map(move |area| {
            let vk::Extent3D { width, height, depth } = area.extent;
            let sides = [width, height, depth, area.subresource.layer_count].map(u64::from);
            let bytes = sides.iter().product::<u64>() * self.desc.format().pixel_bytes() as u64;
            packed_offset += bytes;
            Area { packed_offset: packed_offset - bytes, ..area }
        })
    }

    /// At most three: the end of a slice, whole slices, and the start of a slice.
    fn boxes(self, level: u8) -> impl Iterator<Item = Area> {
        let [width, height, _] = self.desc.level(level.into()).size().map(|side| side as u32);
        let (mut row, end) = (self.first, self.first + self.count);
        std::iter::from_fn(move || {
            let (y, z, left) = (row % height, row / height, end - row);
            let (rows, slices) = match y == 0 && left >= height {
                true => (height, left / height),
                false => (left.min(height - y), 1),
            };
            row += rows * slices;
            let is_layered = self.desc.dimension() == Dimension::D2Array;
            let [(layer, layers), (z, depth)] =
                if is_layered { [(z, slices), (0, 1)] } else { [(0, 1), (z, slices)] };
            (left > 0).then_some(Area {
                packed_offset: 0,
                subresource: vk::ImageSubresourceLayers {
                    aspect_mask: vk::ImageAspectFlags::COLOR,
                    mip_level: level.into(),
                    base_array_layer: layer,
                    layer_count: layers,
                },
                offset: vk::Offset3D { x: 0, y: y as i32, z: z as i32 },
                extent: vk::Extent3D { width, height: rows, depth },
            })
        })
    }
}
