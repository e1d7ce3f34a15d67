//! Polling a point of the stream as a future.
//!
//! Nothing here waits for the stream's lock, whose holder may be waiting for a queue.

use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use parking_lot::MutexGuard;

use super::Context;
use crate::error::{Error, Result};
use crate::report::Caller;
use crate::runtime::stream::Stream;
use crate::runtime::sync::{QUEUES, Serial, Sleeper, Ticket};

/// How soon a future asks again if it found the stream locked.
const RETRY: Duration = Duration::from_micros(200);

/// What a future keeps between polls. It must go to [`Context::forget`] in the end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Alarm {
    key: u64,
    deadline: Option<Instant>,
}

impl Context {
    /// Whether `ticket` is known to have been reached.
    pub(crate) fn has_finished(&self, ticket: Ticket) -> Result<bool> {
        let stream = self.try_poll()?;
        Ok(stream.map_or_else(|| self.is_settled(ticket), |it| it.completed().covers(ticket.point)))
    }

    /// The stream with its fences polled, unless another thread has it.
    fn try_poll(&self) -> Result<Option<MutexGuard<'_, Stream>>> {
        if self.device.is_lost() {
            return Err(Error::DeviceLost);
        }
        let Some(mut stream) = self.locked.try_lock() else { return Ok(None) };
        stream.poll().map(|()| Some(stream)).map_err(Error::from_sys)
    }

    /// Whether `ticket` has been reached. If not, `waker` is woken when it is worth asking again.
    pub(crate) fn poll(
        &self,
        ticket: Ticket,
        alarm: &mut Option<Alarm>,
        waker: &Waker,
    ) -> Poll<Result<()>> {
        static KEYS: AtomicU64 = AtomicU64::new(0);
        let awaited = match self.try_poll()? {
            None if self.is_settled(ticket) => return Poll::Ready(Ok(())),
            None => None,
            Some(mut stream) => {
                let completed = stream.completed();
                let Some(index) =
                    QUEUES.iter().position(|&it| ticket.point.on(it) > completed.on(it))
                else {
                    return Poll::Ready(self.settle(&mut stream, ticket));
                };
                let serial = ticket.point.on(QUEUES[index]);
                Some((index, serial, stream.queue(QUEUES[index]).fences_up_to(serial)))
            }
        };
        let now = Instant::now();
        let Alarm { key, deadline } = *alarm.get_or_insert_with(|| Alarm {
            key: KEYS.fetch_add(1, Ordering::Relaxed),
            deadline: now.checked_add(self.timeout),
        });
        if deadline.is_some_and(|deadline| now >= deadline) {
            self.forget(alarm);
            return Poll::Ready(Err(Error::Timeout { after: self.timeout, at: Caller::default() }));
        }
        let deadline = if awaited.is_some() { deadline } else { Some(now + RETRY) };
        let (index, serial, (finished, fences)) =
            awaited.unwrap_or((0, Serial::NEVER, Default::default()));
        self.watchers[index].add(
            key,
            Sleeper { serial, deadline, waker: waker.clone() },
            finished,
            fences,
        )?;
        Poll::Pending
    }

    pub(crate) fn forget(&self, alarm: &mut Option<Alarm>) {
        let Some(Alarm { key, .. }) = alarm.take() else { return };
        self.watchers.iter().for_each(|watcher| watcher.remove(key));
    }
}
