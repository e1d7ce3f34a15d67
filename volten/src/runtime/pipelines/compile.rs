//! Compiling a kernel on a device.

use std::sync::Arc;

use volten_compiler::interface::{BlockKind, ImageKind, Interface, Variant};
use volten_compiler::{Cache, Digest, digest};
use volten_sys::{BindingKind, Device, DeviceKind, PipelineCache, PipelineOptions};
use volten_types::Feature;

use super::check::check;
use super::fit::{self, Subgroups};
use crate::cache::OpenCache;
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::report::Caller;
use crate::runtime::batch::Pipeline;
use crate::runtime::instruments::DebugBuffer;

/// The largest constant table that stays in the code. A software driver stores each of its numbers in
/// each thread. A GPU has constant memory, but serves threads that differ in their index one by one.
const SOFTWARE_TABLE_WORDS: u32 = 16;
const GPU_TABLE_WORDS: u32 = 128;

/// Makes a pipeline, through the disk cache. It takes long, so the caller holds no lock.
pub(crate) fn compile(
    device: &Arc<Device>,
    kernel: &Kernel,
    variant: Variant,
    debug_buffer: Option<&DebugBuffer>,
) -> Result<Arc<Pipeline>> {
    let interface = kernel.interface();
    let mut bindings = bindings(interface, variant);
    let folded = fit::fold(device.info(), kernel.program(), variant.folded)?;
    let program = folded.as_ref().unwrap_or(kernel.program());
    check(device.info(), program, &bindings)?;
    let subgroups = Subgroups::of(device.info(), device.max_sized_subgroups(), program)?;
    let counting = subgroups.count_lanes(device.info(), program)?;
    let program = counting.as_ref().unwrap_or(program);
    let mut register = |site| debug_buffer.map_or(0, |debug_buffer| debug_buffer.register(site));
    let with_tables = [&bindings[..], &[BindingKind::Storage]].concat();
    let most_kept = match device.info().kind {
        _ if check(device.info(), program, &with_tables).is_err() => u32::MAX,
        DeviceKind::Software => SOFTWARE_TABLE_WORDS,
        _ => GPU_TABLE_WORDS,
    };
    let lowered = program.lower_with_table_buffer(variant, most_kept, &mut register);
    let (code, tables) = lowered.map_err(Error::from_compiler)?;
    if !tables.is_empty() {
        bindings = with_tables;
    }
    let mut options = PipelineOptions::default();
    options.name = kernel.name();
    options.bindings = &bindings;
    options.push_constant_bytes = if variant.spill_push { 0 } else { interface.push_bytes() };
    options.full_subgroups = subgroups != Subgroups::Any;
    options.subgroup_size = subgroups.size();

    // A cache only saves time, so one that fails is done without.
    let stored = OpenCache::open().and_then(|cache| {
        let key = key(device, &options, &code);
        let data = cache.load(key).unwrap_or_default();
        // SAFETY: the cache gives back, whole, only what was stored below under this device's identity.
        let driver_cache = unsafe { PipelineCache::new(device, &data) }.ok()?;
        Some((driver_cache, data.is_empty().then_some((cache, key))))
    });
    options.cache = stored.as_ref().map(|(driver_cache, _)| driver_cache);

    // SAFETY: a kernel's code is valid, by its compiler or by the contract of an unsafe constructor.
    // It uses what its interface says, which `check` has compared with the device.
    let pipeline =
        unsafe { volten_sys::Pipeline::new(device, &code, options) }.map_err(|error| {
            match Error::from_sys(error) {
                Error::Driver { reason, .. } => Error::Driver {
                    reason: format!("the driver cannot compile `{}`: {reason}", kernel.name()),
                    at: Caller::default(),
                },
                other => other,
            }
        })?;
    if let Some((driver_cache, Some((cache, key)))) = &stored
        && let Ok(data) = driver_cache.data()
    {
        cache.store(*key, &data);
    }
    Pipeline::new(device, pipeline, &tables).map(Arc::new).map_err(Error::from_sys)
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
        &options.subgroup_size.unwrap_or(0).to_le_bytes(),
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
