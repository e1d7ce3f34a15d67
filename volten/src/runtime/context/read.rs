//! Reads. Each ends in a barrier to the host and a wait for its submission, and copies no byte
//! unless that wait succeeded.

use std::mem::MaybeUninit;
use std::sync::Arc;

use volten_compiler::interface::Access;

use super::Context;
use super::staging::{Staging, chunk_bytes, mapped};
use crate::error::Result;
use crate::ir::{Operation, Region};
use crate::runtime::memory::Purpose;
use crate::runtime::stream::Stream;
use crate::runtime::sync::{Attempt, Ticket};
use crate::runtime::transfer::{Side, copy_past_caches};

/// A copy of a region, on its way into memory that the host can read.
pub(crate) struct Snapshot<C: AsRef<Context> = Arc<Context>> {
    pub staging: Staging<C>,
    pub ticket: Ticket,
}

impl<C: AsRef<Context> + Clone> Snapshot<C> {
    pub(crate) fn take(context: &C, region: Region) -> Result<Self> {
        let staging = Staging::new(context.clone(), Purpose::Readback, region.bytes)?;
        Ok(Self { ticket: context.as_ref().fetch(region, staging.region)?, staging })
    }

    /// Snapshots of `regions`, taken in one submission.
    pub(crate) fn take_all(context: &C, regions: &[Region]) -> Result<Vec<Self>> {
        let stage =
            |region: &Region| Staging::new(context.clone(), Purpose::Readback, region.bytes);
        let stagings = regions.iter().map(stage).collect::<Result<Vec<_>>>()?;
        let pairs = regions.iter().zip(&stagings).map(|(&from, to)| (from, to.region));
        let ticket = context
            .as_ref()
            .record(|stream| context.as_ref().queue_fetch(stream, pairs.clone()))?;
        Ok(stagings.into_iter().map(|staging| Self { staging, ticket }).collect())
    }

    /// Waits for it, and fills all of `out`, which is as long.
    pub(crate) fn read(&self, out: &mut [MaybeUninit<u8>]) -> Result<()> {
        self.arrived().map(|bytes| self.staging.context.as_ref().copy_threads.copy(bytes, out))
    }

    /// Waits for a snapshot of one word that has been written, and returns that.
    pub(crate) fn word(&self) -> Result<u32> {
        let bytes = self.arrived()?;
        // SAFETY: the device has written them.
        Ok(u32::from_ne_bytes(std::array::from_fn(|at| unsafe { bytes[at].assume_init() })))
    }

    fn arrived(&self) -> Result<&[MaybeUninit<u8>]> {
        let Staging { context, region, start, .. } = &self.staging;
        context.as_ref().wait_for(self.ticket, None)?;
        // SAFETY: the copy has finished, and nothing writes to the block again.
        unsafe { self.staging.hand_to(Side::Host, Access::Read) }?;
        // SAFETY: the block is ours, holds this many bytes, and the device is done with it.
        Ok(unsafe { mapped(*start, region.bytes) })
    }
}

impl Context {
    /// Submits a copy into a host block, and returns the point from which the host can see it.
    pub(crate) fn fetch(&self, from: Region, to: Region) -> Result<Ticket> {
        self.record(|stream| match stream.copy_on_transfer_queue(from, to)? {
            Some(point) => Ok(Ticket::at(point)),
            None => self.queue_fetch(stream, [(from, to)].into_iter()),
        })
    }

    /// Submits copies into host blocks, all on the compute queue.
    fn queue_fetch(
        &self,
        stream: &mut Stream,
        pairs: impl Iterator<Item = (Region, Region)> + Clone,
    ) -> Attempt<Ticket> {
        let pairs = pairs.filter(|(from, _)| from.bytes > 0);
        pairs
            .clone()
            .try_for_each(|(from, to)| stream.add(&Operation::Copy { from, to }, &self.target))?;
        stream.show_to_host(pairs.map(|(_, to)| to))
    }

    /// Fills all of `out` from `region`, which is as long and which the caller has borrowed.
    pub(crate) fn read(&self, region: Region, out: &mut [MaybeUninit<u8>]) -> Result<()> {
        assert_eq!(out.len() as u64, region.bytes);
        let (in_place, chunk) = self.record(|stream| {
            let block = &stream.allocator.pool[region.memory];
            let chunk = chunk_bytes(block, region);
            let buffer = stream.transfers.readable_in_place(block, region.bytes);
            let in_place = match buffer.and_then(|buffer| buffer.mapped()) {
                Some(start) => Some((start, stream.show_to_host([region].into_iter())?)),
                None => None,
            };
            Ok((in_place, chunk))
        })?;
        let Some((start, ticket)) = in_place else {
            if out.len() <= chunk {
                return Snapshot::take(&self, region)?.read(out);
            }
            return self.copy_threads.for_each(
                out.chunks_mut(chunk).enumerate(),
                |(index, out)| {
                    let part = region.part((index * chunk) as u64, out.len() as u64);
                    Snapshot::take(&self, part)?.arrived().map(|bytes| copy_past_caches(bytes, out))
                },
            );
        };
        self.wait_for(ticket, None)?;
        // SAFETY: the region lies inside its mapped block. Its writes are done and visible, and the
        // caller's borrow keeps it alive and keeps new writes away.
        self.copy_threads
            .copy(unsafe { mapped(start.add(region.offset as usize), region.bytes) }, out);
        Ok(())
    }
}
