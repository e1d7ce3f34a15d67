//! Reads. Each ends in a barrier to the host and a wait for its submission, and copies no byte
//! unless that wait succeeded.

use std::mem::MaybeUninit;
use std::sync::Arc;

use volten_sys::Stage;

use super::hazard::{Barrier, Use};
use super::pool::Purpose;
use super::staging::{Staging, mapped};
use super::wait::Ticket;
use super::{Context, Step, Stream, parallel};
use crate::Result;
use crate::backend::Region;

/// Up to this size, reading uncached memory in place is quicker than a copy on the device.
const UNCACHED_BYTES: u64 = 64;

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
        let ticket = context.as_ref().record(|stream| stream.fetch(pairs.clone()))?;
        Ok(stagings.into_iter().map(|staging| Self { staging, ticket }).collect())
    }

    /// Waits for it, and fills all of `out`, which is as long.
    pub(crate) fn read(&self, out: &mut [MaybeUninit<u8>]) -> Result<()> {
        self.arrived().map(|bytes| parallel::copy(bytes, out))
    }

    fn arrived(&self) -> Result<&[MaybeUninit<u8>]> {
        let Staging { context, region, start } = &self.staging;
        context.as_ref().wait_for(self.ticket, None)?;
        // SAFETY: the block is ours, holds this many bytes, and the device is done with it.
        Ok(unsafe { mapped(*start, region.bytes) })
    }
}

impl Context {
    /// Submits a copy into a host block, and gives the point from which the host can see it.
    pub(crate) fn fetch(&self, from: Region, to: Region) -> Result<Ticket> {
        self.record(|stream| match stream.copy_aside(from, to)? {
            Some(moment) => Ok(Ticket::at(moment)),
            None => stream.fetch([(from, to)].into_iter()),
        })
    }

    /// Fills all of `out` from `region`, which is as long and which the caller has borrowed.
    pub(crate) fn read(&self, region: Region, out: &mut [MaybeUninit<u8>]) -> Result<()> {
        assert_eq!(out.len() as u64, region.bytes);
        let (in_place, chunk) = self.record(|stream| {
            let buffer = stream.pool[region.memory].resource.buffer().filter(|buffer| {
                !stream.settings.always_stages
                    && (buffer.is_cached() || region.bytes <= UNCACHED_BYTES)
            });
            let in_place = match buffer.and_then(|buffer| buffer.mapped()) {
                Some(start) => Some((start, stream.show_to_host([region].into_iter())?)),
                None => None,
            };
            Ok((in_place, stream.chunk_bytes(region.memory)))
        })?;
        let Some((start, ticket)) = in_place else {
            if out.len() <= chunk {
                return Snapshot::take(&self, region)?.read(out);
            }
            return parallel::for_each(out.chunks_mut(chunk).enumerate(), |(index, out)| {
                let part = region.part((index * chunk) as u64, out.len() as u64);
                Snapshot::take(&self, part)?
                    .arrived()
                    .map(|bytes| parallel::copy_past_caches(bytes, out))
            });
        };
        self.wait_for(ticket, None)?;
        // SAFETY: the region lies inside its mapped block. Its writes are done and visible, and the
        // caller's borrow keeps it alive and keeps new writes away.
        parallel::copy(unsafe { mapped(start.add(region.offset as usize), region.bytes) }, out);
        Ok(())
    }
}

impl Stream {
    fn fetch(&mut self, pairs: impl Iterator<Item = (Region, Region)> + Clone) -> Step<Ticket> {
        let pairs = pairs.filter(|(from, _)| from.bytes > 0);
        pairs.clone().for_each(|(from, to)| self.copy(from, to));
        self.show_to_host(pairs.map(|(_, to)| to))
    }

    /// Makes the device's writes to `regions` visible to the host, and submits.
    fn show_to_host(&mut self, regions: impl Iterator<Item = Region>) -> Step<Ticket> {
        let (mut barrier, mut copy) = (Barrier::default(), Default::default());
        for region in regions {
            self.check(region, Some(Use::read(Stage::Host)), &mut barrier);
            copy = self.pool[region.memory].last_use.copy.max(copy);
        }
        self.pass(barrier);
        let mut ticket = self.flush()?;
        // Copies of other blocks need not have finished.
        ticket.moment.copy = copy;
        Ok(ticket)
    }
}
