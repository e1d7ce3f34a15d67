//! The interface that eager code and plans share.

use bytemuck::Pod;
use volten_types::{Format, ImageDesc};

use crate::bind;
use crate::device::DeviceInfo;
use crate::element::Element;
use crate::error::{ArgumentProblem, Error, Result, here};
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
    /// If `T` has no size, memory runs out or the device is lost.
    #[track_caller]
    fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T, Self>> {
        here(|| Buffer::upload(self, data))
    }

    /// As [`Gpu::zeros`](crate::Gpu::zeros).
    ///
    /// # Errors
    ///
    /// If `T` has no size, memory runs out or the device is lost.
    #[track_caller]
    fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T, Self>> {
        here(|| Buffer::zeros(self, len))
    }

    /// A new buffer of `len` elements that nothing has written, which saves a pass over it and a
    /// barrier. A value kernel's result is as cheap, and safe.
    ///
    /// # Errors
    ///
    /// If `T` has no size, memory runs out or the device is lost.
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
    /// If an argument does not suit the kernel, the thread count is unclear, the device lacks a feature or
    /// a limit is exceeded, memory runs out, or the device is lost. Nothing is queued then.
    #[track_caller]
    fn run(&self, kernel: &Kernel, args: Args<'_, Self>) -> Result<()> {
        let at = Caller::of_dispatch();
        here(|| bind::run(self, kernel, args.list(), at))
    }

    /// As [`Gpu::call`](crate::Gpu::call).
    ///
    /// # Errors
    ///
    /// If the kernel does not return a `T`, an argument does not suit the kernel, the thread count is
    /// unclear, the device lacks a feature or a limit is exceeded, memory runs out, or the device is lost.
    #[inline]
    #[track_caller]
    fn call<T: Element>(&self, kernel: &Kernel, args: Args<'_, Self>) -> Result<Buffer<T, Self>> {
        let at = Caller::of_dispatch();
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
    #[doc(alias("transform"))]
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
    #[doc(alias("for_each"))]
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
    #[doc(alias("tabulate", "from_fn"))]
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
    /// If a side is 0 or over the limit `max_image_size`, memory runs out or the device is lost.
    #[track_caller]
    fn image(&self, format: Format, size: [usize; 2]) -> Result<Image<Self>> {
        Image::new(self, ImageDesc::new(format, size))
    }

    /// As [`Gpu::upload_image`](crate::Gpu::upload_image).
    ///
    /// # Errors
    ///
    /// If a side is 0 or over the limit `max_image_size`, `pixels` has another length or a type that does
    /// not suit the format, memory runs out or the device is lost.
    #[track_caller]
    fn upload_image<T: Pod>(
        &self,
        format: Format,
        size: [usize; 2],
        pixels: &[T],
    ) -> Result<Image<Self>> {
        Image::upload(self, ImageDesc::new(format, size), pixels)
    }

    /// As [`Gpu::call_image`](crate::Gpu::call_image).
    ///
    /// # Errors
    ///
    /// If the kernel returns no pixel, a side is 0 or over the limit `max_image_size`, an argument does not
    /// suit the kernel, the thread count is unclear, the device lacks a feature or a limit is exceeded,
    /// memory runs out, or the device is lost.
    #[track_caller]
    fn call_image(&self, kernel: &Kernel, args: Args<'_, Self>) -> Result<Image<Self>> {
        let at = Caller::of_dispatch();
        here(|| bind::run_for_image(self, kernel, args.list(), at)).map(Image::from_memory)
    }

    /// As [`Gpu::copy`](crate::Gpu::copy).
    ///
    /// # Errors
    ///
    /// If their lengths differ, one belongs to another `Gpu` or plan, or the device is lost.
    #[track_caller]
    fn copy<'a, T: Pod>(
        &self,
        from: impl Into<crate::resource::buffer::Slice<'a, T, Self>>,
        to: impl Into<crate::resource::buffer::SliceMut<'a, T, Self>>,
    ) -> Result<()> {
        here(|| crate::resource::buffer::copy(self, from.into(), to.into()))
    }

    /// Applies `step` to `state` `times` times, and returns the last state. Each state is dropped as
    /// soon as the next is made, so their memory is reused. A plan keeps only a few of many steps that
    /// make the same calls, and runs those in a loop.
    ///
    /// # Errors
    ///
    /// The first that `step` returns.
    fn repeat<S>(
        &self,
        times: usize,
        state: S,
        mut step: impl FnMut(&S) -> Result<S>,
    ) -> Result<S> {
        let mut state = state;
        self.iterate(times, &mut || step(&state).map(|next| state = next)).map(|()| state)
    }

    /// Repeats `step` until the one number that it returns is not zero, or `at_most` times, and returns
    /// a buffer with the number of steps. No step follows the one at which that first holds.
    ///
    /// A `Gpu` reads the number after each step. In a plan the device decides and never waits for the host.
    /// The builder then calls `step` twice, and it must make the same calls each time: it changes its
    /// state in place, and keeps no buffer that it makes.
    ///
    /// ```
    /// # #[cfg(feature = "rust")] {
    /// use volten::{Gpu, Handle, Plan, Recorder, algo, closure};
    ///
    /// let halve = Plan::new(|p, mut x: Handle<u32>| {
    ///     p.loop_until(100, || {
    ///         p.update(&mut x, closure!(|x| *x /= 2))?;
    ///         p.map(&algo::max(p, &x)?, closure!(|most| u32::from(most < 10)))
    ///     })
    /// });
    /// let gpu = Gpu::new()?;
    /// let mut x = gpu.upload(&[72, 16])?;
    /// let steps = halve.job(&gpu).run(&mut x)?;
    /// assert_eq!((steps.read()?, x.read()?), (vec![3], vec![9, 2]));
    /// # } Ok::<(), volten::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The first that `step` returns, and [`Error::Argument`] unless its buffer has one element.
    /// [`Error::Limit`] if `at_most` is over `u32::MAX`. In a plan,
    /// [`Error::Plan`] if it breaks those rules, has such a loop in it, or fills or copies into an image
    /// of its state.
    #[track_caller]
    fn loop_until(
        &self,
        at_most: usize,
        mut step: impl FnMut() -> Result<Buffer<u32, Self>>,
    ) -> Result<Buffer<u32, Self>> {
        let mut checked = || match step()?.into_parts().0 {
            memory if memory.backend.id() != self.id() => Err(Error::foreign("loop_until", "step")),
            memory if memory.bytes == 4 => Ok(memory),
            memory => {
                let reason = format!(
                    "expected it to return 1 element, got {}; reduce them first",
                    memory.bytes / 4
                );
                Err(Error::argument("loop_until", "step", ArgumentProblem::Size, reason))
            }
        };
        let at_most = u32::try_from(at_most).map_err(|_| {
            let advice = "the count that it returns is a `u32`";
            Error::limit(
                "`at_most` of `loop_until`",
                "u32::MAX",
                at_most as u64,
                u32::MAX.into(),
                advice,
            )
        });
        let at_most = here(|| at_most)?;
        here(|| match at_most {
            0 => self.zeros(1),
            _ => Ok(Buffer::from_memory(self.iterate_until(at_most, &mut checked)?, 1.into())),
        })
    }

    /// Calls `step(from, to)` `times` times on `buffer` and a copy of it, which change places after
    /// each step. Returns the one that was written last.
    ///
    /// # Errors
    ///
    /// If there is no memory for the copy, and the first that `step` returns.
    #[track_caller]
    fn ping_pong<T: Pod>(
        &self,
        times: usize,
        buffer: Buffer<T, Self>,
        mut step: impl FnMut(&Buffer<T, Self>, &mut Buffer<T, Self>) -> Result<()>,
    ) -> Result<Buffer<T, Self>> {
        here(|| {
            let (mut to, mut from) = (buffer.try_clone()?, buffer);
            self.iterate(times, &mut || {
                step(&from, &mut to).map(|()| std::mem::swap(&mut from, &mut to))
            })?;
            Ok(from)
        })
    }
}
