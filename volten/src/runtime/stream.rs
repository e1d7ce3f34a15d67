//! What the lock guards: the batch that is being recorded, and the parts that serve it.

use std::ops::RangeInclusive;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

use volten_sys::ash::vk;
use volten_sys::{Device, QueueKind, Stage};

use super::batch::{Batch, Transfer};
use super::instruments::Instruments;
use super::lower::{Lowering, Places, Supplies, Target};
use super::memory::{Allocator, Constants, MAPPED_BYTES, Purpose};
use super::pipelines::Pipelines;
use super::resource::Part;
use super::settings::Settings;
use super::sync::{Attempt, Queue, Stall, SyncPoint, Ticket};
use super::transfer::Transfers;
use crate::error::Error;
use crate::ir::hazard::{Barrier, Epoch, Tracker, Use};
use crate::ir::{FirstWriter, MemoryId, Operation, Region, ResourceDesc};

/// The weight at which the first batch after a flush is submitted, so that the device starts early.
/// Further batches grow up to the last, since a submission costs the host as much as 20 dispatches.
const FIRST_BATCH: u64 = 128;
const LAST_BATCH: u64 = 1024;
const BATCH_GROWTH: u64 = 4;
/// The same for work. An H200 idles for about 5 µs between two submissions, so each batch may hold
/// many times the work of the last, up to the device's limit. The first holds a share of that limit.
const FIRST_WORK: u64 = 1 << 33;
const FIRST_SHARE: u64 = 64;
const WORK_GROWTH: u64 = 16;
/// A signal costs time, so compute submissions have one only for so long after a copy needed one. In
/// a loop of frames, the next copy can then wait for just the submission that it depends on.
const SIGNALLED: u64 = 64;

#[derive(Debug)]
pub(super) struct Stream {
    pub batch: Batch,
    /// The weight and the work at which the batch is full.
    max_weight: u64,
    max_work: u64,
    /// `max_work` for the first batch after a flush, and its bound.
    work_range: RangeInclusive<u64>,
    pub tracker: Tracker,
    /// The epoch that the last submission ended.
    submitted_epoch: Epoch,
    pub queue: Queue,
    pub transfers: Transfers,
    pub allocator: Allocator,
    pub pipelines: Pipelines,
    pub instruments: Instruments,
}

impl Stream {
    pub(super) fn new(device: &Arc<Device>, settings: &Settings, work_limit: u64) -> Self {
        let max_work = FIRST_WORK.min(work_limit.div_ceil(FIRST_SHARE));
        Self {
            batch: Batch::default(),
            max_weight: FIRST_BATCH,
            max_work,
            work_range: max_work..=work_limit,
            tracker: Tracker::default(),
            submitted_epoch: Epoch::default(),
            queue: Queue::new(device.clone(), QueueKind::Compute),
            transfers: Transfers::new(device, settings),
            allocator: Allocator::new(device.clone(), settings),
            pipelines: Pipelines::default(),
            instruments: Instruments::default(),
        }
    }

    /// Adds an operation to the batch, after the barrier that it needs.
    #[inline(never)]
    pub(super) fn add(&mut self, operation: &Operation<'_>, target: &Target) -> Attempt<()> {
        let lowering = Lowering::of(operation, target);
        lowering.check_addresses(&self.allocator.pool, target)?;
        let mut supplies = Supplies::default();
        if let Some((kernel, variant)) = lowering.pipeline() {
            let pipeline = self.pipelines.retain(
                kernel.id(),
                variant,
                &mut self.batch,
                self.queue.recording(),
            );
            supplies.pipeline = Some(
                pipeline.ok_or_else(|| Stall::Uncompiled(Box::new((kernel.clone(), variant))))?,
            );
        }
        let room = match lowering.constant_bytes() {
            0 => None,
            bytes => Some(self.reserve_constants(bytes)?),
        };

        // Most operations need no barrier, so each use is stamped as soon as it is checked. None
        // conflicts with another of the same operation, and stamping again replaces a stamp.
        let mut barrier = Barrier::default();
        operation.uses(
            #[inline(always)]
            |region, what| {
                self.check(region, what, &mut barrier);
                self.stamp(region, what);
            },
        );
        if barrier.is_needed() {
            self.pass(barrier);
            operation.uses(
                #[inline(always)]
                |region, what| self.stamp(region, what),
            );
        }

        let pool = &self.allocator.pool;
        // SAFETY: the room has just been reserved for this operation.
        supplies.constants = room.map(|room| unsafe { Constants::in_pool(pool, room) });
        lowering.add_to(&mut self.batch, pool, target, &mut supplies);
        Ok(())
    }

