//! Commands as plain data.
//!
//! Adding a command cannot fail, and a batch whose encoding or submission fails is still whole. So
//! running out of memory never loses work that a call has accepted.

use std::sync::Arc;

use smallvec::SmallVec;
use volten_sys::ash::vk;
use volten_sys::{CommandPool, Descriptor, Pipeline, Rows, Signal, Span};

use super::hazard::Barrier;
use super::resource::Part;
use crate::debug::Activity;

/// A command buffer that can be submitted again and again, with all it needs but users' buffers.
#[derive(Debug)]
pub(super) struct Recording {
    pub commands: SmallVec<[vk::CommandBuffer; 8]>,
    /// What they do. A profile has it encoded again, with timestamps.
    pub batch: Batch,
    pub plan: Arc<str>,
    pub _pool: CommandPool,
    pub _constants: Option<volten_sys::Buffer>,
}

/// What commands refer to by index, and must outlive them.
#[derive(Debug, Default)]
pub(super) struct Retained {
    pub pipelines: Vec<Arc<Pipeline>>,
    pub recordings: Vec<Arc<Recording>>,
}

impl Retained {
    pub(super) fn clear(&mut self) {
        self.pipelines.clear();
        self.recordings.clear();
    }
}

/// A pipeline that a batch retains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PipelineIndex(pub u32);

#[derive(Clone, Copy, Debug)]
pub(super) enum Workgroups {
    Direct([u32; 3]),
    Indirect(Span),
}

#[derive(Debug)]
pub(super) enum Command {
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
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Transfer {
    Copy { from: Part, to: Part },
    Fill { to: Span, word: u32 },
    Clear { to: Rows, colour: [f32; 4] },
    FullBarrier(Option<(Rows, [vk::ImageLayout; 2])>),
}

/// What a profile says of a transfer, where the command does not tell.
#[derive(Clone, Debug, Default)]
pub(super) struct Note {
    pub activity: Option<Activity>,
    pub label: Option<Arc<str>>,
}

#[derive(Debug, Default)]
pub(super) struct Batch {
    pub commands: Vec<Command>,
    pub descriptors: Vec<Descriptor>,
    pub push_constants: Vec<u8>,
    /// The application's semaphores.
    pub waits: Vec<Signal>,
    pub signals: Vec<Signal>,
    pub transfers: Vec<(Transfer, Note)>,
    pub retained: Retained,
}

impl Batch {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.commands.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.commands.is_empty() && self.waits.is_empty() && self.signals.is_empty()
    }

    pub(super) fn transfer(&mut self, transfer: Transfer) {
        self.noted_transfer(transfer, Note::default());
    }

    pub(super) fn noted_transfer(&mut self, transfer: Transfer, note: Note) {
        self.transfers.push((transfer, note));
        self.commands.push(Command::Transfer);
    }

    pub(super) fn retain(&mut self, pipeline: Arc<Pipeline>) -> PipelineIndex {
        self.retained.pipelines.push(pipeline);
        PipelineIndex(self.retained.pipelines.len() as u32 - 1)
    }

    pub(super) fn replay(&mut self, recording: Arc<Recording>) {
        self.retained.recordings.push(recording);
        self.commands.push(Command::Replay);
    }

    /// Empties it, and moves what it retained to `keeper`, which is empty.
    pub(super) fn clear_into(&mut self, keeper: &mut Retained) {
        std::mem::swap(&mut self.retained, keeper);
        self.commands.clear();
        self.descriptors.clear();
        self.push_constants.clear();
        self.transfers.clear();
        self.waits.clear();
        self.signals.clear();
    }
}
