//! From an operation to the commands of a batch, for eager calls and recordings alike.

use std::sync::{Arc, OnceLock};

use volten_compiler::interface::{BlockKind, ImageKind, Probes, Source, Variant};
use volten_sys::{Descriptor, Device, Location, Samplers};
use volten_types::Feature;

use super::batch::{Batch, Command, Note, PipelineIndex, Transfer, Workgroups};
use super::cost;
use super::instruments::DebugBuffer;
use super::memory::{Constants, Pool, Purpose};
use super::pipelines::{FOLD_FROM, gains_by_folding};
use super::resource::Part;
use crate::device::DeviceInfo;
use crate::error::{Error, Result};
use crate::ir::{Call, Groups, Operation, Origin, Region, put_words};
use crate::kernel::Kernel;
use crate::report::Activity;

/// The device that commands are for, with what they bind that belongs to no user.
#[derive(Debug)]
pub(super) struct Target {
    pub info: DeviceInfo,
    pub probes: Probes,
    /// It is made before the first pipeline that binds it.
    pub debug_buffer: OnceLock<Arc<DebugBuffer>>,
    /// For a buffer that the kernel never uses.
    unused: volten_sys::Buffer,
    samplers: Samplers,
}

impl Target {
    pub(super) fn new(device: &Arc<Device>, info: DeviceInfo, probes: Probes) -> Result<Self> {
        let unused =
            volten_sys::Buffer::new(device, 256, Location::Device).map_err(Error::from_sys)?;
        let samplers = Samplers::new(device).map_err(Error::from_sys)?;
        Ok(Self { info, probes, debug_buffer: OnceLock::new(), unused, samplers })
    }
}

/// Knows where regions lie.
pub(super) trait Places {
    fn part(&self, region: Region) -> Part;

    /// The device address at which it starts, if its buffer has one.
    fn address(&self, region: Region) -> Option<u64>;

    /// What a profile says of a transfer.
    fn note(&self, _from: Option<Region>, _to: Region) -> Note {
        Note::default()
    }
}

impl Places for Pool {
    #[inline]
    fn part(&self, region: Region) -> Part {
        self[region.memory].resource.part(region)
    }

    fn address(&self, region: Region) -> Option<u64> {
        Some(self[region.memory].resource.buffer()?.address()? + region.offset)
    }

    fn note(&self, from: Option<Region>, to: Region) -> Note {
        let (from, to) = (from.map(|from| &self[from.memory]), &self[to.memory]);
        let activity = match (from.map(|from| from.purpose), to.purpose) {
            (Some(Purpose::Upload | Purpose::Pinned), _) => Some(Activity::Upload),
            (_, Purpose::Readback | Purpose::Pinned) => Some(Activity::Download),
            _ => None,
        };
        Note { activity, label: to.label.clone().or_else(|| from?.label.clone()) }
    }
}

/// An operation, with what follows from it on one device.
pub(super) enum Lowering<'a> {
    Dispatch(Dispatch<'a>),
    Transfer(&'a Operation<'a>),
}

/// What an operation needs before its commands can be added.
#[derive(Default)]
pub(super) struct Supplies<'a> {
    pub pipeline: Option<PipelineIndex>,
    pub constants: Option<Constants<'a>>,
}

impl<'a> Lowering<'a> {
    #[inline]
    pub(super) fn of(operation: &'a Operation<'a>, target: &Target) -> Self {
        match operation {
            Operation::Dispatch { kernel, call } => {
                Self::Dispatch(Dispatch::new(kernel, call, target))
            }
            transfer => Self::Transfer(transfer),
        }
    }

    /// The pipeline that it needs.
    #[inline]
    pub(super) fn pipeline(&self) -> Option<(&'a Kernel, Variant)> {
        if let Self::Dispatch(it) = self { Some((it.kernel, it.variant)) } else { None }
    }

    /// The room that it needs in memory that the host writes.
    #[inline]
    pub(super) fn constant_bytes(&self) -> u64 {
        match self {
            Self::Dispatch(Dispatch { kernel, variant, pieces, .. })
                if kernel.params().has_uniforms | variant.spill_push | (variant.addressed != 0) =>
            {
                let blocks = kernel.interface().blocks.iter();
                let stored =
                    blocks.filter(|it| it.kind == BlockKind::Uniform || variant.spill_push);
                let sizes =
                    stored.map(|block| block.size).chain([16 * variant.addressed.count_ones()]);
                sizes.map(|size| Constants::room_for(size.into())).sum::<u64>() * pieces
            }
            Self::Transfer(Operation::Write { to, .. }) => Constants::room_for(to.bytes),
            _ => 0,
        }
    }

