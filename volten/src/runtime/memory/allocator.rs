//! When to reuse a block, when to make one, and when to wait or give memory back.
//!
//! Reusing a block that pending work still touches costs a barrier, so a size class first grows, up
//! to a bound. The cache as a whole is bounded too, and so a loop that never waits levels off.

use std::sync::Arc;
use std::time::{Duration, Instant};

use volten_sys::{Device, Location, Stage};

use super::pool::{Bin, Class, MemoryBlock, Pool, Purpose};
use crate::error::Error;
use crate::ir::hazard::{Barrier, EVERYTHING, Tracker, Use};
use crate::ir::{FirstWriter, MemoryId, Region, ResourceDesc};
use crate::report::Caller;
use crate::report::Holding;
use crate::runtime::resource::Resource;
use crate::runtime::settings::Settings;
use crate::runtime::sync::{Attempt, Stall, SyncPoint};

/// A class grows until its cached blocks reach this many bytes or this number.
const CLASS_BYTES: u64 = 64 << 20;
const CLASS_BLOCKS: usize = 512;

/// The cache of one purpose may hold this much, or as much as was ever in use at once.
const CACHE_BYTES: u64 = 128 << 20;

/// A block that has been cached this long goes back to the driver.
const SHELF_LIFE: Duration = Duration::from_secs(2);

/// Blocks up to this size are put where the host can write them in place, if the device has such
/// memory.
pub(crate) const MAPPED_BYTES: u64 = 256 << 10;

/// Where a method takes `completed`, that is what the device is known to have finished.
#[derive(Debug)]
pub(crate) struct Allocator {
    pub pool: Pool,
    /// What is left of the block that takes constants.
    constants: Option<Region>,
    /// The time of the last submission or wait.
    clock: Instant,
    last_trim: Instant,
    budget: u64,
    maps_device_memory: bool,
    device: Arc<Device>,
}

/// A block that has been taken.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Allocation {
    pub id: MemoryId,
    pub is_new: bool,
}

impl Allocator {
    pub(crate) fn new(device: Arc<Device>, settings: &Settings) -> Self {
        let (&Settings { budget, maps_device_memory, .. }, now) = (settings, Instant::now());
        Self {
            pool: Pool::default(),
            constants: None,
            clock: now,
            last_trim: now,
            budget,
            maps_device_memory,
            device,
        }
    }

    /// A cached block that meets `desc`, if `writer` could write to one now with no barrier or wait.
    #[inline]
    pub(crate) fn reuse_at_no_cost(
        &mut self,
        (purpose, desc, writer): (Purpose, ResourceDesc, FirstWriter),
        completed: SyncPoint,
        tracker: &Tracker,
    ) -> Option<MemoryId> {
        let id = *self.pool.queue(purpose, Bin::meeting(desc)).front()?;
        let block = &self.pool[id];
        let is_free = completed.covers(block.last_use)
            || (purpose, writer) == (Purpose::Device, FirstWriter::Device)
                && block.last_use.copy <= completed.copy
                && {
                    let mut barrier = Barrier::default();
                    tracker.check(
                        &block.history,
                        EVERYTHING,
                        Use::write(Stage::Compute),
                        &mut barrier,
                    );
                    !barrier.is_needed()
                };
        is_free.then(|| self.reuse(id, desc.bytes(), completed))
    }

    /// Takes the device block with this id and number, if it is cached and meets `desc`.
    pub(crate) fn reuse_block(
        &mut self,
        (id, number): (MemoryId, u64),
        desc: ResourceDesc,
        completed: SyncPoint,
    ) -> Option<MemoryId> {
        let sizes = Class::tight(desc.bytes())..=Class::holding(desc.bytes()).bytes();
        let suits = |block: &MemoryBlock| match (desc, block.bin) {
            _ if block.purpose != Purpose::Device => false,
            (ResourceDesc::Bytes(_), Bin::Bytes(_)) => sizes.contains(&block.resource.size()),
            (_, bin) => bin == Bin::meeting(desc),
        };
        (self.pool.is_cached(id, number) && suits(&self.pool[id]))
            .then(|| self.reuse(id, desc.bytes(), completed))
    }

