//! Makes a device look and act like another, so that tests reach the paths for hardware that is
//! not at hand. An imitation only takes abilities away, so the real driver's rules are still kept.

mod memory;
mod subgroups;

use volten_types::Feature;

pub(crate) use self::memory::{SmallHeap, StaleCopy};
pub(crate) use self::subgroups::double_subgroup_size;
use crate::{Adapter, DeviceKind, Limits};

/// A trait of some other device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Imitation {
    /// The least that Vulkan 1.2 allows of each limit, but 8 storage buffers in place of 4, and no
    /// device addresses.
    MinimumLimits,
    /// An integrated GPU, whose 256 MiB of its own lie beside a large heap of the host's.
    SmallHeap,
    /// No memory is both cached and coherent. The cached sort holds stale bytes, for the host until
    /// it is invalidated and for the device until it is flushed.
    NonCoherent,
    /// The device and `gl_SubgroupSize` state twice the real size.
    WrongSubgroupSize,
    /// An integrated GPU with no cached memory.
    Uncached,
    /// The transfer queue cannot copy single rows of an image.
    CoarseTransfers,
    /// A card with Vulkan 1.1 is listed beside the real devices.
    OldCard,
}

/// A set of [`Imitation`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Imitations(u8);

impl Imitation {
    /// The one that a whole test suite can run under, by this name.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "minimum-limits" => Some(Self::MinimumLimits),
            "small-heap" => Some(Self::SmallHeap),
            "non-coherent" => Some(Self::NonCoherent),
            "wrong-subgroup-size" => Some(Self::WrongSubgroupSize),
            _ => None,
        }
    }
}

impl Imitations {
    fn contains(self, imitation: Imitation) -> bool {
        self.0 >> imitation as u8 & 1 == 1
    }

    /// Applies them to a list of devices.
    pub fn apply(self, adapters: &mut Vec<Adapter>) {
        adapters.iter_mut().for_each(|adapter| adapter.imitate(self));
        if let Some(mut card) =
            adapters.first().filter(|_| self.contains(Imitation::OldCard)).cloned()
        {
            let info = &mut card.info;
            (info.index, info.name) = (adapters.len(), "Old Card".into());
            (info.kind, info.vulkan_version) = (DeviceKind::Discrete, (1, 1));
            adapters.push(card);
        }
    }
}

impl FromIterator<Imitation> for Imitations {
    fn from_iter<I: IntoIterator<Item = Imitation>>(imitations: I) -> Self {
        Self(imitations.into_iter().fold(0, |set, it| set | 1 << it as u8))
    }
}

impl Adapter {
    pub(crate) fn imitates(&self, imitation: Imitation) -> bool {
        self.imitations.contains(imitation)
    }

    /// Takes on those of `imitations` that it does not have yet.
    pub(crate) fn imitate(&mut self, imitations: Imitations) {
        let new = Imitations(imitations.0 & !self.imitations.0);
        self.imitations.0 |= new.0;
        if new.contains(Imitation::SmallHeap) {
            self.become_integrated();
            memory::shrink_local_heap(&mut self.memory);
            let (limits, (all, largest)) = (&mut self.info.limits, self.memory.capacity());
            limits.memory_bytes = all;
            limits.max_buffer_bytes = limits.max_buffer_bytes.min(largest);
        }
        if new.contains(Imitation::NonCoherent) {
            memory::part_cached_from_coherent(&mut self.memory);
        }
        if new.contains(Imitation::Uncached) {
            self.become_integrated();
            memory::uncache(&mut self.memory);
            memory::share(&mut self.memory);
        }
        if new.contains(Imitation::MinimumLimits) {
            self.info.limits = least(self.info.limits);
            self.info.workgroup_matrices = None;
            self.info.features.remove(Feature::DeviceAddress);
        }
        if new.contains(Imitation::WrongSubgroupSize) {
            let limits = &mut self.info.limits;
            limits.subgroup_size *= 2;
            limits.min_subgroup_size *= 2;
            limits.max_subgroup_size *= 2;
            self.max_sized_subgroups = 0;
            // The driver gets other code than its caller made.
            self.cache_identity.extend(b"wrong subgroup size");
        }
        if new.contains(Imitation::CoarseTransfers) {
            self.transfers_rows = false;
        }
    }

    /// Software stays so, since its callers must still allow for its speed.
    fn become_integrated(&mut self) {
        self.info.kind = self.info.kind.max(DeviceKind::Integrated);
        self.memory.is_unified = true;
    }
}

fn least(real: Limits) -> Limits {
    Limits {
        max_buffer_bytes: real.max_buffer_bytes.min(1 << 30),
        max_storage_range: 1 << 27,
        max_uniform_range: 16 << 10,
        max_push_constant_bytes: 128,
        // `select` and `sort_pairs` bind 5, and a log or a scalar in a buffer takes one more each.
        max_storage_buffers: real.max_storage_buffers.min(8),
        max_uniform_buffers: 12,
        max_shared_bytes: 16 << 10,
        max_workgroup_size: [128, 128, 64],
        max_workgroup_threads: 128,
        max_groups: [65_535; 3],
        storage_alignment: 256,
        uniform_alignment: 256,
        max_image_size: 4096,
        max_volume_size: 256,
        max_image_layers: 256,
        max_storage_images: 4,
        max_sampled_images: 16,
        max_samplers: 16,
        max_resources: real.max_resources.min(128),
        ..real
    }
}