    /// Checks that each buffer has an address, if it needs one.
    #[inline]
    pub(super) fn check_addresses(&self, places: &impl Places, target: &Target) -> Result<()> {
        match self {
            Self::Dispatch(it) if it.variant.addressed != 0 => it.check_addresses(places, target),
            _ => Ok(()),
        }
    }

    /// Adds its commands to `batch`.
    #[inline]
    pub(super) fn add_to(
        &self,
        batch: &mut Batch,
        places: &impl Places,
        target: &Target,
        supplies: &mut Supplies<'_>,
    ) {
        match self {
            Self::Dispatch(dispatch) => dispatch.add_to(batch, places, target, supplies),
            Self::Transfer(operation) => add_transfer(operation, batch, places, supplies),
        }
    }
}

fn add_transfer(
    operation: &Operation<'_>,
    batch: &mut Batch,
    places: &dyn Places,
    supplies: &mut Supplies<'_>,
) {
    let Some(region) = operation.destination() else { return };
    let (to, mut note) = (places.part(region), places.note(None, region));
    let transfer = match *operation {
        Operation::Write { ref bytes, .. } => {
            note.activity = Some(Activity::Upload);
            Transfer::Copy { from: Part::Span(supplies.store(bytes)), to }
        }
        Operation::Copy { from, .. } => {
            note = places.note(Some(from), region);
            Transfer::Copy { from: places.part(from), to }
        }
        Operation::Fill { word, .. } => Transfer::Fill { to: to.span(), word },
        Operation::Clear { colour, .. } => Transfer::Clear { to: to.rows(), colour },
        Operation::Dispatch { .. } => return,
    };
    batch.transfer(transfer, note);
    batch.tally += cost::of_transfer(region.bytes);
}

impl Supplies<'_> {
    fn store(&mut self, bytes: &[u8]) -> volten_sys::Span {
        self.constants.as_mut().expect("room was reserved").put(bytes)
    }
}

pub(super) struct Dispatch<'a> {
    kernel: &'a Kernel,
    call: &'a Call,
    variant: Variant,
    /// How many Vulkan dispatches it takes.
    pieces: u64,
    threads: u64,
}

impl<'a> Dispatch<'a> {
    #[inline]
    fn new(kernel: &'a Kernel, call: &'a Call, target: &Target) -> Self {
        let (device, limits) = (&target.info, &target.info.limits);
        let mut variant = Variant::default();
        variant.guard_storage = call.empty != 0 || !device.has(Feature::RobustAccess2);
        variant.spill_push = kernel.params().push_bytes > limits.max_push_constant_bytes;
        variant.redirected = call.redirected();
        (variant.empty, variant.addressed) = (call.empty, call.addressed);
        // Outside an image with no alpha, a device returns an alpha of 1.
        variant.trusts_loads = !call.images.is_empty()
            && device.has(Feature::RobustImageAccess2)
            && call.images.iter().flatten().all(|it| it.format.channels() == 4);
        (variant.windowed, variant.gated) = (call.window.is_some(), call.gate.is_some());
        variant.probes = kernel.probes().and(target.probes);
        let [x, y, z] = call.launch.threads.map(u64::from);
        let threads = (x * y).saturating_mul(z);
        variant.folded = threads >= FOLD_FROM && gains_by_folding(device, kernel);
        Self { kernel, call, variant, threads, pieces: call.launch.pieces(limits.max_groups) }
    }

    #[inline]
    fn add_to(
        &self,
        batch: &mut Batch,
        places: &impl Places,
        target: &Target,
        supplies: &mut Supplies<'_>,
    ) {
        if self.call.transfer.is_some() {
            self.announce_transfer(batch, places);
        }
        let groups = match self.call.launch.groups {
            Groups::Direct(groups) => Workgroups::Direct(groups),
            Groups::Indirect(counts) => Workgroups::Indirect(places.part(counts).span()),
            Groups::Unclamped(..) => unreachable!("a backend gets only clamped counts"),
        };
        match groups {
            Workgroups::Direct(groups) if self.pieces > 1 => {
                self.split(groups, target.info.limits.max_groups, &mut |data, groups| {
                    self.add_piece((data, groups), batch, places, target, supplies);
                });
            }
            _ => self.add_piece((&self.call.data, groups), batch, places, target, supplies),
        }
        batch.tally += cost::of_dispatch(self.kernel, self.call, self.threads);
    }

    #[cold]
    fn announce_transfer(&self, batch: &mut Batch, places: &dyn Places) {
        let mut regions = self.call.buffers.iter().flatten().map(|view| view.region);
        if let (Some(transfer), Some(to)) = (self.call.transfer, regions.next()) {
            let note =
                Note { activity: Some(transfer.activity), ..places.note(regions.next(), to) };
            batch.transfer(Transfer::ByNextDispatch { bytes: transfer.bytes }, note);
        }
    }

