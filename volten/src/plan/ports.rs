//! The typed inputs and outputs of a plan, and their flat form.
//!
//! A structure is flattened depth first, with the length of each `Vec` before its items. The hidden
//! methods are public for [`ports!`](crate::ports), so a leaf checks the piece that it is given.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::{Handle, ImageHandle, Param, Planner};
use crate::bind::Borrowed;
use crate::error::{ArgumentProblem, Error, Result};
use crate::ir::{Form, Memory, ResourceDesc};
use crate::resource::buffer::{Buffer, Slice, SliceMut};
use crate::resource::gpu::Gpu;
use crate::resource::image::Image;
use crate::resource::recorder::Recorder;
use crate::shape::Shape;

/// What a plan can take: a [`Handle`], an [`ImageHandle`], a [`Param`], `()`, or a tuple, array, `Vec` or
/// [`ports!`](crate::ports) struct of such things.
///
/// Only volten and its macros implement it. Its items are hidden, and are not part of the API.
pub trait Ports: Sized {
    #[doc(hidden)]
    fn make(source: &mut HandleSource) -> Self;
}

/// What a plan can return: the same as [`Ports`], but for [`Param`]. Only volten implements it.
pub trait Outputs: Sized {
    /// What a run returns: the same structure, with a [`Buffer`] for each [`Handle`] and an
    /// [`Image`] for each [`ImageHandle`].
    type Buffers;

    #[doc(hidden)]
    fn give(self, sink: &mut OutputSink);

    #[doc(hidden)]
    fn remake(source: &mut HandleSource) -> Self;

    #[doc(hidden)]
    fn take(source: &mut BufferSource) -> Self::Buffers;
}

/// What can be passed for the inputs `I`: the same structure, with
///
/// - `&buffer` or a [`Slice`] for a [`Handle`] that the plan only reads;
/// - `&mut buffer` or a [`SliceMut`] for one that it writes;
/// - `&image` or `&mut image` for an [`ImageHandle`];
/// - a value, or a buffer of one element, for a [`Param`].
///
/// A reference to a tuple, array, `Vec` or struct of buffers borrows each of them, so a run can take `&state`.
///
/// Only volten implements it.
#[diagnostic::on_unimplemented(message = "`{Self}` does not fit a plan's input `{I}`")]
pub trait Inputs<'a, I, R: Recorder = Gpu> {
    #[doc(hidden)]
    fn put(self, sink: &mut InputSink<'a>);
}

/// A flattened input or output, with its memory.
pub(super) enum Piece<R: Recorder> {
    Memory(Memory<R>, Shape),
    Count(usize),
}

/// A flattened argument of a run.
#[derive(Debug)]
pub(super) enum Item {
    Memory(Borrowed),
    Value(Vec<u8>),
    Count(usize),
}

impl Form {
    /// A piece of this form, with the memory that `memory` returns.
    pub(super) fn fill<R: Recorder>(
        self,
        memory: impl FnOnce(ResourceDesc) -> Result<Memory<R>>,
    ) -> Result<Piece<R>> {
        Ok(match self {
            Self::Memory { shape, desc } => Piece::Memory(memory(desc)?, shape),
            Self::Count(count) => Piece::Count(count),
        })
    }
}

impl<R: Recorder> Piece<R> {
    pub(super) fn form(&self) -> Form {
        match *self {
            Self::Memory(ref memory, shape) => Form::Memory { shape, desc: memory.desc() },
            Self::Count(count) => Form::Count(count),
        }
    }

    pub(super) fn memory(&self) -> Option<&Memory<R>> {
        if let Self::Memory(memory, _) = self { Some(memory) } else { None }
    }

    pub(super) fn memory_mut(&mut self) -> Option<&mut Memory<R>> {
        if let Self::Memory(memory, _) = self { Some(memory) } else { None }
    }
}

impl Item {
    pub(super) fn form(&self) -> Form {
        match self {
            Self::Memory(borrowed) => {
                Form::Memory { shape: borrowed.view.shape, desc: borrowed.desc() }
            }
            Self::Value(bytes) => {
                Form::Memory { shape: 1.into(), desc: ResourceDesc::Bytes(bytes.len() as u64) }
            }
            Self::Count(count) => Form::Count(*count),
        }
    }
}

pub(super) fn read_only_input(plan: &str, input: &str) -> Error {
    let reason =
        "the plan writes to it, but it was passed read-only; pass `&mut buffer` or a `SliceMut`";
    Error::argument(plan, input, ArgumentProblem::ReadOnly, reason)
}

