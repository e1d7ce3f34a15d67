//! The interface that eager code and plans share.

use bytemuck::Pod;

use crate::backend::Backend;
use crate::{Args, Buffer, DeviceInfo, Element, Kernel, Result, call};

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
    fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T, Self>> {
        Buffer::upload(self, data)
    }

    /// As [`Gpu::zeros`](crate::Gpu::zeros).
    ///
    /// # Errors
    ///
    /// As there.
    fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T, Self>> {
        Buffer::zeros(self, len)
    }

    /// As [`Gpu::run`](crate::Gpu::run).
    ///
    /// # Errors
    ///
    /// As there.
    fn run(&self, kernel: &Kernel, args: Args<'_, Self>) -> Result<()> {
        call::run(self, kernel, args.list())
    }

    /// As [`Gpu::call`](crate::Gpu::call).
    ///
    /// # Errors
    ///
    /// As there.
    #[inline]
    fn call<T: Element>(&self, kernel: &Kernel, args: Args<'_, Self>) -> Result<Buffer<T, Self>> {
        let (memory, shape) = call::run_for_result::<T, Self>(self, kernel, args.list())?;
        Ok(Buffer::from_memory(memory, shape))
    }

    /// As [`Gpu::copy`](crate::Gpu::copy).
    ///
    /// # Errors
    ///
    /// As there.
    fn copy<'a, T: Pod>(
        &self,
        from: impl Into<crate::Slice<'a, T, Self>>,
        to: impl Into<crate::SliceMut<'a, T, Self>>,
    ) -> Result<()> {
        crate::buffer::copy(self, from.into(), to.into())
    }
}
