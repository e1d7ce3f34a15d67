//! When to reuse a block, when to make one, and when to wait or give memory back.
//!
//! Reusing a block that pending work still touches costs a barrier, so a size class first grows, up
//! to a bound. The cache as a whole is bounded too, and so a loop that never waits levels off.

use std::time::{Duration, Instant};

use volten_sys::ash::vk;
use volten_sys::{Location, Stage};

use super::hazard::{Barrier, Use};
use super::pool::{Bin, Block, Class, Purpose};
use super::resource::Resource;
use super::{Stall, Step, Stream};
use crate::Error;
use crate::backend::{FirstWriter, MemoryId, Need};

/// A class grows until its cached blocks reach this many bytes or this number.
const CLASS_BYTES: u64 = 64 << 20;
const CLASS_BLOCKS: usize = 512;

/// The cache of one purpose may hold this much, or as much as was ever in use at once.
const CACHE_BYTES: u64 = 128 << 20;

/// A block that has been cached this long goes back to the driver.
const SHELF_LIFE: Duration = Duration::from_secs(2);

/// Blocks up to this size are put where the host can write them in place, if the device has such
/// memory.
pub(super) const MAPPED_BYTES: u64 = 256 << 10;

impl Stream {
    /// A block that meets `need`. It is idle if its purpose needs that, and otherwise comes with
    /// its history.
    #[inline]
    pub(super) fn allocate(
        &mut self,
        purpose: Purpose,
        need: Need,
        writer: FirstWriter,
    ) -> Step<MemoryId> {
        match self.pool.queue(purpose, Bin::meeting(need)).front() {
            Some(&id) if self.is_free_of_cost(&self.pool[id], purpose, writer) => {
                Ok(self.reuse(id, need.bytes()))
            }
            _ => self.allocate_slowly(purpose, need),
        }
    }

    #[inline]
    pub(super) fn release(&mut self, id: MemoryId) {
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

    /// Whether `writer` could write to the block now without a barrier or a wait.
    #[inline]
    fn is_free_of_cost(&self, block: &Block, purpose: Purpose, writer: FirstWriter) -> bool {
        self.is_idle(block)
            || purpose == Purpose::Device
                && writer == FirstWriter::Device
                && block.last_use.copy <= self.copies.completed()
                && {
                    let mut barrier = Barrier::default();
                    self.tracker.check(
                        &block.history,
                        0..u64::MAX,
                        Use::write(Stage::Compute),
                        &mut barrier,
                    );
                    !barrier.is_needed()
                }
    }

    #[inline]
    pub(super) fn is_idle(&self, block: &Block) -> bool {
        self.completed().covers(block.last_use)
    }

    #[inline]
    pub(super) fn reuse(&mut self, id: MemoryId, bytes: u64) -> MemoryId {
        self.pool.take(id, bytes);
        if self.is_idle(&self.pool[id]) {
            self.pool[id].history = Default::default();
        }
        id
    }

    fn allocate_slowly(&mut self, purpose: Purpose, need: Need) -> Step<MemoryId> {
        let (bin, bytes) = (Bin::meeting(need), need.bytes());
        let queue = self.pool.queue(purpose, bin);
        let is_full = queue.len() >= CLASS_BLOCKS
            || bin.bytes().saturating_mul(queue.len() as u64) >= CLASS_BYTES;
        let oldest = queue.front().copied();
        self.poll()?;
        let grown = match oldest {
            Some(id) if self.is_idle(&self.pool[id]) => return Ok(self.reuse(id, bytes)),
            Some(id) if is_full => Err(Stall::Until(self.pool[id].last_use)),
            _ => self.grow(purpose, need),
        };
        match (grown, oldest) {
            // A barrier is cheaper than a wait, but the host cannot write behind one.
            (Err(Stall::Until(_)), Some(id)) if !purpose.needs_idle() => Ok(self.reuse(id, bytes)),
            (grown, _) => grown,
        }
    }

    /// Makes a block. It evicts only idle blocks.
    fn grow(&mut self, purpose: Purpose, need: Need) -> Step<MemoryId> {
        let (roomy, bytes) = (Bin::meeting(need).bytes(), need.bytes());
        let accounts = *self.pool.accounts(purpose);
        let budget = if purpose == Purpose::Device { self.settings.budget } else { u64::MAX };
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
            let completed = self.completed();
            self.pool.evict(purpose, |block, now| {
                now.cached > cache_limit && completed.covers(block.last_use)
            });
            if self.pool.accounts(purpose).cached > cache_limit {
                return Err(self
                    .until_a_block_is_idle(&[purpose])
                    .unwrap_or_else(|| self.no_room(bytes).into()));
            }
        }

        let mapped = size <= MAPPED_BYTES && self.settings.maps_device_memory;
        let (mut size, mut location) = (size, location_for(purpose, mapped));
        loop {
            let made = match need {
                Need::Bytes(_) => {
                    volten_sys::Buffer::new(&self.device, size, location).map(Resource::Buffer)
                }
                Need::Image(it) => {
                    volten_sys::Image::new(&self.device, it.format, it.size).map(Resource::Image)
                }
            };
            match made {
                Ok(resource) => {
                    let id = self.pool.add(resource, purpose, bytes);
                    if let Need::Image(_) = need {
                        self.fence_off(id, [vk::ImageLayout::UNDEFINED, vk::ImageLayout::GENERAL]);
                    }
                    return Ok(id);
                }
                Err(volten_sys::Error::OutOfMemory { .. }) => {}
                Err(error) => return Err(error.into()),
            }
            if self.trim(Duration::ZERO) {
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
    pub(super) fn trim(&mut self, age: Duration) -> bool {
        let (completed, now) = (self.completed(), self.clock);
        let is_stale = |block: &Block| block.cached_since().is_some_and(|since| now - since >= age);
        let evict = |purpose| {
            self.pool.evict(purpose, |block, _| completed.covers(block.last_use) && is_stale(block))
        };
        Purpose::ALL.map(evict).contains(&true)
    }

    /// Reads the time, and now and then gives back what has gone unused.
    pub(super) fn tick(&mut self) {
        self.clock = Instant::now();
        if self.clock - self.last_trim >= SHELF_LIFE {
            // A block is stamped with the time of the tick before its release, which may be long
            // past. So it goes only at the second sweep after that.
            self.trim(self.clock - self.last_trim + Duration::from_nanos(1));
            self.last_trim = self.clock;
        }
    }

    #[cold]
    fn no_room(&self, bytes: u64) -> Error {
        let (limits, budget) = (&self.device.info().limits, self.settings.budget);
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
        let labelled = self.holdings().into_iter().find(|holding| holding.label.is_some());
        if let Some(crate::debug::Holding { label: Some(label), bytes, .. }) = labelled {
            reason += &format!(" (the largest with a label is {label:?}, of {bytes} bytes)");
        }
        Error::OutOfMemory { reason }
    }
}

pub(super) fn location_for(purpose: Purpose, mapped: bool) -> Location {
    match purpose {
        Purpose::Device | Purpose::Upload if mapped => Location::DeviceMapped,
        Purpose::Device | Purpose::Foreign => Location::Device,
        Purpose::Upload => Location::Upload,
        Purpose::Readback | Purpose::Pinned => Location::Readback,
    }
}
