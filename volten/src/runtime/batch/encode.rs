//! Turning a batch into Vulkan command buffers.

use std::sync::Arc;

use smallvec::SmallVec;
use volten_sys::ash::vk;
use volten_sys::{CommandPool, Descriptor, Encoder, Result, Reuse};

use super::timer::Timer;
use super::{Batch, Command, Note, Transfer, Workgroups};
use crate::ir::hazard::Barrier;
use crate::report::Event;
use crate::runtime::resource::Part;

impl Batch {
    /// The command buffers that perform it, in order: one, unless recordings come between.
    ///
    /// # Safety
    ///
    /// Each command meets the conditions of the [`Encoder`] method of its name, and its buffers stay
    /// alive for as long as the command buffers are used. A timer is new, and was made for this batch
    /// and this queue.
    pub(crate) unsafe fn encode(
        &self,
        pool: &mut CommandPool,
        reuse: Reuse,
        mut timer: Option<&mut Timer>,
    ) -> Result<SmallVec<[vk::CommandBuffer; 8]>> {
        let mut buffers = SmallVec::new();
        let (mut rest, mut recordings) = (Rest::of(self, None), self.retained.recordings.iter());
        for run in self.commands.split(|command| matches!(command, Command::Replay)) {
            // SAFETY: the caller answers for each command.
            buffers.extend(unsafe { rest.encode(run, pool, reuse, timer.as_deref_mut()) }?);
            match (recordings.next(), timer.as_deref_mut()) {
                (Some(recording), None) => buffers.extend_from_slice(&recording.commands),
                (Some(recording), timer) => {
                    let (batch, plan) = (&recording.batch, Some(&recording.plan));
                    // SAFETY: these are the commands that the replay stands for.
                    buffers.extend(unsafe {
                        Rest::of(batch, plan).encode(&batch.commands, pool, reuse, timer)
                    }?);
                }
                (None, _) => {}
            }
        }
        Ok(buffers)
    }
}

/// What the commands that have yet to be encoded take from a batch's lists.
struct Rest<'a> {
    batch: &'a Batch,
    plan: Option<&'a Arc<str>>,
    descriptors: &'a [Descriptor],
    push_constants: &'a [u8],
    transfers: std::slice::Iter<'a, (Transfer, Note)>,
    plans: std::slice::Iter<'a, Option<Arc<str>>>,
    /// What a profile shows the next dispatch as.
    shown_as: Option<Event>,
}

impl<'a> Rest<'a> {
    fn of(batch: &'a Batch, plan: Option<&'a Arc<str>>) -> Self {
        let Batch { descriptors, push_constants, transfers, plans, .. } = batch;
        Self {
            batch,
            plan,
            descriptors,
            push_constants,
            transfers: transfers.iter(),
            plans: plans.iter(),
            shown_as: None,
        }
    }

    /// # Safety
    ///
    /// As for [`Batch::encode`].
    unsafe fn encode(
        &mut self,
        commands: &[Command],
        pool: &mut CommandPool,
        reuse: Reuse,
        mut timer: Option<&mut Timer>,
    ) -> Result<Option<vk::CommandBuffer>> {
        if commands.is_empty() {
            return Ok(None);
        }
        let mut encoder = pool.begin(reuse)?;
        // What the last dispatch set, which the next need not set again.
        let (mut current, mut bound) = (None, &[][..]);
        for command in commands {
            // SAFETY: the caller answers for each command, and for the timer.
            unsafe {
                match *command {
                    Command::Barrier(Barrier { before, after }) => encoder.barrier(before, after),
                    Command::Transfer => {
                        let Some((transfer, note)) = self.transfers.next() else { continue };
                        if let Transfer::ByNextDispatch { .. } = transfer {
                            self.shown_as = transfer.event(note);
                            continue;
                        }
                        let encode = |encoder: &mut Encoder<'_>| transfer.encode(encoder);
                        match timer.as_deref_mut().zip(transfer.event(note)) {
                            Some((timer, event)) => {
                                timer.time(&mut encoder, event, self.plan, encode)
                            }
                            None => encode(&mut encoder),
                        }
                    }
                    Command::Replay => {}
                    Command::Attribute => self.plan = self.plans.next().and_then(Option::as_ref),
                    Command::Dispatch { pipeline: index, push_bytes, groups } => {
                        let pipeline = &*self.batch.retained.pipelines[index.0 as usize];
                        let (descriptors, push);
                        (descriptors, self.descriptors) =
                            self.descriptors.split_at(pipeline.descriptors);
                        (push, self.push_constants) =
                            self.push_constants.split_at(push_bytes as usize);
                        if current.replace(index) != Some(index) {
                            encoder.set_pipeline(pipeline);
                            bound = &[];
                        }
                        if std::mem::replace(&mut bound, descriptors) != descriptors {
                            pipeline.bind(&mut encoder, descriptors)?;
                        }
                        if !push.is_empty() {
                            encoder.set_push_constants(pipeline, push);
                        }
                        let encode = |encoder: &mut Encoder<'_>| match groups {
                            Workgroups::Direct(groups) => encoder.dispatch(groups),
                            Workgroups::Indirect(groups) => encoder.dispatch_indirect(groups),
                        };
                        match &mut timer {
                            Some(timer) => timer.time(
                                &mut encoder,
                                self.shown_as
                                    .take()
                                    .unwrap_or_else(|| super::timer::dispatch(pipeline)),
                                self.plan,
                                encode,
                            ),
                            None => encode(&mut encoder),
                        }
                    }
                }
            }
        }
        encoder.end().map(Some)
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
                Self::Clear { to, colour } => encoder.clear_to_bits(to, colour),
                Self::ByNextDispatch { .. } => {}
                Self::FullBarrier(image) => encoder.full_barrier(image),
                Self::HandOver { span, is_release: true } => encoder.release(span),
                Self::HandOver { span, is_release: false } => encoder.acquire(span),
            }
        }
    }
}
