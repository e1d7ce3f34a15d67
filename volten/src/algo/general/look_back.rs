//! Gives each workgroup a tile of the input, and finds its prefix: the total of all tiles before it.
//!
//! Each tile posts its total, and later its prefix. A prefix is always the prefix of the tile that is
//! one workgroup's reach back, joined with the totals from there on. Timing has no part in that rule, so
//! floats round the same in every run. A workgroup that waits in vain does the late tile's work itself,
//! in the same code and so to the same bits. Nothing rests on another workgroup making progress.

use std::ops::Range;

use super::super::path::Path;
use super::super::words::cleared;
use super::fit::Fit;
use super::team::Team;
use crate::rust::support::templates::{words_in, zip_words};
use crate::rust::{Atomic, Row, Thread, Threads, workgroup};
use crate::{Buffer, Recorder, Result};

/// The state has the count of tickets, and from this word on each tile's total and prefix.
const FIRST_SLOT: usize = 8;
/// A word of the state holds 16 bits of a value and this mark, so no access needs ordering with another.
const READY: u32 = 1 << 16;
/// How often a thread asks in vain, on a device that volten does not know.
const PATIENCE: u32 = 256;

/// What a dispatch is told, in the order of [`Tile::take`].
pub(super) type Settings = [u32; 5];

/// Queues a kernel with its threads, the chain's state and its settings.
type Launch<'a, R> = dyn FnMut(Threads<'_, R>, &mut Buffer<u32, R>, Settings) -> Result<()> + 'a;

/// The tiles of one call.
pub(super) struct Chain<R: Recorder> {
    state: Buffer<u32, R>,
    words: u32,
    patience: u32,
    /// Whether workgroups take tiles in the order in which they start.
    is_ticketed: bool,
}

impl<R: Recorder> Chain<R> {
    /// For so many tiles, whose totals have so many words.
    pub(super) fn new(r: &R, tiles: usize, words: usize) -> Result<Self> {
        let len = FIRST_SLOT + 4 * words * tiles;
        let state = match tiles {
            // SAFETY: a lone tile takes no ticket and looks back at nothing.
            ..=1 => unsafe { r.uninit(len) }?,
            _ => cleared(r, len)?,
        };
        let (starts_in_order, patience) = match Path::of(r.device()) {
            Path::Tuned(tuning) => (tuning.starts_in_order, tuning.patience),
            Path::Portable => (false, PATIENCE),
        };
        Ok(Self {
            state,
            words: words as u32,
            patience,
            is_ticketed: tiles > 1 && !starts_in_order,
        })
    }

    /// Runs a kernel whose totals are `T`s on the tiles that so many positions take, all at once.
    pub(super) fn cover<T: Row>(
        r: &R,
        fit: Fit,
        positions: usize,
        launch: &mut Launch<'_, R>,
    ) -> Result<()> {
        let tiles = positions.div_ceil(fit.tile());
        Self::new(r, tiles, words_in::<T>())?.run(0..tiles, launch)
    }

    /// Runs the next tiles. `launch` gives the kernel their items alone.
    pub(super) fn run(&mut self, tiles: Range<usize>, launch: &mut Launch<'_, R>) -> Result<()> {
        let (base, count) = (tiles.start as u32, tiles.len() as u32);
        let mut run = |first, groups, is_ticketed: bool| {
            let settings = [base, first, is_ticketed.into(), self.patience, self.words];
            launch(Threads::groups([groups, 1, 1]), &mut self.state, settings)
        };
        #[cfg(feature = "faults")]
        if let Some(order) = super::super::injection::tile_order(count) {
            return order.into_iter().try_for_each(|tile| run(tile, 1, false));
        }
        run(0, count, self.is_ticketed)
    }
}

/// A workgroup's tile.
#[derive(Clone, Copy)]
pub(super) struct Tile<'a> {
    pub team: Team,
    /// Its number among the tiles of the kernel's items.
    pub index: usize,
    /// How many tiles came before those.
    base: usize,
    patience: u32,
    words: usize,
    state: &'a [Atomic<u32>],
}

#[crate::function]
impl<'a> Tile<'a> {
    pub(super) fn take(
        thread: Thread,
        is_tuned: bool,
        state: &'a [Atomic<u32>],
        [base, first, is_ticketed, patience, words]: Settings,
    ) -> Self {
        let index = if is_ticketed == 0 {
            first + thread.workgroup_id()[0] as u32
        } else {
            let ticket = if thread.local_index() == 0 { state[0].fetch_add(1) } else { 0 };
            workgroup::exchange(thread.local_index(), ticket, |all: &[u32]| all[0]) - base
        };
        let (team, index, base) = (Team::of(thread, is_tuned), index as usize, base as usize);
        Self { team, index, base, patience, words: words as usize, state }
    }

    fn slot(self, tile: usize, is_prefix: bool) -> usize {
        FIRST_SLOT + (2 * tile + is_prefix as usize) * 2 * self.words
    }

    /// `identity` gives the words their order.
    fn post<T: Copy>(self, mut at: usize, value: T, identity: T) {
        if self.team.thread() == 0 {
            zip_words(identity, value, |_, word| {
                self.state[at].store(word & 0xffff | READY);
                self.state[at + 1].store(word >> 16 | READY);
                at += 2;
                word
            });
        }
    }

    /// The value in a slot and true, or else `identity`.
    fn peek<T: Copy>(self, mut at: usize, identity: T) -> (T, bool) {
        let mut marks = READY;
        let value = zip_words(identity, identity, |_, _| {
            let (low, high) = (self.state[at].load(), self.state[at + 1].load());
            (at, marks) = (at + 2, marks & low & high);
            low & 0xffff | high << 16
        });
        if marks == 0 { (identity, false) } else { (value, true) }
    }

    /// Returns the prefix. `work` returns the total of the tile of an index, and what to keep of it.
    pub(super) fn look_back<T: Copy, K>(
        self,
        identity: T,
        op: impl Fn(T, T) -> T,
        work: impl Fn(usize) -> (T, K),
    ) -> (T, K) {
        let (team, own) = (self.team, self.base + self.index);
        // The first thread fetches the prefix, and the others the totals.
        let (back, is_first) = (team.threads - team.thread().max(1), team.thread() == 0);
        let (mut tile, mut polls) = (own, self.patience);
        loop {
            let (total, kept) = work(tile - self.base);
            self.post(self.slot(tile, false), total, identity);
            let (mut value, mut is_ready) = (identity, back > tile);
            while !is_ready {
                (value, is_ready) = self.peek(self.slot(tile - back, is_first), identity);
                if polls == 0 {
                    break;
                }
                polls -= 1;
            }

            let join = |a: (T, usize), b: (T, usize)| (op(a.0, b.0), a.1.max(b.1));
            let found = (value, if is_ready { 0 } else { back });
            let [found] = team.join_lanes([found], team.lanes, join);
            let (prefix, late) = team.across(found, team.threads, (identity, 0), join).1;
            if late == 0 {
                self.post(self.slot(tile, true), prefix, identity);
                if tile == own {
                    return (prefix, kept);
                }
            }
            tile = if late == 0 { own } else { tile - late };
        }
    }
}
