//! The cost of small dispatches: each takes three 4 KiB buffers and a scalar.
//!
//! A run starts from an idle device and is short enough that volten's bound on work in flight
//! never makes the host wait.

use anyhow::Result;
use volten::args;

use super::chains::{Chains, Until};
use super::{AS_FAST_AS_TUNED, SMALL, tuned_chains};
use crate::peers::Wait::{Block, Spin};
use crate::peers::wgpu::PLAIN;
use crate::target::Bound::{AtLeast, AtMost, Exactly};
use crate::target::Target::{Count, NoAllocation, Speed, Time};
use crate::{Bench, Contender, Race};

const DISPATCHES: usize = 1000;

/// The three contenders on `count` chains that share the dispatches between them.
fn contenders(bench: &Bench, count: usize, until: Until) -> Result<[Contender<'_>; 3]> {
    let chains = Chains::new(count, DISPATCHES / count, SMALL);
    Ok([
        chains.volten(bench, until)?,
        chains.ash(bench, "ash", until, Spin)?,
        chains.wgpu(bench, "wgpu", until, Block)?,
    ])
}

pub(super) fn record(bench: &Bench) -> Result<Race<'_>> {
    let work = "host time of one of 1,000 independent dispatches, submission included";
    let contenders = contenders(bench, DISPATCHES, Until::Submitted)?;
    Ok(Race::new(work, contenders, [Time("ash", AtMost(1.5)), NoAllocation]).per(DISPATCHES))
}

pub(super) fn record_barrier(bench: &Bench) -> Result<Race<'_>> {
    let work = "host time of one of 1,000 dependent dispatches, submission included";
    let contenders = contenders(bench, 1, Until::Submitted)?;
    Ok(Race::new(work, contenders, [Time("ash", AtMost(1.5)), NoAllocation]).per(DISPATCHES))
}

#[volten::kernel]
fn multiply_add(#[each] a: u32, #[each] b: u32, #[each] out: &mut u32, k: u32) {
    *out = a.wrapping_mul(k).wrapping_add(b);
}

pub(super) fn record_rust(bench: &Bench) -> Result<Race<'_>> {
    let work = "as `record`, for one Rust kernel: its typed call, and a call with `args!`";
    let (gpu, chains, kernel) =
        (&bench.gpu, Chains::new(DISPATCHES, 1, SMALL), multiply_add::kernel()?);
    let contenders = [
        chains.calls(bench, "typed", Until::Submitted, |a, b, out, k| {
            multiply_add::run(gpu, a, b, out, k)
        })?,
        chains.calls(bench, "args!", Until::Submitted, move |a, b, out, k| {
            gpu.run(&kernel, args! { a: a, b: b, out: out, k: k })
        })?,
    ];
    Ok(Race::new(work, contenders, [Time("args!", AtMost(1.0)), NoAllocation]).per(DISPATCHES))
}

pub(super) fn chain(bench: &Bench) -> Result<Race<'_>> {
    let work = "one of 1,000 dependent dispatches on 4 KiB, from recording to done";
    let chain = Chains::new(1, DISPATCHES, SMALL);
    let contenders = [
        chain.volten(bench, Until::Done)?,
        chain.ash(bench, "ash", Until::Done, Spin)?,
        chain.wgpu(bench, PLAIN, Until::Done, Block)?,
        tuned_chains::submitted_early(bench, &chain)?,
    ];
    let targets = [Speed(&[PLAIN], AtLeast(1.35)), AS_FAST_AS_TUNED];
    Ok(Race::new(work, contenders, targets).per(DISPATCHES))
}

pub(super) fn independent(bench: &Bench) -> Result<Race<'_>> {
    let work = "one of 1,000 dispatches with separate outputs, from recording to done";
    let mut contenders = contenders(bench, DISPATCHES, Until::Done)?;
    bench.gpu.wait()?;
    let before = bench.gpu.stats().barriers;
    contenders[0].sample()?;
    let barriers = Count("barriers", (bench.gpu.stats().barriers - before) as f64, Exactly(0.0));
    Ok(Race::new(work, contenders, [barriers, Speed(&["wgpu"], AtLeast(1.5))]).per(DISPATCHES))
}

pub(crate) fn round_trip(bench: &Bench) -> Result<Race<'_>> {
    let one = Chains::new(1, 1, SMALL);
    let contenders = [
        one.volten(bench, Until::Done)?,
        one.ash(bench, "ash, spinning", Until::Done, Spin)?,
        one.ash(bench, "ash, blocking", Until::Done, Block)?,
        one.wgpu(bench, "wgpu", Until::Done, Block)?,
        one.wgpu(bench, "wgpu, spinning", Until::Done, Spin)?,
    ];
    Ok(Race::new("one dispatch, then wait", contenders, [Speed(&["ash, spinning"], AtLeast(1.0))]))
}
