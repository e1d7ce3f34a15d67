//! Brings a run's inputs and outputs to where a recording can bind them.
//!
//! One that cannot be bound at its offset goes through a stand-in. So does one that keeps turning up in new
//! blocks, so that one recording serves.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;

use super::ports::Item;
use crate::error::Result;
use crate::ir::{Backend, FirstWriter, Memory, Operation, Port, Region, View};
use crate::resource::gpu::Gpu;
use crate::runtime::{BoundRegion, Claim, Lease};

/// A port gets a stand-in after it has moved to new memory more than `RESTLESS` times. It loses the
/// stand-in if it stays among `FEW` regions.
const RESTLESS: u8 = 12;
const FEW: usize = 4;

/// Larger buffers alternate among only a few blocks, and their copies may cost more than recording again.
const MAX_RESTLESS_BYTES: u64 = 16 << 20;

/// What a runner keeps for one input or output.
#[derive(Default)]
pub(super) struct Feed {
    /// If it has been given as a value: its memory, and what that holds.
    value: Option<(Memory<Gpu>, Vec<u8>)>,
    stand_in: Option<Lease>,
    /// Its latest regions, newest first.
    pub recent: VecDeque<BoundRegion>,
    moves: u8,
}

/// What the ports of one run share.
pub(super) struct Feeding<'a> {
    pub gpu: &'a Gpu,
    pub label: &'a Arc<str>,
    /// What is left for stand-ins that only save recordings.
    pub spare_bytes: u64,
}

/// An input or output as a run binds it.
pub(super) struct Fed {
    pub region: Region,
    pub bound: BoundRegion,
    /// The claim on its stand-in, and where it really is.
    pub original: Option<(Claim, Region)>,
}

impl Feed {
    /// `is_known` says whether a recording has it in a given region.
    pub(super) fn input(
        &mut self,
        run: &mut Feeding<'_>,
        (item, port): (&Item, &Port),
        is_known: impl Fn(BoundRegion) -> bool,
    ) -> Result<Fed> {
        let view = match item {
            Item::Memory(borrowed) => borrowed.view,
            Item::Value(bytes) => self.value(run.gpu, bytes)?,
            Item::Count(_) => unreachable!("a count has no port"),
        };
        let fed =
            self.place(run, (view.region, view.is_bindable(port.alignment)), port, is_known)?;
        if let Some((_, from)) = fed.original {
            if port.desc.image().is_none() {
                run.gpu.clear_padding(fed.region.memory, from.bytes)?;
            }
            run.gpu.perform(Operation::Copy { from, to: fed.region })?;
        }
        Ok(fed)
    }

    /// The same for an output. A stand-in includes the padding.
    pub(super) fn output(
        &mut self,
        run: &mut Feeding<'_>,
        (memory, port): (&Memory<Gpu>, &Port),
        is_known: impl Fn(BoundRegion) -> bool,
    ) -> Result<Fed> {
        self.place(
            run,
            (Region::whole(memory.id, port.desc.padded().bytes()), true),
            port,
            is_known,
        )
    }

    fn place(
        &mut self,
        run: &mut Feeding<'_>,
        (region, is_bindable): (Region, bool),
        port: &Port,
        is_known: impl Fn(BoundRegion) -> bool,
    ) -> Result<Fed> {
        let bound = run.gpu.context().bind(region);
        if self.recent.contains(&bound) {
            self.moves = self.moves.saturating_sub(1);
        } else {
            self.moves = (self.moves + u8::from(!is_known(bound))).min(2 * RESTLESS);
            self.recent.truncate(FEW - 1);
            self.recent.push_front(bound);
        }
        let is_restless =
            self.moves > RESTLESS && region.bytes <= MAX_RESTLESS_BYTES.min(run.spare_bytes);
        if region.bytes == 0 || is_bindable && !is_restless {
            return Ok(Fed { region, bound, original: None });
        }
        run.spare_bytes = run.spare_bytes.saturating_sub(region.bytes);
        let new = || Lease::new(run.gpu.context(), port.desc.padded(), run.label);
        let claim = self.stand_in.get_or_insert_with(new).claim(FirstWriter::Device, |_| Ok(()))?;
        Ok(Fed {
            region: claim.region.part(0, region.bytes),
            bound: claim.bound,
            original: Some((claim, region)),
        })
    }

    /// Memory that holds `bytes` from this point of the stream on.
    fn value(&mut self, gpu: &Gpu, bytes: &[u8]) -> Result<View> {
        let (memory, held) = match &mut self.value {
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
        Ok(memory.view(1.into()))
    }
}
