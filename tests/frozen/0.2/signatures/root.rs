//! Devices, buffers and kernels.

use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};

use half::bf16;
use volten::rust::{Closure, Elements, Extent, GridRef, Returned, Row};
use volten::{
    Arg, Args, Buffer, Counted, DeviceChoice, DeviceInfo, Dimension, Element, Feature, Gpu,
    GpuBuilder, Kernel, KernelBuilder, Level, LevelMut, Limits, MatrixElement, Readable, Recorder,
    Result, Shape, Slice,
};

signatures! {
    KernelBuilder::dimension: fn(KernelBuilder, &str, Dimension) -> KernelBuilder;
    {T: Element} KernelBuilder::channel_type::<T>: fn(KernelBuilder, &str) -> KernelBuilder;

    Kernel::allow_out_of_range: fn(&Kernel) -> Kernel;
    Kernel::with_load_hook: fn(&Kernel, &str) -> Result<Kernel>;

    {'a, R: Recorder} Args::work: fn(Args<'a, R>, u64) -> Args<'a, R>;

    {T: Element, R: Recorder} Buffer::as_grid: fn(&Buffer<T, R>) -> GridRef<'_, T, R>;

    {T, R: Recorder} Counted::capacity: fn(&Counted<T, R>) -> usize;
    {T, R: Recorder} Counted::count: fn(&Counted<T, R>) -> &Buffer<u32, R>;
    {'a, T: Element, R: Recorder, X: Into<Slice<'a, u32, R>>} Counted::<T, R>::new:
        fn(Buffer<T, R>, X) -> Result<Counted<T, R>>;
    {T: Element, R: Recorder} Counted::into_padded:
        fn(Counted<T, R>, T) -> Result<(Buffer<T, R>, Buffer<u32, R>)>;
    {T: Element} Counted::read: fn(&Counted<T>) -> Result<Vec<T>>;

    {'a, I: Elements<Gpu>, T: Element, X: Closure<'a, (I::Item,), T, Gpu>} Gpu::map::<I, T>:
        fn(&Gpu, I, X) -> Result<I::Output<T>>;
    {'a, I: Elements<Gpu>, X: Closure<'a, (I::Item,), (), Gpu>} Gpu::update::<I>:
        fn(&Gpu, I, X) -> Result<()>;
    {'a, E: Extent, T: Element, X: Closure<'a, (E::Index,), T, Gpu>} Gpu::generate::<E, T>:
        fn(&Gpu, E, X) -> Result<Buffer<T, Gpu>>;

    GpuBuilder::copy_threads: fn(GpuBuilder, usize) -> GpuBuilder;
    GpuBuilder::max_submission_work: fn(GpuBuilder, u64) -> GpuBuilder;
    GpuBuilder::presentable: fn(GpuBuilder, bool) -> GpuBuilder;

    {const N: usize} Shape::row_major::<N>: fn([usize; N]) -> Shape;
}

fields! {
    DeviceInfo { uuid: [u8; 16], driver_uuid: [u8; 16], cores: Option<u32> }
    Limits { max_submission_work: u64, max_volume_size: u32, max_image_layers: u32 }
}

unit_variants! {
    MatrixElement { Bf16 }
    Feature { CooperativeMatrixBf16, ExternalMemory, ExternalTimelines }
}

variants! {
    DeviceChoice::Uuid { 0: [u8; 16] }
}

traits! {
    bf16: Element;
    {'a, 'b: 'a, R: Recorder} Level<'b, R>: Arg<'a, R>;
    {'a, 'b: 'a, R: Recorder} &'b Level<'_, R>: Arg<'a, R>;
    {'a, 'b: 'a, R: Recorder} &'b LevelMut<'_, R>: Arg<'a, R>;
    {'a, 'b: 'a, R: Recorder} LevelMut<'b, R>: Arg<'a, R>;
    {'a, 'b: 'a, R: Recorder} &'b mut LevelMut<'_, R>: Arg<'a, R>;
    {T: Element} Counted<T>: Readable<Host = Vec<T>>;
    {T, R: Recorder} Counted<T, R>: Send, Sync, Debug;
    {T, R: Recorder + Unpin} Counted<T, R>: Unpin;
    {T, R: Recorder + UnwindSafe + RefUnwindSafe} Counted<T, R>: UnwindSafe;
    {T, R: Recorder + RefUnwindSafe} Counted<T, R>: RefUnwindSafe;
}

fn call_kernel_closure<'a, A: Row, O: Returned, R: Recorder>(
    it: &Kernel,
    captures: Args<'a, R>,
) -> Result<impl Closure<'a, A, O, R>> {
    Kernel::closure::<A, O, R>(it, captures)
}
