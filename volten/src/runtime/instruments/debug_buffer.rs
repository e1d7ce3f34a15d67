//! The buffer in which a `Gpu`'s kernels log and report errors.
//!
//! It lives as long as the `Gpu`, so recordings can bind it. The hazard tracker does not know it:
//! each dispatch that binds it starts with a barrier, and each copy of it has barriers of its own.
//! The host never reads the buffer itself, only copies whose submissions have finished.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use volten_compiler::debug_buffer::{CALL_WORD, HEADER_WORDS, Section, Site};
use volten_sys::{Buffer, Device, Location, Span, Stage, Stages};

use super::decode;
use crate::device::Limits;
use crate::error::{Error, Result};
use crate::ir::hazard::Barrier;
use crate::report::Caller;
use crate::report::Log;
use crate::runtime::batch::{Batch, Command, Note, Transfer};
use crate::runtime::resource::Part;
use crate::runtime::sync::SyncPoint;

#[derive(Debug)]
pub(crate) struct DebugBuffer {
    live: Buffer,
    /// How many log records it has room for.
    capacity: u32,
    sites: Mutex<Sites>,
    /// Its lock is held while the log is taken, and is never asked for under the stream's.
    log_copy: Mutex<LogCopy>,
}

/// Every site that has been compiled. A record can outlive its kernel, so none is forgotten.
#[derive(Debug, Default)]
struct Sites {
    list: Vec<Arc<Site>>,
    numbers: HashMap<Arc<Site>, u32>,
}

#[derive(Debug)]
struct LogCopy {
    copy: Buffer,
    /// When a copy that has been queued will be whole, unless it has been read.
    due: Option<SyncPoint>,
    /// What a call that failed had read.
    held: Log,
}

impl DebugBuffer {
    /// Makes one with room for this many log records.
    pub(crate) fn new(device: &Arc<Device>, limits: &Limits, capacity: u32) -> Result<Self> {
        let log_bytes = 4 * Section::LOG.words(capacity);
        let bytes = 4 * u64::from(Section::LOG.start) + log_bytes;
        let allowed = limits.max_storage_range;
        if bytes > allowed {
            return Err(Error::Limit {
                what: format!("the size in bytes of a log of {capacity} records"),
                limit: "max_storage_range",
                needed: bytes,
                allowed,
                advice: "give `GpuBuilder::logging` a smaller number",
                at: Caller::default(),
            });
        }
        let new = |bytes, location| Buffer::new(device, bytes, location).map_err(Error::from_sys);
        let (live, copy) = (new(bytes, Location::Device)?, new(log_bytes, Location::Readback)?);
        let log_copy = Mutex::new(LogCopy { copy, due: None, held: Log::default() });
        Ok(Self { live, capacity, sites: Mutex::default(), log_copy })
    }

    /// Empties it, before its first use.
    pub(crate) fn clear(&self, batch: &mut Batch) {
        fill(batch, self.live.span(0, self.live.size()), 0);
    }

    /// Makes the errors of the next dispatch carry `number`.
    #[cold]
    pub(crate) fn announce(&self, batch: &mut Batch, number: u32) {
        batch.commands.push(barrier(Stage::Compute, &[Stage::Transfer]));
        fill(batch, self.live.span(4 * u64::from(CALL_WORD), 4), number);
    }

    /// Binds it for the next dispatch. The barrier orders the dispatch after the last
    /// that did, so that records come in the order of their dispatches.
    #[cold]
    pub(crate) fn bind(&self, batch: &mut Batch) {
        let orders_kernels =
            |it: &Barrier| it.before.contains(Stage::Compute) && it.after.contains(Stage::Compute);
        if !matches!(batch.commands.last(), Some(Command::Barrier(last)) if orders_kernels(last)) {
            batch.commands.push(barrier(Stage::Compute, &[Stage::Compute]));
        }
        batch.tally.may_report = true;
        batch.descriptors.push(self.live.span(0, self.live.size()).into());
    }

