//! Timestamps around each dispatch and transfer of one submission.

use std::sync::Arc;
use std::time::Duration;

use volten_sys::{Clock, Device, Encoder, Pipeline, QueueKind, Timestamps};

use super::{Batch, Command, Note, Transfer};
use crate::report::{Activity, Event};
use crate::runtime::resource::Part;

/// The timestamps of one submission: two for each event.
#[derive(Debug)]
pub(crate) struct Timer {
    slots: Timestamps,
    events: Vec<Event>,
    clock: Clock,
    queue: QueueKind,
}

impl Timer {
    /// `None` if the queue has no clock, or there is nothing to time.
    pub(crate) fn new(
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
    pub(crate) unsafe fn time(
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

    /// The events of its submission, which has finished, each with its start in nanoseconds since
    /// `origin`. Without an origin, its own first timestamp becomes that.
    pub(crate) fn read(&self, origin: &mut Option<u64>) -> volten_sys::Result<Vec<(i64, Event)>> {
        let ticks = self.slots.read()?;
        let origin = *origin.get_or_insert(ticks[0]);
        let timed = |(event, pair): (&Event, &[u64])| {
            let duration = Duration::from_nanos(self.between(pair[0], pair[1]).max(0) as u64);
            (self.between(origin, pair[0]), Event { duration, ..event.clone() })
        };
        Ok(self.events.iter().zip(ticks.chunks(2)).map(timed).collect())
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
        let transfers = self.transfers.iter().filter(|(it, note)| {
            it.event(note).is_some() && !matches!(it, Transfer::ByNextDispatch { .. })
        });
        let replayed = self.retained.recordings.iter().map(|recording| recording.batch.events());
        dispatches.count() + transfers.count() + replayed.sum::<usize>()
    }
}

fn untimed(activity: Activity, name: Option<Arc<str>>, bytes: u64) -> Event {
    let (start, duration) = Default::default();
    Event { activity, name, plan: None, bytes, start, duration, on_transfer_queue: false }
}

pub(crate) fn dispatch(pipeline: &Pipeline) -> Event {
    untimed(Activity::Dispatch, Some(pipeline.name().clone()), 0)
}

impl Transfer {
    pub(crate) fn event(&self, note: &Note) -> Option<Event> {
        let (activity, bytes) = match *self {
            Self::Copy { to: Part::Span(to), .. } => (Activity::Copy, to.bytes()),
            Self::Copy { to: Part::Rows(to), .. } => (Activity::Copy, to.bytes()),
            Self::Fill { to, .. } => (Activity::Fill, to.bytes()),
            Self::Clear { to, .. } => (Activity::Fill, to.bytes()),
            Self::ByNextDispatch { bytes } => (Activity::Copy, bytes),
            Self::FullBarrier(_) | Self::HandOver { .. } => return None,
        };
        Some(untimed(note.activity.unwrap_or(activity), note.label.clone(), bytes))
    }
}
