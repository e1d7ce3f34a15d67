//! Filters rows, sums them by key and ranks the keys, in a plan, beside CUB.

use std::cmp::Reverse;
use std::rc::Rc;

use anyhow::Result;
use volten::algo::{self, Order};
use volten::{Handle, Plan, closure};

use super::beside_cuda::{BesideCuda, Peer};
use crate::bench::Bench;
use crate::contender::{Check, compare};
use crate::race::Race;

const WINNERS: usize = 10;

/// A key and a value.
type Row = [u32; 2];

pub(super) fn group_by(bench: &Bench) -> Result<Race<'_>> {
    let (gpu, len, mut rng) = (&bench.gpu, bench.choose(200_000, 20_000_000), fastrand::Rng::new());
    let groups = len as u32 / 50;
    let (rows, bits) = (
        Vec::from_iter((0..len).map(|_| [rng.u32(..groups), rng.u32(..1000)])),
        groups.ilog2() + 1,
    );
    let mut sums = vec![0; groups as usize];
    rows.iter()
        .filter(|[_, value]| value % 2 == 0)
        .for_each(|&[key, value]| sums[key as usize] += value);
    let mut keys = Vec::from_iter(0..groups);
    keys.sort_by_key(|&key| Reverse(sums[key as usize]));
    let check: Check = Rc::new(move |parts| compare(&parts[0], &keys[..WINNERS]));
    let work = format!("keep half of {len} rows, sum by {groups} keys, take the top {WINNERS}");
    let both = BesideCuda::new(bench, work, 4, check).with_share(1.0);

    let plan = Plan::new(move |p, rows: Handle<Row>| {
        let mut kept = algo::filter(p, &rows, closure!(|[_, value]: Row| value % 2 == 0))?;
        let (key, value) = (closure!(|[key, _]: Row| key), closure!(|[_, value]: Row| value));
        algo::sort_by_key(p, &mut kept, Order::Ascending.bits(0..bits), key)?;
        let (keys, values) = (algo::mapped(&kept, key), algo::mapped(&kept, value));
        let (keys, sums) = algo::reduce_by_key(p, keys, values, 0, closure!(|a, b| a + b))?;
        algo::gather(p, &keys, &algo::top_k(p, &sums, WINNERS, Order::Descending)?.1)
    });
    let (mut job, own_rows) = (plan.job(gpu), gpu.upload(&rows)?);
    let own = both.volten(None, move |keys| {
        *keys = None;
        job.run(&own_rows).map(|new| *keys = Some(new))
    });
    let (inputs, scalars) = (&[bytemuck::cast_slice(&rows)], &[len, bits as usize, WINNERS]);
    let peer = Peer {
        library: "group_by",
        launcher: "peer_group_by",
        inputs,
        output_words: WINNERS,
        scalars,
    };
    // SAFETY: it reads `len` rows whose keys have so many bits, and writes the winners.
    unsafe { both.race(own, peer) }
}
