//! The buffer in which a `Gpu`'s kernels log and report stray accesses.
//!
//! It lives as long as the `Gpu`, so recordings can bind it. The hazard tracker does not know it:
//! each dispatch that binds it starts with a barrier, and each copy of it has barriers of its own.
//! The host never reads the buffer itself, only copies whose submissions have finished.

mod decode;
mod strays;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use volten_sys::{Buffer, Device, Location, Span, Stage, Stages};

pub(super) use self::strays::Strays;
use super::batch::{Batch, Command, Note, Transfer};
use super::hazard::Barrier;
use super::queue::Moment;
use super::resource::Part;
use super::{Context, Settings};
use crate::debug::Log;
use crate::kernel::spirv::journal::{HEADER_WORDS, Section, Site};
use crate::{Error, Limits, Result};

#[derive(Debug)]
pub(super) struct Journal {
    live: Buffer,
    /// How many log records it has room for.
    capacity: u32,
    sites: Mutex<Sites>,
    /// Its lock is held while the log is taken, and is never asked for under the stream's.
    taker: Mutex<Taker>,
}

/// Every site that has been compiled. A record can outlive its kernel, so none is forgotten.
#[derive(Debug, Default)]
struct Sites {
    list: Vec<Arc<Site>>,
    numbers: HashMap<Arc<Site>, u32>,
}

#[derive(Debug)]
struct Taker {
    copy: Buffer,
    /// When a copy that has been queued will be whole, unless it has been read.
    due: Option<Moment>,
    /// What a call that failed had read.
    held: Log,
}

impl Journal {
    /// Makes one if the settings need it, and has `batch` clear it.
    pub(super) fn new(
        device: &Arc<Device>,
        limits: &Limits,
        settings: &Settings,
        batch: &mut Batch,
    ) -> Result<Option<Self>> {
        if !settings.probes().any() {
            return Ok(None);
        }
        let capacity = settings.log_records;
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
            });
        }
        let new = |bytes, location| Buffer::new(device, bytes, location).map_err(Error::from_sys);
        let (live, copy) = (new(bytes, Location::Device)?, new(log_bytes, Location::Readback)?);
        clear(batch, live.span(0, bytes));
        let taker = Mutex::new(Taker { copy, due: None, held: Log::default() });
        Ok(Some(Self { live, capacity, sites: Mutex::default(), taker }))
    }

    /// Binds it for the next dispatch. The barrier orders the dispatch after the last
    /// that did, so that records come in the order of their dispatches.
    #[cold]
    pub(super) fn bind(&self, batch: &mut Batch) {
        batch.commands.push(barrier(Stage::Compute, &[Stage::Compute]));
        batch.descriptors.push(self.live.span(0, self.live.size()).into());
    }

    /// The number of a site.
    pub(super) fn register(&self, site: Site) -> u32 {
        let Sites { list, numbers } = &mut *self.sites.lock();
        *numbers.entry(Arc::new(site)).or_insert_with_key(|site| {
            list.push(site.clone());
            list.len() as u32 - 1
        })
    }

    fn span(&self, section: Section, records: u32) -> Span {
        self.live.span(4 * u64::from(section.start), 4 * section.words(records))
    }
}

impl Context {
    /// Waits for all work so far, and gives what it has logged since the last call that succeeded.
    pub(crate) fn take_log(&self) -> Result<Log> {
        let Some(journal) = self.defaults.journal.as_ref().filter(|it| it.capacity > 0) else {
            return self.lock().map(|_| Log::default());
        };
        let taker = &mut *journal.taker.lock();
        self.collect_log(journal, taker)?;
        let from = journal.span(Section::LOG, journal.capacity);
        taker.due = Some(self.record(|stream| {
            drain(&mut stream.batch, from, taker.copy.span(0, taker.copy.size()));
            Ok(Moment { compute: stream.queue.recording(), ..Moment::default() })
        })?);
        self.collect_log(journal, taker)?;
        let log = std::mem::take(&mut taker.held);
        if log.dropped > 0 {
            tracing::warn!("the kernel log was full, and {} records were dropped", log.dropped);
        }
        Ok(log)
    }

    /// Waits for the copy that is due, if one is, and adds it to what is held.
    fn collect_log(&self, journal: &Journal, taker: &mut Taker) -> Result<()> {
        let Some(moment) = taker.due else { return Ok(()) };
        self.submit_up_to(moment)?;
        self.block_until(moment, self.timeout)?;
        taker.due = None;
        // SAFETY: the copy has finished, and only the holder of `taker` queues another.
        let words = unsafe { words(&taker.copy, 0, Section::LOG.words(journal.capacity)) };
        let room = journal.capacity as usize - taker.held.records.len();
        decode::log(words, &journal.sites.lock().list, room, &mut taker.held);
        Ok(())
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

/// Copies a section to where the host can read it, and empties it.
fn drain(batch: &mut Batch, section: Span, to: Span) {
    batch.commands.push(barrier(Stage::Compute, &[Stage::Transfer]));
    batch.noted_transfer(Transfer::Copy { from: Part::Span(section), to: Part::Span(to) }, note());
    batch.commands.push(barrier(Stage::Transfer, &[Stage::Transfer]));
    clear(batch, section.part(0, 4 * u64::from(HEADER_WORDS)));
}

fn clear(batch: &mut Batch, to: Span) {
    batch.noted_transfer(Transfer::Fill { to, word: 0 }, note());
    batch.commands.push(barrier(Stage::Transfer, &[Stage::Compute, Stage::Transfer, Stage::Host]));
}

/// `len` words of a readback buffer, from the word `start` on.
///
/// # Safety
///
/// The device has written them, that is visible to the host, and it leaves them alone for `'_`.
unsafe fn words(buffer: &Buffer, start: u64, len: u64) -> &[u32] {
    assert!(4 * (start + len) <= buffer.size());
    let first = buffer.mapped().expect("readback memory is mapped").cast::<u32>();
    // SAFETY: they are inside the buffer, whose memory is aligned. The caller answers for the rest.
    unsafe { std::slice::from_raw_parts(first.add(start as usize).as_ptr(), len as usize) }
}
