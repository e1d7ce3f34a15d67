//! The handle to a device and its stream.

mod builder;
mod choice;
#[cfg(feature = "rust")]
mod closures;
mod completion;
mod environment;

use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;
use volten_types::Format;

use crate::device::DeviceInfo;
use crate::element::Element;
use crate::error::{Result, here};
use crate::ir::{
    Backend, BackendId, FirstWriter, Memory, MemoryId, Operation, Region, ResourceDesc,
};
use crate::kernel::Kernel;
use crate::report::Stats;
use crate::resource::args::Args;
use crate::resource::buffer::{Buffer, HostBuffer, Slice, SliceMut};
use crate::resource::image::Image;
use crate::resource::recorder::Recorder;
use crate::runtime::Context;

pub use builder::{Fallback, GpuBuilder};
pub use choice::DeviceChoice;
pub use completion::Completion;

/// One device, with one ordered stream of work.
///
/// Dispatches, writes, copies and reads behave as if each finished before the next began, in the
/// order of the calls. Clones share the device and the stream, and any thread may use them. The
/// device closes when the last clone and the last of its buffers are dropped.
#[derive(Clone)]
pub struct Gpu(Arc<Context>);

impl Gpu {
    /// Opens the best device: a discrete one, else an integrated one, else software.
    ///
    /// The environment can change that; see [`GpuBuilder`].
    ///
    /// # Errors
    ///
    /// If the loader or a driver is not installed, no device has Vulkan 1.2, or a `VOLTEN_` variable names
    /// no device, a layer that is not installed, or a value with no meaning.
    #[track_caller]
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// Starts to describe a `Gpu`.
    pub fn builder() -> GpuBuilder {
        GpuBuilder::default()
    }

    /// Lists the devices, in the order of their indices.
    ///
    /// # Errors
    ///
    /// [`Error::NotInstalled`](crate::Error::NotInstalled) if there is no Vulkan loader or driver.
    #[track_caller]
    pub fn devices() -> Result<Vec<DeviceInfo>> {
        here(choice::list)
    }

    /// The device's name, features and limits.
    #[inline]
    pub fn device(&self) -> &DeviceInfo {
        self.0.info()
    }

