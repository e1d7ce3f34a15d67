//! A plan on one device.

use std::fmt;
use std::num::NonZero;
use std::sync::Arc;

use lru::LruCache;

use super::ports::{BufferSource, InputSink, Item, read_only_input};
use super::runner::Runner;
use super::{Explanation, Inputs, Outputs, Plan, Planner, Ports};
use crate::error::{Error, Result, here};
use crate::ir::{Backend, Form, Script, passes};
use crate::resource::gpu::Gpu;

/// For how many sets of input shapes a job keeps what it has compiled.
const SCRIPTS: NonZero<usize> = NonZero::new(256).expect("it is not zero");

/// For how many sets of input shapes a job keeps temporaries and recordings.
const RUNNERS: NonZero<usize> = NonZero::new(4).expect("it is not zero");

/// A [`Plan`] on one `Gpu`: what has been compiled and recorded for it, and its temporaries.
///
/// It holds none of the caller's buffers between runs, and may be dropped while runs are pending.
pub struct Job<I, O> {
    plan: Plan<I, O>,
    gpu: Gpu,
    scripts: LruCache<Vec<Form>, Arc<Script>>,
    /// By the address of the script that each holds.
    runners: LruCache<usize, Runner>,
}

impl<I: Ports, O: Outputs> Job<I, O> {
    pub(super) fn new(plan: Plan<I, O>, gpu: Gpu) -> Self {
        Self { plan, gpu, scripts: LruCache::new(SCRIPTS), runners: LruCache::new(RUNNERS) }
    }

    /// Queues one run, and gives new buffers with its outputs. Like [`Gpu::run`], it does not wait:
    /// [`Gpu::wait`] does, and [`Gpu::read`] reads all outputs at once.
    ///
    /// The first run for a set of input shapes calls the plan's builder and compiles the result. The
    /// first for a set of buffers records a command buffer. Any other only submits it again.
    ///
    /// # Errors
    ///
    /// What the builder gives, or [`Error::Plan`] if it panics. Also if an input belongs to another
    /// `Gpu` or is written but was lent for reading, and as for [`Gpu::run`].
    #[track_caller]
    pub fn run<'a>(&mut self, inputs: impl Inputs<'a, I>) -> Result<O::Buffers> {
        here(|| {
            let items = InputSink::flatten(inputs);
            let script = self.script(&items)?;
            let (key, gpu) = (Arc::as_ptr(&script).addr(), &self.gpu);
            let new = || Runner::new(gpu, &self.plan.name, &script);
            // The memory of an old runner is free before a new one needs it.
            if self.runners.len() == RUNNERS.get() && !self.runners.contains(&key) {
                self.runners.pop_lru();
            }
            let has_others = !self.runners.is_empty();
            let runner = match self.runners.try_get_or_insert_mut(key, new) {
                Err(Error::OutOfMemory { .. }) if has_others => {
                    self.runners.clear();
                    self.runners.try_get_or_insert_mut(key, new)
                }
                runner => runner,
            };
            let outputs = runner?.run(gpu, &items)?;
            Ok(O::take(&mut BufferSource::new(outputs)))
        })
    }

    /// What a run on inputs of these shapes does. It builds and compiles the plan if need be, and
    /// runs nothing.
    ///
    /// # Errors
    ///
    /// As for [`Self::run`], but for those of the device.
    #[track_caller]
    pub fn explain<'a>(&mut self, inputs: impl Inputs<'a, I>) -> Result<Explanation> {
        here(|| {
            let script = self.script(&InputSink::flatten(inputs))?;
            Ok(Explanation::new(self.plan.name.clone(), script))
        })
    }

    /// The script for these inputs, which have been checked against it.
    fn script(&mut self, items: &[Item]) -> Result<Arc<Script>> {
        let forms: Vec<_> = items.iter().map(Item::form).collect();
        let (device, probes) = (self.gpu.device(), self.gpu.context().probes());
        let compile = || -> Result<_> {
            let (graph, outputs) = Planner::build(&self.plan, &forms, device)?;
            Ok(Arc::new(passes::compile(graph, outputs, device, probes)))
        };
        let script = self.scripts.try_get_or_insert_ref(&forms, compile)?.clone();

        let buffers = items.iter().filter(|item| !matches!(item, Item::Count(_)));
        for (index, (item, port)) in buffers.zip(&script.ports).enumerate() {
            let name = || format!("input {index}");
            match item {
                Item::Memory(borrowed) if borrowed.owner != self.gpu.id() => {
                    return Err(Error::foreign(&self.plan.name, &name()));
                }
                Item::Memory(borrowed)
                    if !borrowed.is_mutable && !port.footprint.writes.is_empty() =>
                {
                    return Err(read_only_input(&self.plan.name, &name())
                        .about(self.gpu.label(borrowed.view.region.memory)));
                }
                _ => {}
            }
        }
        Ok(script)
    }
}

impl<I, O> fmt::Debug for Job<I, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job")
            .field("plan", &self.plan)
            .field("gpu", &self.gpu)
            .finish_non_exhaustive()
    }
}
