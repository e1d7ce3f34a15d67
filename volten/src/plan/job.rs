//! A plan on one device.

use std::collections::HashSet;
use std::fmt;
use std::num::NonZero;
use std::sync::Arc;

use lru::LruCache;

use super::planner::{Built, Captured};
use super::ports::{BufferSource, InputSink, Item, read_only_input};
use super::runner::Runner;
use super::tables::{Tables, address};
use super::{Explanation, Inputs, Outputs, Plan, Planner, Ports};
use crate::error::{Error, Result, here};
use crate::ir::passes::{Target, compile};
use crate::ir::{Backend, Form, Script};
use crate::resource::gpu::Gpu;

/// For how many sets of input shapes a job keeps temporaries and recordings.
const RUNNERS: NonZero<usize> = NonZero::new(4).expect("it is not zero");

/// For how many sets of input shapes it keeps compiled scripts, and how much host memory those that have no
/// runner may take.
const SCRIPTS: NonZero<usize> = NonZero::new(256).expect("it is not zero");
const SCRIPT_BYTES: usize = 64 << 20;

/// A [`Plan`] on one `Gpu`: what has been compiled and recorded for it, and its temporaries.
///
/// It holds none of the caller's inputs between runs, and may be dropped while runs are pending.
pub struct Job<I, O> {
    plan: Plan<I, O>,
    gpu: Gpu,
    compiled: LruCache<Vec<Form>, Compiled>,
    /// By the address of the script that each holds.
    runners: LruCache<usize, Runner>,
    tables: Tables,
}

/// The plan for one set of input shapes.
struct Compiled {
    script: Arc<Script>,
    /// They are the script's last inputs.
    captured: Vec<Captured>,
    host_bytes: usize,
}

impl<I: Ports, O: Outputs> Job<I, O> {
    pub(super) fn new(plan: Plan<I, O>, gpu: Gpu) -> Self {
        let (compiled, runners) = (LruCache::new(SCRIPTS), LruCache::new(RUNNERS));
        Self { plan, gpu, compiled, runners, tables: Tables::default() }
    }

