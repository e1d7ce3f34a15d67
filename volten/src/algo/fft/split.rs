//! Which passes transform an axis.

use std::num::NonZero;
use std::sync::{Arc, LazyLock};

use lru::LruCache;
use parking_lot::Mutex;

use super::tile::{MIN_RUN, Room, Tile, balanced, primes};
use crate::DeviceInfo;

/// Enough for any length on any device.
const MAX_PASSES: usize = 8;

type Latest = LruCache<(Room, usize, usize, bool), Arc<[Tile]>>;

static LATEST: LazyLock<Mutex<Latest>> =
    LazyLock::new(|| Mutex::new(LruCache::new(NonZero::new(256).expect("it is not zero"))));

/// What a workgroup of `device` has for transforms of `T`.
pub(super) fn room<T>(device: &DeviceInfo) -> Room {
    let limits = &device.limits;
    Room {
        threads: limits.max_workgroup_threads.min(limits.max_workgroup_size[0]).min(512) as usize,
        shared: limits.max_shared_bytes.min(64 << 10) as usize / size_of::<T>(),
        banks: 128 / size_of::<T>(),
    }
}

/// The tile of each pass along an axis of `len`, whose elements are `inner` apart. Each prime factor of `len`
/// must be a radix. A filter is possible only if one pass is enough.
pub(super) fn tiles(room: Room, len: usize, inner: usize, is_filtered: bool) -> Arc<[Tile]> {
    let inner = inner.min(MIN_RUN);
    let make = || {
        let primes = primes(len).unwrap_or_default();
        let splits = (1..=MAX_PASSES).map(|count| balanced(&primes, count));
        let cost = |lens: &Vec<usize>| {
            lens.iter().map(|&own| cost(room, own, own == len && inner < MIN_RUN)).sum::<f64>()
        };
        let lens = splits.min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or_default();
        let mut span = inner;
        let tile = |&own: &usize| {
            span *= own;
            Tile::new(room, own, [len / own * inner < MIN_RUN, span / own < MIN_RUN], is_filtered)
        };
        lens.iter().map(tile).collect()
    };
    LATEST.lock().get_or_insert((room, len, inner, is_filtered), make).clone()
}

/// The time of a pass on lines of `len`, as a multiple of a copy's. Unless a line's elements are near to each
/// other, it depends on how much of a cache line the workgroup's lines fill.
fn cost(room: Room, len: usize, is_along: bool) -> f64 {
    match room.lines(len) * 256 / room.banks {
        0 => f64::INFINITY,
        _ if is_along => 1.0,
        128.. => 1.0,
        64.. => 1.1,
        32.. => 1.4,
        _ => 2.5,
    }
}

/// The length to which an axis is padded for Bluestein's algorithm, if it has a prime factor that is not a
/// radix. There are few padded lengths, so that transforms share their kernels.
pub(super) fn padded(len: usize) -> Option<usize> {
    let least = len.saturating_mul(2) - 1;
    primes(len).is_none().then(|| least.next_multiple_of(least.next_power_of_two() / 8))
}
