//! The typed inputs and outputs of a plan, and their flat form.
//!
//! A structure is flattened depth first, with the length of each `Vec` before its items. The hidden
//! methods are public for [`ports!`](crate::ports), so a leaf checks the piece that it is given.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::{Handle, ImageHandle, Param, Planner};
use crate::args::Loan;
use crate::backend::{Memory, Need};
use crate::{ArgumentProblem, Buffer, Error, Gpu, Image, Recorder, Result, Shape, Slice, SliceMut};

/// What a plan can take: a [`Handle`], an [`ImageHandle`], a [`Param`], `()`, or a tuple, array, `Vec` or
/// [`ports!`](crate::ports) struct of such things.
///
/// Only volten and its macros implement it. Its items are hidden, and are not part of the API.
pub trait Ports: Sized {
    #[doc(hidden)]
    fn make(maker: &mut Maker) -> Self;
}

/// What a plan can return: the same as [`Ports`], but for [`Param`]. Only volten implements it.
pub trait Outputs: Sized {
    /// What a run returns: the same structure, with a [`Buffer`] for each [`Handle`] and an
    /// [`Image`] for each [`ImageHandle`].
    type Buffers;

    #[doc(hidden)]
    fn give(self, giver: &mut Giver);

    #[doc(hidden)]
    fn remake(maker: &mut Maker) -> Self;

    #[doc(hidden)]
    fn take(taker: &mut Taker) -> Self::Buffers;
}

/// What can be passed for the inputs `I`: the same structure, with
///
/// - `&buffer` or a [`Slice`] for a [`Handle`] that the plan only reads;
/// - `&mut buffer` or a [`SliceMut`] for one that it writes;
/// - `&image` or `&mut image` for an [`ImageHandle`];
/// - a value, or a buffer of one element, for a [`Param`].
///
/// Only volten implements it.
#[diagnostic::on_unimplemented(message = "`{Self}` does not fit a plan's input `{I}`")]
pub trait Inputs<'a, I, R: Recorder = Gpu> {
    #[doc(hidden)]
    fn lend(self, lender: &mut Lender<'a>);
}

/// What a plan is built for, of one flattened input or output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    Memory { shape: Shape, need: Need },
    Count(usize),
}

/// A flattened input or output, with its memory.
pub(super) enum Piece<R: Recorder> {
    Memory(Memory<R>, Shape),
    Count(usize),
}

/// A flattened argument of a run.
#[derive(Debug)]
pub(super) enum Item {
    Memory(Loan),
    Value(Vec<u8>),
    Count(usize),
}

impl Form {
    /// A piece of this form, with the memory that `memory` gives.
    pub(super) fn fill<R: Recorder>(
        self,
        memory: impl FnOnce(Need) -> Result<Memory<R>>,
    ) -> Result<Piece<R>> {
        Ok(match self {
            Self::Memory { shape, need } => Piece::Memory(memory(need)?, shape),
            Self::Count(count) => Piece::Count(count),
        })
    }
}

impl<R: Recorder> Piece<R> {
    pub(super) fn form(&self) -> Form {
        match *self {
            Self::Memory(ref memory, shape) => Form::Memory { shape, need: memory.need() },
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
            Self::Memory(loan) => Form::Memory { shape: loan.view.shape, need: loan.need() },
            Self::Value(bytes) => {
                Form::Memory { shape: 1.into(), need: Need::Bytes(bytes.len() as u64) }
            }
            Self::Count(count) => Form::Count(*count),
        }
    }
}

pub(super) fn lent_for_reading(plan: &str, input: &str) -> Error {
    let reason =
        "the plan writes to it, but it was lent for reading; pass `&mut buffer` or a `SliceMut`";
    Error::argument(plan, input, ArgumentProblem::ReadOnly, reason)
}

/// Gathers the arguments of a run, which stay borrowed for `'a`.
#[derive(Debug)]
pub struct Lender<'a>(Vec<Item>, PhantomData<&'a ()>);

impl<'a> Lender<'a> {
    pub(super) fn flatten<I, R: Recorder>(inputs: impl Inputs<'a, I, R>) -> Vec<Item> {
        let mut lender = Self(Vec::new(), PhantomData);
        inputs.lend(&mut lender);
        lender.0
    }
}

/// Gathers the handles that a builder returns.
pub struct Giver(Vec<Piece<Planner>>);

impl Giver {
    pub(super) fn flatten(outputs: impl Outputs) -> Vec<Piece<Planner>> {
        let mut giver = Self(Vec::new());
        outputs.give(&mut giver);
        giver.0
    }
}

/// Hands out flattened pieces as typed buffers.
pub struct Dealer<R: Recorder>(std::vec::IntoIter<Piece<R>>);

/// Hands out handles.
pub type Maker = Dealer<Planner>;

/// Hands out the buffers that a run has written.
pub type Taker = Dealer<Gpu>;

impl<R: Recorder> Dealer<R> {
    pub(super) fn new(pieces: Vec<Piece<R>>) -> Self {
        Self(pieces.into_iter())
    }

    fn buffer<T>(&mut self) -> Buffer<T, R> {
        match self.0.next() {
            Some(Piece::Memory(memory, shape))
                if memory.canvas.is_none()
                    && shape.count().checked_mul(size_of::<T>()) == Some(memory.bytes as usize) =>
            {
                Buffer::from_memory(memory, shape)
            }
            _ => panic!("a plan's ports were flattened in another order"),
        }
    }

