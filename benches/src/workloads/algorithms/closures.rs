//! Algorithms with a closure, beside volten's own precompiled ones. A run is one call and one wait.

use std::rc::Rc;

use anyhow::Result;
use volten::algo::{self, Order};
use volten::{Buffer, Gpu, closure};

use super::super::primitives::timed;
use super::super::random_floats;
use super::{MEBIBYTES, bits, equal_to, small_floats};
use crate::contender::{Check, Checked};
use crate::target::Bound::{AtLeast, AtMost};
use crate::target::Target::{Milliseconds, Speed};
use crate::{Bench, Contender, Race};

type Call = fn(&Gpu, &Buffer<f32>) -> volten::Result<Buffer<f32>>;

fn contenders<'a>(
    gpu: &'a Gpu,
    (host, check): (&[f32], Check),
    calls: &[(&'static str, Call)],
) -> Result<Vec<Contender<'a>>> {
    let x = Rc::new(gpu.upload(host)?);
    let contender = |&(name, call): &(_, Call)| {
        let x = Rc::clone(&x);
        Checked::contender(name, &check, vec![None], move |result| {
            result[0] = None;
            timed(gpu, || call(gpu, &x).map(|new| result[0] = Some(new)))
        })
    };
    Ok(calls.iter().map(contender).collect())
}

pub(in super::super) fn reduce(bench: &Bench) -> Result<Race<'_>> {
    let size = bench.fit(MEBIBYTES);
    let host = small_floats(size.words());
    let calls: [(_, Call); 2] = [
        ("volten", |gpu, x| algo::reduce(gpu, x, 0.0, closure!(|a, b| a + b))),
        ("sum", |gpu, x| algo::sum(gpu, x)),
    ];
    let all = contenders(&bench.gpu, (&host, equal_to(vec![bits([host.iter().sum()])])), &calls)?;
    let work = format!("`reduce` with `a + b`, of 2^{} f32", host.len().ilog2());
    Ok(Race::new(work, all, [Speed(&["sum"], AtLeast(0.97))]).reading(size.bytes))
}

pub(in super::super) fn scan(bench: &Bench) -> Result<Race<'_>> {
    let (size, mut sum) = (bench.fit(MEBIBYTES), 0.0);
    let host = small_floats(size.words());
    let sums = bits(host.iter().map(|it| {
        sum += it;
        sum
    }));
    let calls: [(_, Call); 2] = [
        ("volten", |gpu, x| algo::scan(gpu, x, 0.0, closure!(|a, b| a + b))),
        ("inclusive_scan", |gpu, x| algo::inclusive_scan(gpu, x)),
    ];
    let all = contenders(&bench.gpu, (&host, equal_to(vec![sums])), &calls)?;
    let work = format!("`scan` with `a + b`, of 2^{} f32", host.len().ilog2());
    Ok(Race::new(work, all, [Speed(&["inclusive_scan"], AtLeast(0.97))]).reading(size.bytes))
}

/// The target is half of the 1,316 µs that PyTorch 2.11 takes on an H100.
pub(in super::super) fn top_k(bench: &Bench) -> Result<Race<'_>> {
    const K: usize = 100;
    let host = random_floats(bench.fit(MEBIBYTES).words());
    let mut best = host.clone();
    best.select_nth_unstable_by(K, |a, b| b.total_cmp(a));
    best.truncate(K);
    best.sort_by(|a, b| b.total_cmp(a));
    let calls: [(_, Call); 1] =
        [("volten", |gpu, x| Ok(algo::top_k(gpu, x, K, Order::Descending)?.0))];
    let all = contenders(&bench.gpu, (&host, equal_to(vec![bits(best)])), &calls)?;
    let work = format!("the largest {K} of 2^{} f32, with their indices", host.len().ilog2());
    Ok(Race::new(work, all, [Milliseconds(AtMost(0.658))]))
}