    /// The index and the region of each buffer that the kernel reaches by its address.
    fn addressed(&self) -> impl Iterator<Item = (usize, Region)> {
        let buffers = self.call.buffers.iter().zip(&self.kernel.params().extents).enumerate();
        let buffers = buffers.filter(|(index, _)| self.variant.addressed >> index & 1 == 1);
        buffers.filter_map(|(index, (view, extent))| Some((index, extent.bound(view.as_ref()?))))
    }

    #[cold]
    fn check_addresses(&self, places: &dyn Places, target: &Target) -> Result<()> {
        let mut lacking = self.addressed().filter(|&(_, region)| places.address(region).is_none());
        lacking.try_for_each(|(index, region)| {
            let name = &self.kernel.interface().buffers[index].names[0];
            Error::unless_within(
                self.kernel.name(),
                (&format!("the size in bytes of argument `{name}`"), region.bytes),
                ("max_storage_range", target.info.limits.max_storage_range),
                "process it in slices, since volten has no address for a buffer that it did not make",
            )
        })
    }

    /// Adds one Vulkan dispatch, with its descriptors in the order of the kernel's bindings.
    #[inline(always)]
    fn add_piece(
        &self,
        (data, groups): (&[u8], Workgroups),
        batch: &mut Batch,
        places: &impl Places,
        target: &Target,
        supplies: &mut Supplies<'_>,
    ) {
        let Self { kernel, call, variant, .. } = *self;
        let span = |region| Descriptor::from(places.part(region).span());
        for (view, extent) in call.buffers.iter().zip(&kernel.params().extents) {
            batch.descriptors.push(match view {
                Some(view) => span(extent.bound(view)),
                None => target.unused.span(0, target.unused.size()).into(),
            });
        }
        if kernel.params().has_uniforms
            | call.binds_more_than_storage()
            | variant.spill_push
            | variant.probes.any()
        {
            self.add_other_descriptors(data, batch, places, target, supplies);
        }
        // The push block is the last.
        let push_bytes = if variant.spill_push { 0 } else { kernel.params().push_bytes };
        batch.push_constants.extend_from_slice(&data[data.len() - push_bytes as usize..]);
        let pipeline = supplies.pipeline.expect("the pipeline was retained");
        batch.commands.push(Command::Dispatch { pipeline, push_bytes, groups });
    }

    /// Adds the descriptors that follow those of the storage buffers.
    fn add_other_descriptors(
        &self,
        data: &[u8],
        batch: &mut Batch,
        places: &dyn Places,
        target: &Target,
        supplies: &mut Supplies<'_>,
    ) {
        let Self { kernel, call, variant, .. } = *self;
        let span = |region| Descriptor::from(places.part(region).span());
        let (first, mut table) = (batch.descriptors.len() - call.buffers.len(), Vec::new());
        for (index, region) in self.addressed() {
            batch.descriptors[first + index] = target.unused.span(0, target.unused.size()).into();
            table.extend([places.address(region).expect("addresses were checked"), region.bytes]);
        }
        let mut spilled = None;
        for (index, (block, bytes)) in
            kernel.interface().blocks.iter().zip(&kernel.params().blocks).enumerate()
        {
            let bytes = &data[bytes.clone()];
            if block.kind == BlockKind::Push {
                spilled = variant.spill_push.then(|| Descriptor::from(supplies.store(bytes)));
            } else if let Some((_, view)) = call.uniforms.iter().find(|(given, _)| *given == index)
            {
                batch.descriptors.push(span(Region { bytes: block.size.into(), ..view.region }));
            } else {
                batch.descriptors.push(supplies.store(bytes).into());
            }
        }
        self.add_images(batch, places, target);
        batch.descriptors.extend(spilled);
        batch.descriptors.extend(call.redirects.iter().map(|(_, view)| span(view.in_words())));
        if !table.is_empty() {
            batch.descriptors.push(supplies.store(bytemuck::cast_slice(&table)).into());
        }
        batch
            .descriptors
            .extend(call.window.iter().chain(&call.gate).map(|view| span(view.region)));
        if let Some(buffer) = target.debug_buffer.get().filter(|_| variant.probes.any()) {
            if variant.probes.checks {
                buffer.announce(batch, Origin::number(call.origins(self.kernel)));
            }
            buffer.bind(batch);
        }
    }

    fn add_images(&self, batch: &mut Batch, places: &dyn Places, target: &Target) {
        let raw = |sampler| target.samplers.raw(sampler);
        let images = self.call.images.iter().zip(&self.kernel.interface().images);
        let images = images.map(|(image, slot)| {
            image.map(|image| match (places.part(image.view.region).rows(), slot.kind) {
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
    fn split(&self, groups: [u32; 3], max: [u32; 3], add_piece: &mut dyn FnMut(&[u8], Workgroups)) {
        let params = self.kernel.params();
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
