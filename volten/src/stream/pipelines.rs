//! A device's pipelines: checking a kernel against the device, compiling it, and finding it again.

use std::sync::Arc;

use volten_sys::{BindingKind, Device, Pipeline, PipelineCache, PipelineOptions};

use super::batch::{Batch, PipelineIndex};
use super::journal::Journal;
use super::queue::Serial;
use crate::kernel::interface::{BlockKind, ImageKind, Interface, Variant};
use crate::kernel::{KernelId, spirv};
use crate::{DeviceInfo, Error, Feature, Kernel, Result, cache};

#[derive(Debug)]
struct Entry {
    kernel: KernelId,
    variant: Variant,
    pipeline: Arc<Pipeline>,
    /// The last batch that retained it, and where.
    retained: Option<(Serial, PipelineIndex)>,
}

/// The pipelines of live kernels. Batches hold their own references, so an entry can go any time.
#[derive(Debug, Default)]
pub(super) struct Pipelines {
    /// By the kernel's slot.
    slots: Vec<Vec<Entry>>,
    deaths: u64,
}

impl Pipelines {
    /// Has `batch`, whose serial is `serial`, retain a pipeline if it has been compiled.
    #[inline]
    pub(super) fn retain(
        &mut self,
        kernel: KernelId,
        variant: Variant,
        batch: &mut Batch,
        serial: Serial,
    ) -> Option<PipelineIndex> {
        let entry = self.entry(kernel, variant)?;
        match entry.retained {
            Some((last, index)) if last == serial => Some(index),
            _ => Some(entry.retained.insert((serial, batch.retain(entry.pipeline.clone()))).1),
        }
    }

    pub(super) fn get(&mut self, kernel: KernelId, variant: Variant) -> Option<Arc<Pipeline>> {
        self.entry(kernel, variant).map(|entry| entry.pipeline.clone())
    }

    #[inline]
    fn entry(&mut self, kernel: KernelId, variant: Variant) -> Option<&mut Entry> {
        self.slots
            .get_mut(kernel.slot)?
            .iter_mut()
            .find(|entry| entry.kernel == kernel && entry.variant == variant)
    }

    /// Keeps `pipeline`, unless another thread was first.
    pub(super) fn insert(&mut self, kernel: KernelId, variant: Variant, pipeline: Arc<Pipeline>) {
        self.sweep();
        if self.entry(kernel, variant).is_none() {
            self.slots.resize_with(self.slots.len().max(kernel.slot + 1), Vec::new);
            self.slots[kernel.slot].push(Entry { kernel, variant, pipeline, retained: None });
        }
    }

    /// Forgets the pipelines of dropped kernels.
    pub(super) fn sweep(&mut self) {
        let deaths = KernelId::deaths();
        if std::mem::replace(&mut self.deaths, deaths) != deaths {
            self.slots
                .iter_mut()
                .for_each(|entries| entries.retain(|entry| entry.kernel.is_alive()));
        }
    }

    pub(super) fn len(&self) -> usize {
        self.slots.iter().map(Vec::len).sum()
    }
}

/// Makes a pipeline, through the disk cache. It takes long, so the caller holds no lock.
pub(super) fn compile(
    device: &Arc<Device>,
    kernel: &Kernel,
    variant: Variant,
    journal: Option<&Journal>,
) -> Result<Arc<Pipeline>> {
    let interface = kernel.interface();
    let bindings = bindings(interface, variant);
    check(device.info(), kernel, &bindings)?;
    let mut register = |site| journal.map_or(0, |journal| journal.register(site));
    let code = spirv::lower_with(kernel.program(), variant, &mut register)?;
    let mut options = PipelineOptions::default();
    options.name = kernel.name();
    options.bindings = &bindings;
    options.push_constant_bytes = if variant.spill_push { 0 } else { interface.push_bytes() };
    let (info, uses) = (device.info(), |feature| interface.features.contains(feature));
    options.full_subgroups = info.has(Feature::FullSubgroups)
        && (uses(Feature::Subgroup) || uses(Feature::CooperativeMatrix))
        && interface.workgroup_size[0].is_multiple_of(info.limits.max_subgroup_size);

    let mut stored = None;
    if cache::is_on() {
        let settings = format!("{:?} {options:?}", device.info().features);
        let key = cache::Key::new(&[
            device.cache_identity(),
            settings.as_bytes(),
            bytemuck::cast_slice(&code),
        ]);
        let data = cache::load(key).unwrap_or_default();
        // SAFETY: the cache gives back, whole, only what was stored below under this device's identity.
        let driver_cache = unsafe { PipelineCache::new(device, &data) }.map_err(Error::from_sys)?;
        stored = Some((driver_cache, data.is_empty().then_some(key)));
    }
    options.cache = stored.as_ref().map(|(driver_cache, _)| driver_cache);
    // SAFETY: a kernel's code is valid, by its compiler or by the contract of an unsafe constructor.
    // It uses what its interface says, which `check` has compared with the device.
    let pipeline =
        unsafe { Pipeline::new(device, &code, options) }.map_err(|error| match Error::from_sys(
            error,
        ) {
            Error::Driver { reason } => Error::Driver {
                reason: format!("the driver cannot compile `{}`: {reason}", kernel.name()),
            },
            other => other,
        })?;
    if let Some((driver_cache, Some(key))) = &stored {
        cache::store(*key, &driver_cache.data().map_err(Error::from_sys)?);
    }
    Ok(Arc::new(pipeline))
}

