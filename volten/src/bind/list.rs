//! Arguments with their types and lifetimes erased.

use std::ops::Range;

use super::argument::{Argument, Borrowed, RustType};
use crate::ir::Unit;
use crate::kernel::name_key;
use crate::recycled::{Recycle, Spares};
use crate::shape::Shape;

#[derive(Debug, Default)]
pub(crate) struct List {
    entries: Vec<Entry>,
    /// Values, and names that are not static.
    bytes: Vec<u8>,
    pub size: Option<Size>,
    pub work: u64,
}

pub(crate) type Contents = Argument<Range<usize>>;

#[derive(Debug)]
pub(crate) struct Entry {
    name: Name,
    pub ty: RustType,
    pub key: u64,
    /// A value is a range of the list's bytes.
    pub contents: Contents,
}

#[derive(Debug)]
enum Name {
    Static(&'static str),
    Kept(Range<usize>),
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
        (self.size, self.work) = (None, 0);
    }
}

impl List {
    #[inline(always)]
    pub(crate) fn push(&mut self, name: &'static str, ty: RustType, argument: Argument<&[u8]>) {
        self.push_entry((Name::Static(name), name_key(name)), ty, argument);
    }

    /// As [`Self::push`], for a name whose key is known.
    #[cfg(feature = "rust")]
    #[inline(always)]
    pub(crate) fn push_keyed(
        &mut self,
        name: &'static str,
        key: u64,
        ty: RustType,
        argument: Argument<&[u8]>,
    ) {
        self.push_entry((Name::Static(name), key), ty, argument);
    }

    #[inline]
    pub(crate) fn push_named(&mut self, name: &str, ty: RustType, argument: Argument<&[u8]>) {
        let kept = Name::Kept(self.keep(name.as_bytes()));
        self.push_entry((kept, name_key(name)), ty, argument);
    }

    #[inline(always)]
    fn push_entry(&mut self, (name, key): (Name, u64), ty: RustType, argument: Argument<&[u8]>) {
        let contents = match argument {
            Argument::Buffer(borrowed) => Contents::Buffer(borrowed),
            Argument::Image(borrowed, sampler) => Contents::Image(borrowed, sampler),
            Argument::Sampler(sampler) => Contents::Sampler(sampler),
            Argument::Value(bytes) => Contents::Value(self.keep(bytes)),
        };
        self.entries.push(Entry { name, key, ty, contents });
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

    #[inline]
    pub(crate) fn value(&self, range: &Range<usize>) -> &[u8] {
        &self.bytes[range.clone()]
    }
}
