//! What a script needs on the device, and the replaying of it.
//!
//! A recording bakes in its buffers. So a runner keeps one for each set of blocks that it has met
//! lately, and takes its outputs from among those blocks when their owners have dropped them.

use std::sync::Arc;

use super::passes::{Place, Script};
use super::ports::{Item, Piece};
use crate::backend::{Backend, FirstWriter, Memory, MemoryId, Region};
use crate::stream::{Anchor, Recorded, Scratch};
use crate::{Gpu, Result};

/// How many recordings a runner keeps.
const RECORDINGS: usize = 16;

pub(super) struct Runner {
    plan: Arc<str>,
    script: Arc<Script>,
    scratch: Scratch,
    /// For each of the script's blocks.
    blocks: Vec<Anchor>,
    /// For each input that has been given as a value: its memory, and what that holds.
    values: Vec<Option<(Memory<Gpu>, Vec<u8>)>>,
    /// With the anchors of the inputs and outputs. The most recently used first.
    recordings: Vec<(Vec<Anchor>, Recorded)>,
}

impl Runner {
    pub(super) fn new(gpu: &Gpu, plan: &Arc<str>, script: &Arc<Script>) -> Result<Self> {
        let mut scratch = Scratch::new(gpu.context(), format!("temporaries of `{plan}`").into());
        let blocks =
            script.blocks.iter().map(|block| scratch.add(block.need, block.contents.as_deref()));
        let blocks = blocks.collect::<Result<_>>()?;
        let values = script.ports.iter().map(|_| None).collect();
        Ok(Self {
            plan: plan.clone(),
            script: script.clone(),
            scratch,
            blocks,
            values,
            recordings: Vec::new(),
        })
    }

    pub(super) fn runs(&self, script: &Arc<Script>) -> bool {
        Arc::ptr_eq(&self.script, script)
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
                Item::Memory(loan) => {
                    let region = loan.view.region;
                    if region.bytes == 0 || loan.view.is_bindable(script.ports[index].alignment) {
                        region
                    } else {
                        stand_ins.push((index, Memory::copy_of(gpu, region)?, region));
                        stand_ins[stand_ins.len() - 1].1.region()
                    }
                }
            });
        }
        let mut anchors: Vec<_> = regions.iter().map(|&region| context.anchor(region)).collect();

        let outputs = script.outputs.iter().map(|form| {
            form.fill(|need| {
                let known = self.recordings.iter().map(|(anchors, _)| anchors);
                let continuing = known.clone().filter(|known| known.starts_with(&anchors));
                let wanted = continuing.map(|known| &known[anchors.len()]).chain(known.flatten());
                let id = context.allocate_among(need, wanted.copied())?;
                let memory = Memory::adopt(gpu, id, need);
                if let Some(label) = &script.ports[regions.len()].label {
                    gpu.set_label(id, label.clone());
                }
                regions.push(memory.region());
                anchors.push(context.anchor(memory.region()));
                Ok(memory)
            })
        });
        let outputs = outputs.collect::<Result<Vec<_>>>()?;
        if script.levels.is_empty() {
            return Ok(outputs);
        }

        match self.recordings.iter().position(|(known, _)| *known == anchors) {
            Some(index) => self.recordings[..=index].rotate_right(1),
            None => {
                let place = |id: MemoryId| match script.places[id.index()] {
                    Place::Outside(index) => anchors[index],
                    Place::Block(index) => self.blocks[index],
                    Place::Nowhere => unreachable!("no operation uses such memory"),
                };
                // SAFETY: a planner took these operations as any backend does. Blocks are bound from
                // their start, inputs are aligned or have stand-ins, and all are alive.
                let recorded = unsafe { context.record_once(&self.plan, &script.levels, place) }?;
                self.recordings.truncate(RECORDINGS - 1);
                self.recordings.insert(0, (anchors, recorded));
            }
        }
        let outside: Vec<_> =
            regions.into_iter().zip(script.ports.iter().map(|port| port.footprint)).collect();
        // SAFETY: the recording has the anchors of these regions and of this scratch, and the
        // script's footprints are those of its operations.
        unsafe {
            context.replay(&self.recordings[0].1, &outside, &mut self.scratch, script.on_blocks)
        }?;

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
            gpu.write_bytes(memory.region(), bytes)?;
            held.extend_from_slice(bytes);
        }
        Ok(memory.region())
    }
}
