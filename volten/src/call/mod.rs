//! From named arguments to a checked dispatch. Nothing here touches a device.

mod adapt;
mod bind;
mod images;
mod indirect;
mod launch;
mod layout;
mod mistakes;
mod route;

pub(crate) use adapt::adapt;
pub(crate) use images::BoundImage;
pub(crate) use launch::{Groups, Launch, put_words};
pub(crate) use mistakes::with_label;

use crate::args::{HostType, List};
use crate::backend::{Backend, FirstWriter, Memory, Need, Region, View, bytes_of};
use crate::kernel::Extent;
use crate::kernel::interface::Access;
use crate::recycled::{Recycle, Recycled, Spares};
use crate::{Element, Kernel, Result, Sampler, Shape};

/// A kernel's arguments in the order of its interface, checked against it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Call {
    /// `None` only for a buffer that the kernel never uses.
    pub buffers: Vec<Option<View>>,
    /// The same for images and samplers.
    pub images: Vec<Option<BoundImage>>,
    pub samplers: Vec<Option<Sampler>>,
    /// The uniform blocks that are read from a buffer, by index.
    pub uniforms: Vec<(usize, View)>,
    /// The members that are read from a buffer, by index, ascending. Each index is below 64.
    pub redirects: Vec<(usize, View)>,
    /// The bytes of all blocks, in a row.
    pub data: Vec<u8>,
    pub launch: Launch,
    /// The buffers that are empty, and stand-ins are bound for.
    pub empty: u64,
    /// Whether it must go through [`adapt`] before a backend can take it.
    pub needs_adapting: bool,
}

thread_local!(static CALLS: Spares<Call> = const { Spares::new(Vec::new()) });

impl Recycle for Call {
    const SPARES: &'static std::thread::LocalKey<Spares<Self>> = &CALLS;

    #[inline]
    fn clear(&mut self) {
        let Self {
            buffers,
            images,
            samplers,
            uniforms,
            redirects,
            data,
            launch,
            empty,
            needs_adapting,
        } = self;
        buffers.clear();
        images.clear();
        samplers.clear();
        uniforms.clear();
        redirects.clear();
        data.clear();
        (*launch, *empty, *needs_adapting) = Default::default();
    }
}

impl Call {
    #[inline]
    pub(crate) fn has_images(&self) -> bool {
        !self.images.is_empty() || !self.samplers.is_empty()
    }

    /// Tells `visit` each region that the kernel reads or writes. Indirect counts are not among them.
    #[inline]
    pub(crate) fn accesses(&self, kernel: &Kernel, mut visit: impl FnMut(Region, Access)) {
        for (view, extent) in self.buffers.iter().zip(&kernel.params().extents) {
            view.inspect(|view| visit(extent.bound(view), extent.access));
        }
        for (image, slot) in self.images.iter().zip(&kernel.interface().images) {
            // The validation layer takes a query of the size for a read.
            image.inspect(|image| visit(image.view.region, slot.access.max(Access::Read)));
        }
        for (_, view) in self.uniforms.iter().chain(&self.redirects) {
            visit(view.in_words(), Access::Read);
        }
    }
}

impl Extent {
    /// The bytes that a descriptor covers: whole words, unless the shader counts smaller elements.
    #[inline]
    pub(crate) fn bound(&self, view: &View) -> Region {
        if self.stride.is_multiple_of(4) { view.in_words() } else { view.region }
    }
}

/// Checks a call and gives it to `backend`.
pub(crate) fn run(backend: &impl Backend, kernel: &Kernel, args: &List) -> Result<()> {
    let mut call = Recycled::<Call>::default();
    call.bind(kernel, args, backend.id(), backend.info())
        .map_err(|error| with_label(error, backend, args))?;
    adapt(backend, kernel, &mut call)
}

/// Checks a call of a value kernel, and gives it to `backend` with new memory for the result.
#[inline]
pub(crate) fn run_for_result<T: Element, B: Backend>(
    backend: &B,
    kernel: &Kernel,
    args: &List,
) -> Result<(Memory<B>, Shape)> {
    let mut call = Recycled::<Call>::default();
    let ty = HostType::of::<T>(Some(T::LAYOUT));
    let (index, shape) = call
        .bind_for_result(kernel, args, ty, backend.id(), backend.info())
        .map_err(|error| with_label(error, backend, args))?;
    let memory = Memory::new(backend, bytes_of::<T>(shape.count())?, FirstWriter::Device)?;
    call.buffers[index] = Some(memory.view(shape));
    adapt(backend, kernel, &mut call)?;
    Ok((memory, shape))
}

/// The same for a value kernel that returns pixels.
pub(crate) fn run_for_image<B: Backend>(
    backend: &B,
    kernel: &Kernel,
    args: &List,
) -> Result<Memory<B>> {
    let mut call = Recycled::<Call>::default();
    let (index, canvas) = call
        .bind_for_image(kernel, args, backend.id(), backend.info())
        .map_err(|error| with_label(error, backend, args))?;
    let memory = Memory::unwritten(backend, Need::Image(canvas), FirstWriter::Device)?;
    let view = memory.view(canvas.shape());
    call.images[index] = Some(BoundImage { view, format: canvas.format, sampler: None });
    adapt(backend, kernel, &mut call).map(|()| memory)
}
