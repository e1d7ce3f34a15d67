//! Checking a kernel against a device.

use volten_compiler::Program;
use volten_sys::BindingKind;
use volten_types::Feature;

use crate::device::DeviceInfo;
use crate::error::{Error, Result};
use crate::report::Caller;

/// Compares all that a kernel needs with what the device has, so that the driver never has to.
pub(super) fn check(
    device: &DeviceInfo,
    program: &Program,
    bindings: &[BindingKind],
) -> Result<()> {
    let (interface, limits) = (program.interface(), &device.limits);
    if let Some(feature) = interface.features.iter().find(|&feature| !device.has(feature)) {
        let literal = (feature == Feature::F64).then(|| program.f64_literal()).flatten();
        let advice =
            |it| format!(", or if the literal {it} is an `f64` by mistake, end it in `f32`");
        return Err(Error::MissingFeature {
            advice: literal.map(advice).unwrap_or_default().into(),
            kernel: program.name().into(),
            feature,
            device: device.name.clone(),
            at: Caller::default(),
        });
    }
    let within = |what: &str, needed: u64, limit, allowed: u64, advice| {
        Error::unless_within(program.name(), (what, needed), (limit, allowed), advice)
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
