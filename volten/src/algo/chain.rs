//! Runs a kernel whose tiles look back at those before them. The device's side is `general/look_back.rs`.

use std::ops::Range;

use super::path::Path;
use super::words::cleared;
use crate::{Buffer, Recorder, Result};

/// The index of the first slot in the state. The state starts with the ticket counter. From this word on,
/// each tile has a slot for its total and one for its prefix.
pub(super) const FIRST_SLOT: usize = 32;
/// The least number of words in a slot of a large tile, since polls of one cache line slow each other down.
const WIDE_SLOT: usize = 16;
const LARGE_TILE: usize = 8192;
/// How many times a thread polls for another tile's result before it computes that itself, on a
/// device that volten does not know.
const PATIENCE: u32 = 256;

/// The settings of a dispatch: the number of tiles before its items, its first tile counted from
/// there, whether tiles are taken by ticket, its patience, and the words in a slot.
pub(super) type Settings = [u32; 5];

/// Queues a kernel with its workgroups, the chain's state and its settings.
type Launch<'a, R> = dyn FnMut([u32; 3], &mut Buffer<u32, R>, Settings) -> Result<()> + 'a;

/// The tiles of one call.
pub(super) struct Chain<R: Recorder> {
    state: Buffer<u32, R>,
    slot: u32,
    patience: u32,
    /// Whether workgroups take tiles in the order in which they start.
    is_ticketed: bool,
}

impl<R: Recorder> Chain<R> {
    /// A chain of `tiles` tiles of `tile` items each. A tile's total takes `words` words.
    pub(super) fn new(r: &R, [tiles, tile]: [usize; 2], words: usize) -> Result<Self> {
        let slot = (2 * words).max(if tile >= LARGE_TILE { WIDE_SLOT } else { 0 });
        let len = FIRST_SLOT + 2 * slot * tiles;
        let state = match tiles {
            // SAFETY: a lone tile takes no ticket and looks back at nothing.
            ..=1 => unsafe { r.uninit(len) }?,
            _ => cleared(r, len)?,
        };
        let (starts_in_order, patience) = match Path::of(r.device()) {
            Path::Tuned(tuning) => (tuning.starts_in_order, tuning.patience),
            Path::Portable => (false, PATIENCE),
        };
        Ok(Self { state, slot: slot as u32, patience, is_ticketed: tiles > 1 && !starts_in_order })
    }

    /// Runs the next tiles. `launch` passes the kernel only their items.
    pub(super) fn run(&mut self, tiles: Range<usize>, launch: &mut Launch<'_, R>) -> Result<()> {
        let (base, count) = (tiles.start as u32, tiles.len() as u32);
        let mut run = |first, groups, is_ticketed: bool| {
            let settings = [base, first, is_ticketed.into(), self.patience, self.slot];
            launch([groups, 1, 1], &mut self.state, settings)
        };
        #[cfg(feature = "faults")]
        if let Some(order) = super::injection::tile_order(count) {
            return order.into_iter().try_for_each(|tile| run(tile, 1, false));
        }
        run(0, count, self.is_ticketed)
    }
}
