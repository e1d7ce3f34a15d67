//! The one ordered stream of work of a `Gpu`: recording, hazards and retirement.
//!
//! - One lock guards all of it. It is never held during a wait, a compilation or user code.
//! - An operation gets all that it needs before it adds a command, so one that fails adds none.
//! - A block is stamped with the serial of each batch that refers to it, and is destroyed or
//!   written by the host only when that has finished.
//! - Once the device is lost every operation says so, and nothing is freed until the end.

mod allocate;
mod aside;
mod batch;
mod constants;
mod dispatch;
mod dropped;
mod encode;
mod foreign;
pub(crate) mod hazard;
mod journal;
mod labels;
mod parallel;
mod pipelines;
mod pool;
mod queue;
mod read;
mod replay;
mod resource;
mod staging;
mod stats;
mod timing;
mod transfer;
mod wait;
mod watcher;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use volten_sys::{Device, Location, QueueKind, Samplers};

use batch::{Batch, Command};
use hazard::{Barrier, Epoch, Tracker, Use};
use journal::{Journal, Strays};
use pipelines::Pipelines;
use pool::{Pool, Purpose};
use queue::{Moment, Queue, Serial};
pub(crate) use read::Snapshot;
pub(crate) use replay::{Anchor, Footprint, Level, Operation, Recorded, Scratch};
pub(crate) use staging::Staging;
pub use stats::Stats;
pub(crate) use timing::Mark;
pub(crate) use wait::Ticket;
pub(crate) use watcher::Alarm;
use watcher::Watcher;

use crate::backend::{FirstWriter, MemoryId, Need, Region};
use crate::kernel::interface::Probes;
use crate::{DeviceInfo, Error, Result};

/// The weight at which the first batch after a flush is submitted, so that the device starts early.
/// Further batches grow up to the last, since a submission costs the host as much as 20 dispatches.
const FIRST_BATCH: u64 = 128;
const LAST_BATCH: u64 = 1024;
const BATCH_GROWTH: u64 = 4;

/// Weight stands for the device's time, and a small dispatch weighs 1.
const BARRIER_WEIGHT: u64 = 4;

/// What the stream is told when it is made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    /// The most bytes of device blocks.
    pub budget: u64,
    pub timeout: Duration,
    /// How long a wait polls before it blocks.
    pub spin: Duration,
    /// Make long copies between host and device on the transfer queue.
    pub copies_aside: bool,
    /// Never touch a buffer's own memory from the host.
    pub always_stages: bool,
    /// Put small blocks in device memory that the host can write.
    pub maps_device_memory: bool,
    /// The records that the log holds, or 0 for no logging.
    pub log_records: u32,
    pub is_checked: bool,
}

impl Settings {
    pub(crate) fn probes(&self) -> Probes {
        Probes { logs: self.log_records > 0, checks: self.is_checked }
    }
}

/// A device with its stream.
#[derive(Debug)]
pub(crate) struct Context {
    locked: Mutex<Stream>,
    notes: dropped::Notes,
    device: Arc<Device>,
    info: DeviceInfo,
    timeout: Duration,
    spin: Duration,
    probes: Probes,
    defaults: Defaults,
    /// For each of the lanes.
    watchers: [Watcher; 2],
    validation_errors: Arc<AtomicU64>,
}

/// What dispatches bind that belongs to no user.
#[derive(Debug)]
struct Defaults {
    /// For a buffer that the kernel never uses.
    unused: volten_sys::Buffer,
    samplers: Samplers,
    journal: Option<Arc<Journal>>,
}

#[derive(Debug)]
struct Stream {
    batch: Batch,
    /// How much work the batch holds, in small commands, and how much it may.
    weight: u64,
    max_weight: u64,
    tracker: Tracker,
    queue: Queue,
    copies: Queue,
    /// The last copy of any block that the batch uses.
    awaited_copy: Serial,
    pipelines: Pipelines,
    pool: Pool,
    /// What is left of the block that takes constants.
    constants: Option<Region>,
    /// The epoch that the last submission ended.
    submitted_epoch: Epoch,
    /// The time of the last submission or wait.
    clock: Instant,
    last_trim: Instant,
    timings: timing::Timings,
    /// In checked mode.
    strays: Option<Strays>,
    dispatches: u64,
    barriers: u64,
    recordings: u64,
    settings: Settings,
    device: Arc<Device>,
}

