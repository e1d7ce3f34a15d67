//! Plans: work that volten sees whole, so that it can reorder, fuse and replay it.
//!
//! A job's first run builds it. That is the check, so timed runs are all replays.

use anyhow::{Result, ensure};
use ash::vk;
use volten::{Buffer, Explanation, Handle, Kernel, Plan, Planner, Recorder, args};

use super::chains::{Chains, Until};
use super::fresh::value_kernel;
use super::{AS_FAST_AS_TUNED, SMALL, tuned_chains};
use crate::peers::Wait::{Block, Spin};
use crate::peers::cuda::Cuda;
use crate::peers::launcher::Launcher;
use crate::peers::wgpu::PLAIN;
use crate::stopwatch::Stopwatch;
use crate::target::Bound::{AtLeast, AtMost, Exactly};
use crate::target::Target::{Count, Speed, Time};
use crate::{Bench, Contender, Race};

const GRAPH: &str = "CUDA graph";

pub(super) fn replay(bench: &Bench) -> Result<Race<'_>> {
    let chain = Chains::new(1, 1000, SMALL);
    let (volten, _) = in_place(bench, "volten", &chain, Until::Done)?;
    let work = "one of 1,000 dependent dispatches on 4 KiB, recorded once and run again";
    let mut contenders = vec![volten, ash_replay(bench, "ash", &chain, Until::Done)?];
    let (mut work, mut targets) = (work.to_owned(), vec![Time("ash", AtMost(1.05))]);
    match Cuda::open("chain", &bench.gpu) {
        Ok(cuda) => {
            contenders.push(graph(&cuda, &chain)?);
            targets.push(Speed(&[GRAPH], AtLeast(1.0)));
        }
        Err(reason) => work += &format!("; a {GRAPH} not measured: {reason:#}"),
    }
    Ok(Race::new(work, contenders, targets).per(1000))
}

fn graph<'a>(cuda: &Cuda, chain: &Chains) -> Result<Contender<'a>> {
    let inputs = [&chain.a, &chain.b, &chain.a].into_iter().map(|it| cuda.upload(it));
    let (inputs, output) = (inputs.collect::<Result<_>>()?, cuda.buffer(4 * chain.a.len())?);
    // SAFETY: all four buffers have that length, and the contender keeps the output.
    let graph = unsafe {
        Launcher::new(cuda, "peer_chain", &[chain.a.len(), chain.depth], inputs, &output)
    }?;
    Ok(Contender::new(GRAPH, &chain.expected, output, move |_| {
        let watch = Stopwatch::start();
        graph.run(1).map(|()| watch.sample())
    }))
}

pub(super) fn replay_host(bench: &Bench) -> Result<Race<'_>> {
    let ([long, short], until) =
        ([10_000, 100].map(|nodes| Chains::new(1, nodes, SMALL)), Until::Submitted);
    let contenders = [
        in_place(bench, "10,000 nodes", &long, until)?.0,
        in_place(bench, "100 nodes", &short, until)?.0,
        ash_replay(bench, "ash, 10,000", &long, until)?,
        ash_replay(bench, "ash, 100", &short, until)?,
    ];
    // It has no target, since the driver's submit takes most of the time.
    Ok(Race::new("host time to run a job again and flush", contenders, []))
}

pub(super) fn branches(bench: &Bench) -> Result<Race<'_>> {
    let chains = Chains::new(16, 64, SMALL);
    let (volten, explanation) = in_place(bench, "volten", &chains, Until::Done)?;
    let contenders = [
        volten,
        ash_replay(bench, "ash, sorted by hand", &chains, Until::Done)?,
        chains.wgpu(bench, PLAIN, Until::Done, Block)?,
        tuned_chains::interleaved(bench, &chains)?,
    ];
    let levels = Count("levels", explanation.levels() as f64, Exactly(64.0));
    let work = "16 chains of 64 dispatches on 4 KiB, issued one chain after another";
    Ok(Race::new(work, contenders, [levels, Speed(&[PLAIN], AtLeast(6.0)), AS_FAST_AS_TUNED]))
}

