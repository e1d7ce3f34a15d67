//! Buffers and images under one type. An image counts as its packed rows, so that ranges of bytes
//! serve for both.

use std::ptr::NonNull;

use volten_sys::{Buffer, Image, Rows, Span};

use crate::ir::Region;

/// The Vulkan object of a block.
#[derive(Debug)]
pub(crate) enum Resource {
    Buffer(Buffer),
    Image(Image),
}

/// Part of a resource, as commands take it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Span(Span),
    Rows(Rows),
}

impl Resource {
    #[inline]
    pub(crate) fn whole(&self) -> Part {
        match self {
            Self::Buffer(buffer) => Part::Span(buffer.span(0, buffer.size())),
            Self::Image(image) => Part::Rows(image.rows()),
        }
    }

    /// Of an image, `region` is all of it, or else whole rows of one level.
    #[inline]
    pub(crate) fn part(&self, region: Region) -> Part {
        match self {
            Self::Buffer(buffer) => Part::Span(buffer.span(region.offset, region.bytes)),
            Self::Image(image) => Part::Rows(rows_of(image, region)),
        }
    }

    #[inline]
    pub(crate) fn size(&self) -> u64 {
        match self {
            Self::Buffer(buffer) => buffer.size(),
            Self::Image(image) => image.rows().bytes(),
        }
    }

    pub(crate) fn set_name(&mut self, name: &str) {
        match self {
            Self::Buffer(buffer) => buffer.set_name(name),
            Self::Image(image) => image.set_name(name),
        }
    }

    /// The bytes that a part of `region` is a multiple of.
    pub(crate) fn grain(&self, region: Region) -> u64 {
        match self {
            Self::Buffer(_) => 1,
            Self::Image(image) => rows_of(image, region).row_bytes(),
        }
    }

    /// Whether a transfer queue can copy any of its rows to and from the start of a buffer, where each
    /// layer or slice must start at a multiple of 4 bytes.
    pub(crate) fn suits_transfer_queue(&self) -> bool {
        let Self::Image(image) = self else { return true };
        image.desc().size()[2] == 1 || image.format().pixel_bytes().is_multiple_of(4)
    }

    #[inline]
    pub(crate) fn buffer(&self) -> Option<&Buffer> {
        if let Self::Buffer(buffer) = self { Some(buffer) } else { None }
    }

    #[inline]
    pub(crate) fn mapped(&self) -> Option<NonNull<u8>> {
        self.buffer()?.mapped()
    }
}

fn rows_of(image: &Image, Region { offset, bytes, .. }: Region) -> Rows {
    let desc = image.desc();
    if bytes == desc.bytes() {
        return image.rows();
    }
    let level = (1..desc.levels()).take_while(|&it| desc.level_bytes(it).start <= offset).count();
    image.level(level).part(offset - desc.level_bytes(level).start, bytes)
}

impl Part {
    #[inline]
    pub(crate) fn span(self) -> Span {
        let Self::Span(span) = self else { unreachable!("an image passed for a buffer") };
        span
    }

    #[inline]
    pub(crate) fn rows(self) -> Rows {
        let Self::Rows(rows) = self else { unreachable!("a buffer passed for an image") };
        rows
    }
}
