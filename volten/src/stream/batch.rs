//! Commands as plain data, and their encoding into Vulkan command buffers.
//!
//! Adding a command cannot fail, and a batch whose encoding or submission fails is still whole. So
//! running out of memory never loses work that a call has accepted.

use std::sync::Arc;

use smallvec::SmallVec;
use volten_sys::ash::vk;
use volten_sys::{CommandPool, Descriptor, Encoder, Pipeline, Result, Reuse, Rows, Signal, Span};

use super::hazard::Barrier;
use super::resource::Part;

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

#[derive(Debug, Default)]
pub(super) struct Batch {
    pub commands: Vec<Command>,
    pub descriptors: Vec<Descriptor>,
    pub push_constants: Vec<u8>,
    /// The application's semaphores.
    pub waits: Vec<Signal>,
    pub signals: Vec<Signal>,
    transfers: Vec<Transfer>,
    retained: Retained,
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
        self.transfers.push(transfer);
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

    /// The command buffers that perform it, in order: one, unless recordings come between.
    ///
    /// # Safety
    ///
    /// Each command meets the conditions of the [`Encoder`] method of its name, and
    /// its buffers stay alive for as long as the command buffers are used.
    pub(super) unsafe fn encode(
        &self,
        pool: &mut CommandPool,
        reuse: Reuse,
    ) -> Result<SmallVec<[vk::CommandBuffer; 8]>> {
        let mut buffers = SmallVec::new();
        let mut recordings = self.retained.recordings.iter();
        let mut rest = Rest {
            descriptors: &self.descriptors,
            push_constants: &self.push_constants,
            transfers: self.transfers.iter(),
        };
        for run in self.commands.split(|command| matches!(command, Command::Replay)) {
            if !run.is_empty() {
                let mut encoder = pool.begin(reuse)?;
                // SAFETY: the caller answers for each command.
                unsafe { rest.encode(run, &self.retained.pipelines, &mut encoder) }?;
                buffers.push(encoder.end()?);
            }
            buffers
                .extend_from_slice(recordings.next().map_or(&[], |recording| &recording.commands));
        }
        Ok(buffers)
    }
}

/// What the commands that have yet to be encoded take from a batch's lists.
struct Rest<'a> {
    descriptors: &'a [Descriptor],
    push_constants: &'a [u8],
    transfers: std::slice::Iter<'a, Transfer>,
}

impl Rest<'_> {
    /// # Safety
    ///
    /// As for [`Batch::encode`].
    unsafe fn encode(
        &mut self,
        commands: &[Command],
        pipelines: &[Arc<Pipeline>],
        encoder: &mut Encoder<'_>,
    ) -> Result<()> {
        // What the last dispatch set, which the next need not set again.
        let (mut current, mut bound, mut pushed) = (None, &[][..], &[][..]);
        for command in commands {
            // SAFETY: the caller answers for each command.
            unsafe {
                match *command {
                    Command::Barrier(Barrier { before, after }) => encoder.barrier(before, after),
                    Command::Transfer => {
                        self.transfers.next().into_iter().for_each(|it| it.encode(encoder))
                    }
                    Command::Replay => {}
                    Command::Dispatch { pipeline: index, push_bytes, groups } => {
                        let pipeline = &*pipelines[index.0 as usize];
                        let (descriptors, push);
                        (descriptors, self.descriptors) =
                            self.descriptors.split_at(pipeline.bindings().len());
                        (push, self.push_constants) =
                            self.push_constants.split_at(push_bytes as usize);
                        if current.replace(index) != Some(index) {
                            encoder.set_pipeline(pipeline);
                            (bound, pushed) = (&[], &[]);
                        }
                        encoder.set_bindings(pipeline, descriptors, bound)?;
                        encoder.set_push_constants(pipeline, push, pushed);
                        (bound, pushed) = (descriptors, push);
                        match groups {
                            Workgroups::Direct(groups) => encoder.dispatch(groups),
                            Workgroups::Indirect(groups) => encoder.dispatch_indirect(groups),
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

impl Transfer {
    /// # Safety
    ///
    /// As for [`Batch::encode`].
    unsafe fn encode(self, encoder: &mut Encoder<'_>) {
        // SAFETY: the caller answers for the command.
        unsafe {
            match self {
                Self::Copy { from, to } => match (from, to) {
                    (Part::Span(from), Part::Span(to)) => encoder.copy(from, to),
                    (Part::Span(from), Part::Rows(to)) => encoder.copy_to_image(from, to),
                    (Part::Rows(from), Part::Span(to)) => encoder.copy_from_image(from, to),
                    (Part::Rows(from), Part::Rows(to)) => encoder.copy_image(from, to),
                },
                Self::Fill { to, word } => encoder.fill(to, word),
                Self::Clear { to, colour } => encoder.clear(to, colour),
                Self::FullBarrier(image) => encoder.full_barrier(image),
            }
        }
    }
}
