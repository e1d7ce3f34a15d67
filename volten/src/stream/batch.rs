//! Commands as plain data, and their encoding into Vulkan command buffers.
//!
//! Adding a command cannot fail, and a batch whose encoding or submission fails is still whole. So
//! running out of memory never loses work that a call has accepted.

use std::sync::Arc;

use smallvec::SmallVec;
use volten_sys::ash::vk;
use volten_sys::{CommandPool, Pipeline, Result, Reuse, Span};

use super::hazard::Barrier;

/// A command buffer that can be submitted again and again, with all it needs but users' buffers.
#[derive(Debug)]
pub(super) struct Recording {
    pub commands: SmallVec<[vk::CommandBuffer; 8]>,
    pub _pool: CommandPool,
    pub _retained: Retained,
    pub _constants: Option<volten_sys::Buffer>,
}

/// What commands refer to by index, and must outlive them.
#[derive(Debug, Default)]
pub(super) struct Retained {
    pipelines: Vec<Arc<Pipeline>>,
    recordings: Vec<Arc<Recording>>,
}

impl Retained {
    pub(super) fn clear(&mut self) {
        self.pipelines.clear();
        self.recordings.clear();
    }
}

/// A pipeline that a batch retains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PipelineIndex(u32);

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
    Copy {
        from: Span,
        to: Span,
    },
    Fill {
        to: Span,
        word: u32,
    },
    /// The batch's next recording.
    Replay,
}

#[derive(Debug, Default)]
pub(super) struct Batch {
    pub commands: Vec<Command>,
    pub descriptors: Vec<Span>,
    pub push_constants: Vec<u8>,
    retained: Retained,
}

impl Batch {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.commands.len()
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
    }

    /// The command buffers that perform it, in order: one, unless recordings come between.
    ///
    /// # Safety
    ///
    /// Each command meets the conditions of the [`volten_sys::Encoder`] method of its name, and
    /// its buffers stay alive for as long as the command buffers are used.
    pub(super) unsafe fn encode(
        &self,
        pool: &mut CommandPool,
        reuse: Reuse,
    ) -> Result<SmallVec<[vk::CommandBuffer; 8]>> {
        let mut buffers = SmallVec::new();
        let mut recordings = self.retained.recordings.iter();
        let (mut descriptors, mut push_constants) =
            (&self.descriptors[..], &self.push_constants[..]);
        for run in self.commands.split(|command| matches!(command, Command::Replay)) {
            if !run.is_empty() {
                let mut encoder = pool.begin(reuse)?;
                // What the last dispatch set, which the next need not set again.
                let mut last = None;
                for command in run {
                    // SAFETY: the caller answers for each command.
                    unsafe {
                        match *command {
                            Command::Barrier(Barrier { before, after }) => {
                                encoder.barrier(before, after)
                            }
                            Command::Copy { from, to } => encoder.copy(from, to),
                            Command::Fill { to, word } => encoder.fill(to, word),
                            Command::Replay => {}
                            Command::Dispatch { pipeline: index, push_bytes, groups } => {
                                let pipeline = &*self.retained.pipelines[index.0 as usize];
                                let (spans, push);
                                (spans, descriptors) =
                                    descriptors.split_at(pipeline.bindings().len());
                                (push, push_constants) =
                                    push_constants.split_at(push_bytes as usize);
                                let same = last
                                    .replace((index, spans, push))
                                    .filter(|last| last.0 == index);
                                if same.is_none() {
                                    encoder.set_pipeline(pipeline);
                                }
                                if same.is_none_or(|last| last.1 != spans) {
                                    encoder.set_bindings(pipeline, spans)?;
                                }
                                if same.is_none_or(|last| last.2 != push) {
                                    encoder.set_push_constants(pipeline, push);
                                }
                                match groups {
                                    Workgroups::Direct(groups) => encoder.dispatch(groups),
                                    Workgroups::Indirect(groups) => {
                                        encoder.dispatch_indirect(groups)
                                    }
                                }
                            }
                        }
                    }
                }
                buffers.push(encoder.end()?);
            }
            buffers
                .extend_from_slice(recordings.next().map_or(&[], |recording| &recording.commands));
        }
        Ok(buffers)
    }
}