    /// A new buffer that holds a copy of `data`.
    ///
    /// # Errors
    ///
    /// If `T` has no size, memory runs out or the device is lost.
    #[track_caller]
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        Recorder::upload(self, data)
    }

    /// A new buffer of `len` elements whose bytes are all zero.
    ///
    /// # Errors
    ///
    /// If `T` has no size, memory runs out or the device is lost.
    #[track_caller]
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Recorder::zeros(self, len)
    }

    /// A new 2D image of this width and height whose bytes are all zero. [`Image::new`] makes any other.
    ///
    /// # Errors
    ///
    /// If a side is 0 or over the limit `max_image_size`, memory runs out or the device is lost.
    #[track_caller]
    pub fn image(&self, format: Format, size: [usize; 2]) -> Result<Image> {
        Recorder::image(self, format, size)
    }

    /// A new 2D image that holds a copy of `pixels`, which lie row by row, top first.
    ///
    /// # Errors
    ///
    /// If a side is 0 or over the limit `max_image_size`, `pixels` has another length or a type that does
    /// not suit the format, memory runs out or the device is lost.
    #[track_caller]
    pub fn upload_image<T: Pod>(
        &self,
        format: Format,
        size: [usize; 2],
        pixels: &[T],
    ) -> Result<Image> {
        Recorder::upload_image(self, format, size, pixels)
    }

    /// New pinned memory of `len` elements whose bytes are all zero.
    ///
    /// # Errors
    ///
    /// If `T` has no size, memory runs out or the device is lost.
    #[track_caller]
    pub fn host_buffer<T: Pod>(&self, len: usize) -> Result<HostBuffer<T>> {
        here(|| HostBuffer::new(self, len))
    }

    /// Queues a dispatch of `kernel`. It blocks only to compile a pipeline, or when 128 submissions
    /// or 32,768 commands are already in flight.
    ///
    /// The thread count is that of `args`, else the shape of the kernel's `threads` buffer, else
    /// that of its `each` buffers, which must agree, else that of the only buffer.
    ///
    /// # Errors
    ///
    /// If an argument does not suit the kernel, the thread count is unclear, the device lacks a
    /// feature or a limit is exceeded, memory runs out, or the device is lost. Nothing is queued then.
    #[track_caller]
    pub fn run(&self, kernel: &Kernel, args: Args<'_>) -> Result<()> {
        Recorder::run(self, kernel, args)
    }

    /// Queues a dispatch of a value kernel, and returns a new buffer with the element that each thread
    /// returns, in the shape of the threads.
    ///
    /// # Errors
    ///
    /// If the kernel does not return a `T`, an argument does not suit the kernel, the thread count is
    /// unclear, the device lacks a feature or a limit is exceeded, memory runs out, or the device is lost.
    #[track_caller]
    pub fn call<T: Element>(&self, kernel: &Kernel, args: Args<'_>) -> Result<Buffer<T>> {
        Recorder::call(self, kernel, args)
    }

    /// As [`Self::call`], for a value kernel that returns a pixel. The image is as large as the grid
    /// of threads.
    ///
    /// # Errors
    ///
    /// If the kernel returns no pixel, a side is 0 or over the limit `max_image_size`, an argument does not
    /// suit the kernel, the thread count is unclear, the device lacks a feature or a limit is exceeded,
    /// memory runs out, or the device is lost.
    #[track_caller]
    pub fn call_image(&self, kernel: &Kernel, args: Args<'_>) -> Result<Image> {
        Recorder::call_image(self, kernel, args)
    }

    /// Queues a copy between two buffers or slices.
    ///
    /// # Errors
    ///
    /// If their lengths differ, one belongs to another `Gpu`, or the device is lost.
    #[track_caller]
    pub fn copy<'a, T: Pod>(
        &self,
        from: impl Into<Slice<'a, T>>,
        to: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        Recorder::copy(self, from, to)
    }

    /// Reads several buffers in one submission: a tuple, an array or a `Vec` of them, or what a
    /// [`Job`](crate::Job) returns.
    ///
    /// ```
    /// let gpu = volten::Gpu::new()?;
    /// let (a, b) = (gpu.upload(&[1u32])?, gpu.upload(&[2.0f32])?);
    /// assert_eq!(gpu.read(&(a, b))?, (vec![1], vec![2.0]));
    /// # Ok::<(), volten::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If one belongs to another `Gpu`, memory runs out, the wait times out or the device is lost.
    #[track_caller]
    pub fn read<B: crate::resource::buffer::Readable>(&self, buffers: &B) -> Result<B::Host> {
        here(|| crate::resource::buffer::read_all(self, buffers))
    }

    /// Submits what is queued. Only this, [`Self::wait`] and reads guarantee that work starts.
    ///
    /// # Errors
    ///
    /// If memory runs out, in which case the work stays queued, or the device is lost.
    #[track_caller]
    pub fn flush(&self) -> Result<()> {
        here(|| self.0.flush().map(drop))
    }

    /// Submits what is queued, and waits for it to finish.
    ///
    /// # Errors
    ///
    /// If memory runs out, the wait times out or the device is lost. After the first two the work is still
    /// pending.
    #[track_caller]
    pub fn wait(&self) -> Result<()> {
        here(|| self.0.wait())
    }

    /// Submits what is queued, and returns its end, to wait for, ask about or `.await`.
    ///
    /// # Errors
    ///
    /// If memory runs out, in which case the work stays queued, or the device is lost.
    #[track_caller]
    pub fn wait_later(&self) -> Result<Completion> {
        Ok(Completion::new(&self.0, here(|| self.0.flush())?))
    }

    /// Waits, then gives all cached memory back to the driver. A `Gpu` that is in use does so by
    /// itself after some seconds; call this before leaving one idle.
    ///
    /// # Errors
    ///
    /// If memory runs out, the wait times out or the device is lost.
    #[track_caller]
    pub fn trim(&self) -> Result<()> {
        here(|| self.0.trim())
    }

    /// Waits for what is queued, and returns what kernels have logged since the last call. Without
    /// [`GpuBuilder::logging`] it returns an empty log at once.
    ///
    /// ```
    /// # #[cfg(feature = "wgsl")] {
    /// use volten::{Gpu, Kernel, args};
    ///
    /// let gpu = Gpu::builder().logging(1000).build()?;
    /// let show = Kernel::builder().name("show").each_mut::<u32>("x");
    /// let show = show.wgsl(r#"debugPrintf("x is %u", x);"#)?;
    /// gpu.run(&show, args! { x: &mut gpu.upload(&[7u32])? })?;
    /// assert_eq!(gpu.take_log()?.to_string(), "show [0, 0, 0]: x is 7\n");
    /// # }
    /// # Ok::<(), volten::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If memory runs out or the wait times out, in which case the next call returns the records, or
    /// if the device is lost. It leaves an out-of-bounds access for the next wait or read to report.
    #[track_caller]
    pub fn take_log(&self) -> Result<crate::report::Log> {
        here(|| self.0.take_log())
    }

    /// What it has done so far, and the memory that it holds now.
    pub fn stats(&self) -> Stats {
        self.0.stats()
    }

    /// The switches that make the driver seem to fail. For volten's own tests.
    #[cfg(feature = "faults")]
    #[doc(hidden)]
    pub fn faults(&self) -> &volten_sys::Faults {
        self.0.device().faults()
    }

    /// Has the driver compile a kernel, without running it. For volten's own tests.
    #[cfg(feature = "faults")]
    #[doc(hidden)]
    #[track_caller]
    pub fn compile(&self, kernel: &Kernel) -> Result<()> {
        here(|| self.0.compile_plainly(kernel))
    }

    #[inline]
    pub(crate) fn context(&self) -> &Arc<Context> {
        &self.0
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Gpu").field(&self.device().name).finish()
    }
}

