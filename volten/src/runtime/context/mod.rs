//! A device with its stream: the lock, and all that must happen outside it.

mod close;
mod dropped;
mod foreign;
mod future;
mod inspect;
mod lease;
mod prepare;
mod read;
mod replay;
mod staging;
mod wait;
mod write;

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use volten_compiler::interface::{Probes, Variant};
use volten_sys::Device;

use self::dropped::{Dropped, Notes};
use super::batch::Pipeline;
use super::instruments::{DebugBuffer, KernelErrors};
use super::lower::Target;
use super::memory::Purpose;
use super::pipelines;
use super::settings::Settings;
use super::stream::Stream;
use super::sync::{Attempt, Stall, SyncPoint, Watcher};
use super::transfer::CopyThreads;
use crate::device::DeviceInfo;
use crate::error::{Error, Result};
use crate::ir::{FirstWriter, MemoryId, Operation, Region, ResourceDesc};
use crate::kernel::Kernel;

pub(crate) use future::Alarm;
pub(crate) use lease::{Claim, Lease};
pub(crate) use read::Snapshot;
pub(crate) use replay::{BoundRegion, Recorded};
pub(crate) use staging::Staging;

#[derive(Debug)]
pub(crate) struct Context {
    /// These two are leaked if the device will not finish with them.
    locked: ManuallyDrop<Mutex<Stream>>,
    target: ManuallyDrop<Target>,
    notes: Notes,
    device: Arc<Device>,
    timeout: Duration,
    spin: Duration,
    budget: u64,
    /// How far waits have reached. Unlike the stream's lock, its own is held only to copy it.
    settled: Mutex<SyncPoint>,
    /// For each queue.
    watchers: [Watcher; 2],
    copy_threads: CopyThreads,
    validation_errors: Arc<AtomicU64>,
}

impl Context {
    pub(crate) fn new(
        device: Arc<Device>,
        info: DeviceInfo,
        settings: Settings,
        validation_errors: Arc<AtomicU64>,
    ) -> Result<Arc<Self>> {
        let target = Target::new(&device, info, settings.probes())?;
        let stream = Stream::new(&device, &settings, target.info.limits.max_submission_work);
        let context = Arc::new(Self {
            locked: ManuallyDrop::new(Mutex::new(stream)),
            notes: Notes::default(),
            target: ManuallyDrop::new(target),
            device,
            timeout: settings.timeout,
            spin: settings.spin,
            budget: settings.budget,
            settled: Mutex::default(),
            watchers: Default::default(),
            copy_threads: CopyThreads::new(settings.copy_threads),
            validation_errors,
        });
        if settings.probes().any() {
            context.debug_buffer(settings.log_records)?;
        }
        context.wait_at_exit();
        Ok(context)
    }

    /// The debug buffer. If there is none, it makes one with room for this many log records.
    fn debug_buffer(&self, records: u32) -> Result<&DebugBuffer> {
        let mut stream = self.lock()?;
        if let Some(buffer) = self.target.debug_buffer.get() {
            return Ok(buffer);
        }
        let buffer = Arc::new(DebugBuffer::new(&self.device, &self.info().limits, records)?);
        stream.instruments.errors = Some(KernelErrors::new(&self.device, buffer.clone())?);
        buffer.clear(&mut stream.batch);
        Ok(self.target.debug_buffer.get_or_init(|| buffer))
    }

    #[inline]
    pub(crate) fn info(&self) -> &DeviceInfo {
        &self.target.info
    }

    pub(crate) fn probes(&self) -> Probes {
        self.target.probes
    }

    /// The most bytes that its buffers may take.
    pub(crate) fn budget(&self) -> u64 {
        self.budget
    }

    #[inline]
    pub(crate) fn allocate(&self, desc: ResourceDesc, writer: FirstWriter) -> Result<MemoryId> {
        self.record(|stream| stream.allocate(Purpose::Device, desc, writer))
    }

    #[inline]
    pub(crate) fn release(&self, id: MemoryId) {
        self.give_back(Dropped::Block(id));
    }

    /// Queues an operation, unless the host or the transfer queue can do it sooner. The caller has
    /// borrowed exclusively what it writes.
    #[inline]
    pub(crate) fn perform(&self, operation: &Operation<'_>) -> Result<()> {
        match *operation {
            Operation::Fill { .. } | Operation::Copy { .. }
                if self.transfer_by_kernel(operation)? =>
            {
                Ok(())
            }
            Operation::Write { to, ref bytes } => self.write(to, bytes),
            Operation::Fill { to, word } => self.fill(to, word),
            Operation::Copy { from, to } => self.copy(from, to),
            Operation::Dispatch { .. } | Operation::Clear { .. } => {
                self.record(|stream| stream.add(operation, &self.target))
            }
        }
    }

    /// As [`Self::perform`], for an operation that a profile counts to a plan unless it is an upload.
    pub(crate) fn perform_for(&self, plan: &Arc<str>, operation: &Operation<'_>) -> Result<()> {
        if let Operation::Write { .. } = operation {
            return self.perform(operation);
        }
        self.record(|stream| {
            stream.batch.attribute(Some(plan.clone()));
            let added = stream.add(operation, &self.target);
            stream.batch.attribute(None);
            added
        })
    }

    /// A copy that waits for no room, and so fails only if the device is lost.
    pub(crate) fn copy_back(&self, from: Region, to: Region) -> Result<()> {
        let added = self.lock()?.add(&Operation::Copy { from, to }, &self.target);
        added.or_else(|stall| self.overcome(stall))
    }

    /// Runs `attempt` under the lock once there is room for more work, until it does not stall.
    #[inline]
    fn record<T>(&self, mut attempt: impl FnMut(&mut Stream) -> Attempt<T>) -> Result<T> {
        loop {
            let mut stream = self.lock()?;
            match stream.make_room().and_then(|()| attempt(&mut stream)) {
                Ok(value) => {
                    if stream.is_full() {
                        // The operation is accepted. A failure comes up again in `make_room`.
                        let _ = stream.submit();
                    }
                    return Ok(value);
                }
                Err(stall) => {
                    drop(stream);
                    self.overcome(stall)?;
                }
            }
        }
    }

    #[cold]
    fn overcome(&self, stall: Stall) -> Result<()> {
        match stall {
            Stall::Until(point) => {
                self.submit_up_to(point).and_then(|()| self.block_until(point, self.timeout))
            }
            Stall::Uncompiled(pipeline) => self.compile(&pipeline.0, pipeline.1).map(drop),
            Stall::Failed(error) => Err(*error),
        }
    }

    fn compile(&self, kernel: &Kernel, variant: Variant) -> Result<Arc<Pipeline>> {
        let debug_buffer = variant.probes.any().then(|| self.debug_buffer(0)).transpose()?;
        let pipeline = pipelines::compile(&self.device, kernel, variant, debug_buffer)?;
        self.precede_exit_handlers();
        self.stream().pipelines.insert(kernel.id(), variant, pipeline.clone());
        Ok(pipeline)
    }

    /// Compiles what a call with plain, non-empty buffers would run.
    #[cfg(feature = "faults")]
    pub(crate) fn compile_plainly(&self, kernel: &Kernel) -> Result<()> {
        let (device, mut variant) = (self.device.info(), Variant::default());
        variant.guard_storage = !device.has(volten_types::Feature::RobustAccess2);
        variant.spill_push = kernel.params().push_bytes > device.limits.max_push_constant_bytes;
        self.compile(kernel, variant).map(drop)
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
