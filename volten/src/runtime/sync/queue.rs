//! A queue's submissions in flight, each with a serial number and a fence.
//!
//! A submission keeps alive what its commands need until its fence has been seen to signal.
//! Nothing counts as finished on a timeout or on a lost device.

use std::collections::VecDeque;
use std::sync::Arc;

use smallvec::SmallVec;
use volten_sys::{CommandPool, Device, Fence, QueueKind, Result, Signal, Submission, Timeline};

use crate::runtime::batch::{Batch, Retained, Timer};

/// The bounds on work in flight.
const MAX_SUBMISSIONS: usize = 128;
const MAX_COMMANDS: usize = 32 << 10;

/// Numbers submissions from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Serial(u64);

/// What one submission needs. It is reused once that has finished.
#[derive(Debug)]
struct Frame {
    pool: CommandPool,
    /// Shared with the threads that wait on it.
    fence: Arc<Fence>,
    retained: Retained,
    timer: Option<Timer>,
    commands: usize,
}

#[derive(Debug)]
pub(crate) struct Queue {
    device: Arc<Device>,
    kind: QueueKind,
    /// Each submission up to `signals_until` sets this to its serial.
    timeline: Option<Timeline>,
    signals_until: Serial,
    signalled: Serial,
    /// Oldest first, from the serial after `completed` on.
    in_flight: VecDeque<Frame>,
    commands_in_flight: usize,
    completed: Serial,
    finished: Vec<Frame>,
    /// Frames that have been reset.
    ready: Vec<Frame>,
    /// Set while work is timed, to the timers of finished submissions.
    pub timers: Option<VecDeque<Timer>>,
}

impl Queue {
    pub(crate) fn new(device: Arc<Device>, kind: QueueKind) -> Self {
        let (in_flight, finished) = (VecDeque::new(), Vec::new());
        Self {
            device,
            kind,
            timeline: None,
            signals_until: Serial(0),
            signalled: Serial(0),
            in_flight,
            commands_in_flight: 0,
            completed: Serial(0),
            finished,
            ready: Vec::new(),
            timers: None,
        }
    }

    /// The last submission that is known to have finished, as have all before it.
    #[inline]
    pub(crate) fn completed(&self) -> Serial {
        self.completed
    }

    #[inline]
    pub(crate) fn submitted(&self) -> Serial {
        Serial(self.completed.0 + self.in_flight.len() as u64)
    }

    /// The serial of the batch that is being recorded.
    #[inline]
    pub(crate) fn recording(&self) -> Serial {
        Serial(self.submitted().0 + 1)
    }

    /// The submission to wait for before more work is accepted, if there is too much in flight.
    #[inline]
    pub(crate) fn overload(&self) -> Option<Serial> {
        let is_full =
            self.in_flight.len() >= MAX_SUBMISSIONS || self.commands_in_flight >= MAX_COMMANDS;
        is_full.then_some(Serial(self.completed.0 + 1))
    }

    /// The fence of a submission that has been made, unless it is known to have finished.
    pub(crate) fn fence(&self, serial: Serial) -> Option<Arc<Fence>> {
        let index = serial.0.checked_sub(self.completed.0 + 1)?;
        Some(self.in_flight[index as usize].fence.clone())
    }

    pub(crate) fn last_fence(&self) -> Option<Arc<Fence>> {
        self.fence(self.submitted())
    }

    /// The last submission that is known to have finished, and the fences after it up to `serial`.
    pub(crate) fn fences_up_to(&self, serial: Serial) -> (Serial, Vec<(Serial, Arc<Fence>)>) {
        let pending = (self.completed.0 + 1..=serial.0).map(Serial).zip(&self.in_flight);
        (self.completed, pending.map(|(serial, frame)| (serial, frame.fence.clone())).collect())
    }

    /// Lets the other queue wait for the next `count` submissions.
    pub(crate) fn signal_next(&mut self, count: u64) -> Result<()> {
        if self.timeline.is_none() {
            self.timeline = Some(Timeline::new(&self.device)?);
        }
        self.signals_until = Serial(self.submitted().0 + count);
        Ok(())
    }

    /// Whether [`Self::signal_of`] serves for `serial` with no further submission.
    pub(crate) fn can_be_awaited(&self, serial: Serial) -> bool {
        serial <= self.signalled.max(self.completed)
    }