pub(super) fn fused(bench: &Bench) -> Result<Race<'_>> {
    let size = bench.fit(256);
    let (chain, kernel) = (Chains::new(1, 8, size.words()), value_kernel()?);
    let (volten, explanation) = through_temporaries(bench, &chain, move |p, a, b, k| {
        p.call::<u32>(&kernel, args! { a: a, b: b, k: k })
    })?;
    let contenders =
        [volten, chain.wgpu(bench, PLAIN, Until::Done, Block)?, tuned_chains::fused(bench, &chain)];
    let dispatches = Count("dispatches", explanation.dispatches() as f64, Exactly(1.0));
    let work = format!("8 value kernels in a row on {size}");
    Ok(Race::new(work, contenders, [dispatches, Speed(&[PLAIN], AtLeast(6.0)), AS_FAST_AS_TUNED]))
}

pub(super) fn temporaries(bench: &Bench) -> Result<Race<'_>> {
    let size = bench.fit(64);
    let (chain, kernel) = (Chains::new(1, 32, size.words()), short_kernel()?);
    let (volten, explanation) = through_temporaries(bench, &chain, move |p, a, b, k| {
        let mut out = p.zeros::<u32>(size.words())?;
        p.run(&kernel, args! { a: a, b: b, out: &mut out, k: k })?;
        Ok(out)
    })?;
    let contenders = [volten, chain.wgpu(bench, "wgpu, two buffers", Until::Done, Block)?];
    let worth = explanation.temporary_bytes() as f64 / size.bytes as f64;
    let work = format!("32 unfusable steps on {size}, each into a new zeroed temporary");
    Ok(Race::new(
        work,
        contenders,
        [
            Count("temporaries' worth", worth, AtMost(2.0)),
            Speed(&["wgpu, two buffers"], AtLeast(0.97)),
        ],
    ))
}

pub(super) fn compile(bench: &Bench) -> Result<Race<'_>> {
    let of = |name, nodes: usize| {
        let (gpu, chain, kernel) = (&bench.gpu, Chains::new(1, nodes, SMALL), short_kernel()?);
        let (a, b) = (gpu.upload(&chain.a)?, gpu.upload(&chain.b)?);
        let plan = Plan::new(builder(&chain, move |p, a, b, k| {
            let mut out = p.zeros::<u32>(SMALL)?;
            p.run(&kernel, args! { a: a, b: b, out: &mut out, k: k })?;
            Ok(out)
        }));
        crate::contender::compare(&plan.job(gpu).run((&a, &b))?.read()?, &chain.expected)?;
        anyhow::Ok(Contender::self_checking(name, move || {
            let mut job = plan.job(gpu);
            let watch = Stopwatch::start();
            let explanation = job.explain((&a, &b))?;
            let (sample, dispatches) = (watch.sample(), explanation.dispatches());
            ensure!(dispatches == nodes, "{dispatches} dispatches for {nodes} steps");
            Ok(sample)
        }))
    };
    let contenders = [of("10,000 nodes", 10_000)?, of("1,000 nodes", 1000)?];
    let work = "building and compiling a chain of dispatches through temporaries";
    Ok(Race::new(work, contenders, [Time("1,000 nodes", AtMost(13.0))]))
}

/// A step of [`Chains`] as a short kernel, which volten does not fuse.
fn short_kernel() -> volten::Result<Kernel> {
    let buffers = Kernel::builder().input::<u32>("a").input::<u32>("b").output::<u32>("out");
    let kernel = buffers.scalar::<u32>("k").threads("out").workgroup_size([256, 1, 1]);
    kernel.wgsl("fn main(gid: vec3u) { out[gid.x] = a[gid.x] * k + b[gid.x]; }")
}

type Words = Handle<u32>;