    /// Submits the batch and then the copy, if the transfer queue should take it, and returns the
    /// point from which the host can see its result.
    pub(super) fn copy_on_transfer_queue(
        &mut self,
        from: Region,
        to: Region,
    ) -> Attempt<Option<SyncPoint>> {
        let blocks = [from, to].map(|region| &self.allocator.pool[region.memory]);
        if !self.transfers.takes(blocks, to.bytes) {
            return Ok(None);
        }
        let after = blocks[0].last_use.compute.max(blocks[1].last_use.compute);
        self.poll()?;
        self.collect_timings()?;
        if let Some(copy) = self.transfers.queue.overload() {
            return Err(Stall::Until(SyncPoint { copy, ..SyncPoint::default() }));
        }
        if after > self.queue.completed() {
            self.queue.signal_next(SIGNALLED)?;
        }
        // Earlier kernels must not share a batch with later ones that wait for this copy.
        if !self.batch.is_empty() || !self.queue.can_be_awaited(after) {
            self.submit_even_if_empty()?;
        }

        let pool = &mut self.allocator.pool;
        let copy = Transfer::Copy { from: pool.part(from), to: pool.part(to) };
        // SAFETY: the regions are checked, and their blocks are stamped below. One is the start of
        // a host block, so a span beside an image is aligned.
        let copy = unsafe {
            self.transfers.submit(copy, pool.note(Some(from), to), self.queue.signal_of(after))
        }?;
        // Whoever waits for the copy also learns of the errors in the kernels before it.
        let point = SyncPoint { compute: after, copy };
        (pool[from.memory].last_use, pool[to.memory].last_use) = (point, point);
        Ok(Some(point))
    }

    /// Where the host can write `region` now, if it can.
    pub(super) fn writable_in_place(&mut self, region: Region) -> Attempt<Option<NonNull<u8>>> {
        let block = &self.allocator.pool[region.memory];
        let Some(start) = self.transfers.in_place(block).and_then(|it| it.mapped()) else {
            return Ok(None);
        };
        let last_use = block.last_use;
        if !self.completed().covers(last_use) && last_use.compute <= self.queue.submitted() {
            self.poll()?;
        }
        // SAFETY: a region lies inside its block.
        Ok(self
            .completed()
            .covers(last_use)
            .then_some(unsafe { start.add(region.offset as usize) }))
    }

    /// Makes the device's writes to `regions` visible to the host, and submits.
    pub(super) fn show_to_host(
        &mut self,
        regions: impl Iterator<Item = Region>,
    ) -> Attempt<Ticket> {
        let (mut barrier, mut copy) = (Barrier::default(), Default::default());
        for region in regions {
            self.check(region, Some(Use::read(Stage::Host)), &mut barrier);
            copy = self.allocator.pool[region.memory].last_use.copy.max(copy);
        }
        self.pass(barrier);
        let mut ticket = self.flush()?;
        // Copies of other blocks need not have finished.
        ticket.point.copy = copy;
        Ok(ticket)
    }

    /// Orders all use of a block, on either queue, against all other work on the compute queue, and
    /// takes an image from one layout to another.
    pub(super) fn fence_off(&mut self, id: MemoryId, layouts: [vk::ImageLayout; 2]) {
        self.stamp(Region::whole(id, 0), None);
        self.batch.full_barrier(match self.allocator.pool[id].resource.whole() {
            Part::Rows(rows) if layouts[0] != layouts[1] => Some((rows, layouts)),
            _ => None,
        });
    }

    /// Widens `barrier` for one use of an operation. `None` binds the region without touching it.
    #[inline(always)]
    pub(super) fn check(&self, region: Region, what: Option<Use>, barrier: &mut Barrier) {
        if let Some(what) = what {
            self.tracker.check(
                &self.allocator.pool[region.memory].history,
                region.range(),
                what,
                barrier,
            );
        }
    }

    /// Records `barrier`, if it is one.
    #[inline]
    pub(super) fn pass(&mut self, barrier: Barrier) {
        if barrier.is_needed() {
            self.tracker.pass(barrier);
            self.batch.barrier(barrier);
        }
    }

    /// Notes a use by a command that is about to be added to the batch.
    #[inline(always)]
    pub(super) fn stamp(&mut self, region: Region, what: Option<Use>) {
        let block = &mut self.allocator.pool[region.memory];
        block.last_use.compute = self.queue.recording();
        self.transfers.await_copy(block.last_use.copy);
        if let Some(what) = what {
            self.tracker.stamp(&mut block.history, region.range(), what);
        }
    }

