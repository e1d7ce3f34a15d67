//! Images, their levels and their formats.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::Deref;
use std::panic::{RefUnwindSafe, UnwindSafe};

use bytemuck::Pod;
use volten::rust::TextureRef;
use volten::{
    Buffer, Dimension, Format, Image, ImageDesc, Level, LevelMut, Recorder, Result, Sampled,
    Sampler, Shape, Slice, SliceMut,
};

signatures! {
    {R: Recorder} Image::level: fn(&Image<R>, usize) -> Result<Level<'_, R>>;
    {R: Recorder} Image::level_mut: fn(&mut Image<R>, usize) -> Result<LevelMut<'_, R>>;
    {R: Recorder} Image::<R>::new: fn(&R, ImageDesc) -> Result<Image<R>>;
    {R: Recorder, T: Pod} Image::<R>::upload::<T>: fn(&R, ImageDesc, &[T]) -> Result<Image<R>>;
    {R: Recorder} Image::desc: fn(&Image<R>) -> ImageDesc;
    {R: Recorder} Image::fill_integers: fn(&mut Image<R>, [i64; 4]) -> Result<()>;
    {R: Recorder, T} Image::as_texture::<T>: fn(&Image<R>) -> TextureRef<'_, T, R>;

    {'l, T: Pod} Level::read::<T>: fn(&Level<'l>) -> Result<Vec<T>>;
    {'a, R: Recorder} Level::sampled: fn(&'a Level<'a, R>, Sampler) -> Sampled<'a, R>;
    {'a, R: Recorder, T} Level::as_texture::<T>: fn(&'a Level<'a, R>) -> TextureRef<'a, T, R>;
    {'l, R: Recorder} Level::shape: fn(&Level<'l, R>) -> Shape;
    {'l, R: Recorder, T: Pod} Level::to_buffer::<T>: fn(&Level<'l, R>) -> Result<Buffer<T, R>>;
    {'l, 'a, R: Recorder, T: Pod, X: Into<SliceMut<'a, T, R>>} Level::copy_to::<T>:
        fn(&Level<'l, R>, X) -> Result<()>;

    {'l, R: Recorder, T: Pod} LevelMut::write::<T>: fn(&mut LevelMut<'l, R>, &[T]) -> Result<()>;
    {'l, 'a, R: Recorder, T: Pod, X: Into<Slice<'a, T, R>>} LevelMut::copy_from::<T>:
        fn(&mut LevelMut<'l, R>, X) -> Result<()>;

    Format::all: fn() -> &'static [Format];
    Format::channels: fn(Format) -> usize;
    Format::is_integer: fn(Format) -> bool;
    Format::is_srgb: fn(Format) -> bool;

    ImageDesc::new: fn(Format, [usize; 2]) -> ImageDesc;
    ImageDesc::layered: fn(Format, [usize; 3]) -> ImageDesc;
    ImageDesc::volume: fn(Format, [usize; 3]) -> ImageDesc;
    ImageDesc::with_levels: fn(ImageDesc, usize) -> ImageDesc;
    ImageDesc::with_all_levels: fn(ImageDesc) -> ImageDesc;
    ImageDesc::format: fn(ImageDesc) -> Format;
    ImageDesc::dimension: fn(ImageDesc) -> Dimension;
    ImageDesc::size: fn(ImageDesc) -> [usize; 3];
    ImageDesc::levels: fn(ImageDesc) -> usize;
}

unit_variants! {
    Dimension { D2, D2Array, D3 }
    Format { Rg8, Bgra8, Sbgra8, R16F, Rg16F, Rg32F, R8U, Rg8U, Rgba8U, R16U, Rg16U, Rgba16U, R32U,
        Rg32U, Rgba32U, R8I, Rg8I, Rgba8I, R16I, Rg16I, Rgba16I, R32I, Rg32I, Rgba32I }
}

traits! {
    {'a, R: Recorder} Level<'a, R>: Send, Sync, Unpin;
    {'a, R: Recorder + RefUnwindSafe} Level<'a, R>: UnwindSafe, RefUnwindSafe;
    {R: Recorder} Level<'_, R>: Debug;
    {'a, R: Recorder} LevelMut<'a, R>: Send, Sync, Unpin, Deref<Target = Level<'a, R>>;
    {'a, R: Recorder + RefUnwindSafe} LevelMut<'a, R>: UnwindSafe, RefUnwindSafe;
    {R: Recorder} LevelMut<'_, R>: Debug;
    Dimension: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, Default,
        PartialEq, Eq, Hash, PartialOrd, Ord, Display;
    ImageDesc: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq,
        Hash, PartialOrd, Ord, Display;
}

fn call_image_levels_mut<R: Recorder>(
    it: &mut Image<R>,
) -> impl ExactSizeIterator<Item = LevelMut<'_, R>> + DoubleEndedIterator {
    Image::levels_mut(it)
}
