//! A kernel's arguments, once they have been checked.

use volten_compiler::interface::{Access, Source};
use volten_types::Format;

use super::launch::{Groups, Launch, put_words};
use super::origin::Origin;
use super::region::{Region, View};
use crate::device::{Limits, SamplerDesc};
use crate::error::Result;
use crate::kernel::{Extent, Kernel};
use crate::recycled::{Recycle, Spares};
use crate::report::{Activity, Caller};
use crate::shape::Shape;

/// A transfer that a dispatch stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Transfer {
    pub activity: Activity,
    pub bytes: u64,
}

/// An image in a call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BoundImage {
    pub view: View,
    pub format: Format,
    /// Set just if it is bound together with its sampler.
    pub sampler: Option<SamplerDesc>,
}

/// A kernel's arguments in the order of its interface, checked against it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Call {
    /// `None` only for a buffer that the kernel never uses.
    pub buffers: Vec<Option<View>>,
    /// The same for images and samplers.
    pub images: Vec<Option<BoundImage>>,
    pub samplers: Vec<Option<SamplerDesc>>,
    /// The uniform blocks that are read from a buffer, by index.
    pub uniforms: Vec<(usize, View)>,
    /// The members that are read from a buffer, by index, ascending. Each index is below 64.
    pub redirects: Vec<(usize, View)>,
    /// Set if its workgroups stand for some of a larger grid, which this describes.
    pub window: Option<View>,
    /// Set if it does nothing unless this word is zero.
    pub gate: Option<View>,
    /// Its arithmetic operations, as far as its caller has said.
    pub work: u64,
    /// For errors that a plan or the device finds later.
    pub at: Caller,
    /// The calls that have been fused into it.
    pub parts: Vec<Origin>,
    /// The bytes of all blocks, in a row.
    pub data: Vec<u8>,
    pub launch: Launch,
    /// The buffers that are empty, and stand-ins are bound for.
    pub empty: u64,
    /// The buffers that no binding can cover, and that the kernel reaches by their addresses.
    pub addressed: u64,
    /// Its threads, if they are too many for `launch` and must run as several calls.
    pub excess: Option<Box<Shape>>,
    /// Whether it must be rewritten before a backend can take it.
    pub needs_adapting: bool,
    /// Whether a plan must leave it unfused.
    pub stays_apart: bool,
    /// Set if users see it as a copy or a fill.
    pub transfer: Option<Transfer>,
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
            window,
            gate,
            work,
            at,
            parts,
            data,
            launch,
            empty,
            addressed,
            excess,
            needs_adapting,
            stays_apart,
            transfer,
        } = self;
        buffers.clear();
        images.clear();
        samplers.clear();
        uniforms.clear();
        redirects.clear();
        parts.clear();
        data.clear();
        (*window, *work, *at, *launch, *empty, *addressed, *needs_adapting) = Default::default();
        (*gate, *excess, *stays_apart, *transfer) = Default::default();
    }
}

impl Call {
    #[inline]
    pub(crate) fn binds_more_than_storage(&self) -> bool {
        self.images.len() | self.samplers.len() | self.uniforms.len() | self.redirects.len() != 0
            || self.window.is_some() | self.gate.is_some() | (self.addressed != 0)
    }

    /// The buffers that are over the storage range.
    pub(crate) fn oversized(&self, kernel: &Kernel, limits: &Limits) -> u64 {
        let buffers = self.buffers.iter().zip(&kernel.params().extents).enumerate();
        buffers.fold(0, |set, (index, (view, extent))| {
            let is_over = view.is_some_and(|it| extent.bound(&it).bytes > limits.max_storage_range);
            set | u64::from(is_over) << index
        })
    }

    /// The user's calls that it stands for.
    pub(crate) fn origins(&self, kernel: &Kernel) -> Vec<Origin> {
        if self.parts.is_empty() {
            vec![Origin { kernel: kernel.name().into(), location: self.at.outside() }]
        } else {
            self.parts.clone()
        }
    }