    /// Takes back the blocks that their owners can do without, and says whether there was one.
    pub(crate) fn reclaim(&mut self) -> bool {
        let blocks = self.pool.reclaim();
        blocks.iter().for_each(|&id| self.release(id));
        !blocks.is_empty()
    }

    /// A block that meets `desc`. It is idle if its purpose needs that, and otherwise comes with its
    /// history.
    pub(crate) fn allocate(
        &mut self,
        purpose: Purpose,
        desc: ResourceDesc,
        completed: SyncPoint,
    ) -> Attempt<Allocation> {
        let bin = Bin::meeting(desc);
        let queue = self.pool.queue(purpose, bin);
        let is_full = queue.len() >= CLASS_BLOCKS
            || bin.bytes().saturating_mul(queue.len() as u64) >= CLASS_BYTES;
        let oldest = queue.front().copied();
        let grown = match oldest.map(|id| self.pool[id].last_use) {
            Some(last_use) if is_full || completed.covers(last_use) => Err(Stall::Until(last_use)),
            _ => self.grow(purpose, desc, completed),
        };
        match (grown, oldest) {
            // A barrier is cheaper than a wait, but the host cannot write behind one.
            (Err(Stall::Until(_)), Some(id))
                if !purpose.needs_idle() || completed.covers(self.pool[id].last_use) =>
            {
                Ok(Allocation { id: self.reuse(id, desc.bytes(), completed), is_new: false })
            }
            (grown, _) => grown.map(|id| Allocation { id, is_new: true }),
        }
    }

    #[inline]
    pub(crate) fn release(&mut self, id: MemoryId) {
        let block = &mut self.pool[id];
        if block.label.take().is_some() {
            block.resource.set_name("");
        }
        #[cfg(feature = "faults")]
        if self.device.faults().frees_early() {
            (block.last_use, block.history) = Default::default();
        }
        self.pool.release(id, self.clock);
    }

    /// Reserves `bytes` in the block that takes constants, if it has room.
    #[inline]
    pub(crate) fn take_constants(&mut self, bytes: u64) -> Option<Region> {
        let free = self.constants.as_mut().filter(|free| free.bytes >= bytes)?;
        let taken = free.part(0, bytes);
        *free = free.part(bytes, free.bytes - bytes);
        Some(taken)
    }

    /// Makes constants go to `free` from now on, and releases the block that took them.
    pub(crate) fn replace_constants(&mut self, free: Option<Region>) {
        if let Some(old) = std::mem::replace(&mut self.constants, free) {
            self.release(old.memory);
        }
    }

    /// Where a recording keeps its own constants.
    pub(crate) fn constants_location(&self) -> Location {
        location_for(Purpose::Upload, self.maps_device_memory)
    }

    #[inline]
    fn reuse(&mut self, id: MemoryId, bytes: u64, completed: SyncPoint) -> MemoryId {
        self.pool.take(id, bytes);
        if completed.covers(self.pool[id].last_use) {
            self.pool[id].history = Default::default();
        }
        id
    }

    /// Makes a block. It evicts only idle blocks.
    fn grow(
        &mut self,
        purpose: Purpose,
        desc: ResourceDesc,
        completed: SyncPoint,
    ) -> Attempt<MemoryId> {
        let (roomy, bytes) = (Bin::meeting(desc).bytes(), desc.bytes());
        let accounts = *self.pool.accounts(purpose);
        let budget = if purpose == Purpose::Device { self.budget } else { u64::MAX };
        let most = budget.saturating_sub(accounts.reserved - accounts.cached);
        let most = most.min(self.device.info().limits.max_buffer_bytes);
        let tight = Class::tight(bytes).min(roomy);
        if tight > most {
            return Err(self.no_room(bytes).into());
        }
        let size = if roomy <= most { roomy } else { tight };

        let cache_limit = CACHE_BYTES.max(accounts.peak);
        let cache_limit = cache_limit.min(budget - (accounts.reserved - accounts.cached) - size);
        if accounts.cached > cache_limit {
            self.pool.evict(purpose, cache_limit, |block| completed.covers(block.last_use));
            if self.pool.accounts(purpose).cached > cache_limit {
                return Err(self
                    .until_a_block_is_idle(&[purpose])
                    .unwrap_or_else(|| self.no_room(bytes).into()));
            }
        }

        let mapped = size <= MAPPED_BYTES && self.maps_device_memory;
        let (mut size, mut location) = (size, location_for(purpose, mapped));
        loop {
            let made = match desc {
                ResourceDesc::Bytes(_) => {
                    volten_sys::Buffer::new(&self.device, size, location).map(Resource::Buffer)
                }
                ResourceDesc::Image(it) => {
                    volten_sys::Image::with_desc(&self.device, it).map(Resource::Image)
                }
            };
            match made {
                Ok(resource) => return Ok(self.pool.add(resource, purpose, bytes)),
                Err(volten_sys::Error::OutOfMemory { .. }) => {}
                Err(error) => return Err(error.into()),
            }
            if self.trim(Duration::ZERO, completed) {
                continue;
            }
            if let Some(stall) = self.until_a_block_is_idle(&Purpose::ALL) {
                return Err(stall);
            }
            let plainest = (tight, location_for(purpose, false));
            if (size, location) == plainest {
                return Err(self.no_room(bytes).into());
            }
            (size, location) = plainest;
        }
    }

