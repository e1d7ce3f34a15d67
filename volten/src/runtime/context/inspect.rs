//! What users ask of a running `Gpu`: labels, counters, profiles and logs.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::MutexGuard;
use volten_sys::QueueKind;
use volten_types::Feature;

use super::Context;
use super::dropped::Dropped;
use crate::error::{Error, Result};
use crate::ir::MemoryId;
use crate::report::Caller;
use crate::report::{Event, Holding, Log, Stats};
use crate::runtime::instruments::Mark;
use crate::runtime::memory::Purpose;
use crate::runtime::stream::Stream;
use crate::runtime::sync::{Stall, SyncPoint};

impl Context {
    /// The caller has borrowed the memory exclusively.
    pub(crate) fn set_label(&self, id: MemoryId, label: Arc<str>) {
        let block = &mut self.stream().allocator.pool[id];
        block.resource.set_name(&label);
        block.label = Some(label);
    }

    pub(crate) fn label(&self, id: MemoryId) -> Option<Arc<str>> {
        self.stream().allocator.pool[id].label.clone()
    }

    pub(crate) fn holdings(&self) -> Vec<Holding> {
        self.stream().allocator.pool.holdings()
    }

    pub(crate) fn stats(&self) -> Stats {
        let stream = self.stream();
        let [device, upload, readback, pinned, _] =
            Purpose::ALL.map(|purpose| *stream.allocator.pool.accounts(purpose));
        let mut queued = stream.instruments.submitted;
        queued += stream.batch.tally;
        Stats {
            dispatches: queued.dispatches,
            barriers: queued.barriers,
            submissions: stream.queue.submitted().count()
                + stream.transfers.queue.submitted().count(),
            recordings: stream.instruments.recordings,
            bytes_in_use: device.requested,
            bytes_reserved: device.reserved,
            bytes_staging: upload.reserved + readback.reserved,
            bytes_pinned: pinned.reserved,
            pipelines: stream.pipelines.len() as u64,
            validation_errors: self.validation_errors.load(Ordering::Relaxed),
        }
    }

    /// Waits for all work so far, and returns what it has logged since the last call that succeeded.
    pub(crate) fn take_log(&self) -> Result<Log> {
        let Some(debug_buffer) = self.target.debug_buffer.get().filter(|it| it.logs()) else {
            return self.lock().map(|_| Log::default());
        };
        debug_buffer.take_log(
            |add| {
                self.record(|stream| {
                    add(&mut stream.batch);
                    Ok(SyncPoint { compute: stream.queue.recording(), ..SyncPoint::default() })
                })
            },
            |point| self.overcome(Stall::Until(point)),
        )
    }

    /// Times all work from here on, until [`Self::stop_timing`] has been called as often as this.
    pub(crate) fn start_timing(&self) -> Result<Mark> {
        if self.device.clock(QueueKind::Compute).is_none() {
            let (kernel, device) = ("Gpu::profiler".into(), self.info().name.clone());
            return Err(Error::MissingFeature {
                advice: "".into(),
                kernel,
                feature: Feature::Timestamps,
                device,
                at: Caller::default(),
            });
        }
        let Stream { instruments, queue, transfers, .. } = &mut *self.timings_so_far()?;
        Ok(instruments.timings.start([queue, &mut transfers.queue]))
    }

    pub(crate) fn stop_timing(&self) {
        self.give_back(Dropped::Profiler);
    }

    /// Waits, and returns the events since `mark` in the order of their starts, and how many are missing.
    pub(crate) fn events_since(&self, mark: Mark) -> Result<(Vec<Event>, u64)> {
        let timings = self.timings_so_far()?.instruments.timings.since(mark);
        Ok(timings.into_events())
    }

    fn timings_so_far(&self) -> Result<MutexGuard<'_, Stream>> {
        self.wait()?;
        let mut stream = self.lock()?;
        stream.collect_timings().map_err(Error::from_sys)?;
        Ok(stream)
    }
}
