//! Arguments with their types and lifetimes erased.

use std::ops::Range;

use super::argument::{Argument, Borrowed, RustType};
use crate::device::SamplerDesc;
use crate::ir::Unit;
use crate::recycled::{Recycle, Spares};
use crate::shape::Shape;

#[derive(Debug, Default)]
pub(crate) struct List {
    entries: Vec<Entry>,
    /// Values, and names that are not static.
    bytes: Vec<u8>,
    pub size: Option<Size>,
}

#[derive(Debug)]
pub(crate) struct Entry {
    name: Name,
    pub ty: RustType,
    contents: Contents,
}

#[derive(Debug)]
pub(crate) enum Name {
    Static(&'static str),
    Kept(Range<usize>),
}

#[derive(Debug)]
enum Contents {
    Buffer(Borrowed),
    Image(Borrowed, Option<SamplerDesc>),
    Sampler(SamplerDesc),
    Value(Range<usize>),
}

/// How many threads a call asks for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Size {
    Threads(Shape),
    Groups([u32; 3]),
    Indirect(Borrowed, Unit),
}

thread_local!(static LISTS: Spares<List> = const { Spares::new(Vec::new()) });

impl Recycle for List {
    const SPARES: &'static std::thread::LocalKey<Spares<Self>> = &LISTS;

    #[inline]
    fn clear(&mut self) {
        self.entries.clear();
        self.bytes.clear();
        self.size = None;
    }
}

impl List {
    #[inline(always)]
    pub(crate) fn push(&mut self, name: Name, ty: RustType, argument: Argument<'_>) {
        let contents = match argument {
            Argument::Buffer(borrowed) => Contents::Buffer(borrowed),
            Argument::Image(borrowed, sampler) => Contents::Image(borrowed, sampler),
            Argument::Sampler(sampler) => Contents::Sampler(sampler),
            Argument::Value(bytes) => Contents::Value(self.keep(bytes)),
        };
        self.entries.push(Entry { name, ty, contents });
    }

    #[inline]
    pub(crate) fn keep_name(&mut self, name: &str) -> Name {
        Name::Kept(self.keep(name.as_bytes()))
    }

    #[inline]
    fn keep(&mut self, bytes: &[u8]) -> Range<usize> {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(bytes);
        start..self.bytes.len()
    }

    #[inline]
    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    #[inline]
    pub(crate) fn name(&self, entry: &Entry) -> &str {
        match &entry.name {
            Name::Static(name) => name,
            // It was a `str` when it was kept.
            Name::Kept(range) => str::from_utf8(&self.bytes[range.clone()]).unwrap_or_default(),
        }
    }

    #[inline(always)]
    pub(crate) fn contents(&self, entry: &Entry) -> Argument<'_> {
        match &entry.contents {
            Contents::Buffer(borrowed) => Argument::Buffer(*borrowed),
            Contents::Image(borrowed, sampler) => Argument::Image(*borrowed, *sampler),
            Contents::Sampler(sampler) => Argument::Sampler(*sampler),
            Contents::Value(range) => Argument::Value(&self.bytes[range.clone()]),
        }
    }
}