/// Gathers the arguments of a run, which stay borrowed for `'a`.
#[derive(Debug)]
pub struct InputSink<'a>(Vec<Item>, PhantomData<&'a ()>);

impl<'a> InputSink<'a> {
    pub(super) fn flatten<I, R: Recorder>(inputs: impl Inputs<'a, I, R>) -> Vec<Item> {
        let mut sink = Self(Vec::new(), PhantomData);
        inputs.put(&mut sink);
        sink.0
    }
}

/// Gathers the handles that a builder returns.
pub struct OutputSink(Vec<Piece<Planner>>);

impl OutputSink {
    pub(super) fn flatten(outputs: impl Outputs) -> Vec<Piece<Planner>> {
        let mut sink = Self(Vec::new());
        outputs.give(&mut sink);
        sink.0
    }
}

/// Hands out flattened pieces as typed buffers.
pub struct PieceSource<R: Recorder>(std::vec::IntoIter<Piece<R>>);

/// Hands out handles.
pub type HandleSource = PieceSource<Planner>;

/// Hands out the buffers that a run has written.
pub type BufferSource = PieceSource<Gpu>;

impl<R: Recorder> PieceSource<R> {
    pub(super) fn new(pieces: Vec<Piece<R>>) -> Self {
        Self(pieces.into_iter())
    }

    /// Pieces of these forms, with the next of `memory` for each that has any.
    pub(super) fn of(forms: &[Form], memory: Vec<Memory<R>>) -> Result<Self> {
        let mut memory = memory.into_iter();
        let mut next = |_| Ok(memory.next().expect("each form has its memory"));
        forms.iter().map(|form| form.fill(&mut next)).collect::<Result<_>>().map(Self::new)
    }

    fn buffer<T>(&mut self) -> Buffer<T, R> {
        match self.0.next() {
            Some(Piece::Memory(memory, shape))
                if memory.image_desc.is_none()
                    && shape.count().checked_mul(size_of::<T>()) == Some(memory.bytes as usize) =>
            {
                Buffer::from_memory(memory, shape)
            }
            _ => panic!("a plan's ports were flattened in another order"),
        }
    }

    fn image(&mut self) -> Image<R> {
        match self.0.next() {
            Some(Piece::Memory(memory, _)) if memory.image_desc.is_some() => {
                Image::from_memory(memory)
            }
            _ => panic!("a plan's ports were flattened in another order"),
        }
    }

    fn many<T>(&mut self, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        match self.0.next() {
            Some(Piece::Count(count)) => (0..count).map(|_| item(self)).collect(),
            _ => panic!("a plan's ports were flattened in another order"),
        }
    }
}

impl<R: Recorder> std::fmt::Debug for PieceSource<R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.0.as_slice().iter().map(Piece::form)).finish()
    }
}

impl std::fmt::Debug for OutputSink {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.0.iter().map(Piece::form)).finish()
    }
}

impl<T: Pod> Ports for Handle<T> {
    fn make(source: &mut HandleSource) -> Self {
        source.buffer()
    }
}

impl<T: Pod> Ports for Param<T> {
    fn make(source: &mut HandleSource) -> Self {
        const { assert!(size_of::<T>() > 0, "a parameter must have a size") };
        Self(source.buffer())
    }
}

impl<T: Pod> Outputs for Handle<T> {
    type Buffers = Buffer<T>;

    fn give(self, sink: &mut OutputSink) {
        let (memory, shape) = self.into_parts();
        sink.0.push(Piece::Memory(memory, shape));
    }

    fn remake(source: &mut HandleSource) -> Self {
        source.buffer()
    }

    fn take(source: &mut BufferSource) -> Buffer<T> {
        source.buffer()
    }
}

impl Ports for ImageHandle {
    fn make(source: &mut HandleSource) -> Self {
        source.image()
    }
}

impl Outputs for ImageHandle {
    type Buffers = Image;

    fn give(self, sink: &mut OutputSink) {
        let shape = self.size().into();
        sink.0.push(Piece::Memory(self.into_memory(), shape));
    }

    fn remake(source: &mut HandleSource) -> Self {
        source.image()
    }

    fn take(source: &mut BufferSource) -> Image {
        source.image()
    }
}

impl<'a, 'b: 'a, R: Recorder> Inputs<'a, ImageHandle, R> for &'b Image<R> {
    fn put(self, sink: &mut InputSink<'a>) {
        sink.0.push(Item::Memory(self.borrowed(false)));
    }
}