    /// The number of a site.
    pub(crate) fn register(&self, site: Site) -> u32 {
        let Sites { list, numbers } = &mut *self.sites.lock();
        *numbers.entry(Arc::new(site)).or_insert_with_key(|site| {
            list.push(site.clone());
            list.len() as u32 - 1
        })
    }

    pub(crate) fn logs(&self) -> bool {
        self.capacity > 0
    }

    /// What has been logged since the last call that succeeded. `queue` lets its argument add to the
    /// batch, and returns the end of that batch, for which `wait` waits.
    pub(crate) fn take_log(
        &self,
        queue: impl FnOnce(&dyn Fn(&mut Batch)) -> Result<SyncPoint>,
        wait: impl Fn(SyncPoint) -> Result<()>,
    ) -> Result<Log> {
        let LogCopy { copy, due, held } = &mut *self.log_copy.lock();
        let mut collect = |due: &mut Option<SyncPoint>| -> Result<()> {
            let Some(point) = *due else { return Ok(()) };
            wait(point)?;
            *due = None;
            // SAFETY: the copy has finished, and only the holder of its lock queues another.
            let words = unsafe { words(copy, 0, Section::LOG.words(self.capacity)) };
            decode::log(
                words,
                &self.sites.lock().list,
                self.capacity as usize - held.records.len(),
                held,
            );
            Ok(())
        };
        collect(due)?;
        *due = Some(queue(&|batch| {
            self.drain(batch, Section::LOG, self.capacity, copy.span(0, copy.size()))
        })?);
        collect(due)?;
        if held.dropped > 0 {
            tracing::warn!("the kernel log was full, and {} records were dropped", held.dropped);
        }
        Ok(std::mem::take(held))
    }

    /// The error in a copy of the first section, if there is one.
    pub(super) fn error(&self, words: &[u32]) -> Option<Error> {
        decode::error(words, &self.sites.lock().list)
    }

    /// Copies a section of this many records to where the host can read it, and empties it.
    pub(super) fn drain(&self, batch: &mut Batch, section: Section, records: u32, to: Span) {
        let section = self.live.span(4 * u64::from(section.start), 4 * section.words(records));
        batch.commands.push(barrier(Stage::Compute, &[Stage::Transfer]));
        batch.transfer(Transfer::Copy { from: Part::Span(section), to: Part::Span(to) }, note());
        batch.commands.push(barrier(Stage::Transfer, &[Stage::Transfer]));
        fill(batch, section.part(0, 4 * u64::from(HEADER_WORDS)), 0);
    }
}

fn barrier(before: Stage, after: &[Stage]) -> Command {
    let mut stages = Stages::default();
    after.iter().for_each(|&stage| stages.insert(stage));
    Command::Barrier(Barrier { before: before.into(), after: stages })
}

/// Tells a profile's reader whose transfers these are.
fn note() -> Note {
    Note { activity: None, label: Some("logging and checks".into()) }
}

fn fill(batch: &mut Batch, to: Span, word: u32) {
    batch.transfer(Transfer::Fill { to, word }, note());
    batch.commands.push(barrier(Stage::Transfer, &[Stage::Compute, Stage::Transfer, Stage::Host]));
}

/// `len` words of a readback buffer, from the word `start` on.
///
/// # Safety
///
/// The device has written them, that is visible to the host, and it leaves them alone for `'_`.
pub(super) unsafe fn words(buffer: &Buffer, start: u64, len: u64) -> &[u32] {
    assert!(4 * (start + len) <= buffer.size());
    let first = buffer.mapped().expect("readback memory is mapped").cast::<u32>();
    // SAFETY: they are inside the buffer, whose memory is aligned. The caller is responsible for the rest.
    unsafe { std::slice::from_raw_parts(first.add(start as usize).as_ptr(), len as usize) }
}
