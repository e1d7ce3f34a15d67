//! Recording a dispatch.

use volten_sys::{Descriptor, Stage};

use super::batch::{Batch, Command, PipelineIndex, Workgroups};
use super::constants::Constants;
use super::hazard::{Barrier, Use};
use super::resource::Part;
use super::{Context, Defaults, Step, Stream, pipelines};
use crate::backend::Region;
use crate::call::{Call, Groups, put_words};
use crate::kernel::interface::{Access, BlockKind, ImageKind, Source, Variant};
use crate::{Feature, Format, Kernel, Limits, Result};

/// A dispatch of this many threads counts as much towards a full batch as one more command.
const THREADS_PER_WEIGHT: u64 = 1 << 14;

impl Context {
    #[inline]
    pub(crate) fn dispatch(&self, kernel: &Kernel, call: &Call) -> Result<()> {
        let dispatch = Dispatch::new(kernel, call, self);
        while !self.record(|stream| stream.dispatch(&dispatch, &self.defaults))? {
            self.compile(kernel, dispatch.variant)?;
        }
        Ok(())
    }

    #[cold]
    pub(super) fn compile(
        &self,
        kernel: &Kernel,
        variant: Variant,
    ) -> Result<std::sync::Arc<volten_sys::Pipeline>> {
        let journal = self.defaults.journal.as_deref();
        let pipeline = pipelines::compile(&self.device, kernel, variant, journal)?;
        self.stream().pipelines.insert(kernel.id(), variant, pipeline.clone());
        Ok(pipeline)
    }
}

impl Stream {
    /// Whether it was recorded, which it is unless the pipeline has yet to be compiled.
    #[inline]
    fn dispatch(&mut self, dispatch: &Dispatch<'_>, defaults: &Defaults) -> Step<bool> {
        let Dispatch { kernel, call, variant, .. } = *dispatch;
        let serial = self.queue.recording();
        let Some(pipeline) = self.pipelines.retain(kernel.id(), variant, &mut self.batch, serial)
        else {
            return Ok(false);
        };
        match dispatch.plain_groups() {
            Some(groups) => self.add_plain(kernel, call, pipeline, groups, defaults),
            None => self.add_any(dispatch, pipeline, defaults)?,
        }
        self.dispatches += 1;
        self.weight += dispatch.weight();
        Ok(true)
    }

    /// What [`Self::add_any`] does, in a third of the time, for the commonest dispatch.
    #[inline]
    fn add_plain(
        &mut self,
        kernel: &Kernel,
        call: &Call,
        pipeline: PipelineIndex,
        groups: [u32; 3],
        defaults: &Defaults,
    ) {
        let buffers = || call.buffers.iter().zip(&kernel.params().extents);
        let mut barrier = Barrier::default();
        for (view, extent) in buffers() {
            let span = match view.as_ref().map(|view| extent.bound(view)) {
                Some(region) => {
                    self.check(region, in_kernel(extent.access), &mut barrier);
                    self.pool.part(region).span()
                }
                None => defaults.unused.span(0, defaults.unused.size()),
            };
            self.batch.descriptors.push(span.into());
        }
        self.pass(barrier);
        for (view, extent) in buffers() {
            if let Some(view) = view {
                self.stamp(extent.bound(view), in_kernel(extent.access));
            }
        }
        let (push_bytes, groups) = (call.data.len() as u32, Workgroups::Direct(groups));
        self.batch.push_constants.extend_from_slice(&call.data);
        self.batch.commands.push(Command::Dispatch { pipeline, push_bytes, groups });
    }

