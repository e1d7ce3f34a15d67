//! A device with its stream: the lock, and all that must happen outside it.

mod dropped;
mod foreign;
mod future;
mod inspect;
mod read;
mod replay;
mod staging;
mod wait;
mod write;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

pub(crate) use future::Alarm;
use parking_lot::{Mutex, MutexGuard};
pub(crate) use read::Snapshot;
pub(crate) use replay::{BoundRegion, Scratch};
pub(crate) use staging::Staging;
use volten_compiler::interface::{Probes, Variant};
use volten_sys::Device;

use self::dropped::{Dropped, Notes};
use super::batch::Batch;
use super::batch::Pipeline;
use super::instruments::{DebugBuffer, Instruments, OutOfBounds};
use super::lower::Target;
use super::memory::Purpose;
use super::pipelines;
use super::settings::Settings;
use super::stream::Stream;
use super::sync::{Attempt, Stall, Watcher};
use super::transfer::CopyThreads;
use crate::device::DeviceInfo;
use crate::error::{Error, Result};
use crate::ir::{FirstWriter, MemoryId, Operation, Region, ResourceDesc};
use crate::kernel::Kernel;

#[derive(Debug)]
pub(crate) struct Context {
    locked: Mutex<Stream>,
    notes: Notes,
    device: Arc<Device>,
    target: Target,
    timeout: Duration,
    spin: Duration,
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
    ) -> Result<Self> {
        let mut batch = Batch::default();
        let debug_buffer =
            DebugBuffer::new(&device, &info.limits, &settings, &mut batch)?.map(Arc::new);
        let checked = debug_buffer.clone().filter(|_| settings.is_checked);
        let out_of_bounds = checked.map(|buffer| OutOfBounds::new(&device, buffer)).transpose()?;
        let instruments = Instruments { out_of_bounds, ..Instruments::default() };
        Ok(Self {
            locked: Mutex::new(Stream::new(&device, &settings, batch, instruments)),
            notes: Notes::default(),
            target: Target::new(&device, info, settings.probes(), debug_buffer)?,
            device,
            timeout: settings.timeout,
            spin: settings.spin,
            watchers: Default::default(),
            copy_threads: CopyThreads::new(settings.copy_threads),
            validation_errors,
        })
    }

    #[inline]
    pub(crate) fn info(&self) -> &DeviceInfo {
        &self.target.info
    }

    pub(crate) fn probes(&self) -> Probes {
        self.target.probes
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
            Operation::Write { to, ref bytes } => self.write(to, bytes),
            Operation::Fill { to, word } => self.fill(to, word),
            Operation::Copy { from, to } => self.copy(from, to),
            Operation::Dispatch { .. } | Operation::Clear { .. } => {
                self.record(|stream| stream.add(operation, &self.target))
            }
        }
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
        let pipeline =
            pipelines::compile(&self.device, kernel, variant, self.target.debug_buffer.as_deref())?;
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
