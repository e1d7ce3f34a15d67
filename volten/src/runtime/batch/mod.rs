//! Vulkan commands as plain data: what operations come to once their handles are known.
//!
//! Adding a command cannot fail, and a batch whose encoding or submission fails is still whole. So
//! running out of memory never loses work that a call has accepted.

mod encode;
mod pipeline;
mod timer;

use std::ops::AddAssign;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use smallvec::SmallVec;
use volten_sys::ash::vk;
use volten_sys::{CommandPool, Descriptor, Device, QueueKind, Reuse, Rows, Signal, Span};

use super::resource::Part;
use crate::ir::hazard::Barrier;
use crate::report::Activity;

pub(crate) use self::pipeline::Pipeline;
pub(crate) use self::timer::Timer;

const BARRIER_WEIGHT: u64 = 4;

/// So many commands of a new recording count as one in flight. A job keeps about as many anyway.
const RECORDED_PER_COMMAND: usize = 8;

/// A command buffer that can be submitted again and again, with all it needs but users' buffers.
#[derive(Debug)]
pub(crate) struct Recording {
    commands: SmallVec<[vk::CommandBuffer; 8]>,
    /// What they do. A profile has it encoded again, with timestamps.
    batch: Batch,
    plan: Arc<str>,
    has_run: AtomicBool,
    _pool: CommandPool,
    _constants: Option<Arc<volten_sys::Buffer>>,
}

impl Recording {
    /// # Safety
    ///
    /// As for [`Batch::encode`], whenever it is replayed.
    pub(super) unsafe fn new(
        device: &Arc<Device>,
        plan: Arc<str>,
        batch: Batch,
        constants: Option<Arc<volten_sys::Buffer>>,
    ) -> volten_sys::Result<Self> {
        let mut pool = CommandPool::new(device, QueueKind::Compute)?;
        // SAFETY: the caller answers for the commands.
        let commands = unsafe { batch.encode(&mut pool, Reuse::Often, None) }?;
        Ok(Self {
            commands,
            batch,
            plan,
            has_run: false.into(),
            _pool: pool,
            _constants: constants,
        })
    }
}

/// How much work some commands are.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub dispatches: u64,
    /// Those for hazards.
    pub barriers: u64,
    /// Commands, and threads whose work is unknown. A small dispatch weighs 1.
    pub weight: u64,
    /// The arithmetic operations that are known, or that take as long as the known memory traffic.
    pub work: u64,
    /// Whether any binds the debug buffer.
    pub may_report: bool,
}

impl AddAssign for Tally {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.dispatches += other.dispatches;
        self.barriers += other.barriers;
        self.weight += other.weight;
        self.work = self.work.saturating_add(other.work);
        self.may_report |= other.may_report;
    }
}

/// What commands refer to by index, and must outlive them.
#[derive(Debug, Default)]
pub(crate) struct Retained {
    pub pipelines: Vec<Arc<Pipeline>>,
    pub recordings: Vec<Arc<Recording>>,
}

impl Retained {
    pub(crate) fn clear(&mut self) {
        self.pipelines.clear();
        self.recordings.clear();
    }
}

/// A pipeline that a batch retains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PipelineIndex(pub u32);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Workgroups {
    Direct([u32; 3]),
    Indirect(Span),
}

#[derive(Debug)]
pub(crate) enum Command {
    Barrier(Barrier),
    /// Takes its descriptors and push constants from the batch's lists, after the last dispatch's.
    Dispatch {
        pipeline: PipelineIndex,
        push_bytes: u32,
        groups: Workgroups,
    },
    /// The batch's next transfer. These are kept apart because they are large.
    Transfer,
    /// The batch's next recording.
    Replay,
    /// A profile counts what follows to the batch's next plan.
    Attribute,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Transfer {
    Copy {
        from: Part,
        to: Part,
    },
    Fill {
        to: Span,
        word: u32,
    },
    Clear {
        to: Rows,
        colour: [u32; 4],
    },
    /// It does nothing, but a profile shows the next dispatch as this.
    ByNextDispatch {
        bytes: u64,
    },
    FullBarrier(Option<(Rows, [vk::ImageLayout; 2])>),
    /// Of a shared buffer, to its other users or from them.
    HandOver {
        span: Span,
        is_release: bool,
    },
}

/// What a profile says of a transfer, where the command does not tell.
#[derive(Clone, Debug, Default)]
pub(crate) struct Note {
    pub activity: Option<Activity>,
    pub label: Option<Arc<str>>,
}

#[derive(Debug, Default)]
pub(crate) struct Batch {
    pub commands: Vec<Command>,
    pub descriptors: Vec<Descriptor>,
    pub push_constants: Vec<u8>,
    /// The application's semaphores.
    pub waits: Vec<Signal>,
    pub signals: Vec<Signal>,
    pub transfers: Vec<(Transfer, Note)>,
    plans: Vec<Option<Arc<str>>>,
    pub retained: Retained,
    pub tally: Tally,
    /// The commands of the recordings that run in it for the first time.
    newly_recorded: usize,
}

impl Batch {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.commands.len()
    }

    /// What it adds to the commands in flight. A recording takes its memory once, however often it runs.
    pub(crate) fn load(&self) -> usize {
        self.len() + self.newly_recorded / RECORDED_PER_COMMAND
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.commands.is_empty() && self.waits.is_empty() && self.signals.is_empty()
    }

    /// Adds the barrier for some hazards, if it is one.
    #[inline]
    pub(crate) fn barrier(&mut self, barrier: Barrier) {
        if barrier.is_needed() {
            self.commands.push(Command::Barrier(barrier));
            self.tally += Tally { barriers: 1, weight: BARRIER_WEIGHT, ..Tally::default() };
        }
    }

    /// Orders all earlier work before all later, and takes an image from one layout to another.
    pub(crate) fn full_barrier(&mut self, image: Option<(Rows, [vk::ImageLayout; 2])>) {
        self.transfer(Transfer::FullBarrier(image), Note::default());
        self.tally.weight += BARRIER_WEIGHT;
    }

    pub(crate) fn transfer(&mut self, transfer: Transfer, note: Note) {
        self.transfers.push((transfer, note));
        self.commands.push(Command::Transfer);
    }

    /// Has a profile count the commands from here on to this plan, or to none.
    pub(crate) fn attribute(&mut self, plan: Option<Arc<str>>) {
        self.plans.push(plan);
        self.commands.push(Command::Attribute);
    }

    pub(crate) fn retain(&mut self, pipeline: Arc<Pipeline>) -> PipelineIndex {
        self.retained.pipelines.push(pipeline);
        PipelineIndex(self.retained.pipelines.len() as u32 - 1)
    }

    pub(crate) fn replay(&mut self, recording: Arc<Recording>) {
        self.tally += recording.batch.tally;
        if !recording.has_run.swap(true, Ordering::Relaxed) {
            self.newly_recorded += recording.batch.len();
        }
        self.retained.recordings.push(recording);
        self.commands.push(Command::Replay);
    }

    /// Empties it, and moves what it retained to `keeper`, which is empty.
    pub(crate) fn clear_into(&mut self, keeper: &mut Retained) {
        std::mem::swap(&mut self.retained, keeper);
        self.commands.clear();
        self.descriptors.clear();
        self.push_constants.clear();
        self.transfers.clear();
        self.plans.clear();
        self.waits.clear();
        self.signals.clear();
        (self.tally, self.newly_recorded) = Default::default();
    }
}
