//! A device's types of memory, and which suit a purpose best.

use ash::vk;
use ash::vk::MemoryPropertyFlags as Flags;
use smallvec::SmallVec;

use crate::DeviceKind;

pub(crate) const MAPPED: Flags =
    Flags::from_raw(Flags::HOST_VISIBLE.as_raw() | Flags::HOST_COHERENT.as_raw());
pub(crate) const CACHED: Flags =
    Flags::from_raw(Flags::HOST_VISIBLE.as_raw() | Flags::HOST_CACHED.as_raw());

/// Where a buffer's memory lies. All mapped memory is coherent, except in [`Self::Cached`].
///
/// A device that shares the host's memory goes on to the host's heaps when its own are full.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Location {
    /// On the device. It is mapped where the device shares the host's memory.
    Device,
    /// On the device and mapped, where [`Device::can_map`](crate::Device::can_map) says so. Host
    /// reads may be very slow.
    DeviceMapped,
    /// Mapped, for the host to write and the device to read.
    Upload,
    /// Mapped and if possible cached, for the device to write and the host to read.
    Readback,
    /// As `Readback`, but cached even where such memory is not coherent. The buffer then has a
    /// [`HostCache`](crate::HostCache) to flush and invalidate.
    Cached,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MemoryType {
    /// The driver's number for it.
    pub index: u32,
    pub flags: Flags,
    pub heap: usize,
}

/// The types that suit buffers and images, in the driver's order, and their heaps.
#[derive(Clone, Debug)]
pub(crate) struct MemoryTypes {
    pub types: Vec<MemoryType>,
    pub heaps: Vec<vk::MemoryHeap>,
    /// Whether the device reaches the host's heaps about as fast as its own.
    pub is_unified: bool,
    /// The bytes that are flushed or invalidated together.
    pub atom: u64,
}

impl MemoryTypes {
    pub(crate) fn new(
        memory: &vk::PhysicalDeviceMemoryProperties,
        kind: DeviceKind,
        atom: u64,
    ) -> Self {
        let exotic = Flags::PROTECTED | Flags::LAZILY_ALLOCATED | Flags::DEVICE_COHERENT_AMD;
        let types = (0..).zip(memory.memory_types_as_slice()).map(|(index, it)| MemoryType {
            index,
            flags: it.property_flags,
            heap: it.heap_index as usize,
        });
        Self {
            types: types.filter(|it| !it.flags.intersects(exotic)).collect(),
            heaps: memory.memory_heaps_as_slice().to_vec(),
            is_unified: kind != DeviceKind::Discrete,
            atom,
        }
    }

    /// The size of each heap that has a type with `flags`.
    fn heaps_with(&self, flags: Flags) -> impl Iterator<Item = u64> {
        let has =
            move |heap| self.types.iter().any(|it| it.heap == heap && it.flags.contains(flags));
        (0..self.heaps.len()).filter(move |&heap| has(heap)).map(|heap| self.heaps[heap].size)
    }

    /// The size of the largest device-local heap.
    pub(crate) fn local_bytes(&self) -> u64 {
        self.heaps_with(Flags::DEVICE_LOCAL).max().unwrap_or(0)
    }

    /// The bytes that [`Location::Device`] can hold in all, and in one piece.
    pub(crate) fn capacity(&self) -> (u64, u64) {
        let all = || self.heaps_with(Flags::empty());
        match self.is_unified {
            true => (all().fold(0, u64::saturating_add), all().max().unwrap_or(0)),
            false => (self.local_bytes(), self.local_bytes()),
        }
    }

    pub(crate) fn can_map(&self) -> bool {
        self.heaps_with(Flags::DEVICE_LOCAL | MAPPED).any(|bytes| bytes >= self.local_bytes() / 2)
    }

    pub(crate) fn has_cached(&self) -> bool {
        self.types.iter().any(|it| it.flags.contains(CACHED))
    }

