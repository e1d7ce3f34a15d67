//! The recorder that a plan's builder gets.

use std::borrow::Cow;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;

use super::ports::{HandleSource, InputSink, Item, OutputSink, Piece};
use super::{Inputs, Outputs, Plan, Ports};
use crate::device::DeviceInfo;
use crate::error::{Error, Result, here};
use crate::ir::{
    Backend, BackendId, FirstWriter, Form, Graph, Kind, Memory, MemoryId, Operation, Region,
    ResourceDesc,
};
use crate::report::Caller;
use crate::resource::recorder::Recorder;

/// How deep plans may nest. A plan that applies itself without end stops here.
const MAX_DEPTH: usize = 64;

/// Notes down the work of a plan's builder. Its methods are those of [`Recorder`], and act on
/// [`Handle`](super::Handle)s as a `Gpu`'s do on buffers.
#[derive(Clone)]
pub struct Planner(Arc<Shared>);

struct Shared {
    id: BackendId,
    name: Arc<str>,
    device: DeviceInfo,
    /// `None` once the builder has returned.
    draft: Mutex<Option<Draft>>,
}

#[derive(Default)]
struct Draft {
    graph: Graph,
    /// The memory that nested plans have been lent for reading, with their names.
    read_only: Vec<(MemoryId, Arc<str>)>,
    depth: usize,
    /// The borrow checker cannot see that a nested plan's input is its caller's handle.
    has_nested: bool,
}

impl Planner {
    /// Runs the builder of `plan` for inputs of this form. Gives the graph, whose outside slots are
    /// the input buffers and then the output buffers, and the form of the outputs.
    pub(crate) fn build<I: Ports, O: Outputs>(
        plan: &Plan<I, O>,
        inputs: &[Form],
        device: &DeviceInfo,
    ) -> Result<(Graph, Vec<Form>)> {
        // Odd, and so unlike a `Gpu`'s address. A handle that outlives its plan matches no other.
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        let id = BackendId(NEXT.fetch_add(2, Ordering::Relaxed));
        let draft = Mutex::new(Some(Draft::default()));
        let planner =
            Self(Arc::new(Shared { id, name: plan.name.clone(), device: device.clone(), draft }));

        let mut outside = 0..;
        let mut adopt = |id: MemoryId| {
            let kind = Kind::Outside(outside.next().unwrap_or_default());
            planner.edit(|draft| draft.graph.slots[id.index()].kind = kind)
        };
        let pieces = inputs.iter().map(|form| {
            form.fill(|desc| {
                let memory = Memory::unwritten(&planner, desc, FirstWriter::Device)?;
                adopt(memory.id).map(|()| memory)
            })
        });
        let pieces = pieces.collect::<Result<_>>()?;
        let built = catch_unwind(AssertUnwindSafe(|| planner.enter(plan, pieces)));
        let outputs = built.unwrap_or_else(|panic| {
            let text = panic
                .downcast_ref::<String>()
                .map(|text| &**text)
                .or(panic.downcast_ref().copied());
            Err(planner
                .error(format!("its builder panicked: {}", text.unwrap_or("with no message"))))
        });
        let forms = outputs.and_then(|outputs| {
            outputs.iter().filter_map(Piece::memory).try_for_each(|memory| adopt(memory.id))?;
            Ok(outputs.iter().map(Piece::form).collect())
        });
        let draft = planner.0.draft.lock().take().unwrap_or_default();
        Ok((draft.graph, forms?))
    }

