//! Polling a point of the stream as a future.

use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{Poll, Waker};
use std::time::Instant;

use super::Context;
use crate::error::{Error, Result};
use crate::runtime::sync::{QUEUES, Sleeper, Ticket};

/// What a future keeps between polls. It must go to [`Context::forget`] in the end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Alarm {
    key: u64,
    deadline: Option<Instant>,
}

impl Context {
    /// Whether `ticket` has been reached. If not, `waker` is woken when it is worth asking again.
    pub(crate) fn poll(
        &self,
        ticket: Ticket,
        alarm: &mut Option<Alarm>,
        waker: &Waker,
    ) -> Poll<Result<()>> {
        static KEYS: AtomicU64 = AtomicU64::new(0);
        if self.has_finished(ticket)? {
            return Poll::Ready(self.wait_for(ticket, None));
        }
        let now = Instant::now();
        let Alarm { key, deadline } = *alarm.get_or_insert_with(|| Alarm {
            key: KEYS.fetch_add(1, Ordering::Relaxed),
            deadline: now.checked_add(self.timeout),
        });
        if deadline.is_some_and(|deadline| now >= deadline) {
            self.forget(alarm);
            return Poll::Ready(Err(Error::Timeout { after: self.timeout }));
        }
        for (queue, watcher) in QUEUES.into_iter().zip(&self.watchers) {
            let serial = ticket.point.on(queue);
            let (finished, fences) = self.lock()?.queue(queue).fences_up_to(serial);
            if !fences.is_empty() {
                let sleeper = Sleeper { serial, deadline, waker: waker.clone() };
                watcher.add(key, sleeper, finished, fences)?;
                return Poll::Pending;
            }
        }
        Poll::Ready(self.wait_for(ticket, None))
    }

    pub(crate) fn forget(&self, alarm: &mut Option<Alarm>) {
        let Some(Alarm { key, .. }) = alarm.take() else { return };
        self.watchers.iter().for_each(|watcher| watcher.remove(key));
    }
}