/// Why an operation cannot be recorded now.
#[derive(Debug)]
enum Stall {
    /// It can be tried again when these submissions have finished.
    Until(Moment),
    Failed(Box<Error>),
}

type Step<T> = Result<T, Stall>;

impl From<Error> for Stall {
    fn from(error: Error) -> Self {
        Self::Failed(Box::new(error))
    }
}

impl From<volten_sys::Error> for Stall {
    fn from(error: volten_sys::Error) -> Self {
        Error::from_sys(error).into()
    }
}

impl Context {
    pub(crate) fn new(
        device: Arc<Device>,
        info: DeviceInfo,
        settings: Settings,
        validation_errors: Arc<AtomicU64>,
    ) -> Result<Self> {
        let unused =
            volten_sys::Buffer::new(&device, 256, Location::Device).map_err(Error::from_sys)?;
        let samplers = Samplers::new(&device).map_err(Error::from_sys)?;
        let mut batch = Batch::default();
        let journal = Journal::new(&device, &info.limits, &settings, &mut batch)?.map(Arc::new);
        let strays = journal.clone().filter(|_| settings.is_checked);
        let strays = strays.map(|journal| Strays::new(&device, journal)).transpose()?;
        let stream = Stream {
            batch,
            weight: 0,
            max_weight: FIRST_BATCH,
            tracker: Tracker::default(),
            queue: Queue::new(device.clone(), QueueKind::Compute),
            copies: Queue::new(device.clone(), QueueKind::Transfer),
            awaited_copy: Serial::default(),
            pipelines: Pipelines::default(),
            pool: Pool::default(),
            constants: None,
            submitted_epoch: Epoch::default(),
            clock: Instant::now(),
            last_trim: Instant::now(),
            timings: Default::default(),
            strays,
            dispatches: 0,
            barriers: 0,
            recordings: 0,
            settings,
            device: device.clone(),
        };
        Ok(Self {
            locked: Mutex::new(stream),
            notes: Default::default(),
            device,
            info,
            timeout: settings.timeout,
            spin: settings.spin,
            probes: settings.probes(),
            defaults: Defaults { unused, samplers, journal },
            watchers: Default::default(),
            validation_errors,
        })
    }

    #[inline]
    pub(crate) fn info(&self) -> &DeviceInfo {
        &self.info
    }

    #[inline]
    pub(crate) fn allocate(&self, need: Need, writer: FirstWriter) -> Result<MemoryId> {
        self.record(|stream| stream.allocate(Purpose::Device, need, writer))
    }

    #[inline]
    pub(crate) fn release(&self, id: MemoryId) {
        self.give_back(dropped::Dropped::Block(id));
    }

    pub(crate) fn stats(&self) -> Stats {
        let stream = self.stream();
        let [device, upload, readback, pinned, _] =
            Purpose::ALL.map(|purpose| *stream.pool.accounts(purpose));
        Stats {
            dispatches: stream.dispatches,
            barriers: stream.barriers,
            submissions: stream.queue.submitted().count() + stream.copies.submitted().count(),
            recordings: stream.recordings,
            bytes_in_use: device.requested,
            bytes_reserved: device.reserved,
            bytes_staging: upload.reserved + readback.reserved,
            bytes_pinned: pinned.reserved,
            pipelines: stream.pipelines.len() as u64,
            validation_errors: self.validation_errors.load(Ordering::Relaxed),
        }
    }

    /// Runs `operation` under the lock once there is room for more work, waiting as it asks.
    #[inline]
    fn record<T>(&self, mut operation: impl FnMut(&mut Stream) -> Step<T>) -> Result<T> {
        loop {
            let mut stream = self.lock()?;
            match stream.make_room().and_then(|()| operation(&mut stream)) {
                Ok(value) => {
                    if stream.weight >= stream.max_weight {
                        // The operation is accepted. A failure comes up again in `make_room`.
                        let _ = stream.submit();
                    }
                    return Ok(value);
                }
                Err(Stall::Failed(error)) => return Err(*error),
                Err(Stall::Until(moment)) => {
                    drop(stream);
                    self.submit_up_to(moment)?;
                    self.block_until(moment, self.timeout)?;
                }
            }
        }
    }

