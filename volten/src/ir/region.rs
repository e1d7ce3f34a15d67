//! Memory and parts of it, by name.

use std::ops::Range;

use volten_types::ImageDesc;

use crate::shape::Shape;

/// The multiple of bytes at which a buffer's side of a copy starts: the largest pixel.
pub(crate) const COPY_ALIGNMENT: u64 = 16;

/// Names memory within its backend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct MemoryId(pub u32);

impl MemoryId {
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A range of bytes in some memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Region {
    pub memory: MemoryId,
    pub offset: u64,
    pub bytes: u64,
}

impl Region {
    #[inline]
    pub(crate) fn whole(memory: MemoryId, bytes: u64) -> Self {
        Self { memory, offset: 0, bytes }
    }

    #[inline]
    pub(crate) fn range(self) -> Range<u64> {
        self.offset..self.offset + self.bytes
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.memory == other.memory
            && self.offset < other.range().end
            && other.offset < self.range().end
    }

    /// `bytes` bytes of it, from `offset` on.
    #[inline]
    pub(crate) fn part(self, offset: u64, bytes: u64) -> Self {
        debug_assert!(offset + bytes <= self.bytes);
        Self { offset: self.offset + offset, bytes, ..self }
    }
}

/// A region as a kernel sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct View {
    pub region: Region,
    pub shape: Shape,
    /// Whether it ends where its memory does, so that the padding after it is its own.
    pub is_tail: bool,
}

impl View {
    /// So many `u32`s of `region`, from the byte `offset` on.
    pub(crate) fn of_words(region: Region, offset: u64, len: usize) -> Self {
        Self { region: region.part(offset, 4 * len as u64), shape: len.into(), is_tail: false }
    }

    /// Level 0 of the image `desc`, which this views.
    #[inline]
    pub(crate) fn first_level(self, desc: ImageDesc) -> Self {
        Self { region: self.region.part(0, desc.level_bytes(0).end), ..self }
    }

    /// Its region, with the padding that completes the last word. It must be bindable.
    #[inline]
    pub(crate) fn in_words(&self) -> Region {
        Region { bytes: (self.region.bytes + 3) & !3, ..self.region }
    }

    /// Whether it can be bound where it lies. Devices check bounds by the word, so it must share
    /// no word with a neighbour.
    #[inline]
    pub(crate) fn is_bindable(&self, alignment: u64) -> bool {
        let Region { offset, bytes, .. } = self.region;
        offset & (alignment.max(4) - 1) == 0 && bytes > 0 && (bytes % 4 == 0 || self.is_tail)
    }
}

/// What some memory must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ResourceDesc {
    /// A buffer of this size, padded to a multiple of 4.
    Bytes(u64),
    /// One within the device's limits. Its bytes are the packed rows of each level, level 0 first.
    Image(ImageDesc),
}

impl ResourceDesc {
    /// Without padding.
    #[inline]
    pub(crate) fn bytes(self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Image(image_desc) => image_desc.bytes(),
        }
    }

    pub(crate) fn padded(self) -> Self {
        if let Self::Bytes(bytes) = self { Self::Bytes(bytes.next_multiple_of(4)) } else { self }
    }

    #[inline]
    pub(crate) fn image(self) -> Option<ImageDesc> {
        if let Self::Image(image_desc) = self { Some(image_desc) } else { None }
    }
}
