//! Images as the parameters of a kernel, and as what a closure captures.

use std::fmt;

use volten_compiler::rust::{Parameter, Returns};
use volten_types::{Dimension, Format};

use super::call::Call;
use super::captures::{Capture, CaptureMemory};
use super::parameters::{Argument, Declared, EachPixel, Whole, WholeMut, element};
use crate::element::Element;
use crate::language::atomic::Atomic;
use crate::language::slots::Slot;
use crate::language::texture::{Texture, Texture3d, TextureArray};
use crate::resource::args::AsArgument;
use crate::resource::gpu::Gpu;
use crate::resource::image::{Image, Level, LevelMut, Visible};
use crate::resource::recorder::Recorder;

/// A pixel as a kernel loads and stores it.
#[diagnostic::on_unimplemented(
    message = "a pixel is a `[f32; 4]`, a `[u32; 4]` or an `[i32; 4]`, not `{Self}`"
)]
pub trait Pixel {
    /// The type of its numbers.
    type Channel: Element;
}

impl Pixel for [f32; 4] {
    type Channel = f32;
}

impl Pixel for [u32; 4] {
    type Channel = u32;
}

impl Pixel for [i32; 4] {
    type Channel = i32;
}

/// A texture of [`Pixel`]s.
#[diagnostic::on_unimplemented(message = "`format` needs a texture of pixels here, not `{Self}`")]
pub trait Textured {
    /// The parameter for a reference to it, which may be written if it has a format.
    fn parameter(name: &'static str, format: Option<Format>) -> Parameter;
}

/// The parameter `#[format(..)] x: &mut T`.
pub fn written_texture<T: Textured + ?Sized>(name: &'static str, format: Format) -> Parameter {
    T::parameter(name, Some(format))
}

/// That a kernel returns a `P` as a pixel.
pub fn returns_pixel<P: Pixel>(format: Format) -> Returns {
    Returns::Pixel(format, element::<P::Channel>())
}

#[diagnostic::do_not_recommend]
impl<P: Pixel> Declared for EachPixel<P> {
    fn parameter(name: &'static str) -> Parameter {
        Parameter::Pixel(name, element::<P::Channel>())
    }
}

/// Lets images and levels be passed for a parameter, to read or to write.
macro_rules! images {
    (read $generics:tt $parameter:ty) => {
        images!($generics $parameter: &Image<R>, Level<'_, R>, &Level<'_, R>, &LevelMut<'_, R>);
    };
    (write $generics:tt $parameter:ty) => {
        images!($generics $parameter: &mut Image<R>, LevelMut<'_, R>, &mut LevelMut<'_, R>);
    };
    ($generics:tt $parameter:ty: $($ty:ty),*) => { $(images!(@one $generics $parameter, $ty);)* };
    (@one [$($generics:tt)*] $parameter:ty, $ty:ty) => {
        #[diagnostic::do_not_recommend]
        impl<R: Recorder, $($generics)*> Argument<$parameter, R> for $ty {
            #[inline(always)]
            fn pass<'a>(&'a self, call: &mut Call<'a, R>) {
                call.push::<()>(None, self.as_argument());
            }
        }
    };
}

images!(read [P] EachPixel<P>);

macro_rules! textures {
    ($($texture:ident: $dimension:ident),*) => {$(
        impl<P: Pixel> Textured for $texture<P> {
            fn parameter(name: &'static str, format: Option<Format>) -> Parameter {
                Parameter::Texture(name, element::<P::Channel>(), Dimension::$dimension, format)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T> Declared for Whole<$texture<[T; 4]>> where [T; 4]: Pixel {
            fn parameter(name: &'static str) -> Parameter {
                <$texture<[T; 4]>>::parameter(name, None)
            }
        }

        textures!(@atomic $texture, u32, R32U);
        textures!(@atomic $texture, i32, R32I);
        images!(read [T] Whole<$texture<[T; 4]>>);
        images!(write [T] WholeMut<$texture<[T; 4]>>);
        images!(write [T] Whole<$texture<Atomic<T>>>);
    )*};
    (@atomic $texture:ident, $number:ident, $format:ident) => {
        #[diagnostic::do_not_recommend]
        impl Declared for Whole<$texture<Atomic<$number>>> {
            fn parameter(name: &'static str) -> Parameter {
                written_texture::<$texture<[$number; 4]>>(name, Format::$format)
            }
        }
    };
}

textures!(Texture: D2, TextureArray: D2Array, Texture3d: D3);

/// An image that a closure captures as a `&T`. [`Image::as_texture`] makes one.
pub struct TextureRef<'a, T, R: Recorder = Gpu>(Visible<'a, R>, Slot<T>);

impl<R: Recorder> Image<R> {
    /// Itself, for a closure to capture as a `&T`, such as a [`Texture3d`] or a `Texture<[u32; 4]>`. A closure
    /// sees a plain `&Image` as a [`Texture`] of floats. The call checks that the image is a `T`.
    pub fn as_texture<T>(&self) -> TextureRef<'_, T, R> {
        TextureRef(self.visible(), Slot::new())
    }
}

impl<R: Recorder> Level<'_, R> {
    /// Itself, for a closure to capture as a `&T` that has one level. See [`Image::as_texture`].
    pub fn as_texture<T>(&self) -> TextureRef<'_, T, R> {
        TextureRef(self.visible(), Slot::new())
    }
}

impl<T, R: Recorder> Clone for TextureRef<'_, T, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, R: Recorder> Copy for TextureRef<'_, T, R> {}

impl<T, R: Recorder> fmt::Debug for TextureRef<'_, T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<'a, R: Recorder> CaptureMemory<'a> for &'a Image<R> {
    type Captured = TextureRef<'a, Texture, R>;

    fn captured_by_closure(self) -> Self::Captured {
        self.as_texture()
    }
}

impl<'a, T, R: Recorder> CaptureMemory<'a> for TextureRef<'a, T, R> {
    type Captured = Self;

    fn captured_by_closure(self) -> Self {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<'a, 'b: 'a, T: Textured + 'static, R: Recorder> Capture<'a, R> for TextureRef<'b, T, R> {
    type Inside = &'static T;

    fn parameter(name: &'static str) -> Parameter {
        T::parameter(name, None)
    }

    fn pass(self, call: &mut Call<'a, R>) {
        call.push::<()>(None, self.0.as_argument());
    }
}
