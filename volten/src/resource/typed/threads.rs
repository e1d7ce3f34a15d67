//! How many threads a typed call runs.

use crate::bind::{List, Size};
use crate::ir::Unit;
use crate::resource::buffer::Slice;
use crate::resource::gpu::Gpu;
use crate::resource::recorder::Recorder;
use crate::shape::Shape;

/// A thread count that a plain shape cannot express, to pass for a kernel's
/// [`Thread`](crate::rust::Thread).
#[derive(Clone, Debug)]
#[must_use]
pub struct Threads<'a, R: Recorder = Gpu> {
    size: Option<Size>,
    work: u64,
    counts: std::marker::PhantomData<Slice<'a, u32, R>>,
}

impl<'a, R: Recorder> Threads<'a, R> {
    fn of(size: Option<Size>) -> Self {
        Self { size, work: 0, counts: std::marker::PhantomData }
    }

    /// The shape of the `#[each]` buffers, or else of the only buffer or image, as with no `Thread`.
    pub fn inferred() -> Self {
        Self::of(None)
    }

    /// This many threads.
    pub fn new(threads: impl Into<Shape>) -> Self {
        Self::of(Some(Size::Threads(threads.into())))
    }

    /// This many workgroups.
    pub fn groups(groups: [u32; 3]) -> Self {
        Self::of(Some(Size::Groups(groups)))
    }

    /// As many threads as `counts` holds when the call runs. It has one to three numbers. See
    /// [`Args::threads_from`](crate::Args::threads_from).
    pub fn threads_from(counts: impl Into<Slice<'a, u32, R>>) -> Self {
        Self::of(Some(Size::Indirect(counts.into().borrowed(false), Unit::Threads)))
    }

    /// As many workgroups as `counts` holds when the call runs. See
    /// [`Args::groups_from`](crate::Args::groups_from).
    pub fn groups_from(counts: impl Into<Slice<'a, u32, R>>) -> Self {
        Self::of(Some(Size::Indirect(counts.into().borrowed(false), Unit::Groups)))
    }

    /// Says about how many operations the whole call takes. See [`Args::work`](crate::Args::work).
    pub fn work(self, operations: u64) -> Self {
        Self { work: operations, ..self }
    }

    #[inline]
    pub(super) fn apply(&self, list: &mut List) {
        (list.size, list.work) = (self.size, self.work);
    }
}