    /// The types that can hold `needs` at `location`, best first.
    pub(crate) fn choices(
        &self,
        location: Location,
        needs: &vk::MemoryRequirements,
    ) -> SmallVec<[MemoryType; 8]> {
        let (local, none) = (Flags::DEVICE_LOCAL, Flags::empty());
        let mapped_local = [(local | MAPPED | CACHED, none), (local | MAPPED, none)];
        let coherent = [(MAPPED | CACHED, none), (MAPPED, local), (MAPPED, none)];
        // The flags to have and the flags to avoid.
        let wanted: &[_] = match (location, self.is_unified) {
            (Location::Device, true) if self.can_map() => {
                &[mapped_local[0], mapped_local[1], (local, none), (none, none)]
            }
            (Location::Device, true) => {
                &[(local, Flags::HOST_VISIBLE), (local, none), (none, none)]
            }
            (Location::Device, false) => &[(local, Flags::HOST_VISIBLE), (local, none)],
            (Location::DeviceMapped, true) => &[mapped_local[0], mapped_local[1], (MAPPED, none)],
            (Location::DeviceMapped, false) => &mapped_local,
            (Location::Upload, _) => &coherent[1..],
            (Location::Readback, _) => &coherent,
            (Location::Cached, _) => &[coherent[0], (CACHED, none), coherent[1], coherent[2]],
        };
        let mut choices = SmallVec::new();
        for &(with, without) in wanted {
            for it in &self.types {
                let suits = needs.memory_type_bits >> it.index & 1 == 1
                    && needs.size <= self.heaps[it.heap].size
                    && it.flags.contains(with)
                    && !it.flags.intersects(without);
                if suits && !choices.contains(it) {
                    choices.push(*it);
                }
            }
        }
        choices
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOCAL: Flags = Flags::DEVICE_LOCAL;
    const MIB: u64 = 1 << 20;

    fn table(kind: DeviceKind, heaps: &[u64], types: &[(Flags, u32)]) -> MemoryTypes {
        let heaps: Vec<_> =
            heaps.iter().map(|&mib| vk::MemoryHeap::default().size(mib * MIB)).collect();
        let of = |&(property_flags, heap_index)| vk::MemoryType { property_flags, heap_index };
        let types: Vec<_> = types.iter().map(of).collect();
        let memory = vk::PhysicalDeviceMemoryProperties::default();
        MemoryTypes::new(&memory.memory_heaps(&heaps).memory_types(&types), kind, 64)
    }

    fn order(table: &MemoryTypes, location: Location, mib: u64) -> Vec<u32> {
        let needs = vk::MemoryRequirements { size: mib * MIB, alignment: 1, memory_type_bits: !0 };
        table.choices(location, &needs).iter().map(|it| it.index).collect()
    }

    #[test]
    fn only_a_device_that_shares_the_hosts_memory_goes_on_to_its_heap() {
        let types = [(LOCAL, 0), (MAPPED, 1), (MAPPED | CACHED, 1)];
        let integrated = table(DeviceKind::Integrated, &[256, 8192], &types);
        assert_eq!(integrated.capacity(), (8448 * MIB, 8192 * MIB));
        assert_eq!(order(&integrated, Location::Device, 1), [0, 1, 2]);
        assert_eq!(order(&integrated, Location::Device, 257), [1, 2]);
        let card = table(DeviceKind::Discrete, &[256, 8192], &types);
        assert_eq!(card.capacity(), (256 * MIB, 256 * MIB));
        assert_eq!(order(&card, Location::Device, 1), [0]);
    }

    #[test]
    fn cached_memory_comes_first_only_for_a_caller_that_invalidates() {
        let types = [(LOCAL | MAPPED, 0), (LOCAL | CACHED, 0)];
        let phone = table(DeviceKind::Integrated, &[4096], &types);
        assert_eq!(order(&phone, Location::Cached, 1), [1, 0]);
        for location in [Location::Readback, Location::Upload, Location::DeviceMapped] {
            assert_eq!(order(&phone, location, 1), [0]);
        }
    }
}