    /// Whether it runs all the threads of its launch, and no others.
    pub(crate) fn is_direct(&self) -> bool {
        matches!(self.launch.groups, Groups::Direct(_)) && self.window.is_none()
    }

    #[inline]
    pub(crate) fn has_images(&self) -> bool {
        !self.images.is_empty() || !self.samplers.is_empty()
    }

    /// Tells `visit` each region that it names.
    pub(crate) fn regions_mut(&mut self, mut visit: impl FnMut(&mut Region)) {
        let images = self.images.iter_mut().flatten().map(|image| &mut image.view);
        let others = self.uniforms.iter_mut().chain(&mut self.redirects).map(|(_, view)| view);
        let views = self.buffers.iter_mut().flatten().chain(images).chain(others);
        views
            .chain(&mut self.window)
            .chain(&mut self.gate)
            .for_each(|view| visit(&mut view.region));
        if let Groups::Indirect(counts) = &mut self.launch.groups {
            visit(counts);
        }
    }

    /// The set of its members that are read from a buffer.
    #[inline]
    pub(crate) fn redirected(&self) -> u64 {
        self.redirects.iter().fold(0, |set, (member, _)| set | 1 << member)
    }

    /// Has member `index`, which is below 64, read from `view`.
    pub(crate) fn redirect(&mut self, index: usize, view: View) {
        let at = self.redirects.partition_point(|&(other, _)| other < index);
        self.redirects.insert(at, (index, view));
    }

    /// Sets the launch to `shape` threads, and supplies the members that follow from it.
    #[inline]
    pub(crate) fn launch_threads(
        &mut self,
        kernel: &Kernel,
        shape: Shape,
        limits: &Limits,
    ) -> Result<()> {
        self.launch = Launch::of(kernel, shape, limits)?;
        self.needs_adapting |= self.launch.is_empty();
        self.supply(kernel);
        Ok(())
    }

    /// Fills in the members that follow from the launch and from the shapes of the buffers.
    #[inline]
    pub(crate) fn supply(&mut self, kernel: &Kernel) {
        let Launch { threads, groups, batch } = self.launch;
        for &(member, source) in &kernel.params().supplied {
            let words = match (source, groups) {
                (Source::Threads, _) => threads,
                (Source::Groups, Groups::Direct(groups)) => groups,
                (Source::Batch, _) => [batch; 3],
                // Only a result is still unbound, and it takes the shape of the threads.
                (Source::Shape(index), _) => (self.buffers[index].as_ref())
                    .map_or(threads, |view| view.shape.dims().map(|count| count as u32)),
                _ => continue,
            };
            put_words(&mut self.data[kernel.params().members[member].bytes.clone()], words);
        }
    }

    /// Tells `visit` each region that the kernel reads or writes. Indirect counts are not among them.
    #[inline(always)]
    pub(crate) fn accesses(&self, kernel: &Kernel, mut visit: impl FnMut(Region, Access)) {
        for (view, extent) in self.buffers.iter().zip(&kernel.params().extents) {
            if let Some(view) = view {
                visit(extent.bound(view), extent.access);
            }
        }
        if self.binds_more_than_storage() {
            for (region, access) in self.other_accesses(kernel) {
                visit(region, access);
            }
        }
    }

    fn other_accesses(&self, kernel: &Kernel) -> impl Iterator<Item = (Region, Access)> {
        let images = self.images.iter().zip(&kernel.interface().images);
        // The validation layer takes a query of the size for a read.
        let images = images.filter_map(|(image, slot)| {
            Some((image.as_ref()?.view.region, slot.access.max(Access::Read)))
        });
        let views = self.uniforms.iter().chain(&self.redirects).map(|(_, view)| view);
        images.chain(
            views.chain(&self.window).chain(&self.gate).map(|view| (view.in_words(), Access::Read)),
        )
    }
}

impl Extent {
    /// The bytes that a descriptor covers: whole words, unless the shader counts smaller elements.
    #[inline]
    pub(crate) fn bound(&self, view: &View) -> Region {
        Region { bytes: (view.region.bytes + self.word_mask) & !self.word_mask, ..view.region }
    }
}
