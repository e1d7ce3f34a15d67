//! What can be an argument.

use bytemuck::Pod;

use crate::bind::Argument;
use crate::device::Sampler;
use crate::resource::buffer::{Buffer, Slice, SliceMut};
use crate::resource::gpu::Gpu;
use crate::resource::image::{Image, Level, LevelMut, Sampled, Visible};
use crate::resource::recorder::Recorder;

/// Something that can be passed to a kernel:
///
/// - `&Buffer` or a [`Slice`], for reading;
/// - `&mut Buffer` or a [`SliceMut`], for writing;
/// - `&Image`, `&mut Image`, a [`Level`] or a [`LevelMut`], [`image.sampled(..)`](Image::sampled) or a [`Sampler`];
/// - a plain value, for a scalar, a member of a block or a whole block.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an argument of this call",
    note = "pass `&buffer`, `&mut buffer`, a slice of one, an image, a sampler, or a value that is `bytemuck::Pod`",
    note = "a `Gpu` takes buffers and a plan's builder takes handles"
)]
pub trait Arg<'a, R: Recorder = Gpu>: Typed {}

/// The element type of an argument.
#[expect(private_bounds, reason = "this seals the trait")]
pub trait Typed: AsArgument {
    /// The type of a buffer's elements, or of a value itself.
    type Element: Pod;
}

pub(crate) trait AsArgument {
    fn as_argument(&self) -> Argument<&[u8]>;
}

impl<T: Pod, R: Recorder> Arg<'_, R> for T {}

impl<T: Pod> Typed for T {
    type Element = T;
}

impl<T: Pod> AsArgument for T {
    #[inline]
    fn as_argument(&self) -> Argument<&[u8]> {
        Argument::Value(bytemuck::bytes_of(self))
    }
}

macro_rules! buffers {
    ($($ty:ty => $is_mutable:literal,)*) => {$(
        impl<'a, 'b: 'a, T: Pod, R: Recorder> Arg<'a, R> for $ty {}

        impl<'b, T: Pod, R: Recorder> Typed for $ty {
            type Element = T;
        }

        impl<'b, T: Pod, R: Recorder> AsArgument for $ty {
            #[inline]
            fn as_argument(&self) -> Argument<&[u8]> {
                Argument::Buffer(self.as_slice().borrowed($is_mutable))
            }
        }
    )*};
}

buffers! {
    &'b Buffer<T, R> => false,
    Slice<'b, T, R> => false,
    &'b Slice<'_, T, R> => false,
    &'b SliceMut<'_, T, R> => false,
    &'b mut Buffer<T, R> => true,
    SliceMut<'b, T, R> => true,
    &'b mut SliceMut<'_, T, R> => true,
}

macro_rules! images {
    ($($ty:ty: $it:ident => $argument:expr,)*) => {$(
        impl<'a, 'b: 'a, R: Recorder> Arg<'a, R> for $ty {}

        impl<'b, R: Recorder> Typed for $ty {
            type Element = ();
        }

        impl<'b, R: Recorder> AsArgument for $ty {
            #[inline]
            fn as_argument(&self) -> Argument<&[u8]> {
                let $it = self;
                $argument
            }
        }
    )*};
}

images! {
    &'b Image<R>: image => Argument::Image(image.borrowed(false), None),
    &'b mut Image<R>: image => Argument::Image(image.borrowed(true), None),
    Level<'b, R>: level => Argument::Image(level.borrowed(false), None),
    &'b Level<'_, R>: level => Argument::Image(level.borrowed(false), None),
    &'b LevelMut<'_, R>: level => Argument::Image(level.borrowed(false), None),
    LevelMut<'b, R>: level => Argument::Image(level.borrowed(true), None),
    &'b mut LevelMut<'_, R>: level => Argument::Image(level.borrowed(true), None),
    Sampled<'b, R>: it => Argument::Image(it.image.borrowed(), Some(it.sampler.0)),
}

impl<R: Recorder> AsArgument for Visible<'_, R> {
    fn as_argument(&self) -> Argument<&[u8]> {
        Argument::Image(self.borrowed(), None)
    }
}

impl<R: Recorder> Arg<'_, R> for Sampler {}

impl Typed for Sampler {
    type Element = ();
}

impl AsArgument for Sampler {
    #[inline]
    fn as_argument(&self) -> Argument<&[u8]> {
        Argument::Sampler(self.0)
    }
}
