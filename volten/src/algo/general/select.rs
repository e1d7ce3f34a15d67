//! The kernels of `select`, which only run precompiled.

use super::compact::{Place, Stripe, compact};
use super::fit::threads;
use super::look_back::{Settings, Tile};
use crate::rust::support::templates::{Items, high_half};
use crate::rust::{Atomic, Thread};

/// An element is `width` words, which is 1 unless `WIDE`. With `BYTES` a word has four flags, and `last_flags` those that fill none. If `zeroes_rest`,
/// each element that is left out zeroes one place, counting from the end.
#[crate::kernel(workgroup_size = [threads::<u32>(TUNED), 1, 1])]
#[expect(clippy::too_many_arguments, reason = "a kernel takes each buffer and closure by itself")]
pub(super) fn select_tiles<
    const BYTES: bool,
    const WIDE: bool,
    const TUNED: bool,
    const ROWS: usize,
>(
    thread: Thread,
    #[items] input: &Items<u32>,
    #[items] flags: &Items<u32>,
    last_flags: u32,
    len: usize,
    width: usize,
    zeroes_rest: bool,
    #[items] kept: &mut Items<u32>,
    count: &mut [u32],
    state: &[Atomic<u32>],
    settings: Settings,
) {
    let tile = Tile::take(thread, TUNED, state, settings);
    let (team, inverse) = (tile.team, (u32::MAX / width as u32).wrapping_add(1));
    let fetch = |stripe: Stripe| {
        // Each lane loads one word of a row's bytes.
        let own = stripe.start / 4 + team.lane;
        let bytes = if !BYTES {
            0
        } else if stripe.is_whole || own < len / 4 {
            flags.get(own)
        } else {
            last_flags
        };
        let indices = stripe.indices();
        std::array::from_fn(|at| {
            let (index, byte) = (indices[at], at * team.lanes + team.lane);
            let flag = if BYTES {
                team.take_from(byte / 4, bytes) & 0xff << (8 * (byte % 4))
            } else {
                flags.get(index)
            };
            (if WIDE { index as u32 } else { input.get(index) }, flag != 0)
        })
    };
    let place = |Place { rank, is_kept, is_real }, item: u32| {
        let to = if is_kept {
            rank
        } else if zeroes_rest & is_real {
            len - 1 - rank
        } else {
            len
        };
        if !WIDE {
            if to < len {
                kept.set(to, if is_kept { item } else { 0 });
            }
            return;
        }
        // The lanes share the words of their elements, so that neighbours move neighbours.
        for round in 0..width {
            let at = round * team.lanes + team.lane;
            let lane = high_half(at as u32, inverse) as usize;
            let [from, to] = [if is_kept { item } else { len as u32 }, to as u32]
                .map(|it| team.take_from(lane, it) as usize);
            if to < len {
                let word = at - lane * width;
                kept.set(
                    to * width + word,
                    if from < len { input.get(from * width + word) } else { 0 },
                );
            }
        }
    };
    compact::<u32, ROWS>(tile, len, fetch, place, count);
}
