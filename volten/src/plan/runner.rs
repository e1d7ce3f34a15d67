//! What a script needs on the device, and the replaying of it.
//!
//! A recording bakes in its buffers. So a runner keeps one for each set of blocks that it has met
//! lately, and takes its outputs from among those blocks when their owners have dropped them.
//!
//! A replay needs all its memory at once. Where there is not so much, the builder's calls run one by one.

use std::collections::HashMap;
use std::num::NonZero;
use std::sync::Arc;

use lru::LruCache;

use super::feed::{Fed, Feed, Feeding};
use super::ports::Item;
use super::stepwise::{Order, Walk};
use super::tables::Tables;
use crate::error::{Error, Result};
use crate::ir::{Backend, FirstWriter, Kind, Memory, MemoryId, Place, Port, Region, Script};
use crate::resource::gpu::Gpu;
use crate::runtime::{BoundRegion, Claim, Lease, Recorded};

/// A runner keeps as many recordings as total this many operations, within these bounds.
const RECORDED_OPERATIONS: usize = 256 << 10;
const RECORDINGS: (usize, usize) = (4, 16);

pub(super) struct Runner {
    plan: Arc<str>,
    label: Arc<str>,
    pub script: Arc<Script>,
    /// For each input and output.
    feeds: Vec<Feed>,
    /// For each of the script's blocks. The job holds the blocks of constants, so their leases here
    /// go unused.
    leases: Vec<Lease>,
    /// By where the script's memory lies.
    recordings: LruCache<Vec<BoundRegion>, Recorded>,
}

/// The memory of one run.
struct Taken {
    /// The inputs, and then any outputs.
    ports: Vec<Fed>,
    /// Only those of constants, and no outputs, unless the script can be replayed.
    blocks: Vec<Option<Claim>>,
    outputs: Vec<Memory<Gpu>>,
}

impl Runner {
    pub(super) fn new(gpu: &Gpu, plan: &Arc<str>, script: &Arc<Script>) -> Self {
        let label = format!("temporaries of `{plan}`").into();
        let blocks = script.memory[script.first_block..].iter();
        let count =
            (RECORDED_OPERATIONS / (script.steps.len() + 1)).clamp(RECORDINGS.0, RECORDINGS.1);
        Self {
            plan: plan.clone(),
            script: script.clone(),
            feeds: (0..script.first_block).map(|_| Feed::default()).collect(),
            leases: blocks.map(|block| Lease::new(gpu.context(), block.desc, &label)).collect(),
            label,
            recordings: LruCache::new(NonZero::new(count).unwrap_or(NonZero::<usize>::MIN)),
        }
    }

    /// Queues a run, and returns its outputs. There is one of `items` for each input. They belong to `gpu`,
    /// and have the form and the access that the script needs.
    pub(super) fn run(
        &mut self,
        gpu: &Gpu,
        items: &[Item],
        tables: &mut Tables,
    ) -> Result<Vec<Memory<Gpu>>> {
        let script = &*self.script.clone();
        let writes_input = script.memory[..script.first_output].iter().any(Port::is_written);
        match unless_out_of_memory(self.take(gpu, items, tables))? {
            Some(taken) if script.spare_bytes.is_some() => match self.replay(gpu, taken) {
                // If there is no memory even for a recording, eager calls could stop halfway.
                Err(Error::OutOfMemory { .. }) if !writes_input => {}
                outputs => return outputs,
            },
            Some(Taken { ports: inputs, blocks, .. }) => {
                let resident = |id| resident(script, id, &inputs, &blocks);
                let walk = Walk::new((gpu, &self.plan), script, Order::Levels, &resident);
                if unless_out_of_memory(walk.rehearse())?.is_some() {
                    return self.finish(gpu, &inputs, walk.perform()?);
                }
            }
            None => {}
        }
        let inputs = self
            .take_inputs(&mut Feeding { gpu, label: &self.label.clone(), spare_bytes: 0 }, items)?;
        let resident = |id| resident(script, id, &inputs, &[]);
        let walk = Walk::new((gpu, &self.plan), script, Order::Builder, &resident);
        if writes_input {
            walk.rehearse()?;
        }
        self.finish(gpu, &inputs, walk.perform()?)
    }

    fn take(&mut self, gpu: &Gpu, items: &[Item], tables: &mut Tables) -> Result<Taken> {
        let (spare_bytes, label) = (self.script.spare_bytes, &self.label.clone());
        let run = &mut Feeding { gpu, label, spare_bytes: spare_bytes.unwrap_or(0) };
        let mut ports = self.take_inputs(run, items)?;
        let blocks = self.script.memory[self.script.first_block..].iter().zip(&mut self.leases);
        let claims = blocks.map(|(block, lease)| match &block.contents {
            Some(contents) => tables.claim(gpu, contents, label).map(Some),
            None => spare_bytes.map(|_| lease.claim(FirstWriter::Device, |_| Ok(()))).transpose(),
        });
        let blocks = claims.collect::<Result<_>>()?;
        let outputs = spare_bytes.map_or(Ok(Vec::new()), |_| self.take_outputs(run, &mut ports))?;
        Ok(Taken { ports, blocks, outputs })
    }