    /// Makes `plan` part of this one, and gives its outputs.
    ///
    /// `inputs` are given as to [`Job::run`](super::Job::run), with handles for buffers.
    ///
    /// # Errors
    ///
    /// What its builder gives, or if it writes to an input that was lent for reading.
    #[track_caller]
    pub fn apply<'a, I: Ports, O: Outputs>(
        &self,
        plan: &Plan<I, O>,
        inputs: impl Inputs<'a, I, Self>,
    ) -> Result<O> {
        here(|| {
            let (mut pieces, mut read_only, mut copies_back) = (Vec::new(), Vec::new(), Vec::new());
            for (index, item) in InputSink::flatten(inputs).iter().enumerate() {
                pieces.push(item.form().fill(|desc| match item {
                    Item::Memory(borrowed) if borrowed.owner != self.id() => {
                        Err(Error::foreign(&plan.name, &format!("input {index}")))
                    }
                    Item::Memory(borrowed) => {
                        let region = borrowed.view.region;
                        let is_whole = region.offset == 0 && borrowed.view.is_tail;
                        let memory = if is_whole {
                            // A second owner of a slot does no harm, since releasing one does nothing.
                            Memory::adopt(self, region.memory, desc)
                        } else {
                            Memory::copy_of(self, region)?
                        };
                        match borrowed.is_mutable {
                            false => read_only.push((memory.id, plan.name.clone())),
                            true if !is_whole && region.bytes > 0 => {
                                copies_back.push((memory.region(), region))
                            }
                            true => {}
                        }
                        Ok(memory)
                    }
                    Item::Value(value) => {
                        let memory = Memory::new(self, desc.bytes(), FirstWriter::Host)?;
                        self.perform(Operation::Write {
                            to: memory.region(),
                            bytes: Cow::Borrowed(value),
                        })
                        .map(|()| memory)
                    }
                    Item::Count(_) => unreachable!("a count has no memory"),
                })?);
            }

            let before = self.edit(|draft| {
                let before = draft.read_only.len();
                draft.has_nested = true;
                draft.read_only.append(&mut read_only);
                before
            })?;
            let outputs = self.enter(plan, pieces);
            self.edit(|draft| draft.read_only.truncate(before))?;
            let outputs = outputs?;
            copies_back
                .into_iter()
                .try_for_each(|(from, to)| self.perform(Operation::Copy { from, to }))?;
            Ok(O::remake(&mut HandleSource::new(outputs)))
        })
    }

    /// Calls a builder. Each of the outputs that it gives is memory that nothing else names.
    fn enter<I: Ports, O: Outputs>(
        &self,
        plan: &Plan<I, O>,
        inputs: Vec<Piece<Self>>,
    ) -> Result<Vec<Piece<Self>>> {
        let (depth, first_own) = self.edit(|draft| (draft.depth, draft.graph.slots.len()))?;
        if depth == MAX_DEPTH {
            return Err(self.error(format!(
                "plans nest more than {MAX_DEPTH} deep; does `{}` apply itself?",
                plan.name
            )));
        }
        self.edit(|draft| draft.depth = depth + 1)?;
        let outputs = (plan.builder)(self, I::make(&mut HandleSource::new(inputs)));
        self.edit(|draft| draft.depth = depth)?;

        let mut outputs = OutputSink::flatten(outputs?);
        let mut seen = std::collections::HashSet::new();
        for (index, memory) in outputs.iter_mut().filter_map(Piece::memory_mut).enumerate() {
            if memory.backend.id() != self.id() {
                return Err(Error::foreign(&plan.name, &format!("output {index}")));
            }
            if memory.id.index() < first_own || !seen.insert(memory.id) {
                *memory = memory.duplicate()?;
            }
        }
        Ok(outputs)
    }

    fn edit<T>(&self, change: impl FnOnce(&mut Draft) -> T) -> Result<T> {
        let changed = self.0.draft.lock().as_mut().map(change);
        changed.ok_or_else(|| {
            self.error(
                "it has been built, and its handles are of no use outside its builder".into(),
            )
        })
    }

    fn push(&self, operation: Operation<'static>) -> Result<()> {
        self.edit(|draft| {
            let mut refused = None;
            operation.uses(|region, what| {
                let found = draft.read_only.iter().find(|(id, _)| *id == region.memory);
                refused = found.filter(|_| what.is_some_and(|what| what.writes)).or(refused);
            });
            if let Some((_, plan)) = refused {
                return Err(super::ports::read_only_input(plan, "an input"));
            }
            if draft.has_nested && operation.overlaps_itself() {
                return Err(self.error(
                    "an operation writes to memory that it also takes through another handle, which has \
                     left the builder of a nested plan; return a handle, and do not keep it"
                        .into(),
                ));
            }
            draft.graph.operations.push(operation);
            Ok(())
        })?
    }

    fn error(&self, reason: String) -> Error {
        Error::Plan { plan: self.0.name.to_string(), reason, at: Caller::default() }
    }
}

impl Recorder for Planner {}

impl Backend for Planner {
    fn id(&self) -> BackendId {
        self.0.id
    }

    fn info(&self) -> &DeviceInfo {
        &self.0.device
    }

    fn allocate(&self, desc: ResourceDesc, _: FirstWriter) -> Result<MemoryId> {
        let (bytes, most) = (desc.bytes(), self.0.device.limits.max_buffer_bytes);
        if bytes > most {
            return Err(Error::buffer_too_large(bytes, most));
        }
        self.edit(|draft| draft.graph.add(desc, Kind::Temporary))
    }

    fn release(&self, _: MemoryId) {}

    fn set_label(&self, memory: MemoryId, label: Arc<str>) {
        // A handle that has outlived its plan names nothing.
        let _ = self.edit(|draft| draft.graph.labels.insert(memory, label));
    }

    fn label(&self, memory: MemoryId) -> Option<Arc<str>> {
        self.edit(|draft| draft.graph.labels.get(&memory).cloned()).ok().flatten()
    }

    fn perform(&self, operation: Operation<'_>) -> Result<()> {
        match operation {
            // The data goes to the device once, and not with each run.
            Operation::Write { to, bytes } => {
                let mut padded = bytes.into_owned();
                padded.resize(padded.len().next_multiple_of(4), 0);
                let desc = ResourceDesc::Bytes(to.bytes);
                let constant = self.edit(|draft| draft.graph.add(desc, Kind::Constant(padded)))?;
                self.push(Operation::Copy { from: Region::whole(constant, to.bytes), to })
            }
            operation => self.push(operation.into_owned()),
        }
    }
}

impl fmt::Debug for Planner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Planner").field(&self.0.name).finish()
    }
}