    /// What the other queue must wait for to follow `serial`, unless that is known to have finished.
    pub(crate) fn signal_of(&self, serial: Serial) -> Option<Signal> {
        debug_assert!(self.can_be_awaited(serial));
        self.timeline.as_ref().filter(|_| serial > self.completed).map(|it| it.at(serial.0))
    }

    /// Retires the submissions that have finished.
    pub(crate) fn poll(&mut self) -> Result<()> {
        while self.in_flight.front().map_or(Ok(false), |frame| frame.fence.is_signalled())? {
            self.retire(Serial(self.completed.0 + 1));
        }
        Ok(())
    }

    /// Retires all up to `serial`, whose fence has signalled. A fence covers all earlier work too.
    pub(crate) fn retire(&mut self, serial: Serial) {
        let count = serial.0.saturating_sub(self.completed.0) as usize;
        for mut frame in self.in_flight.drain(..count) {
            self.commands_in_flight -= frame.commands;
            frame.retained.clear();
            if let (Some(timer), Some(timers)) = (frame.timer.take(), &mut self.timers) {
                timers.push_back(timer);
            }
            self.finished.push(frame);
        }
        self.completed = self.completed.max(serial);
    }

    /// Resets the frames that have finished. Called while the device is busy, this takes the resets
    /// off the path from one wait to the next.
    pub(crate) fn prepare(&mut self) -> Result<()> {
        while self.ready.is_empty() || !self.finished.is_empty() {
            let frame = self.fresh_frame()?;
            self.ready.push(frame);
        }
        Ok(())
    }

    /// Submits `batch`, to start after the semaphore value `after`, and empties it. On failure it
    /// stays as it is, and nothing was submitted.
    ///
    /// # Safety
    ///
    /// As for [`Batch::encode`], until the submission is retired.
    pub(crate) unsafe fn submit(&mut self, batch: &mut Batch, after: Option<Signal>) -> Result<()> {
        if self.ready.is_empty() && self.finished.is_empty() {
            self.poll()?;
        }
        let timer = self.timers.as_ref().map(|_| Timer::new(&self.device, self.kind, batch));
        let timer = timer.transpose()?.flatten();
        let mut frame = self.ready.pop().map_or_else(|| self.fresh_frame(), Ok)?;
        frame.timer = timer;
        let timeline = self.timeline.as_ref().filter(|_| self.recording() <= self.signals_until);
        let own = timeline.map(|timeline| timeline.at(self.recording().0));
        let [waits, signals] = [(&batch.waits, after), (&batch.signals, own)]
            .map(|(given, more)| given.iter().copied().chain(more).collect::<SmallVec<[_; 2]>>());
        // SAFETY: the caller is responsible for the buffers. The frame retains the rest, and stays
        // in flight until its fence, which was reset, has signalled.
        let submitted = unsafe {
            batch.encode(&mut frame.pool, volten_sys::Reuse::Once, frame.timer.as_mut()).and_then(
                |commands| {
                    let mut submission = Submission::of(&commands);
                    (submission.waits, submission.signals) = (&waits, &signals);
                    self.device.submit(self.kind, submission, &frame.fence)
                },
            )
        };
        if submitted.is_err() {
            // On a lost device it may count as pending, so it is kept rather than destroyed.
            self.finished.push(frame);
            return submitted;
        }
        if own.is_some() {
            self.signalled = self.recording();
        }
        frame.commands = batch.load();
        self.commands_in_flight += frame.commands;
        batch.clear_into(&mut frame.retained);
        self.in_flight.push_back(frame);
        Ok(())
    }

    /// Destroys the frames that are not in flight.
    pub(crate) fn trim(&mut self) {
        self.finished.clear();
        self.ready.clear();
    }

    fn fresh_frame(&mut self) -> Result<Frame> {
        let new_fence = || Fence::new(&self.device).map(Arc::new);
        let Some(mut frame) = self.finished.pop() else {
            let pool = CommandPool::new(&self.device, self.kind)?;
            return Ok(Frame {
                pool,
                fence: new_fence()?,
                retained: Retained::default(),
                timer: None,
                commands: 0,
            });
        };
        frame.pool.reset()?;
        match Arc::get_mut(&mut frame.fence) {
            Some(fence) => fence.reset()?,
            // A thread has yet to see that it signalled.
            None => frame.fence = new_fence()?,
        }
        Ok(frame)
    }
}

impl Serial {
    /// After every submission.
    pub(crate) const NEVER: Self = Self(u64::MAX);

    pub(crate) fn count(self) -> u64 {
        self.0
    }
}
