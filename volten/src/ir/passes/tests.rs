//! Each pass on its own, on graphs that a planner has noted down. No work runs.

#![allow(clippy::unwrap_used)] // A helper that fails should fail its test.

use std::sync::LazyLock;

use super::*;
use crate::ir::ResourceDesc;
use crate::ir::graph::Graph;
use crate::{DeviceInfo, Gpu, Handle, Kernel, Outputs, Plan, Planner, Recorder, Result, args};

type Words = Handle<u32>;

const LEN: usize = 256;

static DEVICE: LazyLock<DeviceInfo> = LazyLock::new(|| Gpu::devices().unwrap().remove(0));

fn value(
    name: &str,
    declare: impl Fn(crate::KernelBuilder) -> crate::KernelBuilder,
    body: &str,
) -> Kernel {
    declare(Kernel::builder().name(name)).returns::<u32>().wgsl(body).unwrap()
}

static MAP: LazyLock<Kernel> =
    LazyLock::new(|| value("map", |b| b.each::<u32>("x"), "return x + 1u;"));
static ZIP: LazyLock<Kernel> =
    LazyLock::new(|| value("zip", |b| b.each::<u32>("x").each::<u32>("y"), "return x + y;"));
static GATHER: LazyLock<Kernel> =
    LazyLock::new(|| value("gather", |b| b.input::<u32>("x"), "return x[0];"));
static BUMP: LazyLock<Kernel> = LazyLock::new(|| {
    Kernel::builder()
        .name("bump")
        .output::<u32>("x")
        .wgsl("fn main(gid: vec3u) { x[gid.x]++; }")
        .unwrap()
});

fn map(p: &Planner, x: &Words) -> Result<Words> {
    p.call(&MAP, args! { x: x })
}

fn zip(p: &Planner, x: &Words, y: &Words) -> Result<Words> {
    p.call(&ZIP, args! { x: x, y: y })
}

fn gather(p: &Planner, x: &Words) -> Result<Words> {
    p.call(&GATHER, args! { x: x })
}

/// The graph of a builder whose input has `len` elements.
fn graph_of<O: Outputs>(
    len: usize,
    builder: impl Fn(&Planner, Words) -> Result<O> + Send + Sync + 'static,
) -> Graph {
    let input = Form::Memory { shape: len.into(), desc: ResourceDesc::Bytes(len as u64 * 4) };
    Planner::build(&Plan::new(builder), &[input], &DEVICE).unwrap().0
}

/// Each operation's name, and the number of buffers that it binds.
fn listing(graph: &Graph) -> Vec<String> {
    let name = |operation: &Operation| match operation {
        Operation::Dispatch { kernel, call } => {
            let stages = ["map", "zip", "gather", "bump"];
            format!(
                "{}/{}",
                stages.into_iter().find(|name| *name == kernel.name()).unwrap_or("fused"),
                call.buffers.len()
            )
        }
        Operation::Copy { .. } | Operation::Write { .. } => "copy".into(),
        Operation::Fill { .. } | Operation::Clear { .. } => "fill".into(),
    };
    graph.operations.iter().map(name).collect()
}

#[test]
fn pruning_keeps_what_outputs_and_written_inputs_need() {
    let mut graph = graph_of(LEN, |p, mut x| {
        let unused = gather(p, &x)?;
        zip(p, &unused, &x)?;
        let mut overwritten = p.zeros::<u32>(LEN)?;
        p.run(&MAP, args! { x: &x, result: &mut overwritten })?;
        let mut half_overwritten = p.zeros::<u32>(LEN)?;
        p.run(&MAP, args! { x: &overwritten, result: &mut half_overwritten }.threads(LEN / 2))?;
        p.run(&BUMP, args! { x: &mut overwritten })?;
        p.run(&BUMP, args! { x: &mut x })?;
        Ok(half_overwritten)
    });
    assert_eq!(prune::prune(&mut graph), 4);
    assert_eq!(listing(&graph), ["map/2", "fill", "map/2", "bump/1"]);
}

#[test]
fn an_upload_that_nothing_changes_needs_no_copy() {
    let mut graph = graph_of(LEN, |p, _| {
        let mut early = p.zeros::<u32>(LEN)?;
        let (kept, mut changed) = (p.upload(&[1; LEN])?, p.upload(&[2; LEN])?);
        p.run(&BUMP, args! { x: &mut changed })?;
        p.copy(&kept, &mut early)?;
        zip(p, &zip(p, &kept, &changed)?, &early)
    });
    prune::prune(&mut graph);
    constants::use_in_place(&mut graph);
    assert_eq!(listing(&graph), ["copy", "bump/1", "copy", "zip/3", "zip/3"]);
}

#[track_caller]
fn assert_fuses(mut graph: Graph, sizes: &[usize], expected: &[&str]) {
    assert_eq!(fuse::fuse(&mut graph, &DEVICE, Probes::default()), sizes);
    assert_eq!(listing(&graph), expected);
}

