//! The kernels of `select`, which only run precompiled.

use super::compact::{Place, as_bits, compact};
use super::fit::threads;
use super::look_back::{Settings, Tile};
use super::quads::load;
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
    let fetch = |quad: usize, is_whole: bool| {
        let bits = if BYTES {
            let bytes = if is_whole || quad < len / 4 { flags.get(quad) } else { last_flags };
            let tops = (((bytes & 0x7f7f_7f7f) + 0x7f7f_7f7f) | bytes) & 0x8080_8080;
            // The product has the four top bits side by side at its own top.
            tops.wrapping_mul(0x0020_4081) >> 28
        } else {
            as_bits(load(flags, quad, is_whole, len).map(|flag| flag != 0))
        };
        (
            if WIDE {
                std::array::from_fn(|at| (4 * quad + at) as u32)
            } else {
                load(input, quad, is_whole, len)
            },
            bits,
        )
    };
    let (team, inverse) = (tile.team, (u32::MAX / width as u32).wrapping_add(1));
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
