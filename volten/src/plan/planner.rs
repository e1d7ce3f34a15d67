//! The recorder that a plan's builder gets.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::Pod;
use parking_lot::Mutex;
use volten_compiler::interface::Probes;

use super::draft::Draft;
use super::ports::{HandleSource, InputSink, Item, OutputSink, Piece};
use super::{Handle, Inputs, Outputs, Plan, Ports};
use crate::bind::Borrowed;
use crate::device::DeviceInfo;
use crate::error::{ArgumentProblem, Error, Result, here};
use crate::ir::{
    Backend, BackendId, FirstWriter, Form, Graph, Kind, Memory, MemoryId, Operation, Region,
    ResourceDesc,
};
use crate::report::Caller;
use crate::resource::buffer::Buffer;
use crate::resource::recorder::Recorder;

/// How deep plans may nest. A plan that applies itself without end stops here.
const MAX_DEPTH: usize = 64;

/// Records the work of a plan's builder. Its methods are those of [`Recorder`], and act on
/// [`Handle`](super::Handle)s as a `Gpu`'s do on buffers.
#[derive(Clone)]
pub struct Planner(Arc<Shared>);

struct Shared {
    id: BackendId,
    name: Arc<str>,
    device: DeviceInfo,
    probes: Probes,
    /// `None` once the builder has returned.
    notes: Mutex<Option<Notes>>,
}

/// What a planner knows while its builder runs.
#[derive(Default)]
pub(super) struct Notes {
    pub draft: Draft,
    /// The memory that was passed read-only, with the name of the plan that has it.
    read_only: HashMap<MemoryId, Arc<str>>,
    captured: Vec<Captured>,
    /// The slot of each of those, by its owner's address.
    slots_of_captured: HashMap<usize, MemoryId>,
    /// The ports so far.
    ports: usize,
    depth: usize,
    stays_apart: bool,
    /// The borrow checker cannot see that a nested plan's input is its caller's handle.
    has_nested: bool,
}

/// A buffer that a builder has captured.
pub(crate) struct Captured {
    pub borrowed: Borrowed,
    /// While it is shared, nothing can write to it.
    _owner: Arc<dyn Send + Sync>,
}

/// What a builder has done.
pub(crate) struct Built {
    /// Its ports are the input buffers, those that were captured, and then the output buffers.
    pub graph: Graph,
    pub outputs: Vec<Form>,
    pub captured: Vec<Captured>,
}

impl Notes {
    fn make_port(&mut self, id: MemoryId, kind: fn(usize) -> Kind) {
        self.draft.graph.slots[id.index()].kind = kind(self.ports);
        self.ports += 1;
    }
}