    /// The shortest wait after which a cached block, of which none is idle, can be destroyed.
    fn until_a_block_is_idle(&self, purposes: &[Purpose]) -> Option<Stall> {
        let oldest = purposes.iter().flat_map(|&purpose| self.pool.oldest(purpose));
        oldest.map(|id| self.pool[id].last_use).min().map(Stall::Until)
    }

    /// Destroys the idle blocks that have been cached for `age`, and says whether there was one.
    pub(crate) fn trim(&mut self, age: Duration, completed: SyncPoint) -> bool {
        let now = self.clock;
        let is_stale =
            |block: &MemoryBlock| block.cached_since().is_some_and(|since| now - since >= age);
        let evict = |purpose| {
            self.pool.evict(purpose, 0, |block| completed.covers(block.last_use) && is_stale(block))
        };
        Purpose::ALL.map(evict).contains(&true)
    }

    /// Reads the time, and now and then gives back what has gone unused.
    pub(crate) fn tick(&mut self, completed: SyncPoint) {
        let now = Instant::now();
        #[cfg(feature = "faults")]
        let now = self.device.faults().clock_step().map_or(now, |step| self.clock + step);
        self.clock = now;
        if self.clock - self.last_trim >= SHELF_LIFE {
            // A block is stamped with the time of the tick before its release, which may be long
            // past. So it goes only at the second sweep after that.
            self.trim(self.clock - self.last_trim + Duration::from_nanos(1), completed);
            self.last_trim = self.clock;
        }
    }

    #[cold]
    fn no_room(&self, bytes: u64) -> Error {
        let (limits, budget) = (&self.device.info().limits, self.budget);
        let accounts = self.pool.accounts(Purpose::Device);
        let held = accounts.reserved - accounts.cached;
        if bytes > limits.max_buffer_bytes {
            return Error::buffer_too_large(bytes, limits.max_buffer_bytes);
        }
        let mut reason = if budget < limits.memory_bytes && held + Class::tight(bytes) > budget {
            format!(
                "{bytes} bytes were asked for, and buffers hold {held} of the budget of {budget}; drop some, or raise `GpuBuilder::memory_budget`"
            )
        } else {
            format!(
                "{bytes} bytes were asked for, and buffers hold {held} of the device's {}; drop some",
                limits.memory_bytes
            )
        };
        let labelled = self.pool.holdings().into_iter().find(|holding| holding.label.is_some());
        if let Some(Holding { label: Some(label), bytes, .. }) = labelled {
            reason += &format!(" (the largest with a label is {label:?}, of {bytes} bytes)");
        }
        Error::OutOfMemory { reason, at: Caller::default() }
    }
}

fn location_for(purpose: Purpose, mapped: bool) -> Location {
    match purpose {
        Purpose::Device | Purpose::Upload if mapped => Location::DeviceMapped,
        Purpose::Device | Purpose::Foreign => Location::Device,
        Purpose::Upload => Location::Upload,
        Purpose::Readback | Purpose::Pinned => Location::Cached,
    }
}
