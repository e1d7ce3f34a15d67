//! What can be an argument.

use std::ptr;

use bytemuck::Pod;

use crate::backend::{BackendId, Canvas, Need, View};
use crate::element::{Layout, known_layout};
use crate::{Buffer, Gpu, Image, Recorder, Sampled, Sampler, Slice, SliceMut};

/// Something that can be passed to a kernel:
///
/// - `&Buffer` or a [`Slice`], for reading;
/// - `&mut Buffer` or a [`SliceMut`], for writing;
/// - `&Image`, `&mut Image`, [`image.sampled(..)`](Image::sampled) or a [`Sampler`];
/// - a plain value, for a scalar, a member of a block or a whole block.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an argument of this call",
    note = "pass `&buffer`, `&mut buffer`, a slice of one, an image, a sampler, or a value that is `bytemuck::Pod`",
    note = "a `Gpu` takes buffers and a plan's builder takes handles"
)]
#[expect(private_bounds, reason = "this seals the trait")]
pub trait Arg<'a, R: Recorder = Gpu>: Typed + Lend {}

/// The element type of an argument.
pub trait Typed {
    /// The type of a buffer's elements, or of a value itself.
    type Element: Pod;
}

pub(crate) trait Lend {
    fn lend(&self) -> Lent<'_>;
}

/// An argument's contents.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Lent<'a> {
    Buffer(Loan),
    Image(Loan, Option<Sampler>),
    Sampler(Sampler),
    Value(&'a [u8]),
}

impl Lent<'_> {
    /// What it is, for messages.
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Buffer(_) => "a buffer",
            Self::Image(_, None) => "an image",
            Self::Image(_, Some(_)) => "an image with a sampler",
            Self::Sampler(_) => "a sampler",
            Self::Value(_) => "a value",
        }
    }
}

/// A buffer or an image that has been lent to a call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Loan {
    pub view: View,
    pub owner: BackendId,
    pub is_mutable: bool,
    /// Set if it is an image.
    pub canvas: Option<Canvas>,
}

impl Loan {
    #[inline]
    pub(crate) fn of<T, R: Recorder>(slice: Slice<'_, T, R>, is_mutable: bool) -> Self {
        Self { view: slice.view(), owner: slice.recorder().id(), is_mutable, canvas: None }
    }

    #[inline]
    pub(crate) fn of_image<R: Recorder>(image: &Image<R>, is_mutable: bool) -> Self {
        let (memory, view) = (image.memory(), image.memory().view(image.size().into()));
        Self { view, owner: memory.backend.id(), is_mutable, canvas: memory.canvas }
    }

    pub(crate) fn need(&self) -> Need {
        self.canvas.map_or(Need::Bytes(self.view.region.bytes), Need::Image)
    }
}

/// What is known of a Rust type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HostType {
    /// `None` for a type that is only known to be `Pod`.
    pub layout: Option<&'static Layout>,
    facts: &'static (usize, fn() -> &'static str),
}

impl HostType {
    #[inline]
    pub(crate) fn of<T: Pod>(layout: Option<&'static Layout>) -> Self {
        let facts = const { &(size_of::<T>(), std::any::type_name::<T> as fn() -> _) };
        Self { layout: layout.or_else(known_layout::<T>), facts }
    }

    #[inline]
    pub(crate) fn size(self) -> u64 {
        self.facts.0 as u64
    }

    /// Never 0. Types with one key pass the same checks. Two of different sizes may share a layout.
    #[inline]
    pub(crate) fn key(self) -> u64 {
        let address =
            self.layout.map_or(ptr::from_ref(self.facts).addr(), |it| ptr::from_ref(it).addr());
        address as u64 ^ self.size().rotate_left(48)
    }

    pub(crate) fn name(self) -> &'static str {
        self.facts.1()
    }
}

impl<T: Pod, R: Recorder> Arg<'_, R> for T {}

impl<T: Pod> Typed for T {
    type Element = T;
}

impl<T: Pod> Lend for T {
    #[inline]
    fn lend(&self) -> Lent<'_> {
        Lent::Value(bytemuck::bytes_of(self))
    }
}

macro_rules! lent {
    ($($ty:ty => $is_mutable:literal,)*) => {$(
        impl<'a, 'b: 'a, T: Pod, R: Recorder> Arg<'a, R> for $ty {}

        impl<'b, T: Pod, R: Recorder> Typed for $ty {
            type Element = T;
        }

        impl<'b, T: Pod, R: Recorder> Lend for $ty {
            #[inline]
            fn lend(&self) -> Lent<'_> {
                Lent::Buffer(Loan::of(self.as_slice(), $is_mutable))
            }
        }
    )*};
}

lent! {
    &'b Buffer<T, R> => false,
    Slice<'b, T, R> => false,
    &'b Slice<'_, T, R> => false,
    &'b SliceMut<'_, T, R> => false,
    &'b mut Buffer<T, R> => true,
    SliceMut<'b, T, R> => true,
    &'b mut SliceMut<'_, T, R> => true,
}

macro_rules! lent_images {
    ($($ty:ty: $it:ident => $lent:expr,)*) => {$(
        impl<'a, 'b: 'a, R: Recorder> Arg<'a, R> for $ty {}

        impl<'b, R: Recorder> Typed for $ty {
            type Element = ();
        }

        impl<'b, R: Recorder> Lend for $ty {
            #[inline]
            fn lend(&self) -> Lent<'_> {
                let $it = self;
                $lent
            }
        }
    )*};
}

lent_images! {
    &'b Image<R>: image => Lent::Image(Loan::of_image(image, false), None),
    &'b mut Image<R>: image => Lent::Image(Loan::of_image(image, true), None),
    Sampled<'b, R>: it => Lent::Image(Loan::of_image(it.image, false), Some(it.sampler)),
}

impl<R: Recorder> Arg<'_, R> for Sampler {}

impl Typed for Sampler {
    type Element = ();
}

impl Lend for Sampler {
    #[inline]
    fn lend(&self) -> Lent<'_> {
        Lent::Sampler(*self)
    }
}