    #[inline(never)]
    fn add_any(
        &mut self,
        dispatch: &Dispatch<'_>,
        pipeline: PipelineIndex,
        defaults: &Defaults,
    ) -> Step<()> {
        let Dispatch { kernel, call, .. } = *dispatch;
        let constants = match dispatch.constant_bytes() {
            0 => None,
            bytes => Some(self.reserve_constants(bytes)?),
        };

        let mut barrier = Barrier::default();
        uses(kernel, call, |region, what| self.check(region, what, &mut barrier));
        self.pass(barrier);
        uses(kernel, call, |region, what| self.stamp(region, what));

        let pool = &self.pool;
        // SAFETY: the region has just been reserved for this dispatch.
        let mut constants = constants.map(|region| unsafe { Constants::in_pool(pool, region) });
        dispatch.add_to(
            &mut self.batch,
            pipeline,
            |region| pool.part(region),
            defaults,
            constants.as_mut(),
        );
        Ok(())
    }
}

#[inline]
fn in_kernel(access: Access) -> Option<Use> {
    (access != Access::None)
        .then_some(Use { stage: Stage::Compute, writes: access == Access::Write })
}

/// Tells `visit` each region that a call binds, and how it uses it if it does.
#[inline]
pub(super) fn uses(kernel: &Kernel, call: &Call, mut visit: impl FnMut(Region, Option<Use>)) {
    call.accesses(kernel, |region, access| visit(region, in_kernel(access)));
    if let Groups::Indirect(counts) = call.launch.groups {
        visit(counts, Some(Use::read(Stage::Indirect)));
    }
}

/// A call, with what follows from it on one device.
pub(super) struct Dispatch<'a> {
    kernel: &'a Kernel,
    call: &'a Call,
    limits: &'a Limits,
    pub variant: Variant,
    /// How many Vulkan dispatches it takes.
    pieces: u64,
}

impl<'a> Dispatch<'a> {
    #[inline]
    pub(super) fn new(kernel: &'a Kernel, call: &'a Call, context: &'a Context) -> Self {
        let (device, limits) = (context.info(), &context.info().limits);
        let variant = Variant {
            guard_storage: call.empty != 0 || !device.has(Feature::RobustAccess2),
            spill_push: kernel.params().push_bytes > limits.max_push_constant_bytes,
            redirected: call.redirects.iter().fold(0, |set, (member, _)| set | 1 << member),
            empty: call.empty,
            // Outside an image with no alpha, a device gives an alpha of 1.
            trusts_loads: !call.images.is_empty()
                && device.has(Feature::RobustImageAccess2)
                && call
                    .images
                    .iter()
                    .flatten()
                    .all(|it| !matches!(it.format, Format::R8 | Format::R32F)),
            probes: kernel.probes().and(context.probes),
        };
        Self { kernel, call, limits, variant, pieces: call.launch.pieces(limits.max_groups) }
    }

    /// Its workgroups, if it is one direct dispatch with only storage buffers and push constants.
    #[inline]
    fn plain_groups(&self) -> Option<[u32; 3]> {
        let Self { kernel, call, variant, pieces, .. } = self;
        let is_plain = !(kernel.params().has_uniforms
            | call.has_images()
            | variant.spill_push
            | variant.probes.any())
            && variant.redirected == 0
            && *pieces == 1;
        if let (true, Groups::Direct(groups)) = (is_plain, &call.launch.groups) {
            Some(*groups)
        } else {
            None
        }
    }

    /// The room that its blocks need in memory that the host writes.
    #[inline]
    pub(super) fn constant_bytes(&self) -> u64 {
        let blocks = self.kernel.interface().blocks.iter();
        let in_memory =
            blocks.filter(|block| block.kind == BlockKind::Uniform || self.variant.spill_push);
        in_memory.map(|block| Constants::room_for(block.size.into())).sum::<u64>() * self.pieces
    }

    #[inline]
    pub(super) fn weight(&self) -> u64 {
        let [x, y, z] = self.call.launch.threads.map(u64::from);
        1 + (x * y).saturating_mul(z) / THREADS_PER_WEIGHT
    }

