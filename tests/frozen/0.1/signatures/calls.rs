//! Arguments, and what takes calls.

use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};

use bytemuck::Pod;
use volten::{
    Arg, Args, Buffer, DeviceInfo, Element, Format, Gpu, Image, Kernel, Param, Planner, Recorder,
    Result, Sampled, Sampler, Shape, Slice, SliceMut,
};

signatures! {
    {'a, R: Recorder} Args::new: fn() -> Args<'a, R>;
    {'a, R: Recorder, A: Arg<'a, R>, X: AsRef<str>} Args::set::<A>:
        fn(Args<'a, R>, X, A) -> Args<'a, R>;
    {'a, R: Recorder, X: Into<Shape>} Args::threads: fn(Args<'a, R>, X) -> Args<'a, R>;
    {'a, R: Recorder} Args::groups: fn(Args<'a, R>, [u32; 3]) -> Args<'a, R>;
    {'a, R: Recorder, X: Into<Slice<'a, u32, R>>} Args::threads_from:
        fn(Args<'a, R>, X) -> Args<'a, R>;
    {'a, R: Recorder, X: Into<Slice<'a, u32, R>>} Args::groups_from:
        fn(Args<'a, R>, X) -> Args<'a, R>;

    {R: Recorder} R::device: fn(&R) -> &DeviceInfo;
    {R: Recorder, T: Pod} R::upload::<T>: fn(&R, &[T]) -> Result<Buffer<T, R>>;
    {R: Recorder, T: Pod} R::zeros::<T>: fn(&R, usize) -> Result<Buffer<T, R>>;
    {R: Recorder, T: Pod} R::uninit::<T>: unsafe fn(&R, usize) -> Result<Buffer<T, R>>;
    {R: Recorder} R::run: fn(&R, &Kernel, Args<'_, R>) -> Result<()>;
    {R: Recorder, T: Element} R::call::<T>: fn(&R, &Kernel, Args<'_, R>) -> Result<Buffer<T, R>>;
    {R: Recorder} R::image: fn(&R, Format, [usize; 2]) -> Result<Image<R>>;
    {R: Recorder, T: Pod} R::upload_image::<T>:
        fn(&R, Format, [usize; 2], &[T]) -> Result<Image<R>>;
    {R: Recorder} R::call_image: fn(&R, &Kernel, Args<'_, R>) -> Result<Image<R>>;
    {'a, R: Recorder, T: Pod, X: Into<Slice<'a, T, R>>, Y: Into<SliceMut<'a, T, R>>} R::copy::<T>:
        fn(&R, X, Y) -> Result<()>;
    {R: Recorder, S, X: FnMut(&S) -> Result<S>} R::repeat::<S>: fn(&R, usize, S, X) -> Result<S>;
    {R: Recorder, T: Pod, X: FnMut(&Buffer<T, R>, &mut Buffer<T, R>) -> Result<()>}
        R::ping_pong::<T>: fn(&R, usize, Buffer<T, R>, X) -> Result<Buffer<T, R>>;
}

traits! {
    {'a, T: Pod, R: Recorder} T: Arg<'a, R>;
    {'a, 'b: 'a, T: Pod, R: Recorder} &'b Buffer<T, R>: Arg<'a, R>;
    {'a, 'b: 'a, T: Pod, R: Recorder} Slice<'b, T, R>: Arg<'a, R>;
    {'a, 'b: 'a, 'c: 'b, T: Pod, R: Recorder} &'b Slice<'c, T, R>: Arg<'a, R>;
    {'a, 'b: 'a, 'c: 'b, T: Pod, R: Recorder} &'b SliceMut<'c, T, R>: Arg<'a, R>;
    {'a, 'b: 'a, T: Pod, R: Recorder} &'b mut Buffer<T, R>: Arg<'a, R>;
    {'a, 'b: 'a, T: Pod, R: Recorder} SliceMut<'b, T, R>: Arg<'a, R>;
    {'a, 'b: 'a, 'c: 'b, T: Pod, R: Recorder} &'b mut SliceMut<'c, T, R>: Arg<'a, R>;
    {'a, 'b: 'a, R: Recorder} &'b Image<R>: Arg<'a, R>;
    {'a, 'b: 'a, R: Recorder} &'b mut Image<R>: Arg<'a, R>;
    {'a, 'b: 'a, R: Recorder} Sampled<'b, R>: Arg<'a, R>;
    {'a, R: Recorder} Sampler: Arg<'a, R>;
    {'a, 'b: 'a, T: Pod} &'b Param<T>: Arg<'a, Planner>;

    {'a, R: Recorder} Args<'a, R>: Send, Sync, Unpin, Default, Debug;
    {'a, R: Recorder + RefUnwindSafe} Args<'a, R>: UnwindSafe, RefUnwindSafe;

    {T: Recorder} T: Send, Sync;
    Gpu: Recorder;
    Planner: Recorder;
}

fn a_recorder_borrows_nothing<R: Recorder>(recorder: R) -> impl Sized + 'static {
    recorder
}

fn on_a_gpu_by_default<'a>(argument: impl Arg<'a>) -> impl Arg<'a, Gpu> {
    argument
}

fn a_loan_can_be_shortened<'long: 'short, 'short>(args: Args<'long>) -> Args<'short> {
    args
}