    #[inline]
    fn lock(&self) -> Result<MutexGuard<'_, Stream>> {
        let stream = self.stream();
        if self.device.is_lost() { Err(Error::DeviceLost) } else { Ok(stream) }
    }
}

impl AsRef<Self> for Context {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // What was never submitted can no longer be seen, and is dropped unrun. On a lost device
        // nothing is running; any other failure is a shortage, which passes.
        while let Err(volten_sys::Error::OutOfMemory { .. }) = self.device.wait_idle() {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.watchers.iter().for_each(Watcher::close);
    }
}

impl Stream {
    #[inline]
    fn make_room(&mut self) -> Step<()> {
        if self.weight >= self.max_weight {
            self.submit()?;
        }
        if self.queue.overload().is_some() {
            self.queue.poll()?;
        }
        let until = |compute| Stall::Until(Moment { compute, ..Moment::default() });
        self.queue.overload().map(until).map_or(Ok(()), Err)
    }

    #[inline]
    fn completed(&self) -> Moment {
        Moment { compute: self.queue.completed(), copy: self.copies.completed() }
    }

    fn poll(&mut self) -> volten_sys::Result<()> {
        self.queue.poll()?;
        self.copies.poll()
    }

    fn lane(&mut self, lane: QueueKind) -> &mut Queue {
        if lane == QueueKind::Compute { &mut self.queue } else { &mut self.copies }
    }

    fn submit(&mut self) -> volten_sys::Result<()> {
        if self.batch.is_empty() { Ok(()) } else { self.submit_even_if_empty() }
    }

    fn submit_even_if_empty(&mut self) -> volten_sys::Result<()> {
        self.collect_timings()?;
        if let Some(strays) = &mut self.strays {
            strays.seal(&mut self.batch, &self.queue);
        }
        // SAFETY: commands come from checked calls and regions, and their blocks are stamped with
        // this batch's serial.
        unsafe { self.queue.submit(&mut self.batch, self.copies.signal_of(self.awaited_copy)) }?;
        self.submitted_epoch = self.tracker.end_epoch();
        (self.weight, self.max_weight) = (0, LAST_BATCH.min(self.max_weight * BATCH_GROWTH));
        self.tick();
        Ok(())
    }

    /// Submits because the user asked, and gives the end of all work so far.
    fn flush(&mut self) -> volten_sys::Result<Ticket> {
        self.submit()?;
        self.max_weight = FIRST_BATCH;
        let moment = Moment { compute: self.queue.submitted(), copy: self.copies.submitted() };
        Ok(Ticket { moment, epoch: self.submitted_epoch })
    }

    /// Widens `barrier` for one use of an operation. `None` binds the region without touching it.
    #[inline(always)]
    fn check(&self, region: Region, what: Option<Use>, barrier: &mut Barrier) {
        if let Some(what) = what {
            self.tracker.check(&self.pool[region.memory].history, region.range(), what, barrier);
        }
    }

    /// Records `barrier`, if it is one.
    #[inline]
    fn pass(&mut self, barrier: Barrier) {
        if barrier.is_needed() {
            self.tracker.pass(barrier);
            self.batch.commands.push(Command::Barrier(barrier));
            self.barriers += 1;
            self.weight += BARRIER_WEIGHT;
        }
    }

    /// Notes a use by a command that is about to be added to the batch.
    #[inline(always)]
    fn stamp(&mut self, region: Region, what: Option<Use>) {
        let block = &mut self.pool[region.memory];
        block.last_use.compute = self.queue.recording();
        self.awaited_copy = self.awaited_copy.max(block.last_use.copy);
        if let Some(what) = what {
            self.tracker.stamp(&mut block.history, region.range(), what);
        }
    }
}