    /// Adds its commands to `batch`.
    #[inline]
    pub(super) fn add_to(
        &self,
        batch: &mut Batch,
        pipeline: PipelineIndex,
        part: impl Fn(Region) -> Part,
        defaults: &Defaults,
        mut constants: Option<&mut Constants<'_>>,
    ) {
        let Self { kernel, call, .. } = *self;
        let span = |region| Descriptor::from(part(region).span());
        let mut add_piece = |data: &[u8], groups| {
            batch.descriptors.extend(call.buffers.iter().zip(&kernel.params().extents).map(
                |(view, extent)| match view {
                    Some(view) => span(extent.bound(view)),
                    None => defaults.unused.span(0, defaults.unused.size()).into(),
                },
            ));
            let (mut push_bytes, mut spilled) = (0, None);
            for (index, (block, bytes)) in
                kernel.interface().blocks.iter().zip(&kernel.params().blocks).enumerate()
            {
                let bytes = &data[bytes.clone()];
                if block.kind == BlockKind::Push && !self.variant.spill_push {
                    batch.push_constants.extend_from_slice(bytes);
                    push_bytes = block.size;
                } else if let Some((_, view)) =
                    call.uniforms.iter().find(|(given, _)| *given == index)
                {
                    batch
                        .descriptors
                        .push(span(Region { bytes: block.size.into(), ..view.region }));
                } else {
                    let stored = constants.as_mut().expect("room was reserved").put(bytes).into();
                    match block.kind {
                        BlockKind::Uniform => batch.descriptors.push(stored),
                        BlockKind::Push => spilled = Some(stored),
                    }
                }
            }
            if call.has_images() {
                self.add_images(batch, &part, defaults);
            }
            batch.descriptors.extend(spilled);
            batch.descriptors.extend(call.redirects.iter().map(|(_, view)| span(view.in_words())));
            if self.variant.probes.any() {
                defaults.journal.iter().for_each(|journal| journal.bind(batch));
            }
            batch.commands.push(Command::Dispatch { pipeline, push_bytes, groups });
        };
        match call.launch.groups {
            Groups::Direct(groups) if self.pieces == 1 => {
                add_piece(&call.data, Workgroups::Direct(groups))
            }
            Groups::Direct(groups) => self.split(groups, &mut add_piece),
            Groups::Indirect(counts) => {
                add_piece(&call.data, Workgroups::Indirect(part(counts).span()))
            }
            Groups::Unclamped(..) => unreachable!("a backend gets only adapted calls"),
        }
    }

    fn add_images(&self, batch: &mut Batch, part: &dyn Fn(Region) -> Part, defaults: &Defaults) {
        let raw = |sampler: crate::Sampler| defaults.samplers.raw(sampler.0);
        let images = self.call.images.iter().zip(&self.kernel.interface().images);
        let images = images.map(|(image, slot)| {
            image.map(|image| match (part(image.view.region).rows(), slot.kind) {
                (rows, ImageKind::Storage(_)) => Descriptor::storage_image(rows),
                (rows, _) => {
                    Descriptor::sampled_image(rows, image.sampler.map(raw).unwrap_or_default())
                }
            })
        });
        let samplers = self.call.samplers.iter().map(|it| it.map(raw).map(Descriptor::sampler));
        batch.descriptors.extend(images.chain(samplers).map(|it| it.unwrap_or(Descriptor::NONE)));
    }

    /// Covers `groups` with dispatches within the device's limit, telling each where it starts.
    #[cold]
    fn split(&self, groups: [u32; 3], add_piece: &mut dyn FnMut(&[u8], Workgroups)) {
        let (params, max) = (self.kernel.params(), self.limits.max_groups);
        let starts = |axis: usize| (0..groups[axis]).step_by(max[axis] as usize);
        let mut data = self.call.data.clone();
        for first in
            starts(2).flat_map(|z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z])))
        {
            for &(member, _) in
                params.supplied.iter().filter(|(_, source)| *source == Source::FirstGroup)
            {
                put_words(&mut data[params.members[member].bytes.clone()], first);
            }
            add_piece(
                &data,
                Workgroups::Direct([0, 1, 2].map(|axis| max[axis].min(groups[axis] - first[axis]))),
            );
        }
    }
}
