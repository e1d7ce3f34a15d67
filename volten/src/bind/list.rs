//! Arguments with their types and lifetimes erased.

use std::ops::Range;

use super::argument::{Argument, Borrowed, RustType};
use crate::ir::{Backend, Region, Unit, View};
use crate::kernel::{Param, Params, name_key};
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
    /// A value is a range of the list's bytes.
    pub contents: Contents,
}

/// A name with its key, or the parameter itself.
#[derive(Debug)]
enum Name {
    Static(&'static str, u64),
    Kept(Range<usize>, u64),
    #[cfg_attr(not(feature = "rust"), expect(dead_code))]
    Found(&'static Param),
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
        self.push_entry(Name::Static(name, name_key(name)), ty, argument);
    }

    /// As [`Self::push`], for a parameter of the kernel that will be called.
    #[cfg(feature = "rust")]
    #[inline(always)]
    pub(crate) fn push_found(
        &mut self,
        param: &'static Param,
        ty: RustType,
        argument: Argument<&[u8]>,
    ) {
        self.push_entry(Name::Found(param), ty, argument);
    }

    #[inline]
    pub(crate) fn push_named(&mut self, name: &str, ty: RustType, argument: Argument<&[u8]>) {
        let kept = Name::Kept(self.keep(name.as_bytes()), name_key(name));
        self.push_entry(kept, ty, argument);
    }

    #[inline(always)]
    fn push_entry(&mut self, name: Name, ty: RustType, argument: Argument<&[u8]>) {
        let contents = match argument {
            Argument::Buffer(borrowed) => Contents::Buffer(borrowed),
            Argument::Image(borrowed, sampler) => Contents::Image(borrowed, sampler),
            Argument::Sampler(sampler) => Contents::Sampler(sampler),
            Argument::Value(bytes) => Contents::Value(self.keep(bytes)),
        };
        self.entries.push(Entry { name, ty, contents });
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
            Name::Static(name, _) => name,
            Name::Found(param) => &param.name,
            // It was a `str` when it was kept.
            Name::Kept(range, _) => str::from_utf8(&self.bytes[range.clone()]).unwrap_or_default(),
        }
    }

    /// The one of `params` that `entry` is for.
    #[inline(always)]
    pub(crate) fn param<'a>(&self, entry: &Entry, params: &'a Params) -> Option<&'a Param> {
        match entry.name {
            Name::Found(param) => Some(param),
            Name::Static(_, key) | Name::Kept(_, key) => {
                params.find_by_key(key, || self.name(entry)).filter(|param| !param.is_ambiguous)
            }
        }
    }

    /// What `entry` holds, as it was given.
    #[cfg(feature = "rust")]
    pub(crate) fn argument(&self, entry: &Entry) -> Argument<&[u8]> {
        match entry.contents {
            Argument::Buffer(borrowed) => Argument::Buffer(borrowed),
            Argument::Image(borrowed, sampler) => Argument::Image(borrowed, sampler),
            Argument::Sampler(sampler) => Argument::Sampler(sampler),
            Argument::Value(ref range) => Argument::Value(self.value(range)),
        }
    }

    #[inline]
    pub(crate) fn value(&self, range: &Range<usize>) -> &[u8] {
        &self.bytes[range.clone()]
    }
}

impl List {
    /// Adds `region`, which is whole words of `backend`, as a buffer that may be written.
    pub(crate) fn push_words(
        &mut self,
        name: &'static str,
        region: Region,
        backend: &impl Backend,
    ) {
        let view = View::of_words(region, 0, region.bytes as usize / 4);
        let borrowed = Borrowed { view, owner: backend.id(), is_mutable: true, image_desc: None };
        self.push(name, RustType::of::<u32>(None), Argument::Buffer(borrowed));
    }
}