impl<'a, 'b: 'a, R: Recorder> Inputs<'a, ImageHandle, R> for &'b mut Image<R> {
    fn put(self, sink: &mut InputSink<'a>) {
        sink.0.push(Item::Memory(self.borrowed(true)));
    }
}

macro_rules! borrowed {
    ($($ty:ty as $port:ident => $is_mutable:literal,)*) => {$(
        impl<'a, 'b: 'a, T: Pod, R: Recorder> Inputs<'a, $port<T>, R> for $ty {
            fn put(self, sink: &mut InputSink<'a>) {
                sink.0.push(Item::Memory(self.as_slice().borrowed($is_mutable)));
            }
        }
    )*};
}

borrowed! {
    &'b Buffer<T, R> as Handle => false,
    Slice<'b, T, R> as Handle => false,
    &'b mut Buffer<T, R> as Handle => true,
    SliceMut<'b, T, R> as Handle => true,
    &'b Buffer<T, R> as Param => false,
    Slice<'b, T, R> as Param => false,
}

impl<'a, 'b: 'a, T: Pod> Inputs<'a, Param<T>, Planner> for &'b Param<T> {
    fn put(self, sink: &mut InputSink<'a>) {
        sink.0.push(Item::Memory(self.as_slice().borrowed(false)));
    }
}

impl<T: Pod, R: Recorder> Inputs<'_, Param<T>, R> for T {
    fn put(self, sink: &mut InputSink<'_>) {
        sink.0.push(Item::Value(bytemuck::bytes_of(&self).to_vec()));
    }
}

impl<P: Ports> Ports for Vec<P> {
    fn make(source: &mut HandleSource) -> Self {
        source.many(P::make)
    }
}

impl<O: Outputs> Outputs for Vec<O> {
    type Buffers = Vec<O::Buffers>;

    fn give(self, sink: &mut OutputSink) {
        sink.0.push(Piece::Count(self.len()));
        self.into_iter().for_each(|item| item.give(sink));
    }

    fn remake(source: &mut HandleSource) -> Self {
        source.many(O::remake)
    }

    fn take(source: &mut BufferSource) -> Self::Buffers {
        source.many(O::take)
    }
}

impl<'a, P, R: Recorder, A: Inputs<'a, P, R>> Inputs<'a, Vec<P>, R> for Vec<A> {
    fn put(self, sink: &mut InputSink<'a>) {
        sink.0.push(Item::Count(self.len()));
        self.into_iter().for_each(|item| item.put(sink));
    }
}

impl<P: Ports, const N: usize> Ports for [P; N] {
    fn make(source: &mut HandleSource) -> Self {
        std::array::from_fn(|_| P::make(source))
    }
}

impl<O: Outputs, const N: usize> Outputs for [O; N] {
    type Buffers = [O::Buffers; N];

    fn give(self, sink: &mut OutputSink) {
        self.into_iter().for_each(|item| item.give(sink));
    }

    fn remake(source: &mut HandleSource) -> Self {
        std::array::from_fn(|_| O::remake(source))
    }

    fn take(source: &mut BufferSource) -> Self::Buffers {
        std::array::from_fn(|_| O::take(source))
    }
}

impl<'a, P, R: Recorder, A: Inputs<'a, P, R>, const N: usize> Inputs<'a, [P; N], R> for [A; N] {
    fn put(self, sink: &mut InputSink<'a>) {
        self.into_iter().for_each(|item| item.put(sink));
    }
}

impl<'a, 'b, P, R: Recorder, A, const N: usize> Inputs<'a, [P; N], R> for &'b [A; N]
where
    &'b A: Inputs<'a, P, R>,
{
    fn put(self, sink: &mut InputSink<'a>) {
        self.each_ref().put(sink);
    }
}

impl<'a, 'b, P, R: Recorder, A, const N: usize> Inputs<'a, [P; N], R> for &'b mut [A; N]
where
    &'b mut A: Inputs<'a, P, R>,
{
    fn put(self, sink: &mut InputSink<'a>) {
        self.each_mut().put(sink);
    }
}

impl<'a, 'b, P, R: Recorder, A> Inputs<'a, Vec<P>, R> for &'b Vec<A>
where
    &'b A: Inputs<'a, P, R>,
{
    fn put(self, sink: &mut InputSink<'a>) {
        Vec::from_iter(self).put(sink);
    }
}

impl<'a, 'b, P, R: Recorder, A> Inputs<'a, Vec<P>, R> for &'b mut Vec<A>
where
    &'b mut A: Inputs<'a, P, R>,
{
    fn put(self, sink: &mut InputSink<'a>) {
        Vec::from_iter(self).put(sink);
    }
}
