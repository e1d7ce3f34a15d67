//! Checking a kernel against a device, and compiling it there.

use std::sync::Arc;

use volten_compiler::interface::{BlockKind, ImageKind, Interface, Variant};
use volten_compiler::{Cache, Digest, digest};
use volten_sys::{BindingKind, Device, Pipeline, PipelineCache, PipelineOptions};
use volten_types::Feature;

use crate::cache::OpenCache;
use crate::device::DeviceInfo;
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::runtime::instruments::DebugBuffer;

/// Makes a pipeline, through the disk cache. It takes long, so the caller holds no lock.
pub(crate) fn compile(
    device: &Arc<Device>,
    kernel: &Kernel,
    variant: Variant,
    debug_buffer: Option<&DebugBuffer>,
) -> Result<Arc<Pipeline>> {
    let interface = kernel.interface();
    let bindings = bindings(interface, variant);
    check(device.info(), kernel, &bindings)?;
    let mut register = |site| debug_buffer.map_or(0, |debug_buffer| debug_buffer.register(site));
    let code = kernel.program().lower(variant, &mut register).map_err(Error::from_compiler)?;
    let mut options = PipelineOptions::default();
    options.name = kernel.name();
    options.bindings = &bindings;
    options.push_constant_bytes = if variant.spill_push { 0 } else { interface.push_bytes() };
    let (info, uses) = (device.info(), |feature| interface.features.contains(feature));
    options.full_subgroups = info.has(Feature::FullSubgroups)
        && (uses(Feature::Subgroup) || uses(Feature::CooperativeMatrix))
        && interface.workgroup_size[0].is_multiple_of(info.limits.max_subgroup_size);

    let mut stored = None;
    if let Some(cache) = OpenCache::open() {
        let key = key(device, &options, &code);
        let data = cache.load(key).unwrap_or_default();
        // SAFETY: the cache gives back, whole, only what was stored below under this device's identity.
        let driver_cache = unsafe { PipelineCache::new(device, &data) }.map_err(Error::from_sys)?;
        stored = Some((driver_cache, data.is_empty().then_some((cache, key))));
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
    if let Some((driver_cache, Some((cache, key)))) = &stored {
        cache.store(*key, &driver_cache.data().map_err(Error::from_sys)?);
    }
    Ok(Arc::new(pipeline))
}

/// Covers all that the driver makes a pipeline from.
fn key(device: &Device, options: &PipelineOptions<'_>, code: &[u32]) -> Digest {
    let bindings: Vec<_> = options.bindings.iter().map(|&kind| kind as u8).collect();
    digest([
        device.cache_identity(),
        &digest(device.info().features.iter().map(Feature::vulkan_name)),
        &bindings,
        &options.push_constant_bytes.to_le_bytes(),
        &[options.full_subgroups.into()],
        bytemuck::cast_slice(code),
    ])
}

fn bindings(interface: &Interface, variant: Variant) -> Vec<BindingKind> {
    let mut kinds = vec![BindingKind::Storage; interface.buffers.len()];
    let uniforms = interface.blocks.iter().filter(|block| block.kind == BlockKind::Uniform);
    kinds.extend(uniforms.map(|_| BindingKind::Uniform));
    kinds.extend(interface.images.iter().map(|image| match image.kind {
        _ if !image.required => BindingKind::Vacant,
        ImageKind::Storage(_) => BindingKind::StorageImage,
        ImageKind::Combined => BindingKind::CombinedImage,
        _ => BindingKind::SampledImage,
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
