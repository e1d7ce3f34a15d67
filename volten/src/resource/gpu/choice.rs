//! Which device to open.

use volten_compiler::MAX_BINDING_BYTES;
use volten_sys::{Adapter, DeviceOptions, Instance, InstanceOptions};

use crate::device::{DeviceInfo, DeviceKind, Vendor};
use crate::error::{Error, Result};
use crate::report::Caller;

/// A way to name a device. [`GpuBuilder::device`](crate::GpuBuilder::device) also takes a `usize`,
/// a `&str`, a [`DeviceKind`] or a `&DeviceInfo`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceChoice {
    /// A discrete device, else an integrated one, else a software one.
    #[default]
    Best,
    /// The one at this index in [`Gpu::devices`](crate::Gpu::devices).
    Index(usize),
    /// The best device whose name contains this text, ignoring case.
    Name(String),
    /// The first device of this kind.
    Kind(DeviceKind),
    /// The one with this [`DeviceInfo::uuid`].
    Uuid([u8; 16]),
}

impl DeviceChoice {
    /// What `VOLTEN_DEVICE` means: a number is an index if there is such a device, and otherwise
    /// part of a name, as in `4090`.
    pub(super) fn parse(text: &str, devices: usize) -> Self {
        match text.parse() {
            Ok(index) if index < devices || text.len() < 3 => Self::Index(index),
            _ => Self::Name(text.into()),
        }
    }

    pub(super) fn pick<'a>(&self, adapters: &'a [Adapter]) -> Result<&'a Adapter> {
        let matches = |info: &DeviceInfo| match self {
            Self::Best => true,
            Self::Index(index) => info.index == *index,
            Self::Name(part) => info.name.to_lowercase().contains(&part.to_lowercase()),
            Self::Kind(kind) => info.kind == *kind,
            Self::Uuid(uuid) => info.uuid == *uuid,
        };
        let candidates = adapters.iter().filter(|adapter| matches(adapter.info()));
        candidates.min_by_key(|adapter| (!adapter.is_suitable(), adapter.info().kind)).ok_or_else(|| {
            let wanted = match self {
                Self::Best => "exists".into(),
                Self::Index(index) => format!("has index {index}"),
                Self::Name(part) => format!("has `{part}` in its name"),
                Self::Kind(kind) => format!("is {kind}"),
                Self::Uuid(uuid) => format!("has the UUID {:032x}", u128::from_be_bytes(*uuid)),
            };
            let list: Vec<_> = adapters.iter().map(Adapter::info).map(|info| format!("{}: {info}", info.index)).collect();
            let list = list.join("; ");
            let reason = format!("no device {wanted}; with VOLTEN_DEVICE or `GpuBuilder::device`, choose from {list}");
            Error::NoDevice { reason, at: Caller::default() }
        })
    }
}

/// `info`, with the limits that volten holds to where they are tighter than the device's.
pub(super) fn as_offered(info: &DeviceInfo) -> DeviceInfo {
    let mut info = info.clone();
    // NVIDIA's compiler reads a binding's size as signed, so from 2 GiB on an array has length 0.
    let most = if info.vendor == Vendor::Nvidia { (1 << 31) - 256 } else { MAX_BINDING_BYTES };
    info.limits.max_storage_range = info.limits.max_storage_range.min(most);
    // Windows and amdgpu reset a device whose job takes 2 s, and Adreno's driver checks every 500
    // ms. These limits are about half a second on a slow card, and a sixth of a second on a phone.
    info.limits.max_submission_work =
        if info.kind == DeviceKind::Discrete { 1 << 39 } else { 1 << 34 };
    info
}

/// The devices, as they would be if opened with `device`.
#[cfg_attr(not(feature = "faults"), expect(unused, reason = "only imitations change the list"))]
pub(super) fn adapters(instance: InstanceOptions, device: DeviceOptions) -> Result<Vec<Adapter>> {
    let adapters = Instance::new(instance).and_then(|instance| instance.adapters());
    let mut adapters = adapters.map_err(Error::from_sys)?;
    #[cfg(feature = "faults")]
    device.imitations.apply(&mut adapters);
    Ok(adapters)
}

pub(super) fn list() -> Result<Vec<DeviceInfo>> {
    let adapters = adapters(InstanceOptions::default(), super::environment::device_options()?)?;
    Ok(adapters.iter().map(|adapter| as_offered(adapter.info())).collect())
}

/// Names each device of a better kind than `chosen` that cannot be used, and says why.
pub(super) fn warn_of_unsuitable(chosen: &Adapter, adapters: &[Adapter]) {
    for adapter in adapters.iter().filter(|it| it.info().kind < chosen.info().kind) {
        let Err(reason) = adapter.check() else { continue };
        let (info, (major, minor)) = (adapter.info(), adapter.info().vulkan_version);
        tracing::warn!(
            "using {} and not the {} device, which has Vulkan {major}.{minor}: {reason}",
            chosen.info().name,
            info.kind,
        );
    }
}

impl From<usize> for DeviceChoice {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl From<&str> for DeviceChoice {
    fn from(part: &str) -> Self {
        Self::Name(part.into())
    }
}

impl From<DeviceKind> for DeviceChoice {
    fn from(kind: DeviceKind) -> Self {
        Self::Kind(kind)
    }
}

impl From<&DeviceInfo> for DeviceChoice {
    fn from(info: &DeviceInfo) -> Self {
        Self::Index(info.index)
    }
}
