//! [`Chains`] as an expert would write them in wgpu. Each peer waits by spinning.

use anyhow::{Result, ensure};

use super::Shader;
use super::chains::{Chains, Until};
use crate::peers::Wait::Spin;
use crate::peers::wgpu::TUNED;
use crate::stopwatch::Stopwatch;
use crate::{Bench, Contender};

/// A dispatch a step, submitted in batches, so that the device works while the host records.
pub(super) fn submitted_early<'a>(bench: &'a Bench, chain: &Chains) -> Result<Contender<'a>> {
    chain.wgpu_in_batches(bench, TUNED, Until::Done, Spin, batch(chain.steps.len()))
}

/// The steps to submit at once, out of `steps`.
///
/// wgpu records a small dispatch more slowly than a GPU runs it. So what batches add to the time
/// of recording is their submissions, and the run of the last one. A submission costs about as much
/// as the run of four to six dispatches, which puts the least sum near twice the root.
fn batch(steps: usize) -> usize {
    2 * steps.isqrt()
}

/// All the steps of one chain in one kernel, on four words a thread.
pub(super) fn fused<'a>(bench: &'a Bench, chain: &Chains) -> Contender<'a> {
    let (wgpu, words) = (&bench.wgpu, chain.a.len());
    let value =
        chain.steps.iter().fold("a[i]".to_owned(), |x, step| format!("({x} * {}u + b[i])", step.k));
    let Shader { wgsl, groups: [x, y] } = Shader::new("vec4u", &value, words / 4);
    let (pipeline, result) = (wgpu.pipeline(&wgsl), wgpu.buffer(words));
    let group = wgpu.bind(&pipeline, [&wgpu.upload(&chain.a), &wgpu.upload(&chain.b), &result]);
    Contender::new(TUNED, &chain.expected, result, move |_| {
        let mut watch = Stopwatch::start();
        wgpu.submit(wgpu.pass(&pipeline, |pass| {
            pass.set_bind_group(0, &group, &[]);
            pass.dispatch_workgroups(x, y, 1);
        }));
        Until::Done.stop(&mut watch, || wgpu.wait(Spin))
    })
}

/// The chains side by side, with one dispatch and one barrier a level, submitted in batches.
///
/// Sorting the steps by level is not enough: wgpu puts a barrier before each dispatch that writes
/// a buffer which an earlier one has used. So the chains lie end to end in one pair of buffers, and
/// each row of a dispatch looks up its own `k`.
pub(super) fn interleaved<'a>(bench: &'a Bench, chains: &Chains) -> Result<Contender<'a>> {
    let (wgpu, &Chains { count, depth, .. }, words) = (&bench.wgpu, chains, chains.a.len());
    ensure!(words % 256 == 0, "{words} words do not fill whole workgroups");
    let pipeline = wgpu.pipeline(&format!(
        "var<immediate> level: u32;
        @group(0) @binding(0) var<storage, read> a: array<u32>;
        @group(0) @binding(1) var<storage, read> b: array<u32>;
        @group(0) @binding(2) var<storage, read> k: array<u32>;
        @group(0) @binding(3) var<storage, read_write> out: array<u32>;

        @compute @workgroup_size(256)
        fn main(@builtin(global_invocation_id) gid: vec3u) {{
            let i = gid.y * {words}u + gid.x;
            // All the chains start from one input.
            let x = a[select(i, gid.x, level == 0u)];
            out[i] = x * k[gid.y * {depth}u + level] + b[gid.x];
        }}"
    ));
    let k: Vec<_> = chains.steps.iter().map(|step| step.k).collect();
    let [a, b, k] = [&chains.a, &chains.b, &k].map(|words| wgpu.upload(words));
    let [results, spares] = [(); 2].map(|()| wgpu.buffer(count * words));
    // The last level writes the results.
    let out = |level: usize| if (depth - level) % 2 == 1 { &results } else { &spares };
    let bind = |level: usize| {
        let from = level.checked_sub(1).map_or(&a, out);
        (level as u32, wgpu.bind(&pipeline, [from, &b, &k, out(level)]))
    };
    let levels: Vec<_> = (0..depth).map(bind).collect();

    Ok(Contender::new(TUNED, &chains.expected, results, move |_| {
        let mut watch = Stopwatch::start();
        wgpu.submit_in_batches(&pipeline, &levels, batch(depth), |pass, (level, group)| {
            pass.set_bind_group(0, group, &[]);
            pass.set_immediates(0, &level.to_ne_bytes());
            pass.dispatch_workgroups(words as u32 / 256, count as u32, 1);
        });
        Until::Done.stop(&mut watch, || wgpu.wait(Spin))
    }))
}
