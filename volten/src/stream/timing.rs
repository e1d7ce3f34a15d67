//! Timestamps around each dispatch and transfer, while a profiler exists.

use std::sync::Arc;
use std::time::Duration;

use volten_sys::{Clock, Device, Encoder, Pipeline, QueueKind, Timestamps};

use super::batch::{Batch, Command, Note, Transfer};
use super::queue::LANES;
use super::resource::Part;
use super::{Context, Stream};
use crate::debug::{Activity, Event};
use crate::{Error, Feature, Result};

/// The most events that are kept.
const MAX_EVENTS: usize = 1 << 20;

/// The timestamps of one submission: two for each event.
#[derive(Debug)]
pub(super) struct Timer {
    slots: Timestamps,
    events: Vec<Event>,
    clock: Clock,
    queue: QueueKind,
}

/// What has been timed since the oldest live profiler was made.
#[derive(Debug, Default)]
pub(super) struct Timings {
    profilers: usize,
    /// The first timestamp that was read. Starts count from it, and may come before it.
    origin: Option<u64>,
    /// Each with its start in nanoseconds.
    events: Vec<(i64, Event)>,
    missed: u64,
}

/// Where a profiler's own events begin.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    events: usize,
    missed: u64,
}

impl Timer {
    /// `None` if the queue has no clock, or there is nothing to time.
    pub(super) fn new(
        device: &Arc<Device>,
        queue: QueueKind,
        batch: &Batch,
    ) -> volten_sys::Result<Option<Self>> {
        let count = batch.events();
        let Some(clock) = device.clock(queue).filter(|_| count > 0) else { return Ok(None) };
        let slots = Timestamps::new(device, 2 * count as u32)?;
        Ok(Some(Self { slots, events: Vec::with_capacity(count), clock, queue }))
    }

    /// # Safety
    ///
    /// It is called once for each event of its batch, with an encoder for its queue.
    pub(super) unsafe fn time(
        &mut self,
        encoder: &mut Encoder<'_>,
        event: Event,
        plan: Option<&Arc<str>>,
        encode: impl FnOnce(&mut Encoder<'_>),
    ) {
        let first = 2 * self.events.len() as u32;
        // SAFETY: each event has two slots of its own.
        unsafe {
            encoder.timestamp(&self.slots, first);
            encode(encoder);
            encoder.timestamp(&self.slots, first + 1);
        }
        let on_transfer_queue = self.queue == QueueKind::Transfer;
        self.events.push(Event { plan: plan.cloned(), on_transfer_queue, ..event });
    }

    /// The nanoseconds from one timestamp to another that is less than half a wrap away.
    fn between(&self, from: u64, to: u64) -> i64 {
        let spare = 64 - self.clock.bits;
        let ticks = (to.wrapping_sub(from) << spare) as i64 >> spare;
        (ticks as f64 * f64::from(self.clock.period)) as i64
    }
}

impl Batch {
    fn events(&self) -> usize {
        let dispatches = self.commands.iter().filter(|it| matches!(it, Command::Dispatch { .. }));
        let transfers = self.transfers.iter().filter(|(it, note)| it.event(note).is_some());
        let replayed = self.retained.recordings.iter().map(|recording| recording.batch.events());
        dispatches.count() + transfers.count() + replayed.sum::<usize>()
    }
}

fn untimed(activity: Activity, name: Option<Arc<str>>, bytes: u64) -> Event {
    let (start, duration) = Default::default();
    Event { activity, name, plan: None, bytes, start, duration, on_transfer_queue: false }
}

pub(super) fn dispatch(pipeline: &Pipeline) -> Event {
    untimed(Activity::Dispatch, Some(pipeline.name().clone()), 0)
}

impl Transfer {
    pub(super) fn event(&self, note: &Note) -> Option<Event> {
        let (activity, bytes) = match *self {
            Self::Copy { to: Part::Span(to), .. } => (Activity::Copy, to.bytes()),
            Self::Copy { to: Part::Rows(to), .. } => (Activity::Copy, to.bytes()),
            Self::Fill { to, .. } => (Activity::Fill, to.bytes()),
            Self::Clear { to, .. } => (Activity::Fill, to.bytes()),
            Self::FullBarrier(_) => return None,
        };
        Some(untimed(note.activity.unwrap_or(activity), note.label.clone(), bytes))
    }
}

impl Stream {
    pub(super) fn stop_timing(&mut self) {
        self.timings.profilers -= 1;
        if self.timings.profilers == 0 {
            (self.timings, self.queue.timers, self.copies.timers) = Default::default();
        }
    }

    /// Reads the timers of finished submissions. One that cannot be read now is kept.
    pub(super) fn collect_timings(&mut self) -> volten_sys::Result<()> {
        let Self { queue, copies, timings, .. } = self;
        for timers in [queue, copies].into_iter().flat_map(|queue| &mut queue.timers) {
            while let Some(timer) = timers.front() {
                let ticks = timer.slots.read()?;
                let origin = *timings.origin.get_or_insert(ticks[0]);
                let room = MAX_EVENTS - timings.events.len();
                for (event, pair) in timer.events.iter().zip(ticks.chunks(2)).take(room) {
                    let duration =
                        Duration::from_nanos(timer.between(pair[0], pair[1]).max(0) as u64);
                    timings.events.push((
                        timer.between(origin, pair[0]),
                        Event { duration, ..event.clone() },
                    ));
                }
                timings.missed += timer.events.len().saturating_sub(room) as u64;
                timers.pop_front();
            }
        }
        Ok(())
    }
}

impl Context {
    /// Times all work from here on, until [`Self::stop_timing`] has been called as often as this.
    pub(crate) fn start_timing(&self) -> Result<Mark> {
        if self.device.clock(QueueKind::Compute).is_none() {
            let (kernel, device) = ("Gpu::profiler".into(), self.info.name.clone());
            return Err(Error::MissingFeature { kernel, feature: Feature::Timestamps, device });
        }
        let mut stream = self.timings_so_far()?;
        for lane in LANES {
            stream.lane(lane).timers.get_or_insert_default();
        }
        stream.timings.profilers += 1;
        Ok(Mark { events: stream.timings.events.len(), missed: stream.timings.missed })
    }

    pub(crate) fn stop_timing(&self) {
        self.give_back(super::dropped::Dropped::Profiler);
    }

    /// Waits, and gives the events since `mark` in the order of their starts, and how many are missing.
    pub(crate) fn events_since(&self, mark: Mark) -> Result<(Vec<Event>, u64)> {
        let stream = self.timings_so_far()?;
        let (mut events, missed) =
            (stream.timings.events[mark.events..].to_vec(), stream.timings.missed);
        drop(stream);
        events.sort_by_key(|&(start, _)| start);
        let first = events.first().map_or(0, |&(start, _)| start);
        let since_first = |(start, event): (i64, Event)| Event {
            start: Duration::from_nanos(start.abs_diff(first)),
            ..event
        };
        Ok((events.into_iter().map(since_first).collect(), missed - mark.missed))
    }

    fn timings_so_far(&self) -> Result<parking_lot::MutexGuard<'_, Stream>> {
        self.wait()?;
        let mut stream = self.lock()?;
        stream.collect_timings().map_err(Error::from_sys)?;
        Ok(stream)
    }
}
