//! The events that profilers collect.

use std::time::Duration;

use volten_types::sort::sort_by_key;

use crate::report::Event;
use crate::runtime::sync::Queue;

/// The most events that are kept.
const MAX_EVENTS: usize = 1 << 20;

/// What has been timed since the oldest live profiler was made.
#[derive(Debug, Default)]
pub(crate) struct Timings {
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

impl Timings {
    /// Times all work from here on, until [`Self::stop`] has been called as often as this.
    pub(crate) fn start(&mut self, queues: [&mut Queue; 2]) -> Mark {
        for queue in queues {
            queue.timers.get_or_insert_default();
        }
        self.profilers += 1;
        Mark { events: self.events.len(), missed: self.missed }
    }

    pub(crate) fn stop(&mut self, [compute, transfer]: [&mut Queue; 2]) {
        self.profilers -= 1;
        if self.profilers == 0 {
            (*self, compute.timers, transfer.timers) = Default::default();
        }
    }

    /// Reads the timers of finished submissions. One that cannot be read now is kept.
    pub(crate) fn collect(&mut self, queues: [&mut Queue; 2]) -> volten_sys::Result<()> {
        for timers in queues.into_iter().flat_map(|queue| &mut queue.timers) {
            while let Some(timer) = timers.front() {
                let (events, room) =
                    (timer.read(&mut self.origin)?, MAX_EVENTS - self.events.len());
                self.missed += events.len().saturating_sub(room) as u64;
                self.events.extend(events.into_iter().take(room));
                timers.pop_front();
            }
        }
        Ok(())
    }

    /// A copy of what came after `mark`.
    pub(crate) fn since(&self, mark: Mark) -> Self {
        Self {
            events: self.events[mark.events..].to_vec(),
            missed: self.missed - mark.missed,
            ..*self
        }
    }

    /// The events in the order of their starts, counted from the first, and how many are missing.
    pub(crate) fn into_events(mut self) -> (Vec<Event>, u64) {
        sort_by_key(&mut self.events, |&(start, _)| start);
        let first = self.events.first().map_or(0, |&(start, _)| start);
        let since_first = |(start, event): (i64, Event)| Event {
            start: Duration::from_nanos(start.abs_diff(first)),
            ..event
        };
        (self.events.into_iter().map(since_first).collect(), self.missed)
    }
}
