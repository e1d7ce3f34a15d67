//! Reads. Each ends in a barrier to the host and a wait for its submission, and copies no byte
//! unless that wait succeeded.

use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::Arc;

use volten_sys::Stage;

use super::hazard::{Barrier, Use};
use super::pool::Purpose;
use super::transfer::{CHUNK_BYTES, Staging};
use super::wait::Ticket;
use super::{Context, Step, Stream};
use crate::Result;
use crate::backend::Region;

/// How many chunks of a long read are in flight at once.
const CHUNKS_AHEAD: usize = 4;

/// A copy of a region, on its way into memory that the host can read.
pub(crate) struct Snapshot<C: AsRef<Context> = Arc<Context>> {
    staging: Staging<C>,
    pub bytes: u64,
    ticket: Ticket,
}

impl<C: AsRef<Context> + Clone> Snapshot<C> {
    pub(crate) fn take(context: &C, region: Region) -> Result<Self> {
        let mut one = Self::take_all(context, &[region])?;
        Ok(one.swap_remove(0))
    }

    /// Snapshots of `regions`, taken in one submission.
    pub(crate) fn take_all(context: &C, regions: &[Region]) -> Result<Vec<Self>> {
        let stage = |region: &Region| {
            let staging = Staging::new(context.clone(), Purpose::Readback, region.bytes)?;
            Ok(Self { staging, bytes: region.bytes, ticket: Ticket::default() })
        };
        let mut snapshots = regions.iter().map(stage).collect::<Result<Vec<_>>>()?;
        let ticket = context.as_ref().record(|stream| {
            let pairs = regions.iter().zip(&snapshots).filter(|(from, _)| from.bytes > 0);
            let pairs = pairs.map(|(&from, to)| (from, Region::whole(to.staging.id, from.bytes)));
            pairs.clone().for_each(|(from, to)| stream.copy(from, to));
            stream.show_to_host(pairs.map(|(_, to)| to))
        })?;
        snapshots.iter_mut().for_each(|snapshot| snapshot.ticket = ticket);
        Ok(snapshots)
    }

    pub(crate) fn is_ready(&self) -> Result<bool> {
        self.staging.context.as_ref().has_finished(self.ticket)
    }

    /// Waits for it, and fills all of `out`, which is as long.
    pub(crate) fn read(&self, out: &mut [MaybeUninit<u8>]) -> Result<()> {
        assert_eq!(out.len() as u64, self.bytes);
        self.staging.context.as_ref().wait_for(self.ticket)?;
        // SAFETY: the block is ours, holds this many bytes, and the device is done with it.
        unsafe { copy_out(self.staging.start, out) };
        Ok(())
    }
}

impl Context {
    /// Fills all of `out` from `region`, which is as long and which the caller has borrowed.
    pub(crate) fn read(&self, region: Region, out: &mut [MaybeUninit<u8>]) -> Result<()> {
        assert_eq!(out.len() as u64, region.bytes);
        let in_place = self.record(|stream| {
            let buffer = &stream.pool[region.memory].buffer;
            let start =
                buffer.mapped().filter(|_| buffer.is_cached() && !stream.settings.always_stages);
            start.map(|start| Ok((start, stream.show_to_host([region].into_iter())?))).transpose()
        })?;
        if let Some((start, ticket)) = in_place {
            self.wait_for(ticket)?;
            // SAFETY: the region lies inside its mapped block. Its writes are done and visible, and
            // the caller's borrow keeps it alive and keeps new writes away.
            unsafe { copy_out(start.add(region.offset as usize), out) };
            return Ok(());
        }

        let mut pending = VecDeque::<(Snapshot<&Self>, _)>::new();
        for (chunk, offset) in
            out.chunks_mut(CHUNK_BYTES as usize).zip((0..).step_by(CHUNK_BYTES as usize))
        {
            pending.push_back((
                Snapshot::take(&self, region.part(offset, chunk.len() as u64))?,
                chunk,
            ));
            if pending.len() == CHUNKS_AHEAD {
                pending.drain(..1).try_for_each(|(snapshot, chunk)| snapshot.read(chunk))?;
            }
        }
        pending.into_iter().try_for_each(|(snapshot, chunk)| snapshot.read(chunk))
    }
}

impl Stream {
    /// Makes the device's writes to `regions` visible to the host, and submits.
    fn show_to_host(&mut self, regions: impl Iterator<Item = Region>) -> Step<Ticket> {
        let mut barrier = Barrier::default();
        regions.for_each(|region| self.check(region, Some(Use::read(Stage::Host)), &mut barrier));
        self.pass(barrier);
        Ok(self.flush()?)
    }
}

/// # Safety
///
/// `from` is good for reads of as many bytes as `out` has, and nothing writes to them.
unsafe fn copy_out(from: NonNull<u8>, out: &mut [MaybeUninit<u8>]) {
    // SAFETY: the caller answers for `from`, and mapped memory is never lent out as `out`.
    unsafe { out.as_mut_ptr().copy_from_nonoverlapping(from.as_ptr().cast(), out.len()) };
}
