//! The arguments of a call, by name.

mod arg;
pub(crate) mod macros;

use std::fmt;
use std::marker::PhantomData;

use crate::bind::{List, RustType, Size};
use crate::ir::Unit;
use crate::recycled::Recycled;
use crate::resource::buffer::Slice;
use crate::resource::gpu::Gpu;
use crate::resource::recorder::Recorder;
use crate::shape::Shape;

pub use arg::Arg;
pub(crate) use arg::{AsArgument, Typed};

/// The named arguments of one call, and its thread count. [`args!`](crate::args) makes one.
///
/// It holds the borrows of its buffers, so nothing else can touch them until the call is queued.
#[must_use = "arguments do nothing until they are passed to a call"]
pub struct Args<'a, R: Recorder = Gpu> {
    list: Recycled<List>,
    borrows: PhantomData<&'a R>,
}

impl<'a, R: Recorder> Args<'a, R> {
    /// No arguments.
    #[inline]
    pub fn new() -> Self {
        Self { list: Recycled::default(), borrows: PhantomData }
    }

    /// Adds an argument whose name is known only at run time.
    ///
    /// A struct given this way is checked against the shader by its size alone;
    /// [`args!`](crate::args) also checks the fields of one that is an [`Element`](crate::Element).
    #[inline]
    pub fn set<A: Arg<'a, R>>(mut self, name: impl AsRef<str>, value: A) -> Self {
        self.list.push_named(name.as_ref(), RustType::of::<A::Element>(None), value.as_argument());
        self
    }

    /// Runs this many threads: a `usize`, a `[usize; 2]` or a `[usize; 3]`.
    #[inline]
    pub fn threads(mut self, threads: impl Into<Shape>) -> Self {
        self.list.size = Some(Size::Threads(threads.into()));
        self
    }

    /// Runs this many workgroups.
    #[inline]
    pub fn groups(mut self, groups: [u32; 3]) -> Self {
        self.list.size = Some(Size::Groups(groups));
        self
    }

    /// Runs as many threads as `counts` holds when the call runs, so that one kernel can size the
    /// next (an indirect dispatch). `counts` has one to three numbers. All the threads run, whatever
    /// the device's workgroup count limit. If their number overflows a `u32`, none runs, and the next
    /// wait or read fails with [`Error::Threads`](crate::Error::Threads).
    pub fn threads_from(self, counts: impl Into<Slice<'a, u32, R>>) -> Self {
        self.sized_by(counts.into(), Unit::Threads)
    }

    /// As [`Self::threads_from`], for counts of workgroups.
    pub fn groups_from(self, counts: impl Into<Slice<'a, u32, R>>) -> Self {
        self.sized_by(counts.into(), Unit::Groups)
    }

    /// Says about how many arithmetic operations the whole call takes. If that is over
    /// [`Limits::max_submission_work`](crate::Limits::max_submission_work), its workgroups run in several
    /// submissions, one after another, so that no watchdog resets the device. An error may then leave
    /// some of them queued.
    #[inline]
    pub fn work(mut self, operations: u64) -> Self {
        self.list.work = operations;
        self
    }

    /// Passes the bytes of a slice as 32-bit words, of which the last may be partly padding. Not part of the API.
    #[doc(hidden)]
    pub fn set_words(mut self, name: &'static str, bytes: Slice<'a, u8, R>) -> Self {
        let words = crate::bind::Argument::Buffer(bytes.borrowed(false));
        self.list.push(name, RustType::of::<u32>(None), words);
        self
    }

    fn sized_by(mut self, counts: Slice<'a, u32, R>, unit: Unit) -> Self {
        self.list.size = Some(Size::Indirect(counts.borrowed(false), unit));
        self
    }

    #[inline]
    pub(crate) fn list(&self) -> &List {
        &self.list
    }

    #[cfg(feature = "rust")]
    #[inline]
    pub(crate) fn list_mut(&mut self) -> &mut List {
        &mut self.list
    }

    /// The caller must make sure that the result does not outlive the borrows that `self` holds.
    #[cfg(feature = "rust")]
    #[inline]
    pub(crate) fn with_lifetime<'b>(self) -> Args<'b, R> {
        Args { list: self.list, borrows: PhantomData }
    }
}

impl<R: Recorder> Default for Args<'_, R> {
    fn default() -> Self {
        Self::new()
    }
}

impl<R: Recorder> fmt::Debug for Args<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = self.list.entries().iter();
        let entries = entries.map(|it| (self.list.name(it), it.contents.kind()));
        f.debug_map().entries(entries).finish()
    }
}
