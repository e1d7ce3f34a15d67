//! Buffers and images under one type. An image counts as its packed rows, so that ranges of bytes
//! serve for both.

use std::ptr::NonNull;

use volten_sys::{Buffer, Image, Rows, Span};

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

    /// The bytes that a part of it is a multiple of.
    pub(crate) fn grain(&self) -> u64 {
        match self {
            Self::Buffer(_) => 1,
            Self::Image(image) => image.rows().row_bytes(),
        }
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

impl Part {
    #[inline]
    pub(crate) fn part(self, offset: u64, bytes: u64) -> Self {
        match self {
            Self::Span(span) => Self::Span(span.part(offset, bytes)),
            Self::Rows(rows) => Self::Rows(rows.part(offset, bytes)),
        }
    }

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
