//! The interface that eager code and plans share.

use bytemuck::Pod;
use volten_types::Format;

use crate::bind;
use crate::device::DeviceInfo;
use crate::element::Element;
use crate::error::{Result, here};
use crate::ir::{Backend, FirstWriter, Memory, bytes_of};
use crate::kernel::Kernel;
use crate::report::Caller;
use crate::resource::args::Args;
use crate::resource::buffer::Buffer;
use crate::resource::image::Image;
#[cfg(feature = "rust")]
use crate::resource::typed::{
    call::Closure,
    elements::Elements,
    map::{self, Extent},
};

/// Something that takes GPU work: a [`Gpu`](crate::Gpu), which runs it, or a plan's builder, which
/// notes it down. A function that is generic over this trait serves both.
///
/// ```
/// # #[cfg(feature = "wgsl")] {
/// use volten::{Buffer, Gpu, Kernel, Recorder, args};
///
/// fn square<R: Recorder>(r: &R, x: &Buffer<f32, R>) -> volten::Result<Buffer<f32, R>> {
///     let square = Kernel::builder().each::<f32>("x").returns::<f32>().wgsl("return x * x;")?;
///     r.call(&square, args! { x: x })
/// }
///
/// let gpu = Gpu::new()?;
/// assert_eq!(square(&gpu, &gpu.upload(&[3.0])?)?.read()?, [9.0]);
/// # } Ok::<(), volten::Error>(())
/// ```
#[expect(private_bounds, reason = "this seals the trait and hides its unchecked primitives")]
pub trait Recorder: Backend + Send + Sync + 'static {
    /// The device that the work is for.
    fn device(&self) -> &DeviceInfo {
        self.info()
    }

    /// As [`Gpu::upload`](crate::Gpu::upload).
    ///
    /// # Errors
    ///
    /// As there.
    #[track_caller]
    fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T, Self>> {
        here(|| Buffer::upload(self, data))
    }

    /// As [`Gpu::zeros`](crate::Gpu::zeros).
    ///
    /// # Errors
    ///
    /// As there.
    #[track_caller]
    fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T, Self>> {
        here(|| Buffer::zeros(self, len))
    }

    /// A new buffer of `len` elements that nothing has written, which saves a pass over it and a
    /// barrier. A value kernel's result is as cheap, and safe.
    ///
    /// # Errors
    ///
    /// As for [`Self::zeros`].
    ///
    /// # Safety
    ///
    /// It may hold what a dropped buffer held. Nothing that the host reads may depend on a byte of
    /// it that has not been written since.
    #[track_caller]
    unsafe fn uninit<T: Pod>(&self, len: usize) -> Result<Buffer<T, Self>> {
        here(|| {
            let memory = Memory::new(self, bytes_of::<T>(len)?, FirstWriter::Device)?;
            Ok(Buffer::from_memory(memory, len.into()))
        })
    }

    /// As [`Gpu::run`](crate::Gpu::run).
    ///
    /// # Errors
    ///
    /// As there.
    #[track_caller]
    fn run(&self, kernel: &Kernel, args: Args<'_, Self>) -> Result<()> {
        let at = Caller::here();
        here(|| bind::run(self, kernel, args.list(), at))
    }

    /// As [`Gpu::call`](crate::Gpu::call).
    ///
    /// # Errors
    ///
    /// As there.
    #[inline]
    #[track_caller]
    fn call<T: Element>(&self, kernel: &Kernel, args: Args<'_, Self>) -> Result<Buffer<T, Self>> {
        let at = Caller::here();
        let (memory, shape) =
            here(|| bind::run_for_result::<T, Self>(self, kernel, args.list(), at))?;
        Ok(Buffer::from_memory(memory, shape))
    }

    /// As [`Gpu::map`](crate::Gpu::map).
    ///
    /// # Errors
    ///
    /// If the buffers differ in shape, the closure does what the device cannot, or memory runs out.
    #[cfg(feature = "rust")]
    #[inline]
    #[track_caller]
    fn map<'a, I: Elements<Self>, T: Element>(
        &self,
        inputs: I,
        closure: impl Closure<'a, (I::Item,), T, Self>,
    ) -> Result<I::Output<T>> {
        map::map(self, inputs, closure)
    }

    /// As [`Gpu::update`](crate::Gpu::update).
    ///
    /// # Errors
    ///
    /// If the buffers differ in shape, the closure does what the device cannot, or memory runs out.
    #[cfg(feature = "rust")]
    #[inline]
    #[track_caller]
    fn update<'a, I: Elements<Self>>(
        &self,
        buffers: I,
        closure: impl Closure<'a, (I::Item,), (), Self>,
    ) -> Result<()> {
        map::update(self, buffers, closure)
    }

    /// As [`Gpu::generate`](crate::Gpu::generate).
    ///
    /// # Errors
    ///
    /// If the shape has over `u32::MAX` elements, the closure does what the device cannot, or memory runs out.
    #[cfg(feature = "rust")]
    #[inline]
    #[track_caller]
    fn generate<'a, E: Extent, T: Element>(
        &self,
        shape: E,
        closure: impl Closure<'a, (E::Index,), T, Self>,
    ) -> Result<Buffer<T, Self>> {
        map::generate(self, shape, closure)
    }

    /// As [`Gpu::image`](crate::Gpu::image).
    ///
    /// # Errors
    ///
    /// As there.
    #[track_caller]
    fn image(&self, format: Format, size: [usize; 2]) -> Result<Image<Self>> {
        here(|| Image::zeros(self, format, size))
    }

    /// As [`Gpu::upload_image`](crate::Gpu::upload_image).
    ///
    /// # Errors
    ///
    /// As there.
    #[track_caller]
    fn upload_image<T: Pod>(
        &self,
        format: Format,
        size: [usize; 2],
        pixels: &[T],
    ) -> Result<Image<Self>> {
        here(|| Image::upload(self, format, size, pixels))
    }

    /// As [`Gpu::call_image`](crate::Gpu::call_image).
    ///
    /// # Errors
    ///
    /// As there.
    #[track_caller]
    fn call_image(&self, kernel: &Kernel, args: Args<'_, Self>) -> Result<Image<Self>> {
        let at = Caller::here();
        here(|| bind::run_for_image(self, kernel, args.list(), at)).map(Image::from_memory)
    }

    /// As [`Gpu::copy`](crate::Gpu::copy).
    ///
    /// # Errors
    ///
    /// As there.
    #[track_caller]
    fn copy<'a, T: Pod>(
        &self,
        from: impl Into<crate::resource::buffer::Slice<'a, T, Self>>,
        to: impl Into<crate::resource::buffer::SliceMut<'a, T, Self>>,
    ) -> Result<()> {
        here(|| crate::resource::buffer::copy(self, from.into(), to.into()))
    }

    /// Applies `step` to `state` `times` times, and gives the last state. Each state is dropped as
    /// soon as the next is made, so their memory is reused.
    ///
    /// # Errors
    ///
    /// The first that `step` gives.
    fn repeat<S>(
        &self,
        times: usize,
        state: S,
        mut step: impl FnMut(&S) -> Result<S>,
    ) -> Result<S> {
        (0..times).try_fold(state, |state, _| step(&state))
    }

    /// Calls `step(from, to)` `times` times on `buffer` and a copy of it, which change places after
    /// each step. Gives the one that was written last.
    ///
    /// # Errors
    ///
    /// If there is no memory for the copy, and the first that `step` gives.
    #[track_caller]
    fn ping_pong<T: Pod>(
        &self,
        times: usize,
        buffer: Buffer<T, Self>,
        mut step: impl FnMut(&Buffer<T, Self>, &mut Buffer<T, Self>) -> Result<()>,
    ) -> Result<Buffer<T, Self>> {
        here(|| {
            let (mut to, mut from) = (buffer.try_clone()?, buffer);
            for _ in 0..times {
                step(&from, &mut to)?;
                std::mem::swap(&mut from, &mut to);
            }
            Ok(from)
        })
    }
}
