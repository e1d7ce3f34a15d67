//! Gives each workgroup a tile of the input, and finds its prefix: the total of all tiles before it.
//!
//! Each tile posts its total, and later its prefix. A prefix is always the prefix of the tile that is
//! a fixed reach back, joined with the totals from there on. Timing has no part in that rule, so floats
//! round the same in every run. A workgroup that waits in vain computes the late tile's total itself, to
//! the same bits. Nothing rests on another workgroup making progress.

pub(super) use super::super::chain::Settings;
use super::super::chain::{Chain, FIRST_SLOT};
use super::fit::Fit;
use super::team::Team;
use crate::rust::support::templates::{words_in, zip_words};
use crate::rust::{Atomic, Row, Thread, Threads};
use crate::{Buffer, Recorder, Result};

/// The state starts as zero, and has two words for each of a value's. The first gets that word's difference
/// from this rare one, or if there is none the second gets a 1. So one load a word tells whether a value is ready,
/// and no access needs ordering with another.
const RARE: u32 = 0xffc5_a396;
/// One poll in so many also looks at the second words.
const THOROUGH_POLLS: u32 = 8;

/// Queues a kernel with its threads, the chain's state and its settings.
type Launch<'a, R> = dyn FnMut(Threads<'_, R>, &mut Buffer<u32, R>, Settings) -> Result<()> + 'a;

/// Runs a kernel whose totals are `T`s on the tiles that so many positions take, all at once.
pub(super) fn cover<T: Row, R: Recorder>(
    r: &R,
    fit: Fit,
    positions: usize,
    launch: &mut Launch<'_, R>,
) -> Result<()> {
    let tiles = positions.div_ceil(fit.tile());
    Chain::new(r, [tiles, fit.tile()], words_in::<T>())?
        .run(0..tiles, &mut |groups, state, settings| {
            launch(Threads::groups(groups), state, settings)
        })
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
    /// The words in a slot.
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
        let (team, mut index) =
            (Team::of(thread, is_tuned), first + thread.workgroup_id()[0] as u32);
        if is_ticketed != 0 {
            index =
                team.broadcast(if team.thread() == 0 { state[0].fetch_add(1) } else { 0 }) - base;
        }
        let (index, base) = (index as usize, base as usize);
        Self { team, index, base, patience, words: words as usize, state }
    }

    fn slot(self, tile: usize, is_prefix: bool) -> usize {
        FIRST_SLOT + (2 * tile + is_prefix as usize) * self.words
    }

    /// `identity` gives the words their order.
    fn post<T: Copy>(self, mut at: usize, value: T, identity: T) {
        if self.team.thread() == 0 {
            zip_words(identity, value, |_, word| {
                self.state[at + (word == RARE) as usize].store((word ^ RARE).max(1));
                at += 2;
                word
            });
        }
    }

    /// The value in a slot and true, or else `identity`.
    fn peek<T: Copy>(self, mut at: usize, identity: T, is_thorough: bool) -> (T, bool) {
        let mut is_ready = true;
        let value = zip_words(identity, identity, |_, _| {
            let word = self.state[at].load();
            is_ready &= (word | if is_thorough { self.state[at + 1].load() } else { 0 }) != 0;
            at += 2;
            word ^ RARE
        });
        if is_ready { (value, true) } else { (identity, false) }
    }

    /// The index of the thread's quad in a row of the tile `index`, of whose rows each team has `ROWS`.
    pub(super) fn quad<const ROWS: usize>(self, index: usize, row: usize) -> usize {
        let Team { lane, lanes, threads, .. } = self.team;
        index * ROWS * threads + (self.team.index * ROWS + row) * lanes + lane
    }

    /// `count`, which a driver cannot know. So it leaves a loop rolled, and saves registers.
    pub(super) fn rolled(self, count: usize) -> usize {
        count * self.words.min(1)
    }

    /// Tells later tiles.
    pub(super) fn post_total<T: Copy>(self, total: T, identity: T) {
        self.post(self.slot(self.base + self.index, false), total, identity);
    }

    /// The total of all earlier tiles. `total_of` returns that of the one with some index, which is whole.
    pub(super) fn prefix<T: Copy>(
        self,
        identity: T,
        op: impl Fn(T, T) -> T,
        total_of: impl Fn(usize) -> T,
    ) -> T {
        let (team, own) = (self.team, self.base + self.index);
        // The first thread fetches the prefix, and the next ones the totals.
        let (back, is_first) =
            ((team.threads / 2).max(2).saturating_sub(team.thread().max(1)), team.thread() == 0);
        let (mut tile, mut polls) = (own, self.patience.saturating_sub(1));
        loop {
            let (mut value, mut is_ready) = (identity, (back > tile) | (back == 0));
            while !is_ready {
                (value, is_ready) = {
                    let slot = self.slot(tile - back, is_first);
                    if polls % THOROUGH_POLLS == 0 {
                        self.peek(slot, identity, true)
                    } else {
                        self.peek(slot, identity, false)
                    }
                };
                if polls == 0 {
                    break;
                }
                polls -= 1;
            }

            let join = |a: (T, usize), b: (T, usize)| (op(a.0, b.0), a.1.max(b.1));
            let found = (
                team.join_lanes([value], team.lanes, &op)[0],
                team.greatest(if is_ready { 0 } else { back }),
            );
            let (prefix, late) = team.across(found, team.threads, (identity, 0), join).1;
            if late == 0 {
                self.post(self.slot(tile, true), prefix, identity);
                if tile == own {
                    return prefix;
                }
                tile = own;
            } else {
                tile -= late;
                self.post(self.slot(tile, false), total_of(tile - self.base), identity);
            }
        }
    }
}