#[test]
fn chains_fan_in_and_diamonds_fuse() {
    assert_fuses(graph_of(LEN, |p, x| p.repeat(8, x, |x| map(p, x))), &[8], &["fused/2"]);
    assert_fuses(graph_of(LEN, |p, x| zip(p, &map(p, &x)?, &gather(p, &x)?)), &[3], &["fused/3"]);
    let diamond = graph_of(LEN, |p, x| {
        let top = map(p, &x)?;
        zip(p, &map(p, &top)?, &zip(p, &top, &x)?)
    });
    assert_fuses(diamond, &[4], &["fused/2"]);
    assert_fuses(graph_of(LEN, |p, x| p.repeat(40, x, |x| map(p, x))), &[8, 32], &["fused/2"; 2]);
}

#[test]
fn a_result_that_is_seen_otherwise_stays_stored() {
    assert_fuses(graph_of(LEN, |p, x| gather(p, &map(p, &x)?)), &[], &["map/2", "gather/2"]);
    let returned = graph_of(LEN, |p, x| map(p, &x).and_then(|y| Ok((map(p, &y)?, y))));
    assert_fuses(returned, &[], &["map/2"; 2]);
    let two_groups = graph_of(LEN, |p, x| map(p, &x).and_then(|y| Ok((map(p, &y)?, map(p, &y)?))));
    assert_fuses(two_groups, &[], &["map/2"; 3]);
    let part = graph_of(LEN, |p, x| p.call::<u32>(&MAP, args! { x: map(p, &x)?.slice(..64) }));
    assert_fuses(part, &[], &["map/2"; 2]);
}

#[test]
fn a_kernel_does_not_move_past_a_write_to_its_input() {
    let graph = graph_of(LEN, |p, mut x| {
        let before = map(p, &x)?;
        p.run(&BUMP, args! { x: &mut x })?;
        zip(p, &before, &map(p, &x)?)
    });
    assert_fuses(graph, &[2], &["map/2", "bump/1", "fused/3"]);
}

#[test]
fn fusion_stays_within_the_binding_limit() {
    let mut graph = graph_of(LEN, |p, x| p.repeat(12, x, |sum| zip(p, sum, &p.zeros(LEN)?)));
    let mut device = DEVICE.clone();
    device.limits.max_storage_buffers = 7;
    assert_eq!(fuse::fuse(&mut graph, &device, Probes::default()), [4, 4, 4]);
    assert_eq!(listing(&graph).iter().filter(|name| *name == "fused/6").count(), 3);
}

#[test]
fn levels_follow_data_and_program_order_by_range() {
    let graph = graph_of(LEN, |p, mut x| {
        let a = gather(p, &gather(p, &x)?)?;
        let b = gather(p, &x)?;
        p.run(&BUMP, args! { x: x.slice_mut(..128) })?;
        p.run(&BUMP, args! { x: x.slice_mut(128..) })?;
        p.run(&BUMP, args! { x: x.slice_mut(64..192) })?;
        Ok((zip(p, &a, &b)?, gather(p, &x)?))
    });
    assert_eq!(levels::schedule(&graph), [0, 1, 0, 1, 1, 2, 2, 3]);
}

#[test]
fn large_temporaries_are_not_all_born_at_once() {
    let steps = |len| {
        graph_of(len, move |p, x| {
            p.repeat(3, x, |x| {
                let mut next = p.zeros::<u32>(len)?;
                p.run(&MAP, args! { x: x, result: &mut next }).map(|()| next)
            })
        })
    };
    assert_eq!(levels::schedule(&steps(LEN)), [0, 1, 0, 2, 0, 3]);
    let mut large = steps(16 << 20);
    large.slots.iter_mut().skip(1).for_each(|slot| slot.kind = Kind::Temporary);
    assert_eq!(levels::schedule(&large), [0, 1, 2, 3, 4, 5]);
}

#[test]
fn temporaries_share_memory_when_their_lives_are_apart() {
    let mut graph = graph_of(LEN, |p, x| {
        let kept = gather(p, &x)?;
        zip(p, &p.repeat(4, gather(p, &kept)?, |x| gather(p, x))?, &kept)
    });
    let schedule = levels::schedule(&graph);
    let (places, blocks) = share::place(&mut graph, &schedule);
    use Place::{Block as B, Outside as O};
    assert_eq!(places, [O(0), B(0), B(1), B(2), B(1), B(2), B(1), O(1)]);
    assert!(blocks.iter().all(|block| block.desc.bytes() == LEN as u64 * 4));
}

#[test]
fn each_level_gets_one_narrow_barrier() {
    let graph = graph_of(LEN, |p, x| {
        let mut counts = p.zeros::<u32>(LEN)?;
        p.run(&BUMP, args! { x: &mut counts })?;
        gather(p, &zip(p, &counts, &gather(p, &x)?)?)?.slice(..1).to_buffer()
    });
    let script = compile(graph, Vec::new(), &DEVICE, Probes::default());
    let barriers: Vec<_> = script
        .levels
        .iter()
        .map(|level| format!("{:?} {:?}", level.barrier.before, level.barrier.after))
        .collect();
    assert_eq!(
        barriers,
        [
            "{} {}",
            "{Transfer} {Compute}",
            "{Compute} {Compute}",
            "{Compute} {Compute}",
            "{Compute} {Transfer}"
        ]
    );
}
