//! Images and samplers.

use std::fmt::Debug;
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};

use bytemuck::Pod;
use image::DynamicImage;
use volten::{
    Buffer, Edge, Format, HostBuffer, Image, Readback, Recorder, Result, Sampled, Sampler, Slice,
    SliceMut,
};

signatures! {
    {R: Recorder} Image::from_dynamic: fn(&R, Format, &DynamicImage) -> Result<Image<R>>;
    Image::to_dynamic: fn(&Image) -> Result<DynamicImage>;
    {T: Pod} Image::read::<T>: fn(&Image) -> Result<Vec<T>>;
    {T: Pod} Image::read_into::<T>: fn(&Image, &mut [T]) -> Result<()>;
    {T: Pod} Image::read_later::<T>: fn(&Image) -> Result<Readback<T>>;
    {T: Pod} Image::write_from_host::<T>: fn(&mut Image, &HostBuffer<T>) -> Result<()>;
    {T: Pod} Image::read_to_host::<T>: fn(&Image, &mut HostBuffer<T>) -> Result<()>;
    {R: Recorder} Image::format: fn(&Image<R>) -> Format;
    {R: Recorder} Image::size: fn(&Image<R>) -> [usize; 2];
    {R: Recorder} Image::set_label: fn(&mut Image<R>, &str);
    {R: Recorder} Image::with_label: fn(Image<R>, &str) -> Image<R>;
    {R: Recorder} Image::sampled: fn(&Image<R>, Sampler) -> Sampled<'_, R>;
    {R: Recorder, T: Pod} Image::write::<T>: fn(&mut Image<R>, &[T]) -> Result<()>;
    {R: Recorder} Image::fill: fn(&mut Image<R>, [f32; 4]) -> Result<()>;
    {R: Recorder} Image::try_clone: fn(&Image<R>) -> Result<Image<R>>;
    {R: Recorder, T: Pod} Image::to_buffer::<T>: fn(&Image<R>) -> Result<Buffer<T, R>>;
    {'a, R: Recorder, T: Pod, X: Into<Slice<'a, T, R>>} Image::copy_from::<T>:
        fn(&mut Image<R>, X) -> Result<()>;
    {'a, R: Recorder, T: Pod, X: Into<SliceMut<'a, T, R>>} Image::copy_to::<T>:
        fn(&Image<R>, X) -> Result<()>;

    Sampler::NEAREST: Sampler;
    Sampler::LINEAR: Sampler;
    Sampler::edge: fn(Sampler, Edge) -> Sampler;
}

traits! {
    {R: Recorder} Image<R>: Send, Sync, Debug;
    {R: Recorder + Unpin} Image<R>: Unpin;
    {R: Recorder + UnwindSafe} Image<R>: UnwindSafe;
    {R: Recorder + RefUnwindSafe} Image<R>: RefUnwindSafe;

    {'a, R: Recorder} Sampled<'a, R>: Send, Sync, Unpin, Copy;
    {'a, R: Recorder + RefUnwindSafe} Sampled<'a, R>: UnwindSafe, RefUnwindSafe;
    {'a, R: Clone + Recorder} Sampled<'a, R>: Clone;
    {'a, R: Debug + Recorder} Sampled<'a, R>: Debug;

    Sampler: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, PartialEq, Eq, Hash, Debug;
}

const _: Sampler = Sampler::LINEAR.edge(Edge::Zero);

fn on_a_gpu_by_default<'a>(sampled: Sampled<'a>) -> Sampled<'a, volten::Gpu> {
    sampled
}
