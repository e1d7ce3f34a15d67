//! A plan on one device.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use super::passes::{self, Script};
use super::ports::{Form, Item, Lender, Taker, lent_for_reading};
use super::runner::Runner;
use super::{Explanation, Inputs, Outputs, Plan, Planner, Ports};
use crate::backend::Backend;
use crate::{Error, Gpu, Result};

/// For how many sets of input shapes a job keeps what it has compiled.
const SCRIPTS: usize = 256;

/// For how many sets of input shapes a job keeps temporaries and recordings.
const RUNNERS: usize = 4;

/// A [`Plan`] on one `Gpu`: what has been compiled and recorded for it, and its temporaries.
///
/// It holds none of the caller's buffers between runs, and may be dropped while runs are pending.
pub struct Job<I, O> {
    plan: Plan<I, O>,
    gpu: Gpu,
    /// Each with the value of `uses` at its last use.
    scripts: HashMap<Vec<Form>, (Arc<Script>, u64)>,
    uses: u64,
    /// The most recently used first.
    runners: Vec<Runner>,
}

impl<I: Ports, O: Outputs> Job<I, O> {
    pub(super) fn new(plan: Plan<I, O>, gpu: Gpu) -> Self {
        Self { plan, gpu, scripts: HashMap::new(), uses: 0, runners: Vec::new() }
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
    pub fn run<'a>(&mut self, inputs: impl Inputs<'a, I>) -> Result<O::Buffers> {
        let items = Lender::flatten(inputs);
        let script = self.script(&items)?;
        match self.runners.iter().position(|runner| runner.runs(&script)) {
            Some(index) => self.runners[..=index].rotate_right(1),
            None => {
                self.runners.truncate(RUNNERS - 1);
                let runner = match Runner::new(&self.gpu, &self.plan.name, &script) {
                    Err(Error::OutOfMemory { .. }) if !self.runners.is_empty() => {
                        self.runners.clear();
                        Runner::new(&self.gpu, &self.plan.name, &script)
                    }
                    runner => runner,
                };
                self.runners.insert(0, runner?);
            }
        }
        let outputs = self.runners[0].run(&self.gpu, &items)?;
        Ok(O::take(&mut Taker::new(outputs)))
    }

    /// What a run on inputs of these shapes does. It builds and compiles the plan if need be, and
    /// runs nothing.
    ///
    /// # Errors
    ///
    /// As for [`Self::run`], but for those of the device.
    pub fn explain<'a>(&mut self, inputs: impl Inputs<'a, I>) -> Result<Explanation> {
        let script = self.script(&Lender::flatten(inputs))?;
        Ok(Explanation::new(self.plan.name.clone(), script))
    }

    /// The script for these inputs, which have been checked against it.
    fn script(&mut self, items: &[Item]) -> Result<Arc<Script>> {
        let forms: Vec<_> = items.iter().map(Item::form).collect();
        self.uses += 1;
        let script = match self.scripts.get_mut(&forms) {
            Some((script, last_use)) => {
                *last_use = self.uses;
                script.clone()
            }
            None => {
                let (graph, outputs) = Planner::build(&self.plan, &forms, self.gpu.device())?;
                let script = Arc::new(passes::compile(graph, outputs, &self.gpu.device().limits));
                if self.scripts.len() == SCRIPTS {
                    let oldest = self.scripts.values().map(|&(_, last_use)| last_use).min();
                    self.scripts.retain(|_, (_, last_use)| Some(*last_use) != oldest);
                }
                self.scripts.insert(forms, (script.clone(), self.uses));
                script
            }
        };
        let buffers = items.iter().filter(|item| !matches!(item, Item::Count(_)));
        for (index, (item, port)) in buffers.zip(&script.ports).enumerate() {
            let name = || format!("input {index}");
            match item {
                Item::Memory(loan) if loan.owner != self.gpu.id() => {
                    return Err(Error::foreign(&self.plan.name, &name()));
                }
                Item::Memory(loan) if !loan.is_mutable && !port.footprint.writes.is_empty() => {
                    return Err(lent_for_reading(&self.plan.name, &name())
                        .about(self.gpu.label(loan.view.region.memory)));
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
