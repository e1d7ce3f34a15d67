//! Independent chains of dependent dispatches, the shape of most workloads, for each contender.
//!
//! Every step is `out = a * k + b` with its own `k`. A chain starts from the shared input `a` and
//! then goes back and forth between two buffers, so that it ends in its result.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use anyhow::{Result, ensure};
use volten::{Buffer, Kernel, args};

use super::{Shader, multiply_add, random};
use crate::contender::Expected;
use crate::peers::Wait;
use crate::peers::ash::{Buffer as AshBuffer, Recorder, Stage};
use crate::stopwatch::{Sample, Stopwatch};
use crate::{Bench, Contender};

type AshBuffers<'a> = Vec<Rc<AshBuffer<'a>>>;

pub(super) struct Chains {
    pub count: usize,
    pub depth: usize,
    pub a: Vec<u32>,
    pub b: Vec<u32>,
    /// The chains' results, end to end.
    pub expected: Expected,
    /// One chain after another.
    pub steps: Vec<Step>,
}

/// Where the clock stops. The device is left idle either way.
#[derive(Clone, Copy)]
pub(super) enum Until {
    Submitted,
    Done,
}

/// One dispatch.
#[derive(Clone, Copy)]
pub(super) struct Step {
    chain: usize,
    level: usize,
    /// Whether it writes the chain's result, not its spare buffer.
    to_result: bool,
    pub k: u32,
}

impl Step {
    /// The buffers that it reads as `a` and writes as `out`.
    pub(super) fn ends<'b, B>(
        self,
        a: &'b B,
        results: &'b mut [B],
        spares: &'b mut [B],
    ) -> (&'b B, &'b mut B) {
        let (from, to) = if self.to_result { (spares, results) } else { (results, spares) };
        (if self.level == 0 { a } else { &from[self.chain] }, &mut to[self.chain])
    }
}

impl Chains {
    pub(super) fn new(count: usize, depth: usize, words: usize) -> Self {
        let (a, b) = (random(words), random(words));
        let step = |index: usize| {
            let (chain, level) = (index / depth, index % depth);
            Step { chain, level, to_result: (depth - level) % 2 == 1, k: 2 * index as u32 + 3 }
        };
        let steps: Vec<_> = (0..count * depth).map(step).collect();
        let result =
            |chain: &[Step]| chain.iter().fold(a.clone(), |x, s| multiply_add(&x, s.k, &b));
        let expected = Rc::new(steps.chunks(depth).flat_map(result).collect());
        Self { count, depth, a, b, expected, steps }
    }

    /// Makes the results and the spare buffers.
    pub(super) fn buffers<B, E>(
        &self,
        make: impl Fn(usize) -> Result<B, E>,
    ) -> Result<[Vec<B>; 2], E> {
        let many = |count| (0..count).map(|_| make(self.a.len())).collect::<Result<_, E>>();
        Ok([many(self.count)?, many(if self.depth > 1 { self.count } else { 0 })?])
    }

    /// Calls `bind` once for each distinct pair of buffers that a step reads and writes. Returns
    /// what it made, and each step with its index there.
    #[expect(clippy::type_complexity, reason = "two lists read better than a type for them")]
    fn prebuild<B, G>(
        &self,
        a: &B,
        [results, spares]: &mut [Vec<B>; 2],
        bind: impl Fn(&B, &B) -> Result<G>,
    ) -> Result<(Vec<G>, Vec<(Step, usize)>)> {
        let (mut groups, mut steps, mut known) = (Vec::new(), Vec::new(), HashMap::new());
        for &step in &self.steps {
            let index = match known.entry((step.chain, step.level == 0, step.to_result)) {
                Entry::Occupied(entry) => *entry.get(),
                Entry::Vacant(entry) => {
                    let (from, to) = step.ends(a, results, spares);
                    groups.push(bind(from, to)?);
                    *entry.insert(groups.len() - 1)
                }
            };
            steps.push((step, index));
        }
        Ok((groups, steps))
    }