fn bindings(interface: &Interface, variant: Variant) -> Vec<BindingKind> {
    let mut kinds = vec![BindingKind::Storage; interface.buffers.len()];
    let uniforms = interface.blocks.iter().filter(|block| block.kind == BlockKind::Uniform);
    kinds.extend(uniforms.map(|_| BindingKind::Uniform));
    kinds.extend(interface.images.iter().map(|image| match image.kind {
        _ if !image.required => BindingKind::Vacant,
        ImageKind::Storage(_) => BindingKind::StorageImage,
        ImageKind::Sampled => BindingKind::SampledImage,
        ImageKind::Combined => BindingKind::CombinedImage,
    }));
    kinds.extend(
        interface
            .samplers
            .iter()
            .map(|it| if it.required { BindingKind::Sampler } else { BindingKind::Vacant }),
    );
    kinds.extend((0..variant.extra_bindings()).map(|_| BindingKind::Storage));
    kinds
}

/// Compares all that a kernel needs with what the device has, so that the driver never has to.
fn check(device: &DeviceInfo, kernel: &Kernel, bindings: &[BindingKind]) -> Result<()> {
    let (interface, limits) = (kernel.interface(), &device.limits);
    if let Some(feature) = interface.features.iter().find(|&feature| !device.has(feature)) {
        return Err(Error::MissingFeature {
            kernel: kernel.name().into(),
            feature,
            device: device.name.clone(),
        });
    }
    let within = |what: &str, needed: u64, limit, allowed: u64, advice| {
        Error::unless_within(kernel.name(), (what, needed), (limit, allowed), advice)
    };
    let size = interface.workgroup_size.map(u64::from);
    let smaller = "use a smaller workgroup";
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        let what = format!("the workgroup size along {name}");
        within(
            &what,
            size[axis],
            "max_workgroup_size",
            limits.max_workgroup_size[axis].into(),
            smaller,
        )?;
    }
    let threads = size.into_iter().fold(1, u64::saturating_mul);
    within(
        "the number of threads in a workgroup",
        threads,
        "max_workgroup_threads",
        limits.max_workgroup_threads.into(),
        smaller,
    )?;
    within(
        "the size in bytes of shared memory",
        interface.shared_bytes,
        "max_shared_bytes",
        limits.max_shared_bytes.into(),
        "use smaller shared arrays",
    )?;

    use BindingKind::{CombinedImage, SampledImage, Sampler, Storage, StorageImage, Uniform};
    let all = [Storage, Uniform, StorageImage, SampledImage, CombinedImage];
    let counted: [(_, &[_], _, _); 6] = [
        ("storage buffers", &[Storage], "max_storage_buffers", limits.max_storage_buffers),
        ("uniform blocks", &[Uniform], "max_uniform_buffers", limits.max_uniform_buffers),
        ("storage images", &[StorageImage], "max_storage_images", limits.max_storage_images),
        (
            "sampled images",
            &[SampledImage, CombinedImage],
            "max_sampled_images",
            limits.max_sampled_images,
        ),
        ("samplers", &[Sampler, CombinedImage], "max_samplers", limits.max_samplers),
        ("bindings", &all, "max_resources", limits.max_resources),
    ];
    for (what, kinds, limit, allowed) in counted {
        let count = bindings.iter().filter(|kind| kinds.contains(kind)).count() as u64;
        let advice = "merge some, or split the kernel";
        within(&format!("the number of {what}"), count, limit, allowed.into(), advice)?;
    }
    let largest = interface.blocks.iter().map(|block| block.size).max().unwrap_or(0);
    within(
        "the size in bytes of a block of constants",
        largest.into(),
        "max_uniform_range",
        limits.max_uniform_range,
        "use a storage buffer",
    )
}