    /// A block that meets `desc`. It is idle if its purpose needs that.
    #[inline]
    pub(super) fn allocate(
        &mut self,
        purpose: Purpose,
        desc: ResourceDesc,
        writer: FirstWriter,
    ) -> Attempt<MemoryId> {
        let free = self.allocator.reuse_at_no_cost(
            (purpose, desc, writer),
            self.completed(),
            &self.tracker,
        );
        free.map_or_else(|| self.allocate_slowly(purpose, desc), Ok)
    }

    fn allocate_slowly(&mut self, purpose: Purpose, desc: ResourceDesc) -> Attempt<MemoryId> {
        self.poll()?;
        let allocation = loop {
            match self.allocator.allocate(purpose, desc, self.completed()) {
                Err(Stall::Failed(error))
                    if matches!(*error, Error::OutOfMemory { .. }) && self.allocator.reclaim() => {}
                other => break other?,
            }
        };
        if allocation.is_new && desc.image().is_some() {
            self.fence_off(allocation.id, [vk::ImageLayout::UNDEFINED, vk::ImageLayout::GENERAL]);
        }
        Ok(allocation.id)
    }

    /// Sets `bytes`, a result of [`Constants::room_for`], aside for the batch.
    fn reserve_constants(&mut self, bytes: u64) -> Attempt<Region> {
        loop {
            if let Some(room) = self.allocator.take_constants(bytes) {
                self.stamp(room, None);
                return Ok(room);
            }
            let size = bytes.max(MAPPED_BYTES);
            let block =
                self.allocate(Purpose::Upload, ResourceDesc::Bytes(size), FirstWriter::Host)?;
            self.allocator.replace_constants(Some(Region::whole(block, size)));
        }
    }

    /// Gives back all memory that is idle and has no owner.
    pub(super) fn trim(&mut self) {
        self.allocator.replace_constants(None);
        self.allocator.trim(Duration::ZERO, self.completed());
        self.queue.trim();
        self.transfers.queue.trim();
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        (self.batch.tally.weight >= self.max_weight) | (self.batch.tally.work >= self.max_work)
    }

    #[inline]
    pub(super) fn make_room(&mut self) -> Attempt<()> {
        if self.is_full() {
            self.submit()?;
        }
        if self.queue.overload().is_some() {
            self.queue.poll()?;
        }
        let until = |compute| Stall::Until(SyncPoint { compute, ..SyncPoint::default() });
        self.queue.overload().map(until).map_or(Ok(()), Err)
    }

    #[inline]
    pub(super) fn completed(&self) -> SyncPoint {
        SyncPoint { compute: self.queue.completed(), copy: self.transfers.queue.completed() }
    }

    pub(super) fn poll(&mut self) -> volten_sys::Result<()> {
        self.queue.poll()?;
        self.transfers.queue.poll()
    }

    pub(super) fn queue(&mut self, kind: QueueKind) -> &mut Queue {
        if kind == QueueKind::Compute { &mut self.queue } else { &mut self.transfers.queue }
    }

    pub(super) fn collect_timings(&mut self) -> volten_sys::Result<()> {
        self.instruments.timings.collect([&mut self.queue, &mut self.transfers.queue])
    }

    pub(super) fn submit(&mut self) -> volten_sys::Result<()> {
        if self.batch.is_empty() { Ok(()) } else { self.submit_even_if_empty() }
    }

    pub(super) fn submit_even_if_empty(&mut self) -> volten_sys::Result<()> {
        self.collect_timings()?;
        if let Some(errors) =
            self.instruments.errors.as_mut().filter(|_| self.batch.tally.may_report)
        {
            errors.seal(&mut self.batch, &self.queue);
        }
        let tally = self.batch.tally;
        // SAFETY: commands come from checked calls and regions, and their blocks are stamped with
        // this batch's serial.
        unsafe { self.queue.submit(&mut self.batch, self.transfers.awaited()) }?;
        self.instruments.submitted += tally;
        self.submitted_epoch = self.tracker.end_epoch();
        self.max_weight = LAST_BATCH.min(self.max_weight * BATCH_GROWTH);
        self.max_work =
            tally.work.saturating_mul(WORK_GROWTH).clamp(self.max_work, *self.work_range.end());
        self.allocator.tick(self.completed());
        Ok(())
    }

    /// Submits because the user asked, and returns the end of all work so far.
    pub(super) fn flush(&mut self) -> volten_sys::Result<Ticket> {
        self.submit()?;
        (self.max_weight, self.max_work) = (FIRST_BATCH, *self.work_range.start());
        let point =
            SyncPoint { compute: self.queue.submitted(), copy: self.transfers.queue.submitted() };
        Ok(Ticket { point, epoch: self.submitted_epoch })
    }
}