    /// Queues one run, and returns new buffers with its outputs. Like [`Gpu::run`], it does not wait:
    /// [`Gpu::wait`] does, and [`Gpu::read`] reads all outputs at once.
    ///
    /// The first run for a set of input shapes calls the plan's builder and compiles the result. The first
    /// for a set of buffers records a command buffer. Any other run only submits that again. If the plan has
    /// a [`loop_until`](crate::Recorder::loop_until), this returns only when that loop is nearly over.
    ///
    /// # Errors
    ///
    /// The error that the builder returns, or [`Error::Plan`] if it panics. Also if an input belongs to
    /// another `Gpu`, or is written but was passed read-only, if the device cannot run a kernel, and if
    /// memory runs out or the device is lost.
    #[track_caller]
    pub fn run<'a>(&mut self, inputs: impl Inputs<'a, I>) -> Result<O::Buffers> {
        here(|| {
            let (script, items) = self.script(InputSink::flatten(inputs))?;
            let key = Arc::as_ptr(&script).addr();
            let new = || Runner::new(&self.gpu, &self.plan.name, &script);
            if !self.runners.contains(&key) {
                self.runners.put(key, new());
                self.tables.keep(self.runners.iter().map(|(_, runner)| &*runner.script));
            }
            let runner = self.runners.get_or_insert_mut(key, new);
            let outputs = runner.run(&self.gpu, &items, &mut self.tables)?;
            Ok(O::take(&mut BufferSource::of(&script.outputs, outputs)?))
        })
    }

    /// Builds and compiles the plan for inputs of these shapes, and has the driver compile its kernels on
    /// several threads. It runs nothing. The first run then only takes memory and records.
    ///
    /// ```
    /// use volten::{Gpu, Handle, Plan, algo};
    ///
    /// let gpu = Gpu::new()?;
    /// let mut job = Plan::new(|p, x: Handle<u32>| algo::max(p, &algo::inclusive_scan(p, &x)?)).job(&gpu);
    /// let x = gpu.upload(&[1, 2, 3])?;
    /// job.prepare(&x)?;
    /// let pipelines = gpu.stats().pipelines;
    /// assert_eq!(job.run(&x)?.read()?, [6]);
    /// assert_eq!(gpu.stats().pipelines, pipelines);
    /// # Ok::<(), volten::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The error that the builder returns, or [`Error::Plan`] if it panics. Also if an input belongs to
    /// another `Gpu` or is written but was passed read-only, and if the device cannot run a kernel.
    #[track_caller]
    pub fn prepare<'a>(&mut self, inputs: impl Inputs<'a, I>) -> Result<()> {
        here(|| {
            let (script, _) = self.script(InputSink::flatten(inputs))?;
            let threads = std::thread::available_parallelism().map_or(1, NonZero::get);
            self.gpu.context().prepare(script.recorded_operations(), threads)
        })
    }

    /// Describes what a run on inputs of these shapes does. It builds and compiles the plan if need
    /// be, and runs nothing.
    ///
    /// # Errors
    ///
    /// The error that the builder returns, or [`Error::Plan`] if it panics. Also if an input belongs
    /// to another `Gpu`, or is written but was passed read-only.
    #[track_caller]
    pub fn explain<'a>(&mut self, inputs: impl Inputs<'a, I>) -> Result<Explanation> {
        here(|| {
            let (script, _) = self.script(InputSink::flatten(inputs))?;
            Ok(Explanation::new(self.plan.name.clone(), script))
        })
    }

    /// The script for these inputs, and the argument for each of the script's inputs, checked against it.
    fn script(&mut self, mut items: Vec<Item>) -> Result<(Arc<Script>, Vec<Item>)> {
        let forms: Vec<_> = items.iter().map(Item::form).collect();
        let mut is_new = false;
        let Compiled { script, captured, .. } =
            self.compiled.try_get_or_insert_ref(&forms, || {
                let (device, context) = (self.gpu.device(), self.gpu.context());
                let Built { mut graph, outputs, captured } =
                    Planner::build(&self.plan, &forms, (device, context.probes()))?;
                is_new = true;
                self.tables.share_with(&mut graph);
                let script = compile(
                    graph,
                    outputs,
                    Target { device, probes: context.probes(), budget: context.budget() },
                );
                Ok::<_, Error>(Compiled {
                    host_bytes: script.host_bytes(),
                    script: Arc::new(script),
                    captured,
                })
            })?;
        items.retain(|item| !matches!(item, Item::Count(_)));
        let given = items.len();
        items.extend(captured.iter().map(|it| Item::Memory(it.borrowed)));
        let script = script.clone();
        if is_new {
            self.forget_old_scripts();
        }

        for (index, (item, port)) in items.iter().zip(&script.memory).enumerate() {
            let name = || {
                if index < given { format!("input {index}") } else { "a captured buffer".into() }
            };
            match item {
                Item::Memory(borrowed) if borrowed.owner != self.gpu.id() => {
                    return Err(Error::foreign(&self.plan.name, &name()));
                }
                Item::Memory(borrowed) if !borrowed.is_mutable && port.is_written() => {
                    return Err(read_only_input(&self.plan.name, &name())
                        .about(self.gpu.label(borrowed.view.region.memory)));
                }
                _ => {}
            }
        }
        Ok((script, items))
    }

    fn forget_old_scripts(&mut self) {
        let (mut seen, mut bytes) = (HashSet::new(), 0);
        let fits = |&(age, (_, compiled)): &(usize, (_, &Compiled))| {
            let new = compiled.script.constants().filter(|it| seen.insert(address(it)));
            let own = compiled.host_bytes + new.map(|it| it.len()).sum::<usize>();
            bytes += if age < RUNNERS.get() { 0 } else { own };
            bytes <= SCRIPT_BYTES
        };
        for _ in self.compiled.iter().enumerate().take_while(fits).count()..self.compiled.len() {
            self.compiled.pop_lru();
        }
        self.tables.keep(self.runners.iter().map(|(_, runner)| &*runner.script));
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
