//! What a script needs on the device, and the replaying of it.
//!
//! A recording bakes in its buffers. So a runner keeps one for each set of blocks that it has met
//! lately, and takes its outputs from among those blocks when their owners have dropped them.

use std::borrow::Cow;
use std::num::NonZero;
use std::sync::Arc;

use lru::LruCache;

use super::ports::{Item, Piece};
use crate::error::Result;
use crate::ir::{Backend, FirstWriter, Memory, MemoryId, Operation, Place, Region, Script};
use crate::resource::gpu::Gpu;
use crate::runtime::{BoundRegion, Recorded, Scratch};

/// How many recordings a runner keeps.
const RECORDINGS: NonZero<usize> = NonZero::new(16).expect("it is not zero");

pub(super) struct Runner {
    plan: Arc<str>,
    script: Arc<Script>,
    scratch: Scratch,
    /// For each of the script's blocks.
    blocks: Vec<BoundRegion>,
    /// For each input that has been given as a value: its memory, and what that holds.
    values: Vec<Option<(Memory<Gpu>, Vec<u8>)>>,
    /// By where the inputs and outputs lie.
    recordings: LruCache<Vec<BoundRegion>, Recorded>,
}

impl Runner {
    pub(super) fn new(gpu: &Gpu, plan: &Arc<str>, script: &Arc<Script>) -> Result<Self> {
        let mut scratch = Scratch::new(gpu.context(), format!("temporaries of `{plan}`").into());
        let blocks =
            script.blocks.iter().map(|block| scratch.add(block.desc, block.contents.as_deref()));
        let blocks = blocks.collect::<Result<_>>()?;
        let values = script.ports.iter().map(|_| None).collect();
        Ok(Self {
            plan: plan.clone(),
            script: script.clone(),
            scratch,
            blocks,
            values,
            recordings: LruCache::new(RECORDINGS),
        })
    }

    /// `items` belong to `gpu`, and have the form and the access that the script needs.
    pub(super) fn run(&mut self, gpu: &Gpu, items: &[Item]) -> Result<Vec<Piece<Gpu>>> {
        let (context, script) = (gpu.context(), self.script.clone());
        let (mut regions, mut stand_ins) = (Vec::with_capacity(script.ports.len()), Vec::new());
        for item in items {
            let index = regions.len();
            regions.push(match item {
                Item::Count(_) => continue,
                Item::Value(bytes) => self.value(gpu, index, bytes)?,
                Item::Memory(borrowed) => {
                    let region = borrowed.view.region;
                    if region.bytes == 0 || borrowed.view.is_bindable(script.ports[index].alignment)
                    {
                        region
                    } else {
                        stand_ins.push((index, Memory::copy_of(gpu, region)?, region));
                        stand_ins[stand_ins.len() - 1].1.region()
                    }
                }
            });
        }
        let mut bound: Vec<_> = regions.iter().map(|&region| context.bind(region)).collect();

        let outputs = script.outputs.iter().map(|form| {
            form.fill(|desc| {
                let known = self.recordings.iter().map(|(bound, _)| bound);
                let continuing = known.clone().filter(|known| known.starts_with(&bound));
                let wanted = continuing.map(|known| &known[bound.len()]).chain(known.flatten());
                let id = context.allocate_among(desc, wanted.copied())?;
                let memory = Memory::adopt(gpu, id, desc);
                if let Some(label) = &script.ports[regions.len()].label {
                    gpu.set_label(id, label.clone());
                }
                regions.push(memory.region());
                bound.push(context.bind(memory.region()));
                Ok(memory)
            })
        });
        let outputs = outputs.collect::<Result<Vec<_>>>()?;
        if script.levels.is_empty() {
            return Ok(outputs);
        }

        let place = |id: MemoryId| match script.places[id.index()] {
            Place::Outside(index) => bound[index],
            Place::Block(index) => self.blocks[index],
            Place::Nowhere => unreachable!("no operation uses such memory"),
        };
        // SAFETY: a planner took these operations as any backend does. Blocks are bound from their
        // start, inputs are aligned or have stand-ins, and all are alive.
        let record = || unsafe { context.record_once(&self.plan, &script.levels, place) };
        let recording = self.recordings.try_get_or_insert_ref(&bound, record)?;
        let outside: Vec<_> =
            regions.into_iter().zip(script.ports.iter().map(|port| port.footprint)).collect();
        // SAFETY: the recording has these regions and this scratch, and the
        // script's footprints are those of its operations.
        unsafe { context.replay(recording, &outside, &mut self.scratch, script.on_blocks) }?;

        for (index, stand_in, original) in stand_ins {
            if !script.ports[index].footprint.writes.is_empty() {
                gpu.copy_back(stand_in.region(), original)?;
            }
        }
        Ok(outputs)
    }

    /// Memory that holds `bytes` from this point of the stream on.
    fn value(&mut self, gpu: &Gpu, input: usize, bytes: &[u8]) -> Result<Region> {
        let (memory, held) = match &mut self.values[input] {
            Some(value) => value,
            none => {
                none.insert((Memory::new(gpu, bytes.len() as u64, FirstWriter::Host)?, Vec::new()))
            }
        };
        if held != bytes {
            held.clear();
            gpu.perform(Operation::Write { to: memory.region(), bytes: Cow::Borrowed(bytes) })?;
            held.extend_from_slice(bytes);
        }
        Ok(memory.region())
    }
}