    /// One `gpu.run` a step.
    pub(super) fn volten<'a>(&self, bench: &'a Bench, until: Until) -> Result<Contender<'a>> {
        let Shader { wgsl, groups: [x, y] } = Shader::multiply_add(self.a.len());
        let kernel = Kernel::wgsl(&wgsl)?;
        self.calls(bench, "volten", until, move |a, b, out, k| {
            bench.gpu.run(&kernel, args! { a: a, b: b, out: out, k: k }.groups([x, y, 1]))
        })
    }

    /// One `call` a step. It fails unless volten puts barriers just between dependent steps.
    pub(super) fn calls<'a>(
        &self,
        bench: &'a Bench,
        name: &'static str,
        until: Until,
        call: impl Fn(&Buffer<u32>, &Buffer<u32>, &mut Buffer<u32>, u32) -> volten::Result<()> + 'a,
    ) -> Result<Contender<'a>> {
        let gpu = &bench.gpu;
        let (a, b) = (gpu.upload(&self.a)?, gpu.upload(&self.b)?);
        let [results, mut spares] = self.buffers(|words| gpu.zeros::<u32>(words))?;
        let steps = self.steps.clone();
        let needed = (self.count * (self.depth - 1)) as u64;

        Ok(Contender::new(name, &self.expected, results, move |results| {
            gpu.wait()?;
            let before = gpu.stats();
            let mut watch = Stopwatch::start();
            for step in &steps {
                let (a, out) = step.ends(&a, results, &mut spares);
                call(a, &b, out, step.k)?;
            }
            gpu.flush()?;
            let sample = until.stop(&mut watch, || Ok(gpu.wait()?))?;

            let barriers = gpu.stats().barriers - before.barriers;
            ensure!(barriers == needed, "{barriers} barriers where the steps need {needed}");
            Ok(sample)
        }))
    }

    /// The results, and a function that records the steps level by level, with one barrier
    /// between levels.
    pub(super) fn ash_steps<'a>(
        &self,
        bench: &'a Bench,
    ) -> Result<(AshBuffers<'a>, impl Fn(&mut Recorder<'_>) + use<'a>)> {
        let ash = &bench.ash;
        let Shader { wgsl, groups } = Shader::multiply_add(self.a.len());
        let pipeline = ash.pipeline(&wgsl)?;
        let (a, b) = (ash.upload(&self.a)?, ash.upload(&self.b)?);
        let mut buffers = self.buffers(|words| ash.buffer(words))?;
        let (bindings, mut steps) =
            self.prebuild(&a, &mut buffers, |a, out| pipeline.bind([a, &b, out]))?;
        steps.sort_by_key(|(step, _)| step.level);

        let [results, _] = buffers;
        Ok((results, move |rec: &mut Recorder<'_>| {
            rec.set_pipeline(&pipeline);
            for &(step, index) in &steps {
                if step.chain == 0 && step.level > 0 {
                    rec.barrier(Stage::Compute, Stage::Compute);
                }
                rec.set_bindings(&bindings[index]);
                rec.set_constant(step.k);
                rec.dispatch(groups);
            }
        }))
    }

    /// One command buffer, recorded afresh on each run, and one submission.
    pub(super) fn ash<'a>(
        &self,
        bench: &'a Bench,
        name: &'static str,
        until: Until,
        wait: Wait,
    ) -> Result<Contender<'a>> {
        let (results, steps) = self.ash_steps(bench)?;
        let mut commands = bench.ash.commands()?;
        Ok(Contender::new(name, &self.expected, results, move |_| {
            let mut watch = Stopwatch::start();
            commands.record(&steps)?;
            if let Until::Submitted = until {
                watch.lap("without the submit");
            }
            commands.submit()?;
            until.stop(&mut watch, || commands.finish(wait))
        }))
    }

    /// Prebuilt bind groups, one pass and one submission.
    pub(super) fn wgpu<'a>(
        &self,
        bench: &'a Bench,
        name: &'static str,
        until: Until,
        wait: Wait,
    ) -> Result<Contender<'a>> {
        self.wgpu_in_batches(bench, name, until, wait, self.steps.len())
    }

    /// Prebuilt bind groups, and a pass and a submission for every `batch` steps.
    pub(super) fn wgpu_in_batches<'a>(
        &self,
        bench: &'a Bench,
        name: &'static str,
        until: Until,
        wait: Wait,
        batch: usize,
    ) -> Result<Contender<'a>> {
        let wgpu = &bench.wgpu;
        let Shader { wgsl, groups: [x, y] } = Shader::multiply_add(self.a.len());
        let pipeline = wgpu.pipeline(&wgsl);
        let (a, b) = (wgpu.upload(&self.a), wgpu.upload(&self.b));
        let mut buffers = self.buffers(|words| anyhow::Ok(wgpu.buffer(words)))?;
        let (groups, steps) =
            self.prebuild(&a, &mut buffers, |a, out| Ok(wgpu.bind(&pipeline, [a, &b, out])))?;

        let [results, _] = buffers;
        Ok(Contender::new(name, &self.expected, results, move |_| {
            let mut watch = Stopwatch::start();
            wgpu.submit_in_batches(&pipeline, &steps, batch, |pass, &(step, index)| {
                pass.set_bind_group(0, &groups[index], &[]);
                pass.set_immediates(0, &step.k.to_ne_bytes());
                pass.dispatch_workgroups(x, y, 1);
            });
            until.stop(&mut watch, || wgpu.wait(wait))
        }))
    }
}

impl Until {
    /// Ends a run whose work has just been submitted.
    pub(super) fn stop(
        self,
        watch: &mut Stopwatch,
        wait: impl FnOnce() -> Result<()>,
    ) -> Result<Sample> {
        match self {
            Self::Submitted => {
                let sample = watch.sample();
                wait().map(|()| sample)
            }
            Self::Done => {
                watch.lap("until submitted");
                wait().map(|()| watch.sample())
            }
        }
    }
}