impl Recorder for Gpu {}

impl Backend for Gpu {
    #[inline]
    fn id(&self) -> BackendId {
        BackendId(Arc::as_ptr(&self.0).addr())
    }

    #[inline]
    fn info(&self) -> &DeviceInfo {
        self.0.info()
    }

    fn probes(&self) -> volten_compiler::interface::Probes {
        self.0.probes()
    }

    #[inline]
    fn allocate(&self, desc: ResourceDesc, writer: FirstWriter) -> Result<MemoryId> {
        self.0.allocate(desc, writer)
    }

    #[inline]
    fn release(&self, memory: MemoryId) {
        self.0.release(memory);
    }

    fn set_label(&self, memory: MemoryId, label: Arc<str>) {
        self.0.set_label(memory, label);
    }

    fn label(&self, memory: MemoryId) -> Option<Arc<str>> {
        self.0.label(memory)
    }

    #[inline]
    fn perform(&self, operation: Operation<'_>) -> Result<()> {
        self.0.perform(&operation)
    }

    fn iterate_until(
        &self,
        at_most: u32,
        step: &mut dyn FnMut() -> Result<Memory<Self>>,
    ) -> Result<Memory<Self>> {
        let mut steps = 1;
        while Buffer::<u32>::from_memory(step()?, 1.into()).read()? == [0] && steps < at_most {
            steps += 1;
        }
        Ok(self.upload(&[steps])?.into_parts().0)
    }

    fn copy_back(&self, from: Region, to: Region) -> Result<()> {
        self.0.copy_back(from, to)
    }
}