    fn image(&mut self) -> Image<R> {
        match self.0.next() {
            Some(Piece::Memory(memory, _)) if memory.canvas.is_some() => Image::from_memory(memory),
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

impl<R: Recorder> std::fmt::Debug for Dealer<R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.0.as_slice().iter().map(Piece::form)).finish()
    }
}

impl std::fmt::Debug for Giver {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.0.iter().map(Piece::form)).finish()
    }
}

impl<T: Pod> Ports for Handle<T> {
    fn make(maker: &mut Maker) -> Self {
        maker.buffer()
    }
}

impl<T: Pod> Ports for Param<T> {
    fn make(maker: &mut Maker) -> Self {
        const { assert!(size_of::<T>() > 0, "a parameter must have a size") };
        Self(maker.buffer())
    }
}

impl<T: Pod> Outputs for Handle<T> {
    type Buffers = Buffer<T>;

    fn give(self, giver: &mut Giver) {
        let (memory, shape) = self.into_parts();
        giver.0.push(Piece::Memory(memory, shape));
    }

    fn remake(maker: &mut Maker) -> Self {
        maker.buffer()
    }

    fn take(taker: &mut Taker) -> Buffer<T> {
        taker.buffer()
    }
}

impl Ports for ImageHandle {
    fn make(maker: &mut Maker) -> Self {
        maker.image()
    }
}

impl Outputs for ImageHandle {
    type Buffers = Image;

    fn give(self, giver: &mut Giver) {
        let shape = self.size().into();
        giver.0.push(Piece::Memory(self.into_memory(), shape));
    }

    fn remake(maker: &mut Maker) -> Self {
        maker.image()
    }

    fn take(taker: &mut Taker) -> Image {
        taker.image()
    }
}

impl<'a, 'b: 'a, R: Recorder> Inputs<'a, ImageHandle, R> for &'b Image<R> {
    fn lend(self, lender: &mut Lender<'a>) {
        lender.0.push(Item::Memory(Loan::of_image(self, false)));
    }
}

impl<'a, 'b: 'a, R: Recorder> Inputs<'a, ImageHandle, R> for &'b mut Image<R> {
    fn lend(self, lender: &mut Lender<'a>) {
        lender.0.push(Item::Memory(Loan::of_image(self, true)));
    }
}

macro_rules! lent {
    ($($ty:ty as $port:ident => $is_mutable:literal,)*) => {$(
        impl<'a, 'b: 'a, T: Pod, R: Recorder> Inputs<'a, $port<T>, R> for $ty {
            fn lend(self, lender: &mut Lender<'a>) {
                lender.0.push(Item::Memory(Loan::of(self.as_slice(), $is_mutable)));
            }
        }
    )*};
}

lent! {
    &'b Buffer<T, R> as Handle => false,
    Slice<'b, T, R> as Handle => false,
    &'b mut Buffer<T, R> as Handle => true,
    SliceMut<'b, T, R> as Handle => true,
    &'b Buffer<T, R> as Param => false,
    Slice<'b, T, R> as Param => false,
}

impl<'a, 'b: 'a, T: Pod> Inputs<'a, Param<T>, Planner> for &'b Param<T> {
    fn lend(self, lender: &mut Lender<'a>) {
        lender.0.push(Item::Memory(Loan::of(self.as_slice(), false)));
    }
}

impl<T: Pod, R: Recorder> Inputs<'_, Param<T>, R> for T {
    fn lend(self, lender: &mut Lender<'_>) {
        lender.0.push(Item::Value(bytemuck::bytes_of(&self).to_vec()));
    }
}

impl<P: Ports> Ports for Vec<P> {
    fn make(maker: &mut Maker) -> Self {
        maker.many(P::make)
    }
}

impl<O: Outputs> Outputs for Vec<O> {
    type Buffers = Vec<O::Buffers>;

    fn give(self, giver: &mut Giver) {
        giver.0.push(Piece::Count(self.len()));
        self.into_iter().for_each(|item| item.give(giver));
    }

    fn remake(maker: &mut Maker) -> Self {
        maker.many(O::remake)
    }

    fn take(taker: &mut Taker) -> Self::Buffers {
        taker.many(O::take)
    }
}

impl<'a, P, R: Recorder, A: Inputs<'a, P, R>> Inputs<'a, Vec<P>, R> for Vec<A> {
    fn lend(self, lender: &mut Lender<'a>) {
        lender.0.push(Item::Count(self.len()));
        self.into_iter().for_each(|item| item.lend(lender));
    }
}

impl<P: Ports, const N: usize> Ports for [P; N] {
    fn make(maker: &mut Maker) -> Self {
        std::array::from_fn(|_| P::make(maker))
    }
}

impl<O: Outputs, const N: usize> Outputs for [O; N] {
    type Buffers = [O::Buffers; N];

    fn give(self, giver: &mut Giver) {
        self.into_iter().for_each(|item| item.give(giver));
    }

    fn remake(maker: &mut Maker) -> Self {
        std::array::from_fn(|_| O::remake(maker))
    }

    fn take(taker: &mut Taker) -> Self::Buffers {
        std::array::from_fn(|_| O::take(taker))
    }
}

impl<'a, P, R: Recorder, A: Inputs<'a, P, R>, const N: usize> Inputs<'a, [P; N], R> for [A; N] {
    fn lend(self, lender: &mut Lender<'a>) {
        self.into_iter().for_each(|item| item.lend(lender));
    }
}