    fn take_inputs(&mut self, run: &mut Feeding<'_>, items: &[Item]) -> Result<Vec<Fed>> {
        let inputs = self.feeds.iter_mut().zip(items.iter().zip(&self.script.memory)).enumerate();
        let fed = inputs.map(|(index, (feed, input))| {
            feed.input(run, input, |bound| {
                self.recordings.iter().any(|(known, _)| known[index] == bound)
            })
        });
        fed.collect()
    }

    /// For each output it tries the block of a recording that matches so far, then any block that a
    /// recording has, and then the output's own latest block. It adds the outputs to `fed`, which has the
    /// inputs.
    fn take_outputs(
        &mut self,
        run: &mut Feeding<'_>,
        fed: &mut Vec<Fed>,
    ) -> Result<Vec<Memory<Gpu>>> {
        let (gpu, ports) = (run.gpu, &self.script.memory[..self.script.first_block]);
        let known = || self.recordings.iter().map(|(known, _)| known);
        let has_inputs = |known: &&Vec<_>| fed.iter().zip(*known).all(|(a, b)| a.bound == *b);
        let mut matching: Vec<_> = known().filter(has_inputs).collect();
        let by_desc = || {
            let mut all = HashMap::<_, Vec<_>>::new();
            for (port, &bound) in known().rev().flat_map(|it| ports.iter().zip(it).rev()) {
                all.entry(port.desc).or_default().push(bound);
            }
            all
        };
        let (mut others, mut outputs) = (None, Vec::new());
        for (index, (port, feed)) in ports.iter().zip(&mut self.feeds).enumerate().skip(fed.len()) {
            let reuse = |bound| gpu.context().reuse(bound, port.desc);
            let id = matching.iter().find_map(|known| reuse(known[index])).or_else(|| {
                let mut others = others.get_or_insert_with(by_desc).get_mut(&port.desc);
                let others = std::iter::from_fn(|| others.as_mut()?.pop());
                others.chain(feed.recent.iter().copied()).find_map(reuse)
            });
            let id = id.map_or_else(|| gpu.allocate(port.desc, FirstWriter::Device), Ok)?;
            let memory = Memory::adopt(gpu, id, port.desc);
            fed.push(
                feed.output(run, (&memory, port), |bound| known().any(|it| it[index] == bound))?,
            );
            matching.retain(|known| known[index] == fed[index].bound);
            outputs.push(memory);
        }
        Ok(outputs)
    }

    fn replay(
        &mut self,
        gpu: &Gpu,
        Taken { ports, blocks, outputs }: Taken,
    ) -> Result<Vec<Memory<Gpu>>> {
        let (context, script) = (gpu.context(), &*self.script);
        let claims = blocks.iter().flatten().map(|claim| (claim.region, claim.bound));
        let all = ports.iter().map(|fed| (fed.region, fed.bound)).chain(claims).zip(&script.memory);
        let (regions, bound): (Vec<_>, Vec<_>) =
            all.map(|((region, bound), port)| ((region, port.footprint), bound)).unzip();
        if !script.levels.is_empty() {
            let place = |id: MemoryId| {
                let Place { memory, offset } = script.place(id);
                bound[memory].after(offset)
            };
            // SAFETY: a planner took these operations as any backend does. Places in blocks and outputs are
            // aligned for any use, inputs are aligned or have stand-ins, and all are alive.
            let record = || unsafe { context.record_once(&self.plan, script, place) };
            let recording = self.recordings.try_get_or_insert_ref(&bound, record)?;
            // SAFETY: the recording has these regions, and the script's footprints are those of its
            // operations.
            unsafe { context.replay(recording, &regions) }?;
        }
        self.finish(gpu, &ports, outputs)
    }

    /// Completes a run that has been queued.
    fn finish(
        &self,
        gpu: &Gpu,
        ports: &[Fed],
        outputs: Vec<Memory<Gpu>>,
    ) -> Result<Vec<Memory<Gpu>>> {
        for (fed, port) in ports.iter().zip(&self.script.memory) {
            if let Some((_, original)) = fed.original.as_ref().filter(|_| port.is_written()) {
                gpu.copy_back(fed.region, *original)?;
            }
        }
        for (output, port) in outputs.iter().zip(&self.script.memory[self.script.first_output..]) {
            port.label.iter().for_each(|label| gpu.set_label(output.id, label.clone()));
        }
        Ok(outputs)
    }
}

fn unless_out_of_memory<T>(result: Result<T>) -> Result<Option<T>> {
    if let Err(Error::OutOfMemory { .. }) = result { Ok(None) } else { result.map(Some) }
}

/// Where a slot starts, if it is an input or a constant in one of `blocks`.
fn resident(
    script: &Script,
    id: MemoryId,
    inputs: &[Fed],
    blocks: &[Option<Claim>],
) -> Option<Region> {
    match script.slots[id.index()].kind {
        Kind::Input(port) => Some(inputs[port].region),
        Kind::Constant(_) => {
            let Place { memory, offset } = script.place(id);
            Some(Region { offset, ..blocks.get(memory - script.first_block)?.as_ref()?.region })
        }
        Kind::Output(_) | Kind::Temporary => None,
    }
}
