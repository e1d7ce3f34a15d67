//! Buffers and images under one type. An image counts as its packed rows, so that ranges of bytes
//! serve for both.

use std::ptr::NonNull;

use volten_sys::{Buffer, Image, Rows, Span};

/// The Vulkan object of a block.
#[derive(Debug)]
pub(super) enum Resource {
    Buffer(Buffer),
    Image(Image),
}

/// Part of a resource, as commands take it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Span(Span),
    Rows(Rows),
}

impl Resource {
    #[inline]
    pub(super) fn whole(&self) -> Part {
        match self {
            Self::Buffer(buffer) => Part::Span(buffer.span(0, buffer.size())),
            Self::Image(image) => Part::Rows(image.rows()),
        }
    }

    #[inline]
    pub(super) fn size(&self) -> u64 {
        match self {
            Self::Buffer(buffer) => buffer.size(),
            Self::Image(image) => image.rows().bytes(),
        }
    }

    pub(super) fn set_name(&mut self, name: &str) {
        match self {
            Self::Buffer(buffer) => buffer.set_name(name),
            Self::Image(image) => image.set_name(name),
        }
    }

    /// The bytes that a part of it is a multiple of.
    pub(super) fn grain(&self) -> u64 {
        match self {
            Self::Buffer(_) => 1,
            Self::Image(image) => image.rows().row_bytes(),
        }
    }

    #[inline]
    pub(super) fn buffer(&self) -> Option<&Buffer> {
        if let Self::Buffer(buffer) = self { Some(buffer) } else { None }
    }

    #[inline]
    pub(super) fn mapped(&self) -> Option<NonNull<u8>> {
        self.buffer()?.mapped()
    }
}

impl Part {
    #[inline]
    pub(super) fn part(self, offset: u64, bytes: u64) -> Self {
        match self {
            Self::Span(span) => Self::Span(span.part(offset, bytes)),
            Self::Rows(rows) => Self::Rows(rows.part(offset, bytes)),
        }
    }

    #[inline]
    pub(super) fn span(self) -> Span {
        let Self::Span(span) = self else { unreachable!("an image passed for a buffer") };
        span
    }

    #[inline]
    pub(super) fn rows(self) -> Rows {
        let Self::Rows(rows) = self else { unreachable!("a buffer passed for an image") };
        rows
    }
}