/// The chains as a plan that writes the caller's buffers, just as the peers' steps do.
fn in_place<'a>(
    bench: &'a Bench,
    name: &'static str,
    chains: &Chains,
    until: Until,
) -> Result<(Contender<'a>, Explanation)> {
    let (gpu, kernel, steps) = (&bench.gpu, short_kernel()?, chains.steps.clone());
    let plan = Plan::new(
        move |p: &Planner,
              (a, b, mut results, mut spares): (Words, Words, Vec<Words>, Vec<Words>)| {
            steps.iter().try_for_each(|step| {
                let (a, out) = step.ends(&a, &mut results, &mut spares);
                p.run(&kernel, args! { a: a, b: &b, out: out, k: step.k })
            })
        },
    );
    fn all(buffers: &mut [Buffer<u32>]) -> Vec<&mut Buffer<u32>> {
        buffers.iter_mut().collect()
    }

    let (a, b) = (gpu.upload(&chains.a)?, gpu.upload(&chains.b)?);
    let [mut results, mut spares] = chains.buffers(|words| gpu.zeros::<u32>(words))?;
    let mut job = plan.job(gpu);
    let explanation = job.explain((&a, &b, all(&mut results), all(&mut spares)))?;
    let contender = Contender::new(name, &chains.expected, results, move |results| {
        let mut watch = Stopwatch::start();
        job.run((&a, &b, all(results), all(&mut spares)))?;
        let end = gpu.wait_later()?;
        until.stop(&mut watch, || {
            // Outside the timed part it polls as ash does, since a core that has slept starts cold.
            while matches!(until, Until::Submitted) && !end.is_ready()? {}
            Ok(end.wait()?)
        })
    });
    Ok((contender, explanation))
}

/// Makes a new handle from `a`, `b` and `k`.
trait Link: Fn(&Planner, &Words, &Words, u32) -> volten::Result<Words> + Send + Sync + 'static {}
impl<F> Link for F where
    F: Fn(&Planner, &Words, &Words, u32) -> volten::Result<Words> + Send + Sync + 'static
{
}

/// Builds one chain, in which each step's result is a new handle.
fn builder<L: Link>(
    chain: &Chains,
    link: L,
) -> impl Fn(&Planner, (Words, Words)) -> volten::Result<Words> + use<L> {
    let steps = chain.steps.clone();
    move |p, (a, b)| steps.iter().try_fold(a, |x, step| link(p, &x, &b, step.k))
}

/// One chain as a plan that returns its result and leaves the memory in between to volten.
fn through_temporaries<'a>(
    bench: &'a Bench,
    chain: &Chains,
    link: impl Link,
) -> Result<(Contender<'a>, Explanation)> {
    let gpu = &bench.gpu;
    let (a, b) = (gpu.upload(&chain.a)?, gpu.upload(&chain.b)?);
    let mut job = Plan::new(builder(chain, link)).job(gpu);
    let explanation = job.explain((&a, &b))?;
    let contender = Contender::new("volten", &chain.expected, None, move |result| {
        let mut watch = Stopwatch::start();
        *result = None;
        *result = Some(job.run((&a, &b))?);
        gpu.flush()?;
        Until::Done.stop(&mut watch, || Ok(gpu.wait()?))
    });
    Ok((contender, explanation))
}

/// One command buffer, recorded level by level beforehand and submitted again and again.
fn ash_replay<'a>(
    bench: &'a Bench,
    name: &'static str,
    chains: &Chains,
    until: Until,
) -> Result<Contender<'a>> {
    let (results, steps) = chains.ash_steps(bench)?;
    let mut commands = bench.ash.commands()?;
    commands.record_for(vk::CommandBufferUsageFlags::empty(), &steps)?;
    Ok(Contender::new(name, &chains.expected, results, move |_| {
        // It owns the pipeline and the buffers that the recording uses.
        let _alive = &steps;
        let mut watch = Stopwatch::start();
        commands.submit()?;
        until.stop(&mut watch, || commands.wait(Spin))
    }))
}