impl Planner {
    /// Runs the builder of `plan` for inputs of this form.
    pub(crate) fn build<I: Ports, O: Outputs>(
        plan: &Plan<I, O>,
        inputs: &[Form],
        (device, probes): (&DeviceInfo, Probes),
    ) -> Result<Built> {
        // Odd, and so unlike a `Gpu`'s address. A handle that outlives its plan matches no other.
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        let id = BackendId(NEXT.fetch_add(2, Ordering::Relaxed));
        let notes = Mutex::new(Some(Notes::default()));
        let (name, device) = (plan.name.clone(), device.clone());
        let planner = Self(Arc::new(Shared { id, name, device, probes, notes }));

        let adopt = |id, kind| planner.edit(|notes| notes.make_port(id, kind));
        let pieces = inputs.iter().map(|form| {
            form.fill(|desc| {
                let memory = Memory::unwritten(&planner, desc, FirstWriter::Device)?;
                adopt(memory.id, Kind::Input).map(|()| memory)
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
            outputs
                .iter()
                .filter_map(Piece::memory)
                .try_for_each(|memory| adopt(memory.id, Kind::Output))?;
            Ok(outputs.iter().map(Piece::form).collect())
        });
        let notes = planner.0.notes.lock().take().unwrap_or_default();
        Ok(Built { graph: notes.draft.graph, outputs: forms?, captured: notes.captured })
    }

    /// A read-only handle to a buffer that exists already, such as weights, so that runs need not pass it.
    /// It is not copied. The job keeps a clone of the `Arc`, and must be on the buffer's `Gpu`.
    ///
    /// ```
    /// use std::sync::Arc;
    /// use volten::{Gpu, Handle, Plan, algo};
    ///
    /// let gpu = Gpu::new()?;
    /// let weights = Arc::new(gpu.upload(&[2u32, 10])?);
    /// let score = Plan::new(move |p, x: Handle<u32>| algo::dot(p, &x, &p.capture(&weights)?));
    /// assert_eq!(score.job(&gpu).run(&gpu.upload(&[3, 4])?)?.read()?, [46]);
    /// # Ok::<(), volten::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the plan has been built already. A call that writes to the handle fails too.
    #[track_caller]
    pub fn capture<T: Pod>(&self, buffer: &Arc<Buffer<T>>) -> Result<Handle<T>> {
        let borrowed = buffer.as_slice().borrowed(false);
        let id = here(|| {
            self.edit(|notes| {
                let key = Arc::as_ptr(buffer).addr();
                notes.slots_of_captured.get(&key).copied().unwrap_or_else(|| {
                    let id = notes.draft.add(borrowed.desc(), Kind::Temporary);
                    notes.make_port(id, Kind::Input);
                    notes.read_only.insert(id, self.0.name.clone());
                    notes.captured.push(Captured { borrowed, _owner: buffer.clone() });
                    notes.slots_of_captured.insert(key, id);
                    id
                })
            })
        })?;
        Ok(Buffer::from_memory(self.share(id, borrowed.desc()), buffer.shape()))
    }

    /// Makes `plan` part of this one, and returns its outputs.
    ///
    /// `inputs` are given as to [`Job::run`](super::Job::run), with handles for buffers.
    ///
    /// # Errors
    ///
    /// The error that the builder of `plan` returns. Also if it writes to an input that was passed
    /// read-only.
    #[track_caller]
    pub fn apply<'a, I: Ports, O: Outputs>(
        &self,
        plan: &Plan<I, O>,
        inputs: impl Inputs<'a, I, Self>,
    ) -> Result<O> {
        here(|| {
            let (mut pieces, mut read_only, mut copies_back) = (Vec::new(), Vec::new(), Vec::new());
            // The inputs outlive the builder's own handles of them.
            let mut held_inputs = Vec::new();
            for (index, item) in InputSink::flatten(inputs).iter().enumerate() {
                pieces.push(item.form().fill(|desc| match item {
                    Item::Memory(borrowed) if borrowed.owner != self.id() => {
                        Err(Error::foreign(&plan.name, &format!("input {index}")))
                    }
                    Item::Memory(borrowed) => {
                        let region = borrowed.view.region;
                        let is_whole = region.offset == 0 && borrowed.view.is_tail;
                        let memory = if is_whole {
                            self.share(region.memory, desc)
                        } else {
                            Memory::copy_of(self, region)?
                        };
                        held_inputs.push(self.share(memory.id, desc));
                        match borrowed.is_mutable {
                            false => read_only.push(memory.id),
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

            self.edit(|notes| {
                notes.has_nested = true;
                // What was read-only already stays so afterwards.
                read_only.retain(|&id| notes.read_only.insert(id, plan.name.clone()).is_none());
            })?;
            let outputs = self.enter(plan, pieces);
            self.edit(|notes| read_only.iter().for_each(|id| drop(notes.read_only.remove(id))))?;
            let outputs = outputs?;
            copies_back
                .into_iter()
                .try_for_each(|(from, to)| self.perform(Operation::Copy { from, to }))?;
            Ok(O::remake(&mut HandleSource::new(outputs)))
        })
    }

    /// Calls a builder. Each of the outputs that it returns is memory that nothing else names.
    fn enter<I: Ports, O: Outputs>(
        &self,
        plan: &Plan<I, O>,
        inputs: Vec<Piece<Self>>,
    ) -> Result<Vec<Piece<Self>>> {
        let (depth, stays_apart, start) =
            self.edit(|notes| (notes.depth, notes.stays_apart, notes.draft.mark()))?;
        if depth == MAX_DEPTH {
            return Err(self.error(format!(
                "plans nest more than {MAX_DEPTH} deep; does `{}` apply itself?",
                plan.name
            )));
        }
        self.edit(|notes| {
            (notes.depth, notes.stays_apart) = (depth + 1, stays_apart || !plan.fuses)
        })?;
        let outputs = (plan.builder)(self, I::make(&mut HandleSource::new(inputs)));
        self.edit(|notes| (notes.depth, notes.stays_apart) = (depth, stays_apart))?;

        let mut outputs = OutputSink::flatten(outputs?);
        let mut seen = HashSet::new();
        for (index, memory) in outputs.iter_mut().filter_map(Piece::memory_mut).enumerate() {
            if memory.backend.id() != self.id() {
                return Err(Error::foreign(&plan.name, &format!("output {index}")));
            }
            let is_own = self.edit(|notes| notes.draft.is_new(memory.id, start))?;
            if !is_own || !seen.insert(memory.id) {
                *memory = memory.duplicate()?;
            }
        }
        Ok(outputs)
    }

    /// One more owner of a slot.
    pub(super) fn share(&self, id: MemoryId, desc: ResourceDesc) -> Memory<Self> {
        // A handle that has outlived its plan holds nothing.
        let _ = self.edit(|notes| notes.draft.share(id));
        Memory::adopt(self, id, desc)
    }

    pub(super) fn edit<T>(&self, change: impl FnOnce(&mut Notes) -> T) -> Result<T> {
        let changed = self.0.notes.lock().as_mut().map(change);
        changed.ok_or_else(|| {
            self.error(
                "it has been built, and its handles are of no use outside its builder".into(),
            )
        })
    }

    fn push(&self, mut operation: Operation<'static>) -> Result<()> {
        self.edit(|notes| {
            let mut refused = None;
            operation.uses(|region, what| {
                if what.is_some_and(|what| what.writes) {
                    refused = notes.read_only.get_key_value(&region.memory).or(refused);
                }
            });
            if let Some((id, plan)) = refused {
                return Err(if notes.slots_of_captured.values().any(|it| it == id) {
                    let reason = "it is read-only; make it an input of the plan, and pass `&mut buffer`";
                    Error::argument(plan, "a captured buffer", ArgumentProblem::ReadOnly, reason)
                } else {
                    super::ports::read_only_input(plan, "an input")
                });
            }
            if notes.has_nested && operation.overlaps_itself() {
                return Err(self.error(
                    "an operation writes to memory that it also takes through another handle, which has \
                     left the builder of a nested plan; return a handle, and do not keep it"
                        .into(),
                ));
            }
            if let Some(call) = operation.call_mut() {
                call.stays_apart = notes.stays_apart;
            }
            notes.draft.push(operation);
            Ok(())
        })?
    }

    pub(super) fn error(&self, reason: String) -> Error {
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

    fn probes(&self) -> Probes {
        self.0.probes
    }

    fn allocate(&self, desc: ResourceDesc, _: FirstWriter) -> Result<MemoryId> {
        let (bytes, most) = (desc.bytes(), self.0.device.limits.max_buffer_bytes);
        if bytes > most {
            return Err(Error::buffer_too_large(bytes, most));
        }
        self.edit(|notes| notes.draft.allocate(desc))
    }

    fn release(&self, memory: MemoryId) {
        // A handle that has outlived its plan holds nothing.
        let _ = self.edit(|notes| notes.draft.release(memory));
    }

    fn set_label(&self, memory: MemoryId, label: Arc<str>) {
        // A handle that has outlived its plan names nothing.
        let _ = self.edit(|notes| notes.draft.graph.labels.insert(memory, label));
    }

    fn label(&self, memory: MemoryId) -> Option<Arc<str>> {
        self.edit(|notes| notes.draft.graph.labels.get(&memory).cloned()).ok().flatten()
    }

    fn perform(&self, operation: Operation<'_>) -> Result<()> {
        if let Some(to) = operation.destination()
            && self
                .edit(|notes| notes.draft.first_gated_slot())?
                .is_some_and(|it| to.memory.index() < it)
        {
            return self.transfer_by_kernel(operation, to);
        }
        match operation {
            // The data goes to the device once, and not with each run.
            Operation::Write { to, bytes } => {
                let mut padded = bytes.into_owned();
                padded.resize(padded.len().next_multiple_of(4), 0);
                let constant = self.edit(|notes| notes.draft.constant(padded.into(), to))?;
                self.push(Operation::Copy { from: Region::whole(constant, to.bytes), to })
            }
            operation => self.push(operation.into_owned()),
        }
    }

    fn iterate(&self, times: usize, step: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        self.roll(times, step)
    }

    fn iterate_until(
        &self,
        at_most: u32,
        step: &mut dyn FnMut() -> Result<Memory<Self>>,
    ) -> Result<Memory<Self>> {
        self.gate(at_most, step)
    }
}

impl fmt::Debug for Planner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Planner").field(&self.0.name).finish()
    }
}
